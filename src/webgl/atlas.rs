//! The atlas pages of the assets that share one encoding. `src/asset/pages.rs` has their layout.

use super::gl::{Device, Object, TextureSpec, over_budget};
use crate::{
    Result,
    asset::{Encoding, PAGE_SIZE, PageAllocator, PageLimits, Placement, Plane, Slab, Texels, over_asset_budget},
};
use std::rc::Rc;

/// Larger textures that are being filled, while frames still use the old ones.
pub struct NextPages {
    textures: Vec<Object>,
    rows: u32,
    /// How many of the assets, by index, have been written.
    pub filled: usize,
}

pub struct Pages {
    encoding: Encoding,
    pub allocator: PageAllocator,
    /// The sRGB array and the linear one, or none while there are no pages.
    pub textures: Vec<Object>,
    /// Through all the pages. A lone page is only as tall as it needs to be, so that small assets take little memory.
    rows: u32,
    /// Whether an asset has been removed since the size was last chosen.
    pub may_shrink: bool,
    pub next: Option<NextPages>,
}

impl Pages {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            allocator: PageAllocator::default(),
            textures: Vec::new(),
            rows: 0,
            may_shrink: false,
            next: None,
        }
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
        self.next = None;
        let rows = self.size_for(needed, step, device.free_bytes().saturating_add(self.bytes()), limits)?;
        (self.textures, self.rows) = (Vec::new(), 0);
        emptied();
        (self.textures, self.rows) = (self.create(device, rows)?, rows);
        Ok(())
    }

    fn row_bytes(&self) -> u64 {
        2 * u64::from(self.encoding.bytes(PAGE_SIZE))
    }

    /// How many rows to allocate, as a multiple of `step`.
    fn size_for(&self, needed: u32, step: u32, affordable: u64, limits: PageLimits) -> Result<u32> {
        if u64::from(needed) * self.row_bytes() > affordable {
            return Err(over_budget("this asset"));
        }
        // At least a quarter to spare keeps the writing linear.
        let roomy = limits.roomy.max(u64::from(needed + needed / 4) * self.row_bytes());
        let limits = PageLimits { max: limits.max.max(self.bytes()).min(affordable), roomy };
        let rows = limits.rows(needed, self.row_bytes()).ok_or_else(over_asset_budget)?;
        Ok(if step == PAGE_SIZE { rows } else { rows.min(PAGE_SIZE) } / step * step)
    }

    fn create(&self, device: &Rc<Device>, rows: u32) -> Result<Vec<Object>> {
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
        Ok(if rows > 0 {
            vec![device.texture(&spec(formats[0]))?, device.texture(&spec(formats[1]))?]
        } else {
            Vec::new()
        })
    }

    /// Begins larger textures if so many more bytes might not fit. Without room for both sets, [`Self::fit`] will do it all
    /// at once, as it does for a lone page.
    pub fn begin_next(&mut self, device: &Rc<Device>, limits: PageLimits, more_bytes: u64) {
        // A new shelf for each mip may take more than the mips do.
        let needed = self.allocator.used_rows() + (more_bytes / self.row_bytes()) as u32 + PAGE_SIZE / 2;
        if self.next.is_none() && self.rows > PAGE_SIZE && needed > self.rows {
            let rows = self.size_for(needed.next_multiple_of(PAGE_SIZE), PAGE_SIZE, device.free_bytes(), limits);
            self.next =
                rows.and_then(|rows| Ok(NextPages { textures: self.create(device, rows)?, rows, filled: 0 })).ok();
        }
    }

    /// Switches to the next textures, once every asset has been written there.
    pub fn finish_next(&mut self) {
        if let Some(next) = self.next.take() {
            (self.textures, self.rows) = (next.textures, next.rows);
        }
    }

    /// The texels are in the pages' encoding. They go to the next textures, if there are any, and with `to_present` to the
    /// present ones.
    pub fn write(&self, texels: &Texels, placement: &Placement, to_present: bool) -> Result<()> {
        let sets = [to_present.then_some(&self.textures), self.next.as_ref().map(|next| &next.textures)];
        for plane in Plane::ALL {
            for mip in plane.mips_in(&texels.mips) {
                let (width, bytes) = (PAGE_SIZE >> mip, texels.stored(plane, mip..mip + 1));
                for Slab { rows, origin: [x, y, page] } in placement.slabs(plane, mip) {
                    let [start, end] = [rows.start, rows.end].map(|row| self.encoding.bytes(row * width) as usize);
                    let region = [0, x, y, page, width, rows.len() as u32];
                    for textures in sets.into_iter().flatten() {
                        textures[usize::from(!plane.is_srgb())].write(region, &bytes[start..end])?;
                    }
                }
            }
        }
        Ok(())
    }
}
