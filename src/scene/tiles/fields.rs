//! A cover's ground and mask, from the finest tile that is held at each point. Where none is, the mask is 0.

use glam::{DVec2, Vec2};

use super::{TILE_WINDOW, Tile, TileOptions};
use crate::Result;
use crate::scene::field::Role;
use crate::scene::memory::reserved;
use crate::scene::{Field, Raster};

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
    /// Over every tile so far: the lowest and the highest ground, and its greatest rise a metre and greatest mean rise.
    pub heights: [f32; 2],
    pub slopes: [f32; 2],
}

impl TileOptions {
    /// A ground and a mask over one tile, at the samples that are kept. They default to 0 and 1.
    pub fn sample(&self, tile: Tile, ground: Option<&Field>, mask: Option<&Field>) -> Result<[Raster; 2]> {
        let ([low, high], side) = (self.corners(tile), self.samples);
        let layer = |field: Option<&Field>, role: Role, absent| {
            field.map_or(Ok(()), |field| field.check(role))?;
            let mut values = reserved((side * side) as usize)?;
            for index in 0..side * side {
                let along = DVec2::new((index % side).into(), (index / side).into()) / f64::from(side - 1);
                values.push(field.map_or(Ok(absent), |field| field.at(low + (high - low) * along, role))?);
            }
            Raster::new(values, side, [low.x, low.y, high.x, high.y])
        };
        Ok([layer(ground, Role::Ground, 0.0)?, layer(mask, Role::Mask, 1.0)?])
    }
}

impl TiledFields {
    pub fn new(options: TileOptions) -> Self {
        let places = vec![0; options.levels as usize * (TILE_WINDOW * TILE_WINDOW) as usize];
        Self { options, held: Vec::new(), places, arrivals: 0, heights: [0.0; 2], slopes: [0.0; 2] }
    }

    pub fn held(&self) -> &[HeldTile] {
        &self.held
    }

    /// Into a slot that is filled, or else the next.
    pub fn put(&mut self, slot: usize, tile: Tile, layers: [Raster; 2]) {
        let ([low, high], [steepest, mean]) = (layers[0].range(), layers[0].slopes());
        let [lowest, highest] = if self.held.is_empty() { [low, high] } else { self.heights };
        self.heights = [lowest.min(low), highest.max(high)];
        self.slopes = [self.slopes[0].max(steepest), self.slopes[1].max(mean)];
        self.arrivals += 1;
        self.places[tile.place()] = slot;
        let held = HeldTile { tile, layers, arrival: self.arrivals };
        if slot < self.held.len() { self.held[slot] = held } else { self.held.push(held) }
    }

    /// A layer's value and its rise per metre, if any tile is held there.
    pub fn surface(&self, point: DVec2, layer: usize) -> Option<(f32, Vec2)> {
        let held_at = |level| {
            let tile = self.options.tile_at(point, level);
            self.held.get(self.places[tile.place()]).filter(|held| held.tile == tile)
        };
        (0..self.options.levels).find_map(held_at).map(|held| held.layers[layer].surface(point))
    }
}
