//! Allocates rows of the texture array pages that hold every asset's sheet, for any back end.

use super::{PAGE_SIZE, SheetLayout};
use crate::{Error, ErrorCode, Result};
use std::ops::Range;

/// The array layer limit: WebGPU's default, and WebGL 2's minimum.
pub const MAX_PAGES: u32 = 256;
/// Enough mips to reduce the largest tile to 4 texels.
pub const PAGE_MIPS: u32 = 8;

/// For each page's worth of a sheet, a range of rows counted through all the pages.
pub type Bands = Vec<Range<u32>>;

/// The bands that are taken, in order.
#[derive(Default)]
pub struct PageRows(Bands);

impl PageRows {
    /// The row after the last that is taken.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |band| band.end)
    }

    pub fn pages(&self) -> u32 {
        self.end().div_ceil(PAGE_SIZE)
    }

    pub fn take(&mut self, layout: SheetLayout) -> Result<Bands> {
        let starts = (0..layout.rows()).step_by(PAGE_SIZE as usize);
        let bands =
            starts.map(|start| self.take_band((layout.rows() - start).min(PAGE_SIZE), layout.alignment())).collect();
        if self.pages() <= MAX_PAGES {
            return Ok(bands);
        }
        self.release(&bands);
        let message = format!(
            "All {MAX_PAGES} atlas pages are full. Dispose of assets, or bake with fewer `views` or a smaller `tileSize`."
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// The first free run of rows that is aligned and lies within one page.
    fn take_band(&mut self, rows: u32, alignment: u32) -> Range<u32> {
        let fit = |from: u32| {
            let start = from.next_multiple_of(alignment);
            if start % PAGE_SIZE + rows > PAGE_SIZE { start.next_multiple_of(PAGE_SIZE) } else { start }
        };
        let (mut index, mut start) = (0, 0);
        while let Some(next) = self.0.get(index).filter(|next| start + rows > next.start) {
            (index, start) = (index + 1, fit(next.end));
        }
        self.0.insert(index, start..start + rows);
        start..start + rows
    }

    pub fn release(&mut self, bands: &Bands) {
        self.0.retain(|band| !bands.contains(band));
    }
}

impl SheetLayout {
    /// A tile's page, and its corner there in texels.
    pub fn locate(self, bands: &Bands, tile: u32) -> (u32, [u32; 2]) {
        let sheet_row = tile / self.columns() * self.tile_size;
        let row = bands[(sheet_row / PAGE_SIZE) as usize].start + sheet_row % PAGE_SIZE;
        (row / PAGE_SIZE, [tile % self.columns() * self.tile_size, row % PAGE_SIZE])
    }
}
