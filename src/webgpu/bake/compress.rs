//! Compresses a finished sheet. `shaders/bake/compress.wgsl` and `shaders/bake/compress_astc.wgsl` have the methods.

use crate::{
    Result, Task,
    asset::{Encoding, Plane, SheetLayout, Technique},
    webgpu::atlas::Sheet,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Gpu, PipelineSpec,
        shaders::{Strip, compress, compress_astc},
    },
};
use wgpu::BufferUsages;

/// Rows that one submission encodes, so that no GPU watchdog fires.
const ROWS_PER_STRIP: u32 = 768;

/// The pipeline that `compress` runs. RGBA8 needs none.
pub fn compress_pipeline(encoding: Encoding) -> Option<PipelineSpec> {
    let entry = match encoding {
        Encoding::Rgba8 => return None,
        Encoding::Bc7 => &compress::COMPRESS_BLOCKS,
        Encoding::Astc => &compress_astc::COMPRESS_BLOCKS,
    };
    Some(entry.into())
}

/// Encodes an RGBA8 sheet. The device need not be able to sample the result.
/// The same texels always give the same blocks on one device.
pub async fn compress(
    gpu: &Gpu,
    plain: Sheet,
    encoding: Encoding,
    technique: Technique,
    task: &dyn Task,
) -> Result<Sheet> {
    let Some(spec) = compress_pipeline(encoding) else { return Ok(plain) };
    gpu.prepare(vec![spec.clone()]).ready(task).await?;
    let (layout, mips) = (plain.layout, &plain.mips);
    let allocate = || {
        let uniform = gpu.array::<Strip>("strip being compressed", 1, BufferUsages::UNIFORM)?;
        Ok((uniform, Sheet::with_planes(gpu, layout, mips.clone(), encoding, technique.has_exact_texels())?))
    };
    let (uniform, packed) = gpu.allocating(allocate).await?;
    if let Some(exact) = packed.planes.get(Plane::Exact as usize) {
        let mut encoder = gpu.encoder();
        encoder.copy_buffer_to_buffer(&plain.planes[Plane::Normal as usize], 0, exact, 0, exact.size());
        gpu.submit(encoder);
    }
    let mut bindings = Bindings::new(gpu);
    bindings.set(slot::STRIP, &uniform).set(slot::COVERAGE_SHEET, &plain.planes[Plane::Albedo as usize]);

    let mut running = None;
    for plane in Plane::ALL {
        bindings
            .set(slot::SOURCE_SHEET, &plain.planes[plane as usize])
            .set(slot::BLOCKS, &packed.planes[plane as usize]);
        for mip in plane.mips_in(mips) {
            let (height, pitch) = (layout.rows() >> mip, SheetLayout::pitch(mip));
            for first in (0..height).step_by(ROWS_PER_STRIP as usize) {
                let rows = ROWS_PER_STRIP.min(height - first);
                let strip = Strip {
                    start: plain.offset(plane, mip, first),
                    seed: layout.offset(plane, mip) + first * pitch,
                    coverage_start: plain.offset(Plane::Albedo, mip, first),
                    pitch,
                    block_count: rows * pitch / 16,
                    holds_coverage: (plane == Plane::Albedo).into(),
                    mip,
                };
                gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&strip));
                let mut encoder = gpu.encoder();
                bindings
                    .compute(&mut encoder.begin_compute_pass(&Default::default()), spec.clone())
                    .dispatch_workgroups(strip.block_count.div_ceil(64), 1, 1);
                gpu.submit(encoder);
                // Short strips are not worth a round trip to the GPU.
                if let Some(earlier) = (rows == ROWS_PER_STRIP).then(|| running.replace(gpu.finished())).flatten() {
                    earlier.await;
                    task.check()?;
                }
            }
        }
    }
    Ok(packed)
}
