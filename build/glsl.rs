//! Translates `shaders/webgl/program.wgsl` to GLSL ES 3.00, in a form that a host's own shaders can include.
//!
//! naga's uniform blocks and stage interfaces belong to its `main`, which a host replaces. So:
//! - A uniform struct becomes one plain uniform for each member: `camera.eye` is `birnam_camera_eye`.
//! - A private variable is an attribute if its name starts with `in_`, and a varying with `smooth_`, `centroid_` or `flat_`.
//! - Every global name starts with `birnam_`, and every struct member is `highp`.

use crate::link::{index_in, link, validate};
use naga::{
    AddressSpace, ArraySize, Module, ScalarKind, ShaderStage, TypeInner,
    back::{glsl, pipeline_constants::process_overrides},
    compact::{KeepUnused, compact},
    valid::{Capabilities, ValidationFlags, Validator},
};
use std::{error::Error, path::Path};

/// Each program, its file, the feature that chooses its shader there, and its entry points. A private variable `is_PROGRAM`
/// becomes a constant.
const PROGRAMS: [(&str, &str, &str, &[&str]); 8] = [
    ("cards", "program", "CARDS", &["vertex", "host", "color", "pick", "cache"]),
    ("small_cards", "program", "CARDS", &["vertex", "host", "color", "cache"]),
    ("solids", "program", "CARDS", &["vertex", "host", "color", "pick", "cache"]),
    ("splats", "program", "SPLATS", &["vertex", "host", "color", "pick", "cache"]),
    ("meshes", "program", "MESHES", &["vertex", "host", "color", "pick"]),
    ("shadow_map", "program", "SHADOW_MAP", &["vertex", "host"]),
    ("far_field", "program", "FAR_FIELD", &["vertex", "host", "color"]),
    ("far_store", "far_store", "", &["vertex", "store", "tiles"]),
];
/// The map layer's own programs.
const MAP_PROGRAMS: [(&str, &str, &str, &[&str]); 3] = [
    ("card_shade", "map::tree_shade", "CARDS", MAP_ENTRY_POINTS),
    ("splat_shade", "map::tree_shade", "SPLATS", MAP_ENTRY_POINTS),
    ("wood_shade", "map::wood_shade", "", MAP_ENTRY_POINTS),
];
/// A program that has these also gets a version of them with the feature `MAP`.
const MAP_ENTRY_POINTS: &[&str] = &["vertex", "color"];
/// These write each pixel's own depth. A shader that so much as names `gl_FragDepth` gets no early depth test.
const WITH_OWN_DEPTH: [&str; 2] = ["solids", "far_field"];
/// Marks the names that only one function sees.
const LOCAL_PREFIX: &str = "zz_";
/// Marks the functions that no host calls, which are those that `program.wgsl` does not name.
const HELPER_PREFIX: &str = "birnam_helper_";

pub fn write(out: &Path) {
    // Programs share most of their functions, so each is stored once.
    let (mut rows, mut pieces, mut helpers) = (String::new(), Vec::new(), Vec::new());
    let for_map = PROGRAMS.into_iter().chain(MAP_PROGRAMS).filter(|(.., entries)| entries.contains(&"color"));
    for ((program, file, feature, entries), is_map) in
        PROGRAMS.map(|it| (it, false)).into_iter().chain(for_map.map(|it| (it, true)))
    {
        let (features, entries) =
            if is_map { (&[feature, "MAP"][..], MAP_ENTRY_POINTS) } else { (&[feature][..], entries) };
        let (module, info) = validate(program, &link(&format!("webgl::{file}"), features).concat());
        let (module, _) =
            process_overrides(&module, &info, None, &Default::default()).expect("overrides have defaults");
        for entry in module.entry_points.iter().filter(|entry| entries.contains(&entry.name.as_str())) {
            let name = &entry.name;
            let mut parts = translate(Module::clone(&module), name, entry.stage)
                .unwrap_or_else(|error| panic!("{program}'s {name} is not valid GLSL ES 3.00: {error:?}"));
            for (variant, ..) in PROGRAMS {
                let constant = format!("const bool birnam_is_{variant} = {}", variant == program);
                parts[0] = parts[0].replace(&format!("bool birnam_is_{variant} = false"), &constant);
            }
            let depth_range = "#define birnam_depth_range vec2(gl_DepthRange.near, gl_DepthRange.far)";
            parts[0] = parts[0].replace("vec2 birnam_depth_range = vec2(0.0);", depth_range);
            if WITH_OWN_DEPTH.contains(&program) && ["color", "cache"].contains(&name.as_str()) {
                let depth = "gl_FragDepth = mix(gl_DepthRange.near, gl_DepthRange.far, birnam_found_depth());";
                parts[1] = parts[1].replace("return;", depth);
            }
            parts[1].retain(|_| name != "host");
            let readable = out.join(format!("{program}.{name}{}.glsl", if is_map { ".map" } else { "" }));
            std::fs::write(readable, parts.concat()).expect("OUT_DIR is writable");
            let mut intern = |piece: &str| {
                let piece = if piece.ends_with("\n}\n") {
                    minified(&with_temporaries_inlined(piece), &mut helpers)
                } else {
                    piece.into()
                };
                index_in(&mut pieces, piece)
            };
            // The steps between indices compress better than the indices.
            let [declarations, main] = parts.map(|part| {
                let (indices, mut last) = (top_level_items(&part).map(&mut intern), 0);
                indices.map(|index| index as i16 - std::mem::replace(&mut last, index as i16)).collect::<Vec<_>>()
            });
            rows += &format!("({program:?}, {name:?}, {is_map}, [&{declarations:?}, &{main:?}]),");
        }
    }
    std::fs::write(out.join("glsl.rs"), format!("({:?}, &[{rows}])", pieces.join("\0"))).expect("OUT_DIR is writable");
}

