//! Fine mips and meshes come as they are needed and go under the budget, and settled pictures lose nothing by that.

use crate::{
    models::tree,
    saved_compression::baked,
    support::{assert_within, frame, picture, relight, small, with_gpu},
};
use birnam::{
    Error, ErrorCode, Task,
    asset::{Detail, DetailData, DetailSource, Pending},
    engine::{Asset, Birnam, View},
    measure::Picture,
    saved::{Opened, SavedFile},
    scene::{Camera, PINNED, ScatterOptions, Transforms},
    webgpu::device::Gpu,
};
use glam::{DVec3, dvec3};
use std::{cell::RefCell, rc::Rc};

const SIZE: [u32; 2] = [96, 96];
/// The tree is then 9, 28, 55 and 150 pixels wide: a coarse mip, the two fine ones, and its mesh.
const DISTANCES: [f64; 4] = [250.0, 80.0, 40.0, 15.0];

/// A file on a server.
struct Server {
    file: SavedFile,
    /// `None` while it cannot be reached.
    bytes: RefCell<Option<Vec<u8>>>,
    requests: RefCell<Vec<Detail>>,
}

impl DetailSource for Server {
    fn read<'a>(&'a self, detail: Detail, _: &'a dyn Task) -> Pending<'a, DetailData> {
        self.requests.borrow_mut().push(detail);
        Box::pin(std::future::ready(match &*self.bytes.borrow() {
            Some(bytes) => self.file.read(detail, &bytes[self.file.range(detail)]),
            None => Err(Error::new(ErrorCode::FetchFailed, "The server is down.")),
        }))
    }

    fn is_local(&self) -> bool {
        false
    }
}

fn scene(gpu: &Gpu, max_asset_bytes: u64) -> Birnam {
    let birnam = Birnam::new(gpu, None).unwrap();
    birnam.set_compression(Some(true)).unwrap();
    birnam.set_max_asset_bytes(max_asset_bytes).unwrap();
    birnam
}

/// A scene that has the start of a file, and one that has all of it.
async fn streamed_and_whole(gpu: &Gpu) -> (Rc<Server>, [(Birnam, Asset); 2]) {
    let (baker, asset) = baked(gpu, &Rc::new(tree()), small(4, 48), true).await;
    let bytes = baker.save(asset, &()).await.unwrap().to_glb().unwrap();
    let Opened::Head(head, file) = SavedFile::open(&bytes, true).unwrap() else { panic!("it is of version 2") };
    let [streamed, whole] = [0; 2].map(|_| scene(gpu, u64::MAX));
    let all = whole.load_asset(birnam::asset::AssetData::from_glb(&bytes).unwrap(), &()).await.unwrap();
    let server = Rc::new(Server { file: *file, bytes: Some(bytes).into(), requests: Default::default() });
    let start = streamed.load_head(*head, server.clone(), &()).await.unwrap();
    (server, [(streamed, start), (whole, all)])
}

fn facing(foot: DVec3, distance: f64) -> Camera {
    Camera::look(foot + dvec3(0.0, 5.0, distance), foot + dvec3(0.0, 5.0, 0.0), 30.0)
}

async fn settled_picture(birnam: &Birnam, camera: Camera) -> Picture {
    birnam.set_camera(View::DEFAULT, camera).unwrap();
    let _need = birnam.expect_snapshot(View::DEFAULT, SIZE).unwrap();
    birnam.settle(&()).await.unwrap();
    picture(birnam, camera, SIZE).await
}

fn resident(birnam: &Birnam, asset: Asset) -> (u32, bool) {
    birnam.asset_info(asset).map(|info| (info.resident_mip, info.resident_mesh)).unwrap()
}

#[test]
fn a_file_is_read_only_as_far_as_the_view_needs_and_never_leaves_a_hole() {
    with_gpu(async |gpu| {
        let (server, [(birnam, asset), (whole, all)]) = streamed_and_whole(&gpu).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        whole.add(all, Transforms::at(&[0.0; 3])).unwrap();
        let expected = [(2, false), (1, false), (0, false), (0, true)];
        for (distance, expected) in DISTANCES.into_iter().zip(expected) {
            let camera = facing(DVec3::ZERO, distance);
            let (before, reference) = (picture(&birnam, camera, SIZE).await, picture(&whole, camera, SIZE).await);
            assert_within(
                &format!("coverage at {distance} m, unsettled"),
                before.coverage() / reference.coverage(),
                0.15,
            );
            assert!(settled_picture(&birnam, camera).await == reference, "at {distance} m");
            assert_eq!(resident(&birnam, asset), expected, "at {distance} m");
        }
        assert_eq!(*server.requests.borrow(), [Detail::Mip(1), Detail::Mip(0), Detail::Mesh]);

        birnam.lose_device();
        birnam.set_device(&gpu, &()).await.unwrap();
        assert_eq!(resident(&birnam, asset), (2, false), "recovery waits for no server");
        let camera = facing(DVec3::ZERO, DISTANCES[2]);
        assert!(settled_picture(&birnam, camera).await == picture(&whole, camera, SIZE).await);
        // However far away, a pinned instance is a mesh.
        birnam.set_flags(&[1], PINNED, true).unwrap();
        settled_picture(&birnam, facing(DVec3::ZERO, 5000.0)).await;
        assert!(resident(&birnam, asset).1);
    });
}

