//! Chunks stay compact and well filled, and an edit touches few of them.

use birnam::scene::{HIDDEN, Instances, PINNED, Scatter, ScatterOptions, Transforms};
use glam::{DVec3, Vec3};

use crate::support::*;

#[track_caller]
fn assert_tidy(store: &Instances, half_width: f64, most_layers: f64) {
    let (bytes, layers) = (gpu_bytes_per_instance(store), chunk_area(store) / (2.0 * half_width).powi(2));
    assert!(bytes < 41.0, "{bytes} bytes an instance");
    assert!(layers < most_layers, "chunks cover the ground {layers} times");
}

fn dirty_count(store: &mut Instances) -> usize {
    store.take_dirty().into_iter().flatten().count()
}

#[test]
fn a_shuffled_bulk_add_fills_compact_chunks() {
    let mut store = store();
    add(&mut store, &Random(1).positions(100_000, 1000.0));
    assert_eq!(store.chunk_count(), 100_000_u32.div_ceil(64));
    assert_tidy(&store, 1000.0, 1.0);
}

#[test]
fn adds_of_any_size_keep_chunks_tidy_from_metres_to_kilometres_apart() {
    for (batch, half_width, most_layers) in [(1, 700.0, 1.6), (1, 1e6, 1.6), (100, 700.0, 1.6), (300, 700.0, 15.0)] {
        let (mut store, mut random) = (store(), Random(2));
        for _ in 0..60_000 / batch {
            let bound = store.chunk_bound(batch);
            add(&mut store, &random.positions(batch, half_width));
            assert!(store.chunk_count() <= bound);
        }
        assert_tidy(&store, half_width, most_layers);
    }
}

#[test]
fn a_brush_that_sweeps_in_rows_keeps_chunks_tidy() {
    let mut store = store();
    for index in 0..250 * 250 {
        add(&mut store, &[f64::from(index % 250) * 4.0, 0.0, f64::from(index / 250) * 4.0]);
    }
    assert_tidy(&store, 500.0, 2.0);
}

#[test]
fn far_moves_and_removals_keep_chunks_tidy() {
    let (mut store, mut random) = (forest(90_000), Random(3));
    let ids = random.sample((1..=90_000).collect(), 90_000);
    for batch in ids.chunks(1000) {
        store.update(batch, Transforms::at(&random.positions(1000, 900.0))).unwrap();
        store.take_dirty();
    }
    assert_tidy(&store, 900.0, 5.0);
    for batch in ids[..40_000].chunks(500) {
        store.remove(batch).unwrap();
        store.take_dirty();
    }
    assert_tidy(&store, 900.0, 5.0);
}

#[test]
fn distant_groups_keep_their_precision() {
    for count in [3, 1000] {
        let (mut store, mut positions) = (store(), Random(4).positions(count, 50.0));
        positions.iter_mut().step_by(9).for_each(|x| *x += 1e7);
        add(&mut store, &positions);
        for (chunk, _) in pack_all(&store) {
            assert!((chunk.max - chunk.min).max_element() < 200.0, "{chunk:?}");
        }
    }
}

/// How far any instance is from where the GPU has it.
fn largest_error(store: &Instances) -> f64 {
    let packed = pack_all(store);
    let error = |(slot, position): (u32, DVec3)| {
        Some(position.distance(DVec3::from_slice(&store.read(Some(&[store.id_at(slot)?])).unwrap()[0].positions)))
    };
    let positions = packed.iter().flat_map(|(chunk, slots)| slots.iter().map(|&slot| unpack(chunk, slot).position));
    (0..).zip(positions).filter_map(error).fold(0.0, f64::max)
}

#[test]
fn instances_keep_their_precision_however_sparse() {
    for (count, half_width) in [(200, 5e6), (3000, 5e6), (3000, 1e9)] {
        let (mut store, mut random) = (store(), Random(7));
        let ids = add(&mut store, &random.positions(count, half_width));
        let added = largest_error(&store);
        store.update(&ids, Transforms::at(&random.positions(count, 10.0))).unwrap();
        assert!(store.chunk_count() < 80, "chunks must merge again");
        store.update(&ids, Transforms::at(&random.positions(count, half_width))).unwrap();
        let (moved, saved) = (largest_error(&store), store.read(None).unwrap());
        store.clear();
        store.restore(&saved).unwrap();
        let options = ScatterOptions { count: 5000, spacing: 1e4, ..Default::default() };
        Scatter::new(&store, &[0], &options, None).unwrap().commit(&mut store).unwrap();
        let errors = [added, moved, largest_error(&store)];
        assert!(errors.iter().all(|&metres| metres < 0.004), "{errors:?}");
    }
}

