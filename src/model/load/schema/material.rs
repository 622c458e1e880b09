//! Materials and textures in glTF's JSON.

use super::{Int, Name, Root};
use crate::Result;
use gltf::json::{material::AlphaMode, validation::Checked};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// A factor from 0 to 1.
pub fn unit(factor: Option<f32>, default: f32) -> f32 {
    factor.unwrap_or(default).clamp(0.0, 1.0)
}

/// A list of numbers whose length is not enforced, since exporters add and drop alpha components.
#[derive(Default, Deserialize)]
pub struct Numbers(Vec<f64>);

impl Numbers {
    pub fn or<const N: usize>(&self, default: f32) -> [f32; N] {
        std::array::from_fn(|i| self.0.get(i).map(|&x| x as f32).filter(|x| x.is_finite()).unwrap_or(default))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    name: Name,
    pub pbr_metallic_roughness: MetallicRoughness,
    pub normal_texture: Option<Box<TextureInfo>>,
    pub occlusion_texture: Option<Box<TextureInfo>>,
    pub emissive_texture: Option<Box<TextureInfo>>,
    pub emissive_factor: Numbers,
    pub alpha_mode: Checked<AlphaMode>,
    pub alpha_cutoff: Option<f32>,
    pub double_sided: bool,
    pub extensions: Extensions,
    /// The caller gives it a texture, so its UVs are needed even if it has none of its own.
    #[serde(skip)]
    pub gains_textures: bool,
}

impl Material {
    pub fn name(&self) -> &str {
        &self.name.0
    }

    /// Whether its alpha counts.
    pub fn is_cut_out(&self) -> bool {
        matches!(self.alpha_mode, Checked::Valid(AlphaMode::Mask | AlphaMode::Blend))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetallicRoughness {
    pub base_color_factor: Numbers,
    pub base_color_texture: Option<Box<TextureInfo>>,
    pub metallic_factor: Option<f32>,
    pub roughness_factor: Option<f32>,
    pub metallic_roughness_texture: Option<Box<TextureInfo>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Extensions {
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub specular_glossiness: Option<Box<SpecularGlossiness>>,
    #[serde(rename = "KHR_materials_unlit")]
    pub unlit: Option<IgnoredAny>,
    #[serde(rename = "KHR_materials_emissive_strength")]
    pub emissive_strength: Option<Box<Layer>>,
    #[serde(rename = "KHR_materials_ior")]
    pub ior: Option<Box<Layer>>,
    #[serde(rename = "KHR_materials_specular")]
    pub specular: Option<Box<Layer>>,
    #[serde(rename = "KHR_materials_transmission")]
    pub transmission: Option<Box<Layer>>,
    #[serde(rename = "KHR_materials_diffuse_transmission")]
    pub diffuse_transmission: Option<Box<Layer>>,
    #[serde(rename = "KHR_materials_volume")]
    pub volume: Option<Box<Layer>>,
}

/// The shape that most material extensions share under different names: an amount and a colour, each with a texture.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Layer {
    #[serde(rename = "specularFactor", alias = "transmissionFactor", alias = "diffuseTransmissionFactor")]
    #[serde(alias = "thicknessFactor", alias = "emissiveStrength", alias = "ior")]
    pub amount: Option<f32>,
    #[serde(rename = "specularTexture", alias = "transmissionTexture", alias = "diffuseTransmissionTexture")]
    #[serde(alias = "thicknessTexture")]
    pub amount_texture: Option<Box<TextureInfo>>,
    #[serde(rename = "specularColorFactor", alias = "attenuationColor", alias = "diffuseTransmissionColorFactor")]
    pub color: Numbers,
    #[serde(rename = "specularColorTexture", alias = "diffuseTransmissionColorTexture")]
    pub color_texture: Option<IgnoredAny>,
    #[serde(rename = "attenuationDistance")]
    pub distance: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpecularGlossiness {
    pub diffuse_factor: Numbers,
    pub diffuse_texture: Option<Box<TextureInfo>>,
    pub specular_factor: Numbers,
    pub glossiness_factor: Option<f32>,
    pub specular_glossiness_texture: Option<Box<TextureInfo>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureInfo {
    pub index: Int,
    #[serde(default)]
    tex_coord: Int,
    /// A normal map's scale, or an occlusion map's strength.
    #[serde(alias = "strength")]
    pub scale: Option<f32>,
    #[serde(default)]
    pub extensions: TextureInfoExtensions,
}

impl TextureInfo {
    pub fn uv_set(&self) -> u32 {
        self.extensions.transform.as_ref().and_then(|transform| transform.tex_coord).unwrap_or(self.tex_coord).0
    }

    /// The image to read. A plain one is preferred, because it needs no extra decoder.
    pub fn image(&self, root: &Root) -> Result<Option<Int>> {
        let Texture { source, extensions, .. } = self.index.of(&root.textures, "texture")?;
        Ok(source.or(extensions.webp.source).or(extensions.basis.source))
    }
}

#[derive(Default, Deserialize)]
pub struct TextureInfoExtensions {
    #[serde(rename = "KHR_texture_transform")]
    pub transform: Option<Transform>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Transform {
    pub offset: Numbers,
    pub rotation: f32,
    pub scale: Numbers,
    tex_coord: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Texture {
    pub sampler: Option<Int>,
    source: Option<Int>,
    extensions: TextureExtensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TextureExtensions {
    #[serde(rename = "EXT_texture_webp")]
    webp: OtherSource,
    #[serde(rename = "KHR_texture_basisu")]
    basis: OtherSource,
}

#[derive(Default, Deserialize)]
struct OtherSource {
    source: Option<Int>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sampler {
    pub mag_filter: Int,
    pub wrap_s: Int,
    pub wrap_t: Int,
}
