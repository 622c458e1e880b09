//! What stands in one cell. It depends on the seed and the cell alone, never on the order of the walk.
//!
//! `shaders/shared/planting.wgsl` does the same for covers, and must change with this file and `habitat.rs`.

use std::f32::consts::PI;

use glam::{DVec2, DVec3, IVec2, Quat, Vec2, Vec3, Vec3Swizzles};

use super::habitat::{Habitat, Site};
use super::kinds::Kinds;
use super::{BLOCK, ScatterOptions};
use crate::Result;
use crate::scene::area::Fence;
use crate::scene::field::Role;
use crate::scene::instances::{Instance, NO_TINT, SCALE_RANGE, tint_byte};
use crate::scene::noise::{derive_seed, fractions, hash_cell, scramble};
use crate::scene::raster::range_of;
use crate::scene::{AssetIndex, Field, Terrain};

/// How far an instance strays from the middle of its cell along each axis, in cells. Neighbours stay 0.3 apart.
const JITTER: f32 = 0.35;
/// On a bent grid, each row slides along x at random, which leaves no lanes along z, and all rows wave along z, which
/// closes the lanes along x. Waves this steep shorten a distance by under 10%, and the smaller jitter makes up for
/// that.
const BENT_JITTER: f32 = 0.333;
const WAVE_SLOPE: f64 = 0.2;
const WAVE_LENGTH_CELLS: f64 = 17.3;
const YAW_STEPS: usize = 1024;
/// An instance stands within this many cells of its own, even on a bent grid.
pub const STRAY_CELLS: f64 = 1.0;
/// How many points a side are tried, to learn the lowest and highest of a ground that is a function.
const SOUNDINGS: u32 = 64;

pub struct Planter {
    pub assets: Vec<AssetIndex>,
    fence: Option<Fence>,
    pub ground: Option<Field>,
    mask: Option<Field>,
    /// Whether any rule asks about the slope, which costs two more calls of a function.
    needs_slope: bool,
    habitat: Habitat,
    pub seed: u64,
    spacing_m: f64,
    /// The corner of cell zero.
    corner: DVec3,
    is_bent: bool,
    tint: f32,
    yaws: Vec<Quat>,
}

impl Planter {
    /// `middle` is the point of the grid, in cells, that goes to the options' centre.
    pub fn new(
        assets: &[AssetIndex],
        options: &ScatterOptions,
        terrain: Option<&Terrain>,
        mut fence: Option<Fence>,
        middle: DVec2,
    ) -> Self {
        let ground = options.fields.ground.clone().or(terrain.map(|terrain| terrain.raster().clone().into()));
        let heights = match &ground {
            Some(Field::Raster(raster)) => raster.range(),
            Some(Field::Tiled(..)) => [f32::NEG_INFINITY, f32::INFINITY],
            Some(ground) if options.rules.iter().any(|rule| rule.altitude.is_some()) => {
                sound(ground, options, &mut fence)
            }
            _ => [0.0; 2],
        };
        Self {
            assets: assets.to_vec(),
            fence,
            ground,
            mask: options.fields.mask.clone(),
            needs_slope: options.rules.iter().any(|rule| rule.slope.is_some() || rule.lean > 0.0),
            habitat: Habitat::new(Kinds::new(assets.len(), options, heights), options.density),
            seed: derive_seed(options.seed.into(), 0),
            spacing_m: options.spacing,
            corner: DVec3::from(options.center) - DVec3::new(middle.x, 0.0, middle.y) * options.spacing,
            is_bent: options.is_selective(),
            tint: options.tint,
            yaws: (0..YAW_STEPS).map(|step| Quat::from_rotation_y(2.0 * PI * step as f32 / YAW_STEPS as f32)).collect(),
        }
    }

    /// On a bent grid, whatever the options.
    pub fn bent(self) -> Self {
        Self { is_bent: true, ..self }
    }

    pub fn kinds(&self) -> &Kinds {
        &self.habitat.kinds
    }

    /// Where a cell's instance meets the ground, or would if it had one.
    pub fn foot(&self, cell: IVec2) -> Result<DVec3> {
        let point = self.corner.xz() + self.grid_point(cell, hash_cell(self.seed, cell.x, cell.y)) * self.spacing_m;
        Ok(DVec3::new(point.x, self.corner.y + f64::from(self.ground_at(point)?.0), point.y))
    }

    /// Prepares for the cells of one block.
    pub fn survey(&mut self, first_cell: IVec2) {
        let at = |cells: f64| self.corner.xz() + (first_cell.as_dvec2() + cells) * self.spacing_m;
        let (corner, reach) = (at(0.0), [at(-STRAY_CELLS), at(f64::from(BLOCK) + STRAY_CELLS)]);
        self.fence.iter_mut().for_each(|fence| fence.survey(reach));
        if self.is_bent || self.tint > 0.0 {
            self.habitat.survey(corner, self.spacing_m);
        }
    }

