//! What an asset loses as it is first saved, so that it compresses to under half its size.
//!
//! The fine mips of a BC7 atlas stay standard BC7, and their coverage stays exact.
//!
//! - A block that no covered texel touches is never seen. It repeats the one before it, or in the normal plane keeps only
//!   a rough depth, which parallax reads.
//! - A plant's colours, normals and materials are noise at this scale, and that is what deflate cannot shorten. Each block
//!   keeps two values in place of four or eight, chosen to preserve its mean and its variance: block truncation coding
//!   (Delp and Mitchell 1979). A solid's smooth surfaces would show that, so they are left alone.

use crate::{
    Result,
    asset::{Encoding, Impostor, PAGE_SIZE, Plane, Texels},
    model::{Bounds, Image, Part, Vertex},
};
use glam::{Vec3, Vec4, Vec4Swizzles};

/// Mips whose tiles are smaller than this are left alone. They are a tenth of the file, and show most of a forest.
const MIN_SIDE: u32 = 48;
/// Past this, keeping the variance of a block that is nothing like two values would only add noise.
const MAX_STRETCH: f32 = 1.4;
/// The step, of 255, in which depth is kept where nothing is covered.
const EMPTY_DEPTH_STEP: f32 = 16.0;
/// A block whose standard deviation is within this, of 255, keeps one value: for albedo, normals, depth and the rest.
const FLAT_ALBEDO: f32 = 13.0;
const FLAT_NORMAL: f32 = 24.0;
const FLAT_DEPTH: f32 = 14.0;
const FLAT_MATERIAL: f32 = 8.0;

/// The first byte of a block of mode 5 whose alpha is its own fourth channel, and the shift of its colour indices.
const MODE_5: u128 = 0x20;
const COLOR_INDICES: u32 = 66;

/// Two values, and a bit for each texel that takes the second. The first texel takes the first, as BC7 requires.
struct Pair {
    ends: [Vec3; 2],
    choices: [bool; 16],
}

impl Pair {
    /// The two are the same if the texels' standard deviation is within `tolerance`, or if none has any weight.
    fn fit(texels: [Vec3; 16], weights: [f32; 16], tolerance: f32) -> Self {
        let mean_where = |keeps: &dyn Fn(usize) -> bool| {
            let sum: Vec4 = (0..16).filter(|&i| keeps(i)).map(|i| texels[i].extend(1.0) * weights[i]).sum();
            (sum.w > 0.0).then(|| sum.xyz() / sum.w)
        };
        let mean = mean_where(&|_| true).unwrap_or(texels.iter().sum::<Vec3>() / 16.0);
        let offsets = texels.map(|texel| texel - mean);
        let spread = |i: usize| weights[i] * offsets[i].length_squared();
        let variance = (0..16).map(spread).sum::<f32>();
        if variance <= tolerance * tolerance * weights.iter().sum::<f32>() {
            return Self { ends: [mean; 2], choices: [false; 16] };
        }
        // Power iteration towards the principal axis, from the texel that varies most.
        let mut axis = offsets[(1..16).fold(0, |best, i| if spread(i) > spread(best) { i } else { best })];
        for _ in 0..3 {
            axis = (0..16).map(|i| offsets[i] * weights[i] * offsets[i].dot(axis)).sum::<Vec3>().normalize_or_zero();
        }
        let sides = offsets.map(|offset| offset.dot(axis) > 0.0);
        // An empty texel shows only through its neighbours, so it takes whatever is cheapest to store.
        let choices: [bool; 16] = std::array::from_fn(|i| weights[i] > 0.0 && sides[i] != sides[0]);
        let ends = [false, true].map(|choice| mean_where(&|i| choices[i] == choice).unwrap_or(mean) - mean);
        let kept: f32 = (0..16).map(|i| weights[i] * ends[usize::from(choices[i])].length_squared()).sum();
        let stretch = (variance / kept.max(1e-9)).sqrt().min(MAX_STRETCH);
        Self { ends: ends.map(|end| mean + end * stretch), choices }
    }

