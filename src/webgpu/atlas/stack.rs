//! Texture arrays that grow and shrink together, and share one allocator.

use super::Sheet;
use crate::{
    Error, Result,
    asset::{Encoding, PAGE_SIZE, PageAllocator, PageLimits, Placement, Plane, SheetLayout, Slab, over_asset_budget},
    webgpu::device::{Gpu, Texture, TextureSpec},
};
use std::ops::Range;
use wgpu::{AstcBlock, AstcChannel, Extent3d, TextureFormat, TextureUsages};

/// A copy in either direction.
pub type Transfer = fn(&mut wgpu::CommandEncoder, wgpu::TexelCopyBufferInfo, wgpu::TexelCopyTextureInfo, Extent3d);

/// Of the array that holds a plane. With no pages, it is a placeholder to bind.
fn array_spec(plane: Plane, encoding: Encoding, pages: u32) -> TextureSpec {
    let linear = match encoding.of(plane) {
        Encoding::Bc7 if pages > 0 => TextureFormat::Bc7RgbaUnorm,
        Encoding::Astc if pages > 0 => TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm },
        _ => TextureFormat::Rgba8Unorm,
    };
    let format = if plane.is_srgb() { linear.add_srgb_suffix() } else { linear };
    let side = if pages == 0 { 4 } else { PAGE_SIZE };
    let spec = TextureSpec::new("atlas pages", [side; 2], format, TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
    TextureSpec { layers: Some(pages.max(1)), ..spec }
}

pub struct Stack {
    gpu: Gpu,
    /// The planes that each array holds.
    planes: &'static [&'static [Plane]],
    pub arrays: Vec<Texture>,
    /// The encoding of the first sheet that was inserted.
    pub encoding: Encoding,
    pages: u32,
    pub allocator: PageAllocator,
}

impl Stack {
    pub fn new(gpu: &Gpu, planes: &'static [&'static [Plane]]) -> Result<Self> {
        let (arrays, allocator) = Default::default();
        let mut stack = Self { gpu: gpu.clone(), planes, arrays, encoding: Encoding::Rgba8, pages: 0, allocator };
        stack.resize(0)?;
        Ok(stack)
    }

    fn page_bytes(&self, encoding: Encoding) -> u64 {
        self.planes.iter().map(|planes| array_spec(planes[0], encoding, 1).bytes()).sum()
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.pages) * self.page_bytes(self.encoding)
    }

    /// The approximate bytes of a larger copy of the pages, if this sheet needs one.
    pub fn growth(&self, sheet: &Sheet) -> u64 {
        let page_bytes = self.page_bytes(sheet.encoding);
        let rows = sheet.layout.bytes(sheet.encoding, false, &sheet.mips) * u64::from(PAGE_SIZE) / page_bytes;
        let needed = (self.allocator.used_rows() + rows as u32).div_ceil(PAGE_SIZE);
        if needed > self.pages { u64::from(needed + needed / 8) * page_bytes } else { 0 }
    }

    fn resize(&mut self, pages: u32) -> Result<()> {
        let arrays = (self.planes.iter())
            .map(|planes| self.gpu.texture(array_spec(planes[0], self.encoding, pages)))
            .collect::<Result<Vec<_>>>()?;
        let size = Extent3d { width: PAGE_SIZE, height: PAGE_SIZE, depth_or_array_layers: pages.min(self.pages) };
        if size.depth_or_array_layers > 0 {
            let mut encoder = self.gpu.encoder();
            for (old, new) in self.arrays.iter().zip(&arrays) {
                encoder.copy_texture_to_texture(old.as_image_copy(), new.as_image_copy(), size);
            }
            self.gpu.submit(encoder);
        }
        (self.arrays, self.pages) = (arrays, pages);
        Ok(())
    }

    fn needed_pages(&self) -> u32 {
        self.allocator.end().div_ceil(PAGE_SIZE)
    }

    fn grow_to_fit(&mut self, limits: PageLimits) -> Result<()> {
        let needed = self.needed_pages();
        if needed <= self.pages {
            return Ok(());
        }
        let rows = limits.rows(needed * PAGE_SIZE, self.page_bytes(self.encoding) / u64::from(PAGE_SIZE));
        self.resize(rows.ok_or_else(over_asset_budget)? / PAGE_SIZE).or_else(|_| self.resize(needed))
    }

    /// Whether its shelves would fit in half its pages, with a third more for the gaps between them.
    pub fn is_mostly_gaps(&self) -> bool {
        2 * (self.allocator.used_rows() * 4 / 3).div_ceil(PAGE_SIZE).max(1) <= self.pages
    }

    /// Copies its planes of some mips of a sheet into free rectangles.
    pub fn insert(
        &mut self,
        placement: &mut Placement,
        sheet: &Sheet,
        mips: Range<u32>,
        limits: PageLimits,
    ) -> Result<()> {
        if self.pages == 0 {
            self.encoding = sheet.encoding;
        } else if self.encoding != sheet.encoding {
            return Err(Error::argument("compress", "must be the same for all the assets of a scene"));
        }
        self.allocator.take(placement, mips.clone())?;
        self.grow_to_fit(limits).inspect_err(|_| self.allocator.release(placement, mips.clone()))?;
        self.copy(placement, sheet, &mips, wgpu::CommandEncoder::copy_buffer_to_texture);
        Ok(())
    }

    /// Submits one copy for each slab of each plane.
    pub fn copy(&self, placement: &Placement, sheet: &Sheet, mips: &Range<u32>, transfer: Transfer) {
        let mut encoder = self.gpu.encoder();
        for (&planes, array) in self.planes.iter().zip(&self.arrays) {
            for (plane, mip) in planes.iter().flat_map(|&plane| plane.mips_in(mips).map(move |mip| (plane, mip))) {
                for Slab { rows, origin } in placement.slabs(plane, mip) {
                    let layout = wgpu::TexelCopyBufferLayout {
                        offset: sheet.byte_offset(plane, mip, rows.start),
                        bytes_per_row: Some(4 * SheetLayout::pitch(mip)),
                        rows_per_image: None,
                    };
                    transfer(
                        &mut encoder,
                        wgpu::TexelCopyBufferInfo { buffer: &sheet.planes[plane as usize], layout },
                        array.at(0, origin),
                        Extent3d { width: PAGE_SIZE >> mip, height: rows.len() as u32, depth_or_array_layers: 1 },
                    );
                }
            }
        }
        self.gpu.submit(encoder);
    }

    /// Frees the pages after the last that is used, once they are half of all.
    pub fn trim(&mut self) {
        if 2 * self.needed_pages() <= self.pages && self.pages > 0 {
            // Without room for the smaller copy, the larger one simply stays.
            self.resize(self.needed_pages()).unwrap_or_default();
        }
    }
}
