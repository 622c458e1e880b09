//! Draws near instances as meshes: one indirect draw for each part and level, recorded once in a bundle.

use super::{Representation, Scene, SceneAsset, textures::RasterFormat};
use crate::{
    Error, ErrorCode, Result,
    gpu::{
        Bindings, Buffer, Gpu, RenderSpec, depth_test,
        shaders::{MeshDraw, MeshEntry, cull::MESH_LEVELS, mesh_draws, meshes::PROGRAM},
    },
    mesh::{MATERIAL_LAYOUT, MeshPart, Piece, VERTEX_LAYOUT},
    world::{AssetIndex, Instances},
};
use wgpu::{BufferUsages, CompareFunction, Face};

/// What all assets share for each level when the GPU chooses. Past its share, an instance stays an impostor.
const NEAR_MESHES: u32 = 32_768;
/// As many entries as a default storage binding holds.
pub const MOST_MESHES: u32 = (128 << 20) / size_of::<MeshEntry>() as u32;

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

pub struct MeshLists {
    pub capacities: Vec<Capacity>,
    starts: Vec<u32>,
    entries: Buffer,
    draws: Buffer,
    pub draw_count: u32,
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

pub fn too_many_meshes() -> Error {
    let message =
        format!("At most {MOST_MESHES} instances can be meshes at once. Use the 'auto' representation, and pin fewer.");
    Error::new(ErrorCode::LimitExceeded, message)
}

impl MeshLists {
    /// Lengths are powers of two, so that few edits change them.
    pub fn plan(
        assets: &[Option<SceneAsset>],
        instances: &Instances,
        representation: Representation,
    ) -> Result<Vec<Capacity>> {
        let count = |index: usize| instances.count_of(index as AssetIndex) as u32;
        let in_use = (0..assets.len()).filter(|&index| count(index) > 0).count().max(1) as u32;
        let near = (NEAR_MESHES / in_use).max(256) + (instances.pinned_count() as u32).min(NEAR_MESHES);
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
        let capacities: Vec<_> = assets.iter().enumerate().map(capacity).collect();
        if capacities.iter().map(|capacity| u64::from(capacity.length * capacity.levels)).sum::<u64>()
            > u64::from(MOST_MESHES)
        {
            return Err(too_many_meshes());
        }
        Ok(capacities)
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
            entries: gpu.array::<MeshEntry>("mesh lists", total, BufferUsages::STORAGE | BufferUsages::VERTEX)?,
            draws: gpu.buffer_of("mesh draws", &records, BufferUsages::STORAGE | BufferUsages::INDIRECT)?,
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
        bindings.set("mesh_entries", &self.entries).set("mesh_draws", &self.draws);
    }

    /// Gives each draw its instance count, once culling has filled the lists.
    pub fn count_draws(&self, pass: &mut wgpu::ComputePass, bindings: &mut Bindings) {
        bindings.compute(pass, &mesh_draws::PROGRAM, "count_draws").dispatch_workgroups(
            self.draw_count.div_ceil(64),
            1,
            1,
        );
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
    /// The cut-outs' depth, the solid parts, and the cut-outs' shading.
    pub steps: [wgpu::RenderBundle; 3],
}

impl MeshBundles {
    pub fn new(scene: &Scene, bindings: &mut Bindings, style: MeshStyle) -> Self {
        let [depth, solid, shade] = match style.format {
            RasterFormat::Color => ["depth_fragment", "solid_fragment", "color_fragment"],
            RasterFormat::Multisampled => ["depth_multisampled", "solid_multisampled", "color_fragment"],
            RasterFormat::Surface => ["depth_fragment", "surface_fragment", "surface_fragment"],
        };
        let spec = |vertex, fragment, compare| RenderSpec {
            buffers: &[Some(VERTEX_LAYOUT), Some(ENTRY_LAYOUT)],
            second_group: &MATERIAL_LAYOUT,
            depth: depth_test(RasterFormat::DEPTH, compare, compare == CompareFunction::Greater),
            ..style.format.spec(&PROGRAM, vertex, fragment)
        };
        let steps = [
            (true, spec("depth_vertex", depth, CompareFunction::Greater).depth_only()),
            (false, spec("shade_vertex", solid, CompareFunction::Greater)),
            (true, spec("shade_vertex", shade, CompareFunction::Equal)),
        ];
        Self {
            made_for: (style, bindings.revision()),
            steps: steps.map(|(cutouts, spec)| record(scene, bindings, style, &spec, cutouts)),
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
    let color_formats: Vec<_> = style.format.colors().iter().copied().map(Some).collect();
    let mut bundle = scene.gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
        label: Some(spec.vertex),
        color_formats: &color_formats,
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
            lists.entries.slice(u64::from(start + draw.level * length) * ENTRY_LAYOUT.array_stride..),
        );
        bundle.set_index_buffer(draw.piece.indices.slice(..), wgpu::IndexFormat::Uint32);
        bundle.draw_indexed_indirect(&lists.draws, index * size_of::<MeshDraw>() as u64);
    }
    bundle.finish(&Default::default())
}
