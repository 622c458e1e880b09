//! The worker's jobs that make a model from typed arrays or an image.

use super::json;
use crate::{
    Error, Result,
    model::scene_graph::{Geometry, InstanceList, SceneGraph},
    model::{Image, ImportOptions, Material, MaterialOptions, Model, Part, Vertex, limits},
};
use glam::Vec3;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type HostPart;
    #[wasm_bindgen(method, getter)]
    fn positions(this: &HostPart) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn normals(this: &HostPart) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn uvs(this: &HostPart) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter, js_name = secondUvs)]
    fn second_uvs(this: &HostPart) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn colors(this: &HostPart) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn indices(this: &HostPart) -> Option<Vec<u32>>;
    /// As JSON.
    #[wasm_bindgen(method, getter)]
    fn material(this: &HostPart) -> String;

    pub type HostInstances;
    #[wasm_bindgen(method, getter)]
    fn matrices(this: &HostInstances) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn tints(this: &HostInstances) -> Option<Vec<f32>>;

    pub type HostImage;
    #[wasm_bindgen(method, getter)]
    fn width(this: &HostImage) -> u32;
    #[wasm_bindgen(method, getter)]
    fn height(this: &HostImage) -> u32;
    #[wasm_bindgen(method, getter)]
    fn data(this: &HostImage) -> Vec<u8>;

    pub type PackedOptions;
    #[wasm_bindgen(method, getter)]
    fn json(this: &PackedOptions) -> String;
    #[wasm_bindgen(method, getter)]
    fn images(this: &PackedOptions) -> Vec<HostImage>;
}

impl PackedOptions {
    pub fn read(&self) -> Result<ImportOptions> {
        Ok(ImportOptions { images: self.images().iter().map(HostImage::read).collect(), ..json::read(&self.json())? })
    }
}

impl HostImage {
    pub fn read(&self) -> Image {
        Image { width: self.width(), height: self.height(), rgba: self.data() }
    }
}

impl HostPart {
    fn vertices(&self) -> Result<Vec<Vertex>> {
        let positions = self.positions();
        let count = positions.len() / 3;
        limits::VERTICES.check(count as u64)?;
        let attribute = |name, given: Option<Vec<f32>>, sizes: &[usize], rule| match given {
            Some(values) if sizes.iter().all(|size| size * count != values.len()) => Err(Error::argument(
                name,
                format_args!("must hold {rule} numbers for each vertex, not {} for {count}", values.len()),
            )),
            Some(values) if !values.iter().all(|value| value.is_finite()) => {
                Err(Error::argument(name, "must be finite"))
            }
            given => Ok(given.unwrap_or_default()),
        };
        let positions = attribute("positions", Some(positions), &[3], "3")?;
        let normals = attribute("normals", self.normals(), &[3], "3")?;
        let uv_sets = [attribute("uvs", self.uvs(), &[2], "2")?, attribute("secondUvs", self.second_uvs(), &[2], "2")?];
        let colors = attribute("colors", self.colors(), &[3, 4], "3 or 4")?;
        let channels = colors.len() / count.max(1);
        let vertex = |(index, &position): (usize, &[f32; 3])| {
            let normal = normals.as_chunks().0.get(index).map_or(Vec3::Y, |&normal| Vec3::from(normal));
            let mut vertex = Vertex::new(position.into(), normal.normalize_or(Vec3::Y), [0.0; 2]);
            vertex.uv = uv_sets.each_ref().map(|set| set.as_chunks().0.get(index).copied().unwrap_or_default());
            for (stored, given) in vertex.color.iter_mut().zip(&colors[index * channels..][..channels]) {
                *stored = (given * f32::from(u16::MAX)).round() as u16;
            }
            vertex
        };
        Ok(positions.as_chunks().0.iter().enumerate().map(vertex).collect())
    }

    fn read(&self) -> Result<Part> {
        let mut material = Material::default();
        json::read::<MaterialOptions>(&self.material())?.apply(&mut material, 0);
        let (vertices, given) = (self.vertices()?, self.indices());
        let name = if given.is_some() { "indices" } else { "positions" };
        let indices = given.unwrap_or_else(|| (0..vertices.len() as u32).collect());
        if !indices.len().is_multiple_of(3) {
            return Err(Error::argument(name, "must hold whole triangles"));
        }
        if indices.iter().any(|&index| index as usize >= vertices.len()) {
            return Err(Error::argument("indices", format_args!("must be below {}, the vertex count", vertices.len())));
        }
        let part = Part { material, vertices, indices, simplified: Vec::new() };
        if self.normals().is_none() { faceted(part) } else { Ok(part) }
    }
}

/// Gives each triangle corners of its own, with its own normal, as glTF does for a mesh without any.
fn faceted(part: Part) -> Result<Part> {
    limits::VERTICES.check(part.indices.len() as u64)?;
    let facet = |triangle: &[u32; 3]| {
        let corners = triangle.map(|index| part.vertices[index as usize]);
        let [a, b, c] = corners.map(|corner| corner.position);
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        corners.map(|corner| Vertex { normal, ..corner })
    };
    let vertices: Vec<_> = part.indices.as_chunks().0.iter().flat_map(facet).collect();
    Ok(Part { indices: (0..vertices.len() as u32).collect(), vertices, ..part })
}

/// Returns the bytes of the model.
#[wasm_bindgen(js_name = buildModel)]
pub fn build_model(parts: Vec<HostPart>, images: Vec<HostImage>) -> Result<Vec<u8>> {
    limits::MATERIALS.check(parts.len() as u64)?;
    let parts = parts.iter().map(HostPart::read).collect::<Result<_>>()?;
    let images = images.iter().map(HostImage::read).collect();
    let model = Model::new(parts, images)?;
    limits::TRIANGLES.check(model.triangles() as u64)?;
    Ok(model.prepared().to_bytes())
}

/// Returns the bytes of the model that importing makes of a host's object. `js/core/scene-graph.js` describes it.
#[wasm_bindgen(js_name = importModel)]
pub fn import_model(
    graph: &str,
    geometries: Vec<HostPart>,
    instances: Vec<HostInstances>,
    images: Vec<HostImage>,
    options: &PackedOptions,
) -> Result<Vec<u8>> {
    let geometry = |part: &HostPart| Ok(Geometry { vertices: part.vertices()?, indices: part.indices() });
    let geometries = geometries.iter().map(geometry).collect::<Result<Vec<_>>>()?;
    let list = |it: &HostInstances| InstanceList { matrices: it.matrices(), tints: it.tints().unwrap_or_default() };
    let (instances, images) =
        (Vec::from_iter(instances.iter().map(list)), images.iter().map(HostImage::read).collect());
    Ok(json::read::<SceneGraph>(graph)?.import(&geometries, &instances, images, options.read()?)?.to_bytes())
}

/// Returns the bytes of a model of one quad.
#[wasm_bindgen(js_name = buildPicture)]
pub fn build_picture(image: &HostImage, options: &str) -> Result<Vec<u8>> {
    Ok(Model::from_image(image.read(), &json::read(options)?)?.to_bytes())
}
