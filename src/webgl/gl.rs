//! The WebGL objects that the back end owns. Each is counted against the budget, and deleted when it is dropped.

use crate::{Error, ErrorCode, Result, asset::Encoding};
use serde::Serialize;
use std::{cell::Cell, rc::Rc};

/// A WebGL 2 context. Objects are known by numbers that start from 1. Enums are given by their WebGL names.
pub trait Gl {
    /// The block compression that it can sample, or `Rgba8`.
    fn compression(&self) -> Encoding;
    fn create_texture(&self, spec: &TextureSpec) -> Result<u32>;
    /// `region` is the mip, x, y, the layer, the width and the height.
    fn write_texture(&self, texture: u32, region: [u32; 6], texels: &[u8]) -> Result<()>;
    fn create_buffer(&self, holds_indices: bool, bytes: &[u8]) -> Result<u32>;
    fn create_drawable(&self, spec: &DrawableSpec) -> Result<u32>;
    fn delete(&self, object: u32);
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureSpec {
    pub format: &'static str,
    pub size: [u32; 2],
    /// 0 for a texture that is not an array.
    pub layers: u32,
    /// Above 0, it is a renderbuffer.
    pub samples: u32,
    pub mips: u32,
    /// For minification and magnification.
    pub filters: [&'static str; 2],
    pub wrap: [&'static str; 2],
    /// Whether a write also fills the smaller mips.
    pub generates_mips: bool,
}

impl TextureSpec {
    pub fn new(format: &'static str, size: [u32; 2]) -> Self {
        Self {
            format,
            size,
            layers: 0,
            samples: 0,
            mips: 1,
            filters: ["NEAREST"; 2],
            wrap: ["CLAMP_TO_EDGE"; 2],
            generates_mips: false,
        }
    }

    pub fn bytes(&self) -> u64 {
        let per_texel = match self.format {
            "RGBA32UI" => 16,
            "RGBA16F" => 8,
            "RGBA8" | "SRGB8_ALPHA8" | "R32UI" | "DEPTH_COMPONENT32F" => 4,
            "R16F" => 2,
            _ => 1,
        };
        let texels = |mip: u32| self.size.iter().map(|side| u64::from((side >> mip).max(1))).product::<u64>();
        per_texel * u64::from(self.layers.max(self.samples).max(1)) * (0..self.mips).map(texels).sum::<u64>()
    }
}

/// A program with its geometry, and the uniforms and textures that never change for it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DrawableSpec {
    pub program: &'static str,
    pub attributes: Vec<Attribute>,
    /// Of 32-bit indices.
    pub index_buffer: u32,
    pub index_count: u32,
    pub uniforms: Uniforms,
}

/// By their names in the shaders. A texture is its number.
pub type Uniforms = Vec<(&'static str, Vec<f64>)>;

/// Integers are normalised.
#[derive(Serialize)]
pub struct Attribute {
    pub name: &'static str,
    pub buffer: u32,
    pub size: u32,
    pub kind: &'static str,
}

pub struct Device {
    pub gl: Box<dyn Gl>,
    bytes: Cell<u64>,
    /// The most that [`Self::bytes`] may become.
    pub limit: Cell<u64>,
}

pub struct Object {
    pub id: u32,
    pub bytes: u64,
    device: Rc<Device>,
}

impl Drop for Object {
    fn drop(&mut self) {
        self.device.gl.delete(self.id);
        self.device.bytes.set(self.device.bytes() - self.bytes);
    }
}

pub fn over_budget(what: &str) -> Error {
    let remedy = "Raise it, remove instances, or dispose of assets";
    Error::new(ErrorCode::OutOfMemory, format!("With {what}, the scene would pass `maxGpuBytes`. {remedy}."))
}

impl Device {
    pub fn new(gl: Box<dyn Gl>) -> Rc<Self> {
        Rc::new(Self { gl, bytes: Cell::new(0), limit: Cell::new(u64::MAX) })
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.get()
    }

    pub fn free_bytes(&self) -> u64 {
        self.limit.get().saturating_sub(self.bytes())
    }

    fn create(self: &Rc<Self>, bytes: u64, create: impl FnOnce() -> Result<u32>) -> Result<Object> {
        if bytes > self.free_bytes() {
            return Err(over_budget("this asset"));
        }
        let id = create()?;
        self.bytes.set(self.bytes() + bytes);
        Ok(Object { id, bytes, device: self.clone() })
    }

    pub fn texture(self: &Rc<Self>, spec: &TextureSpec) -> Result<Object> {
        self.create(spec.bytes(), || self.gl.create_texture(spec))
    }

    pub fn buffer(self: &Rc<Self>, holds_indices: bool, bytes: &[u8]) -> Result<Object> {
        self.create(bytes.len() as u64, || self.gl.create_buffer(holds_indices, bytes))
    }

    pub fn drawable(self: &Rc<Self>, spec: &DrawableSpec) -> Result<Object> {
        self.create(0, || self.gl.create_drawable(spec))
    }
}

impl Object {
    pub fn write(&self, region: [u32; 6], texels: &[u8]) -> Result<()> {
        self.device.gl.write_texture(self.id, region, texels)
    }
}

/// A texture that stands in for a storage buffer: texels of four words, row by row.
pub struct Table {
    pub texture: Object,
    /// In texels.
    pub capacity: u32,
}

impl Table {
    const WIDTH: u32 = crate::rules::TABLE_WIDTH;

    fn spec(texels: u32) -> TextureSpec {
        TextureSpec::new("RGBA32UI", [texels.next_power_of_two().min(Self::WIDTH), texels.div_ceil(Self::WIDTH).max(1)])
    }

    pub fn bytes_for(texels: u32) -> u64 {
        Self::spec(texels).bytes()
    }

    pub fn new(device: &Rc<Device>, texels: u32) -> Result<Self> {
        let spec = Self::spec(texels);
        Ok(Self { texture: device.texture(&spec)?, capacity: spec.size[0] * spec.size[1] })
    }

    /// In at most three calls: the end of a row, whole rows, and the start of a row.
    pub fn write(&self, mut first: u32, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (x, left) = (first % Self::WIDTH, bytes.len() as u32 / 16);
            let width = left.min(Self::WIDTH - x);
            let height = if width == Self::WIDTH { left / width } else { 1 };
            let (piece, rest) = bytes.split_at((16 * width * height) as usize);
            self.texture.write([0, x, first / Self::WIDTH, 0, width, height], piece)?;
            (first, bytes) = (first + width * height, rest);
        }
        Ok(())
    }
}
