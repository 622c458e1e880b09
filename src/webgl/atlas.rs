//! Keeps every asset's texels in the host's pages. They stay BC7 while the host reads that and every asset has it.

use super::{Shown, Textures};
use crate::{
    Result,
    asset::{AssetData, Bands, Encoding, MOST_PAGES, PAGE_LEVELS, PAGE_SIZE, PageRows, Plane},
};
use std::rc::Rc;

#[derive(Default)]
pub struct Atlas {
    rows: PageRows,
    held: Vec<(Rc<AssetData>, Bands)>,
    pages: u32,
    compressed: bool,
}

impl Atlas {
    pub fn encoding(&self) -> Encoding {
        if self.compressed { Encoding::Bc7 } else { Encoding::Rgba8 }
    }

    pub fn bands_of(&self, data: &Rc<AssetData>) -> Option<&Bands> {
        self.held.iter().find(|(held, _)| Rc::ptr_eq(held, data)).map(|(_, bands)| bands)
    }

    pub fn hold(&mut self, assets: &[Option<Shown>], textures: &dyn Textures) -> Result<()> {
        let wanted = || assets.iter().flatten().map(|shown| &shown.data);
        for (_, bands) in self.held.extract_if(.., |(held, _)| !wanted().any(|data| Rc::ptr_eq(held, data))) {
            self.rows.release(&bands);
        }
        let mut uploaded = self.held.len();
        for data in wanted() {
            if self.bands_of(data).is_none() {
                self.held.push((data.clone(), self.rows.take(data.texels.layout)?));
            }
        }
        let compressed = textures.has_bc7() && wanted().all(|data| data.texels.encoding == Encoding::Bc7);
        let needed = self.rows.pages();
        if needed > self.pages || 2 * needed < self.pages || compressed != self.compressed {
            // WebGL cannot copy compressed texels, so growing uploads them all again. A quarter to spare keeps that linear.
            (self.pages, self.compressed, uploaded) = ((needed + needed / 4).min(MOST_PAGES), compressed, 0);
            for plane in Plane::ALL {
                let skipped = plane.first_level();
                textures.make_pages(plane, self.encoding(), PAGE_SIZE >> skipped, PAGE_LEVELS - skipped, self.pages)?;
            }
        }
        self.held[uploaded..].iter().try_for_each(|(data, bands)| self.upload(data, bands, textures))
    }

    fn upload(&self, data: &AssetData, bands: &Bands, textures: &dyn Textures) -> Result<()> {
        for plane in Plane::ALL {
            let mut reader = data.texels.reader(plane);
            for level in data.texels.layout.levels(plane) {
                for (start, band) in (0..).step_by(PAGE_SIZE as usize).zip(bands) {
                    let (first, rows) = (start >> level, band.len() as u32 >> level);
                    let texels = reader.rows(level, first..first + rows, self.encoding())?;
                    let (page, row) = (band.start / PAGE_SIZE, (band.start % PAGE_SIZE) >> level);
                    textures.write_page(plane, level - plane.first_level(), page, row, rows, &texels)?;
                }
            }
        }
        Ok(())
    }
}
