//! Makes images smaller without darkening them: colours are averaged as light, and weighted by alpha where it cuts.

use super::slots::Role;
use crate::model::{Image, Srgb};
use glam::Vec4;

impl Image {
    /// An sRGB picture with straight alpha, reduced in proportion if it is over so many pixels a side.
    pub fn reduced_to(self, max_side: u32) -> Self {
        let longest = u64::from(self.width.max(self.height).max(max_side));
        let size =
            [self.width, self.height].map(|side| (u64::from(side) * u64::from(max_side)).div_ceil(longest) as u32);
        reduce(self, size, Role::Cutout)
    }
}

/// Box-filters to a size that is no larger.
pub fn reduce(image: Image, size: [u32; 2], role: Role) -> Image {
    if size == [image.width, image.height] {
        return image;
    }
    let srgb = Srgb::new();
    let raw = |texel: [u8; 4]| Vec4::from(texel.map(f32::from));
    match role {
        Role::Data => filter(&image, size, raw, |mean| mean.to_array().map(|x| (x + 0.5) as u8)),
        Role::Color => filter(&image, size, |texel| srgb.decode(texel), |mean| srgb.encode(mean)),
        Role::Cutout => filter(&image, size, |t| premultiplied(srgb.decode(t)), |mean| srgb.encode(straight(mean))),
    }
}

/// Gives each fully transparent texel the colour of visible texels near it, so that filtering draws no dark fringe.
///
/// The colour comes from a half-size copy that has been filled in the same way.
pub fn fill_transparent(image: &mut Image, srgb: &Srgb) {
    let is_hole = |texel: &[u8; 4]| texel[3] == 0;
    if image.rgba.len() == 4 || !image.rgba.as_chunks().0.iter().any(is_hole) {
        return;
    }
    let size = [image.width.div_ceil(2), image.height.div_ceil(2)];
    // Alpha never rounds to zero here, or a thin twig's colour would be lost on the way down.
    let keep_faint = |mean: Vec4| straight(mean).with_w(if mean.w > 0.0 { mean.w.max(1.0 / 255.0) } else { 0.0 });
    let mut half = filter(image, size, |t| premultiplied(srgb.decode(t)), |mean| srgb.encode(keep_faint(mean)));
    fill_transparent(&mut half, srgb);

    // The inverse of the boxes in `filter`.
    let half_of = |at: u32, side: u32, half_side: u32| ((at + 1) * half_side - 1) / side;
    for (y, row) in (0..).zip(image.rgba.as_chunks_mut().0.chunks_mut(image.width as usize)) {
        let half_row = &half.rgba[(half_of(y, image.height, half.height) * half.width * 4) as usize..];
        for (x, texel) in (0..).zip(row).filter(|(_, texel)| is_hole(texel)) {
            texel[..3].copy_from_slice(&half_row[half_of(x, image.width, half.width) as usize * 4..][..3]);
        }
    }
}

fn premultiplied(texel: Vec4) -> Vec4 {
    (texel * texel.w).with_w(texel.w)
}

fn straight(texel: Vec4) -> Vec4 {
    if texel.w > 0.0 { (texel / texel.w).with_w(texel.w) } else { Vec4::ZERO }
}

fn filter(
    image: &Image,
    [width, height]: [u32; 2],
    decode: impl Fn([u8; 4]) -> Vec4,
    encode: impl Fn(Vec4) -> [u8; 4],
) -> Image {
    let span = |at: u32, side: u32, from: u32| (at * from / side) as usize..((at + 1) * from / side) as usize;
    let columns: Vec<_> = (0..width).map(|x| span(x, width, image.width)).collect();
    let texels = image.rgba.as_chunks::<4>().0;
    let mut rgba = Vec::with_capacity(width as usize * height as usize * 4);
    for rows in (0..height).map(|y| span(y, height, image.height)) {
        for columns in &columns {
            let mut sum = Vec4::ZERO;
            for row in rows.clone() {
                sum += texels[row * image.width as usize..][columns.clone()].iter().map(|&t| decode(t)).sum::<Vec4>();
            }
            rgba.extend(encode(sum / (rows.len() * columns.len()) as f32));
        }
    }
    Image { width, height, rgba }
}
