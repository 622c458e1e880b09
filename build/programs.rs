//! The list of shader variants, and the Rust module that each becomes.

use crate::{bindings, link::link, reach::reached, records};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::{collections::BTreeMap, fmt::Write, path::Path};

/// The name in Rust, the file in `shaders/`, and the `@if` features that are on.
const PROGRAMS: &[(&str, &str, &[&str])] = &[
    ("textures", "textures", &[]),
    ("capture", "capture", &[]),
    ("filter", "filter", &[]),
    ("pack_layers", "pack_layers", &[]),
    ("compress", "compress", &[]),
    ("compress_astc", "compress_astc", &["ASTC"]),
    ("upload", "upload", &[]),
    ("ground_map", "ground_map", &[]),
    ("ground_cover", "ground_cover", &[]),
    ("plots", "plots", &[]),
    ("derive", "derive", &[]),
    ("cull", "cull", &[]),
    ("sort", "sort", &[]),
    ("bin", "bin", &[]),
    ("outline", "outline", &[]),
    ("mesh_draws", "mesh_draws", &[]),
    ("meshes", "meshes", &[]),
    ("ground", "ground", &[]),
    ("plain", "plain", &[]),
    ("trace", "trace", &[]),
    ("trace_multisampled", "trace", &["MULTISAMPLED"]),
    ("trace_shadow", "trace", &["SHADOW"]),
    ("merge", "merge", &[]),
    ("tile_looks", "tile_looks", &[]),
    ("summarise", "summarise", &[]),
    ("splat_color", "splat", &["COLOR"]),
    ("splat_surface", "splat", &["SURFACE"]),
    ("splat_shadow", "splat", &["SHADOW"]),
    ("resolve_color", "resolve", &["COLOR"]),
    ("resolve_multisampled", "resolve", &["COLOR", "MULTISAMPLED"]),
    ("resolve_surface", "resolve", &["SURFACE"]),
    ("resolve_shadow", "resolve", &["SHADOW"]),
    ("temporal", "temporal", &[]),
    ("pick", "pick", &[]),
    ("present", "present", &[]),
    ("gauge", "gauge", &[]),
    ("inspect", "inspect", &[]),
];

pub fn write_all(out: &Path) {
    let mut programs = String::new();
    let mut declarations: Vec<String> = Vec::new();
    let mut shared = BTreeMap::new();
    for (name, file, features) in PROGRAMS {
        let own = link(file, features);
        let source = own.concat();
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::default())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
        let lean = (source.contains("override TECHNIQUES"))
            .then(|| link(file, &[features, &["VIEW_ATLASES_ONLY"][..]].concat()));

        // Programs share most of their declarations, so each is stored once.
        let mut places = |texts: Vec<&String>| -> Vec<usize> {
            let place = |text: &String| {
                declarations.iter().position(|known| known == text).unwrap_or_else(|| {
                    declarations.push(text.clone());
                    declarations.len() - 1
                })
            };
            texts.into_iter().map(place).collect()
        };
        let mut entries = String::new();
        for (index, naga::EntryPoint { name, .. }) in module.entry_points.iter().enumerate() {
            let [all, few] = [&own, lean.as_ref().unwrap_or(&own)].map(|texts| reached(texts, name));
            let overrides: Vec<_> =
                all.iter().filter_map(|text| text.strip_prefix("override ")?.split(':').next()).collect();
            let (all, few) = (places(all), places(few));
            entries += &format!(
                "Entry {{ name: {name:?}, bindings: &[{}], overrides: &{overrides:?}, declarations: [&{all:?}, &{few:?}] }},",
                bindings::of_entry(&module, info.get_entry_point(index)),
            );
        }
        writeln!(
            programs,
            "pub mod {name} {{ use super::*; {constants} pub static PROGRAM: Program = Program {{ \
             name: {name:?}, declarations: &{places:?}, entries: &[{entries}] }}; }}",
            constants = records::constants(&module),
            places = places(own.iter().collect()),
        )
        .expect("writing to a string");
        shared.extend(records::structs(&module));
    }
    let all: String = PROGRAMS.iter().map(|(name, ..)| format!("&{name}::PROGRAM,")).collect();
    programs += &format!("pub static PROGRAMS: &[&Program] = &[{all}];");
    programs += &format!("const DECLARATIONS: &str = {:?};", declarations.join("\0"));
    std::fs::write(out.join("programs.rs"), programs).expect("OUT_DIR is writable");
    std::fs::write(out.join("records.rs"), shared.into_values().collect::<String>()).expect("OUT_DIR is writable");
}
