//! The journal: every kind of edit is covered by its boxes, and by little else.

use birnam::scene::*;
use glam::{DVec3, IVec2, Quat, Vec3, dvec3};
use pollster::block_on;
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use crate::support::*;

/// What an instance looks like, and its bounding sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Seen {
    center: DVec3,
    radius: f64,
    shape: (AssetIndex, Quat, Vec3, bool),
    look: ([f32; 3], u8, bool),
}

fn seen(asset: AssetIndex, position: DVec3, rotation: Quat, scale: Vec3) -> Seen {
    let (center, radius) = SPHERES[usize::from(asset)];
    let center = position + (rotation.normalize() * (scale * center)).as_dvec3();
    let radius = f64::from(radius * scale.abs().max_element());
    Seen { center, radius, shape: (asset, rotation, scale, false), look: ([1.0; 3], 0, false) }
}

/// Stored instances by id, and those of covers by cover and cell.
fn snapshot(store: &mut Instances) -> BTreeMap<(u32, [i32; 2]), Seen> {
    let mut all = BTreeMap::new();
    for group in store.read(None).unwrap() {
        for (i, &id) in group.ids.iter().enumerate() {
            let (position, rotation) =
                (DVec3::from_slice(&group.positions[3 * i..]), Quat::from_slice(&group.rotations[4 * i..]));
            let mut it = seen(group.asset, position, rotation, Vec3::from_slice(&group.scales[3 * i..]));
            it.shape.3 = u32::from(group.flags[i]) & HIDDEN != 0;
            it.look = (
                group.tints.as_chunks().0[i],
                group.flags[i],
                group.colors.get(4 * i + 3).is_some_and(|&mix| mix > 0.0),
            );
            all.insert((0, [id as i32, 0]), it);
        }
    }
    for id in store.covers().iter().map(|(id, _)| *id).collect::<Vec<_>>() {
        let found = store.find_in_cover(id, Spot::Sphere { center: DVec3::ZERO, radius: f64::INFINITY }).unwrap();
        for instance in found.instances() {
            let mut it = seen(instance.asset, instance.position, instance.rotation, Vec3::splat(instance.scale));
            it.look.2 = store.cover(id).unwrap().cells(CellLayer::Selected).contains(instance.cell);
            all.insert((id.0, instance.cell.into()), it);
        }
    }
    all
}

/// Checks that an edit records only these kinds, in boxes no wider than `max_m` that hold all that it changed.
#[track_caller]
fn check<T>(store: &mut Instances, kinds: &[ChangeKind], max_m: f64, edit: impl FnOnce(&mut Instances) -> T) -> T {
    let (before, cursor) = (snapshot(store), store.journal().cursor());
    let result = edit(store);
    let (after, changes) = (snapshot(store), store.journal().since(cursor).collect::<Vec<_>>());
    assert_ne!(before, after, "the edit changed nothing");
    for change in &changes {
        assert!(kinds.contains(&change.kind) && change.bounds.size().max_element() <= max_m, "{change:?}");
    }
    for (one, other) in [(&before, &after), (&after, &before)] {
        for (key, it) in one.iter().filter(|(key, it)| other.get(key) != Some(it)) {
            let is_look = other.get(key).is_some_and(|other| (other.center, other.shape) == (it.center, it.shape));
            let covers = |change: &Change| {
                let inner = change.bounds.grown(1e-4 - it.radius);
                inner.nearest_squared(it.center) == 0.0 && (is_look || change.kind.changes_shape())
            };
            assert!(changes.iter().any(covers), "{it:?} is outside {changes:?}");
        }
    }
    result
}