    /// The six ends in BC7's order, of `width` bits each, and multiples of `step`.
    fn end_bits(&self, width: u32, step: u32) -> u128 {
        let top = (1 << width) - 1;
        let level =
            |value: f32| u128::from(((value / 255.0 * top as f32 / step as f32).round() as u32 * step).min(top));
        (0..6).map(|i| level(self.ends[i % 2][i / 2]) << (width * i as u32)).sum()
    }

    /// Indices of `width` bits, of which the first lacks its top one.
    fn index_bits(&self, width: u32) -> u128 {
        (1..16).map(|i| (u128::from(self.choices[i as usize]) * ((1 << width) - 1)) << (width * i - 1)).sum()
    }
}

fn with_bits(block: u128, shift: u32, count: u32, bits: u128) -> u128 {
    block & !(((1 << count) - 1) << shift) | bits << shift
}

/// Replaces the colour of a block of mode 4 or 5, and keeps its coverage bit for bit.
fn albedo_block(block: u128, color: &Pair) -> u128 {
    // The colour's endpoints have this width, and its indices this shift and width.
    let (width, shift, index_width) = match block as u8 {
        0x20 => (7, COLOR_INDICES, 2),
        0x10 => (5, 50, 2),
        0x90 => (5, 81, 3),
        _ => return block,
    };
    let block = with_bits(block, 8, 6 * width, color.end_bits(width, if width == 7 { 2 } else { 1 }));
    with_bits(block, shift, 16 * index_width - 1, color.index_bits(index_width))
}

/// A block of mode 5, with two values for its first three channels and two for its fourth.
fn paired_block(three: &Pair, step: u32, fourth: &Pair) -> u128 {
    let [first, second] = fourth.ends.map(|end| ((end.x / 4.0).round() * 4.0).clamp(0.0, 255.0) as u128);
    let fourth_indices = if first == second { 0 } else { fourth.index_bits(2) };
    let ends = three.end_bits(7, step) | first << 42 | second << 50;
    MODE_5 | ends << 8 | three.index_bits(2) << COLOR_INDICES | fourth_indices << (COLOR_INDICES + 31)
}

/// A block of mode 6, so that it is stored apart from the others, with no normal and one depth.
fn empty_normal_block(texels: &[Vec4; 16]) -> u128 {
    let depth = texels.iter().map(|texel| texel.w).sum::<f32>() / 16.0;
    let depth = (((depth / EMPTY_DEPTH_STEP).floor() + 0.5) * EMPTY_DEPTH_STEP / 2.0) as u128;
    (1..7).fold(0x40, |block, end| block | 64 << (7 * end)) | depth << 49
}

fn simplify_mip(texels: &Texels, plane: Plane, mip: u32, is_plant: bool, blocks: &mut Vec<u8>) -> Result<()> {
    let (width, albedo, own) =
        ((PAGE_SIZE >> mip) as usize, texels.rgba8(Plane::Albedo, mip)?, texels.rgba8(plane, mip)?);
    let height = albedo.len() / 4 / width;
    // Mip 0 reads the material and emission of mip 1, whose coverage may have been rounded to nothing.
    let finer = (plane.first_mip() == mip && mip > 0).then(|| texels.rgba8(Plane::Albedo, 0)).transpose()?;
    let is_seen_in = |albedo: &[u8], scale: usize, [left, top]: [usize; 2]| {
        let around = |at: usize, side: usize| scale * at.saturating_sub(1)..scale * side.min(at + 5);
        around(top, height).any(|y| around(left, width).any(|x| albedo[4 * (y * scale * width + x) + 3] > 0))
    };
    let mut last = None;
    for (index, &bytes) in texels.stored(plane, mip..mip + 1).as_chunks().0.iter().enumerate() {
        let (block, corner) = (u128::from_le_bytes(bytes), [index % (width / 4) * 4, index / (width / 4) * 4]);
        let read = |plane: &[u8]| -> [Vec4; 16] {
            let texel = |i: usize| plane.as_chunks::<4>().0[(corner[1] + i / 4) * width + corner[0] + i % 4];
            std::array::from_fn(|i| texel(i).map(f32::from).into())
        };
        let (values, colors) = (read(&own), read(&albedo));
        let is_seen = is_seen_in(&albedo, 1, corner) || finer.as_ref().is_some_and(|it| is_seen_in(it, 2, corner));
        // As in the mips, what scales the albedo is weighted by brightness as well as by coverage.
        let coverage = colors.map(|color| color.w);
        let light = colors.map(|color| color.w * (0.01 + (color.y / 255.0).powi(2)));
        let three = |weights, tolerance| Pair::fit(values.map(Vec4::xyz), weights, tolerance);
        let fourth = |weights, tolerance| Pair::fit(values.map(|texel| Vec3::X * texel.w), weights, tolerance);
        let new = match plane {
            Plane::Normal if !is_seen => empty_normal_block(&values),
            Plane::Albedo if !is_seen => MODE_5,
            _ if !is_seen => last.unwrap_or(block),
            _ if !is_plant => block,
            Plane::Albedo => albedo_block(block, &three(coverage, FLAT_ALBEDO)),
            Plane::Normal => paired_block(&three(light, FLAT_NORMAL), 8, &fourth(coverage, FLAT_DEPTH)),
            _ => paired_block(&three(light, FLAT_MATERIAL), 4, &fourth(light, FLAT_MATERIAL)),
        };
        blocks.extend(last.insert(new).to_le_bytes());
    }
    Ok(())
}

