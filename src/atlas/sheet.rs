//! An impostor's texels on their way from a bake to the pages: one image a page wide, with tiles row by row.

pub use crate::gpu::shaders::filter::PAGE_SIZE;

use crate::{
    Error, ErrorCode, Result,
    gpu::{Buffer, Gpu},
};
use std::ops::RangeInclusive;
use wgpu::{BufferUsages, TextureFormat};

/// The tallest sheet whose first plane fits a default storage binding.
const MOST_PAGES: u32 = 10;

/// One of an atlas's four images.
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
}

impl Plane {
    pub const ALL: [Self; 4] = [Self::Albedo, Self::Normal, Self::Material, Self::Emission];

    pub fn first_level(self) -> u32 {
        u32::from(matches!(self, Self::Material | Self::Emission))
    }

    pub fn format(self) -> TextureFormat {
        match self {
            Self::Albedo | Self::Emission => TextureFormat::Rgba8UnormSrgb,
            Self::Normal | Self::Material => TextureFormat::Rgba8Unorm,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SheetLayout {
    pub tile_size: u32,
    pub tile_count: u32,
}

impl SheetLayout {
    /// Refuses an atlas that is too large to bake.
    pub fn check(self) -> Result<()> {
        if self.rows() <= MOST_PAGES * PAGE_SIZE {
            return Ok(());
        }
        let most = MOST_PAGES * self.columns() * self.columns();
        let Self { tile_size, tile_count } = self;
        let message = format!(
            "An atlas holds at most {most} tiles of {tile_size} texels, not {tile_count}. Lower `views` or `tileSize`."
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    pub fn columns(self) -> u32 {
        PAGE_SIZE / self.tile_size
    }

    /// The level at which a tile is 3 or 4 texels a side.
    pub fn last_level(self) -> u32 {
        (self.tile_size / 3).ilog2()
    }

    pub fn levels(self, plane: Plane) -> RangeInclusive<u32> {
        plane.first_level()..=self.last_level()
    }

    /// The multiple of rows at which it must start and end in a page, so that it shares no 4×4 block with
    /// another asset at any level.
    pub fn alignment(self) -> u32 {
        4 << self.last_level()
    }

    /// At level 0.
    pub fn rows(self) -> u32 {
        (self.tile_count.div_ceil(self.columns()) * self.tile_size).next_multiple_of(self.alignment())
    }

    /// The texels from one row to the next, which copies need to be a multiple of 256 bytes.
    pub fn pitch(level: u32) -> u32 {
        (PAGE_SIZE >> level).next_multiple_of(64)
    }

    /// Where a level starts in its plane's buffer, in texels. The level after the last gives the length.
    pub fn offset(self, plane: Plane, level: u32) -> u32 {
        (plane.first_level()..level).map(|level| Self::pitch(level) * (self.rows() >> level)).sum()
    }
}

/// Four bytes a texel, level after level.
pub struct Sheet {
    pub layout: SheetLayout,
    pub planes: Vec<Buffer>,
}

impl Sheet {
    pub fn new(gpu: &Gpu, layout: SheetLayout) -> Result<Self> {
        let plane = |plane| {
            gpu.array::<u32>(
                "atlas being baked",
                layout.offset(plane, layout.last_level() + 1),
                BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            )
        };
        Ok(Self { layout, planes: Plane::ALL.into_iter().map(plane).collect::<Result<_>>()? })
    }
}
