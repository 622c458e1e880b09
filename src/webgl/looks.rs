//! What each tile shows from afar. It is the CPU twin of `shaders/passes/tile_looks.wgsl`, with the same mip and weights, but
//! sums a tile up as one triangle instead of three bands.

use crate::{
    Result,
    asset::{AssetData, Impostor, PAGE_SIZE, Plane, TileFrame},
    model::Srgb,
    rules::{LOOK_SIDE, MIN_BRIGHTNESS},
};
use glam::{Vec3, Vec4, Vec4Swizzles, vec2, vec4};

/// Rec. 709.
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// The records from `TILE_CENTROID` on, in `shaders/webgl/tables.wgsl`.
pub type Look = [Vec4; 5];

pub fn looks_of(data: &AssetData) -> Result<Vec<Look>> {
    let layout = data.texels.layout;
    let mip = layout.tile_size.div_ceil(LOOK_SIDE).next_power_of_two().ilog2();
    let (side, srgb, mut planes) = (layout.tile_size >> mip, Srgb::new(), Vec::new());
    for plane in Plane::ALL {
        let own_mip = mip.max(plane.first_mip());
        planes.push((data.texels.rgba8(plane, own_mip)?, own_mip));
    }
    let look = |(tile, frame): (u32, _)| {
        let texel = |index: u32| {
            let (x, y) = (index % side, index / side);
            let [albedo, normal, material, emission] = [0, 1, 2, 3].map(|plane| {
                let (texels, own_mip) = &planes[plane];
                let [x, y] = [tile % layout.columns() * side + x, tile / layout.columns() * side + y]
                    .map(|at| at >> (own_mip - mip));
                texels.as_chunks().0[(y * (PAGE_SIZE >> own_mip) + x) as usize]
            });
            let [normal, material] = [normal, material].map(|bytes| Vec4::from(bytes.map(f32::from)) / 255.0);
            let uv = (vec2(x as f32, y as f32) + 0.5) / side as f32;
            [
                srgb.decode(albedo),
                srgb.decode(emission),
                normal,
                material,
                vec4(uv.x, uv.y, uv.y * uv.y, uv.y * material.z),
            ]
        };
        triangle_of((0..side * side).map(texel), side, frame, &data.impostor)
    };
    Ok((0..).zip(&data.impostor.tiles).map(look).collect())
}

/// Each texel is its albedo, emission, normal and material, and then u, v, v² and v times the occlusion term.
fn triangle_of(texels: impl Iterator<Item = [Vec4; 5]>, side: u32, frame: &TileFrame, impostor: &Impostor) -> Look {
    // By coverage, and for whatever scales the albedo, by brightness too.
    let mut sums = [([Vec4::ZERO; 5], 0.0); 2];
    for texel @ [albedo, ..] in texels {
        let weights = [albedo.w, albedo.w * (albedo.xyz().dot(LUMINANCE) + MIN_BRIGHTNESS)];
        for ((sums, total), weight) in sums.iter_mut().zip(weights) {
            sums.iter_mut().zip(texel).for_each(|(sum, value)| *sum += value * weight);
            *total += weight;
        }
    }
    let [[albedo, emission, plain_normal, _, moments], [_, _, normal, material, lit_moments]] =
        sums.map(|(sums, total)| sums.map(|sum| sum / f32::max(total, 1e-9)));
    let along = |axis: Vec4, at: f32| axis.xyz() * ((at - axis.w) / axis.xyz().length_squared());
    let centroid = along(frame.u, moments.x) + along(frame.v, moments.y) + along(frame.depth, plain_normal.w);
    let area = sums[0].1 / (side as f32 * frame.density()).powi(2);
    // A texel's own variance is a twelfth of its width squared, and a triangle's an eighteenth of its height's.
    let variance = |moments: Vec4| (moments.z - moments.y * moments.y).max(0.0) + 1.0 / (12 * side * side) as f32;
    let span = (18.0 * variance(moments)).sqrt();
    let occlusion_rise = span * (material.z * lit_moments.y - lit_moments.w) / variance(lit_moments);
    let emission = impostor.uniform_specular.map_or(emission, |specular| Vec4::W * specular);
    [
        centroid.extend(area),
        albedo.with_w(span / frame.v.xyz().length()),
        (2.0 * normal - 1.0).with_w(emission.w),
        material,
        (emission * impostor.emission_scale).with_w(occlusion_rise),
    ]
}
