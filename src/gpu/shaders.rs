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
