//! Groups rectangles that touch, in time proportional to their number.
//!
//! They are painted on a grid, and each connected patch is an island. A rectangle costs four marks whatever its size,
//! since a running sum fills it in afterwards; comparing pairs would be quadratic in a dense crown. An island that is
//! much smaller than the grid is looked at again on a grid of its own, so grass beside a tree is resolved too.

use glam::{DVec2, Vec2};

/// The least and the greatest corner.
pub type Rectangle = [Vec2; 2];

/// Enough for two boxes of twelve triangles to show a gap of a twentieth of their span.
const CELLS_PER_RECTANGLE: usize = 64;
/// Large sets get this many cells, or one for each rectangle if that is more.
const MAX_CELLS: usize = 1 << 22;
/// Each refinement magnifies up to 2,000 times, so a few reach the precision of an `f32`.
const MAX_REFINEMENTS: u32 = 4;

/// Each rectangle's island, and the number of islands.
pub fn label(rectangles: &[Rectangle]) -> (Vec<u32>, usize) {
    let (mut labels, mut count) = (vec![0; rectangles.len()], 0);
    let mut pending = vec![((0..rectangles.len() as u32).collect::<Vec<_>>(), f64::INFINITY, 0)];
    while let Some((members, last_side, refinements)) = pending.pop() {
        let grid = Grid::around(rectangles, &members);
        match grid.filter(|grid| grid.cell_side < last_side / 2.0 && refinements < MAX_REFINEMENTS) {
            Some(grid) => {
                let patches = grid.patches(rectangles, &members);
                pending.extend(patches.into_iter().map(|patch| (patch, grid.cell_side, refinements + 1)));
            }
            None if members.is_empty() => {}
            None => {
                members.iter().for_each(|&member| labels[member as usize] = count as u32);
                count += 1;
            }
        }
    }
    (labels, count)
}

/// The last column and row stay empty, for the marks that end a rectangle.
struct Grid {
    origin: DVec2,
    cell_side: f64,
    columns: usize,
    rows: usize,
}

impl Grid {
    /// `None` if there is nothing to tell apart.
    fn around(rectangles: &[Rectangle], members: &[u32]) -> Option<Self> {
        let all = members.iter().map(|&member| rectangles[member as usize]);
        let [min, max] = all.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?.map(|corner| corner.as_dvec2());
        let cells = (members.len() * CELLS_PER_RECTANGLE).min(MAX_CELLS.max(members.len())) as f64;
        let extent = max - min;
        let cell_side = (extent.element_product() / cells).sqrt().max(extent.max_element() / cells);
        let [columns, rows] = extent.to_array().map(|length| ((length / cell_side) as usize).saturating_add(2));
        (members.len() > 1 && cell_side.is_normal()).then_some(Self { origin: min, cell_side, columns, rows })
    }

    fn locate(&self, point: Vec2) -> [usize; 2] {
        ((point.as_dvec2() - self.origin) / self.cell_side).to_array().map(|x| x as usize)
    }

    /// The members of each connected patch.
    fn patches(&self, rectangles: &[Rectangle], members: &[u32]) -> Vec<Vec<u32>> {
        let columns = self.columns;
        // A cell holds how many rectangles cover it, and once its patch is known, the complement of that number.
        let mut cells = vec![0_i32; columns * self.rows];
        for &member in members {
            let [[left, top], [right, bottom]] = rectangles[member as usize].map(|corner| self.locate(corner));
            for (x, y, mark) in
                [(left, top, 1), (right + 1, top, -1), (left, bottom + 1, -1), (right + 1, bottom + 1, 1)]
            {
                cells[y * columns + x] += mark;
            }
        }
        let mut above = vec![0; columns];
        for row in cells.chunks_mut(columns) {
            let mut sum = 0;
            for (cell, above) in row.iter_mut().zip(&mut above) {
                sum += *cell;
                *above += sum;
                *cell = *above;
            }
        }

        let mut patches: Vec<Vec<u32>> = Vec::new();
        let mut front = Vec::new();
        for &member in members {
            let [x, y] = self.locate(rectangles[member as usize][0]);
            let start = y * columns + x;
            if cells[start] > 0 {
                let patch = !(patches.len() as i32);
                patches.push(Vec::new());
                cells[start] = patch;
                front.push(start);
                while let Some(at) = front.pop() {
                    for next in [at + columns, at.wrapping_sub(columns), at + 1, at.wrapping_sub(1)] {
                        if let Some(cell) = cells.get_mut(next).filter(|cell| **cell > 0) {
                            *cell = patch;
                            front.push(next);
                        }
                    }
                }
            }
            patches[!cells[start] as usize].push(member);
        }
        patches
    }
}