    /// A cell's place in a random order. No two cells have the same.
    #[inline]
    pub fn rank(&self, cell: IVec2) -> u64 {
        hash_cell(self.seed.rotate_left(32), cell.x, cell.y)
    }

    /// The ground's height, and its rise per metre.
    #[inline(always)]
    fn ground_at(&self, point: DVec2) -> Result<(f32, Vec2)> {
        match &self.ground {
            None => Ok((0.0, Vec2::ZERO)),
            Some(Field::Raster(raster)) => Ok(raster.surface(point)),
            Some(Field::Tiled(tiles, layer)) => Ok(tiles.borrow().surface(point, *layer).unwrap_or_default()),
            Some(ground) => {
                let (height, step_m) = (ground.at(point, Role::Ground)?, 0.25 * self.spacing_m);
                // A function need not answer outside the area, so a step that would leave it is taken backwards.
                let rise = |axis: DVec2| {
                    let is_inside = |step: &f64| self.fence.as_ref().is_none_or(|it| it.holds(point + axis * step));
                    let Some(step) = [step_m, -step_m].into_iter().find(is_inside) else { return Ok(0.0) };
                    ground.at(point + axis * step, Role::Ground).map(|there| (there - height) / step as f32)
                };
                Ok((height, if self.needs_slope { Vec2::new(rise(DVec2::X)?, rise(DVec2::Y)?) } else { Vec2::ZERO }))
            }
        }
    }

    /// The instance in a cell of the surveyed block, if any, and its asset's place in the list.
    #[inline]
    pub fn plant(&mut self, cell: IVec2) -> Result<Option<(usize, Instance)>> {
        let hash = hash_cell(self.seed, cell.x, cell.y);
        let [_, _, yaw, size] = fractions(hash);
        let point = self.corner.xz() + self.grid_point(cell, hash) * self.spacing_m;
        if self.fence.as_ref().is_some_and(|fence| !fence.holds(point)) {
            return Ok(None);
        }
        let mask = self.mask.as_ref().map_or(Ok(1.0), |mask| mask.at(point, Role::Mask))?;
        if mask == 0.0 {
            return Ok(None);
        }
        let (ground_m, gradient) = self.ground_at(point)?;
        let height_m = self.corner.y + f64::from(ground_m);

        let (luck, altitude_m) = (scramble(hash), height_m as f32);
        let site = Site { point, mask, cell_in_block: cell & (BLOCK - 1), altitude_m, gradient, luck };
        let growth = if self.is_bent { self.habitat.choose(&site)? } else { Some(self.habitat.choose_evenly(luck)) };
        let Some(growth) = growth else { return Ok(None) };
        let (rule, [least, greatest]) = (&growth.kind.rule, growth.kind.scale);
        // Soundings can miss a peak, and so take a limit for one that the ground never passes.
        let is_sounded = matches!(self.ground, Some(Field::Function(_)));
        if is_sounded && rule.altitude.is_some_and(|[low, high]| !(low..=high).contains(&altitude_m)) {
            return Ok(None);
        }
        let mut scale = ((least + (greatest - least) * size) * growth.vigour).clamp(*SCALE_RANGE.start(), greatest);
        if let Some(size) = &growth.kind.fields.size {
            scale = (scale * size.at(point, Role::Size(growth.asset))?).min(*SCALE_RANGE.end());
            if scale < *SCALE_RANGE.start() {
                return Ok(None);
            }
        }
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
        Ok(Some((choice, instance)))
    }

    /// Where a cell's instance stands, in cells.
    fn grid_point(&self, cell: IVec2, hash: u64) -> DVec2 {
        let random = Vec2::from_slice(&fractions(hash));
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

/// About the lowest and the highest of a ground, over the area or else the square that a full grid would take.
fn sound(ground: &Field, options: &ScatterOptions, fence: &mut Option<Fence>) -> [f32; 2] {
    let (center, half_m) = (DVec3::from(options.center).xz(), 0.5 * options.spacing * f64::from(options.count).sqrt());
    let [low, high] = fence.as_ref().map_or([center - half_m, center + half_m], |fence| fence.bounds);
    let mut heights = Vec::new();
    for row in 0..SOUNDINGS {
        let at =
            |column: u32| low + (high - low) * (DVec2::new(column.into(), row.into()) + 0.5) / f64::from(SOUNDINGS);
        fence.iter_mut().for_each(|fence| fence.survey([at(0), at(SOUNDINGS)]));
        let inside = (0..SOUNDINGS).map(at).filter(|&point| fence.as_ref().is_none_or(|fence| fence.holds(point)));
        // A failure counts only where an instance would stand.
        heights.extend(inside.filter_map(|point| ground.at(point, Role::Ground).ok()));
    }
    if heights.is_empty() { [0.0; 2] } else { range_of(&heights) }
}
