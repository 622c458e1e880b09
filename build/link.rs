//! Joins a shader with what it imports.

/// The declarations of a program.
pub fn link(file: &str, features: &[&str]) -> Vec<String> {
    let mut compiler = wesl::Wesl::new("shaders");
    // Names stay as written, so that Rust can bind resources by them. They must be unique in a program.
    compiler.set_mangler(wesl::ManglerKind::None).set_missing_feature_behavior(false);
    compiler.set_features(features.iter().map(|feature| (*feature, true)));
    let root = format!("package::{file}").parse().expect("a file name is a module path");
    let linked = compiler.compile(&root).unwrap_or_else(|error| panic!("{file}.wgsl: {error}")).syntax;
    linked.global_declarations.iter().map(|declaration| tightened(declaration.to_string())).collect()
}

/// Spaces cost the download 2 KB. Lines stay, for a browser's errors, and so does the form of an override.
fn tightened(text: String) -> String {
    let lines: String = text.lines().flat_map(|line| [line.trim(), "\n"]).collect();
    if lines.starts_with("override ") {
        return lines;
    }
    // The end of a template keeps a space before `=`, or the two would be one operator.
    let gaps = [", ", ": ", " * ", " + ", " = ", " {"].into_iter();
    gaps.fold(lines.replace("> = ", ">  = "), |text, gap| text.replace(gap, gap.trim()))
}
