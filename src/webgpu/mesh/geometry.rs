//! Vertex and index buffers.

use super::{
    PartStyle,
    vertex::{PackedVertex, add_tangents, pack},
};
use crate::{
    Result, Task,
    model::{Image, Part, Vertex},
    webgpu::device::{Buffer, Gpu},
};
use std::{borrow::Cow, ops::Range, sync::Arc};
use wgpu::BufferUsages;

/// Well inside WebGPU's default limit of 256 MiB per buffer.
const LARGEST_BUFFER: usize = 200 << 20;
/// About a millisecond of packing.
const BYTES_PER_SLICE: usize = 1 << 18;

/// The triangles of one draw call.
pub struct Piece {
    pub vertices: Buffer,
    pub indices: Buffer,
    /// The indices of each of the mesh's LODs.
    pub levels: Vec<Range<u32>>,
}

/// Converts and writes a slice at a time.
async fn fill<T, Stored: bytemuck::Pod>(
    gpu: &Gpu,
    (label, usage): (&'static str, BufferUsages),
    runs: &[&[T]],
    convert: impl Fn(&T) -> Stored,
    task: &dyn Task,
) -> Result<Buffer> {
    let buffer = gpu.buffer(label, runs.iter().map(|run| (run.len() * size_of::<Stored>()) as u64).sum(), usage)?;
    let (mut offset, items) = (0, BYTES_PER_SLICE / size_of::<Stored>());
    for slice in runs.iter().flat_map(|run| run.chunks(items)) {
        let stored: Vec<_> = slice.iter().map(&convert).collect();
        gpu.queue.write_buffer(&buffer, offset, bytemuck::cast_slice(&stored));
        offset += size_of_val(stored.as_slice()) as u64;
        task.yield_if_due().await?;
    }
    Ok(buffer)
}

/// LODs past the last of `lists` repeat it.
async fn piece(gpu: &Gpu, vertices: &[Vertex], lists: &[&[u32]], lod_count: usize, task: &dyn Task) -> Result<Piece> {
    let start = |list: usize| lists[..list].iter().map(|indices| indices.len() as u32).sum::<u32>();
    Ok(Piece {
        vertices: fill(gpu, ("mesh's vertices", BufferUsages::VERTEX), &[vertices], pack, task).await?,
        indices: fill(gpu, ("mesh's indices", BufferUsages::INDEX), lists, |&index| index, task).await?,
        levels: (0..lod_count).map(|lod| lod.min(lists.len() - 1)).map(|list| start(list)..start(list + 1)).collect(),
    })
}

pub(super) async fn upload(
    gpu: &Gpu,
    part: &Part,
    images: &[Arc<Image>],
    lod_count: usize,
    task: &dyn Task,
) -> Result<Vec<Piece>> {
    let simplified = part.simplified.iter().map(|lod| lod.indices.as_slice());
    let lists: Vec<_> = [part.indices.as_slice()].into_iter().chain(simplified).take(lod_count).collect();
    let mut all = Cow::from(&part.vertices);
    for quad in part.trimmed_quads(images) {
        quad.into_iter().for_each(|(index, vertex)| all.to_mut()[index] = vertex);
        task.yield_if_due().await?;
    }
    if PartStyle::of(part).has_vertex_tangents() {
        add_tangents(part, all.to_mut());
        task.yield_if_due().await?;
    }
    let index_bytes: usize = lists.iter().map(|indices| size_of_val(*indices)).sum();
    if (part.vertices.len() * size_of::<PackedVertex>()).max(index_bytes) <= LARGEST_BUFFER {
        return Ok(vec![piece(gpu, &all, &lists, lod_count, task).await?]);
    }

    // A part this large is cut into runs of triangles, each with the vertices that it uses, at full detail only.
    let mut pieces = Vec::new();
    let mut places = vec![u32::MAX; part.vertices.len()];
    for run in part.indices.chunks(3 << 17) {
        let mut vertices = Vec::new();
        let mut place = |&index: &u32| {
            if places[index as usize] == u32::MAX {
                places[index as usize] = vertices.len() as u32;
                vertices.push(all[index as usize]);
            }
            places[index as usize]
        };
        let indices: Vec<u32> = run.iter().map(&mut place).collect();
        run.iter().for_each(|&index| places[index as usize] = u32::MAX);
        pieces.push(piece(gpu, &vertices, &[&indices], lod_count, task).await?);
    }
    Ok(pieces)
}
