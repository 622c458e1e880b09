//! Which tiles are asked for, and what is kept of them.

use birnam::ErrorCode::InvalidArgument;
use birnam::scene::{Area, Field, Tile, TileOptions, TileQueue, TiledFields};
use glam::{DVec2, DVec3, dvec3};
use pollster::block_on;

use crate::support::*;

const TILES: TileOptions = TileOptions { size: 1024.0, levels: 8, max_tiles: 100, samples: 2 };
const LAND: Area = Area::Rectangle([-96_000.0, -96_000.0, 96_000.0, 96_000.0]);

#[test]
fn a_ten_minute_flight_over_slow_and_failing_tiles_holds_its_budget_and_opens_no_hole() {
    let (mut queue, mut fields) = (TileQueue::new(TILES, Some(&LAND), None).unwrap(), TiledFields::new(TILES));
    let probes: Vec<_> = (0..64).map(|i| (DVec2::new((i % 8).into(), (i / 8).into()) - 3.5) * 27_000.0).collect();
    let (mut random, mut under_way, mut covered) = (Random(3), Vec::<(Tile, f64)>::new(), 0);
    let (mut arrived, mut cancelled, mut finest_frames) = (0, 0, 0);
    for frame in 0..6000 {
        // At 250 m/s, with a jump every two minutes.
        let seconds = f64::from(frame) / 10.0;
        let at = DVec2::from_angle(seconds / 240.0 + (seconds / 120.0).floor()) * 60_000.0;
        let requests = queue.plan(dvec3(at.x, 300.0, at.y), seconds);
        cancelled += requests.cancel.len();
        under_way.extend(requests.load.iter().map(|&tile| (tile, seconds + 2.0 * random.unit().powi(2))));
        // Cancelled tiles come all the same.
        for (tile, _) in under_way.extract_if(.., |(_, due)| *due <= seconds).collect::<Vec<_>>() {
            let Some(slot) = queue.slot_for(tile) else { continue };
            if random.unit() < 0.2 {
                queue.fail(tile, seconds);
                continue;
            }
            let level = Field::function(move |_, _| tile.level as f32);
            fields.put(slot, tile, block_on(TILES.sample(tile, [Some(&level), None], &())).unwrap());
            queue.arrive(tile);
            arrived += 1;
        }
        let now_covered = probes.iter().filter(|&&probe| fields.surface(probe, 1).is_some()).count();
        assert!(now_covered >= covered && fields.held().len() <= 100, "at {seconds} s");
        covered = now_covered;
        finest_frames += usize::from(fields.surface(at, 0).is_some_and(|(level, _)| level == 0.0));
    }
    assert!(covered == 64 && arrived > 1000 && cancelled > 0, "{covered}, {arrived} and {cancelled}");
    assert!(finest_frames > 5400, "the finest tile was under the eye in {finest_frames} frames");
}

#[test]
fn tiles_come_nearest_first_within_the_reach_and_a_failure_waits_longer_each_time() {
    let mut queue = TileQueue::new(TileOptions { levels: 1, ..TILES }, None, Some(600.0)).unwrap();
    let eye = dvec3(1000.0, 0.0, 200.0);
    let tiles = [(0, 0), (1, 0), (0, -1), (1, -1)].map(|(x, z)| Tile { x, z, level: 0 });
    assert_eq!(queue.plan(eye, 0.0).load, tiles);
    for (failed_at, wait) in [(0.0, 1.0), (5.0, 2.0), (10.0, 4.0)] {
        queue.fail(tiles[0], failed_at);
        assert!(queue.plan(eye, failed_at + wait - 0.1).load.is_empty());
        assert_eq!(queue.plan(eye, failed_at + wait).load, [tiles[0]]);
    }
    assert_eq!(queue.plan(DVec3::X * 9000.0, 20.0).cancel.len(), 4);
    assert_eq!(queue.slot_for(tiles[1]), None);

    assert_fails(TileQueue::new(TileOptions { levels: 0, ..TILES }, None, None), InvalidArgument, "`levels`");
    assert_fails(TileQueue::new(TileOptions::default(), None, None), InvalidArgument, "`size`");
    assert_fails(
        block_on(TILES.sample(tiles[0], [None, Some(&Field::function(|_, _| 2.0))], &())),
        InvalidArgument,
        "`mask`",
    );
}

#[test]
fn chosen_tiles_replace_those_around_the_eye() {
    let mut queue = TileQueue::new(TileOptions { max_tiles: 2, ..TILES }, None, None).unwrap();
    let [near, far, other] = [(0, 0), (40, 3), (-9, 1)].map(|(x, level)| Tile { x, z: 0, level });
    queue.choose(vec![far, Tile { level: TILES.levels, ..near }, near, other]);
    assert_eq!(queue.plan(DVec3::ZERO, 0.0).load, [far, near]);
    queue.arrive(far);
    queue.choose(vec![far, other]);
    let requests = queue.plan(DVec3::splat(5000.0), 1.0);
    assert_eq!((requests.load, requests.cancel), (vec![other], vec![near]));
}
