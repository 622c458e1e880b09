//! The sky as a texture.

use crate::{
    Result,
    scene::Sky,
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu, Texture, TextureSpec},
};
use wgpu::{AddressMode, TextureFormat, TextureUsages};

pub struct SkyLight {
    texture: Texture,
    pub sampler: wgpu::Sampler,
}

impl SkyLight {
    pub fn new(gpu: &Gpu, sky: &Sky) -> Result<Self> {
        let levels = sky.levels();
        let spec = TextureSpec::new(
            "sky",
            [levels[0].width, levels[0].height],
            TextureFormat::Rgba16Float,
            TextureUsages::COPY_DST,
        );
        let texture = gpu.texture(TextureSpec { levels: levels.len() as u32, ..spec })?;
        for (index, level) in (0..).zip(levels) {
            gpu.write_level(&texture, index, bytemuck::cast_slice(&level.texels));
        }
        Ok(Self {
            texture,
            sampler: gpu
                .linear_sampler([AddressMode::Repeat, AddressMode::ClampToEdge], wgpu::MipmapFilterMode::Linear),
        })
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(slot::SKY_TEXTURE, &self.texture).set(slot::SKY_SAMPLER, &self.sampler);
    }
}
