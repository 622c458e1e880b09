//! What stands in one cell. It depends on the seed and the cell alone, never on the order of the walk.
//!
//! `shaders/shared/planting.wgsl` does the same for covers, and must change with this file and `habitat.rs`.
//! Both read their constants from `shaders/shared/planting_constants.wgsl`.

use std::f32::consts::PI;

use glam::{DVec2, DVec3, IVec2, Quat, Vec2, Vec3, Vec3Swizzles};

use super::habitat::{Habitat, Site};
use super::kinds::Kinds;
use super::{BLOCK, ScatterOptions};
use crate::Result;
use crate::scene::area::AreaTest;
use crate::scene::field::Role;
use crate::scene::instances::{Instance, NO_TINT, SCALE_RANGE, tint_byte};
use crate::scene::noise::{derive_seed, fractions, hash_cell, scramble};
use crate::scene::raster::range_of;
use crate::scene::*;

/// How far an instance strays from the middle of its cell along each axis, in cells. Neighbours stay 0.3 apart.
const JITTER: f32 = 0.35;
/// An instance stands within this many cells of its own, even on a warped grid.
pub const STRAY_CELLS: f64 = 1.0;
/// A ground that is a function is sampled at this many points per side, to estimate its range of heights.
const HEIGHT_SAMPLES: u32 = 64;

/// That estimate, while it is under way.
struct HeightSampling {
    bounds: [DVec2; 2],
    rows_done: u32,
    heights: Vec<f32>,
}

pub struct Plant {
    /// Its asset's index in the list.
    pub choice: usize,
    pub instance: Instance,
    /// The ground's rise per metre.
    pub gradient: Vec2,
    /// The share of the cells that it stands for that are filled.
    pub chance: f32,
}

pub struct Planter {
    pub assets: Vec<AssetIndex>,
    area: Option<AreaTest>,
    pub ground: Option<Field>,
    mask: Option<Field>,
    /// Whether any rule asks about the slope, which costs two more calls of a function.
    needs_slope: bool,
    height_sampling: Option<HeightSampling>,
    habitat: Habitat,
    /// The first cell of the habitat's current block.
    block: Option<IVec2>,
    pub seed: u64,
    spacing_m: f64,
    /// The corner of cell zero.
    corner: DVec3,
    is_warped: bool,
    tint: f32,
    yaws: Vec<Quat>,
}

impl Planter {
    /// `middle` is the point of the grid, in cells, that goes to the options' centre.
    pub fn new(
        assets: &[AssetIndex],
        options: &ScatterOptions,
        terrain: Option<&Terrain>,
        area: Option<AreaTest>,
        middle: DVec2,
    ) -> Self {
        let ground = options.fields.ground.clone().or(terrain.map(|terrain| terrain.raster().clone().into()));
        let mut kinds = Kinds::new(assets.len(), options);
        let heights = match &ground {
            Some(Field::Raster(raster)) => raster.range(),
            Some(Field::Tiled(..)) => [f32::NEG_INFINITY, f32::INFINITY],
            _ => [0.0; 2],
        };
        kinds.fit_altitudes(heights.map(|height| height + options.center[1] as f32));
        let needs_sampling =
            matches!(ground, Some(Field::Function(_))) && options.rules.iter().any(|rule| rule.altitude.is_some());
        // Without an area, over the square that a full grid would take.
        let (center, half_m) =
            (DVec3::from(options.center).xz(), 0.5 * options.spacing * f64::from(options.count).sqrt());
        let bounds = area.as_ref().map_or([center - half_m, center + half_m], |area| area.bounds);
        Self {
            assets: assets.to_vec(),
            area,
            ground,
            mask: options.fields.mask.clone(),
            needs_slope: options.rules.iter().any(|rule| rule.slope.is_some() || rule.lean > 0.0),
            height_sampling: needs_sampling.then_some(HeightSampling { bounds, rows_done: 0, heights: Vec::new() }),
            habitat: Habitat::new(kinds, options.density, options.tint > 0.0),
            block: None,
            seed: derive_seed(options.seed.into(), 0),
            spacing_m: options.spacing,
            corner: DVec3::from(options.center) - DVec3::new(middle.x, 0.0, middle.y) * options.spacing,
            is_warped: options.is_selective(),
            tint: options.tint,
            yaws: (0..YAW_STEPS).map(|step| Quat::from_rotation_y(2.0 * PI * step as f32 / YAW_STEPS as f32)).collect(),
        }
    }

    /// On a warped grid, whatever the options.
    pub fn warped(self) -> Self {
        Self { is_warped: true, ..self }
    }

    pub fn kinds(&self) -> &Kinds {
        &self.habitat.kinds
    }

