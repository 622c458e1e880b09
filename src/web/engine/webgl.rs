//! The engine for a WebGL host, and what it draws there.

use super::{Engine, array, json};
use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, Encoding, Plane},
    engine::{self, Asset},
    model::AlphaMode,
    scene::{Camera, Lens, Representation},
    webgl::{self, Context, Table, Textures},
};
use glam::DMat4;
use wasm_bindgen::prelude::*;

pub type Backend = engine::WebGl;

type Caught<T> = std::result::Result<T, JsValue>;

// An exception that crossed wasm would leave the engine borrowed, so every import catches.
#[wasm_bindgen]
extern "C" {
    /// `js/hosts/webgl/textures.js`. Its calls that make a texture return whether there was room.
    pub type HostTextures;
    #[wasm_bindgen(method, getter, js_name = hasBc7)]
    fn reads_bc7(this: &HostTextures) -> bool;
    #[wasm_bindgen(method, catch, js_name = makeTable)]
    fn new_table(this: &HostTextures, table: u32, width: u32, rows: u32) -> Caught<bool>;
    #[wasm_bindgen(method, catch, js_name = writeTable)]
    fn fill_table(this: &HostTextures, table: u32, x: u32, y: u32, width: u32, words: &[u32]) -> Caught<()>;
    #[wasm_bindgen(method, catch, js_name = makePages)]
    fn new_pages(this: &HostTextures, plane: u32, bc7: bool, side: u32, levels: u32, pages: u32) -> Caught<bool>;
    #[wasm_bindgen(method, catch, js_name = writePage)]
    fn fill_page(
        this: &HostTextures,
        plane: u32,
        level: u32,
        page: u32,
        y: u32,
        rows: u32,
        texels: &[u8],
    ) -> Caught<()>;
}

fn host_error(thrown: JsValue) -> Error {
    Error::new(ErrorCode::Gpu, format!("A WebGL call failed: {thrown:?}"))
}

fn had_room(made: Caught<bool>) -> Result<()> {
    let message = "WebGL has no room for a texture. Remove instances, or dispose of assets.";
    made.map_err(host_error)?.then_some(()).ok_or_else(|| Error::new(ErrorCode::OutOfMemory, message))
}

impl Textures for HostTextures {
    fn has_bc7(&self) -> bool {
        self.reads_bc7()
    }

    fn make_table(&self, table: Table, rows: u32) -> Result<()> {
        had_room(self.new_table(table as u32, webgl::TABLE_WIDTH, rows))
    }

    fn write_table(&self, table: Table, first_texel: u32, words: &[u32]) -> Result<()> {
        let (x, y) = (first_texel % webgl::TABLE_WIDTH, first_texel / webgl::TABLE_WIDTH);
        self.fill_table(table as u32, x, y, (words.len() as u32 / 4).min(webgl::TABLE_WIDTH), words).map_err(host_error)
    }

    fn make_pages(&self, plane: Plane, encoding: Encoding, side: u32, levels: u32, pages: u32) -> Result<()> {
        had_room(self.new_pages(plane as u32, encoding == Encoding::Bc7, side, levels, pages))
    }

    fn write_page(&self, plane: Plane, level: u32, page: u32, first_row: u32, rows: u32, texels: &[u8]) -> Result<()> {
        self.fill_page(plane as u32, level, page, first_row, rows, texels).map_err(host_error)
    }
}

/// What one context holds.
#[wasm_bindgen]
pub struct Drawing {
    birnam: engine::Engine<Backend>,
    context: Context,
    textures: HostTextures,
}

#[wasm_bindgen]
impl Drawing {
    #[wasm_bindgen(constructor)]
    pub fn new(engine: &Engine, textures: HostTextures) -> Self {
        Self { birnam: engine.0.clone(), context: Context::default(), textures }
    }

    pub fn glsl() -> String {
        webgl::SHARED_GLSL.into()
    }

    pub fn upload(&mut self) -> Result<()> {
        self.birnam.upload_to(&mut self.context, &self.textures)
    }

