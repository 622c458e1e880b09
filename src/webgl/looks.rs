//! What each tile shows from afar. It is the CPU twin of `shaders/passes/tile_looks.wgsl`, with the same mip and weights, but
//! sums a tile up as one triangle instead of three zones.

use crate::{
    Result,
    asset::{AssetData, Impostor, PAGE_SIZE, Plane, TileFrame},
    model::Srgb,
    rules::{LOOK_SIDE, MIN_BRIGHTNESS},
};
use glam::{Vec3, Vec4, Vec4Swizzles, vec2, vec4};
use half::f16;

/// Rec. 709.
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// An outline is tried with this many tapers, up to this sine of the view's elevation. It holds the texels with this much coverage.
const TAPERS: usize = 8;
const TAPER_STEP: f32 = 0.1;
const MAX_TAPERED_SINE: f32 = 0.85;
const MIN_OUTLINED_COVERAGE: f32 = 0.01;

/// The records from `TILE_DENSITY` on, in `shaders/webgl/tables.wgsl`.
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
        let texels: Vec<_> = (0..side * side).map(texel).collect();
        let [centroid, albedo, first, second] = triangle_of(&texels, side, frame, &data.impostor);
        let [taper, reach] = outline_of(&texels, side, frame);
        [vec4(taper, reach, 0.0, frame.density() * layout.tile_size as f32), centroid, albedo, first, second]
    };
    Ok((0..).zip(&data.impostor.tiles).map(look).collect())
}

/// The point on a tile's axis that has this coordinate.
fn along(axis: Vec4, at: f32) -> Vec3 {
    axis.xyz() * ((at - axis.w) / axis.xyz().length_squared())
}

/// The taper and the reach of an upright trapezoid around what a tile shows: |x| + taper y is at most the reach, in the model's units
/// about its centre. Of several, it is the narrowest a little above the middle, since other trees hide the lower part of most.
fn outline_of(texels: &[[Vec4; 5]], side: u32, frame: &TileFrame) -> [f32; 2] {
    let sight = frame.depth.xyz().normalize();
    // From above, a card's up is arbitrary.
    let is_steep = sight.y.abs() > MAX_TAPERED_SINE;
    let right = if is_steep { Vec3::X } else { Vec3::Y.cross(sight).normalize() };
    let (up, tapers) = (sight.cross(right), if is_steep { 1 } else { TAPERS });
    let half_texel = [frame.u, frame.v].map(|axis| along(axis, axis.w + 0.5 / side as f32));
    let margin = |axis: Vec3| half_texel[0].dot(axis).abs() + half_texel[1].dot(axis).abs();
    let ([margin_x, margin_y], mut reaches, mut top) = ([right, up].map(margin), [0.0_f32; TAPERS], 0.0_f32);
    for [.., at] in texels.iter().filter(|[albedo, ..]| albedo.w > MIN_OUTLINED_COVERAGE) {
        let point = along(frame.u, at.x) + along(frame.v, at.y);
        let x = if is_steep {
            point.length() + (half_texel[0] + half_texel[1]).length()
        } else {
            point.dot(right).abs() + margin_x
        };
        let y = point.dot(up) + margin_y;
        top = top.max(y);
        for (step, reach) in reaches.iter_mut().enumerate() {
            *reach = reach.max(x + TAPER_STEP * step as f32 * y);
        }
    }
    let width = |step: usize| reaches[step] - TAPER_STEP * step as f32 * 0.25 * top;
    let best = (1..tapers).fold(0, |best, step| if width(step) < width(best) { step } else { best });
    // The views in between can show a little more.
    [TAPER_STEP * best as f32, reaches[best] + 0.02 * top]
}

/// Each texel is its albedo, emission, normal and material, and then u, v, v² and v times the occlusion term.
fn triangle_of(texels: &[[Vec4; 5]], side: u32, frame: &TileFrame, impostor: &Impostor) -> [Vec4; 4] {
    // By coverage, and for whatever scales the albedo, by brightness too.
    let mut sums = [([Vec4::ZERO; 5], 0.0); 2];
    for &texel @ [albedo, ..] in texels {
        let weights = [albedo.w, albedo.w * (albedo.xyz().dot(LUMINANCE) + MIN_BRIGHTNESS)];
        for ((sums, total), weight) in sums.iter_mut().zip(weights) {
            sums.iter_mut().zip(texel).for_each(|(sum, value)| *sum += value * weight);
            *total += weight;
        }
    }
    let [[albedo, emission, plain_normal, _, moments], [_, _, normal, material, lit_moments]] =
        sums.map(|(sums, total)| sums.map(|sum| sum / f32::max(total, 1e-9)));
    let centroid = along(frame.u, moments.x) + along(frame.v, moments.y) + along(frame.depth, plain_normal.w);
    let area = sums[0].1 / (side as f32 * frame.density()).powi(2);
    // A texel's own variance is a twelfth of its width squared, and a triangle's an eighteenth of its height's.
    let variance = |moments: Vec4| (moments.z - moments.y * moments.y).max(0.0) + 1.0 / (12 * side * side) as f32;
    let span = (18.0 * variance(moments)).sqrt();
    let occlusion_rise = span * (material.z * lit_moments.y - lit_moments.w) / variance(lit_moments);
    let emission = impostor.uniform_specular.map_or(emission, |specular| Vec4::W * specular);
    let (normal, glow, height) =
        (2.0 * normal - 1.0, emission * impostor.emission_scale, span / frame.v.xyz().length());
    let halves = |low: f32, high: f32| {
        [low, high].iter().rev().fold(0, |word, &it| word << 16 | u32::from(f16::from_f32(it.min(6e4)).to_bits()))
    };
    let bytes = |values: Vec4| u32::from_le_bytes(values.to_array().map(|it| (255.0 * it + 0.5) as u8));
    let (surface, axis) = (vec4(material.x, material.y, material.w, emission.w), frame.depth.xyz().normalize());
    let words = [
        [
            halves(albedo.x, albedo.y),
            halves(albedo.z, material.z),
            halves(normal.x, normal.y),
            halves(normal.z, occlusion_rise),
        ],
        [
            bytes(surface),
            halves(glow.x, glow.y),
            halves(glow.z, height / area.sqrt().max(1e-20)),
            bytes(0.5 * axis.extend(0.0) + 0.5),
        ],
    ];
    let [first, second] = bytemuck::cast(words);
    [centroid.extend(area), albedo, first, second]
}
