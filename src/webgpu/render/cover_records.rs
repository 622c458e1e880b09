//! The covers as the GPU reads them. `shaders/shared/covers.wgsl` describes the fields.

use crate::{
    scene::{Cover, Field, Instances, MAX_COVER_KINDS, Raster, TILE_WINDOW, TileOptions},
    webgpu::device::shaders::{CoverRecord, FieldRecord, KindRecord, derive, plots::PLOT_CELLS},
};
use glam::{DVec2, DVec3};

const _: () = assert!(MAX_COVER_KINDS == derive::MOST_KINDS as usize && TILE_WINDOW as u32 == derive::TILE_WINDOW);

/// The most plots of one cover, which is what a 1080p view from above needs, and of all together. Each takes 10 KB.
const MOST_PLOTS: u32 = 4096;
const MOST_PLOTS_IN_ALL: u32 = 6144;
/// So many plots fill a row of the store.
const PLOT_STEP: u32 = 16;

#[derive(Default)]
pub struct Records<'a> {
    pub covers: Vec<CoverRecord>,
    pub kinds: Vec<KindRecord>,
    /// What goes into `cover_data`, each with its start. A raster that is used twice is there once.
    pub rasters: Vec<(&'a Raster, u32)>,
    pub lists: Vec<(Vec<f32>, u32)>,
    pub data_words: u64,
    /// The lengths of `plots` and `plot_lists`.
    pub plots: u32,
    pub list_words: u32,
}

pub fn table_words(tiles: &TileOptions) -> usize {
    3 * tiles.levels as usize * (TILE_WINDOW * TILE_WINDOW) as usize
}

fn halves(seed: u64) -> [u32; 2] {
    [seed as u32, (seed >> 32) as u32]
}

/// For each level from 0, the most plots along x and z that hold what an eye can see. The last is 2 × 2.
fn plots_across(cover: &Cover) -> Vec<DVec2> {
    let [low, high] = cover.bounds();
    let span_m = (high - low).min(DVec2::splat(2.0 * cover.reach().unwrap_or(f64::INFINITY)));
    // Instances stray by a cell, and the GPU rounds.
    let plots = (span_m / cover.options().spacing + 4.0) / f64::from(PLOT_CELLS);
    let halved = std::iter::successors(Some(plots), |plots| (plots.max_element() > 1.0).then(|| plots / 2.0));
    halved.map(|plots| plots.ceil() + 1.0).collect()
}

impl<'a> Records<'a> {
    pub fn new(instances: &'a Instances) -> Self {
        let covers = || instances.covers().iter().map(|(_, cover)| cover);
        let all_plots = |cover| plots_across(cover).iter().map(|plots| plots.element_product()).sum::<f64>() as u32;
        let wanted: Vec<_> =
            covers().map(|cover| all_plots(cover).min(MOST_PLOTS).next_multiple_of(PLOT_STEP)).collect();
        // The largest give way, since a small cover has no coarser level to fall back on.
        let mut most = MOST_PLOTS;
        while wanted.iter().map(|&plots| plots.min(most)).sum::<u32>() > MOST_PLOTS_IN_ALL {
            most -= PLOT_STEP;
        }
        let mut records = Self::default();
        covers().zip(wanted).for_each(|(cover, plots)| records.add(cover, plots.min(most), instances));
        records
    }

    fn claim_data(&mut self, words: usize) -> u32 {
        self.data_words += words as u64;
        (self.data_words - words as u64) as u32
    }

    fn claim_list(&mut self, words: u32) -> u32 {
        self.list_words += words;
        self.list_words - words
    }

    fn numbers(&mut self, numbers: Vec<f32>) -> u32 {
        let start = self.claim_data(numbers.len());
        self.lists.push_mut((numbers, start)).1
    }

    fn field(&mut self, raster: Option<&'a Raster>) -> FieldRecord {
        let Some(raster) = raster else { return FieldRecord::default() };
        let known = self.rasters.iter().find(|(known, _)| known.is(raster)).map(|&(_, start)| start);
        let start = known.unwrap_or_else(|| {
            let start = self.claim_data(raster.values().len());
            self.rasters.push_mut((raster, start)).1
        });
        FieldRecord {
            center: raster.center().as_vec2().into(),
            size: raster.size().as_vec2().into(),
            samples: raster.samples().into(),
            start,
            mirrored: raster.is_mirrored().into(),
            ..Default::default()
        }
    }

