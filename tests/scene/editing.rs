//! Ids, and edits that must be refused.

use birnam::ErrorCode::{InvalidArgument, LimitExceeded, UnknownId};
use birnam::scene::{DRAWN, Group, Instances, SELECTED, Transforms};
use glam::{DVec3, Quat, Vec3};

use crate::support::*;

fn group(ids: &[u32]) -> Group {
    Group { ids: ids.to_vec(), positions: vec![1.0; 3 * ids.len()], ..Default::default() }
}

#[test]
fn a_refused_edit_names_its_argument_and_changes_nothing() {
    let mut store = forest(500);
    store.remove(&[7]).unwrap();
    store.take_dirty();
    let state = |store: &Instances| (store.read(None).unwrap(), store.revision(), pack_all(store));
    let before = state(&store);
    let two = Transforms::at(&[1.0; 6]);

    for positions in [&[0.0, 0.0, 0.0, 0.0, f64::NAN, 0.0][..], &[0.0; 5], &[1e300; 6]] {
        assert_fails(store.add(0, Transforms::at(positions)), InvalidArgument, "`positions`");
        assert_fails(store.update(&[1, 2], Transforms::at(positions)), InvalidArgument, "`positions`");
    }
    for rotations in [&[0.0; 8][..], &[f32::INFINITY; 8], &[1.0; 4]] {
        assert_fails(store.add(0, Transforms { rotations: Some(rotations), ..two }), InvalidArgument, "`rotations`");
    }
    for scales in [&[f32::NAN; 6][..], &[-70000.0; 6], &[1e-9; 6], &[1.0; 9]] {
        assert_fails(store.update(&[1, 2], Transforms { scales: Some(scales), ..two }), InvalidArgument, "`scales`");
    }
    assert_fails(store.add(0, Transforms::default()), InvalidArgument, "`positions`");
    assert_fails(store.add(9, two), InvalidArgument, "`asset`");
    assert_fails(store.update(&[1, 7], two), UnknownId, "`ids` holds 7");
    assert_fails(store.update(&[1, 1], two), InvalidArgument, "`ids`");
    assert_fails(store.remove(&[1, u32::MAX]), UnknownId, "`ids`");
    assert_fails(store.read(Some(&[0])), UnknownId, "`ids`");
    assert_fails(store.set_tint(&[1], &[1.0, 3.0, 1.0]), InvalidArgument, "`tints`");
    assert_fails(store.set_tint(&[1, 2], &[]), InvalidArgument, "`tints`");
    assert_fails(store.set_flags(&[1], DRAWN, true), InvalidArgument, "`flags`");
    assert_fails(store.set_flags(&[1, 7], SELECTED, true), UnknownId, "`ids`");
    assert_fails(store.replace_asset(0, 9), InvalidArgument, "`to`");
    assert_fails(store.query(DVec3::NAN, 1.0), InvalidArgument, "`center`");
    assert_fails(store.query(DVec3::ZERO, -1.0), InvalidArgument, "`radius`");
    assert_fails(store.restore(&[group(&[1, 900]), group(&[900])]), InvalidArgument, "`ids`");
    assert_fails(store.restore(&[group(&[1]), Group { flags: vec![64], ..group(&[7]) }]), InvalidArgument, "`flags`");
    assert_fails(store.restore(&[Group { positions: vec![], ..group(&[7]) }]), InvalidArgument, "`positions`");
    assert_fails(store.restore(&[Group { asset: 9, ..group(&[7]) }]), InvalidArgument, "`asset`");

    assert!(state(&store) == before);
    assert!(store.take_dirty().is_empty());
    assert_eq!(add(&mut store, &[0.0; 3]), [501]);
}

#[test]
fn ids_are_never_handed_out_twice() {
    let mut store = store();
    assert_eq!(add(&mut store, &[0.0; 6]), [1, 2]);
    store.remove(&[2]).unwrap();
    assert_eq!(add(&mut store, &[0.0; 3]), [3]);
    store.clear();
    assert_eq!((store.bounds(), store.count_of(0), store.chunk_count()), (None, 0, 0));
    assert_eq!(add(&mut store, &[0.0; 3]), [4]);
}

#[test]
fn a_fresh_store_takes_sparse_ids_and_counts_on_from_them() {
    let mut store = store();
    let ids: Vec<u32> = (0..4000).rev().map(|index| index * 1_000_000).collect();
    store.restore(&[group(&ids)]).unwrap();
    assert_eq!(store.read(Some(&ids)).unwrap()[0].ids, ids);
    assert_eq!(add(&mut store, &[0.0; 3]), [ids[0] + 1]);
    let between: Vec<u32> = ids.iter().flat_map(|id| [id + 3, id + 500, id + 501]).collect();
    store.restore(&[group(&between)]).unwrap();
    store.remove(&ids).unwrap();
    assert_eq!(store.read(Some(&between)).unwrap()[0].ids, between);
    store.restore(&[group(&[u32::MAX])]).unwrap();
    assert_fails(store.add(0, Transforms::at(&[0.0; 3])), LimitExceeded, "ids");
}

#[test]
fn extreme_transforms_pack_faithfully() {
    let mut store = store();
    let scales = [-65504.0, 1.0 / 16384.0, 0.9999];
    for size in [1e-40, 3e38] {
        let rotations = [0.0, -size, 0.0, size];
        let transforms = Transforms { positions: Some(&[1e5; 3]), rotations: Some(&rotations), scales: Some(&scales) };
        store.add(2, transforms).unwrap();
    }
    let (chunk, slots) = pack(&store, 0);
    for instance in slots[..2].iter().map(|&slot| unpack(&chunk, slot)) {
        assert!(instance.rotation.abs_diff_eq(Quat::from_rotation_y(-90_f32.to_radians()), 1e-4));
        assert_eq!(instance.scale, Vec3::new(-65504.0, 1.0 / 16384.0, 1.0));
    }
}

#[test]
fn a_tint_reads_back_as_it_was_set() {
    let mut store = forest(2);
    let tints = [2.0, 0.3, 0.0, 1.0, 0.5, 1.25];
    let read = |store: &Instances, id| store.read(Some(&[id])).unwrap().remove(0).tints;
    store.set_tint(&[1, 2], &tints).unwrap();
    let saved = store.read(None).unwrap();
    store.remove(&[1]).unwrap();
    store.restore(&[group(&[1])]).unwrap();
    assert_eq!(read(&store, 1), [1.0; 3]);
    store.restore(&saved).unwrap();
    assert_eq!([read(&store, 1), read(&store, 2)].concat(), tints);
}
