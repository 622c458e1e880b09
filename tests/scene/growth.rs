//! Edits cost in proportion to their size. Allocations stand in for time, since they are the same on every run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use birnam::scene::Group;

use crate::support::*;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

#[track_caller]
fn assert_linear(count: usize, cost: impl Fn(usize) -> usize) {
    let ratio = cost(count) as f64 / cost(count / 8) as f64 / 8.0;
    assert!(ratio < 1.5, "eight times as many cost {ratio} times as much each");
}

#[test]
fn removing_from_a_pile_at_one_point_is_linear() {
    assert_linear(160_000, |count| {
        let mut store = store();
        let half = Random(1).sample(add(&mut store, &vec![5.0; 3 * count]), count / 2);
        allocated_by(|| store.remove(&half).unwrap())
    });
}

#[test]
fn restoring_one_at_a_time_from_the_newest_is_linear() {
    assert_linear(24_000, |count| {
        let (mut store, mut random) = (store(), Random(2));
        let group = |id| Group { ids: vec![id], positions: random.positions(1, 500.0), ..Default::default() };
        allocated_by(|| (1..=count as u32).rev().map(group).for_each(|group| store.restore(&[group]).unwrap()))
    });
}
