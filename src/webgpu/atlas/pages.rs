//! The texture arrays that all atlases share. An asset takes bands of whole rows, so tile sizes mix freely
//! and any number of assets need one set of bindings.

use super::{
    Sheet,
    stack::{Stack, Transfer, plane_spec},
};
use crate::{
    Result,
    asset::{Bands, Encoding, PAGE_SIZE, Plane, SheetLayout, Technique},
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu},
};

/// Where an asset's sheet lies.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    layout: SheetLayout,
    pub encoding: Encoding,
    bands: Bands,
    /// The bands of its [`Plane::Exact`], if it has one.
    exact_bands: Bands,
}

fn bytes(layout: SheetLayout, encoding: Encoding, exact: bool) -> u64 {
    let page: u64 = Plane::listed(exact).iter().map(|&plane| plane_spec(plane, encoding, 1).bytes()).sum();
    page * u64::from(layout.rows()) / u64::from(PAGE_SIZE)
}

impl Placement {
    fn locate_in(&self, bands: &Bands, tile: u32) -> (u32, [f32; 2]) {
        let (page, corner) = self.layout.locate(bands, tile);
        (page, corner.map(|texels| texels as f32 / PAGE_SIZE as f32))
    }

    /// A tile's page, and its corner there from 0 to 1.
    pub fn locate(&self, tile: u32) -> (u32, [f32; 2]) {
        self.locate_in(&self.bands, tile)
    }

    /// A tile's page and corner in the shaders' `exact_pages`.
    pub fn locate_exact(&self, tile: u32) -> (u32, [f32; 2]) {
        self.locate_in(if self.exact_bands.is_empty() { &self.bands } else { &self.exact_bands }, tile)
    }

    /// Its share of the pages' memory.
    pub fn bytes(&self) -> u64 {
        bytes(self.layout, self.encoding, !self.exact_bands.is_empty())
    }

    /// The share of the pages' memory that a bake would take.
    pub fn bytes_for(technique: Technique, layout: SheetLayout, encoding: Encoding) -> u64 {
        bytes(layout, encoding, encoding.is_compressed() && technique.has_exact_texels())
    }
}

pub struct Pages {
    gpu: Gpu,
    main: Stack,
    /// Empty unless the main pages are compressed and an asset needs it.
    exact: Stack,
    sampler: wgpu::Sampler,
}

impl Pages {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            main: Stack::new(gpu, &Plane::ALL)?,
            exact: Stack::new(gpu, &[Plane::Exact])?,
            sampler: gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest),
        })
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        let slots = [slot::ALBEDO_PAGES, slot::NORMAL_PAGES, slot::MATERIAL_PAGES, slot::EMISSION_PAGES];
        for (slot, plane) in slots.into_iter().zip(&self.main.planes) {
            bindings.set(slot, plane);
        }
        let exact = match self.main.encoding {
            Encoding::Rgba8 => &self.main.planes[Plane::Normal as usize],
            Encoding::Bc7 | Encoding::Astc => &self.exact.planes[0],
        };
        bindings.set(slot::EXACT_PAGES, exact).set(slot::PAGE_SAMPLER, &self.sampler);
    }

    /// About how much more memory installing this sheet needs for a moment.
    pub fn growth(&self, sheet: &Sheet) -> u64 {
        self.main.growth(sheet)
    }

    /// Copies a sheet into free rows. All the sheets that are in the pages together must have one encoding.
    pub fn install(&mut self, sheet: &Sheet) -> Result<Placement> {
        let bands = self.main.install(sheet)?;
        let exact_bands = match sheet.has_exact_plane() {
            true => self.exact.install(sheet).inspect_err(|_| self.main.release(&bands))?,
            false => Bands::new(),
        };
        Ok(Placement { layout: sheet.layout, encoding: sheet.encoding, bands, exact_bands })
    }

    /// Copies an asset's texels back out, as they are.
    pub fn extract(&self, placement: &Placement) -> Result<Sheet> {
        let Placement { layout, encoding, bands, exact_bands } = placement;
        let sheet = Sheet::with_planes(&self.gpu, *layout, *encoding, !exact_bands.is_empty())?;
        let outward: Transfer = |encoder, rows, place, size| encoder.copy_texture_to_buffer(place, rows, size);
        self.main.copy(&sheet, bands, outward);
        self.exact.copy(&sheet, exact_bands, outward);
        Ok(sheet)
    }

    /// Compacts the sheets once they would fit in half the pages. Otherwise a sheet in the last page keeps them all allocated.
    /// Without room for both sets of pages for a moment, it leaves everything as it is.
    pub fn close_gaps(&mut self, mut placements: Vec<&mut Placement>) -> Result<()> {
        if self.main.is_mostly_gaps(placements.iter().map(|placement| placement.layout.rows()).sum()) {
            let mut packed = Self::new(&self.gpu)?;
            let moved = placements.iter().map(|placement| packed.install(&self.extract(placement)?));
            let moved = moved.collect::<Result<Vec<_>>>()?;
            placements.iter_mut().zip(moved).for_each(|(placement, new)| **placement = new);
            *self = packed;
        }
        Ok(())
    }

    pub fn release(&mut self, placement: &Placement) {
        self.main.release(&placement.bands);
        self.exact.release(&placement.exact_bands);
    }
}