#[test]
fn every_edit_of_stored_instances_lies_in_its_boxes() {
    let (store, [look, shape]) = (&mut forest(900), [[ChangeKind::Look], [ChangeKind::Shape]]);
    let ids = check(store, &shape, 30.0, |store| add(store, &[500.0, 0.0, 0.0, -9000.0, 40.0, 7.0]));
    check(store, &look, 30.0, |store| store.set_flags(&[1, ids[0]], SELECTED | PINNED, true).unwrap());
    check(store, &[ChangeKind::Selection], 30.0, |store| store.set_flags(&[2], SELECTED, true).unwrap());
    check(store, &look, 30.0, |store| store.set_tint(&[7], &[0.5; 3]).unwrap());
    check(store, &look, 30.0, |store| store.set_color(&[8], &[0.5; 3], 1.0).unwrap());
    check(store, &shape, 30.0, |store| store.set_flags(&[9], HIDDEN, true).unwrap());
    for hidden in [true, false] {
        let ids: Vec<_> = (20..60).collect();
        check(store, &shape, f64::INFINITY, |store| store.set_flags(&ids, HIDDEN, hidden).unwrap());
    }
    check(store, &shape, 30.0, |store| store.update(&[10], Transforms::at(&[3000.0, 0.0, 0.0])).unwrap());
    let (transforms, yaws) = (Transforms { scales: Some(&[3.0]), ..Default::default() }, Some(&[90.0][..]));
    check(store, &shape, 80.0, |store| store.update(&[11], Placements { transforms, yaws, tints: None }).unwrap());
    let saved = store.read(Some(&ids)).unwrap();
    check(store, &shape, 30.0, |store| store.remove(&ids).unwrap());
    check(store, &shape, 30.0, |store| store.restore(&saved).unwrap());
    let options = ScatterOptions { count: 300, center: [0.0, 0.0, 5000.0], ..Default::default() };
    check(store, &shape, 150.0, |store| Scatter::new(store, &[2], &options, None).unwrap().commit(store).unwrap());
    check(store, &shape, 150.0, |store| store.replace_asset(2, 0).unwrap());
    let scattered = Random(1).positions(2000, 40_000.0);
    check(store, &shape, 81_000.0, |store| add(store, &scattered));
    check(store, &shape, 81_000.0, Instances::clear);
}

#[test]
fn every_edit_of_a_cover_lies_in_its_boxes() {
    let (store, [selection, cover]) = (&mut store(), [[ChangeKind::Selection], [ChangeKind::Cover]]);
    let area = [1000.0, -600.0, 1600.0, 0.0];
    let ground = Some(Raster::new(vec![0.0, 30.0, 10.0, 5.0], 2, area).unwrap().into());
    let fields = Fields { ground, ..Default::default() };
    let options = ScatterOptions { area: Some(Area::Rectangle(area)), fields, scale: [0.5, 2.0], ..Default::default() };
    let id = check(store, &cover, 700.0, |store| store.add_cover(&[0, 1], &options, None, None).unwrap());

    let spot = Spot::Sphere { center: dvec3(1200.0, 10.0, -200.0), radius: 30.0 };
    let cells = store.find_cover_cells(id, spot).unwrap();
    for _erase_and_restore in 0..2 {
        check(store, &cover, 220.0, |store| store.toggle_cells(id, CellLayer::Erased, &cells).unwrap());
    }
    let mut far_apart = CellSet::default();
    [IVec2::new(170, -95), IVec2::new(260, -5)].into_iter().for_each(|cell| far_apart.insert(cell));
    check(store, &selection, 120.0, |store| store.toggle_cells(id, CellLayer::Selected, &far_apart).unwrap());
    assert_eq!(store.selected_count(), 2);
    check(store, &cover, 700.0, |store| store.replace_asset(1, 2).unwrap());
    check(store, &cover, 700.0, |store| store.remove_cover(id));
    assert_eq!(store.selected_count(), 0);

    let tiles = TileOptions { size: 100.0, max_tiles: 1, samples: 2, ..Default::default() };
    let tiled = Rc::new(RefCell::new(TiledFields::new(tiles)));
    let [ground, mask] = [0, 1].map(|layer| Some(Field::Tiled(tiled.clone(), layer)));
    let options = ScatterOptions { fields: Fields { ground, mask, rules: Vec::new() }, ..options };
    let id = store.add_cover(&[0], &options, None, None).unwrap();
    // The second tile evicts the first.
    for (x, height) in [(10, 20.0), (14, 90.0)] {
        let (tile, ground) = (Tile { x, z: -1, level: 0 }, Field::function(move |_, _| height));
        let layers = block_on(tiles.sample(tile, [Some(&ground), None], &())).unwrap();
        check(store, &cover, 190.0, |store| store.put_tile(id, 0, tile, layers).unwrap());
    }
}

#[test]
fn a_reader_that_falls_behind_is_told_that_everything_changed() {
    let mut store = forest(1);
    let cursor = store.journal().cursor();
    (0..1100).for_each(|_| store.set_tint(&[1], &[0.5; 3]).unwrap());
    let everything = [ChangeKind::Shape, ChangeKind::Cover].map(|kind| Change { bounds: Aabb::EVERYWHERE, kind });
    assert_eq!(store.journal().since(cursor).collect::<Vec<_>>(), everything);
    assert_eq!(store.journal().since(store.journal().cursor()).count(), 0);
}
