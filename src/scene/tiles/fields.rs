//! A cover's ground and mask, from the finest tile that is held at each point. Where none is, they have no data.

use glam::{DVec2, Vec2};

use super::{TILE_WINDOW, Tile, TileOptions};
use crate::scene::field::Role;
use crate::scene::{Field, Raster, RasterBuilder};
use crate::{Result, Task};

pub struct HeldTile {
    pub tile: Tile,
    /// The ground and the mask.
    pub layers: [Raster; 2],
    /// Counts arrivals, from 1.
    pub arrival: u64,
}

pub struct TiledFields {
    pub options: TileOptions,
    /// By slot.
    held: Vec<HeldTile>,
    /// The slot that was last filled by a tile of each [`Tile::place`].
    places: Vec<usize>,
    arrivals: u64,
    /// Over every tile so far: the lowest and the highest ground, and the largest mean rise per metre of any tile.
    pub heights: [f32; 2],
    pub mean_slope: f32,
}

impl TileOptions {
    /// A ground and a mask over one tile, at the samples that are kept. They default to 0 and 1.
    pub async fn sample(&self, tile: Tile, fields: [Option<&Field>; 2], task: &dyn Task) -> Result<[Raster; 2]> {
        let ground = self.sample_layer(tile, fields[0], Role::Ground, 0.0, task).await?;
        Ok([ground, self.sample_layer(tile, fields[1], Role::Mask, 1.0, task).await?])
    }

    async fn sample_layer(
        &self,
        tile: Tile,
        field: Option<&Field>,
        role: Role,
        absent: f32,
        task: &dyn Task,
    ) -> Result<Raster> {
        field.map_or(Ok(()), |field| field.check(role))?;
        let ([low, high], side) = (self.corners(tile), self.samples);
        let mut builder =
            RasterBuilder::new((side * side) as usize, side, [low.x, low.y, high.x, high.y], Default::default())?;
        let mut row = vec![absent; side as usize];
        for z in 0..side {
            for (x, value) in (0..side).zip(&mut row) {
                let point = low + (high - low) * (DVec2::new(x.into(), z.into()) / f64::from(side - 1));
                *value = field.map_or(Ok(absent), |field| field.at(point, role))?;
                if x % 64 == 63 {
                    task.yield_if_due().await?;
                }
            }
            builder.push_exact(&row)?;
        }
        Ok(builder.finish().with_nearest(field.and_then(Field::raster).is_some_and(Raster::is_nearest)))
    }
}

impl TiledFields {
    pub fn new(options: TileOptions) -> Self {
        let places = vec![0; options.levels as usize * (TILE_WINDOW * TILE_WINDOW) as usize];
        Self { options, held: Vec::new(), places, arrivals: 0, heights: [0.0; 2], mean_slope: 0.0 }
    }

    pub fn held(&self) -> &[HeldTile] {
        &self.held
    }

    /// Puts a tile into a filled slot, or else the next free one. Returns the tile that it replaces.
    pub fn put(&mut self, slot: usize, tile: Tile, layers: [Raster; 2]) -> Option<Tile> {
        let ([low, high], [_, mean_slope]) = (layers[0].range(), layers[0].slopes());
        let [lowest, highest] = if self.held.is_empty() { [low, high] } else { self.heights };
        self.heights = [lowest.min(low), highest.max(high)];
        self.mean_slope = self.mean_slope.max(mean_slope);
        self.arrivals += 1;
        self.places[tile.place()] = slot;
        let held = HeldTile { tile, layers, arrival: self.arrivals };
        if slot < self.held.len() {
            return Some(std::mem::replace(&mut self.held[slot], held).tile);
        }
        self.held.push(held);
        None
    }

    /// A layer's value and its rise per metre, if any tile is held there.
    pub fn surface(&self, point: DVec2, layer: usize) -> Option<(f32, Vec2)> {
        (0..self.options.levels)
            .find_map(|level| self.held_at(point, level))
            .map(|held| held.layers[layer].surface(point))
    }

    /// Whether a tile of level 0 is held at a point.
    pub fn is_finest_at(&self, point: DVec2) -> bool {
        self.held_at(point, 0).is_some()
    }

    fn held_at(&self, point: DVec2, level: u32) -> Option<&HeldTile> {
        let tile = self.options.tile_at(point, level);
        self.held.get(self.places[tile.place()]).filter(|held| held.tile == tile)
    }
}