    /// The ground and the mask.
    fn tiled_fields(&mut self, tiles: &TileOptions) -> [FieldRecord; 2] {
        let start =
            self.claim_data(table_words(tiles) + 2 * (tiles.max_tiles * tiles.samples * tiles.samples) as usize);
        let (size, samples, levels) = ([tiles.size as f32; 2], [tiles.samples; 2], tiles.levels);
        [0, 1].map(|layer| FieldRecord { size, samples, start, levels, layer, ..Default::default() })
    }

    fn add_kinds(&mut self, cover: &'a Cover) -> [u32; 2] {
        let first = self.kinds.len() as u32;
        for kind in &cover.kinds().list {
            // WGSL does not promise infinities.
            let [altitude, slope] =
                [kind.altitude, kind.slope].map(|it| [it.low.max(-1e30), it.high.min(1e30), it.per_edge]);
            let assets = kind.assets.iter().map(|&place| cover.assets()[place].into()).collect();
            let record = KindRecord {
                mask: self.field(kind.fields.mask.as_ref().and_then(Field::raster)),
                size: self.field(kind.fields.size.as_ref().and_then(Field::raster)),
                altitude,
                share: kind.share,
                slope,
                patchiness: kind.rule.patchiness,
                scale: kind.scale,
                stand_seed: halves(kind.stand_seed),
                choices: [self.numbers(assets), kind.assets.len() as u32],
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

    fn add(&mut self, cover: &'a Cover, plot_count: u32, instances: &Instances) {
        let [largest_radius, largest_extent] = instances.cover_extent(cover);
        let (options, kinds, [low, high], rings) = (cover.options(), cover.kinds(), cover.bounds(), cover.rings());
        // Twelve bits of it, times a chunk's number, fit a word.
        let chunk_m = 8.0 * options.spacing;
        let width_unit = (chunk_m.log2().floor() - 11.0).exp2();
        let [steepest, mean_slope] = cover.ground().and_then(Field::raster).map_or([0.0; 2], Raster::slopes);
        let [ground, mask] = match cover.tiles() {
            Some(tiles) => self.tiled_fields(&tiles.options),
            None => {
                [cover.ground(), options.fields.mask.as_ref()].map(|field| self.field(field.and_then(Field::raster)))
            }
        };
        let points = |ring: &&'a [[f64; 2]]| {
            [ring.len() as f32].into_iter().chain(ring.as_flattened().iter().map(|&x| x as f32))
        };
        // The walk also passes through the plots above those that it wants, and the ones beside them.
        let (queue_capacity, index_side) = (3 * plot_count + 1024, (3 * plot_count.isqrt()).next_power_of_two());
        let record = CoverRecord {
            ground,
            mask,
            area: [low.x, low.y, high.x, high.y].map(|x| x as f32),
            seed: halves(cover.seed()),
            habitat_seed: halves(kinds.seed),
            corner: DVec3::from(options.center).as_vec3().into(),
            spacing: options.spacing as f32,
            whole_width: (chunk_m / width_unit) as u32,
            width_unit: width_unit as f32,
            width_rest: ((chunk_m / width_unit).fract() * width_unit) as f32,
            reach: cover.reach().unwrap_or(0.0) as f32,
            heights: cover.heights(),
            steepest,
            mean_slope,
            largest_radius,
            largest_extent,
            handedness: instances.handedness(),
            density: options.density,
            tint: options.tint,
            clearing_level: kinds.clearing_level,
            noise_per_metre: kinds.noise_per_m as f32,
            filling_share: kinds.filling_share,
            first_even: kinds.first_even.try_into().unwrap_or(u32::MAX),
            kinds: self.add_kinds(cover),
            rings: [self.numbers(rings.iter().flat_map(points).collect()), rings.len() as u32],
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
