//! The twin of `browser.rs`. Natively a pipeline is compiled, and its errors are known, by the time the call returns.

use super::{
    Quirks,
    pipelines::{PipelineParts, Raw},
};
use crate::Result;
use std::task::{Context, Waker};

pub fn quirks() -> Quirks {
    Quirks::default()
}

pub fn spawn(work: impl Future<Output = ()>) {
    let state = std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop()));
    assert!(state.is_ready(), "a native device answers at once");
}

pub async fn ticking<T>(work: impl Future<Output = T>, _every_ms: u32, tick: &dyn Fn() -> Result<()>) -> Result<T> {
    tick()?;
    Ok(work.await)
}

pub struct Compiling(Raw);

impl Compiling {
    pub fn start(device: &wgpu::Device, parts: &PipelineParts) -> Self {
        Self(parts.create(device))
    }

    pub async fn finish(self, _: &wgpu::Device, _: &PipelineParts) -> std::result::Result<Raw, String> {
        Ok(self.0)
    }
}
