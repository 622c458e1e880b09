//! A seeded sequence of edits, against a plain map and against a copy that gets only the dirty chunks.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use birnam::scene::*;
use glam::{DVec2, DVec3, Quat, Vec3};

use crate::support::*;

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    asset: AssetIndex,
    position: [f64; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
    tint: [f32; 3],
    flags: u32,
}

const CANOPY_SIDE: u32 = 33;
const CANOPY_M: DVec2 = DVec2::splat(700.0);

type Entries = BTreeMap<u32, Entry>;

fn entries(groups: &[Group]) -> Entries {
    let entry = |group: &Group, index: usize| Entry {
        asset: group.asset,
        position: group.positions.as_chunks().0[index],
        rotation: group.rotations.as_chunks().0[index],
        scale: group.scales.as_chunks().0[index],
        tint: group.tints.as_chunks().0[index],
        flags: group.flags[index].into(),
    };
    groups.iter().flat_map(|group| (0..).zip(&group.ids).map(move |(index, &id)| (id, entry(group, index)))).collect()
}

struct Session {
    store: Instances,
    expected: Entries,
    uploaded: Vec<Packed>,
    /// The canopy, and a copy that gets only its changes.
    canopy: Rc<RefCell<Canopy>>,
    cover: Vec<u8>,
    saved: Vec<Group>,
    random: Random,
}

impl Session {
    fn edit(&mut self) {
        let Self { store, expected, random, .. } = self;
        let count = [0, 1, 1, 7, 70, 300, 1500][random.below(7)];
        let ids = random.sample(expected.keys().copied().collect(), count);
        let half_width = [3.0, 300.0, 300.0, 30_000.0, 3e6][random.below(5)];
        let mut positions = random.positions(count, half_width);
        let rotations: Vec<f32> = (0..4 * count).map(|_| random.signed(3.0) as f32).collect();
        let scales: Vec<f32> = (0..3 * count).map(|_| (random.signed(20.0).round() * 0.1) as f32).collect();
        let asset = random.below(3) as AssetIndex;
        let mut change = |edit: &mut dyn FnMut(usize, &mut Entry)| {
            ids.iter().enumerate().for_each(|(index, id)| edit(index, expected.get_mut(id).unwrap()));
        };
        match random.below(13) {
            0..=2 => {
                let all =
                    Transforms { positions: Some(&positions), rotations: Some(&rotations), scales: Some(&scales) };
                for (index, id) in store.add(asset, all).unwrap().enumerate() {
                    let (position, rotation) = (positions.as_chunks().0[index], rotations.as_chunks().0[index]);
                    let entry = Entry {
                        asset,
                        position,
                        rotation,
                        scale: scales.as_chunks().0[index],
                        tint: [1.0; 3],
                        flags: 0,
                    };
                    assert!(expected.insert(id, entry).is_none());
                }
            }
            3 | 4 => {
                positions.truncate(3 * ids.len());
                change(&mut |index, entry| {
                    let position = &mut positions.as_chunks_mut().0[index];
                    entry.position = (DVec3::from(entry.position) + DVec3::from(*position)).to_array();
                    *position = entry.position;
                });
                store.update(&ids, Transforms::at(&positions)).unwrap();
            }
            5 => {
                let (rotations, scales) = (&rotations[..4 * ids.len()], &scales[..3 * ids.len()]);
                change(&mut |i, entry| {
                    (entry.rotation, entry.scale) = (rotations.as_chunks().0[i], scales.as_chunks().0[i])
                });
                store
                    .update(&ids, Transforms { positions: None, rotations: Some(rotations), scales: Some(scales) })
                    .unwrap();
            }
            6 | 7 => {
                self.saved = store.read(Some(&ids)).unwrap();
                if random.below(4) > 0 {
                    store.remove(&ids).unwrap();
                    assert!(ids.iter().all(|id| expected.remove(id).is_some()));
                }
            }
            8 => {
                store.restore(&self.saved).unwrap();
                expected.extend(entries(&self.saved));
            }
            9 => {
                let (flag, on) =
                    ([HIDDEN, SELECTED, PINNED, POINTING, CYLINDRICAL][random.below(5)], random.below(3) > 0);
                change(&mut |_, entry| entry.flags = if on { entry.flags | flag } else { entry.flags & !flag });
                store.set_flags(&ids, flag, on).unwrap();
            }
            10 => {
                let tints: Vec<f32> = (0..3 * ids.len()).map(|_| random.below(513) as f32 / 256.0).collect();
                change(&mut |index, entry| entry.tint = tints.as_chunks().0[index]);
                store.set_tint(&ids, &tints).unwrap();
            }
            11 => {
                let (count, seed, spacing) = (count as u32, expected.len() as u32, f64::min(half_width / 50.0, 1e4));
                let options = ScatterOptions { count, seed, spacing, ..Default::default() };
                let job = Scatter::new(store, &[asset], &options, None).unwrap();
                let added: Vec<u32> = job.commit(store).unwrap().collect();
                expected.extend(entries(&store.read(Some(&added)).unwrap()));
            }
            _ if random.below(10) == 0 => {
                store.clear();
                expected.clear();
            }
            _ => {
                store.replace_asset(asset, 1).unwrap();
                expected.values_mut().filter(|entry| entry.asset == asset).for_each(|entry| entry.asset = 1);
            }
        }
    }

