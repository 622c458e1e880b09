//! A seeded sequence of streams, tiled covers and edits. No instance is ever lost or replaced without an event.

use crate::{
    models::tree,
    support::{scene_with, small, with_gpu},
};
use birnam::{
    ErrorCode,
    engine::{Asset, Birnam, Feed, WebGpu},
    scene::*,
};
use glam::{DVec3, dvec3};
use std::{cell::RefCell, collections::BTreeMap};

const AREA: Area = Area::Rectangle([0.0, 0.0, 400.0, 100.0]);

struct Session {
    birnam: Birnam,
    asset: Asset,
    random: u64,
    /// Each instance's position, by id. Only calls and events change it.
    expected: RefCell<BTreeMap<u32, DVec3>>,
    streams: Vec<Feed<WebGpu>>,
    cover: (CoverId, Feed<WebGpu>),
    /// The positions of all that was taken from the cover.
    taken: Vec<DVec3>,
    undo: Vec<(Asset, Group)>,
    seconds: f64,
    /// Tiles that came, that went, and that were refused for an id in use.
    counts: RefCell<[u32; 3]>,
}

fn stream(birnam: &Birnam) -> Feed<WebGpu> {
    birnam.stream(TileOptions { size: 100.0, max_tiles: 2, ..Default::default() }, Some(&AREA), Some(30.0)).unwrap()
}

fn positions(groups: &[(Asset, Group)]) -> BTreeMap<u32, DVec3> {
    let each = groups.iter().flat_map(|(_, group)| group.ids.iter().zip(group.positions.as_chunks::<3>().0));
    each.map(|(&id, &position)| (id, position.into())).collect()
}

/// The finest tiles have trees everywhere, and the coarser ones only here and there.
fn mask_of(tile: Tile) -> Field {
    Field::function(move |_, _| if tile.level == 0 { 1.0 } else { 0.4 })
}

