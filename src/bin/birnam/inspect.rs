//! `birnam inspect`: what a saved asset or a model holds. It needs no GPU.

use crate::{
    arguments::Arguments,
    files::{self, Contents, Found},
    output::Output,
};
use birnam::{
    Result,
    atlas::{Encoding, Impostor, Placement},
    model::Model,
    saved::{SavedAsset, VERSION},
};
use serde_json::{Value, json};

fn describe_model(model: &Model) -> Value {
    json!({
        "triangles": model.triangles(),
        "materials": model.parts().len(),
        "images": model.images().len(),
        "bounds": model.bounds(),
        "warnings": model.warnings,
    })
}

fn describe_asset(saved: &SavedAsset) -> Result<Value> {
    let impostor = Impostor::of(saved)?;
    saved.texels.check()?;
    let bytes = |encoding| Placement::bytes_for(impostor.reading.technique, impostor.layout(), encoding);
    Ok(json!({
        "version": VERSION,
        "technique": impostor.reading.technique,
        "tiles": impostor.tiles.len(),
        "tileSize": impostor.tile_size,
        "encoding": saved.texels.encoding,
        "gpuBytes": { "bc7": bytes(Encoding::Bc7), "rgba8": bytes(Encoding::Rgba8) },
        "switchPixels": impostor.switch_pixels,
        "bounds": impostor.bounds,
        "meshTriangles": saved.model.as_ref().map(|model| model.triangles()),
    }))
}

fn describe(found: Found) -> Value {
    let contents = found.problem.map_or_else(|| files::open(&found.path), Err);
    let described = contents.and_then(|contents| match contents {
        Contents::Model(model) => Ok(("model", describe_model(&model))),
        Contents::Asset(saved) => Ok(("asset", describe_asset(&saved)?)),
    });
    let (kind, details) = described.unwrap_or_else(|error| ("error", json!(error)));
    json!({ "file": found.path.display().to_string(), kind: details })
}

/// An object as indented lines.
fn outline(json: &Value, depth: usize) -> String {
    let line = |(name, value): (&String, &Value)| {
        let shown = match value {
            Value::Object(_) => format!("\n{}", outline(value, depth + 1)),
            Value::String(text) => format!(" {text}\n"),
            Value::Null => " none\n".to_owned(),
            // These began as 32 bits, and further digits are noise.
            _ => format!(" {}\n", plain(value)),
        };
        format!("{}{name}:{shown}", "  ".repeat(depth))
    };
    json.as_object().into_iter().flatten().filter(|(name, _)| *name != "file").map(line).collect()
}

fn plain(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        _ => value.to_string(),
    }
}

pub fn run(arguments: Arguments, output: Output) -> Result<bool> {
    let paths = arguments.finish(1..=usize::MAX, "the files or folders to inspect")?;
    let reports: Vec<_> = files::find(&paths, &|_| true).into_iter().map(describe).collect();
    let text = |report: &Value| format!("{}\n{}", report["file"].as_str().unwrap_or_default(), outline(report, 1));
    output.result(&json!({ "files": reports }), || reports.iter().map(text).collect());
    Ok(reports.iter().all(|report| report.get("error").is_none()))
}
