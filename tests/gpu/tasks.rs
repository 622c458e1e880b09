//! A task that really pauses, as a browser's does, and that can cancel.

use birnam::Task;
use std::{
    cell::Cell,
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, Waker},
};

#[derive(Default)]
pub struct Watcher {
    cancel_at: Option<f32>,
    cancelled: Cell<bool>,
}

impl Watcher {
    /// Cancels when it hears of this much progress.
    pub fn cancelling_at(fraction: f32) -> Self {
        Self { cancel_at: Some(fraction), ..Self::default() }
    }
}

impl Task for Watcher {
    fn is_cancelled(&self) -> bool {
        self.cancelled.get()
    }

    fn progress(&self, fraction: f32) {
        self.cancelled.set(self.cancelled.get() || self.cancel_at.is_some_and(|at| fraction >= at));
    }

    fn pause(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        let mut paused = false;
        Box::pin(poll_fn(move |context| {
            context.waker().wake_by_ref();
            if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
        }))
    }
}

/// Runs work up to its next pause.
pub fn poll<T>(work: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
    work.poll(&mut Context::from_waker(Waker::noop()))
}
