//! The list of shader variants, and the Rust module that each becomes.

use crate::{bindings, link::link, reach::reached, records};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::{collections::BTreeMap, fmt::Write, path::Path};

/// The name in Rust, the file in `shaders/`, and the `@if` features that are on.
const PROGRAMS: &[(&str, &str, &[&str])] = &[
    ("textures", "bake::textures", &[]),
    ("capture", "bake::capture", &[]),
    ("filter", "bake::filter", &[]),
    ("pack_layers", "bake::pack_layers", &[]),
    ("compress", "bake::compress", &[]),
    ("compress_astc", "bake::compress_astc", &["ASTC"]),
    ("upload", "passes::upload", &[]),
    ("ground_map", "passes::ground_map", &[]),
    ("ground_cover", "passes::ground_cover", &[]),
    ("plots", "passes::plots", &[]),
    ("derive", "passes::derive", &[]),
    ("cull", "passes::cull", &[]),
    ("sort", "passes::sort", &[]),
    ("bin", "passes::bin", &[]),
    ("outline", "passes::outline", &[]),
    ("mesh_draws", "passes::mesh_draws", &[]),
    ("meshes", "passes::meshes", &[]),
    ("ground", "passes::ground", &[]),
    ("plain", "passes::plain", &[]),
    ("trace", "passes::trace", &[]),
    ("trace_multisampled", "passes::trace", &["MULTISAMPLED"]),
    ("trace_shadow", "passes::trace", &["SHADOW"]),
    ("merge", "passes::merge", &[]),
    ("tile_looks", "passes::tile_looks", &[]),
    ("summarise", "passes::summarise", &[]),
    ("splat_color", "passes::splat", &["COLOR"]),
    ("splat_surface", "passes::splat", &["SURFACE"]),
    ("splat_shadow", "passes::splat", &["SHADOW"]),
    ("resolve_color", "passes::resolve", &["COLOR"]),
    ("resolve_multisampled", "passes::resolve", &["COLOR", "MULTISAMPLED"]),
    ("resolve_surface", "passes::resolve", &["SURFACE"]),
    ("resolve_shadow", "passes::resolve", &["SHADOW"]),
    ("temporal", "passes::temporal", &[]),
    ("pick", "passes::pick", &[]),
    ("present", "passes::present", &[]),
    ("gauge", "passes::gauge", &[]),
    ("inspect", "passes::inspect", &[]),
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
