//! The device, and the plumbing that every pass shares: owned resources, pipelines, bindings, timers and read-back.

mod bindings;
mod memory;
mod pipelines;
#[cfg_attr(target_arch = "wasm32", path = "browser.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod platform;
mod preparation;
mod readback;
pub mod shaders;
mod spec;
mod timer;

pub use bindings::Bindings;
pub use memory::{Buffer, Texture, TextureSpec};
pub use pipelines::{Pipeline, PipelineCount};
pub use preparation::Preparation;
pub use spec::{Constants, PipelineSpec, RenderSpec};
pub use timer::{PassTime, Timer};

use crate::{Error, ErrorCode, Result};
use std::{future::Future, rc::Rc};

/// How often Firefox is polled for finished work. It is the minimum delay of nested timers.
const PROMPT_MS: u32 = 4;

/// What some browsers do slowly, and Birnam works around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// Safari builds a bundle with indirect draws again at every use (WebKit pull request 70420).
    pub slow_bundles: bool,
    /// Firefox looks for finished work only every 100 ms, and whenever more is submitted (Bugzilla 1870699).
    pub slow_reports: bool,
    /// Safari, and Firefox on a Mac, zero a workgroup's memory with one thread, even in a workgroup that has no work.
    pub slow_workgroup_memory: bool,
}

/// Catches the device's errors until it is closed.
struct ErrorScopes([wgpu::ErrorScopeGuard; 3]);

impl ErrorScopes {
    /// A lack of memory comes first, since it makes later commands invalid.
    fn close(self) -> impl Future<Output = Option<wgpu::Error>> {
        let [validation, internal, memory] = self.0;
        let (memory, internal, validation) = (memory.pop(), internal.pop(), validation.pop());
        async { memory.await.or(internal.await).or(validation.await) }
    }
}

/// A device, with the pipelines made on it and an account of the memory taken from it. Clones share all three.
#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub quirks: Quirks,
    software: bool,
    memory: Rc<memory::Account>,
    pipelines: Rc<pipelines::Cache>,
}

impl Gpu {
    /// Used where the device has them. Everything works without.
    pub const OPTIONAL_FEATURES: wgpu::Features = wgpu::Features::TIMESTAMP_QUERY
        .union(wgpu::Features::TEXTURE_COMPRESSION_BC)
        .union(wgpu::Features::TEXTURE_COMPRESSION_ASTC);

    /// Draws on a device that someone else made, and never destroys it.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        Self { device, queue, quirks: platform::quirks(), software, memory: Rc::default(), pipelines: Rc::default() }
    }

    /// Makes a device with WebGPU's default limits, on the fastest adapter, or on a software one where there is no GPU.
    pub async fn request() -> Result<Self> {
        let unavailable = |cause: String| {
            Error::new(
                ErrorCode::NoWebgpu,
                format!(
                    "No GPU adapter is available ({cause}). Install a Vulkan, Metal or Direct3D 12 driver. Without a GPU, \
                     install a software one, such as lavapipe (`mesa-vulkan-drivers` on Debian and Ubuntu)."
                ),
            )
        };
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        descriptor.flags.remove(wgpu::InstanceFlags::DEBUG);
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter =
            wgpu::Instance::new(descriptor).request_adapter(&options).await.map_err(|e| unavailable(e.to_string()))?;
        let wanted = wgpu::DeviceDescriptor {
            required_features: adapter.features() & Self::OPTIONAL_FEATURES,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&wanted).await.map_err(|e| unavailable(e.to_string()))?;
        Ok(Self::new(device, queue))
    }

    /// The same device and pipelines, with an account of its own that refuses to pass `budget` bytes.
    pub fn with_budget(&self, budget: Option<u64>) -> Self {
        Self { memory: Rc::new(memory::Account::new(budget)), ..self.clone() }
    }

    /// Whether the two draw on the same account.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.memory, &other.memory)
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
    }

    /// Resolves once everything submitted before this call is done.
    pub fn finished(&self) -> impl Future<Output = ()> + use<> {
        let (sender, receiver) = futures_channel::oneshot::channel();
        self.queue.on_submitted_work_done(move || sender.send(()).unwrap_or_default());
        let gpu = self.clone();
        async move { gpu.reported(receiver).await.unwrap_or_default() }
    }

    /// Awaits what the device sends once some work is done. It is `None` if the device has gone.
    async fn reported<T>(&self, report: futures_channel::oneshot::Receiver<T>) -> Option<T> {
        // A browser calls back by itself. A failure here is a lost device, which the callback reports.
        #[cfg(not(target_arch = "wasm32"))]
        let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
        if !self.quirks.slow_reports {
            return report.await.ok();
        }
        let prompt = || {
            self.queue.submit([]);
            Ok(())
        };
        platform::ticking(report, PROMPT_MS, &prompt).await.ok()?.ok()
    }

    fn catch_errors(&self) -> ErrorScopes {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        ErrorScopes([Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter)))
    }

    /// Runs work that allocates, and fails if the device turns out to have had no room for it, or to have refused it.
    pub async fn allocating<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let scopes = self.catch_errors();
        let result = work();
        match scopes.close().await {
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::new(
                ErrorCode::OutOfMemory,
                "The GPU is out of memory. Dispose of assets, or use smaller tiles.",
            )),
            Some(error) => Err(Error::new(ErrorCode::Gpu, format!("The GPU rejected a command. It said: {error}"))),
            None => result,
        }
    }

    pub fn is_software(&self) -> bool {
        self.software
    }

    /// Fails unless the device has room for this much more. A device reports that only later, by when a
    /// store that grew into memory that was not there would have lost what it held.
    pub async fn check_room(&self, bytes: u64) -> Result<()> {
        const PIECE: u64 = 128 << 20;
        // Asking costs a round trip, and a device too full for a small store would already have failed the bake.
        if bytes < PIECE / 2 {
            return Ok(());
        }
        let unbudgeted = self.with_budget(None);
        let piece = |start: u64| unbudgeted.buffer("trial", PIECE.min(bytes - start), wgpu::BufferUsages::STORAGE);
        self.allocating(|| (0..bytes).step_by(PIECE as usize).map(piece).collect::<Result<Vec<_>>>().map(drop)).await
    }

    /// The maximum anisotropy. Each tap is costly on a software adapter.
    pub fn anisotropy(&self) -> u16 {
        if self.software { 1 } else { 4 }
    }

    /// A bilinear or trilinear sampler.
    pub fn linear_sampler(&self, wrap: [wgpu::AddressMode; 2], levels: wgpu::MipmapFilterMode) -> wgpu::Sampler {
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wrap[0],
            address_mode_v: wrap[1],
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: levels,
            ..Default::default()
        })
    }
}

/// A colour attachment that is cleared to nothing first, or kept.
pub fn attachment(view: &wgpu::TextureView, clear: bool) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let load = if clear { wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT) } else { wgpu::LoadOp::Load };
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// A depth attachment that is cleared to a value first, or kept.
pub fn depth_attachment(view: &wgpu::TextureView, clear: Option<f32>) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let ops =
        wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store: wgpu::StoreOp::Store };
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops: Some(ops), stencil_ops: None }
}

pub fn depth_test(
    format: wgpu::TextureFormat,
    compare: wgpu::CompareFunction,
    write: bool,
) -> Option<wgpu::DepthStencilState> {
    Some(wgpu::DepthStencilState {
        format,
        depth_write_enabled: Some(write),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    })
}
