//! The WebGL engine for `js/webgl/`.

use super::{Engine, array, feed::FeedHandle, json};
use crate::{
    Error, ErrorCode, Result,
    asset::Encoding,
    engine::{self, Asset},
    rules::SLOT_BITS,
    scene::{Aabb, Camera, CoverId, CoverInstance, Lens},
    webgl::{self, DrawableSpec, Gl, TerrainFan, TextureSpec, View},
};
use glam::{DMat4, DVec3, Vec2};
use wasm_bindgen::prelude::*;

pub type Backend = engine::WebGl;

type Caught<T> = std::result::Result<T, JsValue>;

// An exception that crossed wasm would leave the engine borrowed, so every import catches.
#[wasm_bindgen]
extern "C" {
    /// `js/webgl/device.js`. A call that creates something returns 0 if there is no room for it.
    pub type HostDevice;
    #[wasm_bindgen(method, getter, catch, js_name = compression)]
    fn js_compression(this: &HostDevice) -> Caught<String>;
    #[wasm_bindgen(method, catch, js_name = createTexture)]
    fn js_create_texture(this: &HostDevice, spec: &str) -> Caught<u32>;
    #[wasm_bindgen(method, catch, js_name = writeTexture)]
    fn js_write_texture(this: &HostDevice, texture: u32, region: &[u32], texels: &[u8]) -> Caught<()>;
    #[wasm_bindgen(method, catch, js_name = createBuffer)]
    fn js_create_buffer(this: &HostDevice, holds_indices: bool, bytes: &[u8]) -> Caught<u32>;
    #[wasm_bindgen(method, catch, js_name = createDrawable)]
    fn js_create_drawable(this: &HostDevice, spec: &str) -> Caught<u32>;
    #[wasm_bindgen(method, catch, js_name = delete)]
    fn js_delete(this: &HostDevice, object: u32) -> Caught<()>;
}

fn host_error(thrown: JsValue) -> Error {
    Error::new(ErrorCode::Gpu, format!("A WebGL call failed: {thrown:?}"))
}

fn created(object: Caught<u32>) -> Result<u32> {
    let message = "WebGL has no room for a texture or a buffer. Remove instances, or dispose of assets.";
    Some(object.map_err(host_error)?).filter(|&id| id > 0).ok_or_else(|| Error::new(ErrorCode::OutOfMemory, message))
}

impl Gl for HostDevice {
    fn compression(&self) -> Encoding {
        match self.js_compression().as_deref() {
            Ok("bc7") => Encoding::Bc7,
            Ok("astc") => Encoding::Astc,
            _ => Encoding::Rgba8,
        }
    }

    fn create_texture(&self, spec: &TextureSpec) -> Result<u32> {
        created(self.js_create_texture(&json::write(spec)))
    }

    fn write_texture(&self, texture: u32, region: [u32; 6], texels: &[u8]) -> Result<()> {
        self.js_write_texture(texture, &region, texels).map_err(host_error)
    }

    fn create_buffer(&self, holds_indices: bool, bytes: &[u8]) -> Result<u32> {
        created(self.js_create_buffer(holds_indices, bytes))
    }

    fn create_drawable(&self, spec: &DrawableSpec) -> Result<u32> {
        created(self.js_create_drawable(&json::write(spec)))
    }

    fn delete(&self, object: u32) {
        // The browser collects an object that could not be deleted.
        self.js_delete(object).ok();
    }
}

/// The declarations and the `main` of an entry point in `shaders/webgl/`.
#[wasm_bindgen]
pub fn glsl(program: &str, entry: &str, for_map: Option<bool>) -> Vec<String> {
    webgl::glsl(program, entry, for_map == Some(true)).map(Vec::from).unwrap_or_default()
}

