//! A material's bind group, as `shaders/shared/material.wgsl` reads it.

use super::textures::{Textures, Usage};
use crate::{
    Result, Task,
    model::{AlphaMode, Part, Texture, Wrap},
    webgpu::device::{
        Buffer, Gpu,
        shaders::{MaterialRecord, capture, meshes},
    },
};
use wgpu::{BindGroupEntry, BindingResource, BindingType};

/// The share of what is behind it that fully transmissive glass lets through. The rest carries its tint and highlights.
const GLASS_CLARITY: f32 = 0.7;

/// The record, and then a texture and a sampler for each of the five slots.
pub static MATERIAL_LAYOUT: [wgpu::BindGroupLayoutEntry; 11] = {
    let ty =
        BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: false, min_binding_size: None };
    let mut entries =
        [wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None }; 11];
    let mut binding = 1;
    while binding < entries.len() {
        entries[binding].binding = binding as u32;
        entries[binding].ty = match binding % 2 {
            0 => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            _ => BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable: true },
                view_dimension: wgpu::TextureViewDimension::D2,
                multisampled: false,
            },
        };
        binding += 1;
    }
    entries
};

/// What a part's pipelines depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartStyle {
    pub double_sided: bool,
    /// Whether alpha leaves holes in it.
    pub cutout: bool,
}

impl PartStyle {
    pub fn of(part: &Part) -> Self {
        Self::of_record(&record(part).0)
    }

    fn of_record(record: &MaterialRecord) -> Self {
        Self {
            double_sided: record.flags & meshes::MATERIAL_DOUBLE_SIDED != 0,
            cutout: record.flags & (meshes::MATERIAL_MASK | meshes::MATERIAL_BLEND) != 0,
        }
    }
}

pub struct MeshMaterial {
    pub group: wgpu::BindGroup,
    pub style: PartStyle,
    _record: Buffer,
}

fn sampler(gpu: &Gpu, texture: &Texture) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if texture.nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if texture.nearest { 1 } else { gpu.anisotropy() },
        ..Default::default()
    })
}

/// Whether its vertices' alpha is less than 1 anywhere, by more than eight bits show.
fn has_vertex_alpha(part: &Part) -> bool {
    part.vertices.iter().any(|vertex| vertex.color[3] < u16::MAX - 257)
}

/// The material's record, and how each of its textures must be prepared.
pub(super) fn record(part: &Part) -> (MaterialRecord, [Usage; 5]) {
    let material = &part.material;
    let mut base_color = material.base_color;
    let glassy = material.volume.transmission > 0.0;
    let (alpha_flag, usage, cutoff) = match material.alpha {
        // glTF tests the product of every alpha. The factor's goes into the texture's own cutoff; a vertex's cannot.
        AlphaMode::Mask(cutoff) if cutoff > 0.0 && material.base_color_texture.is_some() && has_vertex_alpha(part) => {
            (meshes::MATERIAL_MASK | meshes::MATERIAL_VERTEX_MASK, Usage::Blend, cutoff)
        }
        AlphaMode::Mask(cutoff) if cutoff > 0.0 => {
            (meshes::MATERIAL_MASK, Usage::Mask((cutoff / base_color.w).clamp(0.002, 0.998)), cutoff)
        }
        AlphaMode::Blend => (meshes::MATERIAL_BLEND, Usage::Blend, 0.0),
        _ => {
            base_color.w = 1.0;
            (if glassy { meshes::MATERIAL_BLEND } else { 0 }, Usage::Color, 0.0)
        }
    };
    if alpha_flag == meshes::MATERIAL_BLEND {
        base_color.w *= 1.0 - GLASS_CLARITY * material.volume.transmission;
    }
    let mut record = MaterialRecord {
        base_color: base_color.into(),
        emission: material.emission.into(),
        flags: alpha_flag
            | (u32::from(material.double_sided) * meshes::MATERIAL_DOUBLE_SIDED)
            | (u32::from(material.is_glass()) * capture::MATERIAL_GLASS)
            | (u32::from(material.rounded_normals) * meshes::MATERIAL_ROUNDED_NORMALS)
            | (u32::from(material.unlit) * meshes::MATERIAL_UNLIT),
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
    (record, [usage, Usage::Data, Usage::Data, Usage::Data, Usage::Color])
}

impl MeshMaterial {
    pub(super) async fn new(gpu: &Gpu, part: &Part, textures: &mut Textures<'_>, task: &dyn Task) -> Result<Self> {
        let (material, (record, usages)) = (&part.material, record(part));
        let mut slots = Vec::new();
        for (texture, usage) in material.textures().into_iter().zip(usages) {
            let view = textures.view(texture.map(|texture| texture.image), usage, task).await?;
            slots.push((view, sampler(gpu, &texture.unwrap_or(Texture::new(0)))));
        }
        let buffer = gpu.buffer_of("material", &[record], wgpu::BufferUsages::UNIFORM)?;
        let pairs = slots
            .iter()
            .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        let resources = [buffer.as_entire_binding()].into_iter().chain(pairs);
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| BindGroupEntry { binding, resource }).collect();
        let layout = gpu.group_layout(&MATERIAL_LAYOUT);
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("material"),
            layout: &layout,
            entries: &entries,
        });
        Ok(Self { group, style: PartStyle::of_record(&record), _record: buffer })
    }
}
