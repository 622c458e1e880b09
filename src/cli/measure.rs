//! `birnam measure`: a saved asset, or a fresh bake of a model, against its mesh.

use super::{
    arguments::{Arguments, usage_error},
    files, open_gpu,
    output::{Output, megabytes},
    settings::{self, Baking},
};
use crate::{
    Result,
    asset::Encoding,
    engine::Birnam,
    measure::{Measurement, SizeScore},
    model::{ImportOptions, Loader},
};

fn table(measurement: &Measurement) -> String {
    let row = |SizeScore { pixels, score, .. }: &SizeScore| {
        let figures =
            [score.overlap, score.coverage, score.brightness, score.detail, score.perceptual_error, score.visibility];
        format!("{pixels:>6}{}\n", figures.map(|figure| format!("{figure:>12.3}")).concat())
    };
    let rows: String = measurement.sizes.iter().map(row).collect();
    let (atlas, mesh) = (megabytes(measurement.gpu_bytes), megabytes(measurement.mesh_bytes));
    let verdict = match measurement.pass_pixels {
        0.0 => "It passes for the mesh at none of these sizes.".to_owned(),
        pixels => {
            format!("It passes for the mesh from {} up to {pixels:.0} pixels wide.", measurement.pass_from_pixels)
        }
    };
    let heads = "pixels     overlap    coverage  brightness      detail  perceptual  visibility";
    format!("{heads}\n{rows}{verdict} The atlas takes {atlas}, and the mesh {mesh}.")
}

pub async fn run(mut arguments: Arguments, output: Output) -> Result<()> {
    let (options, baking) = (settings::measuring(&mut arguments)?, Baking::take(&mut arguments)?);
    let importing = settings::importing(&mut arguments)?;
    let path = arguments.finish(1..=1, "one model or saved asset")?.remove(0);
    let (birnam, asset) = match files::open_asset(&path)? {
        None => {
            let model = Loader::open_path(path, importing)?.finish(&mut |_| ())?;
            model.warnings.iter().for_each(|it| output.note(format_args!("warning: {}", settings::with_flags(it))));
            baking.bake(&open_gpu().await?, &model.into(), &output.progress("Baking".into())).await?
        }
        Some(_) if !baking.is_default() || importing != ImportOptions::default() => {
            return Err(usage_error(
                "A saved asset is measured as it is, so it takes no bake options or import options",
            ));
        }
        Some(saved) => {
            let birnam = Birnam::new(&open_gpu().await?, None)?;
            birnam.set_compression(Some(saved.texels.encoding == Encoding::Bc7))?;
            let asset = birnam.load_asset(saved, &()).await?;
            (birnam, asset)
        }
    };
    let measurement = birnam.measure(asset, &options, &output.progress("Measuring".into())).await?;
    output.result(&measurement, || table(&measurement));
    Ok(())
}
