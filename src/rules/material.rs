//! A material as `shaders/shared/material.wgsl` reads it, for either back end.

use super::generated::*;
use crate::model::{AlphaMode, Part, Texture};

/// The share of what is behind it that fully transmissive glass lets through. The rest carries its tint and highlights.
const GLASS_CLARITY: f32 = 0.7;

/// How a material reads an image, which decides how the image and its mips are prepared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageUsage {
    /// Linear.
    Data,
    /// sRGB, and opaque whatever its alpha says.
    Color,
    /// sRGB, and premultiplied by its alpha.
    Blend,
    /// Likewise, after this cutoff has been moved to one half.
    Mask(f32),
}

/// Whether its vertices' alpha is less than 1 anywhere, by more than eight bits show.
fn has_vertex_alpha(part: &Part) -> bool {
    part.vertices.iter().any(|vertex| vertex.color[3] < u16::MAX - 257)
}

/// The material's record, and how each of its textures must be prepared.
pub fn material_record(part: &Part) -> (MaterialRecord, [ImageUsage; 5]) {
    let material = &part.material;
    let mut base_color = material.base_color;
    let glassy = material.volume.transmission > 0.0;
    let (alpha_flag, usage, cutoff) = match material.alpha {
        // glTF tests the product of every alpha. The factor's goes into the texture's own cutoff; a vertex's cannot.
        AlphaMode::Mask(cutoff) if cutoff > 0.0 && material.base_color_texture.is_some() && has_vertex_alpha(part) => {
            (MATERIAL_MASK | MATERIAL_VERTEX_MASK, ImageUsage::Blend, cutoff)
        }
        AlphaMode::Mask(cutoff) if cutoff > 0.0 => {
            (MATERIAL_MASK, ImageUsage::Mask((cutoff / base_color.w).clamp(0.002, 0.998)), cutoff)
        }
        AlphaMode::Blend => (MATERIAL_BLEND, ImageUsage::Blend, 0.0),
        _ => {
            base_color.w = 1.0;
            (if glassy { MATERIAL_BLEND } else { 0 }, ImageUsage::Color, 0.0)
        }
    };
    if alpha_flag == MATERIAL_BLEND {
        base_color.w *= 1.0 - GLASS_CLARITY * material.volume.transmission;
    }
    let mut record = MaterialRecord {
        base_color: base_color.into(),
        emission: material.emission.into(),
        flags: alpha_flag
            | (u32::from(material.double_sided) * MATERIAL_DOUBLE_SIDED)
            | (u32::from(material.is_glass()) * MATERIAL_GLASS)
            | (u32::from(material.rounded_normals) * MATERIAL_ROUNDED_NORMALS)
            | (u32::from(material.unlit) * MATERIAL_UNLIT),
        metallic: material.metallic,
        roughness: material.roughness,
        specular: material.specular,
        translucency: material.translucency,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        cutoff,
        ..Default::default()
    };
    for (slot, texture) in material.textures().iter().enumerate() {
        let Some(Texture { transform, second_uv, .. }) = texture else { continue };
        record.flags |= 1 << slot;
        for row in 0..2 {
            let first = 2 * usize::from(*second_uv);
            record.uv_rows[2 * slot + row][first..first + 2].copy_from_slice(&transform.matrix2.row(row).to_array());
            record.uv_offsets[slot][row] = transform.translation[row];
        }
    }
    (record, [usage, ImageUsage::Data, ImageUsage::Data, ImageUsage::Data, ImageUsage::Color])
}
