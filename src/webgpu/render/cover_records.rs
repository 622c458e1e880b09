//! The covers as the GPU reads them. `shaders/shared/covers.wgsl` describes the fields.

use crate::{
    scene::{Cover, CoverId, Field, Instances, Raster, TILE_WINDOW, TileOptions},
    webgpu::device::shaders::{CoverRecord, FieldRecord, GridMap, KindRecord, derive, plots::PLOT_CELLS},
};
use glam::{DVec2, DVec3, Vec3Swizzles};

const _: () = assert!(TILE_WINDOW as u32 == derive::TILE_WINDOW);
const _: () = assert!(crate::scene::RECENT_EDITS == derive::RECENT_EDITS as usize);

/// The most plots of one cover, which is what a 1080p view from above needs, and of all together. Each takes 10 KB.
const MAX_PLOTS: u32 = 4096;
pub(super) const MAX_TOTAL_PLOTS: u32 = 6144;
/// So many plots fill a row of the store.
const PLOT_STEP: u32 = 16;

/// A part of `cover_data`.
#[derive(Clone)]
pub enum Block {
    Raster(Raster),
    /// A polygon, or a list of assets.
    Words(Vec<u32>),
    Tiles(CoverId, TileOptions),
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Raster(own), Self::Raster(other)) => own.shares_samples(other),
            (Self::Words(own), Self::Words(other)) => own == other,
            (Self::Tiles(own, _), Self::Tiles(other, _)) => own == other,
            _ => false,
        }
    }
}

impl Block {
    pub fn words(&self) -> u64 {
        match self {
            Self::Raster(raster) => raster.values().len() as u64,
            Self::Words(words) => words.len() as u64,
            Self::Tiles(_, tiles) => (table_words(tiles) + 2 * tiles.max_tiles * tiles.samples.pow(2)).into(),
        }
    }
}

/// The records, without what edits change.
pub struct Records<'a> {
    pub covers: Vec<CoverRecord>,
    pub kinds: Vec<KindRecord>,
    /// The blocks that they refer to, each once.
    pub blocks: Vec<Block>,
    /// The lengths of `plots` and `plot_lists`.
    pub plots: u32,
    pub list_words: u32,
    start_of: &'a dyn Fn(&Block) -> u32,
}

pub fn table_words(tiles: &TileOptions) -> u32 {
    4 * tiles.levels * derive::TILE_WINDOW.pow(2)
}

pub fn field_flags(raster: &Raster) -> u32 {
    u32::from(raster.is_mirrored()) * derive::FIELD_MIRRORED + u32::from(raster.is_nearest()) * derive::FIELD_NEAREST
}

/// Whole numbers as the bits of a `vec2i`. They wrap, as the shader's sums do.
fn whole(point: DVec2) -> [u32; 2] {
    point.floor().as_i64vec2().as_uvec2().into()
}

/// `point * scale + offset`
fn grid_map(scale: DVec2, offset: DVec2) -> GridMap {
    let fraction = scale.fract_gl() * 2_f64.powi(32);
    GridMap {
        scale_whole: whole(scale),
        scale_fraction: whole(fraction),
        scale_rest: (fraction.fract_gl() / 2_f64.powi(32)).as_vec2().into(),
        offset_whole: whole(offset),
        offset_part: offset.fract_gl().as_vec2().into(),
    }
}

fn halves(seed: u64) -> [u32; 2] {
    [seed as u32, (seed >> 32) as u32]
}

/// For each level from 0, the most plots along x and z that hold what a camera can see. The last is 2 × 2.
fn plots_across(cover: &Cover) -> Vec<DVec2> {
    let [low, high] = cover.bounds();
    let span_m = (high - low).min(DVec2::splat(2.0 * cover.reach().unwrap_or(f64::INFINITY)));
    // Instances stray by a cell, and the GPU rounds.
    let plots = (span_m / cover.options().spacing + 4.0) / f64::from(PLOT_CELLS);
    let halved = std::iter::successors(Some(plots), |plots| (plots.max_element() > 1.0).then(|| plots / 2.0));
    halved.map(|plots| plots.ceil() + 1.0).collect()
}

impl<'a> Records<'a> {
    /// `start_of` says where a block lies in `cover_data`.
    pub fn new(instances: &Instances, start_of: &'a dyn Fn(&Block) -> u32) -> Self {
        let all_plots = |cover| plots_across(cover).iter().map(|plots| plots.element_product()).sum::<f64>() as u32;
        let covers = instances.covers();
        let wanted: Vec<_> =
            covers.iter().map(|(_, it)| all_plots(it).min(MAX_PLOTS).next_multiple_of(PLOT_STEP)).collect();
        // The largest covers give way, since a small one has no coarser level to fall back on.
        let mut max_plots = MAX_PLOTS;
        while wanted.iter().map(|&plots| plots.min(max_plots)).sum::<u32>() > MAX_TOTAL_PLOTS {
            max_plots -= PLOT_STEP;
        }
        let mut records =
            Self { covers: Vec::new(), kinds: Vec::new(), blocks: Vec::new(), plots: 0, list_words: 0, start_of };
        covers
            .iter()
            .zip(wanted)
            .for_each(|((id, cover), plots)| records.add(*id, cover, plots.min(max_plots), instances));
        records
    }

    fn place(&mut self, block: Block) -> u32 {
        let start = (self.start_of)(&block);
        if !self.blocks.contains(&block) {
            self.blocks.push(block);
        }
        start
    }