    /// Uploads what has changed and a camera's list, and returns the numbers that `js/hosts/webgl/painter.js` reads.
    pub fn list(
        &mut self,
        view: &[f64],
        projection: &[f64],
        width: u32,
        height: u32,
        casting: bool,
    ) -> Result<Vec<f64>> {
        let matrix = |name, values| array(name, values).map(|columns| DMat4::from_cols_array(&columns));
        let camera = Camera::Matrices { view: matrix("view", view)?, projection: matrix("projection", projection)? };
        camera.check()?;
        self.upload()?;
        let (lens, mut settings) = (Lens::new(&camera, [width, height]), self.birnam.settings()?);
        if casting {
            settings.representation = Representation::Impostor;
        }
        let draws =
            self.birnam.instances(|instances| self.context.list(instances, &settings, &lens, &self.textures))??;
        let meshes = match settings.representation {
            Representation::Impostor => 0.0,
            Representation::Auto => 1.0,
            Representation::Mesh => 2.0,
        };
        let mut numbers = [lens.eye, lens.forward, self.birnam.wind()?.as_dvec3()].map(<[f64; 3]>::from).concat();
        numbers.extend([lens.pixel_width().x, lens.pixel_width().y, settings.mesh_switch.into(), meshes]);
        numbers.extend(draws.drawn.map(f64::from));
        numbers.extend([draws.cards, draws.splats].iter().flat_map(|draw| [draw.first, draw.count]).map(f64::from));
        numbers.extend(
            draws.meshes.iter().flat_map(|&(asset, level, draw)| [asset, level, draw.first, draw.count]).map(f64::from),
        );
        Ok(numbers)
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn empty() -> Self {
        Self(Default::default())
    }

    /// From a file, or from the renderer's `packAsset`.
    #[wasm_bindgen(js_name = openAsset)]
    pub fn open_asset(&self, bytes: &[u8], packed: bool) -> Result<u32> {
        let data = if packed { AssetData::from_bytes(bytes)? } else { AssetData::from_glb(bytes)? };
        webgl::check_drawable(&data)?;
        Ok(self.0.load_asset(data)?.0)
    }

    /// For each part: its material as JSON, its vertices, each level's indices, each texture's width and texels, and
    /// whether the first of those has had its cutoff moved to one half.
    #[wasm_bindgen(
        js_name = partsOf,
        unchecked_return_type = "[string, Float32Array, Uint32Array[], ([number, Uint8Array] | undefined)[], boolean][]"
    )]
    pub fn parts_of(&self, asset: u32) -> Result<Vec<JsValue>> {
        let data = self.0.asset_data(Asset(asset))?;
        let Some(model) = &data.model else { return Ok(Vec::new()) };
        let list = |items: Vec<JsValue>| JsValue::from(items);
        let parts = model.parts().iter().map(|part| {
            let material = &part.material;
            let even = material.base_color_texture.is_some() && part.vertices.iter().all(|it| it.color[3] == u16::MAX);
            let cutoff = match material.alpha {
                AlphaMode::Mask(cutoff) if even => Some(cutoff / material.base_color.w),
                _ => None,
            };
            let images = material.textures().into_iter().enumerate().map(|(slot, texture)| {
                let Some(image) = texture.map(|texture| &model.images()[texture.image]) else {
                    return JsValue::UNDEFINED;
                };
                let masked = cutoff.filter(|_| slot == 0).map(|cutoff| webgl::masked_texels(image, cutoff));
                list(vec![image.width.into(), masked.unwrap_or_else(|| image.rgba.clone()).into()])
            });
            let levels = (0..model.level_errors().count()).map(|level| part.level(level).to_vec().into());
            let (text, vertices) = (json::write(material), webgl::flat_vertices(part));
            list(vec![
                text.into(),
                vertices.into(),
                list(levels.collect()),
                list(images.collect()),
                cutoff.is_some().into(),
            ])
        });
        Ok(parts.collect())
    }

    pub fn count(&self) -> Result<usize> {
        self.0.instances(|instances| instances.len())
    }

    /// It rises with every edit.
    pub fn revision(&self) -> Result<f64> {
        self.0.instances(|instances| instances.revision() as f64)
    }

    #[wasm_bindgen(js_name = idAt)]
    pub fn id_at(&self, slot: u32) -> Result<Option<u32>> {
        self.0.instances(|instances| instances.id_at(slot))
    }
}
