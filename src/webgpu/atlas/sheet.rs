//! An impostor's texels in staging buffers, between a bake, the atlas pages and a file.

use crate::{
    Result, Task,
    asset::{Encoding, PAGE_SIZE, Plane, SheetLayout, Texels},
    webgpu::device::{Buffer, Gpu},
};
use wgpu::BufferUsages;

/// Rows that are inflated, decoded and uploaded between two pauses: about ten milliseconds' work.
const ROWS_PER_SLICE: u32 = 192;

/// One buffer per plane, mip after mip, with lines [`SheetLayout::pitch`] texels apart.
pub struct Sheet {
    pub layout: SheetLayout,
    pub encoding: Encoding,
    pub planes: Vec<Buffer>,
}

impl Sheet {
    /// RGBA8 texels, for a bake to fill.
    pub fn new(gpu: &Gpu, layout: SheetLayout) -> Result<Self> {
        Self::with_planes(gpu, layout, Encoding::Rgba8, false)
    }

    pub fn with_planes(gpu: &Gpu, layout: SheetLayout, encoding: Encoding, exact: bool) -> Result<Self> {
        let plane = |&plane| {
            let bytes = encoding.of(plane).bytes(layout.offset(plane, layout.last_mip() + 1));
            gpu.buffer("atlas being made", bytes.into(), BufferUsages::STORAGE | BufferUsages::COPY_SRC)
        };
        Ok(Self { layout, encoding, planes: Plane::listed(exact).iter().map(plane).collect::<Result<_>>()? })
    }

    pub fn has_exact_plane(&self) -> bool {
        self.planes.len() > Plane::ALL.len()
    }

    /// Where a row of a mip starts in its plane's buffer.
    pub fn byte_offset(&self, plane: Plane, mip: u32, row: u32) -> u64 {
        self.encoding.of(plane).bytes(self.layout.offset(plane, mip) + row * SheetLayout::pitch(mip)).into()
    }

    /// Uploads saved texels. They keep their encoding if it is the `wanted` one, and are otherwise decoded to RGBA8.
    pub async fn upload(gpu: &Gpu, texels: &Texels, wanted: Encoding, task: &dyn Task) -> Result<Self> {
        let layout = texels.layout;
        let encoding = if wanted == texels.encoding { wanted } else { Encoding::Rgba8 };
        let exact = encoding.is_compressed() && texels.has_exact_plane();
        let sheet = gpu.allocating(|| Self::with_planes(gpu, layout, encoding, exact)).await?;
        for (&plane, buffer) in Plane::listed(exact).iter().zip(&sheet.planes) {
            let mut reader = if exact { texels.reader(plane) } else { texels.plain_reader(plane) };
            for mip in layout.levels(plane) {
                let (height, pitch) = (layout.rows() >> mip, 4 * SheetLayout::pitch(mip) as usize);
                for first in (0..height).step_by(ROWS_PER_SLICE as usize) {
                    let lines = reader.rows(mip, first..height.min(first + ROWS_PER_SLICE), encoding)?;
                    let mut padded = Vec::new();
                    for line in lines.chunks(4 * (PAGE_SIZE >> mip) as usize) {
                        padded.extend_from_slice(line);
                        padded.resize(padded.len().next_multiple_of(pitch), 0);
                    }
                    gpu.queue.write_buffer(buffer, sheet.byte_offset(plane, mip, first), &padded);
                    task.checkpoint().await?;
                }
            }
            task.progress((plane as u32 + 1) as f32 / 6.0);
        }
        Ok(sheet)
    }

    pub async fn read(&self, gpu: &Gpu, task: &dyn Task) -> Result<Texels> {
        let Self { layout, encoding, .. } = *self;
        let mut planes = Vec::new();
        for (&plane, buffer) in Plane::listed(self.has_exact_plane()).iter().zip(&self.planes) {
            let mut tight = Vec::with_capacity(buffer.size() as usize);
            // Each read waits behind a frame, so each plane is read in one go.
            let padded = gpu.read_buffer::<u8>(buffer, 0..buffer.size()).await?;
            task.check()?;
            for mip in layout.levels(plane) {
                let [start, end] = [mip, mip + 1].map(|mip| self.byte_offset(plane, mip, 0) as usize);
                for line in padded[start..end].chunks(4 * SheetLayout::pitch(mip) as usize) {
                    tight.extend_from_slice(&line[..4 * (PAGE_SIZE >> mip) as usize]);
                }
            }
            planes.push(tight);
        }
        Texels::new(layout, encoding, false, planes)
    }
}
