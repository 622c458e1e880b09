//! Each tile's covered area and mean depth, read back from its smallest mip.

use crate::{
    Result,
    asset::{Impostor, Plane, SheetLayout},
    webgpu::atlas::Sheet,
    webgpu::device::Gpu,
    webgpu::techniques::TileContent,
};
use glam::Vec4Swizzles;

pub async fn measure(gpu: &Gpu, impostor: &Impostor, sheet: &Sheet) -> Result<Vec<TileContent>> {
    let (layout, mip) = (sheet.layout, sheet.layout.last_mip());
    let read = |plane: Plane| {
        let [start, end] = [mip, mip + 1].map(|mip| 4 * u64::from(layout.offset(plane, mip)));
        gpu.read_buffer::<[u8; 4]>(&sheet.planes[plane as usize], start..end)
    };
    let (albedo, normal) = (read(Plane::Albedo), read(Plane::Normal));
    let (albedo, normal) = (albedo.await?, normal.await?);

    let (side, columns) = (layout.tile_size >> mip, layout.columns());
    let seen = (0..).zip(&impostor.tiles).map(|(tile, frame): (u32, _)| {
        let (mut covered, mut depths) = (0.0, 0.0);
        for texel in 0..side * side {
            let (x, y) = (tile % columns * side + texel % side, tile / columns * side + texel / side);
            let index = (y * SheetLayout::pitch(mip) + x) as usize;
            let [coverage, depth] = [albedo[index][3], normal[index][3]].map(|byte| f32::from(byte) / 255.0);
            (covered, depths) = (covered + coverage, depths + coverage * (0.5 - depth));
        }
        TileContent {
            area: covered / (side * side) as f32 / frame.u.xyz().length() / frame.v.xyz().length(),
            offset: depths / covered.max(1e-6) / frame.depth.xyz().length(),
        }
    });
    Ok(seen.collect())
}
