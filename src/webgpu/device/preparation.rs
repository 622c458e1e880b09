//! Waiting for pipelines. Any number of tasks may wait for the same one.

use super::platform;
use crate::{Result, Task};
use std::{
    cell::RefCell,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

/// How often a waiting task looks whether it is still wanted. A visitor takes less than 100 ms for at once.
const CANCEL_CHECK_MS: u32 = 50;

/// Whether the device has accepted a pipeline, once it has said.
#[derive(Clone, Default)]
pub(super) struct Verdict(Rc<RefCell<Case>>);

#[derive(Default)]
struct Case {
    given: Option<Result<()>>,
    waiting: Vec<Waker>,
}

impl Verdict {
    pub fn give(&self, result: Result<()>) {
        let Case { waiting, .. } = self.0.replace(Case { given: Some(result), waiting: Vec::new() });
        waiting.into_iter().for_each(Waker::wake);
    }

    pub fn given(&self) -> Option<Result<()>> {
        self.0.borrow().given.clone()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Future for Verdict {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        let Case { given, waiting } = &mut *self.0.borrow_mut();
        if given.is_none() && !waiting.iter().any(|waker| waker.will_wake(context.waker())) {
            waiting.push(context.waker().clone());
        }
        given.clone().map_or(Poll::Pending, Poll::Ready)
    }
}

/// Pipelines that are being compiled.
pub struct Preparation(Vec<Verdict>);

impl Preparation {
    pub(super) fn new(mut verdicts: Vec<Verdict>) -> Self {
        verdicts.retain(|verdict| verdict.given() != Some(Ok(())));
        Self(verdicts)
    }

    /// Whether all were ready from the start.
    pub fn is_needless(&self) -> bool {
        self.0.is_empty()
    }

    /// Waits for them all. A rejected one is an [`ErrorCode::Gpu`](crate::ErrorCode::Gpu) in the device's own words.
    pub async fn ready(self, task: &dyn Task) -> Result<()> {
        self.ready_with_progress(task, &|_| {}).await
    }

    pub async fn ready_with_progress(self, task: &dyn Task, progress: &dyn Fn(f32)) -> Result<()> {
        let all = self.0.len() as f32;
        for (done, verdict) in self.0.into_iter().enumerate() {
            progress(done as f32 / all);
            platform::ticking(verdict, CANCEL_CHECK_MS, &|| task.check()).await??;
        }
        Ok(())
    }
}
