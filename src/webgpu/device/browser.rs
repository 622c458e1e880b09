//! What a browser needs that wgpu does not offer. `native.rs` has the same names.
//!
//! wgpu cannot make a pipeline asynchronously, but it wraps whatever the device's method returns, unchecked. So it is
//! asked twice, with that method shadowed for the length of the call: first to learn the descriptor, which goes to the
//! method's `…Async` twin, and later to be handed the result. Translating descriptors here would repeat much of wgpu.

use super::{
    PipelineSpec, Quirks,
    pipelines::{PipelineParts, Raw},
};
use crate::Result;
use js_sys::{Function, Object, Promise, Reflect};
use std::{
    cell::Cell,
    future::poll_fn,
    pin::{Pin, pin},
    rc::Rc,
    task::{Poll, ready},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

pub use wasm_bindgen_futures::spawn_local as spawn;

// web-sys has these for a window and for a worker, and not for whichever this is.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, milliseconds: u32);
    #[wasm_bindgen(thread_local_v2, js_namespace = navigator, js_name = userAgent)]
    static USER_AGENT: String;
}

/// Neither quirk can be asked about, or told from a short timing, so they go by the browser's name.
pub fn quirks() -> Quirks {
    USER_AGENT.with(|agent| Quirks {
        // Every browser on an iPhone is WebKit. Chromium claims to be too, and adds its own name.
        slow_bundles: agent.contains("AppleWebKit/") && !agent.contains("Chrome/"),
        slow_reports: agent.contains("Firefox/"),
        slow_workgroup_memory: agent.contains("Mac OS X") && !agent.contains("Chrome/"),
    })
}

/// Awaits `work`, and calls `tick` at intervals meanwhile. Its failure ends the wait.
pub async fn ticking<T>(work: impl Future<Output = T>, every_ms: u32, tick: &dyn Fn() -> Result<()>) -> Result<T> {
    let (mut work, mut timer) = (pin!(work), None);
    let start = || JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve, every_ms)));
    poll_fn(|context| {
        loop {
            if let Poll::Ready(value) = work.as_mut().poll(context) {
                return Poll::Ready(Ok(value));
            }
            _ = ready!(Pin::new(timer.get_or_insert_with(start)).poll(context));
            timer = None;
            tick()?;
        }
    })
    .await
}

fn raw_device(device: &wgpu::Device) -> &Object {
    device.as_webgpu().expect("a browser's devices are WebGPU's").unchecked_ref()
}

fn method_name(parts: &PipelineParts) -> &'static str {
    match parts.spec {
        PipelineSpec::Compute(..) => "createComputePipeline",
        PipelineSpec::Render(_) => "createRenderPipeline",
    }
}

/// Makes wgpu wrap `answer` as the pipeline of `parts`. It also returns the descriptor, unless the device is frozen: wgpu has
/// then made the pipeline in its usual way.
fn intercept(device: &wgpu::Device, parts: &PipelineParts, answer: JsValue) -> (Raw, Option<JsValue>) {
    let (target, name) = (raw_device(device), JsValue::from(method_name(parts)));
    let asked = Rc::new(Cell::new(None));
    let note = asked.clone();
    let stand_in = Closure::<dyn Fn(JsValue) -> JsValue>::new(move |descriptor| {
        note.set(Some(descriptor));
        answer.clone()
    });
    let shadow = Object::new();
    _ = Reflect::set(&shadow, &"value".into(), stand_in.as_ref());
    _ = Reflect::set(&shadow, &"configurable".into(), &JsValue::TRUE);
    // The host, or a debugging tool, may have shadowed it first.
    let before = Object::get_own_property_descriptor(target, &name);
    _ = Reflect::define_property(target, &name, &shadow);
    let raw = parts.create(device);
    _ = match before.is_undefined() {
        true => Reflect::delete_property(target, &name),
        false => Reflect::define_property(target, &name, before.unchecked_ref()),
    };
    (raw, asked.take())
}

pub enum Compiling {
    Promised(JsFuture),
    Made(Raw),
}

impl Compiling {
    pub fn start(device: &wgpu::Device, parts: &PipelineParts) -> Self {
        let (raw, descriptor) = intercept(device, parts, Object::new().into());
        let Some(descriptor) = descriptor else { return Self::Made(raw) };
        let target = raw_device(device);
        let method = Reflect::get(target, &format!("{}Async", method_name(parts)).into());
        let promise = method.and_then(|method| method.unchecked_into::<Function>().call1(target, &descriptor));
        Self::Promised(promise.map_or_else(|thrown| Promise::reject(&thrown), Promise::unchecked_from_js).into())
    }

    /// A failure is in the browser's words.
    pub async fn finish(self, device: &wgpu::Device, parts: &PipelineParts) -> std::result::Result<Raw, String> {
        match self {
            Self::Made(raw) => Ok(raw),
            Self::Promised(promise) => match promise.await {
                Ok(pipeline) => Ok(intercept(device, parts, pipeline).0),
                Err(error) => {
                    let message = Reflect::get(&error, &"message".into()).unwrap_or(error);
                    Err(message.as_string().unwrap_or_default())
                }
            },
        }
    }
}
