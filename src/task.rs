//! How long work reports progress, learns that it is no longer wanted, and lets other work run.

use crate::{Error, ErrorCode, Result};
use std::{future::Future, pin::Pin};

/// The caller's side of a bake or a scatter. `&()` is a task that nobody watches.
pub trait Task {
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Called with fractions that rise from 0 to 1.
    fn progress(&self, _fraction: f32) {}

    /// Whether it has worked for long enough since its last pause that it should pause again.
    fn is_pause_due(&self) -> bool {
        true
    }

    /// Awaited between slices of CPU work. A browser returns to its event loop here.
    fn pause(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(std::future::ready(()))
    }
}

impl Task for () {}

impl dyn Task + '_ {
    /// Fails with [`ErrorCode::Cancelled`] once the task is.
    pub fn check(&self) -> Result<()> {
        match self.is_cancelled() {
            true => Err(Error::new(ErrorCode::Cancelled, "The task was cancelled.")),
            false => Ok(()),
        }
    }

    /// Pauses, and then checks.
    pub async fn checkpoint(&self) -> Result<()> {
        self.pause().await;
        self.check()
    }

    /// Likewise if a pause is due. Work whose cost per step is not known calls this after each small step.
    pub async fn yield_if_due(&self) -> Result<()> {
        if self.is_pause_due() { self.checkpoint().await } else { Ok(()) }
    }
}
