//! Cameras, frames and what is read back from them.

use super::{Engine, FeedHandle, array, device::wrap, json, promise};
use crate::{
    Result,
    engine::{Hit, PickTarget, SnapshotNeed, View},
    scene::Camera,
    webgpu::render::{Output, Shading, Target},
};
use glam::{DMat4, DVec3};
use js_sys::{Object, Promise};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Picture<T> {
    width: u32,
    height: u32,
    output: T,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum SnapshotOutput {
    Color,
    Albedo,
}

#[wasm_bindgen]
pub struct SnapshotHandle {
    need: SnapshotNeed,
    size: [u32; 2],
    shading: Option<Shading>,
}

/// With neither an id nor a cover and its asset, it is the ground.
#[derive(Default, Serialize)]
struct Answer {
    position: DVec3,
    base: DVec3,
    id: Option<u32>,
    cover: Option<[u32; 2]>,
    cell: [i32; 2],
}

impl From<Hit> for Answer {
    fn from(Hit { target, position, base }: Hit) -> Self {
        let ground = Self { position, base, ..Self::default() };
        match target {
            PickTarget::Instance(id) => Self { id: Some(id), ..ground },
            PickTarget::Cover { cover, cell, asset } => {
                Self { cover: Some([cover.0, asset.0]), cell: cell.into(), ..ground }
            }
            PickTarget::Ground => ground,
        }
    }
}

#[wasm_bindgen]
impl FeedHandle {
    pub fn follow(&self, view: u32) -> Result<()> {
        self.feed.follow(View(view))
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = createView)]
    pub fn create_view(&self) -> Result<u32> {
        Ok(self.0.create_view()?.0)
    }

    #[wasm_bindgen(js_name = disposeView)]
    pub fn dispose_view(&self, view: u32) {
        self.0.dispose_view(View(view));
    }

    #[wasm_bindgen(js_name = setLook)]
    pub fn set_look(&self, view: u32, position: &[f64], target: &[f64], up: &[f64], fov_y: f64) -> Result<()> {
        let vector = |name, values| array(name, values).map(DVec3::from_array);
        let (position, target, up) = (vector("position", position)?, vector("target", target)?, vector("up", up)?);
        self.0.set_camera(View(view), Camera::Look { position, target, up: Some(up), fov_y })
    }

    #[wasm_bindgen(js_name = setMatrices)]
    pub fn set_matrices(&self, id: u32, view: &[f64], projection: &[f64]) -> Result<()> {
        let matrix = |name, values| array(name, values).map(|columns| DMat4::from_cols_array(&columns));
        let camera = Camera::Matrices { view: matrix("view", view)?, projection: matrix("projection", projection)? };
        self.0.set_camera(View(id), camera)
    }

    pub fn render(
        &self,
        view: u32,
        color: Option<Object>,
        depth: Option<Object>,
        viewport: Option<Vec<u32>>,
    ) -> Result<()> {
        let gpu = self.0.gpu()?;
        let color = color.map(|texture| wrap(texture, &gpu, "color")).transpose()?;
        let depth = depth.map(|texture| wrap(texture, &gpu, "depth")).transpose()?;
        let viewport = viewport.map(|values| array("viewport", &values)).transpose()?;
        self.0.render(View(view), Target { color: color.as_ref(), depth: depth.as_ref(), viewport })
    }

    /// In the order that `Birnam::render_layer` lists.
    #[wasm_bindgen(js_name = renderLayer, unchecked_return_type = "GPUTexture[]")]
    pub fn render_layer(&self, view: u32, options: &str, repeat: bool) -> Result<Vec<JsValue>> {
        let Picture::<Output> { width, height, output } = json::read(options)?;
        if repeat {
            self.0.repeat_frame(View(view))?;
        }
        let layer = self.0.render_layer(View(view), [width, height], output)?;
        Ok(layer.iter().map(|texture| texture.as_webgpu().cloned().into()).collect())
    }

    #[wasm_bindgen(js_name = lacksMeshes)]
    pub fn lacks_meshes(&self, view: u32) -> Result<bool> {
        self.0.lacks_meshes(View(view))
    }

    /// The details that it needs count as needed until it is freed.
    #[wasm_bindgen(js_name = planSnapshot)]
    pub fn plan_snapshot(&self, view: u32, options: &str) -> Result<SnapshotHandle> {
        let Picture::<SnapshotOutput> { width, height, output } = json::read(options)?;
        let (size, shading) = ([width, height], (output == SnapshotOutput::Albedo).then_some(Shading::Albedo));
        Ok(SnapshotHandle { need: self.0.expect_snapshot(View(view), size)?, size, shading })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn snapshot(&self, planned: &SnapshotHandle) -> Result<Promise> {
        let picture = self.0.snapshot_from(planned.need.camera, planned.size, planned.shading)?;
        Ok(promise(async { Ok(picture.await?.rgba) }))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn pick(&self, view: u32, x: f64, y: f64) -> Promise {
        let birnam = self.0.clone();
        promise(async move { Ok(json::write(&birnam.hit(View(view), x, y).await?.map(Answer::from))) })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn stats(&self, view: u32) -> Result<Promise> {
        let stats = self.0.stats(View(view))?;
        Ok(promise(async { Ok(json::write(&stats.await?)) }))
    }
}
