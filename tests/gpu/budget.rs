//! The memory that edits take and give back.

use crate::{
    models::tree,
    support::{frame, reconfigure, scene_with, small, with_gpu},
    tasks::Watcher,
};
use birnam::{
    ErrorCode,
    asset::Technique,
    engine::{Asset, Birnam},
    scene::{Camera, ScatterOptions, Terrain, Transforms},
    webgpu::device::{Buffer, Gpu},
    webgpu::render::{AtlasOptions, Representation},
    webgpu::techniques::BakeOptions,
};
use glam::{DVec3, dvec3};
use std::rc::Rc;

const BUDGET: u64 = 67_500_000;

/// An empty scene of impostors under a budget.
pub async fn budgeted_scene(gpu: &Gpu) -> (Birnam, Asset) {
    let birnam = Birnam::new(gpu, Some(BUDGET)).unwrap();
    reconfigure(&birnam, |settings| settings.representation = Representation::Impostor);
    let asset = birnam.bake(&Rc::new(tree()), &small(2, 8), &()).await.unwrap();
    (birnam, asset)
}

/// Takes all of the budget but so many bytes.
pub fn leave(birnam: &Birnam, bytes: u64) -> Buffer {
    let gpu = birnam.gpu().unwrap();
    gpu.buffer("ballast", (BUDGET - gpu.bytes() - bytes) / 4 * 4, wgpu::BufferUsages::STORAGE).unwrap()
}

fn grid(count: u32) -> ScatterOptions {
    ScatterOptions { count, ..Default::default() }
}

#[test]
fn undo_and_moves_need_no_room_that_the_scene_did_not_have() {
    with_gpu(async |gpu| {
        let (birnam, asset) = budgeted_scene(&gpu).await;
        let ids: Vec<u32> = birnam.scatter(&[asset], &grid(102_400), &()).await.unwrap().collect();
        let look = async || frame(&birnam, Camera::look(dvec3(0.0, 40.0, 10.0), DVec3::ZERO, 50.0), [32; 2]).await;
        let before = look().await;
        // The picture's own texture and its way back take this much.
        let _ballast = leave(&birnam, 16_384);

        for chosen in [ids.iter().copied().step_by(81).collect(), ids[1000..].to_vec()] {
            let saved = birnam.read(Some(&chosen)).unwrap();
            let positions = &saved[0].1.positions;
            birnam.update(&chosen, Transforms::at(positions)).unwrap();
            birnam.update(&chosen, Transforms::at(&positions.iter().map(|x| 3.0 * x).collect::<Vec<_>>())).unwrap();
            birnam.remove(&chosen).unwrap();
            look().await;
            birnam.restore(saved).unwrap();
            let after = look().await;
            assert!(before.coverage() > 100.0 && after.overlap(&before) > 0.99, "{}", after.overlap(&before));
        }
    });
}

#[test]
fn a_cancelled_scatter_and_a_removal_give_their_memory_back() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        let asset = birnam.bake(&Rc::new(tree()), &small(2, 8), &()).await.unwrap();
        birnam.scatter(&[asset], &grid(100_000), &()).await.unwrap();
        let state = || (birnam.gpu().unwrap().bytes(), birnam.instances(|instances| instances.len()).unwrap());
        let before = state();
        for (count, fraction) in [(300_000, 0.7), (10_000, 1.0)] {
            let cancelled = birnam.scatter(&[asset], &grid(count), &Watcher::cancelling_at(fraction)).await;
            assert_eq!((cancelled.unwrap_err().code, state()), (ErrorCode::Cancelled, before));
        }
        birnam.remove(&(1..=100_000).step_by(2).collect::<Vec<_>>()).unwrap();
        assert!(before.0 - state().0 > 50_000 * 24);
    });
}

#[test]
fn while_the_device_is_lost_edits_that_would_prevent_recovery_are_refused() {
    with_gpu(async |gpu| {
        let (birnam, asset) = budgeted_scene(&gpu).await;
        birnam.lose_device();
        let million = birnam.scatter(&[asset], &grid(1_300_000), &()).await;
        assert_eq!(million.unwrap_err().code, ErrorCode::OutOfMemory);
        let mountains = Terrain::from_heights(3300, vec![0.0; 3300 * 3300], 1e4).unwrap();
        assert_eq!(birnam.set_terrain(Some(mountains)).unwrap_err().code, ErrorCode::OutOfMemory);
        birnam.add(asset, Transforms::at(&[0.0; 30_000])).unwrap();
        birnam.set_device(&gpu, &()).await.unwrap();
    });
}

#[test]
fn the_last_asset_does_not_keep_the_pages_of_disposed_ones() {
    with_gpu(async |gpu| {
        // A tile this large takes a third of a page.
        let (birnam, first) =
            scene_with(&gpu, tree(), BakeOptions { technique: Some(Technique::Billboard), ..small(1, 512) }).await;
        let (saved, mut assets) = (birnam.save(first, &()).await.unwrap(), vec![first]);
        for _ in 0..9 {
            assets.push(birnam.load_asset(saved.clone(), &()).await.unwrap());
        }
        let last = assets.pop().unwrap();
        let options = AtlasOptions { level: 3, ..Default::default() };
        let read = async || birnam.read_atlas(last, &options).unwrap().await.unwrap().image.rgba;
        let (before, full) = (read().await, birnam.gpu().unwrap().bytes());
        assets.into_iter().for_each(|asset| birnam.dispose_asset(asset).unwrap());
        assert!(birnam.gpu().unwrap().bytes() < full / 3);
        assert!(read().await == before && before.iter().any(|&byte| byte > 0));
    });
}
