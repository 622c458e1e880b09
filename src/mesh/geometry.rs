//! Vertex and index buffers.

use crate::{
    Result, Task,
    gpu::{Buffer, Gpu},
    model::{Part, Vertex},
};
use std::ops::Range;
use wgpu::BufferUsages;

/// Well inside WebGPU's default limit of 256 MiB a buffer.
const LARGEST_BUFFER: usize = 200 << 20;
/// About a millisecond or two of copying.
const BYTES_A_SLICE: usize = 4 << 20;

pub const VERTEX_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Unorm16x4, 4 => Unorm8x4],
};

/// Triangles that one draw can reach.
pub struct Piece {
    pub vertices: Buffer,
    pub indices: Buffer,
    /// The indices of each of the mesh's levels.
    pub levels: Vec<Range<u32>>,
}

async fn fill(gpu: &Gpu, label: &'static str, runs: &[&[u8]], usage: BufferUsages, task: &dyn Task) -> Result<Buffer> {
    let buffer = gpu.buffer(label, runs.iter().map(|run| run.len() as u64).sum(), usage)?;
    let mut offset = 0;
    for slice in runs.iter().flat_map(|run| run.chunks(BYTES_A_SLICE)) {
        gpu.queue.write_buffer(&buffer, offset, slice);
        offset += slice.len() as u64;
        if slice.len() == BYTES_A_SLICE {
            task.breathe().await?;
        }
    }
    Ok(buffer)
}

/// Levels past the last of `lists` repeat it.
async fn piece(gpu: &Gpu, vertices: &[Vertex], lists: &[&[u32]], level_count: usize, task: &dyn Task) -> Result<Piece> {
    let start = |list: usize| lists[..list].iter().map(|indices| indices.len() as u32).sum::<u32>();
    let runs: Vec<&[u8]> = lists.iter().map(|indices| bytemuck::cast_slice(indices)).collect();
    Ok(Piece {
        vertices: fill(gpu, "mesh's vertices", &[bytemuck::cast_slice(vertices)], BufferUsages::VERTEX, task).await?,
        indices: fill(gpu, "mesh's indices", &runs, BufferUsages::INDEX, task).await?,
        levels: (0..level_count)
            .map(|level| level.min(lists.len() - 1))
            .map(|list| start(list)..start(list + 1))
            .collect(),
    })
}

pub(super) async fn upload(gpu: &Gpu, part: &Part, level_count: usize, task: &dyn Task) -> Result<Vec<Piece>> {
    let simplified = part.simplified.iter().map(|level| level.indices.as_slice());
    let lists: Vec<_> = [part.indices.as_slice()].into_iter().chain(simplified).take(level_count).collect();
    let index_bytes: usize = lists.iter().map(|indices| size_of_val(*indices)).sum();
    if size_of_val(part.vertices.as_slice()).max(index_bytes) <= LARGEST_BUFFER {
        return Ok(vec![piece(gpu, &part.vertices, &lists, level_count, task).await?]);
    }

    // A part this large is cut into runs of triangles, each with the vertices that it uses, at full detail only.
    let mut pieces = Vec::new();
    let mut places = vec![u32::MAX; part.vertices.len()];
    for run in part.indices.chunks(3 << 17) {
        let mut vertices = Vec::new();
        let mut place = |&index: &u32| {
            if places[index as usize] == u32::MAX {
                places[index as usize] = vertices.len() as u32;
                vertices.push(part.vertices[index as usize]);
            }
            places[index as usize]
        };
        let indices: Vec<u32> = run.iter().map(&mut place).collect();
        run.iter().for_each(|&index| places[index as usize] = u32::MAX);
        pieces.push(piece(gpu, &vertices, &[&indices], level_count, task).await?);
    }
    Ok(pieces)
}
