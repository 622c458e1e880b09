//! Texture arrays that grow and shrink together, and whose rows are allocated in bands.

use super::Sheet;
use crate::{
    Error, Result,
    asset::{Bands, Encoding, MAX_PAGES, PAGE_MIPS, PAGE_SIZE, PageRows, Plane, SheetLayout},
    webgpu::device::{Gpu, Texture, TextureSpec},
};
use wgpu::{AstcBlock, AstcChannel, Extent3d, TextureFormat, TextureUsages};

/// A copy in either direction.
pub type Transfer = fn(&mut wgpu::CommandEncoder, wgpu::TexelCopyBufferInfo, wgpu::TexelCopyTextureInfo, Extent3d);

/// With no pages, a placeholder to bind.
pub fn plane_spec(plane: Plane, encoding: Encoding, pages: u32) -> TextureSpec {
    let linear = match encoding.of(plane) {
        Encoding::Bc7 if pages > 0 => TextureFormat::Bc7RgbaUnorm,
        Encoding::Astc if pages > 0 => TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm },
        _ => TextureFormat::Rgba8Unorm,
    };
    let format = if matches!(plane, Plane::Albedo | Plane::Emission) { linear.add_srgb_suffix() } else { linear };
    let (side, mips) =
        if pages == 0 { (4, 1) } else { (PAGE_SIZE >> plane.first_mip(), PAGE_MIPS - plane.first_mip()) };
    let spec = TextureSpec::new("atlas pages", [side; 2], format, TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
    TextureSpec { layers: Some(pages.max(1)), levels: mips, ..spec }
}

fn with_spares(pages: u32) -> u32 {
    pages + (pages / 8).min(3)
}

pub struct Stack {
    gpu: Gpu,
    kinds: &'static [Plane],
    /// One for each of `kinds`.
    pub planes: Vec<Texture>,
    /// The encoding of the first sheet that was installed.
    pub encoding: Encoding,
    count: u32,
    rows: PageRows,
}

impl Stack {
    pub fn new(gpu: &Gpu, kinds: &'static [Plane]) -> Result<Self> {
        let (planes, rows) = Default::default();
        let mut stack = Self { gpu: gpu.clone(), kinds, planes, encoding: Encoding::Rgba8, count: 0, rows };
        stack.resize(0)?;
        Ok(stack)
    }

    /// The approximate bytes of a larger copy of the pages, if this sheet needs one.
    pub fn growth(&self, sheet: &Sheet) -> u64 {
        let needed = (self.rows.end() + sheet.layout.rows()).div_ceil(PAGE_SIZE);
        let bytes = |&plane| plane_spec(plane, sheet.encoding, with_spares(needed)).bytes();
        if needed > self.count { self.kinds.iter().map(bytes).sum() } else { 0 }
    }

    fn resize(&mut self, count: u32) -> Result<()> {
        let planes = (self.kinds.iter())
            .map(|&plane| self.gpu.texture(plane_spec(plane, self.encoding, count)))
            .collect::<Result<Vec<_>>>()?;
        let kept = count.min(self.count);
        if kept > 0 {
            let mut encoder = self.gpu.encoder();
            for (old, new) in self.planes.iter().zip(&planes) {
                for mip in 0..old.spec.levels {
                    let side = old.width() >> mip;
                    let size = Extent3d { width: side, height: side, depth_or_array_layers: kept };
                    encoder.copy_texture_to_texture(old.at(mip, [0; 3]), new.at(mip, [0; 3]), size);
                }
            }
            self.gpu.submit(encoder);
        }
        (self.planes, self.count) = (planes, count);
        Ok(())
    }

    fn grow_to_fit(&mut self) -> Result<()> {
        let needed = self.rows.pages();
        if needed <= self.count {
            return Ok(());
        }
        // Growing copies every page, so it takes a few spare ones where the budget allows.
        self.resize(with_spares(needed).min(MAX_PAGES)).or_else(|_| self.resize(needed))
    }

    /// Whether this many rows would fit in half its pages, with one to spare for the gaps between them.
    pub fn is_mostly_gaps(&self, rows: u32) -> bool {
        2 * (rows.div_ceil(PAGE_SIZE) + 1) <= self.count
    }

    /// Copies its planes of a sheet into free rows.
    pub fn install(&mut self, sheet: &Sheet) -> Result<Bands> {
        let Sheet { layout, encoding, .. } = *sheet;
        if self.count == 0 {
            self.encoding = encoding;
        } else if self.encoding != encoding {
            return Err(Error::argument("compress", "must be the same for all the assets of a scene"));
        }
        let bands = self.rows.take(layout)?;
        self.grow_to_fit().inspect_err(|_| self.release(&bands))?;
        self.copy(sheet, &bands, wgpu::CommandEncoder::copy_buffer_to_texture);
        Ok(bands)
    }

    /// Submits one copy for each mip of each band.
    pub fn copy(&self, sheet: &Sheet, bands: &Bands, transfer: Transfer) {
        let mut encoder = self.gpu.encoder();
        for (&plane, texture) in self.kinds.iter().zip(&self.planes) {
            for (start, band) in (0..).step_by(PAGE_SIZE as usize).zip(bands) {
                for mip in sheet.layout.levels(plane) {
                    let layout = wgpu::TexelCopyBufferLayout {
                        offset: sheet.byte_offset(plane, mip, start >> mip),
                        bytes_per_row: Some(4 * SheetLayout::pitch(mip)),
                        rows_per_image: None,
                    };
                    let corner = [0, (band.start % PAGE_SIZE) >> mip, band.start / PAGE_SIZE];
                    let (width, height) = (PAGE_SIZE >> mip, band.len() as u32 >> mip);
                    transfer(
                        &mut encoder,
                        wgpu::TexelCopyBufferInfo { buffer: &sheet.planes[plane as usize], layout },
                        texture.at(mip - plane.first_mip(), corner),
                        Extent3d { width, height, depth_or_array_layers: 1 },
                    );
                }
            }
        }
        self.gpu.submit(encoder);
    }

    pub fn release(&mut self, bands: &Bands) {
        self.rows.release(bands);
        if 2 * self.rows.pages() <= self.count && self.count > 0 {
            // Without room for the smaller copy, the larger one simply stays.
            self.resize(self.rows.pages()).unwrap_or_default();
        }
    }
}
