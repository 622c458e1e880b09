//! The layout of an asset's atlas, called a sheet: one image that is a page wide, with tiles in row-major order.

use super::damaged;
use crate::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The side of an atlas page, in texels. Saved files depend on it.
pub const PAGE_SIZE: u32 = 1536;
/// Every side that a tile can have. Each divides `PAGE_SIZE`, and halves exactly down to 3 or 4.
pub const TILE_SIZES: [u32; 13] = [8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512];
/// The tallest sheet whose first plane fits a default storage binding.
const MAX_PAGES: u32 = 10;
/// Mips of at most this many texels a side are coarse: they are always resident. Tiles' looks are read from them.
pub const COARSE_SIDE: u32 = 16;

/// One of an atlas's images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plane {
    /// sRGB albedo, and coverage.
    Albedo,
    /// The mean object-space normal, and depth.
    Normal,
    /// Roughness, metalness, occlusion and translucency, at half size.
    Material,
    /// sRGB emission and the specular scale, at half size.
    Emission,
    /// The normal plane again, never compressed. Only a compressed sheet whose technique keeps data there has it.
    Exact,
}

impl Plane {
    /// The planes that every sheet has.
    pub const ALL: [Self; 4] = [Self::Albedo, Self::Normal, Self::Material, Self::Emission];

    /// A sheet's planes, in order.
    pub fn listed(with_exact: bool) -> &'static [Self] {
        &[Self::Albedo, Self::Normal, Self::Material, Self::Emission, Self::Exact][..4 + usize::from(with_exact)]
    }

    pub fn first_mip(self) -> u32 {
        u32::from(matches!(self, Self::Material | Self::Emission))
    }

    /// Those of these mips that it has.
    pub fn mips_in(self, mips: &Range<u32>) -> Range<u32> {
        mips.start.max(self.first_mip())..mips.end
    }

    pub fn is_srgb(self) -> bool {
        matches!(self, Self::Albedo | Self::Emission)
    }

    pub fn name(self) -> &'static str {
        ["albedo", "normal", "material", "emission", "exact"][self as usize]
    }
}

/// How texels are stored. In every encoding, a row of texels or of blocks takes four bytes per texel of width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    #[default]
    Rgba8,
    Bc7,
    /// In blocks of 4 × 4, for a device without BC. No file holds it.
    Astc,
}

impl Encoding {
    /// How a sheet of this encoding stores a plane.
    pub fn of(self, plane: Plane) -> Self {
        if plane == Plane::Exact { Self::Rgba8 } else { self }
    }

    pub fn is_compressed(self) -> bool {
        self != Self::Rgba8
    }

    /// The rows of texels in one line: a row of texels, or a row of blocks.
    pub fn rows_a_line(self) -> u32 {
        if self.is_compressed() { 4 } else { 1 }
    }

    /// The size in bytes of this many texels, which must make whole blocks.
    pub fn bytes(self, texels: u32) -> u32 {
        4 * texels / self.rows_a_line()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SheetLayout {
    pub tile_size: u32,
    pub tile_count: u32,
}

impl SheetLayout {
    /// Refuses an atlas that is too large to bake.
    pub fn check(self) -> Result<()> {
        let most = MAX_PAGES * self.columns() * self.columns();
        if self.tile_count <= most {
            return Ok(());
        }
        let Self { tile_size, tile_count } = self;
        let message = format!(
            "An atlas holds at most {most} tiles of {tile_size} texels, not {tile_count}. Lower `views` or `tileSize`."
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// Refuses a layout that no bake can have made.
    pub fn check_saved(self) -> Result<()> {
        let is_possible = TILE_SIZES.contains(&self.tile_size) && self.tile_count > 0 && self.check().is_ok();
        if is_possible { Ok(()) } else { Err(damaged("its tiles are of an impossible size or number")) }
    }

    pub fn columns(self) -> u32 {
        PAGE_SIZE / self.tile_size
    }

    /// The mip at which a tile is 3 or 4 texels a side.
    pub fn last_mip(self) -> u32 {
        (self.tile_size / 3).ilog2()
    }

    pub fn mips(self) -> Range<u32> {
        0..self.last_mip() + 1
    }

    /// The mips that are always resident.
    pub fn coarse_mips(self) -> Range<u32> {
        self.tile_size.div_ceil(COARSE_SIDE).next_power_of_two().ilog2()..self.mips().end
    }

    /// The size of those of these mips that a plane has, with no padding.
    pub fn plane_bytes(self, plane: Plane, encoding: Encoding, mips: &Range<u32>) -> usize {
        let texels = plane.mips_in(mips).map(|mip| (PAGE_SIZE >> mip) * (self.rows() >> mip)).sum();
        encoding.of(plane).bytes(texels) as usize
    }

    /// Likewise for all planes.
    pub fn bytes(self, encoding: Encoding, with_exact: bool, mips: &Range<u32>) -> u64 {
        Plane::listed(with_exact).iter().map(|&plane| self.plane_bytes(plane, encoding, mips) as u64).sum()
    }

    /// What a sheet's rows are a multiple of, so that every mip is made of whole 4 × 4 blocks.
    pub fn alignment(self) -> u32 {
        4 << self.last_mip()
    }

    /// At mip 0.
    pub fn rows(self) -> u32 {
        (self.tile_count.div_ceil(self.columns()) * self.tile_size).next_multiple_of(self.alignment())
    }

    /// The row pitch in texels. GPU copies need it to be a multiple of 256 bytes.
    pub fn pitch(mip: u32) -> u32 {
        (PAGE_SIZE >> mip).next_multiple_of(64)
    }

    /// Where a mip starts in its plane's buffer, in texels. One past the last mip gives the buffer's length.
    pub fn offset(self, plane: Plane, mip: u32) -> u32 {
        (plane.first_mip()..mip).map(|mip| Self::pitch(mip) * (self.rows() >> mip)).sum()
    }
}
