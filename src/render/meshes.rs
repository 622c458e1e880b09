//! Draws near instances as meshes: one indirect draw for each part and level, recorded once in a bundle.

use super::{Representation, Scene, SceneAsset, textures::RasterFormat};
use crate::{
    Result,
    gpu::{
        Bindings, Buffer, Gpu, RenderSpec, depth_test,
        shaders::{MeshDraw, MeshEntry, cull::MESH_LEVELS, meshes::PROGRAM},
    },
    mesh::{MATERIAL_LAYOUT, MeshPart, Piece, VERTEX_LAYOUT},
    world::{AssetIndex, Instances, MOST_MESHES},
};
use wgpu::{BufferUsages, CompareFunction, Face};

/// What all assets share for each level when the GPU chooses. Past its share, an instance stays an impostor.
const NEAR_MESHES: u32 = 32_768;
const _: () = assert!(MOST_MESHES as usize * size_of::<MeshEntry>() <= 128 << 20);

const ENTRY_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<MeshEntry>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Uint32x2, 9 => Float32x2],
};

/// An asset's lists: how long each is, and how many levels have one.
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
    /// Whether those have that are meshes at any size.
    pub holds_wanted: bool,
}

struct Draw<'a> {
    asset: usize,
    level: u32,
    part: &'a MeshPart,
    piece: &'a Piece,
}

/// Every draw, with the finest levels first, since those are the nearest and hide the most.
fn draws<'a>(assets: &'a [Option<SceneAsset>], capacities: &[Capacity]) -> Vec<Draw<'a>> {
    let mut draws = Vec::new();
    for level in 0..MESH_LEVELS {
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

impl MeshLists {
    /// Lengths are rounded up, so that few edits change them. Where they would take more than `room` bytes, or more
    /// than one buffer holds, the longest are shortened: the smallest instances then stay impostors, and no frame fails.
    pub fn plan(
        assets: &[Option<SceneAsset>],
        instances: &Instances,
        representation: Representation,
        room: u64,
    ) -> Vec<Capacity> {
        let count = |index: usize| instances.count_of(index as AssetIndex) as u32;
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
                    levels: mesh.level_errors.len() as u32,
                },
            }
        };
        let mut capacities: Vec<_> = assets.iter().enumerate().map(capacity).collect();
        loop {
            let entries: u64 = capacities.iter().map(|it| u64::from(it.length) * u64::from(it.levels)).sum();
            let bytes = entries.max(1) * ENTRY_LAYOUT.array_stride
                + (draws(assets, &capacities).len().max(1) * size_of::<MeshDraw>()) as u64;
            if entries == 0 || (entries <= u64::from(MOST_MESHES) && bytes <= room) {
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

    /// Notes which of the instances, as they now are, could all be meshes.
    pub fn count(&mut self, assets: &[Option<SceneAsset>], instances: &Instances, representation: Representation) {
        let wanted = if representation == Representation::Mesh { usize::MAX } else { instances.pinned_count() };
        let holds = |index: usize, most: usize| {
            instances.count_of(index as AssetIndex).min(most) <= self.capacities[index].length as usize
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
                list: draw.asset as u32 * MESH_LEVELS + draw.level,
                capacity: capacities[draw.asset].length,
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
            draw_count: records.len() as u32,
            capacities,
            starts,
        })
    }

    /// Where an asset's lists start, how long each is, and how many there are.
    pub fn place(&self, asset: usize) -> (u32, u32, u32) {
        (self.starts[asset], self.capacities[asset].length, self.capacities[asset].levels)
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set("mesh_entries", &self.buffers[0]).set("mesh_draws", &self.buffers[1]);
    }
}

/// What the bundles depend on, besides the bindings.
#[derive(Clone, Copy, PartialEq)]
pub struct MeshStyle {
    pub format: RasterFormat,
    /// Whether the rasteriser may cull back faces. With mirrors about, the fragment shader does.
    pub cull: bool,
}

pub struct MeshBundles {
    pub made_for: (MeshStyle, u64),
    /// The solid parts, which are cheap and hide much, and then the cut-outs.
    pub steps: [wgpu::RenderBundle; 2],
}

impl MeshBundles {
    pub fn new(scene: &Scene, bindings: &mut Bindings, style: MeshStyle) -> Self {
        let fragment = if style.format == RasterFormat::Surface { "surface_fragment" } else { "multisampled_fragment" };
        let spec = |cutouts: bool| RenderSpec {
            constants: vec![("CUTOUT", cutouts.into())],
            buffers: &[Some(VERTEX_LAYOUT), Some(ENTRY_LAYOUT)],
            second_group: &MATERIAL_LAYOUT,
            depth: depth_test(RasterFormat::DEPTH, CompareFunction::Greater, true),
            ..style.format.spec(&PROGRAM, "mesh_vertex", fragment)
        };
        Self {
            made_for: (style, bindings.revision()),
            steps: [false, true].map(|cutouts| record(scene, bindings, style, &spec(cutouts), cutouts)),
        }
    }
}

fn record(
    scene: &Scene,
    bindings: &mut Bindings,
    style: MeshStyle,
    spec: &RenderSpec,
    cutouts: bool,
) -> wgpu::RenderBundle {
    let lists = &scene.mesh_lists;
    let mut bundle = scene.gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
        label: Some(spec.vertex),
        color_formats: &[Some(style.format.color())],
        depth_stencil: Some(wgpu::RenderBundleDepthStencil {
            format: RasterFormat::DEPTH,
            depth_read_only: false,
            stencil_read_only: true,
        }),
        sample_count: spec.samples,
        multiview: None,
    });
    let mut culling = None;
    for (index, draw) in
        (0..).zip(draws(scene.assets(), &lists.capacities)).filter(|(_, draw)| draw.part.material.cutout == cutouts)
    {
        let cull_mode = (style.cull && !draw.part.material.double_sided).then_some(Face::Back);
        if culling.replace(cull_mode) != Some(cull_mode) {
            let primitive = wgpu::PrimitiveState { cull_mode, ..Default::default() };
            let pipeline = scene.gpu.render_pipeline(RenderSpec { primitive, ..spec.clone() });
            bundle.set_pipeline(&pipeline.raw);
            bundle.set_bind_group(0, bindings.group(&pipeline), &[]);
        }
        // An indirect draw may not start at a later instance, so the buffer starts at its list instead.
        let (start, length, _) = lists.place(draw.asset);
        bundle.set_bind_group(1, &draw.part.material.group, &[]);
        bundle.set_vertex_buffer(0, draw.piece.vertices.slice(..));
        bundle.set_vertex_buffer(
            1,
            lists.buffers[0].slice(u64::from(start + draw.level * length) * ENTRY_LAYOUT.array_stride..),
        );
        bundle.set_index_buffer(draw.piece.indices.slice(..), wgpu::IndexFormat::Uint32);
        bundle.draw_indexed_indirect(&lists.buffers[1], index * size_of::<MeshDraw>() as u64);
    }
    bundle.finish(&Default::default())
}
