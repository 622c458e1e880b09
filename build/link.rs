//! Links a shader with its imports, and validates the result.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

/// The declarations that the entry points of `shaders/FILE.wgsl` reach, with these `@if` features on.
pub fn link(file: &str, features: &[&str]) -> Vec<String> {
    let mut compiler = wesl::Wesl::new("shaders");
    // Names stay as written, so that Rust can bind resources by them. They must be unique in a program.
    compiler.set_mangler(wesl::ManglerKind::None).set_missing_feature_behavior(false);
    compiler.set_features(features.iter().map(|feature| (*feature, true)));
    let root = format!("package::{file}").parse().expect("a file name is a module path");
    let linked = compiler.compile(&root).unwrap_or_else(|error| panic!("{file}.wgsl: {error}")).syntax;
    linked.global_declarations.iter().map(|declaration| format!("{declaration}\n")).collect()
}

/// Fails the build unless `source` is valid with WebGPU's default capabilities.
pub fn validate(name: &str, source: &str) -> (naga::Module, ModuleInfo) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source))))
}

/// An item's index in a list of distinct ones. It is added if it is new.
pub fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
