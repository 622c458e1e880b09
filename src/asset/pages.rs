//! Allocates rectangles in the texture array pages that hold every asset's atlas, for any back end.
//!
//! Shaders only ever sample whole mips, so the pages have no mip chain. Each mip of an asset has rectangles of its own,
//! and can come and go alone. There are two arrays with one layout: an sRGB one for albedo and emission, and a linear
//! one for normals and materials. From mip 1 on, a rectangle has the second of each pair to the right of the first.
//!
//! A mip is cut into slabs of at most a third of a page, so that any freed slab is of use to any other mip. Rectangles
//! of one size share a shelf, which spans a page.

use super::{PAGE_SIZE, Plane, SheetLayout};
use crate::{Error, ErrorCode, Result};
use std::ops::Range;

/// The array layer limit: WebGPU's default, and WebGL 2's minimum.
pub const MAX_PAGES: u32 = 256;
/// Enough mips to reduce the largest tile to 4 texels.
pub const MAX_MIPS: usize = 8;

/// How far a back end's pages may grow, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct PageLimits {
    pub max: u64,
    /// Growing copies every page, so they double, as long as that stays within this.
    pub roomy: u64,
}

impl Default for PageLimits {
    fn default() -> Self {
        Self { max: u64::MAX, roomy: 0 }
    }
}

impl PageLimits {
    /// How many rows of this many bytes to allocate, when `needed` are taken. `None` if that passes the limit.
    pub fn rows(self, needed: u32, row_bytes: u64) -> Option<u32> {
        let [max, roomy] = [self.max, self.roomy].map(|it| (it / row_bytes).min((MAX_PAGES * PAGE_SIZE).into()) as u32);
        (needed <= max).then(|| roomy.clamp(needed + needed / 8, 2 * needed).min(max))
    }
}

/// A rectangle's top left corner. Its row is counted through all the pages.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Corner {
    x: u32,
    row: u32,
}

struct Shelf {
    rows: Range<u32>,
    /// Of each of its rectangles.
    width: u32,
    /// One bit for each.
    taken: u128,
}

/// The shelves that hold anything, from the first row to the last.
#[derive(Default)]
pub struct PageAllocator(Vec<Shelf>);

/// Some rows of one mip of a sheet, and where they lie in the pages.
pub struct Slab {
    pub rows: Range<u32>,
    /// x, y and the page.
    pub origin: [u32; 3],
}

/// Where the resident mips of one sheet lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub layout: SheetLayout,
    /// Whether its mips from 1 on hold a second plane.
    paired: bool,
    /// The corners of each mip's slabs.
    mips: [Vec<Corner>; MAX_MIPS],
}

