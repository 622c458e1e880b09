//! A material's bind group, as `shaders/shared/material.wgsl` reads it.

use super::textures::Textures;
use crate::{
    Result, Task,
    model::{Part, Texture, Wrap},
    rules::{self, material_record},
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
    pub fn has_vertex_tangents(self) -> bool {
        self.cutout_flags.is_some_and(|flags| flags & meshes::MATERIAL_VERTEX_TANGENTS != 0)
    }

    pub fn of(part: &Part) -> Self {
        let record = material_record(part).0;
        let is_full = |channels: std::ops::Range<usize>| {
            part.vertices.iter().all(|vertex| vertex.color[channels.clone()].iter().all(|&it| it == u16::MAX))
        };
        let has_plain_uvs = |slot: usize| {
            record.uv_rows[2 * slot..][..2] == [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]
                && record.uv_offsets[slot] == [0.0; 4]
        };
        let plain_uvs = (0..5).all(|slot| record.flags & (1 << slot) == 0 || has_plain_uvs(slot));
        let is_mapped_foliage =
            part.material.normal_texture.is_some() && record.translucency > 0.0 && record.normal_scale == 1.0;
        let flags = record.flags
            | (u32::from(plain_uvs) * meshes::MATERIAL_PLAIN_UVS)
            | (u32::from(record.emission == [0.0; 3] && !part.material.unlit) * meshes::MATERIAL_NO_EMISSION)
            | (u32::from(plain_uvs && is_mapped_foliage) * meshes::MATERIAL_VERTEX_TANGENTS)
            | (u32::from(is_full(0..3)) * meshes::MATERIAL_WHITE_VERTICES)
            | (u32::from(is_full(3..4)) * meshes::MATERIAL_OPAQUE_VERTICES);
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

/// Foliage is bound by its texture reads, so its base colour takes this many taps at most, and its other textures one.
const CUTOUT_ANISOTROPY: u16 = 2;

fn sampler(gpu: &Gpu, texture: &Texture, max_taps: u16) -> wgpu::Sampler {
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
        anisotropy_clamp: if texture.nearest { 1 } else { gpu.anisotropy().min(max_taps) },
        ..Default::default()
    })
}

impl MeshMaterial {
    pub(super) async fn new(gpu: &Gpu, part: &Part, textures: &mut Textures<'_>, task: &dyn Task) -> Result<Self> {
        let (material, (mut record, usages)) = (&part.material, material_record(part));
        let (style, mut slots) = (PartStyle::of(part), Vec::new());
        for (texture, usage) in material.textures().into_iter().zip(usages) {
            let view = textures.view(texture.map(|texture| texture.image), usage, task).await?;
            let max_taps =
                style.cutout_flags.map_or(u16::MAX, |_| if slots.is_empty() { CUTOUT_ANISOTROPY } else { 1 });
            slots.push((view, sampler(gpu, &texture.unwrap_or(Texture::new(0)), max_taps)));
        }
        let size = slots[0].0.texture().size();
        record.uv_offsets[0][2..].copy_from_slice(&[size.width as f32, size.height as f32]);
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
        Ok(Self { group, style, _record: buffer })
    }
}
