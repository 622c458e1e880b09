//! A material as the API spells it, in which every field may be left out.

use super::{AlphaMode, Material, Texture, Wrap};
use glam::{Affine2, Vec3, Vec4};
use serde::{Deserialize, Deserializer};
use tsify::Tsify;

/// An [`AlphaMode`] without its cutoff.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Alpha {
    Opaque,
    Mask,
    Blend,
}

/// Changes to a [`Material`]. A texture of `Some(None)`, which is `null` in JSON, removes the one that is there.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct MaterialOptions {
    pub base_color: Option<[f32; 4]>,
    pub metallic: Option<f32>,
    pub roughness: Option<f32>,
    pub emission: Option<[f32; 3]>,
    /// The share of light that also shows on the far side. A leaf has about 0.35.
    pub translucency: Option<f32>,
    pub normal_scale: Option<f32>,
    pub occlusion_strength: Option<f32>,
    pub alpha_mode: Option<Alpha>,
    pub alpha_cutoff: Option<f32>,
    pub double_sided: Option<bool>,
    /// Back faces keep the vertices' normals, which suits normals that point out of a crown.
    pub rounded_normals: Option<bool>,
    pub unlit: Option<bool>,
    #[serde(deserialize_with = "texture")]
    #[tsify(type = "TextureOptions | null")]
    pub base_color_texture: Option<Option<Texture>>,
    /// Roughness in green, metalness in blue.
    #[serde(deserialize_with = "texture")]
    #[tsify(type = "TextureOptions | null")]
    pub metal_rough_texture: Option<Option<Texture>>,
    #[serde(deserialize_with = "texture")]
    #[tsify(type = "TextureOptions | null")]
    pub normal_texture: Option<Option<Texture>>,
    #[serde(deserialize_with = "texture")]
    #[tsify(type = "TextureOptions | null")]
    pub occlusion_texture: Option<Option<Texture>>,
    #[serde(deserialize_with = "texture")]
    #[tsify(type = "TextureOptions | null")]
    pub emission_texture: Option<Option<Texture>>,
}

impl MaterialOptions {
    /// Sets the fields that are given. The textures' images are numbered from `first_image`.
    pub fn apply(&self, material: &mut Material, first_image: usize) {
        let share = |given: Option<f32>, present: f32| given.map_or(present, |share| share.clamp(0.0, 1.0));
        let radiance = |given| Vec3::from(given).clamp(Vec3::ZERO, Vec3::splat(half::f16::MAX.to_f32()));
        material.base_color = self.base_color.map_or(material.base_color, |color| Vec4::from(color).saturate());
        material.metallic = share(self.metallic, material.metallic);
        material.roughness = share(self.roughness, material.roughness);
        material.emission = self.emission.map_or(material.emission, radiance);
        material.translucency = share(self.translucency, material.translucency);
        material.normal_scale = self.normal_scale.unwrap_or(material.normal_scale);
        material.occlusion_strength = share(self.occlusion_strength, material.occlusion_strength);
        material.double_sided = self.double_sided.unwrap_or(material.double_sided);
        material.rounded_normals = self.rounded_normals.unwrap_or(material.rounded_normals);
        material.unlit = self.unlit.unwrap_or(material.unlit);
        material.alpha = match (self.alpha_mode, material.alpha) {
            (None | Some(Alpha::Mask), AlphaMode::Mask(cutoff)) => AlphaMode::Mask(self.alpha_cutoff.unwrap_or(cutoff)),
            (Some(Alpha::Mask), _) => AlphaMode::Mask(self.alpha_cutoff.unwrap_or(0.5)),
            (Some(Alpha::Opaque), _) => AlphaMode::Opaque,
            (Some(Alpha::Blend), _) => AlphaMode::Blend,
            (None, present) => present,
        };
        for (slot, given) in material.textures_mut().into_iter().zip(self.textures()) {
            if let Some(given) = given {
                *slot = given.map(|texture| Texture { image: first_image.saturating_add(texture.image), ..texture });
            }
        }
    }

    /// In the order of [`Material::textures`].
    pub(super) fn textures(&self) -> [Option<Option<Texture>>; 5] {
        [
            self.base_color_texture,
            self.metal_rough_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emission_texture,
        ]
    }

    pub(super) fn is_finite(&self) -> bool {
        let factors = [
            self.metallic,
            self.roughness,
            self.translucency,
            self.normal_scale,
            self.occlusion_strength,
            self.alpha_cutoff,
        ];
        let colors = self.base_color.into_iter().flatten().chain(self.emission.into_iter().flatten());
        factors.into_iter().flatten().chain(colors).all(f32::is_finite)
            && self.textures().iter().flatten().flatten().all(|texture| texture.transform.is_finite())
    }
}

#[derive(Clone, Copy, Default, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
enum WrapOption {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct TextureOptions {
    image: usize,
    second_uv: bool,
    /// Of the UVs: two columns, then the offset.
    transform: Option<[f32; 6]>,
    wrap: [WrapOption; 2],
    /// Magnifies to square texels.
    nearest: bool,
}

fn texture<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Texture>>, D::Error> {
    let convert = |TextureOptions { image, second_uv, transform, wrap, nearest }| {
        let wrap = wrap.map(|edge| match edge {
            WrapOption::Repeat => Wrap::Repeat,
            WrapOption::Mirror => Wrap::Mirror,
            WrapOption::Clamp => Wrap::Clamp,
        });
        let transform = transform.as_ref().map_or(Affine2::IDENTITY, Affine2::from_cols_array);
        Texture { image, second_uv, transform, wrap, nearest }
    };
    Ok(Some(Option::deserialize(deserializer)?.map(convert)))
}
