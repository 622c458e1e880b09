//! A glTF material and its extensions, as a [`Material`].

use super::images::{Images, Role};
use super::report::Warnings;
use super::schema::{self, Layer, TextureInfo};
use super::spec_gloss;
use crate::Result;
use crate::model::{AlphaMode, Material, Texture, Volume, Wrap};
use glam::{Affine2, Vec3, Vec4};
use gltf::json::texture::{CLAMP_TO_EDGE, MIRRORED_REPEAT, NEAREST};
use gltf::json::{material::AlphaMode as Alpha, validation::Checked};

/// Few files say how much light their leaves pass. A green leaf passes about half as much as it reflects.
const LEAF_TRANSLUCENCY: f32 = 0.35;
/// The largest half float, which is what emission is rendered to.
const MAX_EMISSION: f32 = 65504.0;

/// Every texture that [`convert`] reads, base colour first.
pub fn textures(json: &schema::Material) -> impl Iterator<Item = (&TextureInfo, Role)> {
    let extensions = &json.extensions;
    let pbr = &json.pbr_metallic_roughness;
    let (base, surface) = match &extensions.specular_glossiness {
        Some(it) => (&it.diffuse_texture, (&it.specular_glossiness_texture, Role::Color)),
        None => (&pbr.base_color_texture, (&pbr.metallic_roughness_texture, Role::Data)),
    };
    let mapped = [
        (base, base_role(json)),
        surface,
        (&json.normal_texture, Role::Data),
        (&json.emissive_texture, Role::Color),
        (&json.occlusion_texture, Role::Data),
    ];
    let layers = [&extensions.specular, &extensions.transmission, &extensions.diffuse_transmission, &extensions.volume];
    let averaged = layers.into_iter().flatten().map(|layer| (&layer.amount_texture, Role::Data));
    mapped.into_iter().chain(averaged).filter_map(|(info, role)| Some((info.as_deref()?, role)))
}

/// The UV sets that fill a vertex's two slots. Sets 0 and 1 keep their places.
pub fn uv_sets(json: &schema::Material) -> [Option<u32>; 2] {
    let mut slots = [0, 1].map(|set| textures(json).any(|(info, _)| info.uv_set() == set).then_some(set));
    for set in textures(json).map(|(info, _)| Some(info.uv_set())) {
        if !slots.contains(&set)
            && let Some(free) = slots.iter_mut().find(|slot| slot.is_none())
        {
            *free = set;
        }
    }
    slots
}

fn base_role(json: &schema::Material) -> Role {
    if matches!(json.alpha_mode, Checked::Valid(Alpha::Mask | Alpha::Blend)) { Role::Cutout } else { Role::Color }
}

/// A factor from 0 to 1.
pub fn unit(factor: Option<f32>, default: f32) -> f32 {
    factor.unwrap_or(default).clamp(0.0, 1.0)
}

