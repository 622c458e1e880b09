//! The terrain: its heights, the map that shading reads, and the grids that draw it.

use super::textures::RasterFormat;
use crate::{
    Result,
    scene::{Canopy, CanopyPatch, Instances, Lens, Terrain, ground_detail},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PipelineSpec, RenderSpec, Texture, TextureSpec, Timer, attachment, depth_test,
        shaders::{
            derive,
            ground::{self, MOST_REACH},
            ground_cover, ground_map,
        },
    },
    webgpu::mesh::{image_pipelines, upload_color, upload_image},
};
use glam::{DVec2, UVec2, Vec2};
use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};
use wgpu::{AddressMode, MipmapFilterMode, TextureFormat, TextureUsages};

/// Enough for the last to reach some 50 km, and under covers or around a terrain with edges, 400.
const GROUND_GRIDS: u32 = 10;
const FAR_GRIDS: u32 = 13;
const LEAST_REACH: u32 = 48;
const MAP_SIDE: u32 = 1025;
/// `shaders/shared/canopy.wgsl` relies on the map having a texel between each two of these.
pub const CANOPY_SIDE: u32 = MAP_SIDE.div_ceil(2);
const MAP_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// How much of a level ground the map covers, in metres. It is mirrored beyond.
const FLAT_SIZE: f64 = 8192.0;

pub struct Ground {
    pub size: Vec2,
    pub center: Vec2,
    pub is_mirrored: bool,
    pub color: Option<Texture>,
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

/// A cell is then up to about 16 pixels wide, whatever the frame. Wider ones would cut the peaks from under their trees.
pub fn grid_reach(lens: &Lens) -> u32 {
    let wanted = if lens.perspective { 0.12 / lens.pixel_width().y } else { 0.0 };
    (wanted as u32).clamp(LEAST_REACH, MOST_REACH).next_multiple_of(4)
}

/// Cells in square rings from the middle outwards, so that any grid, or any band of one, is a run of them.
fn grid_indices() -> Vec<u16> {
    let middle = MOST_REACH as u16;
    let rings = (0..middle).flat_map(|ring| {
        let (low, high) = (middle - 1 - ring, middle + ring);
        let sides = [(low, low, 1, 0), (high, low, 0, 1), (low + 1, high, 1, 0), (low, low + 1, 0, 1)];
        sides.into_iter().flat_map(move |(x, z, dx, dz)| (0..high - low).map(move |i| (z + dz * i) << 8 | (x + dx * i)))
    });
    rings.flat_map(|corner| [0, 256, 257, 0, 257, 1].map(|step| corner + step)).collect()
}

fn map_spec() -> PipelineSpec {
    PipelineSpec::from(&ground_map::MAP_GROUND)
}

fn canopy_spec() -> PipelineSpec {
    PipelineSpec::from(&derive::MAP_CANOPY)
}

fn cover_spec() -> RenderSpec {
    let mut spec = RenderSpec::new(&ground_cover::COVER_VERTEX, &ground_cover::COVER_FRAGMENT, &[MAP_FORMAT]);
    spec.targets.iter_mut().flatten().for_each(|target| target.write_mask = wgpu::ColorWrites::ALPHA);
    spec
}

/// A little more than the memory that a terrain takes.
pub fn ground_bytes(terrain: &Terrain) -> u64 {
    // The detail, its levels and the indices.
    const REST: u64 = 2 << 20;
    // A picture's levels are at most as large as it is.
    let own = 4 * terrain.heights().len() + terrain.color().map_or(0, |image| 2 * image.rgba.len());
    own as u64 + u64::from(CANOPY_SIDE.pow(2) + 8 * MAP_SIDE.pow(2)) + REST
}

impl Ground {
    /// Those that `new` runs.
    pub fn upload_pipelines() -> Vec<PipelineSpec> {
        image_pipelines()
    }

    /// Those that `update_map` runs.
    pub fn map_pipelines(covers: bool) -> Vec<PipelineSpec> {
        [map_spec(), cover_spec().into()].into_iter().chain(covers.then(canopy_spec)).collect()
    }

