//! Load time and peak memory against triangles: `cargo bench --bench load --no-default-features`.
//!
//! The model is a rolling, indexed grid with normals, in a `.glb` that is already in memory. Time is the best of three
//! loads, with the simpler levels that every load makes. Memory is the heap's peak during one, the file included.

use glam::Vec3;
use serde_json::json;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

const TRIANGLES: [u32; 4] = [200_000, 500_000, 1_000_000, 2_000_000];

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call is passed to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn grid(triangles: u32) -> Vec<u8> {
    const COLUMNS: u32 = 500;
    let rows = triangles / (2 * COLUMNS);
    let vertex = |index: u32| {
        let (x, z) = ((index % (COLUMNS + 1)) as f32 * 0.1, (index / (COLUMNS + 1)) as f32 * 0.1);
        [Vec3::new(x, x.sin() + z.sin(), z), Vec3::new(-x.cos(), 1.0, -z.cos()).normalize()]
    };
    let vertices: Vec<_> = (0..(rows + 1) * (COLUMNS + 1)).map(vertex).collect();
    let quad = |cell: u32| [0, COLUMNS + 1, 1, 1, COLUMNS + 1, COLUMNS + 2].map(|step| cell + cell / COLUMNS + step);
    let indices: Vec<_> = (0..rows * COLUMNS).flat_map(quad).collect();
    let [vertex_bytes, index_bytes]: [&[u8]; 2] = [bytemuck::cast_slice(&vertices), bytemuck::cast_slice(&indices)];

    let attribute = |offset| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "type": "VEC3", "count": vertices.len() });
    let json = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1 }, "indices": 2 }] }],
        "accessors": [
            attribute(0),
            attribute(12),
            { "bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": indices.len() },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": vertex_bytes.len(), "byteStride": 24 },
            { "buffer": 0, "byteOffset": vertex_bytes.len(), "byteLength": index_bytes.len() },
        ],
        "buffers": [{ "byteLength": vertex_bytes.len() + index_bytes.len() }],
    });
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let bin = Some([vertex_bytes, index_bytes].concat().into());
    gltf::Glb { header, json: json.to_string().into_bytes().into(), bin }.to_vec().expect("a vector takes any write")
}

fn main() {
    println!("| Triangles | Time, ms | ns a triangle | Peak memory, MB | Bytes a triangle |");
    println!("| ---: | ---: | ---: | ---: | ---: |");
    for triangles in TRIANGLES {
        let file = grid(triangles);
        let (mut seconds, mut bytes) = (f64::MAX, 0.0);
        for _ in 0..3 {
            let before = HELD.load(Relaxed);
            PEAK.store(before, Relaxed);
            let (copy, start) = (file.clone(), Instant::now());
            let model = birnam::model::load_bytes(copy).expect("the grid is valid");
            seconds = seconds.min(start.elapsed().as_secs_f64());
            bytes = (PEAK.load(Relaxed) - before) as f64;
            assert_eq!(model.triangles(), triangles as usize);
        }
        let count = f64::from(triangles);
        let [ms, ns, mb, each] = [seconds * 1e3, seconds * 1e9 / count, bytes / 1e6, bytes / count];
        println!("| {triangles} | {ms:.0} | {ns:.0} | {mb:.0} | {each:.0} |");
    }
}
