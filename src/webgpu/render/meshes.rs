//! The lists of the near instances that are drawn as meshes. `mesh_calls.rs` draws them.

use super::{Representation, SceneAsset};
use crate::{
    Result,
    scene::{AssetIndex, Instances, MAX_MESHES},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu,
        shaders::{MeshDraw, MeshEntry, cull::MESH_LODS},
    },
    webgpu::mesh::{MeshPart, Piece},
};
use wgpu::BufferUsages;

/// What all assets share for each LOD when the GPU chooses. Past its share, an instance stays an impostor.
const NEAR_MESHES: u32 = 32_768;
const _: () = assert!(MAX_MESHES as usize * size_of::<MeshEntry>() <= 128 << 20);

pub const ENTRY_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<MeshEntry>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Uint32x2, 9 => Float32x2],
};

/// An asset's lists: how long each is, and how many LODs have one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Capacity {
    length: u32,
    levels: u32,
}

#[derive(Default)]
pub struct MeshLists {
    pub capacities: Vec<Capacity>,
    starts: Vec<u32>,
    /// The entries and the draws. They are absent only while they are being made again.
    buffers: Vec<Buffer>,
    pub draw_count: u32,
    /// Whether every instance has room to be a mesh.
    pub holds_all: bool,
    /// Whether the lists have room for every instance that is a mesh at any size.
    pub holds_wanted: bool,
    /// Whether a mesh has come or gone since they were made.
    pub is_stale: bool,
}

pub struct Draw<'a> {
    pub asset: usize,
    pub level: u32,
    pub part: &'a MeshPart,
    pub piece: &'a Piece,
}

/// Every draw, with the finest LODs first, since those are the nearest and hide the most.
pub fn draws<'a>(assets: &'a [Option<SceneAsset>], capacities: &[Capacity]) -> Vec<Draw<'a>> {
    let mut draws = Vec::new();
    for level in 0..MESH_LODS {
        for (asset, (known, _)) in
            assets.iter().zip(capacities).enumerate().filter(|(_, (_, capacity))| level < capacity.levels)
        {
            for part in known.iter().flat_map(|known| &known.mesh).flat_map(|mesh| &mesh.parts) {
                draws.extend(part.pieces.iter().map(|piece| Draw { asset, level, part, piece }));
            }
        }
    }
    draws
}

/// A cover counts as all the near meshes that there can be.
fn count_with_covers(instances: &Instances, asset: usize) -> usize {
    let covered = instances.is_covered(asset as AssetIndex);
    instances.count_of(asset as AssetIndex) + usize::from(covered) * NEAR_MESHES as usize
}

impl MeshLists {
    /// Lengths are rounded up, so that few edits change them. Where they would take more than `room` bytes, or more
    /// than one buffer holds, the longest are shortened: the smallest instances then stay impostors, and no frame fails.
    pub fn plan(
        assets: &[Option<SceneAsset>],
        instances: &Instances,
        representation: Representation,
        room: u64,
    ) -> Vec<Capacity> {
        let count = |index: usize| count_with_covers(instances, index) as u32;
        let in_use = (0..assets.len()).filter(|&index| count(index) > 0).count().max(1) as u32;
        let near = (NEAR_MESHES / in_use).max(256) + instances.pinned_count() as u32;
        let capacity = |(index, asset): (usize, &Option<SceneAsset>)| {
            let Some(mesh) = asset.as_ref().and_then(|asset| asset.mesh.as_ref()).filter(|_| count(index) > 0) else {
                return Capacity::default();
            };
            match representation {
                Representation::Impostor => Capacity::default(),
                Representation::Mesh => Capacity { length: count(index).next_multiple_of(64), levels: 1 },
                Representation::Auto => Capacity {
                    length: count(index).min(near).next_power_of_two(),
                    levels: mesh.lod_errors.len() as u32,
                },
            }
        };
        let mut capacities: Vec<_> = assets.iter().enumerate().map(capacity).collect();
        loop {
            let entries: u64 = capacities.iter().map(|it| u64::from(it.length) * u64::from(it.levels)).sum();
            let bytes = entries.max(1) * ENTRY_LAYOUT.array_stride
                + (draws(assets, &capacities).len().max(1) * size_of::<MeshDraw>()) as u64;
            if entries == 0 || (entries <= u64::from(MAX_MESHES) && bytes <= room) {
                return capacities;
            }
            let longest = capacities.iter().map(|it| it.length).max().unwrap_or_default();
            for capacity in &mut capacities {
                capacity.length = capacity.length.min(longest - longest.div_ceil(4));
                capacity.levels *= capacity.length.min(1);
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers.iter().map(|buffer| buffer.size()).sum()
    }

    /// Updates `holds_all` and `holds_wanted` for the current instances.
    pub fn count(&mut self, assets: &[Option<SceneAsset>], instances: &Instances, representation: Representation) {
        let wanted = if representation == Representation::Mesh { usize::MAX } else { instances.pinned_count() };
        let holds = |index: usize, most: usize| {
            let count = if instances.is_covered(index as AssetIndex) {
                usize::MAX
            } else {
                instances.count_of(index as AssetIndex)
            };
            count.min(most) <= self.capacities[index].length as usize
        };
        let has_mesh = |index: &usize| assets[*index].as_ref().is_some_and(|asset| asset.mesh.is_some());
        let all = (0..assets.len()).all(|index| holds(index, usize::MAX));
        (self.holds_all, self.holds_wanted) =
            (all, (0..assets.len()).filter(has_mesh).all(|index| holds(index, wanted)));
    }

    pub fn new(gpu: &Gpu, assets: &[Option<SceneAsset>], capacities: Vec<Capacity>) -> Result<Self> {
        let mut total = 0;
        let advance = |capacity: &Capacity| {
            total += capacity.length * capacity.levels;
            total - capacity.length * capacity.levels
        };
        let starts = capacities.iter().map(advance).collect();
        let record = |draw: &Draw| {
            let indices = &draw.piece.levels[draw.level as usize];
            MeshDraw {
                index_count: indices.len() as u32,
                first_index: indices.start,
                list: draw.asset as u32 * MESH_LODS + draw.level,
                ..Default::default()
            }
        };
        let records: Vec<_> = draws(assets, &capacities).iter().map(record).collect();
        Ok(Self {
            buffers: vec![
                gpu.array::<MeshEntry>("mesh lists", total, BufferUsages::STORAGE | BufferUsages::VERTEX)?,
                gpu.buffer_of("mesh draws", &records, BufferUsages::STORAGE | BufferUsages::INDIRECT)?,
            ],
            holds_all: false,
            holds_wanted: false,
            is_stale: false,
            draw_count: records.len() as u32,
            capacities,
            starts,
        })
    }

    /// Where an asset's lists start, how long each is, and how many there are.
    pub fn place(&self, asset: usize) -> (u32, u32, u32) {
        (self.starts[asset], self.capacities[asset].length, self.capacities[asset].levels)
    }

    /// The entries and the draws.
    pub fn raw(&self) -> [wgpu::Buffer; 2] {
        [0, 1].map(|index| wgpu::Buffer::clone(&self.buffers[index]))
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(slot::MESH_ENTRIES, &self.buffers[0]).set(slot::MESH_DRAWS, &self.buffers[1]);
    }
}
