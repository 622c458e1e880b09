//! An impostor's texels in staging buffers, between a bake, the atlas pages and a file.

use crate::{
    Result, Task,
    asset::{Encoding, PAGE_SIZE, Plane, SheetLayout, Texels},
    webgpu::device::{Buffer, Gpu},
};
use std::{borrow::Cow, ops::Range};
use wgpu::BufferUsages;

/// Lines that are uploaded between two chances to pause: at most 1.2 MB.
const LINES_PER_SLICE: usize = 192;

/// One buffer per plane, mip after mip, with lines [`SheetLayout::pitch`] texels apart.
pub struct Sheet {
    pub layout: SheetLayout,
    pub mips: Range<u32>,
    pub encoding: Encoding,
    pub planes: Vec<Buffer>,
}

impl Sheet {
    /// RGBA8 texels, for a bake to fill.
    pub fn new(gpu: &Gpu, layout: SheetLayout) -> Result<Self> {
        Self::with_planes(gpu, layout, layout.mips(), Encoding::Rgba8, false)
    }

    pub fn with_planes(
        gpu: &Gpu,
        layout: SheetLayout,
        mips: Range<u32>,
        encoding: Encoding,
        exact: bool,
    ) -> Result<Self> {
        let mut sheet = Self { layout, mips, encoding, planes: Vec::new() };
        for &plane in Plane::listed(exact) {
            let bytes = sheet.byte_offset(plane, sheet.mips.end, 0);
            sheet.planes.push(gpu.buffer("atlas being made", bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?);
        }
        Ok(sheet)
    }

    pub fn has_exact_plane(&self) -> bool {
        self.planes.len() > Plane::ALL.len()
    }

    /// Where a row of a mip starts in its plane's buffer, in texels.
    pub fn offset(&self, plane: Plane, mip: u32, row: u32) -> u32 {
        self.layout.offset(plane, mip) - self.layout.offset(plane, self.mips.start) + row * SheetLayout::pitch(mip)
    }

    pub fn byte_offset(&self, plane: Plane, mip: u32, row: u32) -> u64 {
        self.encoding.of(plane).bytes(self.offset(plane, mip, row)).into()
    }

    /// Uploads saved texels. They keep their encoding if it is the `wanted` one, and are otherwise decoded to RGBA8.
    pub async fn upload(gpu: &Gpu, texels: &Texels, wanted: Encoding, task: &dyn Task) -> Result<Self> {
        let encoding = if wanted == texels.encoding { wanted } else { Encoding::Rgba8 };
        let exact = encoding.is_compressed() && texels.has_exact_plane();
        let sheet =
            gpu.allocating(|| Self::with_planes(gpu, texels.layout, texels.mips.clone(), encoding, exact)).await?;
        for (&plane, buffer) in Plane::listed(exact).iter().zip(&sheet.planes) {
            for mip in plane.mips_in(&texels.mips) {
                let bytes = match encoding {
                    Encoding::Rgba8 => texels.rgba8(plane, mip)?,
                    _ => texels.stored(plane, mip..mip + 1).into(),
                };
                let [width, pitch] = [PAGE_SIZE >> mip, SheetLayout::pitch(mip)].map(|texels| 4 * texels as usize);
                let offsets = (sheet.byte_offset(plane, mip, 0)..).step_by(LINES_PER_SLICE * pitch);
                for (offset, lines) in offsets.zip(bytes.chunks(LINES_PER_SLICE * width)) {
                    gpu.queue.write_buffer(buffer, offset, &padded(lines, width, pitch));
                    task.yield_if_due().await?;
                }
            }
            task.progress((plane as u32 + 1) as f32 / 6.0);
        }
        Ok(sheet)
    }

    /// Reads some of its mips back.
    pub async fn read(&self, gpu: &Gpu, mips: Range<u32>, task: &dyn Task) -> Result<Texels> {
        // Each read waits behind a frame, so they all start together.
        let start_read = |(&plane, buffer): (&Plane, &Buffer)| {
            let [start, end] = [mips.start, mips.end].map(|mip| self.byte_offset(plane, mip, 0));
            (plane, start, (start < end).then(|| gpu.read_buffer::<u8>(buffer, start..end)))
        };
        let reads: Vec<_> = Plane::listed(self.has_exact_plane()).iter().zip(&self.planes).map(start_read).collect();
        let mut planes = Vec::new();
        for (plane, first_byte, read) in reads {
            let padded = if let Some(read) = read { read.await? } else { Vec::new() };
            task.check()?;
            let tight = planes.push_mut(Vec::with_capacity(padded.len()));
            for mip in plane.mips_in(&mips) {
                let [start, end] = [mip, mip + 1].map(|mip| (self.byte_offset(plane, mip, 0) - first_byte) as usize);
                for line in padded[start..end].chunks(4 * SheetLayout::pitch(mip) as usize) {
                    tight.extend_from_slice(&line[..4 * (PAGE_SIZE >> mip) as usize]);
                }
            }
        }
        Texels::new(self.layout, self.encoding, mips, planes)
    }
}

fn padded(lines: &[u8], width: usize, pitch: usize) -> Cow<'_, [u8]> {
    if width == pitch {
        return lines.into();
    }
    lines.chunks(width).flat_map(|line| line.iter().copied().chain(std::iter::repeat_n(0, pitch - width))).collect()
}