    /// Samples one more row of a ground that is a function. Call it until it returns false, before any planting.
    pub fn sample_heights(&mut self) -> bool {
        let (Some(sampling), Some(ground)) = (&mut self.height_sampling, &self.ground) else { return false };
        let ([low, high], row) = (sampling.bounds, sampling.rows_done);
        let at = |column: u32| {
            low + (high - low) * (DVec2::new(column.into(), row.into()) + 0.5) / f64::from(HEIGHT_SAMPLES)
        };
        self.area.iter_mut().for_each(|area| area.prepare([at(0), at(HEIGHT_SAMPLES)]));
        let inside =
            (0..HEIGHT_SAMPLES).map(at).filter(|&point| self.area.as_ref().is_none_or(|area| area.contains(point)));
        // A failure counts only where an instance would stand.
        sampling.heights.extend(inside.filter_map(|point| ground.at(point, Role::Ground).ok()));
        sampling.rows_done += 1;
        if sampling.rows_done == HEIGHT_SAMPLES {
            let heights = if sampling.heights.is_empty() { [0.0; 2] } else { range_of(&sampling.heights) };
            self.habitat.kinds.fit_altitudes(heights.map(|height| height + self.corner.y as f32));
            self.height_sampling = None;
        }
        true
    }

    /// The x and z at which a cell's instance stands, or would if it had one.
    pub fn point(&self, cell: IVec2) -> DVec2 {
        self.corner.xz() + self.grid_point(cell, hash_cell(self.seed, cell.x, cell.y)) * self.spacing_m
    }

    /// That point on the ground. Its y is NaN where the ground has no data.
    pub fn foot(&self, cell: IVec2) -> Result<DVec3> {
        let point = self.point(cell);
        Ok(DVec3::new(point.x, self.corner.y + f64::from(self.ground_at(point)?.0), point.y))
    }

    /// Prepares for the cells of one block.
    pub fn prepare_block(&mut self, first_cell: IVec2) {
        self.prepare_area([first_cell, first_cell + (BLOCK - 1)]);
    }

    /// Prepares for the cells from one to another.
    pub fn prepare_area(&mut self, [first, last]: [IVec2; 2]) {
        let reach = [first.as_dvec2() - STRAY_CELLS, last.as_dvec2() + (1.0 + STRAY_CELLS)];
        self.area
            .iter_mut()
            .for_each(|area| area.prepare(reach.map(|cells| self.corner.xz() + cells * self.spacing_m)));
    }

    /// A cell's place in a random order. No two cells have the same.
    #[inline]
    pub fn rank(&self, cell: IVec2) -> u64 {
        hash_cell(self.seed.rotate_left(32), cell.x, cell.y)
    }

    /// The ground's height, or NaN for no data, and its rise per metre.
    #[inline(always)]
    fn ground_at(&self, point: DVec2) -> Result<(f32, Vec2)> {
        match &self.ground {
            None => Ok((0.0, Vec2::ZERO)),
            Some(Field::Raster(raster)) => Ok(raster.surface(point)),
            Some(Field::Tiled(tiles, layer)) => {
                Ok(tiles.borrow().surface(point, *layer).unwrap_or((f32::NAN, Vec2::ZERO)))
            }
            Some(ground) => {
                let (height, step_m) = (ground.at(point, Role::Ground)?, 0.25 * self.spacing_m);
                // A function need not answer outside the area, so a step that would leave it is taken backwards.
                let rise = |axis: DVec2| {
                    let is_inside = |step: &f64| self.area.as_ref().is_none_or(|it| it.contains(point + axis * step));
                    let Some(step) = [step_m, -step_m].into_iter().find(is_inside) else { return Ok(0.0) };
                    ground.at(point + axis * step, Role::Ground).map(|there| (there - height) / step as f32)
                };
                Ok((height, if self.needs_slope { Vec2::new(rise(DVec2::X)?, rise(DVec2::Y)?) } else { Vec2::ZERO }))
            }
        }
    }

    /// The instance in a prepared cell, if any, and its asset's index in the list.
    #[inline]
    pub fn plant(&mut self, cell: IVec2) -> Result<Option<(usize, Instance)>> {
        Ok(self.plant_for(cell, 0)?.map(|plant| (plant.choice, plant.instance)))
    }

