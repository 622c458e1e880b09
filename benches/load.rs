//! Load time and peak memory against triangles: `cargo bench --bench load --no-default-features`.
//!
//! Each model is a `.glb` that is already in memory, of one indexed mesh with normals. The first rows load a rolling
//! grid, and the others split a mesh that holds many small ones. Time is the best of three, with the simpler levels
//! that every load makes. Memory is the heap's peak during one, the file included. `-- load` or `-- split` runs one.

use birnam::model::{File, Loader, Model, SplitBy, load_bytes};
use glam::Vec3;
use serde_json::json;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

const TRIANGLES: [u32; 4] = [200_000, 500_000, 1_000_000, 2_000_000];
/// Of a thousand triangles each, up to the limit on triangles.
const THINGS: [u32; 4] = [250, 1000, 4000, 8000];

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

/// So many grids, with gaps between them, of two triangles a cell.
fn grids(count: u32, columns: u32, rows: u32) -> Vec<u8> {
    let (corners, across) = ((rows + 1) * (columns + 1), count.isqrt());
    let vertex = |index: u32| {
        let (grid, index) = (index / corners, index % corners);
        let (x, z) = ((index % (columns + 1)) as f32 * 0.1, (index / (columns + 1)) as f32 * 0.1);
        let place = Vec3::new((grid % across) as f32, 0.0, (grid / across) as f32) * 0.2 * columns as f32;
        [place + Vec3::new(x, x.sin() + z.sin(), z), Vec3::new(-x.cos(), 1.0, -z.cos()).normalize()]
    };
    let vertices: Vec<_> = (0..count * corners).map(vertex).collect();
    let quad = |cell: u32| {
        let (grid, cell) = (cell / (rows * columns), cell % (rows * columns));
        [0, columns + 1, 1, 1, columns + 1, columns + 2].map(|step| grid * corners + cell + cell / columns + step)
    };
    let indices: Vec<_> = (0..count * rows * columns).flat_map(quad).collect();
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

fn row(file: &[u8], things: u32, triangles: u32, load: fn(Vec<u8>) -> birnam::Result<Vec<Model>>) {
    let (mut seconds, mut bytes) = (f64::MAX, 0.0);
    for _ in 0..3 {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        let (copy, start) = (file.to_vec(), Instant::now());
        let models = load(copy).expect("the grids are valid");
        seconds = seconds.min(start.elapsed().as_secs_f64());
        bytes = (PEAK.load(Relaxed) - before) as f64;
        assert_eq!(
            models.iter().map(Model::triangles).collect::<Vec<_>>(),
            vec![(triangles / things) as usize; things as usize]
        );
    }
    let count = f64::from(triangles);
    let [ms, ns, mb, each] = [seconds * 1e3, seconds * 1e9 / count, bytes / 1e6, bytes / count];
    println!("| {triangles} | {things} | {ms:.0} | {ns:.0} | {mb:.0} | {each:.0} |");
}

fn main() {
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    println!("| Triangles | Things | Time, ms | ns a triangle | Peak memory, MB | Bytes a triangle |");
    println!("| ---: | ---: | ---: | ---: | ---: | ---: |");
    for triangles in TRIANGLES.into_iter().filter(|_| !has("split")) {
        row(&grids(1, 500, triangles / 1000), 1, triangles, |file| Ok(vec![load_bytes(file)?]));
    }
    for things in THINGS.into_iter().filter(|_| !has("load")) {
        let split = |file| Loader::open(vec![File::new("", file)])?.split(SplitBy::Position, &mut |_| ());
        row(&grids(things, 25, 20), things, 1000 * things, split);
    }
}