/// Each function, each struct and each line between them.
fn top_level_items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split_inclusive(move |letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == '\n' && depth == 0
    })
}

/// naga gives each load and call a line `TYPE _eN = VALUE;`. This moves the value into the next statement, if that is its only use.
fn with_temporaries_inlined(function: &str) -> String {
    let uses = |text: &str, name: &str| -> Vec<usize> {
        let is_whole = |&at: &usize| !text[at + name.len()..].starts_with(|next: char| next.is_ascii_digit());
        text.match_indices(name).map(|(at, _)| at).filter(is_whole).collect()
    };
    let mut lines: Vec<String> = Vec::new();
    for line in function.lines().rev() {
        if let [_, name, "=", value] = line.trim().splitn(4, ' ').collect::<Vec<_>>()[..]
            && name.starts_with("_e")
            && uses(function, name).len() == 2
            && let Some(next) = lines.last_mut()
            && let [at] = uses(next, name)[..]
        {
            next.replace_range(at..at + name.len(), value.trim_end_matches(';'));
        } else {
            lines.push(line.into());
        }
    }
    lines.reverse();
    lines.join("\n")
}

/// A function on one line, with its local names numbered. That also gives a function the same text in every program.
/// Helpers are numbered by their place in `helpers`.
fn minified(item: &str, helpers: &mut Vec<String>) -> String {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut text, mut locals, mut follows_space) = (String::new(), Vec::new(), false);
    for token in item.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)) {
        if token[0].is_ascii_whitespace() {
            follows_space = true;
            continue;
        }
        let would_join = |last: &u8| is_word(last) && is_word(&token[0]) || *last == token[0] && b"+-".contains(last);
        if std::mem::take(&mut follows_space) && text.as_bytes().last().is_some_and(would_join) {
            text.push(' ');
        }
        let token = str::from_utf8(token).expect("GLSL is ASCII");
        if [LOCAL_PREFIX.trim_end_matches('_'), "_e", "loop_init"].iter().any(|prefix| token.starts_with(prefix)) {
            text += &format!("_{}", index_in(&mut locals, token));
        } else if token.starts_with(HELPER_PREFIX) {
            text += &format!("birnam_{}", index_in(helpers, token.into()));
        } else {
            text += token;
        }
    }
    text + "\n"
}

