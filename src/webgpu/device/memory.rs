//! Buffers and textures that are counted against a budget, and freed when dropped.
//!
//! A browser frees a dropped wgpu resource only when its garbage collector next runs, so these destroy theirs.

use super::Gpu;
use crate::{Error, ErrorCode, Result};
use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    ops::Deref,
    rc::{Rc, Weak},
};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

#[derive(Default)]
pub(super) struct Account {
    used: Cell<u64>,
    budget: Option<u64>,
    /// By a hash of their contents.
    shared: RefCell<HashMap<u64, Weak<Texture>>>,
}

impl Account {
    pub fn new(budget: Option<u64>) -> Self {
        Self { budget, ..Self::default() }
    }
}

struct Charge {
    account: Rc<Account>,
    bytes: u64,
}

impl Charge {
    fn refund(&mut self) {
        self.account.used.set(self.account.used.get() - std::mem::take(&mut self.bytes));
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.refund();
    }
}

pub struct Buffer {
    raw: wgpu::Buffer,
    charge: Charge,
}

impl Buffer {
    /// Frees it now, to make room for what is about to replace it.
    pub fn free(&mut self) {
        self.raw.destroy();
        self.charge.refund();
    }
}

impl Deref for Buffer {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.raw
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.raw.destroy();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSpec {
    pub label: &'static str,
    pub size: [u32; 2],
    pub format: TextureFormat,
    pub usage: TextureUsages,
    /// With a count, it is viewed as an array.
    pub layers: Option<u32>,
    pub levels: u32,
    pub samples: u32,
}

impl TextureSpec {
    /// One mip of one layer, which shaders can read besides the given use.
    pub fn new(label: &'static str, size: [u32; 2], format: TextureFormat, usage: TextureUsages) -> Self {
        Self { label, size, format, usage: usage | TextureUsages::TEXTURE_BINDING, layers: None, levels: 1, samples: 1 }
    }

    /// Whether the two differ at most in size.
    pub fn is_like(&self, other: &Self) -> bool {
        *self == Self { size: self.size, ..*other }
    }

    pub fn bytes(&self) -> u64 {
        let block = self.format.block_dimensions().0;
        let blocks = |level: u32| {
            self.size.map(|side| u64::from((side >> level).max(1).div_ceil(block))).iter().product::<u64>()
        };
        let copies = self.format.block_copy_size(None).unwrap_or(4) * self.layers.unwrap_or(1) * self.samples;
        (0..self.levels).map(blocks).sum::<u64>() * u64::from(copies)
    }
}

pub struct Texture {
    raw: wgpu::Texture,
    /// Of all its mips and layers.
    pub view: wgpu::TextureView,
    pub spec: TextureSpec,
    charge: Charge,
}

impl Texture {
    /// Frees it now, to make room for what is about to replace it.
    pub fn free(&mut self) {
        self.raw.destroy();
        self.charge.refund();
    }

    pub fn level_view(&self, level: u32) -> wgpu::TextureView {
        self.raw.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level: level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    }

    /// A position in a mip, for a copy.
    pub fn at(&self, level: u32, [x, y, z]: [u32; 3]) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo { mip_level: level, origin: wgpu::Origin3d { x, y, z }, ..self.raw.as_image_copy() }
    }
}

impl Deref for Texture {
    type Target = wgpu::Texture;

    fn deref(&self) -> &wgpu::Texture {
        &self.raw
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        self.raw.destroy();
    }
}

impl Gpu {
    /// The memory in all live buffers and textures of this account.
    pub fn bytes(&self) -> u64 {
        self.memory.used.get()
    }

    /// How much more the budget allows.
    pub fn room(&self) -> u64 {
        self.memory.budget.map_or(u64::MAX, |budget| budget - self.bytes())
    }

    /// Reserves up to this much of the budget until the guard is dropped.
    pub fn set_aside(&self, bytes: u64) -> impl Sized + use<> {
        self.charge("reserve", bytes.min(self.room()))
    }

    fn charge(&self, label: &str, bytes: u64) -> Result<Charge> {
        let used = self.bytes();
        if let Some(budget) = self.memory.budget.filter(|&budget| used + bytes > budget) {
            let message = format!(
                "The {label} would take {bytes} bytes of GPU memory, and {used} of the {budget} allowed are in use. \
                 Raise `maxGpuBytes`, or dispose of assets or views."
            );
            return Err(Error::new(ErrorCode::OutOfMemory, message));
        }
        self.memory.used.set(used + bytes);
        Ok(Charge { account: self.memory.clone(), bytes })
    }

    /// A zeroed buffer that can be written to, besides the given use.
    pub fn buffer(&self, label: &'static str, bytes: u64, usage: BufferUsages) -> Result<Buffer> {
        let size = bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let charge = self.charge(label, size)?;
        let usage = usage | BufferUsages::COPY_DST;
        let raw = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        });
        Ok(Buffer { raw, charge })
    }

    /// Room for so many `T`, and at least one, since an empty buffer cannot be bound.
    pub fn array<T>(&self, label: &'static str, count: u32, usage: BufferUsages) -> Result<Buffer> {
        self.buffer(label, u64::from(count.max(1)) * size_of::<T>() as u64, usage)
    }

    pub fn buffer_of<T: bytemuck::Pod>(&self, label: &'static str, items: &[T], usage: BufferUsages) -> Result<Buffer> {
        let buffer = self.array::<T>(label, items.len() as u32, usage)?;
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(items));
        Ok(buffer)
    }

    pub fn texture(&self, spec: TextureSpec) -> Result<Texture> {
        let charge = self.charge(spec.label, spec.bytes())?;
        // Chromium zeroes a texture that cannot be drawn to through a buffer, which fails past 256 MB.
        let mut usage = spec.usage;
        if usage.contains(TextureUsages::STORAGE_BINDING) && spec.bytes() > 200 << 20 {
            usage |= TextureUsages::RENDER_ATTACHMENT;
        }
        let raw = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(spec.label),
            size: wgpu::Extent3d {
                width: spec.size[0],
                height: spec.size[1],
                depth_or_array_layers: spec.layers.unwrap_or(1),
            },
            mip_level_count: spec.levels,
            sample_count: spec.samples,
            dimension: wgpu::TextureDimension::D2,
            format: spec.format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let dimension = spec.layers.map(|_| wgpu::TextureViewDimension::D2Array);
        let view = raw.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        Ok(Texture { raw, view, spec, charge })
    }

    /// The live texture whose contents have this hash, or else a new one.
    pub fn shared_texture(&self, hash: u64, make: impl FnOnce() -> Result<Texture>) -> Result<Rc<Texture>> {
        let mut shared = self.memory.shared.borrow_mut();
        shared.retain(|_, texture| texture.strong_count() > 0);
        let texture = shared.get(&hash).and_then(Weak::upgrade).map_or_else(|| make().map(Rc::new), Ok)?;
        shared.insert(hash, Rc::downgrade(&texture));
        Ok(texture)
    }

    /// Fills one mip of an uncompressed texture from tightly packed rows.
    pub fn write_level(&self, texture: &Texture, level: u32, bytes: &[u8]) {
        let size = texture.size().mip_level_size(level, wgpu::TextureDimension::D2);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(bytes.len() as u32 / size.height), ..Default::default() };
        self.queue.write_texture(texture.at(level, [0; 3]), bytes, layout, size);
    }
}
