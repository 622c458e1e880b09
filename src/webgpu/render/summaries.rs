//! The room for a view's summaries of far stored chunks. `shaders/shared/summaries.wgsl` says what they are.

use super::{Scene, Shot, reuse::reuse};
use crate::{
    Result,
    webgpu::device::{Buffer, shaders::ChunkSummaries},
};

pub struct Summaries {
    pub buffer: Buffer,
    pub chunks: u32,
    /// The revisions of the assets and the instances that the stamp stands for, and how many chunks had been uploaded.
    contents: Option<([u64; 2], u32)>,
    stamp: u32,
}

impl Summaries {
    pub fn bytes(chunks: u32) -> u64 {
        u64::from(chunks.max(1)) * size_of::<ChunkSummaries>() as u64
    }

    pub fn fit<'a>(slot: &'a mut Option<Self>, scene: &Scene) -> Result<&'a mut Self> {
        let chunks = scene.store.capacity();
        let make = || {
            let buffer = scene.gpu.buffer("view's far field", Self::bytes(chunks), wgpu::BufferUsages::STORAGE)?;
            Ok(Self { buffer, chunks, contents: None, stamp: 0 })
        };
        reuse(slot, |kept| kept.chunks == chunks, make)
    }

    /// What marks a summary as up to date. Every edit changes it, and the GPU makes again those that it then needs.
    pub fn stamp(&mut self, scene: &Scene, shot: &Shot) -> u32 {
        let contents = ([scene.revision, shot.instances.revision()], scene.store.ready_chunks(shot.instances));
        if self.contents.replace(contents) != Some(contents) {
            self.stamp = self.stamp.checked_add(1).unwrap_or(1);
        }
        self.stamp
    }
}
