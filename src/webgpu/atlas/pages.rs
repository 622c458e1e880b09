//! The texture arrays that all atlases share, so that any number of assets need one set of bindings.
//! `src/asset/pages.rs` has their layout.

use super::{
    Sheet,
    stack::{Stack, Transfer},
};
use crate::{
    Result,
    asset::{self, Encoding, MAX_MIPS, PageLimits, Plane, SheetLayout, Technique},
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu},
};
use std::ops::Range;

/// Where an asset's resident mips lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub encoding: Encoding,
    main: asset::Placement,
    /// Of its [`Plane::Exact`], if it has one.
    exact: Option<asset::Placement>,
}

impl Placement {
    /// With no mips yet.
    pub fn new(sheet: &Sheet) -> Self {
        let exact = sheet.has_exact_plane().then(|| asset::Placement::new(sheet.layout, false));
        Self { encoding: sheet.encoding, main: asset::Placement::new(sheet.layout, true), exact }
    }

    pub fn mips(&self) -> Range<u32> {
        self.main.mips()
    }

    /// A tile's corner at each mip.
    pub fn places(&self, tile: u32) -> [u32; MAX_MIPS] {
        self.main.places(tile)
    }

    /// Likewise, in the shaders' `exact_pages`.
    pub fn exact_places(&self, tile: u32) -> [u32; MAX_MIPS] {
        self.exact.as_ref().unwrap_or(&self.main).places(tile)
    }

    /// Its share of the pages' memory, with every mip resident.
    pub fn bytes(&self) -> u64 {
        self.main.layout.bytes(self.encoding, self.exact.is_some(), &self.main.layout.mips())
    }

    /// The share of the pages' memory that a bake would take.
    pub fn bytes_for(technique: Technique, layout: SheetLayout, encoding: Encoding) -> u64 {
        layout.bytes(encoding, encoding.is_compressed() && technique.has_exact_texels(), &layout.mips())
    }
}

pub struct Pages {
    gpu: Gpu,
    main: Stack,
    /// Empty unless the main pages are compressed and an asset needs it.
    exact: Stack,
    sampler: wgpu::Sampler,
    pub limits: PageLimits,
}

impl Pages {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            main: Stack::new(gpu, &[&[Plane::Albedo, Plane::Emission], &[Plane::Normal, Plane::Material]])?,
            exact: Stack::new(gpu, &[&[Plane::Exact]])?,
            sampler: gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest),
            limits: PageLimits::default(),
        })
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        let linear = &self.main.arrays[1];
        let exact = if self.main.encoding.is_compressed() { &self.exact.arrays[0] } else { linear };
        bindings.set(slot::SRGB_PAGES, &self.main.arrays[0]).set(slot::LINEAR_PAGES, linear);
        bindings.set(slot::EXACT_PAGES, exact).set(slot::PAGE_SAMPLER, &self.sampler);
    }

    pub fn bytes(&self) -> u64 {
        self.main.bytes() + self.exact.bytes()
    }

    /// About how much more memory inserting this sheet needs for a moment.
    pub fn growth(&self, sheet: &Sheet) -> u64 {
        self.main.growth(sheet)
    }

    /// Copies in some mips of a sheet. All the sheets that are in the pages together must have one encoding.
    pub fn insert(&mut self, placement: &mut Placement, sheet: &Sheet, mips: Range<u32>) -> Result<()> {
        let beside = |other: &Stack| PageLimits { max: self.limits.max.saturating_sub(other.bytes()), ..self.limits };
        let limits = beside(&self.exact);
        self.main.insert(&mut placement.main, sheet, mips.clone(), limits)?;
        let Some(exact) = &mut placement.exact else { return Ok(()) };
        let limits = PageLimits { max: self.limits.max.saturating_sub(self.main.bytes()), roomy: 0 };
        (self.exact.insert(exact, sheet, mips.clone(), limits))
            .inspect_err(|_| self.main.allocator.release(&mut placement.main, mips))
    }

    /// Copies resident mips back out, as they are.
    pub fn extract(&self, placement: &Placement, mips: Range<u32>) -> Result<Sheet> {
        let Placement { encoding, main, exact } = placement;
        let sheet = Sheet::with_planes(&self.gpu, main.layout, mips.clone(), *encoding, exact.is_some())?;
        let outward: Transfer = |encoder, rows, place, size| encoder.copy_texture_to_buffer(place, rows, size);
        self.main.copy(main, &sheet, &mips, outward);
        exact.iter().for_each(|exact| self.exact.copy(exact, &sheet, &mips, outward));
        Ok(sheet)
    }

    /// Frees mips for others to use. The pages keep their size.
    pub fn release(&mut self, placement: &mut Placement, mips: Range<u32>) {
        self.main.allocator.release(&mut placement.main, mips.clone());
        placement.exact.iter_mut().for_each(|exact| self.exact.allocator.release(exact, mips.clone()));
    }

    /// Frees pages once half of them are unused, moving the sheets if one in a late page keeps them all allocated.
    /// Without room for both sets of pages for a moment, it leaves everything as it is.
    pub fn shrink(&mut self, mut placements: Vec<&mut Placement>) -> Result<()> {
        self.main.trim();
        self.exact.trim();
        if self.main.is_mostly_gaps() {
            let (mut packed, mut moved) = (Self::new(&self.gpu)?, Vec::new());
            for placement in &placements {
                let sheet = self.extract(placement, placement.mips())?;
                packed.insert(moved.push_mut(Placement::new(&sheet)), &sheet, placement.mips())?;
            }
            placements.iter_mut().zip(moved).for_each(|(placement, new)| **placement = new);
            *self = Self { limits: self.limits, ..packed };
        }
        Ok(())
    }
}
