//! Scenes to test with, and a reading of the packed form that follows the shaders'.

use birnam::scene::{CHUNK_SIZE, DRAWN, Instances, PackedChunk, PackedInstance, Scatter, ScatterOptions, Transforms};
use birnam::{ErrorCode, Result};
use glam::{DVec3, Quat, Vec3};
use half::f16;

/// The bounding spheres of assets 0 to 2.
pub const SPHERES: [(Vec3, f32); 3] =
    [(Vec3::new(0.0, 6.0, 0.0), 7.0), (Vec3::new(3.0, 1.0, -2.0), 2.0), (Vec3::ZERO, 0.5)];

pub fn store() -> Instances {
    let mut store = Instances::new();
    (0..).zip(SPHERES).for_each(|(index, (center, radius))| store.set_asset(index, center, radius));
    store
}

pub fn forest(count: u32) -> Instances {
    let mut store = store();
    let options = ScatterOptions { count, ..Default::default() };
    Scatter::new(&store, &[0, 1], &options, None).unwrap().commit(&mut store).unwrap();
    store
}

pub fn add(store: &mut Instances, positions: &[f64]) -> Vec<u32> {
    store.add(0, Transforms::at(positions)).unwrap().collect()
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, code: ErrorCode, mention: &str) {
    let error = result.err().expect("the call should fail");
    assert_eq!(error.code, code, "{error}");
    assert!(error.message.contains(mention), "{error}");
}

pub struct Random(pub u64);

impl Random {
    pub fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.unit() * end as f64) as usize
    }

    pub fn signed(&mut self, size: f64) -> f64 {
        (self.unit() * 2.0 - 1.0) * size
    }

    /// Flat positions on a square of ground.
    pub fn positions(&mut self, count: usize, half_width: f64) -> Vec<f64> {
        (0..count).flat_map(|_| [self.signed(half_width), self.signed(1.0), self.signed(half_width)]).collect()
    }

    /// Up to `count` different ones of `ids`.
    pub fn sample(&mut self, mut ids: Vec<u32>, count: usize) -> Vec<u32> {
        (0..count.min(ids.len())).map(|_| ids.swap_remove(self.below(ids.len()))).collect()
    }
}

pub type Packed = (PackedChunk, [PackedInstance; CHUNK_SIZE as usize]);

pub fn pack(store: &Instances, index: u32) -> Packed {
    let mut slots = [PackedInstance { flags: 255, ..Default::default() }; CHUNK_SIZE as usize];
    (store.pack_chunk(index, &mut slots), slots)
}

pub fn pack_all(store: &Instances) -> Vec<Packed> {
    (0..store.chunk_count()).map(|index| pack(store, index)).collect()
}

pub struct Unpacked {
    pub position: DVec3,
    pub rotation: Quat,
    pub scale: Vec3,
    pub asset: usize,
    pub tint: [u8; 3],
    pub flags: u32,
}

pub fn unpack(chunk: &PackedChunk, slot: PackedInstance) -> Unpacked {
    let words: [u32; 8] = bytemuck::cast(slot);
    let halves = |word: usize| [words[word] as u16, (words[word] >> 16) as u16];
    let ([qx, qy], [qz, qw], [sx, sy], [sz, asset]) = (halves(3), halves(4), halves(5), halves(6));
    let [red, green, blue, flags] = words[7].to_le_bytes();
    Unpacked {
        position: chunk.origin.as_dvec3() + Vec3::from([0, 1, 2].map(|word| f32::from_bits(words[word]))).as_dvec3(),
        rotation: Quat::from_array([qx, qy, qz, qw].map(|bits| f32::from(bits as i16) / 32767.0)),
        scale: Vec3::from([sx, sy, sz].map(|bits| f16::from_bits(bits).to_f32())),
        asset: asset.into(),
        tint: [red, green, blue],
        flags: flags.into(),
    }
}

/// Checks that every drawn sphere lies within its chunk's box, and within the scene's.
pub fn assert_enclosed(store: &Instances) {
    for (chunk, slots) in pack_all(store) {
        let drawn: Vec<_> = slots.iter().map(|&slot| unpack(&chunk, slot)).filter(|i| i.flags & DRAWN != 0).collect();
        assert_eq!(drawn.len(), chunk.drawn as usize);
        for instance in drawn {
            let (center, radius) = SPHERES[instance.asset];
            let radius = radius * instance.scale.abs().max_element();
            let offset = instance.rotation.normalize() * (instance.scale * center);
            let local = (instance.position - chunk.origin.as_dvec3()).as_vec3() + offset;
            assert!((local - radius).cmpge(chunk.min).all() && (local + radius).cmple(chunk.max).all());
            assert!(radius <= chunk.largest_radius.abs() * 1.001);
            let (scene, world) = (store.bounds().unwrap(), instance.position + offset.as_dvec3());
            let reach = f64::from(radius) * 0.99 - 0.05;
            assert!((world - reach).cmpge(scene.min).all() && (world + reach).cmple(scene.max).all());
        }
    }
}

pub fn gpu_bytes_per_instance(store: &Instances) -> f64 {
    f64::from(store.chunk_count()) * (32.0 * f64::from(CHUNK_SIZE) + 48.0) / store.len() as f64
}

/// The summed area of the boxes around each chunk's positions, seen from above. Perfect chunks tile the ground once.
pub fn chunk_area(store: &Instances) -> f64 {
    let area = |(chunk, slots): Packed| {
        let positions = || slots[..chunk.drawn as usize].iter().map(|slot| slot.position);
        let size = positions().fold(Vec3::MIN, Vec3::max) - positions().fold(Vec3::MAX, Vec3::min);
        f64::from(size.x * size.z)
    };
    pack_all(store).into_iter().map(area).sum()
}
