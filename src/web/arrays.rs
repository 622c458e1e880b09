//! The worker's jobs that make a model from typed arrays or an image. `js/arrays.js` has checked the lengths.

use super::json;
use crate::{
    Error, Result,
    model::{AlphaMode, Image, ImageOptions, Material, Model, Part, Texture, Vertex, Wrap, limits},
};
use glam::{Affine2, Vec3, Vec4};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// An array that was left out is empty.
    pub type HostPart;
    #[wasm_bindgen(method, getter)]
    fn positions(this: &HostPart) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn normals(this: &HostPart) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn uvs(this: &HostPart) -> Vec<f32>;
    #[wasm_bindgen(method, getter, js_name = secondUvs)]
    fn second_uvs(this: &HostPart) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn colors(this: &HostPart) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn indices(this: &HostPart) -> Vec<u32>;
    /// As JSON.
    #[wasm_bindgen(method, getter)]
    fn material(this: &HostPart) -> String;

    pub type HostImage;
    #[wasm_bindgen(method, getter)]
    fn width(this: &HostImage) -> u32;
    #[wasm_bindgen(method, getter)]
    fn height(this: &HostImage) -> u32;
    #[wasm_bindgen(method, getter)]
    fn data(this: &HostImage) -> Vec<u8>;
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Alpha {
    #[default]
    Opaque,
    Mask,
    Blend,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Edge {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct TextureOptions {
    image: usize,
    second_uv: bool,
    transform: Option<[f32; 6]>,
    wrap: [Edge; 2],
    nearest: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct MaterialOptions {
    base_color: Option<[f32; 4]>,
    metallic: f32,
    roughness: Option<f32>,
    emission: [f32; 3],
    translucency: f32,
    normal_scale: Option<f32>,
    occlusion_strength: Option<f32>,
    alpha_mode: Alpha,
    alpha_cutoff: Option<f32>,
    double_sided: bool,
    unlit: bool,
    base_color_texture: Option<TextureOptions>,
    metal_rough_texture: Option<TextureOptions>,
    normal_texture: Option<TextureOptions>,
    occlusion_texture: Option<TextureOptions>,
    emission_texture: Option<TextureOptions>,
}

impl From<TextureOptions> for Texture {
    fn from(TextureOptions { image, second_uv, transform, wrap, nearest }: TextureOptions) -> Self {
        let wrap = wrap.map(|edge| match edge {
            Edge::Repeat => Wrap::Repeat,
            Edge::Mirror => Wrap::Mirror,
            Edge::Clamp => Wrap::Clamp,
        });
        let transform = transform.as_ref().map_or(Affine2::IDENTITY, Affine2::from_cols_array);
        Self { image, second_uv, transform, wrap, nearest }
    }
}

impl From<MaterialOptions> for Material {
    fn from(options: MaterialOptions) -> Self {
        let share = |value: Option<f32>| value.unwrap_or(1.0).clamp(0.0, 1.0);
        Self {
            base_color: options.base_color.map_or(Vec4::ONE, Vec4::from).saturate(),
            metallic: share(Some(options.metallic)),
            roughness: share(options.roughness),
            emission: Vec3::from(options.emission).clamp(Vec3::ZERO, Vec3::splat(half::f16::MAX.to_f32())),
            translucency: share(Some(options.translucency)),
            normal_scale: options.normal_scale.unwrap_or(1.0),
            occlusion_strength: share(options.occlusion_strength),
            alpha: match options.alpha_mode {
                Alpha::Opaque => AlphaMode::Opaque,
                Alpha::Mask => AlphaMode::Mask(options.alpha_cutoff.unwrap_or(0.5)),
                Alpha::Blend => AlphaMode::Blend,
            },
            double_sided: options.double_sided,
            unlit: options.unlit,
            base_color_texture: options.base_color_texture.map(Texture::from),
            metal_rough_texture: options.metal_rough_texture.map(Texture::from),
            normal_texture: options.normal_texture.map(Texture::from),
            occlusion_texture: options.occlusion_texture.map(Texture::from),
            emission_texture: options.emission_texture.map(Texture::from),
            ..Self::default()
        }
    }
}

impl HostImage {
    fn read(&self) -> Image {
        Image { width: self.width(), height: self.height(), rgba: self.data() }
    }
}

impl HostPart {
    fn vertices(&self) -> Result<Vec<Vertex>> {
        let (positions, normals, colors) = (self.positions(), self.normals(), self.colors());
        let uv_sets = [self.uvs(), self.second_uvs()];
        let count = positions.len() / 3;
        limits::VERTICES.check(count as u64)?;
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
        let material = json::read::<MaterialOptions>(&self.material())?.into();
        let (vertices, indices) = (self.vertices()?, self.indices());
        if indices.iter().any(|&index| index as usize >= vertices.len()) {
            return Err(Error::argument("indices", format_args!("must be below {}, the vertex count", vertices.len())));
        }
        let part = Part { material, vertices, indices, simplified: Vec::new() };
        if self.normals().is_empty() { faceted(part) } else { Ok(part) }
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

/// Returns the bytes of a model of one quad.
#[wasm_bindgen(js_name = buildPicture)]
pub fn build_picture(image: &HostImage, height: f32, lit: bool, standing: bool) -> Result<Vec<u8>> {
    Ok(Model::from_image(image.read(), &ImageOptions { height, lit, standing })?.to_bytes())
}
