//! Reading results back. Each call copies at once, and its future only waits. It fails if the work before it
//! used a pipeline that the device rejected.

use super::Gpu;
use crate::{Error, ErrorCode, Result};
use std::{future::Future, ops::Range};

impl Gpu {
    /// Submits `copy`, which fills a buffer of this many bytes, and resolves to them.
    pub fn read_with(
        &self,
        bytes: u64,
        copy: &dyn Fn(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        // Outside the budget: it is gone at once, and statistics must still work when memory is full.
        let started = self.with_budget(None).buffer("read-back", bytes, wgpu::BufferUsages::MAP_READ).map(|staging| {
            let mut encoder = self.encoder();
            copy(&mut encoder, &staging);
            self.submit(encoder);
            let (sender, receiver) = futures_channel::oneshot::channel();
            staging.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result.is_ok()).unwrap_or_default());
            (staging, receiver)
        });
        let (gpu, unchecked) = (self.clone(), self.take_unchecked());
        async move {
            let (staging, receiver) = started?;
            let is_mapped = gpu.reported(receiver).await == Some(true);
            unchecked.ready(&()).await?;
            let mapped = is_mapped.then(|| staging.get_mapped_range(..).ok()).flatten();
            let lost = || Error::new(ErrorCode::DeviceLost, "The GPU device was lost. Try again once it is back.");
            mapped.map(|bytes| bytes.to_vec()).ok_or_else(lost)
        }
    }

    pub fn read_buffer<T: bytemuck::Pod>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: Range<u64>,
    ) -> impl Future<Output = Result<Vec<T>>> + use<T> {
        let size = bytes.end - bytes.start;
        let read = self
            .read_with(size, &|encoder, staging| encoder.copy_buffer_to_buffer(buffer, bytes.start, staging, 0, size));
        async move { Ok(bytemuck::pod_collect_to_vec(&read.await?)) }
    }

    /// The first mip of an uncompressed texture whose texels are `T`, row by row.
    pub fn read_texture<T: bytemuck::Pod>(
        &self,
        texture: &wgpu::Texture,
    ) -> impl Future<Output = Result<Vec<T>>> + use<T> {
        let row = texture.width() as usize * size_of::<T>();
        let pitch = (row as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let read = self.read_with(u64::from(pitch) * u64::from(texture.height()), &|encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        });
        async move {
            let padded = read.await?;
            let rows: Vec<_> = padded.chunks(pitch as usize).map(|bytes| &bytes[..row]).collect();
            Ok(bytemuck::pod_collect_to_vec(&rows.concat()))
        }
    }
}
