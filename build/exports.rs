//! Writes out what `shaders/exports/` lists: WGSL for hosts' materials, and constants and structs for Rust.

use crate::link::{link, validate};
use crate::records;
use std::path::Path;

pub fn write(out: &Path) {
    let hosts: String = link("exports::hosts", &[]).into_iter().filter(|text| !text.starts_with("@fragment")).collect();
    validate("exports::hosts", &hosts);
    std::fs::write(out.join("hosts.wgsl"), hosts).expect("OUT_DIR is writable");

    let (module, _) = validate("exports::rust", &link("exports::rust", &[]).concat());
    let mut rust = records::constants(&module);
    rust.extend(records::structs(&module).into_iter().map(|(_, definition)| definition));
    std::fs::write(out.join("rules.rs"), rust).expect("OUT_DIR is writable");
}
