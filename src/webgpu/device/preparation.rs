//! Waiting for pipelines. Any number of tasks may wait for the same one.

use super::platform;
use crate::{Result, Task};
use std::{
    cell::RefCell,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

/// How often a waiting task checks whether it has been cancelled.
const CANCEL_CHECK_MS: u32 = 50;

/// Whether the device has accepted a pipeline. It is pending until the device reports.
#[derive(Clone, Default)]
pub(super) struct CompileStatus(Rc<RefCell<StatusCell>>);

#[derive(Default)]
struct StatusCell {
    given: Option<Result<()>>,
    waiting: Vec<Waker>,
}

impl CompileStatus {
    pub fn set(&self, result: Result<()>) {
        let StatusCell { waiting, .. } = self.0.replace(StatusCell { given: Some(result), waiting: Vec::new() });
        waiting.into_iter().for_each(Waker::wake);
    }

    pub fn get(&self) -> Option<Result<()>> {
        self.0.borrow().given.clone()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Future for CompileStatus {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        let StatusCell { given, waiting } = &mut *self.0.borrow_mut();
        if given.is_none() && !waiting.iter().any(|waker| waker.will_wake(context.waker())) {
            waiting.push(context.waker().clone());
        }
        given.clone().map_or(Poll::Pending, Poll::Ready)
    }
}

/// Pipelines that are being compiled.
pub struct Preparation(Vec<CompileStatus>);

impl Preparation {
    pub(super) fn new(mut statuses: Vec<CompileStatus>) -> Self {
        statuses.retain(|status| status.get() != Some(Ok(())));
        Self(statuses)
    }

    /// Whether all were ready from the start.
    pub fn all_ready(&self) -> bool {
        self.0.is_empty()
    }

    /// Waits for them all. A rejected one is an [`ErrorCode::Gpu`](crate::ErrorCode::Gpu) in the device's own words.
    pub async fn ready(self, task: &dyn Task) -> Result<()> {
        self.ready_with_progress(task, &|_| {}).await
    }

    pub async fn ready_with_progress(self, task: &dyn Task, progress: &dyn Fn(f32)) -> Result<()> {
        let all = self.0.len() as f32;
        for (done, status) in self.0.into_iter().enumerate() {
            progress(done as f32 / all);
            platform::ticking(status, CANCEL_CHECK_MS, &|| task.check()).await??;
        }
        Ok(())
    }
}
