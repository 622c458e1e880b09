//! `birnam measure`: a saved asset, or a fresh bake of a model, against its mesh.

use crate::{
    arguments::{Arguments, misuse},
    bake::Settings,
    files::{self, Contents},
    output::{Output, megabytes},
};
use birnam::{
    Result,
    engine::Birnam,
    gpu::Gpu,
    measure::{MeasureOptions, Measurement, SizeScore},
    saved::Encoding,
};

pub fn options(arguments: &mut Arguments) -> Result<MeasureOptions> {
    let mut options = MeasureOptions { below: arguments.switch("below"), ..Default::default() };
    options.directions = arguments.parsed("directions", "a whole number")?.unwrap_or(options.directions);
    if let Some(list) = arguments.parsed::<String>("sizes", "text")? {
        let sizes =
            list.split(',').map(|size| size.trim().parse().map_err(|_| misuse("--sizes must be like 8,32,128")));
        options.sizes = Some(sizes.collect::<Result<_>>()?);
    }
    options.check().map(|()| options)
}

fn table(measurement: &Measurement) -> String {
    let row = |SizeScore { pixels, score, .. }: &SizeScore| {
        let figures = [score.overlap, score.coverage, score.brightness, score.perceptual_error, score.visibility];
        format!("{pixels:>6}{}\n", figures.map(|figure| format!("{figure:>12.3}")).concat())
    };
    let rows: String = measurement.sizes.iter().map(row).collect();
    let (atlas, mesh) = (megabytes(measurement.gpu_bytes), megabytes(measurement.mesh_bytes));
    let verdict = match measurement.pass_pixels {
        0.0 => "It passes for the mesh at none of these sizes.".to_owned(),
        pixels => format!("It passes for the mesh up to {pixels:.0} pixels wide."),
    };
    let heads = "pixels     overlap    coverage  brightness  perceptual  visibility";
    format!("{heads}\n{rows}{verdict} The atlas takes {atlas}, and the mesh {mesh}.")
}

pub async fn run(mut arguments: Arguments, output: Output) -> Result<()> {
    let (options, settings) = (options(&mut arguments)?, Settings::take(&mut arguments)?);
    let contents = files::open(&arguments.finish(1..=1, "one model or saved asset")?[0])?;
    if matches!(contents, Contents::Asset(_)) && !settings.is_default() {
        return Err(misuse("A saved asset is measured as it is, so it takes no bake options"));
    }
    let gpu = Gpu::request().await?;
    let (birnam, asset) = match contents {
        Contents::Model(model) => settings.bake(&gpu, &model.into(), &output.progress("Baking".into())).await?,
        Contents::Asset(saved) => {
            let birnam = Birnam::new(&gpu, None)?;
            birnam.set_compression(Some(saved.texels.encoding == Encoding::Bc7))?;
            let asset = birnam.load_asset(saved, &()).await?;
            (birnam, asset)
        }
    };
    let measurement = birnam.measure(asset, &options, &output.progress("Measuring".into())).await?;
    output.result(&measurement, || table(&measurement));
    Ok(())
}