    fn check_reads(&mut self) {
        let Self { store, expected, .. } = self;
        assert!(entries(&store.read(None).unwrap()) == *expected);
        let count = |test: &dyn Fn(&Entry) -> bool| expected.values().filter(|entry| test(entry)).count();
        assert_eq!(store.len(), expected.len());
        assert_eq!(store.count_of(1), count(&|entry| entry.asset == 1));
        assert_eq!(store.selected_count(), count(&|entry| entry.flags & SELECTED != 0));
        assert_eq!(store.pinned_count(), count(&|entry| entry.flags & PINNED != 0));
        let (center, radius) = (DVec3::from_slice(&self.random.positions(1, 200.0)), self.random.unit() * 300.0);
        let inside = expected.iter().filter(|(_, entry)| center.distance(entry.position.into()) <= radius);
        assert_eq!(store.query(center, radius).unwrap(), inside.map(|(&id, _)| id).collect::<Vec<_>>());
    }

    fn check_canopy(&mut self) {
        if let Some(CanopyPatch { corner, size, cover }) = self.canopy.borrow_mut().take_changes() {
            for (z, row) in (corner.y..).zip(cover.chunks(size.x as usize)) {
                self.cover[(z * CANOPY_SIDE + corner.x) as usize..][..row.len()].copy_from_slice(row);
            }
        }
        let afresh = self.store.watch_canopy_over(CANOPY_SIDE, DVec2::ZERO, CANOPY_M).unwrap();
        assert!(self.cover == afresh.borrow_mut().take_changes().unwrap().cover);
    }

    fn check_uploads(&mut self) {
        let store = &mut self.store;
        self.uploaded.resize(store.chunk_count() as usize, pack(store, u32::MAX));
        for index in store.take_dirty().into_iter().flatten() {
            self.uploaded[index as usize] = pack(store, index);
        }
        assert!(self.uploaded == pack_all(store));
        assert_enclosed(store);
        let slots = self.uploaded.iter().flat_map(|(chunk, slots)| slots.iter().map(|&slot| unpack(chunk, slot)));
        let mut filled = 0;
        for (slot, packed) in (0..).zip(slots) {
            let Some(entry) = store.id_at(slot).map(|id| &self.expected[&id]) else {
                assert_eq!(packed.flags, 0);
                continue;
            };
            filled += 1;
            let drawn = if entry.flags & HIDDEN == 0 && !entry.scale.contains(&0.0) { DRAWN } else { 0 };
            assert_eq!((packed.flags, packed.asset), (entry.flags & !HIDDEN | drawn, entry.asset.into()));
            assert_eq!(packed.tint, entry.tint.map(|tint| (tint * 128.0).round().min(255.0) as u8));
            assert!(packed.position.abs_diff_eq(entry.position.into(), 0.01));
            assert!(packed.rotation.abs_diff_eq(Quat::from_array(entry.rotation).normalize(), 3e-5));
            assert!(packed.scale.abs_diff_eq(Vec3::from(entry.scale), 5e-4));
        }
        assert_eq!(filled, self.expected.len());
    }
}

#[test]
fn random_edits_match_a_plain_map() {
    for seed in 0..4 {
        let (expected, random) = (Entries::new(), Random(seed));
        let (empty, cover) = (store(), vec![0; CANOPY_SIDE.pow(2) as usize]);
        let canopy = empty.watch_canopy_over(CANOPY_SIDE, DVec2::ZERO, CANOPY_M).unwrap();
        let mut session =
            Session { store: empty, canopy, cover, expected, uploaded: Vec::new(), saved: Vec::new(), random };
        for _ in 0..300 {
            session.edit();
            assert!(session.store.chunk_count() <= session.store.chunk_bound(0));
            session.check_reads();
            session.check_canopy();
            if session.random.below(3) == 0 {
                session.check_uploads();
            }
        }
        let mut reopened = store();
        reopened.restore(&session.store.read(None).unwrap()).unwrap();
        assert!(entries(&reopened.read(None).unwrap()) == session.expected);
    }
}
