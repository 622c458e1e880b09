//! The jittered grid and its rules.

use birnam::ErrorCode::{InvalidArgument, LimitExceeded};
use birnam::scene::{Group, Instances, MAX_INSTANCES, Scatter, ScatterOptions, Terrain};
use glam::{DVec3, Quat, Vec3, Vec3Swizzles};
use serde_json::{Value, json};

use crate::support::*;

fn start(store: &Instances, options: Value, terrain: Option<&Terrain>) -> birnam::Result<Scatter> {
    Scatter::new(store, &[0, 1, 2], &serde_json::from_value::<ScatterOptions>(options).unwrap(), terrain)
}

fn scatter(options: Value, terrain: Option<&Terrain>) -> Instances {
    let mut store = store();
    let job = start(&store, options, terrain).unwrap();
    let bound = job.chunk_bound();
    job.commit(&mut store).unwrap();
    assert!(store.chunk_count() <= bound);
    store
}

fn positions(groups: &[Group]) -> Vec<DVec3> {
    groups.iter().flat_map(|group| group.positions.as_chunks::<3>().0).map(|&position| position.into()).collect()
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn counts_are_exact_and_forests_centred() {
    for count in [0, 1, 2, 63, 65, 1000, 16_384, 16_385, 70_001] {
        for density in [1.0, 0.3] {
            let store = scatter(json!({ "count": count, "density": density, "center": [500, 0, -80] }), None);
            assert_eq!(store.len(), count);
            assert_eq!(positions(&store.read(None).unwrap()).len(), count);
            assert!(store.bounds().is_none_or(|bounds| bounds.center().distance(DVec3::new(500.0, 0.0, -80.0)) < 12.0));
        }
    }
}

#[test]
fn no_two_are_nearer_than_three_tenths_of_the_spacing() {
    for options in
        [json!({ "count": 90_000, "spacing": 10 }), json!({ "count": 90_000, "spacing": 10, "rules": [{}, {}, {}] })]
    {
        let mut points = positions(&scatter(options, None).read(None).unwrap());
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        for (index, point) in points.iter().enumerate() {
            let mut neighbours = points[index + 1..].iter().take_while(|other| other.x - point.x < 3.0);
            assert!(neighbours.all(|other| other.distance(*point) >= 3.0));
        }
    }
}

#[test]
fn a_plain_grid_has_one_upright_instance_in_each_cell() {
    let store = scatter(json!({ "count": 40_000, "scale": [0.8, 1.2] }), None);
    assert_eq!(store.chunk_count(), 625);
    assert!(chunk_area(&store) < 1200.0 * 1200.0);
    assert_enclosed(&store);
    let groups = store.read(None).unwrap();
    let mut is_filled = vec![false; 40_000];
    for point in positions(&groups) {
        let cells = point.xz() / 6.0 + 100.0;
        assert!((cells.fract() - 0.5).abs().max_element() <= 0.35 && point.y == 0.0);
        is_filled[cells.y as usize * 200 + cells.x as usize] = true;
    }
    assert!(!is_filled.contains(&false));
    for group in groups {
        assert!(group.ids.len().abs_diff(13_333) < 400);
        assert!(group.scales.iter().all(|scale| (0.8..=1.2).contains(scale)));
        assert!((mean(group.scales.iter().copied()) - 1.0).abs() < 0.01);
        let rotations = || group.rotations.as_chunks().0.iter().map(|&rotation| Quat::from_array(rotation));
        assert!(rotations().all(|rotation| (rotation * Vec3::Y).abs_diff_eq(Vec3::Y, 1e-5)));
        assert!(rotations().map(|rotation| rotation * Vec3::X).sum::<Vec3>().length() < 400.0);
    }
}

#[test]
fn slices_give_the_same_forest_and_leave_the_store_free() {
    let options = |seed: u32| json!({ "count": 30_000, "clearings": 0.3, "tint": 0.5, "seed": seed });
    let mut store = store();
    let mut job = start(&store, options(1), None).unwrap();
    let (mut steps, mut progress) = (0, 0.0);
    while !job.step(1).unwrap() {
        assert!(job.progress() >= progress && job.progress() < 1.0);
        (steps, progress) = (steps + 1, job.progress());
        add(&mut store, &[0.0; 3]);
    }
    assert!(steps > 10 && store.len() == steps);
    let ids: Vec<u32> = job.commit(&mut store).unwrap().collect();
    let sliced = positions(&store.read(Some(&ids)).unwrap());
    assert!(sliced == positions(&scatter(options(1), None).read(None).unwrap()));
    assert!(sliced != positions(&scatter(options(2), None).read(None).unwrap()));
}

#[test]
fn rules_hold_on_a_terrain() {
    let terrain = Terrain::from_seed(1, 3000.0, 200.0).unwrap();
    let rules = json!([
        { "altitude": [0, 90], "slope": [0, 25] },
        { "altitude": [60, 1000], "shrink": 0 },
        { "slope": [15, 90], "lean": 1, "sink": 0.25, "scale": [2, 2] },
    ]);
    let store = scatter(json!({ "count": 100_000, "clearings": 0.2, "rules": rules }), Some(&terrain));
    assert_eq!(store.len(), 100_000);
    assert!(gpu_bytes_per_instance(&store) < 36.0);
    let groups = store.read(None).unwrap();
    let ground = |point: &DVec3| f64::from(terrain.height(point.x, point.z));
    let slope = |point: &DVec3| terrain.normal(point.x, point.z).y.acos().to_degrees();
    let [low, high, rocks] = [0, 1, 2].map(|asset| positions(&groups[asset..=asset]));
    assert!(low.iter().all(|point| point.y == ground(point) && point.y < 90.0 && slope(point) < 25.0));
    assert!(high.iter().all(|point| point.y > 60.0));
    for (point, &rotation) in rocks.iter().zip(groups[2].rotations.as_chunks().0) {
        assert!(slope(point) > 15.0 && (ground(point) - point.y - 0.5).abs() < 1e-6);
        assert!((Quat::from_array(rotation) * Vec3::Y).abs_diff_eq(terrain.normal(point.x, point.z), 1e-4));
    }
    let scales = || low.iter().zip(groups[0].scales.iter().step_by(3));
    assert!(mean(scales().filter(|(point, _)| point.y > 75.0).map(|(_, &scale)| scale)) < 0.75);
    assert!(mean(scales().filter(|(point, _)| point.y < 30.0).map(|(_, &scale)| scale)) > 0.99);
}

#[test]
fn variants_of_a_stand_grow_together() {
    let rules = [1, 1, 2].map(|stand| json!({ "patchiness": 1, "stand": stand }));
    let store = scatter(json!({ "count": 100_000, "rules": rules }), None);
    // How often a neighbour of asset 0 is `asset`, against that asset's share of the forest.
    let affinity = |asset: u16| {
        let share_near = |point: &DVec3| {
            let near = store.query(*point, 20.0).unwrap();
            let groups = store.read(Some(&near)).unwrap();
            groups.iter().find(|group| group.asset == asset).map_or(0, |group| group.ids.len()) as f32
                / near.len() as f32
        };
        let points = positions(&store.read(None).unwrap()[..1]);
        mean(points.iter().step_by(20).map(share_near)) * 100_000.0 / store.count_of(asset) as f32
    };
    assert!(affinity(1) > 1.2 && affinity(2) < 0.55, "{} and {}", affinity(1), affinity(2));
}

#[test]
fn clearings_open_their_share_of_the_canopy() {
    let store = scatter(json!({ "count": 150_000, "spacing": 4, "clearings": 0.3, "patchSize": 100 }), None);
    let cover = store
        .watch_canopy_over(257, glam::DVec2::ZERO, glam::DVec2::splat(1600.0))
        .unwrap()
        .borrow_mut()
        .take_changes()
        .unwrap()
        .cover;
    let share = |test: fn(u8) -> bool| mean(cover.iter().map(|&cover| f32::from(u8::from(test(cover)))));
    // The full wood's cover is 210, and at half its density, where a clearing begins, 148.
    assert!((share(|cover| cover < 148) - 0.3).abs() < 0.07, "{}", share(|cover| cover < 148));
    assert!(share(|cover| cover < 20) > 0.1 && share(|cover| cover > 180) > 0.4);
}

#[test]
fn what_keeps_out_of_the_woods_fills_their_clearings() {
    let planted = |rule: &serde_json::Value| {
        let options =
            json!({ "area": { "rectangle": [-800, -800, 800, 800] }, "clearings": 0.3, "rules": [rule, rule, rule] });
        scatter(options, None).len() as f32
    };
    let [woods, clearings, both] =
        [(1, 0), (0, 1), (1, 1)].map(|(a, b)| planted(&json!({ "inWoods": a, "inClearings": b })));
    assert!((0.2..0.5).contains(&(clearings / both)) && woods + clearings >= both, "{woods}, {clearings} and {both}");
}

#[test]
fn impossible_scatters_are_refused() {
    let store = forest(10);
    assert_fails(start(&store, json!({ "count": MAX_INSTANCES - 9 }), None), LimitExceeded, "12000000");
    assert_fails(Scatter::new(&store, &[], &ScatterOptions::default(), None), InvalidArgument, "`assets`");
    for (options, name) in [
        (json!({ "spacing": 0 }), "`spacing`"),
        (json!({ "scale": [2, 1] }), "`scale`"),
        (json!({ "density": 0 }), "`density`"),
        (json!({ "rules": [{}] }), "`rules`"),
        (json!({ "rules": [{}, { "slope": [50, 10] }, {}] }), "`rules[1].slope`"),
    ] {
        assert_fails(start(&store, options, None), InvalidArgument, name);
    }
    let alpine = json!({ "altitude": [100, 200] });
    let mut job = start(&store, json!({ "count": 5, "rules": [alpine, alpine, alpine] }), None).unwrap();
    assert_fails(job.step(usize::MAX), InvalidArgument, "altitude");
}
