//! Writes a Rust module for each shader in `shaders/passes/` and `shaders/bake/`.
//!
//! A shader with `@if` features lists its variants in a line such as `// Variants: COLOR; COLOR MULTISAMPLED; SHADOW`.
//! Each variant's module is named for the file and the features, as in `resolve_color_multisampled`.

use crate::{
    bindings::{self, Slots},
    link::{index_in, link, validate},
    records,
};
use std::{collections::BTreeMap, fs, path::Path};

struct Variant {
    name: String,
    /// As a WESL module path.
    file: String,
    features: Vec<String>,
}

fn variants(folder: &str) -> Vec<Variant> {
    let entries = fs::read_dir(Path::new("shaders").join(folder)).expect("the shader folder exists");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder is readable").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wgsl"));
    paths.sort();
    let mut variants = Vec::new();
    for path in paths {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).expect("shader names are ASCII");
        let text = fs::read_to_string(&path).expect("the shader is readable");
        let list = text.lines().find_map(|line| line.strip_prefix("// Variants:")).unwrap_or("");
        for features in list.split(';') {
            let features: Vec<_> = features.split_whitespace().map(String::from).collect();
            let suffix = features.iter().filter(|_| list.contains(';')).map(|name| name.to_lowercase());
            let name = [stem.to_owned()].into_iter().chain(suffix).collect::<Vec<_>>().join("_");
            variants.push(Variant { name, file: format!("{folder}::{stem}"), features });
        }
    }
    variants
}

/// The overrides that one entry point uses. Safari refuses a stage that is given a value for any other.
fn overrides_of(module: &naga::Module, entry: &str) -> Vec<String> {
    let mut alone = module.clone();
    alone.entry_points.retain(|other| other.name == entry);
    naga::compact::compact(&mut alone, naga::compact::KeepUnused::No);
    alone.overrides.iter().filter_map(|(_, it)| it.name.clone()).collect()
}

pub fn write_all(out: &Path) {
    let (mut code, mut slots, mut structs) = (String::new(), Slots::default(), BTreeMap::new());
    // Programs share most of their declarations, so each is stored once.
    let mut declarations: Vec<String> = Vec::new();
    let mut intern = |text: &String| index_in(&mut declarations, text.clone());
    let mut all_entries = String::new();
    for Variant { name, file, features } in ["bake", "passes"].into_iter().flat_map(variants) {
        let mut features: Vec<_> = features.iter().map(String::as_str).collect();
        let full = link(&file, &features);
        let (module, info) = validate(&name, &full.concat());
        // A scene of view atlases alone, which is the default, gets a text without the other techniques.
        features.push("VIEW_ATLASES_ONLY");
        let lean = full.concat().contains("override TECHNIQUES").then(|| link(&file, &features));
        let lean_module = lean.as_ref().map(|lean| validate(&name, &lean.concat()).0);

        let sources =
            [&full, lean.as_ref().unwrap_or(&full)].map(|texts| texts.iter().map(&mut intern).collect::<Vec<_>>());
        code += &format!("pub mod {name} {{ use super::*; {}", records::constants(&module));
        code += &format!(
            "pub static PROGRAM: Program = Program {{ name: {name:?}, declarations: [&{:?}, &{:?}] }};",
            sources[0], sources[1]
        );
        for (index, naga::EntryPoint { name: entry, .. }) in module.entry_points.iter().enumerate() {
            code += &format!(
                "pub static {}: Entry = Entry {{ program: &PROGRAM, name: {entry:?}, bindings: &[{}], overrides: [&{:?}, &{:?}] }};",
                entry.to_uppercase(),
                bindings::of_entry(&module, info.get_entry_point(index), &mut slots),
                overrides_of(&module, entry),
                overrides_of(lean_module.as_ref().unwrap_or(&module), entry),
            );
            all_entries += &format!("&{name}::{},", entry.to_uppercase());
        }
        code += "}\n";
        structs.extend(records::structs(&module));
    }
    code += &format!("pub static ENTRIES: &[&Entry] = &[{all_entries}];\n{}\n", slots.to_rust());
    code += &format!("const DECLARATIONS: &str = {:?};\n", declarations.join("\0"));
    code.extend(structs.into_values());
    fs::write(out.join("shaders.rs"), code).expect("OUT_DIR is writable");
}
