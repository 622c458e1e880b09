//! The terrain: its heights, the map that shading reads, and the grids that draw it.

use crate::{
    Result,
    scene::{Aabb, Canopy, CanopyPatch, Instances, Lens, Terrain, ground_detail},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PipelineSpec, RenderSpec, Texture, TextureSpec, Timer, attachment,
        shaders::{
            derive,
            ground::{PATCH_CELLS, PATCH_REACH},
            ground_cover, ground_map, resolve_color,
        },
    },
    webgpu::mesh::{image_pipelines, upload_color, upload_image},
};
use glam::{DVec2, DVec3, UVec2, dvec3};
use std::{
    cell::{Cell, RefCell},
    ops::{Range, RangeInclusive},
    rc::Rc,
};
use wgpu::{AddressMode, MipmapFilterMode, TextureFormat, TextureUsages};

/// Enough for the last to reach some 50 km, and under covers or around a terrain with edges, 400.
const GROUND_GRIDS: u32 = 10;
const FAR_GRIDS: u32 = 13;
/// How many cells a grid has from its middle to its rim.
const REACH: RangeInclusive<u32> = 48..=124;
const MAP_SIDE: u32 = resolve_color::GROUND_MAP_SIDE;
/// `shaders/shared/canopy.wgsl` relies on the map having a texel between each two of these.
pub const CANOPY_SIDE: u32 = MAP_SIDE.div_ceil(2);
const MAP_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// How much of a level ground the map covers, in metres. It is mirrored beyond.
const FLAT_SIZE: f64 = 8192.0;

pub struct Ground {
    pub size: DVec2,
    pub center: DVec2,
    pub is_mirrored: bool,
    pub color: Option<Texture>,
    /// The width of the finest grid's cells.
    pub cell: f32,
    pub range: [f32; 2],
    pub terrain: Terrain,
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
    (wanted as u32).clamp(*REACH.start(), *REACH.end()).next_multiple_of(4)
}

/// The cells of one patch. An index has a byte for each axis.
fn patch_indices() -> Vec<u16> {
    let side = || 0..PATCH_CELLS as u16;
    let corners = side().flat_map(|z| side().map(move |x| z << 8 | x));
    corners.flat_map(|corner| [0, 256, 257, 0, 257, 1].map(|step| corner + step)).collect()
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
    // The detail texture, its mips and the indices.
    const REST: u64 = 2 << 20;
    // A picture's mips are at most as large as it is.
    let own = 4 * terrain.heights().len() + terrain.color().map_or(0, |image| 2 * image.rgba.len());
    own as u64 + u64::from(CANOPY_SIDE.pow(2) + 8 * MAP_SIDE.pow(2)) + REST
}

impl Ground {
    /// The pipelines that `new` runs.
    pub fn upload_pipelines() -> Vec<PipelineSpec> {
        image_pipelines()
    }

