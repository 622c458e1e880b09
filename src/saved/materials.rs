//! A [`Material`] in standard glTF, for viewers. Birnam reads its own copy in the extension.

use super::push;
use crate::model::{AlphaMode, Material, Texture, Wrap};
use glam::{Affine2, Vec3, Vec4};
use gltf::json::texture::{CLAMP_TO_EDGE, LINEAR, LINEAR_MIPMAP_LINEAR, MIRRORED_REPEAT, NEAREST, REPEAT};
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Materials {
    pub list: Vec<Value>,
    pub textures: Vec<Value>,
    pub samplers: Vec<Value>,
    pub extensions: BTreeSet<&'static str>,
}

fn shared(list: &mut Vec<Value>, item: Value) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| push(list, item))
}

fn unit(factor: f32) -> f32 {
    factor.clamp(0.0, 1.0)
}

impl Materials {
    fn extend(&mut self, json: &mut Value, name: &'static str, extension: Value) {
        json["extensions"][name] = extension;
        self.extensions.insert(name);
    }

    fn texture(&mut self, texture: Texture) -> Value {
        let [wrap_s, wrap_t] = texture.wrap.map(|wrap| match wrap {
            Wrap::Repeat => REPEAT,
            Wrap::Mirror => MIRRORED_REPEAT,
            Wrap::Clamp => CLAMP_TO_EDGE,
        });
        let magnify = if texture.nearest { NEAREST } else { LINEAR };
        let sampler =
            json!({ "wrapS": wrap_s, "wrapT": wrap_t, "magFilter": magnify, "minFilter": LINEAR_MIPMAP_LINEAR });
        let entry = json!({ "source": texture.image, "sampler": shared(&mut self.samplers, sampler) });
        let mut info = json!({ "index": shared(&mut self.textures, entry), "texCoord": u8::from(texture.second_uv) });
        if texture.transform != Affine2::IDENTITY {
            let Affine2 { matrix2, translation } = texture.transform;
            let across = matrix2.x_axis.normalize_or(glam::Vec2::X);
            let scale = [matrix2.x_axis.length(), across.perp_dot(matrix2.y_axis)];
            // The extension's angle is anticlockwise on the image, whose V axis points down.
            let transform = json!({ "offset": translation, "rotation": -across.to_angle(), "scale": scale });
            self.extend(&mut info, "KHR_texture_transform", transform);
        }
        info
    }

    pub fn add(&mut self, material: &Material) -> usize {
        let Material { emission, specular, translucency, volume, .. } = *material;
        let strength = emission.max_element().max(1.0);
        let mut json = json!({
            "pbrMetallicRoughness": {
                "baseColorFactor": material.base_color.clamp(Vec4::ZERO, Vec4::ONE),
                "metallicFactor": unit(material.metallic),
                "roughnessFactor": unit(material.roughness),
            },
            "emissiveFactor": (emission / strength).max(Vec3::ZERO),
            "doubleSided": material.double_sided,
        });
        match material.alpha {
            AlphaMode::Opaque => {}
            AlphaMode::Mask(cutoff) => {
                (json["alphaMode"], json["alphaCutoff"]) = (json!("MASK"), json!(cutoff.max(0.0)))
            }
            AlphaMode::Blend => json["alphaMode"] = json!("BLEND"),
        }
        let names =
            ["baseColorTexture", "metallicRoughnessTexture", "normalTexture", "occlusionTexture", "emissiveTexture"];
        for (slot, texture) in material.textures().into_iter().enumerate() {
            let Some(texture) = texture else { continue };
            let owner = if slot < 2 { &mut json["pbrMetallicRoughness"] } else { &mut json };
            owner[names[slot]] = self.texture(texture);
        }
        if let Some(info) = json.get_mut("normalTexture") {
            info["scale"] = json!(material.normal_scale);
        }
        if let Some(info) = json.get_mut("occlusionTexture") {
            info["strength"] = json!(unit(material.occlusion_strength));
        }

        let is_glass = volume.transmission > 0.0;
        // Over one thickness, so that the colour neither vanishes nor saturates.
        let body = json!({
            "thicknessFactor": volume.thickness,
            "attenuationDistance": volume.thickness,
            "attenuationColor": (-volume.absorption * volume.thickness).exp().min(Vec3::ONE),
        });
        let layers = [
            (material.unlit, "KHR_materials_unlit", json!({})),
            (strength > 1.0, "KHR_materials_emissive_strength", json!({ "emissiveStrength": strength })),
            (specular < 1.0, "KHR_materials_specular", json!({ "specularFactor": unit(specular) })),
            (
                translucency > 0.0,
                "KHR_materials_diffuse_transmission",
                json!({ "diffuseTransmissionFactor": unit(translucency) }),
            ),
            (is_glass, "KHR_materials_transmission", json!({ "transmissionFactor": unit(volume.transmission) })),
            (is_glass, "KHR_materials_ior", json!({ "ior": volume.ior.max(1.0) })),
            (is_glass && volume.thickness > 0.0, "KHR_materials_volume", body),
        ];
        for (_, name, layer) in layers.into_iter().filter(|(applies, ..)| *applies) {
            self.extend(&mut json, name, layer);
        }
        push(&mut self.list, json)
    }
}