/// The declarations, and then `main`.
fn translate(mut module: Module, entry: &str, stage: ShaderStage) -> Result<[String; 2], Box<dyn Error>> {
    module.entry_points.retain(|each| each.name == entry);
    compact(&mut module, KeepUnused::No);
    add_prefixes(&mut module);
    let mut uniforms = Vec::new();
    for (_, variable) in module.global_variables.iter_mut() {
        variable.binding = None;
        if variable.space == AddressSpace::Uniform {
            variable.space = AddressSpace::Private;
            uniforms.push((variable.name.clone().expect("a uniform has a name"), variable.ty));
        }
    }
    let info = Validator::new(!ValidationFlags::BINDINGS, Capabilities::default()).validate(&module)?;
    let version = glsl::Version::Embedded { version: 300, is_webgl: true };
    let options = glsl::Options { version, writer_flags: glsl::WriterFlags::empty(), ..Default::default() };
    let pipeline = glsl::PipelineOptions { shader_stage: stage, entry_point: entry.into(), multiview: None };
    let mut text = String::new();
    glsl::Writer::new(&mut text, &module, &info, &options, &pipeline, Default::default())?.write()?;

    let mut declarations = String::from("precision highp float;\nprecision highp int;\n");
    for (name, ty) in &uniforms {
        let TypeInner::Struct { members, .. } = &module.types[*ty].inner else {
            return Err("a uniform is no struct".into());
        };
        for member in members {
            let (member_type, member) = (glsl_type(&module, member.ty), member.name.as_deref().unwrap_or_default());
            declarations += &format!("uniform {member_type} {name}_{member};\n");
        }
        text = text.replace(&format!("{name}."), &format!("{name}_"));
    }
    let uniform_types: Vec<_> = uniforms.iter().filter_map(|(_, ty)| module.types[*ty].name.as_deref()).collect();
    let (library, main) = text.split_at(text.find("void main").ok_or("there is no main")?);
    let (mut outputs, mut in_struct) = (String::new(), None);
    for line in library.lines().filter(|line| !line.is_empty()) {
        let words: Vec<_> = line.split(' ').collect();
        if words[0] == "struct" {
            in_struct = Some(words[1]);
        }
        if line.starts_with("layout(location") {
            outputs += &format!("{line}\n");
        } else if !["#version", "precision"].contains(&words[0])
            && !uniform_types.contains(&in_struct.unwrap_or(words[0]))
        {
            let is_number =
                |ty: &str| ["float", "int", "uint", "vec", "ivec", "uvec", "mat"].iter().any(|it| ty.starts_with(it));
            let precision = if in_struct.is_some() && is_number(line.trim()) { "highp " } else { "" };
            declarations += &interface(&words, stage).unwrap_or_else(|| format!("{precision}{}\n", line.trim()));
        }
        in_struct = in_struct.filter(|_| line != "};");
    }
    Ok([declarations, outputs + main])
}

fn add_prefixes(module: &mut Module) {
    let add = |name: &mut Option<String>| name.iter_mut().for_each(|name| name.insert_str(0, "birnam_"));
    for (_, function) in module.functions.iter_mut() {
        let arguments = function.arguments.iter_mut().map(|argument| &mut argument.name);
        let locals = function.local_variables.iter_mut().map(|(_, local)| &mut local.name);
        let names = arguments.chain(locals).map(|name| name.get_or_insert_default());
        names.chain(function.named_expressions.values_mut()).for_each(|name| name.insert_str(0, LOCAL_PREFIX));
        let name = function.name.get_or_insert_default();
        let is_public = include_str!("../shaders/webgl/program.wgsl").contains(&format!("{name}("));
        name.insert_str(0, if is_public { "birnam_" } else { HELPER_PREFIX });
    }
    // naga writes the value of a constant that has no name, which is shorter.
    module.constants.iter_mut().for_each(|(_, constant)| constant.name = None);
    module.global_variables.iter_mut().for_each(|(_, variable)| add(&mut variable.name));
    for (handle, mut ty) in module.types.iter().map(|(handle, ty)| (handle, ty.clone())).collect::<Vec<_>>() {
        if ty.name.is_some() {
            add(&mut ty.name);
            module.types.replace(handle, ty);
        }
    }
}

/// For the line `TYPE NAME = ZERO;` of a private variable, its declaration as an attribute or a varying.
fn interface(words: &[&str], stage: ShaderStage) -> Option<String> {
    let [ty, name, "=", ..] = words else { return None };
    let direction = if stage == ShaderStage::Vertex { "out" } else { "in" };
    match name.strip_prefix("birnam_")?.split('_').next()? {
        "in" => Some(format!("in {ty} {name};\n")),
        kind @ ("smooth" | "centroid" | "flat") => Some(format!("{kind} {direction} {ty} {name};\n")),
        _ => None,
    }
}

fn glsl_type(module: &Module, ty: naga::Handle<naga::Type>) -> String {
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) => if scalar.kind == ScalarKind::Float { "float" } else { "uint" }.into(),
        TypeInner::Vector { size, scalar: naga::Scalar::F32 } => format!("vec{}", size as u8),
        TypeInner::Matrix { columns, rows, .. } => format!("mat{}x{}", columns as u8, rows as u8),
        TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
            format!("{}[{count}]", glsl_type(module, base))
        }
        ref other => panic!("a WebGL uniform cannot be a {other:?}"),
    }
}
