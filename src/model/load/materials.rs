//! A glTF material and its extensions, as a [`Material`].

use super::images::Images;
use super::report::Warnings;
use super::schema::{self, Layer, TextureInfo, unit};
use super::slots::{Role, base_role, uv_sets};
use super::spec_gloss;
use crate::Result;
use crate::model::{self, AlphaMode, ImportOptions, Material, Texture, Volume, Wrap};
use glam::{Affine2, Vec3, Vec4};
use gltf::json::texture::{CLAMP_TO_EDGE, MIRRORED_REPEAT, NEAREST};
use gltf::json::{material::AlphaMode as Alpha, validation::Checked};

/// The largest half float, which is what emission is rendered to.
const MAX_EMISSION: f32 = 65504.0;

/// Notes those of the caller's changes that decide how the file is read. All are applied later.
pub fn note_overrides(json: &mut schema::Material, options: &ImportOptions) {
    for changes in options.changes_to(json.name()).collect::<Vec<_>>() {
        json.gains_textures |= changes.textures().iter().flatten().any(Option::is_some);
        json.alpha_mode = match changes.alpha_mode {
            Some(model::Alpha::Opaque) => Checked::Valid(Alpha::Opaque),
            Some(model::Alpha::Mask) => Checked::Valid(Alpha::Mask),
            Some(model::Alpha::Blend) => Checked::Valid(Alpha::Blend),
            None => json.alpha_mode,
        };
    }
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
        let color = Vec3::from(layer.color.or(1.0));
        let tint = color.max_element();
        if color.min_element() < 0.98 * tint {
            reader.warnings.add("The hue of `specularColorFactor` is ignored. Only its strength counts.");
        }
        material.specular = (unit(layer.amount, 1.0) * tint * reader.mean(layer, "specular")?.w).clamp(0.0, 1.0);
    }
    if let Some(layer) = &extensions.diffuse_transmission {
        material.translucency = unit(layer.amount, 0.0) * reader.mean(layer, "diffuse transmission")?.w;
        if layer.color.or(1.0) != [1.0; 3] {
            let warning = "`diffuseTransmissionColorFactor` is ignored. Light through a leaf takes the leaf's colour.";
            reader.warnings.add(warning);
        }
    }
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

struct TextureReader<'a, 'b> {
    images: &'a mut Images<'b>,
    warnings: &'a mut Warnings,
    uv_sets: [Option<u32>; 2],
}

impl TextureReader<'_, '_> {
    fn source(&mut self, info: &TextureInfo) -> Result<Option<schema::Int>> {
        let source = info.image(self.images.root())?;
        if source.is_none() {
            self.warnings.add(format!("Texture {} has no image that Birnam reads, and is ignored.", info.index.0));
        }
        Ok(source)
    }

    fn texture(&mut self, info: &Option<Box<TextureInfo>>, role: Role) -> Result<Option<Texture>> {
        let Some(info) = info else { return Ok(None) };
        let root = self.images.root();
        let Some(source) = self.source(info)? else { return Ok(None) };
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
        let Some(source) = self.source(info)? else { return Ok(Vec4::ONE) };
        self.warnings.add(format!("The {name} texture is replaced by its average."));
        let image = self.images.load(source, Role::Data)?;
        Ok(self.images.mean(image))
    }
}
