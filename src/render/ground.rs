//! The terrain: its heights, the map that shading reads, and the grids that draw it.

use super::{Scene, textures::RasterFormat};
use crate::{
    Result,
    gpu::{
        Bindings, Buffer, Gpu, PipelineSpec, RenderSpec, Texture, TextureSpec, Timer, attachment, depth_test,
        shaders::{
            ground::{GROUND_CELLS, PROGRAM},
            ground_cover, ground_map,
        },
    },
    mesh::{image_pipelines, upload_image},
    world::{Canopy, CanopyPatch, Instances, Terrain, ground_detail},
};
use glam::UVec2;
use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};
use wgpu::{AddressMode, MipmapFilterMode, TextureFormat, TextureUsages};

/// Enough for the last to reach some 50 km.
const GROUND_GRIDS: u32 = 10;
const MAP_SIDE: u32 = 1025;
/// `shaders/ground_cover.wgsl` relies on the map having a texel between each two of these.
const CANOPY_SIDE: u32 = MAP_SIDE.div_ceil(2);
const MAP_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// How much of a level ground the map covers, in metres. It is mirrored beyond.
const FLAT_SIZE: f32 = 8192.0;

pub struct Ground {
    pub size: f32,
    /// The width of the finest grid's cells.
    pub cell: f32,
    pub range: [f32; 2],
    heights: Texture,
    canopy: Rc<RefCell<Canopy>>,
    cover: Texture,
    map: Texture,
    mapped: Cell<bool>,
    detail: Texture,
    indices: Buffer,
    map_sampler: wgpu::Sampler,
    detail_sampler: wgpu::Sampler,
}

fn grid_indices() -> Vec<u16> {
    let row = GROUND_CELLS as u16 + 1;
    let cell = |corner: u16| [corner, corner + row, corner + row + 1, corner, corner + row + 1, corner + 1];
    (0..row - 1).flat_map(|z| (0..row - 1).flat_map(move |x| cell(z * row + x))).collect()
}

fn map_spec() -> PipelineSpec {
    PipelineSpec::compute(&ground_map::PROGRAM, "map_ground")
}

fn cover_spec() -> RenderSpec {
    let mut spec = RenderSpec::new(&ground_cover::PROGRAM, "cover_vertex", "cover_fragment", &[MAP_FORMAT]);
    spec.targets.iter_mut().flatten().for_each(|target| target.write_mask = wgpu::ColorWrites::ALPHA);
    spec
}

impl Scene {
    /// A little more than the memory that a terrain takes.
    pub fn ground_bytes(terrain: &Terrain) -> u64 {
        // The detail, its levels and the indices.
        const REST: u64 = 1 << 20;
        u64::from(4 * terrain.side().pow(2) + CANOPY_SIDE.pow(2) + 8 * MAP_SIDE.pow(2)) + REST
    }
}

impl Ground {
    /// Those that `new` runs.
    pub fn upload_pipelines() -> Vec<PipelineSpec> {
        image_pipelines()
    }

    /// Those that `update_map` runs.
    pub fn map_pipelines() -> [PipelineSpec; 2] {
        [map_spec(), cover_spec().into()]
    }

    pub fn spec(format: RasterFormat) -> RenderSpec {
        let depth = depth_test(RasterFormat::DEPTH, wgpu::CompareFunction::Greater, true);
        RenderSpec { depth, ..format.spec(&PROGRAM, "ground_vertex", "ground_fragment") }.depth_only()
    }

    pub fn new(gpu: &Gpu, terrain: &Terrain, instances: &Instances) -> Result<Self> {
        let range = terrain.range();
        let (size, side) = if range[0] == range[1] { (FLAT_SIZE, MAP_SIDE) } else { (terrain.size(), terrain.side()) };
        let square = |side, format, usage| gpu.texture(TextureSpec::new("ground", [side; 2], format, usage));
        let ground = Self {
            size,
            // A quarter of a sample, so that flat triangles follow the bilinear surface that trees stand on.
            cell: (0.25 * size / (side - 1) as f32).min(4.0),
            range,
            heights: square(terrain.side(), TextureFormat::R32Float, TextureUsages::COPY_DST)?,
            canopy: instances.watch_canopy(CANOPY_SIDE, size)?,
            cover: square(CANOPY_SIDE, TextureFormat::R8Unorm, TextureUsages::COPY_DST)?,
            map: square(MAP_SIDE, MAP_FORMAT, TextureUsages::STORAGE_BINDING | TextureUsages::RENDER_ATTACHMENT)?,
            mapped: Cell::new(false),
            detail: upload_image(gpu, &ground_detail())?,
            indices: gpu.buffer_of("ground", &grid_indices(), wgpu::BufferUsages::INDEX)?,
            map_sampler: gpu.linear_sampler([AddressMode::ClampToEdge; 2], MipmapFilterMode::Nearest),
            detail_sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: AddressMode::Repeat,
                address_mode_v: AddressMode::Repeat,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: MipmapFilterMode::Linear,
                anisotropy_clamp: gpu.anisotropy(),
                ..Default::default()
            }),
        };
        gpu.write_level(&ground.heights, 0, bytemuck::cast_slice(terrain.heights()));
        Ok(ground)
    }

    /// Has the next frame work the map out again.
    pub fn remap(&mut self) {
        self.mapped.set(false);
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set("ground_heights", &self.heights).set("canopy_cover", &self.cover);
        bindings.set("ground_map", &self.map).set("ground_map_out", &self.map).set("ground_sampler", &self.map_sampler);
        bindings.set("ground_detail", &self.detail).set("detail_sampler", &self.detail_sampler);
    }

    /// Does nothing unless the terrain, the sun or the canopy has changed.
    pub fn update_map(&self, encoder: &mut wgpu::CommandEncoder, timer: &mut Timer, bindings: &mut Bindings) {
        let patch = self.canopy.borrow_mut().take_changes();
        if let Some(CanopyPatch { corner, size, cover }) = &patch {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(size.x), ..Default::default() };
            let extent = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
            bindings.gpu.queue.write_texture(self.cover.at(0, [corner.x, corner.y, 0]), cover, layout, extent);
        }
        if !self.mapped.replace(true) {
            let (pass, groups) = (&mut timer.compute_pass(encoder, "ground map"), MAP_SIDE.div_ceil(8));
            bindings.compute_with(pass, map_spec()).dispatch_workgroups(groups, groups, 1);
        } else if let Some(patch) = patch {
            self.draw_cover(encoder, bindings, &patch);
        }
    }

    /// Brings a patch of the cover into the map, and leaves the rest of the map as it is.
    fn draw_cover(&self, encoder: &mut wgpu::CommandEncoder, bindings: &mut Bindings, patch: &CanopyPatch) {
        let color_attachments = &[attachment(&self.map.view, false)];
        let pass =
            &mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        let corner = (2 * patch.corner).saturating_sub(UVec2::ONE);
        let size = (2 * (patch.corner + patch.size)).min(UVec2::splat(MAP_SIDE)) - corner;
        pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
        bindings.render(pass, cover_spec()).draw(0..3, 0..1);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, bindings: &mut Bindings, format: RasterFormat) {
        bindings.render(pass, Self::spec(format));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..6 * GROUND_CELLS * GROUND_CELLS, 0, 0..GROUND_GRIDS);
    }
}
