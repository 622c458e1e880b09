//! The engine's [`Task`], answered by the object that `js/task.js` makes.

use crate::Task;
use js_sys::Promise;
use std::pin::Pin;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(
        typescript_type = "{ signal: AbortSignal, onProgress(fraction: number): void, pause(): Promise<void> }"
    )]
    pub type HostTask;
    #[wasm_bindgen(method, getter)]
    fn signal(this: &HostTask) -> Signal;
    #[wasm_bindgen(method, js_name = onProgress)]
    fn on_progress(this: &HostTask, fraction: f32);
    #[wasm_bindgen(method, js_name = pause)]
    fn next_turn(this: &HostTask) -> Promise;

    type Signal;
    #[wasm_bindgen(method, getter)]
    fn aborted(this: &Signal) -> bool;
}

impl Task for HostTask {
    fn is_cancelled(&self) -> bool {
        self.signal().aborted()
    }

    fn progress(&self, fraction: f32) {
        self.on_progress(fraction);
    }

    fn pause(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(async { drop(JsFuture::from(self.next_turn()).await) })
    }
}

/// Arguments are read before this is called, so the caller may change or dispose of them at once.
pub fn promise<T: Into<JsValue>>(work: impl Future<Output = crate::Result<T>> + 'static) -> Promise {
    wasm_bindgen_futures::future_to_promise(async { Ok(work.await?.into()) })
}
