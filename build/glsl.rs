//! Writes the functions that `shaders/webgl.wgsl` reaches as GLSL ES 3.00, with nothing around them.

use naga::{
    back::glsl,
    valid::{Capabilities, ValidationFlags, Validator},
};
use std::path::Path;

pub fn write(out: &Path) {
    let source = crate::link::link("webgl", &[]).concat();
    let fail = |error: String| -> ! { panic!("webgl: {error}") };
    let module = naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| fail(error.emit_to_string(&source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module);
    let info = info.unwrap_or_else(|error| fail(error.emit_to_string(&source)));
    let options =
        glsl::Options { version: glsl::Version::Embedded { version: 300, is_webgl: true }, ..Default::default() };
    let entry = glsl::PipelineOptions {
        shader_stage: naga::ShaderStage::Fragment,
        entry_point: "reach_everything".into(),
        multiview: None,
    };
    let mut text = String::new();
    glsl::Writer::new(&mut text, &module, &info, &options, &entry, Default::default())
        .and_then(|mut writer| writer.write())
        .unwrap_or_else(|error| fail(error.to_string()));
    let lines = text.lines().map(str::trim).take_while(|line| !line.starts_with("void main"));
    let kept: String = lines.filter(|line| !line.starts_with('#')).flat_map(|line| [line, "\n"]).collect();
    std::fs::write(out.join("webgl.glsl"), kept).expect("OUT_DIR is writable");
}