    /// The pipelines that `update_map` runs.
    pub fn map_pipelines(covers: bool) -> Vec<PipelineSpec> {
        [map_spec(), cover_spec().into()].into_iter().chain(covers.then(canopy_spec)).collect()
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
            size,
            center: raster.center(),
            is_mirrored: raster.is_mirrored(),
            color: terrain.color().map(|image| upload_color(gpu, image)).transpose()?,
            // A quarter of a sample, so that flat triangles follow the bilinear surface that trees stand on.
            cell: (0.25 * size.as_vec2() / (samples - 1).as_vec2()).min_element().min(4.0),
            range,
            terrain: terrain.clone(),
            heights: gpu.texture(heights)?,
            canopy: instances.watch_canopy_over(CANOPY_SIDE, raster.center(), size)?,
            cover: square(CANOPY_SIDE, TextureFormat::R8Unorm, TextureUsages::COPY_DST)?,
            map: square(MAP_SIDE, MAP_FORMAT, TextureUsages::STORAGE_BINDING | TextureUsages::RENDER_ATTACHMENT)?,
            mapped: Cell::new(false),
            detail: upload_image(gpu, &ground_detail())?,
            indices: gpu.buffer_of("ground", &patch_indices(), wgpu::BufferUsages::INDEX)?,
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

    /// Marks the map as stale, so that the next frame rebuilds it.
    pub fn remap(&self) {
        self.mapped.set(false);
    }

    /// Whether its map covers any of a rectangle.
    pub fn maps(&self, [low, high]: [DVec2; 2]) -> bool {
        low.cmple(self.center + 0.5 * self.size).all() && high.cmpge(self.center - 0.5 * self.size).all()
    }

    /// An eye's x and z from the ground's centre, as a high and a low part. A mirrored ground repeats, so it is measured
    /// from a nearby repeat.
    pub fn eye_in_ground_space(&self, eye: DVec3) -> [f32; 4] {
        let (mut offset, period) = (DVec2::new(eye.x, eye.z) - self.center, 16.0 * self.size);
        if self.is_mirrored {
            offset -= (offset / period).round() * period;
        }
        let high = offset.as_vec2();
        bytemuck::cast([high, (offset - high.as_dvec2()).as_vec2()])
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

    /// The box around the part that an eye may see.
    pub fn bounds_around(&self, eye: DVec3) -> Aabb {
        let (center, half_size) = match self.is_mirrored {
            true => (DVec2::new(eye.x, eye.z), DVec2::splat(1e6)),
            false => (self.center, 0.5 * self.size),
        };
        let corner = |xz: DVec2, y: f32| dvec3(xz.x, y.into(), xz.y);
        Aabb { min: corner(center - half_size, self.range[0]), max: corner(center + half_size, self.range[1]) }
    }

    /// The box around the ground whose colour follows the instances in `bounds`.
    pub fn bounds_under(&self, bounds: Aabb) -> Aabb {
        let margin = self.size.max_element() / f64::from(CANOPY_SIDE) * dvec3(1.0, 0.0, 1.0);
        let level = |corner: DVec3| corner.with_y(corner.y.clamp(self.range[0].into(), self.range[1].into()));
        Aabb { min: level(bounds.min) - margin, max: level(bounds.max) + margin }
    }

    /// The patches that a lens may see at these distances from its eye, finest first. Each has its x, z and grid as bytes.
    pub fn patches(&self, lens: &Lens, distances: Range<f64>, has_covers: bool) -> Vec<u32> {
        // A grid's centre lies within a cell of the eye, and its vertices move by up to two more.
        const MARGIN_CELLS: f64 = 3.5;
        let (reach, whole) = (f64::from(grid_reach(lens)), self.bounds_around(lens.eye));
        let mut patches = Vec::new();
        for grid in 0..if has_covers || !self.is_mirrored { FAR_GRIDS } else { GROUND_GRIDS } {
            let cell = f64::from(self.cell) * f64::from(1 << grid);
            let is_wanted = |cells: [DVec2; 2]| {
                let corner = |xz: DVec2, y: f64| dvec3(lens.eye.x + xz.x * cell, y, lens.eye.z + xz.y * cell);
                let bounds = Aabb {
                    min: corner(cells[0] - MARGIN_CELLS, whole.min.y),
                    max: corner(cells[1] + MARGIN_CELLS, whole.max.y),
                };
                bounds.nearest_squared(lens.eye) < distances.end.powi(2)
                    && bounds.farthest_squared(lens.eye) > distances.start.powi(2)
                    && bounds.overlaps(whole)
                    && lens.sees(bounds, 1.0)
            };
            let start = |patch: u32| {
                (f64::from(patch * PATCH_CELLS) - f64::from(PATCH_REACH * PATCH_CELLS)).clamp(-reach, reach)
            };
            let side = 0..2 * PATCH_REACH;
            for z in
                side.clone().filter(|&z| is_wanted([DVec2::new(-reach, start(z)), DVec2::new(reach, start(z + 1))]))
            {
                for x in side.clone() {
                    let cells = [DVec2::new(start(x), start(z)), DVec2::new(start(x + 1), start(z + 1))];
                    // A finer grid hides all but the brink of the middle of the next.
                    let is_hidden = grid > 0 && cells[0].abs().max(cells[1].abs()).max_element() <= 0.5 * reach - 3.0;
                    if cells[0].cmplt(cells[1]).all() && !is_hidden && is_wanted(cells) {
                        patches.push(x | z << 8 | grid << 16);
                    }
                }
            }
        }
        patches
    }

    /// Draws a range of the patches that are in the first vertex buffer.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, patches: Range<u32>) {
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..6 * PATCH_CELLS * PATCH_CELLS, 0, patches);
    }
}