#[wasm_bindgen]
impl FeedHandle {
    /// It is called just after that view's frame.
    pub fn follow(&self, _view: u32) -> Result<()> {
        self.feed.follow_last_frame()
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(max_gpu_bytes: f64) -> Self {
        Self(engine::Engine::with_budget(max_gpu_bytes as u64))
    }

    #[wasm_bindgen(js_name = setContext)]
    pub fn set_context(&self, device: Option<HostDevice>) -> Result<()> {
        self.0.set_context(device.map(|device| Box::new(device) as _))
    }

    /// A [`webgl::Frame`] as JSON. `matrices` holds `splitCamera`'s view and projection, and then the host's own.
    #[allow(clippy::too_many_arguments)]
    pub fn frame(
        &self,
        matrices: &[f64],
        width: u32,
        height: u32,
        pass: &str,
        camera_id: u32,
        earlier_passes: u32,
        allows_prepass: bool,
        draws_far_field: bool,
        min_pixels: f32,
    ) -> Result<String> {
        let numbers: [f64; 64] = array("matrices", matrices)?;
        let [view, projection, host_view, host_projection] =
            [0, 16, 32, 48].map(|at| DMat4::from_cols_slice(&numbers[at..]));
        let camera = Camera::Matrices { view, projection };
        camera.check()?;
        let (lens, host_matrices) = (Lens::new(&camera, [width, height]), [host_view, host_projection]);
        let view = View {
            lens,
            host_matrices,
            pass: json::read(pass)?,
            camera: camera_id,
            earlier_passes,
            allows_prepass,
            draws_far_field,
            min_pixels,
        };
        Ok(json::write(&self.0.frame(&view)?))
    }

    /// `bounds` is a box's first corner and its last, or empty.
    pub fn invalidate(&self, bounds: &[f64]) -> Result<()> {
        let corner = |at| DVec3::from_slice(&bounds[at..]);
        self.0.invalidate((bounds.len() == 6).then(|| Aabb { min: corner(0), max: corner(3) }))
    }

    /// `fan` is the eye, the middle ray's x and z, and the half width of a [`TerrainFan`]. Without heights, nothing is hidden.
    #[wasm_bindgen(js_name = setOccludingTerrain)]
    pub fn set_occluding_terrain(&self, fan: &[f64], distances: Vec<f32>, heights: Vec<f32>) -> Result<()> {
        if heights.is_empty() {
            return self.0.set_occluding_terrain(None);
        }
        let [x, y, z, east, south, half_width] = array("fan", fan)?;
        let ahead = Vec2::new(east as f32, south as f32);
        self.0.set_occluding_terrain(Some(TerrainFan::new(
            DVec3::new(x, y, z),
            ahead,
            half_width as f32,
            distances,
            heights,
        )?))
    }

    /// The instances, the GPU bytes, and the meshes, cards and splats of the last colour pass.
    pub fn stats(&self) -> Result<Vec<f64>> {
        let (bytes, drawn) = self.0.usage()?;
        Ok([self.0.instances(|instances| instances.len())? as f64, bytes as f64]
            .into_iter()
            .chain(drawn.map(f64::from))
            .collect())
    }

    /// It changes whenever a slot may have become another instance's.
    pub fn revision(&self) -> Result<f64> {
        Ok(self.0.slot_revision()? as f64)
    }

    /// The position of the instance in a slot, and then its id, or its cover, asset and cell. It is empty if there is none.
    #[wasm_bindgen(js_name = instanceAt)]
    pub fn instance_at(&self, slot: u32) -> Result<Vec<f64>> {
        if slot > SLOT_BITS {
            let numbers = |(cover, it): (CoverId, CoverInstance<Asset>)| {
                let CoverInstance { position: at, asset, cell, .. } = it;
                vec![at.x, at.y, at.z, cover.0.into(), asset.0.into(), cell.x.into(), cell.y.into()]
            };
            return Ok(self.0.planted_at(slot)?.map_or(Vec::new(), numbers));
        }
        let found = self
            .0
            .instances(|instances| instances.id_at(slot).and_then(|id| Some((id, instances.position_of(id)?))))?;
        Ok(found.map_or(Vec::new(), |(id, at)| vec![at.x, at.y, at.z, id.into()]))
    }
}