/// Only a view atlas is simplified: its fine mips show at up to one pixel a texel, blended with two other views.
pub fn simplified(impostor: &Impostor, texels: &Texels) -> Result<Texels> {
    let mut simple = texels.clone();
    if texels.is_final || texels.encoding != Encoding::Bc7 || !impostor.technique().is_view_atlas() {
        return Ok(simple);
    }
    for (plane, blocks) in Plane::ALL.into_iter().zip(&mut simple.planes) {
        blocks.clear();
        for mip in plane.mips_in(&texels.mips) {
            match impostor.tile_size >> mip {
                MIN_SIDE.. => simplify_mip(texels, plane, mip, impostor.sway > 0.0, blocks)?,
                _ => blocks.extend_from_slice(texels.stored(plane, mip..mip + 1)),
            }
        }
    }
    Ok(simple)
}

/// The nearest multiple of a power of two, which leaves a float's low bits zero.
fn snapped(value: f32, step: f32) -> f32 {
    Some((value / step).round() * step).filter(|it| it.is_finite()).unwrap_or(value)
}

/// A part's vertices, to 14 bits of the model's size, with normals to 8 bits and UVs to 13. Those that touch the
/// bounds stay there.
pub fn rounded(part: &Part, bounds: Bounds) -> Vec<Vertex> {
    let step = ((bounds.max - bounds.min).max_element() / 16_384.0).log2().floor().exp2();
    let has_second_uv = part.material.textures().iter().flatten().any(|texture| texture.second_uv);
    let round = |vertex: &Vertex| {
        let position = vertex.position.map(|it| snapped(it, step)).clamp(bounds.min, bounds.max);
        let is_outermost = vertex.position.cmple(bounds.min) | vertex.position.cmpge(bounds.max);
        Vertex {
            position: Vec3::select(is_outermost, vertex.position, position),
            normal: vertex.normal.map(|it| snapped(it, 1.0 / 256.0)),
            uv: [vertex.uv[0], if has_second_uv { vertex.uv[1] } else { [0.0; 2] }]
                .map(|uv| uv.map(|it| snapped(it, 1.0 / 8192.0))),
            // The GPU keeps eight bits of each channel's square root.
            color: vertex.color.map(|it| if it > 0x1000 { it & 0xff00 | it >> 8 } else { it }),
            ..*vertex
        }
    };
    part.vertices.iter().map(round).collect()
}

/// With six bits a colour channel. Alpha stays exact.
pub fn posterized(image: &Image) -> Image {
    let level = |byte: u8| ((u32::from(byte) * 63 + 127) / 255 * 255 + 31) / 63;
    let texel = |&[r, g, b, alpha]: &[u8; 4]| [level(r) as u8, level(g) as u8, level(b) as u8, alpha];
    Image { rgba: image.rgba.as_chunks().0.iter().flat_map(texel).collect(), ..*image }
}