impl Session {
    fn below(&mut self, end: u32) -> u32 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) as u32 % end
    }

    fn on_unload(&self, ids: &[u32]) {
        let readable = positions(&self.birnam.read(Some(ids)).unwrap());
        assert!(readable.iter().all(|(id, &at)| self.expected.borrow_mut().remove(id) == Some(at)));
        self.counts.borrow_mut()[1] += 1;
    }

    fn expect_new(&self, ids: &[u32]) {
        let new = positions(&self.birnam.read(Some(ids)).unwrap());
        assert!(new.into_iter().all(|(id, at)| self.expected.borrow_mut().insert(id, at).is_none()));
    }

    async fn serve_stream(&mut self, eye: DVec3) {
        let index = self.below(2) as usize;
        let feed = self.streams[index].clone();
        feed.set_eye(eye);
        for tile in feed.requests(self.seconds).load {
            let count = self.below(4) * 100;
            let mut positions: Vec<_> =
                (0..count).flat_map(|i| [100.0 * f64::from(tile.x) + f64::from(i) / 4.0, 9.0, 5.0]).collect();
            // Tiles number their instances as a survey's rows, or from an id that is in use, or not at all.
            let in_use = self.expected.borrow().keys().next_back().copied();
            let first = [Some(1000 * tile.x as u32 + 1), in_use, None][self.below(3) as usize];
            let ids = first.map_or(Vec::new(), |first| (first..first + count).collect());
            if self.below(5) == 0 {
                positions.push(f64::NAN);
            }
            let (groups, before) =
                (vec![(self.asset, Group { ids, positions, ..Default::default() })], *self.counts.borrow());
            match feed.supply_groups(tile, groups, &|_, ids| self.on_unload(ids), &()).await {
                Ok(ids) => {
                    self.expect_new(&ids.unwrap());
                    self.counts.borrow_mut()[0] += 1;
                }
                Err(error) => {
                    assert_eq!(*self.counts.borrow(), before, "a refused tile evicts nothing");
                    self.counts.borrow_mut()[2] += u32::from(error.code == ErrorCode::InUse);
                    feed.fail(tile, self.seconds);
                }
            }
        }
    }

    async fn serve_cover(&mut self, eye: DVec3, may_fail: bool) {
        self.cover.1.set_eye(eye);
        for tile in self.cover.1.requests(self.seconds).load {
            let mask = if may_fail && self.below(2) == 0 { Field::function(|_, _| 7.0) } else { mask_of(tile) };
            if self.cover.1.supply_fields(tile, [None, Some(&mask)], &()).await.is_err() {
                self.cover.1.fail(tile, self.seconds);
            }
        }
    }

    fn take(&mut self, center: DVec3, radius: f64) {
        let ids: Vec<_> = self.birnam.take(self.cover.0, Spot::Sphere { center, radius }).unwrap().collect();
        self.expect_new(&ids);
        self.taken.extend(ids.iter().map(|id| self.expected.borrow()[id]));
    }

    async fn step(&mut self) {
        self.seconds += 100.0;
        let at = dvec3(self.below(400).into(), 0.0, 50.0);
        let every = self.below(40) as usize + 1;
        let some: Vec<_> = self.expected.borrow().keys().copied().step_by(every).take(30).collect();
        match self.below(20) {
            0..=7 => self.serve_stream(at).await,
            8 | 9 => self.serve_cover(at, true).await,
            10 | 11 => self.take(at, 15.0),
            12 | 13 => self
                .expect_new(&self.birnam.add(self.asset, Transforms::at(&at.to_array())).unwrap().collect::<Vec<_>>()),
            14 | 15 => {
                self.undo = self.birnam.read(Some(&some)).unwrap();
                self.birnam.remove(&some).unwrap();
                self.expected.get_mut().retain(|id, _| !some.contains(id));
            }
            16 => {
                self.birnam.restore(self.undo.clone()).unwrap();
                self.expected.get_mut().extend(positions(&self.undo));
            }
            17 => {
                self.birnam.update(&some, Transforms::at(&at.to_array().repeat(some.len()))).unwrap();
                self.expected.get_mut().extend(some.iter().map(|&id| (id, at)));
            }
            18 => {
                self.birnam.clear().unwrap();
                self.expected.get_mut().clear();
            }
            _ => {
                self.streams.remove(0).dispose(&|_, ids| self.on_unload(ids));
                self.streams.push(stream(&self.birnam));
            }
        }
        assert!(positions(&self.birnam.read(None).unwrap()) == *self.expected.borrow());
    }
}

#[test]
fn streams_and_tiled_covers_lose_and_replace_nothing_without_an_event() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(2, 8)).await;
        let options = ScatterOptions { area: Some(AREA), ..Default::default() };
        let whole = birnam.scatter(&[asset], &options, &()).await.unwrap().len();
        for seed in 0..6 {
            birnam.clear().unwrap();
            let tiles = TileOptions { size: 100.0, levels: 2, max_tiles: 8, samples: 2 };
            let mut session = Session {
                cover: birnam.tiled_cover(&[asset], &options, None, tiles).unwrap(),
                streams: vec![stream(&birnam), stream(&birnam)],
                birnam: birnam.clone(),
                asset,
                random: seed,
                expected: RefCell::default(),
                taken: Vec::new(),
                undo: Vec::new(),
                seconds: 0.0,
                counts: RefCell::default(),
            };
            for _ in 0..300 {
                session.step().await;
            }
            assert!(session.counts.borrow().iter().all(|&count| count > 2), "{:?}", session.counts);

            // Whenever its trees were taken, before their tile or under a coarse one, each is taken exactly once.
            for x in [50.0, 350.0] {
                session.seconds += 100.0;
                session.serve_cover(dvec3(x, 0.0, 50.0), false).await;
            }
            session.take(DVec3::ZERO, 1000.0);
            assert_eq!(session.taken.len(), whole);
            session.streams.iter().chain([&session.cover.1]).for_each(|feed| feed.dispose(&|_, _| {}));
        }
    });
}
