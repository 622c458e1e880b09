//! Writes the WGSL that hosts' materials include.

use crate::link::{link, validate};
use std::path::Path;

pub fn write(out: &Path) {
    let rules: String = link("hosts", &[]).into_iter().filter(|text| !text.starts_with("@fragment")).collect();
    validate("hosts", &rules);
    std::fs::write(out.join("hosts.wgsl"), rules).expect("OUT_DIR is writable");
}
