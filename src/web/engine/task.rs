//! The engine's [`Task`], answered by the object that `js/core/task.js` makes.

use crate::Task;
use js_sys::Promise;
use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(
        typescript_type = "{ signal: AbortSignal, onProgress(fraction: number): void, isPauseDue(): boolean, pause(): Promise<void> }"
    )]
    pub type HostTask;
    #[wasm_bindgen(method, getter)]
    fn signal(this: &HostTask) -> web_sys::AbortSignal;
    #[wasm_bindgen(method, js_name = onProgress)]
    fn on_progress(this: &HostTask, fraction: f32);
    #[wasm_bindgen(method, js_name = isPauseDue)]
    fn is_due(this: &HostTask) -> bool;
    #[wasm_bindgen(method, js_name = pause)]
    fn next_turn(this: &HostTask) -> Promise;
}

impl Task for HostTask {
    fn is_cancelled(&self) -> bool {
        self.signal().aborted()
    }

    fn progress(&self, fraction: f32) {
        self.on_progress(fraction);
    }

    fn is_pause_due(&self) -> bool {
        self.is_due()
    }

    fn pause(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(async { drop(JsFuture::from(self.next_turn()).await) })
    }
}

/// The work runs up to its first wait before this returns, as a JavaScript `async` function's does. It takes what it
/// needs of its arguments in that time, so the caller may change or dispose of them at once.
pub fn promise<T: Into<JsValue>>(work: impl Future<Output = crate::Result<T>> + 'static) -> Promise {
    value_or_promise(work).map_or_else(|error| Promise::reject(&error), |value| Promise::resolve(&value))
}

/// Likewise, but work that never waits gives its result at once.
pub fn value_or_promise<T: Into<JsValue>>(
    work: impl Future<Output = crate::Result<T>> + 'static,
) -> Result<JsValue, JsValue> {
    start(Box::pin(async { Ok(work.await?.into()) }))
}

fn start(mut work: Pin<Box<dyn Future<Output = Result<JsValue, JsValue>>>>) -> Result<JsValue, JsValue> {
    match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        // It is polled again in a microtask, with a waker that works.
        Poll::Pending => Ok(wasm_bindgen_futures::future_to_promise(work).into()),
    }
}