    fn claim_list(&mut self, words: u32) -> u32 {
        self.list_words += words;
        self.list_words - words
    }

    fn field(&mut self, field: Option<&Field>) -> FieldRecord {
        let Some(raster) = field.and_then(Field::raster) else { return FieldRecord::default() };
        let per_m = (raster.samples() - 1).as_dvec2() / raster.size();
        FieldRecord {
            map: grid_map(per_m, (0.5 * raster.size() - raster.center()) * per_m),
            samples: raster.samples().into(),
            start: self.place(Block::Raster(raster.clone())),
            flags: field_flags(raster),
            ..Default::default()
        }
    }

    /// The ground and the mask.
    fn tiled_fields(&mut self, id: CoverId, tiles: TileOptions) -> [FieldRecord; 2] {
        let (map, start) = (grid_map(DVec2::splat(1.0 / tiles.size), DVec2::ZERO), self.place(Block::Tiles(id, tiles)));
        [0, 1].map(|layer| FieldRecord {
            map,
            samples: [tiles.samples; 2],
            start,
            flags: 0,
            levels: tiles.levels,
            layer,
        })
    }

    fn add_kinds(&mut self, cover: &Cover) -> [u32; 2] {
        let first = self.kinds.len() as u32;
        for kind in &cover.kinds().list {
            // WGSL does not promise infinities.
            let [altitude, slope] =
                [kind.altitude, kind.slope].map(|it| [it.low.max(-1e30), it.high.min(1e30), it.per_edge]);
            let assets = kind.assets.iter().map(|&place| cover.assets()[place].into()).collect();
            let record = KindRecord {
                mask: self.field(kind.fields.mask.as_ref()),
                size: self.field(kind.fields.size.as_ref()),
                altitude,
                share: kind.share,
                slope,
                patchiness: kind.rule.patchiness,
                scale: kind.scale,
                stand_seed: halves(kind.stand_seed),
                choices: [self.place(Block::Words(assets)), kind.assets.len() as u32],
                lean: kind.rule.lean,
                sink: kind.rule.sink,
                shrink: kind.rule.shrink,
                in_clearings: kind.rule.in_clearings,
                in_woods: kind.rule.in_woods,
                ..Default::default()
            };
            self.kinds.push(record);
        }
        [first, self.kinds.len() as u32 - first]
    }

    fn add(&mut self, id: CoverId, cover: &Cover, plot_count: u32, instances: &Instances) {
        let [max_radius, max_extent] = instances.cover_extent(cover);
        let (options, kinds, [low, high], rings) = (cover.options(), cover.kinds(), cover.bounds(), cover.rings());
        let (corner, spacing) = (DVec3::from(options.center).xz(), DVec2::splat(options.spacing));
        let raster = cover.ground().and_then(Field::raster);
        let [max_slope, mean_slope] = raster.map_or([0.0; 2], Raster::slopes);
        // Across a gap, or where tiles meet, the ground can step by any amount.
        let has_steps = cover.tiles().is_some() || raster.is_some_and(|it| it.has_gaps() || it.is_nearest());
        let [ground, mask] = match cover.tiles() {
            Some(tiles) => self.tiled_fields(id, tiles.options),
            None => [cover.ground(), options.fields.mask.as_ref()].map(|field| self.field(field)),
        };
        let area_center = (0.5 * (low + high)).floor();
        let in_area = |point: DVec2| (point - area_center).as_vec2().to_array();
        let mut polygon = Vec::new();
        for ring in &rings {
            polygon.push(ring.len() as u32);
            polygon.extend(ring.iter().flat_map(|&point| in_area(point.into()).map(f32::to_bits)));
        }
        // The walk also passes through the plots above those that it wants, and the ones beside them.
        let (queue_capacity, index_side) = (3 * plot_count + 1024, (3 * plot_count.isqrt()).next_power_of_two());
        let record = CoverRecord {
            ground,
            mask,
            metres_from_cells: grid_map(spacing, corner),
            cells_from_metres: grid_map(1.0 / spacing, -corner / spacing),
            noise_from_cells: grid_map(spacing * kinds.noise_per_m, corner * kinds.noise_per_m),
            area: bytemuck::cast([low, high].map(in_area)),
            area_center: whole(area_center),
            first_cell: cover.cells_over(cover.bounds())[0].as_uvec2().into(),
            seed: halves(cover.seed()),
            habitat_seed: halves(kinds.seed),
            lift: options.center[1] as f32,
            spacing: options.spacing as f32,
            reach: cover.reach().unwrap_or(0.0) as f32,
            heights: cover.heights(),
            max_slope: if has_steps { 1e20 } else { max_slope },
            mean_slope,
            max_radius,
            max_extent,
            handedness: instances.handedness(),
            density: options.density,
            tint: options.tint,
            clearing_level: kinds.clearing_level,
            filling_share: kinds.filling_share,
            first_even: kinds.first_even.try_into().unwrap_or(u32::MAX),
            kinds: self.add_kinds(cover),
            rings: [self.place(Block::Words(polygon)), rings.len() as u32],
            top_level: plots_across(cover).len() as u32 - 1,
            first_plot: self.plots,
            plot_count,
            jobs: self.claim_list(2 + plot_count),
            queue: self.claim_list(4 * queue_capacity),
            queue_capacity,
            index: self.claim_list(4 * index_side * index_side),
            index_side,
            ..Default::default()
        };
        self.covers.push(record);
        self.plots += plot_count;
    }
}
