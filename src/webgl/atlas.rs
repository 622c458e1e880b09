//! The atlas pages of the assets that share one encoding. `src/asset/pages.rs` has their layout.

use super::gl::{Device, Object, TextureSpec, over_budget};
use crate::{
    Result,
    asset::{Band, Encoding, PAGE_SIZE, PageAllocator, PageLimits, Placement, Plane, Texels, over_asset_budget},
};
use std::rc::Rc;

pub struct Pages {
    encoding: Encoding,
    pub allocator: PageAllocator,
    /// The sRGB array and the linear one, or none while there are no pages.
    pub textures: Vec<Object>,
    /// Through all the pages. A lone page is only as tall as it needs to be, so that small assets take little memory.
    rows: u32,
    /// Whether an asset has been removed since the size was last chosen.
    pub may_shrink: bool,
}

impl Pages {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, allocator: PageAllocator::default(), textures: Vec::new(), rows: 0, may_shrink: false }
    }

    pub fn page_height(&self) -> u32 {
        self.rows.min(PAGE_SIZE)
    }

    pub fn bytes(&self) -> u64 {
        self.textures.iter().map(|texture| texture.bytes).sum()
    }

    /// Makes new textures unless the present ones suit what is allocated. WebGL cannot copy compressed texels, so it
    /// calls `emptied`, and every sheet must then be written again.
    pub fn fit(&mut self, device: &Rc<Device>, limits: PageLimits, emptied: &mut dyn FnMut()) -> Result<()> {
        let step = if self.allocator.end() > PAGE_SIZE { PAGE_SIZE } else { 4 };
        let needed = self.allocator.end().next_multiple_of(step);
        if needed <= self.rows && !(std::mem::take(&mut self.may_shrink) && 2 * needed < self.rows) {
            return Ok(());
        }
        let row_bytes = 2 * u64::from(self.encoding.bytes(PAGE_SIZE));
        let affordable = device.free_bytes().saturating_add(self.bytes());
        if u64::from(needed) * row_bytes > affordable {
            return Err(over_budget("this asset"));
        }
        // At least a quarter to spare keeps the writing linear.
        let roomy = limits.roomy.max(u64::from(needed + needed / 4) * row_bytes);
        let limits = PageLimits { max: limits.max.max(self.bytes()).min(affordable), roomy };
        let rows = limits.rows(needed, row_bytes).ok_or_else(over_asset_budget)?;
        let rows = if step == PAGE_SIZE { rows } else { rows.min(PAGE_SIZE) } / step * step;
        (self.textures, self.rows) = (Vec::new(), 0);
        emptied();
        let formats = match self.encoding {
            Encoding::Rgba8 => ["SRGB8_ALPHA8", "RGBA8"],
            Encoding::Bc7 => ["COMPRESSED_SRGB_ALPHA_BPTC_UNORM_EXT", "COMPRESSED_RGBA_BPTC_UNORM_EXT"],
            Encoding::Astc => ["COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR", "COMPRESSED_RGBA_ASTC_4x4_KHR"],
        };
        let spec = |format| TextureSpec {
            layers: rows.div_ceil(PAGE_SIZE),
            filters: ["LINEAR"; 2],
            ..TextureSpec::new(format, [PAGE_SIZE, rows.min(PAGE_SIZE)])
        };
        if rows > 0 {
            self.textures = vec![device.texture(&spec(formats[0]))?, device.texture(&spec(formats[1]))?];
        }
        self.rows = rows;
        Ok(())
    }

    /// The texels are in the pages' encoding.
    pub fn write(&self, texels: &Texels, placement: &Placement) -> Result<()> {
        for plane in Plane::ALL {
            for mip in plane.mips_in(&texels.mips) {
                let (width, bytes) = (PAGE_SIZE >> mip, texels.stored(plane, mip..mip + 1));
                for Band { rows, origin: [x, y, page] } in placement.bands(plane, mip) {
                    let [start, end] = [rows.start, rows.end].map(|row| self.encoding.bytes(row * width) as usize);
                    let region = [0, x, y, page, width, rows.len() as u32];
                    self.textures[usize::from(!plane.is_srgb())].write(region, &bytes[start..end])?;
                }
            }
        }
        Ok(())
    }
}
