//! The instance store's edits against their size: `cargo bench --bench edits --no-default-features`.
//!
//! A million instances are edited as one store, and as ten stores of 100,000 that take the calls in turn, so that both
//! outgrow the processor's caches alike. Each figure is the best of up to three runs, in nanoseconds an instance. The
//! last column is their ratio, and the run fails if one passes [`MAX_GROWTH`].

use birnam::scene::{Group, Instances, Scatter, ScatterOptions, Transforms};
use glam::Vec3;
use std::time::Instant;

const COUNTS: [usize; 2] = [100_000, 1_000_000];
/// A quadratic edit has 10. A linear one has more than 1 for its sorting, and where one small call fits the caches.
const MAX_GROWTH: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    Random,
    Reverse,
    OnePoint,
}

/// Ids from 1, in the order of the edits, and where each stands: on a grid of 6 m, or all at one point.
fn layout(order: Order, count: usize) -> Group {
    let mut ids: Vec<u32> = (1..=count as u32).rev().collect();
    if order != Order::Reverse {
        let scramble = |id: u32| u64::from(id).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ids.sort_unstable_by_key(|&id| (scramble(id) ^ scramble(id) >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9));
    }
    let (side, spacing) = (count.isqrt() as u32, if order == Order::OnePoint { 0.0 } else { 6.0 });
    let positions = ids.iter().flat_map(|id| [id % side, 0, id / side].map(|cell| f64::from(cell) * spacing)).collect();
    Group { ids, positions, ..Default::default() }
}

/// Its name, whether it starts from a full store, the fewest instances of a call, and one call.
type Edit = (&'static str, bool, usize, fn(&mut Instances, &[u32], &[f64], Order));

const EDITS: [Edit; 4] = [
    ("add", false, 1, |store, _, positions, _| _ = store.add(0, Transforms::at(positions)).unwrap()),
    ("remove", true, 1, |store, ids, _, _| store.remove(ids).unwrap()),
    ("restore", false, 1, |store, ids, positions, _| {
        store.restore(&[Group { ids: ids.into(), positions: positions.into(), ..Default::default() }]).unwrap();
    }),
    // A scatter that is committed and then taken back, as by a late abort.
    ("cancel", true, 1000, |store, ids, _, order| {
        let spacing = if order == Order::OnePoint { 1e-4 } else { 6.0 };
        let options = ScatterOptions { count: ids.len() as u32, spacing, ..Default::default() };
        let ids = Scatter::new(store, &[0], &options, None).and_then(|job| job.commit(store)).unwrap();
        store.remove_run(ids);
    }),
];

fn nanoseconds((_, starts_full, fewest, call): Edit, order: Order, count: usize, size: usize) -> f64 {
    let (all, size) = (layout(order, count), size.clamp(fewest, count / 2));
    let store = |_| {
        let mut store = Instances::new();
        store.set_asset(0, Vec3::ZERO, 5.0);
        if starts_full {
            store.restore(std::slice::from_ref(&all)).unwrap();
        }
        store
    };
    let run = |_| {
        let mut stores: Vec<_> = (0..COUNTS[1] / count).map(store).collect();
        let start = Instant::now();
        for (ids, positions) in all.ids.chunks(size).zip(all.positions.chunks(3 * size)) {
            stores.iter_mut().for_each(|store| call(store, ids, positions, order));
        }
        start.elapsed().as_secs_f64() * 1e9 / COUNTS[1] as f64
    };
    let start = Instant::now();
    (0..3).take_while(|_| start.elapsed().as_secs() < 3).map(run).fold(f64::MAX, f64::min)
}

fn main() {
    println!("| Edit | Calls | Order | 100,000 | 1,000,000 | Growth |");
    println!("| --- | --- | --- | ---: | ---: | ---: |");
    let mut worst: f64 = 0.0;
    for edit in EDITS {
        for (calls, size) in [("two halves", usize::MAX), ("smallest", 1)] {
            for order in [Order::Random, Order::Reverse, Order::OnePoint] {
                let [small, large] = COUNTS.map(|count| nanoseconds(edit, order, count, size));
                println!("| {} | {calls} | {order:?} | {small:.0} | {large:.0} | {:.1} |", edit.0, large / small);
                worst = worst.max(large / small);
            }
        }
    }
    assert!(worst <= MAX_GROWTH, "an edit grows faster than its size");
}
