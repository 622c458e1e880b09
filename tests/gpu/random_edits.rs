//! Seeded edits, cancellations and lost devices under a tight budget, against a plain map. After every step, a failure
//! has changed nothing and a frame can be drawn.

use crate::{
    budget::{budgeted_scene, leave},
    models::random,
    support::{reconfigure, with_gpu},
    tasks::Watcher,
};
use birnam::{
    ErrorCode, Result,
    engine::{Asset, Birnam, View},
    scene::{Camera, Group, HIDDEN, PINNED, ScatterOptions, Transforms},
    webgpu::device::{Buffer, Gpu, Texture, TextureSpec},
    webgpu::render::{Representation, Target},
};
use glam::{DVec3, dvec3};
use std::collections::{BTreeMap, BTreeSet};

/// Each session's seed, the room that it has beyond its first frame, and how it draws.
const SESSIONS: [(u32, u64, Representation); 3] = [
    (1, 300_000, Representation::Impostor),
    (2, 2_000_000, Representation::Auto),
    (3, 4_500_000, Representation::Impostor),
];
const STEPS: usize = 150;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    position: [f64; 3],
    tint: [f32; 3],
    flags: u32,
}

fn entries(groups: &[(Asset, Group)]) -> impl Iterator<Item = (u32, Entry)> {
    groups.iter().flat_map(|(_, group)| {
        (0..group.ids.len()).map(|index| {
            let (position, tint) = (group.positions.as_chunks().0[index], group.tints.as_chunks().0[index]);
            (group.ids[index], Entry { position, tint, flags: group.flags[index].into() })
        })
    })
}

struct Session {
    gpu: Gpu,
    birnam: Birnam,
    asset: Asset,
    canvas: Texture,
    ballast: Buffer,
    expected: BTreeMap<u32, Entry>,
    erased: Vec<(Asset, Group)>,
    seed: u32,
}

impl Session {
    fn choose<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[(random(&mut self.seed) * N as f32) as usize % N]
    }

    fn positions(&mut self, count: usize) -> Vec<f64> {
        let width = self.choose([0.0, 500.0, 500.0, 500.0, 5000.0, 1e6]);
        (0..3 * count).map(|_| width * f64::from(random(&mut self.seed) - 0.5)).collect()
    }

    fn change(&mut self, ids: &[u32], edit: impl Fn(usize, &mut Entry)) {
        ids.iter().enumerate().for_each(|(index, id)| edit(index, self.expected.get_mut(id).unwrap()));
    }

    /// The map changes only once the call has succeeded.
    async fn step(&mut self) -> Result<()> {
        let (birnam, asset) = (self.birnam.clone(), self.asset);
        let (count, share) = (self.choose([1, 30, 700, 5000, 20_000]), self.choose([0.001, 0.05, 0.5, 0.9]));
        let mut ids: Vec<u32> = self.expected.keys().copied().filter(|_| random(&mut self.seed) < share).collect();
        let is_spoilt = random(&mut self.seed) < 0.1;
        ids.extend(is_spoilt.then_some(0));
        let task = Watcher::cancelling_at(self.choose([0.0, 1.0, 2.0, 2.0]));
        match (random(&mut self.seed) * 16.0) as u32 {
            0..3 => {
                let positions = self.positions(count);
                for (id, &position) in birnam.add(asset, Transforms::at(&positions))?.zip(positions.as_chunks().0) {
                    assert!(self.expected.insert(id, Entry { position, tint: [1.0; 3], flags: 0 }).is_none());
                }
            }
            3..6 => {
                let options = ScatterOptions { count: count as u32, seed: self.seed, ..Default::default() };
                let ids: Vec<u32> = birnam.scatter(&[asset], &options, &task).await?.collect();
                assert!(ids.len() == count && ids.iter().all(|id| !self.expected.contains_key(id)));
                self.expected.extend(entries(&birnam.read(Some(&ids))?));
            }
            6 | 7 => {
                let positions = self.positions(ids.len());
                birnam.update(&ids, Transforms::at(&positions))?;
                self.change(&ids, |index, entry| entry.position = positions.as_chunks().0[index]);
            }
            8 => {
                self.erased = birnam.read(Some(&ids))?;
                birnam.remove(&ids)?;
                ids.iter().for_each(|id| _ = self.expected.remove(id));
            }
            9 => {
                birnam.restore_in_slices(self.erased.clone(), &task).await?;
                self.expected.extend(entries(&self.erased));
            }
            10 => {
                let saved = birnam.read(Some(&ids))?;
                birnam.remove(&ids)?;
                self.draw();
                birnam.restore(saved).expect("an undo needs no more room");
            }
            11 => {
                let tint = [2.0, random(&mut self.seed), 1.0];
                birnam.set_tint(&ids, &tint)?;
                self.change(&ids, |_, entry| entry.tint = tint);
            }
            12 => {
                let flag = self.choose([HIDDEN, PINNED]);
                birnam.set_flags(&ids, flag, true)?;
                self.change(&ids, |_, entry| entry.flags |= flag);
            }
            13 if is_spoilt => {
                birnam.clear()?;
                self.expected.clear();
            }
            13 => birnam.lose_device(),
            _ if birnam.is_ready() => {}
            _ => {
                let moved = birnam.set_device(&self.gpu, &task).await;
                assert!(moved.as_ref().err().is_none_or(|error| error.code == ErrorCode::Cancelled), "{moved:?}");
                moved?;
                self.ballast = birnam.gpu()?.buffer("ballast", self.ballast.size(), self.ballast.usage()).unwrap();
            }
        }
        Ok(())
    }

    fn draw(&self) {
        self.birnam.render(View::DEFAULT, Target { color: Some(&self.canvas), ..Default::default() }).unwrap();
    }

    fn bytes(&self) -> Option<u64> {
        self.birnam.gpu().ok().map(|gpu| gpu.bytes())
    }
}

#[test]
fn a_failure_changes_nothing_and_a_frame_can_always_be_drawn() {
    with_gpu(async |gpu| {
        let mut outcomes = BTreeSet::new();
        for (seed, room, representation) in SESSIONS {
            let (birnam, asset) = budgeted_scene(&gpu).await;
            reconfigure(&birnam, |settings| settings.representation = representation);
            birnam.set_camera(View::DEFAULT, Camera::look(dvec3(0.0, 30.0, 60.0), DVec3::X * 60.0, 20.0)).unwrap();
            let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_DST;
            let canvas =
                gpu.texture(TextureSpec::new("canvas", [16; 2], wgpu::TextureFormat::Rgba8Unorm, usage)).unwrap();
            birnam.render(View::DEFAULT, Target { color: Some(&canvas), ..Default::default() }).unwrap();
            let (ballast, (expected, erased)) = (leave(&birnam, room), Default::default());
            let mut session = Session { gpu: gpu.clone(), birnam, asset, canvas, ballast, expected, erased, seed };

            for step in 0..STEPS {
                let before = session.bytes();
                let failure = session.step().await.err();
                let groups = session.birnam.read(None).unwrap();
                let expected = session.expected.iter().map(|(&id, &entry)| (id, entry));
                assert!(entries(&groups).eq(expected), "seed {seed}, step {step}: {failure:?}");
                assert!(failure.is_none() || session.bytes() == before, "seed {seed}, step {step}: {failure:?}");
                session.draw();
                outcomes.insert(format!("{:?} {}", failure.map(|error| error.code), before.is_some()));
            }
        }
        // Success, no room, a cancellation and a bad id, each with a device and without.
        assert_eq!(outcomes.len(), 8, "{outcomes:?}");
    });
}
