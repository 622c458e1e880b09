//! Plants one node of a cover's quadtree on the CPU, for a back end that cannot derive it on the GPU.

use glam::{DVec2, IVec2, Vec2, Vec3};

use super::{CoverId, Instance, Instances, PackedChunk, PackedInstance, SLOTS, pack};
use crate::Result;
use crate::scene::noise::{fractions, hash_cell};
use crate::scene::{CellLayer, HIDDEN, SELECTED};

/// A plot has this many slots along each side, in chunks of 8 × 8. Both chunks and slots run row by row.
pub const PLOT_SIDE: i32 = 32;
pub const PLOT_CHUNKS: usize = (PLOT_SIDE * PLOT_SIDE) as usize / SLOTS;
/// The steepest ground, in rise per metre, that a merged slot records.
pub const MAX_PLOT_SLOPE: f32 = 4.0;
/// A merged slot's instance comes from this much of the middle of its square. That keeps slots evenly spread.
const JITTER: f32 = 0.3;

pub type PlotSlots = [[PackedInstance; SLOTS]; PLOT_CHUNKS];

/// A square of a cover. At level 0 a slot is one cell. Above that it is merged: it stands for 2^level cells along each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlotArea {
    pub first_cell: IVec2,
    pub level: u32,
}

impl PlotArea {
    /// Its first and its last cell.
    pub fn cells(self) -> [IVec2; 2] {
        [self.first_cell, self.first_cell + (((PLOT_SIDE as u32) << self.level) - 1) as i32]
    }

    /// Row by row.
    pub fn quarter(self, index: i32) -> Self {
        let level = self.level - 1;
        Self { first_cell: self.first_cell + IVec2::new(index & 1, index >> 1) * (PLOT_SIDE << level), level }
    }

    /// The first and the last cell of one of its chunks.
    pub fn chunk_cells(self, chunk: usize) -> [IVec2; 2] {
        let (chunk, side) = (chunk as i32, 8 << self.level);
        let first = IVec2::new(
            self.first_cell.x + chunk % (PLOT_SIDE / 8) * side,
            self.first_cell.y + chunk / (PLOT_SIDE / 8) * side,
        );
        [first, IVec2::new(first.x + (side - 1), first.y + (side - 1))]
    }

    /// The cell that a slot's instance is planted in.
    pub fn cell_of(self, slot: usize) -> IVec2 {
        let ([first, _], place) = (self.chunk_cells(slot / SLOTS), (slot % SLOTS) as i32);
        let (x, z) = (first.x + ((place % 8) << self.level), first.y + ((place / 8) << self.level));
        let [along_x, along_z, ..] = fractions(hash_cell(self.level.into(), x, z));
        let offset = |random: f32| ((0.5 + JITTER * (random - 0.5)) * (1 << self.level) as f32) as i32;
        IVec2::new(x + offset(along_x), z + offset(along_z))
    }
}

impl Instances {
    /// Fills a plot's slots, and describes its chunks.
    ///
    /// A merged slot holds one instance at its true size. The x and z of its rotation are instead the ground's gradient, over
    /// [`MAX_PLOT_SLOPE`], and its scale along z is the square root of the share of its cells that are filled.
    pub fn plant_plot(
        &mut self,
        id: CoverId,
        area: PlotArea,
        slots: &mut PlotSlots,
    ) -> Result<[PackedChunk; PLOT_CHUNKS]> {
        let mut chunks = [PackedChunk::default(); PLOT_CHUNKS];
        let cover = self.covers.get_mut(id)?;
        cover.prepare_area(area.cells());
        // A merged slot's splat reaches this far from its instance.
        let spread_m = 1.5 * cover.options().spacing as f32 * ((1 << area.level) - 1) as f32;
        for (index, (chunk, slots)) in chunks.iter_mut().zip(slots).enumerate() {
            let cover = self.covers.get_mut(id)?;
            let hole = Instance { flags: HIDDEN as u8, ..Instance::at_origin(0, 0) };
            let (mut instances, mut merged, mut origin) = ([hole; SLOTS], [(Vec2::ZERO, 0.0); SLOTS], None);
            for (place, (instance, merged)) in instances.iter_mut().zip(&mut merged).enumerate() {
                let cell = area.cell_of(index * SLOTS + place);
                if let Some(plant) = cover.plant_for(cell, area.level)? {
                    (*instance, *merged) = (plant.instance, (plant.gradient, plant.chance));
                    instance.flags |=
                        SELECTED as u8 * u8::from(area.level == 0 && cover.cells(CellLayer::Selected).contains(cell));
                    origin = origin.or(Some(instance.position));
                }
            }
            let Some(origin) = origin else {
                slots.fill(PackedInstance::default());
                continue;
            };
            *chunk = self.pack_slots(origin.as_vec3(), &instances, slots);
            if area.level > 0 {
                for (slot, (gradient, chance)) in slots.iter_mut().zip(merged) {
                    let rise = |rise: f32| pack::snorm16((rise / MAX_PLOT_SLOPE).clamp(-1.0, 1.0));
                    (slot.rotation[0], slot.rotation[2]) = (rise(gradient.x), rise(gradient.y));
                    slot.scale[2] = pack::half_bits(f32::sqrt(chance).max(*super::SCALE_RANGE.start()));
                }
                (chunk.min, chunk.max) = (chunk.min - Vec3::splat(spread_m), chunk.max + Vec3::splat(spread_m));
            }
        }
        Ok(chunks)
    }

    /// An estimate of the lowest and the highest ground of a plot, with some to spare.
    pub fn plot_heights(&self, id: CoverId, area: PlotArea) -> Result<[f64; 2]> {
        const STEPS: u32 = 4;
        let cover = self.cover(id)?;
        let ([low, high], [lowest, highest]) = (cover.area_of(area.cells()), cover.heights());
        let (mut min, mut max) = (f32::INFINITY, f32::NEG_INFINITY);
        for index in 0..(STEPS + 1).pow(2) {
            let along = DVec2::new((index % (STEPS + 1)).into(), (index / (STEPS + 1)).into()) / f64::from(STEPS);
            let height = cover.ground_at(low + (high - low) * along);
            (min, max) = (min.min(height), max.max(height));
        }
        // Between the samples, the ground may rise as steeply as the raster does anywhere, up to 45°.
        let slope = cover.ground().and_then(|ground| ground.raster()).map_or(1.0, |it| it.slopes()[0].min(1.0));
        let margin = 0.25 * (max - min) + 0.7 * slope * (high.x - low.x) as f32 / STEPS as f32;
        let heights =
            if min <= max { [(min - margin).max(lowest), (max + margin).min(highest)] } else { [lowest, highest] };
        Ok(heights.map(|height| f64::from(height) + cover.options().center[1]))
    }
}
