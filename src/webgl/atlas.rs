//! The atlas pages of the assets that share one encoding.

use super::gl::{Device, Object, TextureSpec, over_budget};
use crate::{
    Result,
    asset::{Bands, Encoding, MAX_PAGES, PAGE_SIZE, PageRows, Plane, Texels},
};
use std::rc::Rc;

/// Of the textures. A lone page is only as tall as it needs to be, so that small assets take little memory.
#[derive(Clone, Copy, Default)]
pub struct Size {
    /// Through all the pages.
    rows: u32,
    mips: u32,
}

impl Size {
    /// With at least `needed` rows, and about `wanted`. Every mip is made of whole 4 × 4 blocks.
    fn holding(needed: u32, wanted: u32, mips: u32) -> Self {
        let step = if needed > PAGE_SIZE { PAGE_SIZE } else { 2 << mips };
        let max = if needed > PAGE_SIZE { MAX_PAGES * PAGE_SIZE } else { PAGE_SIZE };
        Self { rows: (wanted - wanted % step).clamp(needed.next_multiple_of(step), max), mips }
    }

    pub fn page_height(self) -> u32 {
        self.rows.min(PAGE_SIZE)
    }
}

pub struct Pages {
    encoding: Encoding,
    rows: PageRows,
    sheets: Vec<(Rc<Texels>, Bands)>,
    /// How many of the sheets, from the first, are in the textures.
    uploaded: usize,
    /// One array for each plane, or none while there are no pages.
    pub textures: Vec<Object>,
    pub size: Size,
}

impl Pages {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            rows: PageRows::default(),
            sheets: Vec::new(),
            uploaded: 0,
            textures: Vec::new(),
            size: Size::default(),
        }
    }

    /// Takes rows for a sheet, which the next [`Self::upload`] fills.
    pub fn insert(&mut self, texels: Rc<Texels>) -> Result<Bands> {
        let bands = self.rows.take(texels.layout)?;
        self.sheets.push((texels, bands.clone()));
        Ok(bands)
    }

    pub fn remove(&mut self, bands: &Bands) {
        if let Some(index) = self.sheets.iter().position(|(_, held)| held == bands) {
            self.sheets.remove(index);
            self.uploaded -= usize::from(index < self.uploaded);
            self.rows.release(bands);
        }
    }

    pub fn upload(&mut self, device: &Rc<Device>) -> Result<()> {
        let (needed, mips) =
            (self.rows.end(), self.sheets.iter().map(|(texels, _)| texels.layout.last_mip() + 1).max());
        if needed > self.size.rows || 2 * needed < self.size.rows || mips > Some(self.size.mips) {
            // WebGL cannot copy compressed texels, so growing uploads them all again. A quarter to spare keeps that linear.
            let [roomy, exact] =
                [needed + needed / 4, needed].map(|rows| Size::holding(needed, rows, mips.unwrap_or(1)));
            let affordable =
                device.free_bytes().saturating_add(self.textures.iter().map(|texture| texture.bytes).sum());
            let fits = |size: &Size| {
                Plane::ALL.iter().map(|&plane| self.spec(plane, *size).bytes()).sum::<u64>() <= affordable
            };
            let size = [roomy, exact].into_iter().find(fits).ok_or_else(|| over_budget("this asset"))?;
            (self.textures, self.size, self.uploaded) = (Vec::new(), Size::default(), 0);
            let planes = Plane::ALL.iter().filter(|_| needed > 0);
            self.textures = planes.map(|&plane| device.texture(&self.spec(plane, size))).collect::<Result<_>>()?;
            self.size = size;
        }
        while let Some((texels, bands)) = self.sheets.get(self.uploaded) {
            self.write(texels, bands)?;
            self.uploaded += 1;
        }
        Ok(())
    }

    fn spec(&self, plane: Plane, size: Size) -> TextureSpec {
        let [linear, srgb] = match self.encoding {
            Encoding::Rgba8 => ["RGBA8", "SRGB8_ALPHA8"],
            Encoding::Bc7 => ["COMPRESSED_RGBA_BPTC_UNORM_EXT", "COMPRESSED_SRGB_ALPHA_BPTC_UNORM_EXT"],
            Encoding::Astc => ["COMPRESSED_RGBA_ASTC_4x4_KHR", "COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR"],
        };
        let format = if matches!(plane, Plane::Albedo | Plane::Emission) { srgb } else { linear };
        TextureSpec {
            layers: size.rows.div_ceil(PAGE_SIZE),
            mips: size.mips - plane.first_mip(),
            filters: ["LINEAR_MIPMAP_NEAREST", "LINEAR"],
            ..TextureSpec::new(format, [PAGE_SIZE, size.page_height()].map(|side| side >> plane.first_mip()))
        }
    }

    fn write(&self, texels: &Texels, bands: &Bands) -> Result<()> {
        for (plane, texture) in Plane::ALL.into_iter().zip(&self.textures) {
            let mut reader = texels.reader(plane);
            for mip in texels.layout.levels(plane) {
                for (start, band) in (0..).step_by(PAGE_SIZE as usize).zip(bands) {
                    let (first, rows) = (start >> mip, band.len() as u32 >> mip);
                    let (page, y) = (band.start / PAGE_SIZE, (band.start % PAGE_SIZE) >> mip);
                    let region = [mip - plane.first_mip(), 0, y, page, PAGE_SIZE >> mip, rows];
                    texture.write(region, &reader.rows(mip, first..first + rows, self.encoding)?)?;
                }
            }
        }
        Ok(())
    }
}