    pub fn spec(format: RasterFormat, is_mirrored: bool) -> RenderSpec {
        let fragment = if is_mirrored { &ground::GROUND_FRAGMENT } else { &ground::BOUNDED_FRAGMENT };
        let depth = depth_test(RasterFormat::DEPTH, wgpu::CompareFunction::Greater, true);
        RenderSpec { depth, ..format.spec(&ground::GROUND_VERTEX, fragment) }.depth_only()
    }

    pub fn new(gpu: &Gpu, terrain: &Terrain, instances: &Instances) -> Result<Self> {
        let (raster, range) = (terrain.raster(), terrain.range());
        let is_plane = range[0] == range[1] && raster.is_mirrored() && terrain.color().is_none();
        let (size, samples) = if is_plane {
            (DVec2::splat(FLAT_SIZE), UVec2::splat(MAP_SIDE))
        } else {
            (raster.size(), raster.samples())
        };
        let heights =
            TextureSpec::new("ground", raster.samples().into(), TextureFormat::R32Float, TextureUsages::COPY_DST);
        let square = |side, format, usage| gpu.texture(TextureSpec::new("ground", [side; 2], format, usage));
        let ground = Self {
            size: size.as_vec2(),
            center: raster.center().as_vec2(),
            is_mirrored: raster.is_mirrored(),
            color: terrain.color().map(|image| upload_color(gpu, image)).transpose()?,
            // A quarter of a sample, so that flat triangles follow the bilinear surface that trees stand on.
            cell: (0.25 * size.as_vec2() / (samples - 1).as_vec2()).min_element().min(4.0),
            range,
            heights: gpu.texture(heights)?,
            canopy: instances.watch_canopy_over(CANOPY_SIDE, raster.center(), size)?,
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
    pub fn remap(&self) {
        self.mapped.set(false);
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(slot::GROUND_HEIGHTS, &self.heights).set(slot::CANOPY_COVER, &self.cover);
        bindings
            .set(slot::GROUND_MAP, &self.map)
            .set(slot::GROUND_MAP_OUT, &self.map)
            .set(slot::GROUND_SAMPLER, &self.map_sampler);
        bindings.set(slot::GROUND_DETAIL, &self.detail).set(slot::DETAIL_SAMPLER, &self.detail_sampler);
    }

    /// Does nothing unless the terrain, the sun or the canopy has changed.
    pub fn update_map(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        timer: &mut Timer,
        bindings: &mut Bindings,
        covers: bool,
    ) {
        let patch = self.canopy.borrow_mut().take_changes();
        if let Some(CanopyPatch { corner, size, cover }) = &patch {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(size.x), ..Default::default() };
            let extent = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
            bindings.gpu.queue.write_texture(self.cover.at(0, [corner.x, corner.y, 0]), cover, layout, extent);
        }
        if !self.mapped.replace(true) {
            let (pass, groups) = (&mut timer.compute_pass(encoder, "ground map"), MAP_SIDE.div_ceil(8));
            if covers {
                let groups = CANOPY_SIDE.div_ceil(8);
                bindings.compute(pass, canopy_spec()).dispatch_workgroups(groups, groups, 1);
            }
            bindings.compute(pass, map_spec()).dispatch_workgroups(groups, groups, 1);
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

    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        bindings: &mut Bindings,
        format: RasterFormat,
        covers: bool,
        reach: u32,
    ) {
        bindings.render(pass, Self::spec(format, self.is_mirrored));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        // A finer grid hides all but the brink of the middle of the next.
        let within = |reach: u32| 24 * reach * reach;
        let grids = if covers || !self.is_mirrored { FAR_GRIDS } else { GROUND_GRIDS };
        pass.draw_indexed(0..within(reach), 0, 0..1);
        pass.draw_indexed(within(reach / 2 - 3)..within(reach), 0, 1..grids);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_grid_is_a_run_of_the_indices_with_each_cell_once() {
        let indices = grid_indices();
        for reach in [1, LEAST_REACH, MOST_REACH] {
            let mut corners: Vec<_> = indices[..(24 * reach * reach) as usize].iter().step_by(6).copied().collect();
            corners.sort_unstable();
            let side = || (MOST_REACH - reach) as u16..(MOST_REACH + reach) as u16;
            assert!(corners.into_iter().eq(side().flat_map(|z| side().map(move |x| z << 8 | x))), "{reach}");
        }
    }
}