#[test]
fn instances_too_sparse_to_hold_are_refused() {
    let mut store = forest(10);
    let positions = Random(8).positions(270_000, 1e9);
    assert_fails(store.add(0, Transforms::at(&positions)), birnam::ErrorCode::LimitExceeded, "131 km");
    assert_eq!((store.len(), store.chunk_count()), (10, 1));
}

#[test]
fn instances_at_one_point_share_chunks() {
    let mut store = store();
    add(&mut store, &[5.0; 3 * 2000]);
    (0..2000).for_each(|_| drop(add(&mut store, &[5.0; 3])));
    assert!(store.chunk_count() <= store.chunk_bound(0));
    assert_eq!(store.query(DVec3::splat(5.0), 0.0).unwrap().len(), 4000);
}

#[test]
fn uploads_are_in_proportion_to_an_edit() {
    let (mut store, mut random) = (forest(250_000), Random(5));
    assert_eq!(dirty_count(&mut store), store.chunk_count() as usize);
    assert_eq!(dirty_count(&mut store), 0);

    let ids = random.sample((1..=250_000).collect(), 50);
    store.update(&ids, Transforms { scales: Some(&[2.0; 150]), ..Default::default() }).unwrap();
    assert!((1..=50).contains(&dirty_count(&mut store)));
    store.update(&ids, Transforms::at(&random.positions(50, 1500.0))).unwrap();
    assert!((1..=150).contains(&dirty_count(&mut store)));
    store.remove(&ids).unwrap();
    assert!((1..=50).contains(&dirty_count(&mut store)));

    store.set_asset(0, SPHERES[0].0, SPHERES[0].1);
    store.set_asset(2, Vec3::ONE, 9.0);
    assert_eq!(dirty_count(&mut store), 0);
    store.set_asset(0, Vec3::ONE, 9.0);
    assert_eq!(dirty_count(&mut store), store.chunk_count() as usize);
    store.mark_all_dirty();
    assert_eq!(store.take_dirty().pop(), Some(0..store.chunk_count()));
}

#[test]
fn a_query_in_a_large_forest_finds_all_in_its_sphere() {
    let (store, mut random) = (forest(250_000), Random(6));
    let groups = store.read(None).unwrap();
    for _ in 0..10 {
        let center = DVec3::from_slice(&random.positions(1, 1500.0));
        let all = groups.iter().flat_map(|group| group.ids.iter().zip(group.positions.as_chunks::<3>().0));
        let mut inside: Vec<u32> =
            all.filter(|&(_, &point)| center.distance(point.into()) <= 200.0).map(|(&id, _)| id).collect();
        inside.sort_unstable();
        assert!(inside.len() > 500 && store.query(center, 200.0).unwrap() == inside);
    }
}

#[test]
fn a_chunk_describes_what_it_draws() {
    let mut store = store();
    let ids = add(&mut store, &[0.0, 0.0, 0.0, 14.0, 0.0, 0.0, 28.0, 0.0, 0.0]);
    store.set_flags(&ids[2..], HIDDEN, true).unwrap();
    let (chunk, _) = pack(&store, 0);
    assert_eq!((chunk.drawn, chunk.largest_radius), (2, 7.0));
    assert!((chunk.origin + chunk.min).abs_diff_eq(Vec3::new(-7.0, -1.0, -7.0), 0.02));
    assert!((chunk.origin + chunk.max).abs_diff_eq(Vec3::new(21.0, 13.0, 7.0), 0.02));
    assert!((chunk.crowding - std::f32::consts::FRAC_PI_4).abs() < 0.01);
    store.set_flags(&ids[..1], PINNED, true).unwrap();
    assert_eq!(pack(&store, 0).0.largest_radius, -7.0);
}