    /// What stands for 2^level cells along each side, judged at one of them. If they hold less than one instance on average, that is its chance.
    #[inline]
    pub fn plant_for(&mut self, cell: IVec2, level: u32) -> Result<Option<Plant>> {
        let hash = hash_cell(self.seed, cell.x, cell.y);
        let [_, _, yaw, size] = fractions(hash);
        let point = self.corner.xz() + self.grid_point(cell, hash) * self.spacing_m;
        if self.area.as_ref().is_some_and(|area| !area.contains(point)) {
            return Ok(None);
        }
        let mask = self.mask.as_ref().map_or(Ok(1.0), |mask| mask.at(point, Role::Mask))?;
        if mask == 0.0 || mask.is_nan() {
            return Ok(None);
        }
        let (ground_m, gradient) = self.ground_at(point)?;
        if ground_m.is_nan() {
            return Ok(None);
        }
        let height_m = self.corner.y + f64::from(ground_m);

        let (random, altitude_m) = (scramble(hash), height_m as f32);
        let per_side = 1.0 / (1 << level) as f32;
        let (block, share) = (IVec2::new(cell.x & -BLOCK, cell.y & -BLOCK), per_side * per_side);
        let site = Site { point, mask, cell_in_block: cell - block, altitude_m, gradient, random, share };
        if self.is_warped || self.tint > 0.0 {
            if self.block.replace(block) != Some(block) {
                self.habitat.start_block(self.corner.xz() + block.as_dvec2() * self.spacing_m, self.spacing_m);
            }
            self.habitat.prepare_site(&site);
        }
        let chosen =
            if self.is_warped { self.habitat.choose(&site)? } else { Some(self.habitat.choose_evenly(random)) };
        let Some(chosen) = chosen else { return Ok(None) };
        let (rule, [min, max]) = (&chosen.kind.rule, chosen.kind.scale);
        // Sampling can miss a peak, and so drop an altitude limit that the ground does pass.
        let is_sampled = matches!(self.ground, Some(Field::Function(_)));
        if is_sampled && rule.altitude.is_some_and(|[low, high]| !(low..=high).contains(&altitude_m)) {
            return Ok(None);
        }
        let mut scale = ((min + (max - min) * size) * chosen.size_factor).clamp(*SCALE_RANGE.start(), max);
        if let Some(size) = &chosen.kind.fields.size {
            scale = (scale * size.at(point, Role::Size(chosen.asset))?.max(0.0)).min(*SCALE_RANGE.end());
            if scale < *SCALE_RANGE.start() {
                return Ok(None);
            }
        }
        let mut rotation = self.yaws[(yaw * YAW_STEPS as f32) as usize];
        if rule.lean > 0.0 {
            let up = Vec3::new(-gradient.x * rule.lean, 1.0, -gradient.y * rule.lean).normalize();
            rotation = Quat::from_rotation_arc(Vec3::Y, up) * rotation;
        }
        let (choice, sink_m, chance) = (chosen.asset, rule.sink * scale, chosen.chance.max(share));
        let instance = Instance {
            position: DVec3::new(point.x, height_m - f64::from(sink_m), point.y),
            rotation: rotation.to_array(),
            scale: Vec3::splat(scale),
            tint: if self.tint > 0.0 { self.tint_at(&site, per_side) } else { NO_TINT },
            ..Instance::at_origin(0, self.assets[choice])
        };
        Ok(Some(Plant { choice, instance, gradient, chance }))
    }

    /// Where a cell's instance stands, in cells.
    fn grid_point(&self, cell: IVec2, hash: u64) -> DVec2 {
        let random = Vec2::from_slice(&fractions(hash));
        let jitter = if self.is_warped { WARPED_JITTER } else { JITTER };
        let mut point = cell.as_dvec2() + 0.5 + ((random * 2.0 - 1.0) * jitter).as_dvec2();
        if self.is_warped {
            point.x += f64::from(fractions(hash_cell(!self.seed, 0, cell.y))[0]) - 0.5;
            let wavelength = f64::from(WAVE_PERIOD_CELLS) / f64::from(WAVES_PER_PERIOD);
            let phase = point.x * (1.0 / wavelength);
            point.y += ((phase - phase.floor() - 0.5).abs() - 0.25) * (1.0 / f64::from(WAVE_RUN) * wavelength);
        }
        point
    }

    /// Foliage varies mostly in brightness, and between a dry yellow and a lush blue-green.
    /// The mean of many instances keeps only `own_share` of one's difference from its stand.
    fn tint_at(&self, site: &Site, own_share: f32) -> [u8; 3] {
        let [a, b, c, d] = fractions(scramble(!site.random));
        let [a, b, c, d] = [a * own_share, b * own_share, c * own_share, d * own_share];
        let [stand_brightness, stand_dryness] = self.habitat.stand_color(site);
        let brightness = 1.0 + self.tint * (INSTANCE_BRIGHTNESS * (a - b) + STAND_BRIGHTNESS * stand_brightness);
        let dryness = self.tint * (INSTANCE_DRYNESS * (c - d) + STAND_DRYNESS * stand_dryness);
        let tint = brightness * (1.0 + Vec3::new(DRY_RED, DRY_GREEN, DRY_BLUE) * dryness);
        [tint_byte(tint.x), tint_byte(tint.y), tint_byte(tint.z)]
    }
}
