//! `birnam bench`: the forest benchmark.

use super::{
    arguments::{Arguments, usage_error},
    files,
    output::Output,
};
use crate::{
    Result,
    measure::{ForestOptions, ForestReport, Timing, ViewReport, forest},
    model::{grow, load_path},
    saved::encode_png,
    webgpu::device::Gpu,
};

fn options(arguments: &mut Arguments) -> Result<ForestOptions> {
    let mut options = ForestOptions::default();
    options.count = arguments.parsed("count", "a whole number")?.unwrap_or(options.count);
    options.frames = arguments.parsed("frames", "a whole number")?.unwrap_or(options.frames);
    if let Some(text) = arguments.parsed::<String>("size", "text")? {
        let size = text.split_once('x').and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
        options.size = size.ok_or_else(|| usage_error("--size must be like 1920x1080"))?;
    }
    Ok(options)
}

fn table(report: &ForestReport) -> String {
    let ForestOptions { count, size: [width, height], .. } = report.options;
    let time = |timing: &Timing| timing.gpu_median.unwrap_or(timing.frame);
    let row = |view: &ViewReport| {
        let (name, tuned, plain) = (view.name, time(&view.tuned), time(&view.plain));
        format!("{name:<12} {tuned:>9.2} {plain:>9.2} {:>9.1}\n", plain / tuned)
    };
    let rows: String = report.views.iter().map(row).collect();
    let heads = "view          tuned ms  plain ms  speed-up";
    format!("{count} instances at {width}x{height} on {}\n{heads}\n{rows}", report.adapter)
}

pub async fn run(mut arguments: Arguments, output: Output) -> Result<()> {
    let (options, out) = (options(&mut arguments)?, arguments.path("out"));
    let model = match arguments.finish(0..=1, "one model, or none for a grown oak")?.first() {
        Some(path) => load_path(path)?,
        None => grow("oak", 0)?,
    };
    let gpu = Gpu::request().await?;
    output.note(format_args!("Timing four views on {}", gpu.device.adapter_info().name));
    let report = forest(&gpu, &model, options).await?;
    output.result(&report, || table(&report));
    let Some(folder) = out else { return Ok(()) };
    for view in &report.views {
        for (pipeline, picture) in ["tuned", "plain"].into_iter().zip(&view.pictures) {
            files::write(&folder.join(format!("{}-{pipeline}.png", view.name)), &encode_png(picture))?;
        }
    }
    files::write(&folder.join("report.json"), format!("{:#}\n", serde_json::json!(report)).as_bytes())
}