#[test]
fn a_failed_or_changed_file_keeps_its_coarse_mips_until_a_retry_works() {
    with_gpu(async |gpu| {
        let (server, [(birnam, asset), _]) = streamed_and_whole(&gpu).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let (camera, good) = (facing(DVec3::ZERO, DISTANCES[2]), server.bytes.take().unwrap());
        let coarse = frame(&birnam, camera, SIZE).await;
        let mut changed = good.clone();
        changed[server.file.range(Detail::Mip(1)).start + 9] ^= 1;
        for (bytes, code) in [(None, ErrorCode::FetchFailed), (Some(changed), ErrorCode::InvalidFile)] {
            server.bytes.replace(bytes);
            assert_eq!(birnam.settle(&()).await.unwrap_err().code, code);
            assert!(birnam.next_detail().unwrap().is_none(), "it waits for a retry");
            assert!(frame(&birnam, camera, SIZE).await == coarse && coarse.coverage() > 300.0);
        }
        server.bytes.replace(Some(good));
        birnam.settle(&()).await.unwrap();
        assert_eq!((resident(&birnam, asset), birnam.residency().unwrap().pending), ((0, false), 0));
    });
}

#[test]
fn idle_frames_shadow_maps_and_the_far_field_show_what_arrives() {
    with_gpu(async |gpu| {
        let (_, scenes) = streamed_and_whole(&gpu).await;
        // From afar through a long lens, so that all of it is cached and needs mip 0.
        let camera = Camera::look(dvec3(0.0, 900.0, 900.0), DVec3::ZERO, 0.8);
        let mut last = Vec::new();
        for (birnam, asset) in &scenes {
            relight(birnam, |environment| environment.shadows = true);
            birnam.scatter(&[*asset], &ScatterOptions { count: 4200, ..Default::default() }, &()).await.unwrap();
            for _ in 0..20 {
                last.push(frame(birnam, camera, SIZE).await);
            }
        }
        let (birnam, coarse, reference) = (&scenes[0].0, &last[19], &last[39]);
        // As a page does it, with no call that makes the caches start again.
        birnam.plan_details().unwrap();
        while let Some(load) = birnam.next_detail().unwrap() {
            assert!(load.run(&()).await.unwrap());
        }
        frame(birnam, camera, SIZE).await;
        let fine = frame(birnam, camera, SIZE).await;
        let [before, after] = [coarse, &fine].map(|picture| picture.color_error(reference));
        assert!(before > 0.01 && after < 0.1 * before, "the error went from {before} to {after}");
    });
}

#[test]
fn bakes_past_the_budget_are_kept_and_come_back_as_they_were() {
    with_gpu(async |gpu| {
        // Each takes 0.5 MB, and the budget is one page.
        let (budget, model, options) = (5_000_000, Rc::new(tree()), small(2, 96));
        let (birnam, (whole, all)) = (scene(&gpu, budget), baked(&gpu, &model, options, true).await);
        let (foot, mut assets) = (|index: usize| DVec3::X * 1000.0 * index as f64, Vec::new());
        for index in 0..16 {
            assets.push(birnam.bake(&model, &options, &()).await.unwrap());
            birnam.add(assets[index], Transforms::at(&foot(index).to_array())).unwrap();
            whole.add(all, Transforms::at(&foot(index).to_array())).unwrap();
            assert!(birnam.residency().unwrap().bytes <= budget, "with no frame drawn: {:?}", birnam.residency());
        }
        assert_eq!([5, 15].map(|index| resident(&birnam, assets[index]).0), [0, 3]);
        let saved = whole.save(all, &()).await.unwrap();
        let atlas =
            async |birnam: &Birnam, asset| birnam.read_atlas(asset, &Default::default()).unwrap().await.unwrap();
        assert!(birnam.save(assets[15], &()).await.unwrap() == saved);
        assert!(atlas(&birnam, assets[15]).await.image == atlas(&whole, all).await.image);

        // The last ones push the first out, which then return, on another device too.
        for (step, index) in (8..16).chain([0, 1, 2]).enumerate() {
            if step == 8 {
                assert!(resident(&birnam, assets[0]).0 > 0);
            } else if step == 9 {
                birnam.set_device(&gpu, &()).await.unwrap();
            }
            let camera = facing(foot(index), 25.0);
            // Its texels lie elsewhere in the pages, so their coordinates round differently.
            let error = settled_picture(&birnam, camera).await.color_error(&picture(&whole, camera, SIZE).await);
            assert!(error < 1e-4, "asset {index} is off by {error}: {:?}", birnam.residency());
            let stats = birnam.residency().unwrap();
            assert!(stats.bytes <= budget && stats.total_bytes > budget && stats.denied == 0, "{stats:?}");
        }

        // With all of them near, the nearest get the room and the rest stay coarser.
        for (index, &asset) in assets.iter().enumerate() {
            birnam.add(asset, Transforms::at(&[0.0, 0.0, 2.0 * (index as f64 - 15.0)])).unwrap();
        }
        settled_picture(&birnam, facing(DVec3::ZERO, 10.0)).await;
        let (stats, mips) = (birnam.residency().unwrap(), [15, 1].map(|index| resident(&birnam, assets[index]).0));
        assert!(
            stats.bytes <= budget && stats.denied > 0 && stats.pending == 0 && mips[0] == 0 && mips[1] > 0,
            "{stats:?} {mips:?}"
        );
    });
}
