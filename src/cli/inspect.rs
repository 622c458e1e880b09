//! `birnam inspect`: what a saved asset or a model holds. It needs no GPU.

use super::{
    arguments::Arguments,
    files::{self, Found},
    output::{Output, printable},
    settings,
};
use crate::{
    Result,
    asset::{AssetData, Encoding},
    model::{ImportOptions, Loader, Model, SplitBy},
    saved::SavedFile,
    webgpu::atlas::Placement,
};
use serde_json::{Value, json};
use std::path::Path;

/// The file as `bake` loads it, and the things that `bake --split` makes of it.
fn describe_model(path: &Path, options: &ImportOptions, by: SplitBy) -> Result<Value> {
    let model = Loader::open_path(path, options.clone())?.finish(&mut |_| ())?;
    let thing = |thing: &Model| json!({ "name": thing.name, "triangles": thing.triangles(), "size": thing.bounds().size(), "nodes": thing.nodes });
    let mut warnings: Vec<_> = model.warnings.iter().map(|warning| settings::with_flags(warning)).collect();
    // A model may be too scattered to split, and still load.
    let things = Loader::open_path(path, options.clone())?.split(by, &mut |_| ());
    let things = things.inspect_err(|error| warnings.push(error.to_string())).unwrap_or_default();
    Ok(json!({
        "name": model.name,
        "triangles": model.triangles(),
        "materials": model.parts().len(),
        "images": model.images().len(),
        "bounds": model.bounds(),
        "trunk": model.trunk(),
        "nodes": model.nodes,
        "things": things.iter().map(thing).collect::<Vec<_>>(),
        "warnings": warnings,
    }))
}

fn describe_asset(saved: &AssetData, version: u64) -> Result<Value> {
    let impostor = &saved.impostor;
    let bytes = |encoding| Placement::bytes_for(impostor.technique(), impostor.layout(), encoding);
    Ok(json!({
        "version": version,
        "technique": impostor.technique(),
        "tiles": impostor.tiles.len(),
        "tileSize": impostor.tile_size,
        "encoding": saved.texels.encoding,
        "gpuBytes": { "bc7": bytes(Encoding::Bc7), "rgba8": bytes(Encoding::Rgba8) },
        "switchPixels": impostor.switch_pixels,
        "bounds": impostor.bounds,
        "trunk": impostor.trunk,
        "meshTriangles": saved.model.as_ref().map(|model| model.triangles()),
    }))
}

fn describe(found: Found, options: &ImportOptions, by: SplitBy) -> Value {
    let asset = found.problem.map_or_else(|| files::open_asset(&found.path), Err);
    let described = asset.and_then(|asset| match asset {
        None => Ok(("model", describe_model(&found.path, options, by)?)),
        Some(saved) => {
            Ok(("asset", describe_asset(&saved, SavedFile::from_json(&files::read(&found.path)?)?.version())?))
        }
    });
    let (kind, details) = described.unwrap_or_else(|error| ("error", json!(error)));
    json!({ "file": found.path.display().to_string(), kind: details })
}

/// An object as indented lines.
fn outline(json: &Value, depth: usize) -> String {
    let line = |(name, value): (&String, &Value)| {
        let shown = match value {
            Value::Object(_) => format!("\n{}", outline(value, depth + 1)),
            Value::Array(items) if ["things", "warnings"].contains(&name.as_str()) && !items.is_empty() => {
                let indent = "  ".repeat(depth + 1);
                format!("\n{}", items.iter().map(|item| format!("{indent}- {}\n", entry(item))).collect::<String>())
            }
            Value::String(text) => format!(" {}\n", printable(text)),
            Value::Null => " none\n".to_owned(),
            // These began as 32 bits, and further digits are noise.
            _ => format!(" {}\n", plain(value)),
        };
        format!("{}{name}:{shown}", "  ".repeat(depth))
    };
    json.as_object().into_iter().flatten().filter(|(name, _)| *name != "file").map(line).collect()
}

/// A thing or a warning, on one line.
fn entry(item: &Value) -> String {
    if let Some(text) = item.as_str() {
        return printable(text);
    }
    let [x, y, z] = [0, 1, 2].map(|axis| item["size"][axis].as_f64().unwrap_or_default());
    let (name, triangles, nodes) = (&item["name"], &item["triangles"], plain(&item["nodes"]));
    format!("{name}: {triangles} triangles, {y:.2} m tall, {x:.2} by {z:.2} m, nodes {nodes}")
}

fn plain(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        _ => value.to_string(),
    }
}

pub fn run(mut arguments: Arguments, output: Output) -> Result<bool> {
    let (options, by) = (settings::importing(&mut arguments)?, settings::split_by(&mut arguments)?.unwrap_or_default());
    let paths = arguments.finish(1..=usize::MAX, "the files or folders to inspect")?;
    let reports: Vec<_> =
        files::find(&paths, &|_| true).into_iter().map(|found| describe(found, &options, by)).collect();
    let text = |report: &Value| format!("{}\n{}", report["file"].as_str().unwrap_or_default(), outline(report, 1));
    output.result(&json!({ "files": reports }), || reports.iter().map(text).collect());
    Ok(reports.iter().all(|report| report.get("error").is_none()))
}
