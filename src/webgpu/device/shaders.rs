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
    pub entries: &'static [Entry],
}

/// An entry point, and what it uses.
pub struct Entry {
    pub name: &'static str,
    /// Of group 0.
    pub bindings: &'static [Binding],
    pub overrides: &'static [&'static str],
    /// Places in `DECLARATIONS`: for any techniques, and for view atlases alone.
    declarations: [&'static [u16]; 2],
}

pub struct Binding {
    pub name: &'static str,
    pub slot: u32,
    pub ty: BindingType,
}

fn declarations() -> Vec<&'static str> {
    DECLARATIONS.split('\0').collect()
}

impl Program {
    /// # Panics
    /// If it has none of that name, which no input can cause.
    pub fn entry(&self, name: &str) -> &'static Entry {
        self.entries.iter().find(|entry| entry.name == name).unwrap_or_else(|| panic!("`{name}` is no entry point"))
    }

    /// The whole of it, as written.
    pub fn source(&self) -> String {
        let all = declarations();
        self.declarations.iter().map(|&place| all[usize::from(place)]).collect()
    }
}

impl Entry {
    /// Only what these entry points need, since a browser parses all that it is given.
    ///
    /// Each `override` is made a constant: of the given value, or else its own. Safari 26 refuses a stage that is
    /// given a value which it does not use, so none is ever passed to the device.
    pub fn source(entries: impl Iterator<Item = &'static Self>, values: &[(&str, i32)]) -> String {
        let given = |name: &str| values.iter().rev().find(|(known, _)| *known == name).map(|&(_, value)| value);
        let lean = given("TECHNIQUES").is_some_and(|bits| bits as u32 & !cull::VIEW_ATLASES == 0);
        let (all, mut needed) = (declarations(), Vec::new());
        for place in entries.flat_map(|entry| entry.declarations[usize::from(lean)]) {
            if !needed.contains(place) {
                needed.push(*place);
            }
        }
        let fixed = |text: &str| {
            let (name, rest) = text.strip_prefix("override ")?.split_once(": ")?;
            let (ty, default) = rest.trim_end().trim_end_matches(';').split_once(" = ")?;
            Some(format!("const {name} = {ty}({});\n", given(name).map_or(default.into(), |value| value.to_string())))
        };
        needed
            .iter()
            .map(|&place| all[usize::from(place)])
            .map(|text| fixed(text).unwrap_or_else(|| text.into()))
            .collect()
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