impl PageAllocator {
    /// The row after the last that is taken.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |shelf| shelf.rows.end)
    }

    /// The rows of all the shelves.
    pub fn used_rows(&self) -> u32 {
        self.0.iter().map(|shelf| shelf.rows.len() as u32).sum()
    }

    /// Finds room for mips that a sheet lacks. On an error, it has none of them.
    pub fn take(&mut self, placement: &mut Placement, mips: Range<u32>) -> Result<()> {
        for mip in mips.clone() {
            let width = (PAGE_SIZE >> mip) << u32::from(placement.paired && mip > 0);
            let corners = placement.slab_rows(mip).map(|rows| self.take_rectangle(width, rows.len() as u32));
            placement.mips[mip as usize] = corners.collect();
        }
        if self.end() <= MAX_PAGES * PAGE_SIZE {
            return Ok(());
        }
        self.release(placement, mips);
        let message = format!(
            "All {MAX_PAGES} atlas pages are full. Dispose of assets, or bake with fewer `views` or a smaller `tileSize`."
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// On the first shelf of its size that has room, or else on a new one in the first gap that lies within one page.
    fn take_rectangle(&mut self, width: u32, height: u32) -> Corner {
        let has_room = |shelf: &Shelf| {
            (shelf.width, shelf.rows.len() as u32) == (width, height) && shelf.taken.trailing_ones() < PAGE_SIZE / width
        };
        let index = self.0.iter().position(has_room).unwrap_or_else(|| {
            let fit =
                |row: u32| if row % PAGE_SIZE + height > PAGE_SIZE { row.next_multiple_of(PAGE_SIZE) } else { row };
            let (mut index, mut start) = (0, 0);
            while let Some(next) = self.0.get(index).filter(|next| start + height > next.rows.start) {
                (index, start) = (index + 1, fit(next.rows.end));
            }
            self.0.insert(index, Shelf { rows: start..start + height, width, taken: 0 });
            index
        });
        let shelf = &mut self.0[index];
        let place = shelf.taken.trailing_ones();
        shelf.taken |= 1 << place;
        Corner { x: place * width, row: shelf.rows.start }
    }

    pub fn release(&mut self, placement: &mut Placement, mips: Range<u32>) {
        for Corner { x, row } in mips.flat_map(|mip| std::mem::take(&mut placement.mips[mip as usize])) {
            let index = self.0.partition_point(|shelf| shelf.rows.start < row);
            let shelf = &mut self.0[index];
            shelf.taken &= !(1 << (x / shelf.width));
            if shelf.taken == 0 {
                self.0.remove(index);
            }
        }
    }
}

impl Placement {
    /// With no mips yet. A lone plane, as [`Plane::Exact`] is, is not `paired`.
    pub fn new(layout: SheetLayout, paired: bool) -> Self {
        Self { layout, paired, mips: Default::default() }
    }

    /// The mips that it has, which always end with the last.
    pub fn mips(&self) -> Range<u32> {
        let end = self.layout.mips().end;
        self.mips.iter().position(|slabs| !slabs.is_empty()).map_or(end, |first| first as u32)..end
    }

    /// It divides a page, and holds whole tiles.
    fn slab_height(&self) -> u32 {
        PAGE_SIZE / if self.layout.tile_size.is_power_of_two() { 3 } else { 4 }
    }

    fn slab_rows(&self, mip: u32) -> impl Iterator<Item = Range<u32>> + use<> {
        let (rows, height) = (self.layout.rows() >> mip, self.slab_height());
        (0..rows.div_ceil(height)).map(move |slab| slab * height..rows.min((slab + 1) * height))
    }

    pub fn slabs(&self, plane: Plane, mip: u32) -> impl Iterator<Item = Slab> {
        let shift = plane.first_mip() * (PAGE_SIZE >> mip);
        let slab =
            move |(rows, &Corner { x, row })| Slab { rows, origin: [x + shift, row % PAGE_SIZE, row / PAGE_SIZE] };
        self.slab_rows(mip).zip(&self.mips[mip as usize]).map(slab)
    }

    /// A tile's corner at each mip, as `place_corner` in `shaders/rules/views.wgsl` reads it. It is 0 where a mip is absent.
    pub fn places(&self, tile: u32) -> [u32; MAX_MIPS] {
        let (columns, height) = (self.layout.columns(), self.slab_height());
        std::array::from_fn(|mip| {
            let side = self.layout.tile_size >> mip;
            let (x, y) = (tile % columns * side, tile / columns * side);
            self.mips[mip].get((y / height) as usize).map_or(0, |corner| {
                let row = corner.row + y % height;
                (corner.x + x) | (row % PAGE_SIZE) << 11 | (row / PAGE_SIZE) << 22
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::TILE_SIZES;

    #[test]
    fn mips_never_overlap_and_freed_room_is_used_again() {
        let (mut pages, mut sheets) = (PageAllocator::default(), Vec::new());
        for (index, tile_size) in (0..).zip(TILE_SIZES.repeat(3)) {
            let mut sheet = Placement::new(SheetLayout { tile_size, tile_count: 1 + index * 7 % 40 }, true);
            let mips = sheet.layout.mips();
            pages.take(&mut sheet, mips).unwrap();
            if index % 3 == 1 {
                pages.release(&mut sheet, 0..1);
            }
            sheets.push(sheet);
        }
        let mut blocks = vec![false; (PAGE_SIZE * pages.end() / 16) as usize];
        for (sheet, plane) in sheets.iter().flat_map(|sheet| [Plane::Albedo, Plane::Emission].map(|it| (sheet, it))) {
            for mip in plane.mips_in(&sheet.mips()) {
                for Slab { rows, origin: [x, y, page] } in sheet.slabs(plane, mip) {
                    let (right, bottom) = (x + (PAGE_SIZE >> mip), y + rows.len() as u32);
                    assert!(right.max(bottom) <= PAGE_SIZE && (x | y | right | bottom) % 4 == 0);
                    for (x, y) in (y / 4..bottom / 4).flat_map(|y| (x / 4..right / 4).map(move |x| (x, y))) {
                        let block = ((page * PAGE_SIZE / 4 + y) * PAGE_SIZE / 4 + x) as usize;
                        assert!(!std::mem::replace(&mut blocks[block], true));
                    }
                }
            }
        }
        sheets.iter_mut().for_each(|sheet| pages.release(sheet, sheet.mips()));
        assert_eq!(pages.end(), 0);
    }
}
