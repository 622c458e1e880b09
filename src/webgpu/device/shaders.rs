//! The linked shaders, with their entry points, resource slots, constants and structs. `build/` writes them.

// Everything in every program is written out, whether or not Rust uses it.
#![allow(dead_code)]

use wgpu::{
    BindingType, BufferBindingType, SamplerBindingType, StorageTextureAccess, TextureFormat, TextureSampleType,
    TextureViewDimension,
};

/// One variant of one shader file.
pub struct Program {
    pub name: &'static str,
    /// Indices into `DECLARATIONS`: for any techniques, and for view atlases alone.
    declarations: [&'static [u16]; 2],
}

impl Program {
    /// The WGSL that a device is given. The `lean` text has no techniques other than view atlases.
    pub fn source(&self, lean: bool) -> String {
        let all: Vec<_> = DECLARATIONS.split('\0').collect();
        self.declarations[usize::from(lean)].iter().map(|&index| all[usize::from(index)]).collect()
    }
}

/// An entry point, and what it uses.
pub struct Entry {
    pub program: &'static Program,
    pub name: &'static str,
    /// Of group 0.
    pub bindings: &'static [Binding],
    /// In the full text, and in the lean one.
    pub overrides: [&'static [&'static str]; 2],
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Entry {}

impl std::hash::Hash for Entry {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

pub struct Binding {
    /// The id of its [`slot`].
    pub slot: usize,
    /// Its `@binding` number.
    pub index: u32,
    pub ty: BindingType,
}

/// A buffer, by the name that the shaders give it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BufferSlot {
    pub id: usize,
    header: u64,
    stride: u64,
}

impl BufferSlot {
    /// The size of the shaders' type, with this many elements in its runtime-sized array. That holds at least one.
    pub fn bytes(self, count: u32) -> u64 {
        self.header + self.stride * u64::from(count.max(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSlot {
    pub id: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerSlot {
    pub id: usize,
}

include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
