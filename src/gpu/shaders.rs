//! The linked shaders, one module a variant, with their constants and structs. `build/` writes them.

// Every constant of every program is written out, whether or not Rust reads it.
#![allow(dead_code)]

use wgpu::{
    BindingType, BufferBindingType, SamplerBindingType, StorageTextureAccess, TextureFormat, TextureSampleType,
    TextureViewDimension,
};

pub struct Program {
    pub name: &'static str,
    /// Places in `DECLARATIONS`.
    declarations: &'static [u16],
    pub overrides: &'static [&'static str],
    pub entries: &'static [Entry],
}

/// An entry point, and what it uses of group 0.
pub struct Entry {
    pub name: &'static str,
    pub bindings: &'static [Binding],
}

pub struct Binding {
    pub name: &'static str,
    pub slot: u32,
    pub ty: BindingType,
}

impl Program {
    /// With each `override` made a constant: of the given value, or else its own. Safari 26 refuses a stage that is
    /// given a value which it does not use, so none is ever passed to the device.
    pub fn source_with(&self, values: &[(&str, i32)]) -> String {
        let fixed = |line: &str| {
            let (name, rest) = line.strip_prefix("override ")?.split_once(": ")?;
            let (ty, default) = rest.trim_end_matches(';').split_once(" = ")?;
            let given = values.iter().rev().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
            Some(format!("const {name} = {ty}({});", given.as_deref().unwrap_or(default)))
        };
        self.source().lines().map(|line| fixed(line).unwrap_or_else(|| line.into()) + "\n").collect()
    }

    pub fn source(&self) -> String {
        let all: Vec<_> = DECLARATIONS.split('\0').collect();
        self.declarations.iter().map(|&place| all[usize::from(place)]).collect()
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Program {}

impl std::hash::Hash for Program {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
include!(concat!(env!("OUT_DIR"), "/records.rs"));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_shader_does_what_safari_gets_wrong() {
        for program in PROGRAMS {
            let source = program.source_with(&[("TECHNIQUES", 1)]);
            for banned in ["override ", "@invariant", "frame.ray_origin[", "frame.ray_direction["] {
                assert!(!source.contains(banned), "{} has `{banned}`", program.name);
            }
        }
        assert!(cull::PROGRAM.source_with(&[("TECHNIQUES", 5)]).contains("const TECHNIQUES = u32(5);"));
    }
}
