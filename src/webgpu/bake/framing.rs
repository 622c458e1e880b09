//! Frames each view tightly around the model, so that a pole and a bush both fill their tiles.
//!
//! A frame needs the model's extent in four directions, and there are hundreds of views. So the vertices are
//! first binned into a coarse grid, and a search looks only into the cells that could beat its best so far.

use crate::{
    Result, Task,
    asset::TileFrame,
    layouts::capture_basis,
    model::{Bounds, Model},
};
use glam::{Vec3, Vec3A, Vec3Swizzles};

const GRID: usize = 6;
/// A model with more than `MAX_POINTS` vertices is reduced to this many columns per side.
const FINE_GRID: usize = 192;
const MAX_POINTS: usize = 60_000;
/// A texel is at most this many times longer than wide, since one mip serves both its axes.
const MAX_STRETCH: f32 = 3.0;
const INDICES_PER_SLICE: usize = 1 << 20;

struct Cell {
    center: Vec3A,
    half_size: Vec3A,
    points: Vec<Vec3A>,
}

/// Points, measured from the centre of the bounds, whose hull holds the model.
pub struct Outline {
    cells: Vec<Cell>,
    pub cylinder_radius: f32,
    pub tight_radius: f32,
}

fn cell_of(point: Vec3, half_size: Vec3, side: usize) -> [usize; 3] {
    ((point / half_size * 0.5 + 0.5) * side as f32).to_array().map(|along| (along as usize).min(side - 1))
}

/// Every vertex in use. For a large model, the corners of the top and bottom of each fine column instead.
async fn hull_points(model: &Model, half_size: Vec3, task: &dyn Task) -> Result<Vec<Vec3>> {
    let center = model.bounds().center();
    let large = model.parts().iter().map(|part| part.vertices.len()).sum::<usize>() > MAX_POINTS;
    let mut columns: Vec<Option<Bounds>> = vec![None; if large { FINE_GRID * FINE_GRID } else { 0 }];
    let mut points = Vec::new();
    for part in model.parts() {
        let mut seen = vec![false; part.vertices.len()];
        for run in part.indices.chunks(INDICES_PER_SLICE) {
            let fresh = run.iter().filter(|&&index| !std::mem::replace(&mut seen[index as usize], true));
            for point in fresh.map(|&index| part.vertices[index as usize].position - center) {
                if large {
                    let [x, _, z] = cell_of(point, half_size, FINE_GRID);
                    let column = columns[z * FINE_GRID + x].get_or_insert(Bounds { min: point, max: point });
                    *column = Bounds { min: column.min.min(point), max: column.max.max(point) };
                } else {
                    points.push(point);
                }
            }
            if run.len() == INDICES_PER_SLICE {
                task.checkpoint().await?;
            }
        }
    }
    let corners =
        |Bounds { min, max }| (0..8).map(move |i| Vec3::select([i & 1 != 0, i & 2 != 0, i & 4 != 0].into(), min, max));
    points.extend(columns.into_iter().flatten().flat_map(corners));
    Ok(points)
}

impl Outline {
    pub async fn of(model: &Model, task: &dyn Task) -> Result<Self> {
        let half_size = model.bounds().half_size().max(Vec3::splat(model.bounds().radius() * 1e-6));
        let mut bins = vec![Vec::new(); GRID * GRID * GRID];
        let (mut cylinder, mut sphere) = (0.0_f32, 0.0_f32);
        for point in hull_points(model, half_size, task).await? {
            let [x, y, z] = cell_of(point, half_size, GRID);
            bins[(z * GRID + y) * GRID + x].push(Vec3A::from(point));
            (cylinder, sphere) = (cylinder.max(point.xz().length()), sphere.max(point.length()));
        }
        let cell = |points: Vec<Vec3A>| {
            let bounds = Bounds::around(points.iter().map(|&point| point.into()))?;
            Some(Cell { center: bounds.center().into(), half_size: bounds.half_size().into(), points })
        };
        Ok(Self { cells: bins.into_iter().filter_map(cell).collect(), cylinder_radius: cylinder, tight_radius: sphere })
    }

    fn reach(&self, direction: Vec3) -> f32 {
        let (direction, size) = (Vec3A::from(direction), Vec3A::from(direction).abs());
        // One point of each cell is a good first guess, and rules most cells out.
        let guess = self.cells.iter().map(|cell| cell.points[0].dot(direction)).fold(f32::MIN, f32::max);
        self.cells.iter().fold(guess, |best, cell| match cell.center.dot(direction) + cell.half_size.dot(size) > best {
            true => cell.points.iter().map(|point| point.dot(direction)).fold(best, f32::max),
            false => best,
        })
    }

    fn frame(&self, toward_camera: Vec3) -> TileFrame {
        let (right, up) = capture_basis(toward_camera);
        let spans = [right, -up].map(|axis| (axis, -self.reach(-axis), self.reach(axis)));
        let longest = spans.iter().map(|(_, low, high)| high - low).fold(self.tight_radius * 1e-3, f32::max);
        let [u, v] = spans.map(|(axis, low, high)| {
            // Slightly wider than the model, so that rounding spills nothing into the next tile.
            let length = (high - low).max(longest / MAX_STRETCH) * 1.002;
            (axis / length).extend(0.5 - 0.5 * (low + high) / length)
        });
        TileFrame { u, v, depth: (-toward_camera / (2.002 * self.tight_radius)).extend(0.5) }
    }

    pub async fn frames(&self, directions: &[Vec3], task: &dyn Task) -> Result<Vec<TileFrame>> {
        let points: usize = self.cells.iter().map(|cell| cell.points.len()).sum();
        let mut frames = Vec::new();
        for run in directions.chunks((8 * INDICES_PER_SLICE / points).max(1)) {
            if !frames.is_empty() {
                task.checkpoint().await?;
            }
            frames.extend(run.iter().map(|&direction| self.frame(direction)));
        }
        Ok(frames)
    }
}