pub fn convert(json: &schema::Material, images: &mut Images, warnings: &mut Warnings) -> Result<Material> {
    let mut reader = TextureReader { images, warnings, uv_sets: uv_sets(json) };
    let (pbr, extensions) = (&json.pbr_metallic_roughness, &json.extensions);
    let amount = |layer: &Option<Box<Layer>>| layer.as_ref().and_then(|layer| layer.amount);
    let scale = |info: &Option<Box<TextureInfo>>| info.as_ref().and_then(|info| info.scale).filter(|x| x.is_finite());
    let strength = amount(&extensions.emissive_strength).unwrap_or(1.0).clamp(0.0, MAX_EMISSION);

    let mut material = Material {
        emission: (Vec3::from(json.emissive_factor.or(0.0)) * strength).clamp(Vec3::ZERO, Vec3::splat(MAX_EMISSION)),
        normal_scale: scale(&json.normal_texture).unwrap_or(1.0),
        occlusion_strength: unit(scale(&json.occlusion_texture), 1.0),
        alpha: match json.alpha_mode {
            Checked::Valid(Alpha::Mask) => AlphaMode::Mask(json.alpha_cutoff.unwrap_or(0.5).clamp(0.0, 2.0)),
            Checked::Valid(Alpha::Blend) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: json.double_sided,
        unlit: extensions.unlit.is_some(),
        volume: volume(json, &mut reader)?,
        normal_texture: reader.texture(&json.normal_texture, Role::Data)?,
        occlusion_texture: reader.texture(&json.occlusion_texture, Role::Data)?,
        emission_texture: reader.texture(&json.emissive_texture, Role::Color)?,
        ..Material::default()
    };
    if let Some(source) = &extensions.specular_glossiness {
        let diffuse = reader.texture(&source.diffuse_texture, base_role(json))?;
        let specular = reader.texture(&source.specular_glossiness_texture, Role::Color)?;
        spec_gloss::convert(source, diffuse, specular, &mut material, reader.images, reader.warnings);
    } else {
        material.base_color = Vec4::from(pbr.base_color_factor.or(1.0)).clamp(Vec4::ZERO, Vec4::ONE);
        material.metallic = unit(pbr.metallic_factor, 1.0);
        material.roughness = unit(pbr.roughness_factor, 1.0);
        material.base_color_texture = reader.texture(&pbr.base_color_texture, base_role(json))?;
        material.metal_rough_texture = reader.texture(&pbr.metallic_roughness_texture, Role::Data)?;
    }
    if let Some(layer) = &extensions.specular {
        let tint = Vec3::from(layer.color.or(1.0)).max_element();
        material.specular = (unit(layer.amount, 1.0) * tint * reader.mean(layer, "specular")?.w).clamp(0.0, 1.0);
    }
    material.translucency = match &extensions.diffuse_transmission {
        Some(layer) => unit(layer.amount, 0.0) * reader.mean(layer, "diffuse transmission")?.w,
        None if is_leaf(&material, reader.images) => LEAF_TRANSLUCENCY,
        None => 0.0,
    };
    Ok(material)
}

fn volume(json: &schema::Material, reader: &mut TextureReader) -> Result<Volume> {
    let mut volume = Material::default().volume;
    if let Some(ior) = json.extensions.ior.as_ref().and_then(|layer| layer.amount) {
        // The extension uses 0 for an infinite index. No real material passes 4.
        volume.ior = if ior == 0.0 { 4.0 } else { ior.clamp(1.0, 4.0) };
    }
    if let Some(layer) = &json.extensions.transmission {
        volume.transmission = unit(layer.amount, 0.0) * reader.mean(layer, "transmission")?.x;
    }
    if let Some(layer) = &json.extensions.volume {
        volume.thickness = layer.amount.unwrap_or(0.0).clamp(0.0, f32::MAX) * reader.mean(layer, "thickness")?.y;
        if let Some(distance) = layer.distance.filter(|&distance| distance > 0.0) {
            // Beer's law, solved for the coefficient. Black would make it infinite.
            let absorption = layer.color.or(1.0).map(|left: f32| -left.clamp(1e-6, 1.0).ln() / distance.max(1e-9));
            volume.absorption = absorption.into();
        }
    }
    Ok(volume)
}

fn is_leaf(material: &Material, images: &mut Images) -> bool {
    if !material.double_sided || material.alpha == AlphaMode::Opaque || material.unlit {
        return false;
    }
    let mut mean = |texture: Option<Texture>| texture.map_or(Vec4::ONE, |texture| images.mean(texture.image));
    // Bark often shares its leaves' alpha mode, but nothing is cut out of it.
    let is_cut_out = mean(material.base_color_texture).w < 0.99;
    // Textured materials usually leave the factor at 1, and say in the texture that they are not metal.
    let is_metal = material.metallic * mean(material.metal_rough_texture).z >= 0.5;
    is_cut_out && !is_metal && material.volume.transmission == 0.0
}

struct TextureReader<'a, 'b> {
    images: &'a mut Images<'b>,
    warnings: &'a mut Warnings,
    uv_sets: [Option<u32>; 2],
}

impl TextureReader<'_, '_> {
    fn texture(&mut self, info: &Option<Box<TextureInfo>>, role: Role) -> Result<Option<Texture>> {
        let Some(info) = info else { return Ok(None) };
        let root = self.images.root();
        let Some(source) = info.image(root)? else {
            self.warnings.add(format!("Texture {} has no image that Birnam reads, and is ignored.", info.index.0));
            return Ok(None);
        };
        let Some(slot) = self.uv_sets.iter().position(|&set| set == Some(info.uv_set())) else {
            self.warnings.add("A texture on a material's third UV set is ignored.");
            return Ok(None);
        };
        let sampler = root.textures[info.index.get()].sampler.map(|index| index.of(&root.samplers, "sampler"));
        let sampler = sampler.transpose()?.copied().unwrap_or_default();
        // The extension's angle is anticlockwise on the image, whose V axis points down.
        let transform = info.extensions.transform.as_ref().map(|it| {
            Affine2::from_scale_angle_translation(it.scale.or(1.0).into(), -it.rotation, it.offset.or(0.0).into())
        });
        Ok(Some(Texture {
            image: self.images.load(source, role)?,
            second_uv: slot == 1,
            transform: transform.filter(Affine2::is_finite).unwrap_or_default(),
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|wrap| match wrap.0 {
                CLAMP_TO_EDGE => Wrap::Clamp,
                MIRRORED_REPEAT => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
            nearest: sampler.mag_filter.0 == NEAREST,
        }))
    }

    /// The average of a texture for which [`Material`] has only a factor.
    fn mean(&mut self, layer: &Layer, name: &str) -> Result<Vec4> {
        if layer.color_texture.is_some() {
            self.warnings.add(format!("The {name} colour texture is ignored."));
        }
        let Some(info) = &layer.amount_texture else { return Ok(Vec4::ONE) };
        let Some(source) = info.image(self.images.root())? else { return Ok(Vec4::ONE) };
        self.warnings.add(format!("The {name} texture is replaced by its average."));
        let image = self.images.load(source, Role::Data)?;
        Ok(self.images.mean(image))
    }
}
