//! What stands in one cell. It depends on the seed and the cell alone, never on the order of the walk.

use std::f32::consts::PI;

use glam::{DVec2, DVec3, IVec2, Quat, Vec2, Vec3, Vec3Swizzles};

use super::habitat::{Habitat, Site};
use super::{BLOCK, ScatterOptions};
use crate::world::instances::{Instance, NO_TINT, SCALE_RANGE, tint_byte};
use crate::world::noise::{derive_seed, fractions, hash_cell, scramble};
use crate::world::{AssetIndex, Terrain};

/// How far an instance strays from the middle of its cell along each axis, in cells. Neighbours stay 0.3 apart.
const JITTER: f32 = 0.35;
/// On a bent grid, each row slides along x at random, which leaves no lanes along z, and all rows wave along z, which
/// closes the lanes along x. Waves this steep shorten a distance by under 10%, and the smaller jitter makes up for
/// that.
const BENT_JITTER: f32 = 0.333;
const WAVE_SLOPE: f64 = 0.2;
const WAVE_LENGTH_CELLS: f64 = 17.3;
const YAW_STEPS: usize = 1024;

pub struct Planter {
    assets: Vec<AssetIndex>,
    terrain: Option<Terrain>,
    habitat: Habitat,
    seed: u64,
    spacing_m: f64,
    /// The corner of cell zero.
    corner: DVec3,
    is_bent: bool,
    tint: f32,
    yaws: Vec<Quat>,
}

impl Planter {
    /// `middle` is the point of the grid, in cells, that goes to the options' centre.
    pub fn new(assets: &[AssetIndex], options: &ScatterOptions, terrain: Option<&Terrain>, middle: DVec2) -> Self {
        Self {
            assets: assets.to_vec(),
            terrain: terrain.cloned(),
            habitat: Habitat::new(assets.len(), options, terrain),
            seed: derive_seed(options.seed.into(), 0),
            spacing_m: options.spacing,
            corner: DVec3::from(options.center) - DVec3::new(middle.x, 0.0, middle.y) * options.spacing,
            is_bent: options.is_selective(),
            tint: options.tint,
            yaws: (0..YAW_STEPS).map(|step| Quat::from_rotation_y(2.0 * PI * step as f32 / YAW_STEPS as f32)).collect(),
        }
    }

    /// Prepares for the cells of one block.
    pub fn survey(&mut self, first_cell: IVec2) {
        if self.is_bent || self.tint > 0.0 {
            self.habitat.survey(self.corner.xz() + first_cell.as_dvec2() * self.spacing_m, self.spacing_m);
        }
    }

    /// The instance in a cell of the surveyed block, if any, and its asset's place in the list.
    #[inline]
    pub fn plant(&mut self, cell: IVec2) -> Option<(usize, Instance)> {
        let hash = hash_cell(self.seed, cell.x, cell.y);
        let [jitter_x, jitter_z, yaw, size] = fractions(hash);
        let point = self.corner.xz() + self.grid_point(cell, Vec2::new(jitter_x, jitter_z)) * self.spacing_m;
        let (ground_m, gradient) = self.terrain.as_ref().map_or((0.0, Vec2::ZERO), |t| t.surface(point.x, point.y));
        let height_m = self.corner.y + f64::from(ground_m);

        let luck = scramble(hash);
        let site = Site { cell_in_block: cell & (BLOCK - 1), altitude_m: height_m as f32, gradient, luck };
        let growth = if self.is_bent { self.habitat.choose(&site)? } else { self.habitat.choose_evenly(luck) };
        let rule = growth.rule;
        let [least, greatest] = growth.scale;
        let scale = ((least + (greatest - least) * size) * growth.vigour).clamp(*SCALE_RANGE.start(), greatest);
        let mut rotation = self.yaws[(yaw * YAW_STEPS as f32) as usize];
        if rule.lean > 0.0 {
            let up = Vec3::new(-gradient.x * rule.lean, 1.0, -gradient.y * rule.lean).normalize();
            rotation = Quat::from_rotation_arc(Vec3::Y, up) * rotation;
        }
        let (choice, sink_m) = (growth.asset, rule.sink * scale);
        let instance = Instance {
            position: DVec3::new(point.x, height_m - f64::from(sink_m), point.y),
            rotation: rotation.to_array(),
            scale: Vec3::splat(scale),
            tint: if self.tint > 0.0 { self.tint_at(&site) } else { NO_TINT },
            ..Instance::at_origin(0, self.assets[choice])
        };
        Some((choice, instance))
    }

    /// Where a cell's instance stands, in cells.
    fn grid_point(&self, cell: IVec2, random: Vec2) -> DVec2 {
        let jitter = if self.is_bent { BENT_JITTER } else { JITTER };
        let mut point = cell.as_dvec2() + 0.5 + ((random * 2.0 - 1.0) * jitter).as_dvec2();
        if self.is_bent {
            point.x += f64::from(fractions(hash_cell(!self.seed, 0, cell.y))[0]) - 0.5;
            let phase = point.x * (1.0 / WAVE_LENGTH_CELLS);
            point.y += ((phase - phase.floor() - 0.5).abs() - 0.25) * (WAVE_SLOPE * WAVE_LENGTH_CELLS);
        }
        point
    }

    /// Foliage varies mostly in brightness, and between a dry yellow and a lush blue-green.
    fn tint_at(&self, site: &Site) -> [u8; 3] {
        let [a, b, c, d] = fractions(scramble(!site.luck));
        let [stand_brightness, stand_dryness] = self.habitat.stand_color(site);
        let brightness = 1.0 + self.tint * (0.35 * (a - b) + 0.3 * stand_brightness);
        let dryness = self.tint * (0.6 * (c - d) + 0.7 * stand_dryness);
        let tint = brightness * (1.0 + Vec3::new(0.4, 0.08, -0.3) * dryness);
        [tint_byte(tint.x), tint_byte(tint.y), tint_byte(tint.z)]
    }
}
