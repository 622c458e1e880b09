//! A material's bind group, as `shaders/shared/material.wgsl` reads it.

use super::textures::Textures;
use crate::{
    Result, Task,
    model::{Part, Texture, Wrap},
    rules::{self, MaterialRecord, material_record},
    webgpu::device::{Buffer, Gpu, shaders::meshes},
};
use wgpu::{BindGroupEntry, BindingResource, BindingType};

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
    /// The material's flags, if alpha leaves holes in it. Foliage is overdrawn many times, so its shader is specialised.
    pub cutout_flags: Option<u32>,
}

impl PartStyle {
    pub fn of(part: &Part) -> Self {
        Self::of_record(&material_record(part).0)
    }

    fn of_record(record: &MaterialRecord) -> Self {
        let has_plain_uvs = |slot: usize| {
            record.uv_rows[2 * slot..][..2] == [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]
                && record.uv_offsets[slot] == [0.0; 4]
        };
        let plain_uvs = (0..5).all(|slot| record.flags & (1 << slot) == 0 || has_plain_uvs(slot));
        let flags = record.flags
            | (u32::from(plain_uvs) * meshes::MATERIAL_PLAIN_UVS)
            | (u32::from(record.emission == [0.0; 3]) * meshes::MATERIAL_NO_EMISSION);
        Self {
            double_sided: flags & rules::MATERIAL_DOUBLE_SIDED != 0,
            cutout_flags: (flags & (rules::MATERIAL_MASK | rules::MATERIAL_BLEND) != 0).then_some(flags),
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

impl MeshMaterial {
    pub(super) async fn new(gpu: &Gpu, part: &Part, textures: &mut Textures<'_>, task: &dyn Task) -> Result<Self> {
        let (material, (record, usages)) = (&part.material, material_record(part));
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
