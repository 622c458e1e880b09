//! Times each pass of a frame on the GPU. Nothing is read back until someone asks.

use super::Gpu;
use crate::Result;
use serde::Serialize;
use std::future::Future;
use tsify::Tsify;

const MAX_PASSES: u32 = 512;

#[derive(Clone, Debug, PartialEq, Serialize, Tsify)]
pub struct PassTime {
    pub name: &'static str,
    pub milliseconds: f64,
}

/// Without the device's `timestamp-query` feature it only names the passes.
pub struct Timer {
    gpu: Gpu,
    queries: Option<wgpu::QuerySet>,
    names: Vec<&'static str>,
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.queries.iter().for_each(wgpu::QuerySet::destroy);
    }
}

impl Timer {
    pub fn new(gpu: &Gpu) -> Self {
        let descriptor =
            wgpu::QuerySetDescriptor { label: Some("timer"), ty: wgpu::QueryType::Timestamp, count: 2 * MAX_PASSES };
        let timed = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        Self { gpu: gpu.clone(), queries: timed.then(|| gpu.device.create_query_set(&descriptor)), names: Vec::new() }
    }

    pub fn start_frame(&mut self) {
        self.names.clear();
    }

    fn next(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, Option<u32>, Option<u32>)> {
        let first = 2 * self.names.len() as u32;
        let queries = self.queries.as_ref().filter(|_| first < 2 * MAX_PASSES)?;
        self.names.push(name);
        Some((queries, Some(first), Some(first + 1)))
    }

    pub fn compute_pass<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        name: &'static str,
    ) -> wgpu::ComputePass<'e> {
        let timestamp_writes =
            self.next(name).map(|(query_set, beginning_of_pass_write_index, end_of_pass_write_index)| {
                wgpu::ComputePassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index }
            });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes })
    }

    pub fn render_pass<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        name: &'static str,
        color_attachments: &[Option<wgpu::RenderPassColorAttachment>],
        depth_stencil_attachment: Option<wgpu::RenderPassDepthStencilAttachment>,
    ) -> wgpu::RenderPass<'e> {
        let timestamp_writes =
            self.next(name).map(|(query_set, beginning_of_pass_write_index, end_of_pass_write_index)| {
                wgpu::RenderPassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index }
            });
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some(name),
            color_attachments,
            depth_stencil_attachment,
            timestamp_writes,
            ..Default::default()
        };
        encoder.begin_render_pass(&descriptor)
    }

    /// The last frame's time by pass, then as "frame" from the start of its first pass to the end of its last.
    pub fn read(&self) -> impl Future<Output = Result<Vec<PassTime>>> + use<> {
        let (names, gpu) = (self.names.clone(), self.gpu.with_budget(None));
        let count = 2 * names.len() as u32;
        let started = self.queries.as_ref().filter(|_| count > 0).map(|queries| {
            let resolved = gpu.array::<u64>(
                "timestamps",
                count,
                wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
            )?;
            let mut encoder = gpu.encoder();
            encoder.resolve_query_set(queries, 0..count, &resolved, 0);
            gpu.submit(encoder);
            Ok(gpu.read_buffer::<[u64; 2]>(&resolved, 0..resolved.size()))
        });
        async move {
            let Some(read) = started.transpose()? else { return Ok(Vec::new()) };
            let spans = read.await?;
            let length = |start: u64, end: u64| {
                end.saturating_sub(start) as f64 * f64::from(gpu.queue.get_timestamp_period()) * 1e-6
            };
            let mut times: Vec<PassTime> = Vec::new();
            for (name, &[start, end]) in names.into_iter().zip(&spans) {
                match times.iter_mut().find(|time| time.name == name) {
                    Some(time) => time.milliseconds += length(start, end),
                    None => times.push(PassTime { name, milliseconds: length(start, end) }),
                }
            }
            times.push(PassTime { name: "frame", milliseconds: length(spans[0][0], spans[spans.len() - 1][1]) });
            Ok(times)
        }
    }
}
