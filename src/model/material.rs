//! Materials in glTF's metal/rough terms, and the images that they read.

use crate::{Error, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// Eight-bit RGBA with straight alpha, top row first. Whether it is sRGB follows from its use.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
}

impl Image {
    /// The longest side that WebGPU's default limits allow.
    pub const MAX_SIDE: u32 = 8192;

    pub(super) fn check(&self) -> Result<()> {
        if ![self.width, self.height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::argument("image", format_args!("must be 1 to {} texels a side", Self::MAX_SIDE)));
        }
        if self.rgba.len() != self.width as usize * self.height as usize * 4 {
            return Err(Error::argument("image", "must hold four bytes a texel"));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

/// How a material reads one of its model's images.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    pub image: usize,
    /// Reads a vertex's second UV set instead of its first.
    pub second_uv: bool,
    pub transform: Affine2,
    pub wrap: [Wrap; 2],
    /// Magnifies to square texels.
    pub nearest: bool,
}

impl Texture {
    pub fn new(image: usize) -> Self {
        Self { image, second_uv: false, transform: Affine2::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: false }
    }

    /// The nearest texel of its image to a vertex's UV.
    pub(super) fn texel(&self, image: &Image, uv: Vec2) -> [u8; 4] {
        let along = |coordinate: f32, wrap: Wrap, side: u32| {
            let unit = match wrap {
                Wrap::Repeat => coordinate - coordinate.floor(),
                Wrap::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => coordinate,
            };
            ((unit * side as f32) as usize).min(side as usize - 1)
        };
        let uv = self.transform.transform_point2(uv);
        let (x, y) = (along(uv.x, self.wrap[0], image.width), along(uv.y, self.wrap[1], image.height));
        image.rgba.as_chunks().0[y * image.width as usize + x]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum AlphaMode {
    #[default]
    Opaque,
    /// Covers where alpha reaches this cutoff.
    Mask(f32),
    /// Alpha is the share that is covered.
    Blend,
}

/// What light does inside a transmissive material.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Volume {
    /// The share of light that enters instead of scattering at the surface.
    pub transmission: f32,
    pub ior: f32,
    /// Zero for a thin wall, which does not refract.
    pub thickness: f32,
    /// For each colour, the absorption coefficient per model unit.
    pub absorption: Vec3,
}

/// Factors are linear, and multiply their textures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub base_color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    /// Emitted radiance, strength included.
    pub emission: Vec3,
    /// Scales a dielectric's reflection, from 0 to 1.
    pub specular: f32,
    /// The share of diffuse light that also shows on the far side, as through a leaf.
    pub translucency: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: AlphaMode,
    pub double_sided: bool,
    /// Its normals describe the crown rather than the cards, so a back face does not turn them round.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rounded_normals: bool,
    pub unlit: bool,
    pub volume: Volume,
    pub base_color_texture: Option<Texture>,
    /// Roughness in green, metalness in blue.
    pub metal_rough_texture: Option<Texture>,
    /// Tangent space, in glTF's convention. The frame comes from the UVs.
    pub normal_texture: Option<Texture>,
    /// In red.
    pub occlusion_texture: Option<Texture>,
    pub emission_texture: Option<Texture>,
}

impl Material {
    /// Whether it is solid all over, but transmits light.
    pub fn is_glass(&self) -> bool {
        self.alpha == AlphaMode::Opaque && self.volume.transmission > 0.0
    }

    pub(super) fn is_finite(&self) -> bool {
        let Volume { transmission, ior, thickness, absorption } = self.volume;
        let cutoff = if let AlphaMode::Mask(cutoff) = self.alpha { cutoff } else { 0.0 };
        let factors = [self.metallic, self.roughness, self.specular, self.translucency, self.normal_scale];
        factors.into_iter().chain([self.occlusion_strength, cutoff, transmission, ior, thickness]).all(f32::is_finite)
            && self.base_color.is_finite()
            && self.emission.is_finite()
            && absorption.is_finite()
            && self.textures().iter().flatten().all(|texture| texture.transform.is_finite())
    }

    /// Base colour, metal/rough, normal, occlusion and emission, in that order.
    pub fn textures(&self) -> [Option<Texture>; 5] {
        [
            self.base_color_texture,
            self.metal_rough_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emission_texture,
        ]
    }

    pub(super) fn textures_mut(&mut self) -> [&mut Option<Texture>; 5] {
        [
            &mut self.base_color_texture,
            &mut self.metal_rough_texture,
            &mut self.normal_texture,
            &mut self.occlusion_texture,
            &mut self.emission_texture,
        ]
    }
}

impl Default for Material {
    /// A white, rough, opaque dielectric. glTF's own default is a metal.
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 1.0,
            emission: Vec3::ZERO,
            specular: 1.0,
            translucency: 0.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: AlphaMode::Opaque,
            double_sided: false,
            rounded_normals: false,
            unlit: false,
            volume: Volume { transmission: 0.0, ior: 1.5, thickness: 0.0, absorption: Vec3::ZERO },
            base_color_texture: None,
            metal_rough_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emission_texture: None,
        }
    }
}
