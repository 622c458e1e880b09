//! Pictures in linear light, and the sums that compare them.

use crate::model::Image;
use glam::{Vec3, Vec4, Vec4Swizzles};
use half::f16;

const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// Linear colour times coverage, with coverage in w.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<Vec4>,
}

fn srgb(linear: Vec3) -> Vec3 {
    linear
        .clamp(Vec3::ZERO, Vec3::ONE)
        .map(|v| if v <= 0.003_130_8 { 12.92 * v } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 })
}

/// For each of `to` cells, the cells of `from` that it spans and its share of each.
fn box_weights(from: u32, to: u32) -> impl Iterator<Item = impl Iterator<Item = (usize, f32)> + Clone> + Clone {
    let width = f64::from(from) / f64::from(to);
    (0..to).map(move |cell| {
        let (start, end) = (f64::from(cell) * width, f64::from(cell + 1) * width);
        (start as u32..(end.ceil() as u32).min(from))
            .map(move |i| (i as usize, ((end.min(f64::from(i + 1)) - start.max(f64::from(i))) / width) as f32))
    })
}

impl Picture {
    pub fn from_straight(size: [u32; 2], texels: &[[f16; 4]]) -> Self {
        let premultiplied = |texel: &[f16; 4]| {
            let color = Vec4::from(texel.map(f16::to_f32));
            color.xyz().extend(1.0) * color.w
        };
        Self { size, pixels: texels.iter().map(premultiplied).collect() }
    }

    /// The mean of some pictures of one size, of which there must be at least one.
    pub fn mean(pictures: &[Self]) -> Self {
        let pixel =
            |index: usize| pictures.iter().map(|picture| picture.pixels[index]).sum::<Vec4>() / pictures.len() as f32;
        Self { size: pictures[0].size, pixels: (0..pictures[0].pixels.len()).map(pixel).collect() }
    }

    /// Box-filtered to a smaller size.
    pub fn reduced(&self, size: [u32; 2]) -> Self {
        let columns = box_weights(self.size[0], size[0]);
        let row = |y: usize| &self.pixels[y * self.size[0] as usize..];
        let pixels = box_weights(self.size[1], size[1]).flat_map(|rows| {
            columns.clone().map(move |columns| {
                rows.clone()
                    .map(|(y, high)| columns.clone().map(|(x, wide)| row(y)[x] * wide).sum::<Vec4>() * high)
                    .sum::<Vec4>()
            })
        });
        Self { size, pixels: pixels.collect() }
    }

    /// In pixels.
    pub fn coverage(&self) -> f64 {
        self.pixels.iter().map(|pixel| f64::from(pixel.w)).sum()
    }

    /// The mean luminance of what is covered.
    pub fn brightness(&self) -> f64 {
        self.pixels.iter().map(|pixel| f64::from(pixel.xyz().dot(LUMINANCE))).sum::<f64>() / self.coverage().max(1e-30)
    }

    fn sum_with(&self, other: &Self, term: impl Fn(Vec4, Vec4) -> f32) -> f64 {
        self.pixels.iter().zip(&other.pixels).map(|(&a, &b)| f64::from(term(a, b))).sum()
    }

    /// Σ min / Σ max of the two coverages. Two empty pictures overlap fully.
    pub fn overlap(&self, other: &Self) -> f64 {
        let either = self.sum_with(other, |a, b| a.w.max(b.w));
        if either == 0.0 { 1.0 } else { self.sum_with(other, |a, b| a.w.min(b.w)) / either }
    }

    /// The mean difference of sRGB values, from 0 to 1, with both over mid grey and only where either shows.
    pub fn color_error(&self, other: &Self) -> f64 {
        let shown = |pixel: Vec4| srgb(pixel.xyz() + 0.18 * (1.0 - pixel.w));
        let total = self.sum_with(other, |a, b| (shown(a) - shown(b)).abs().element_sum() / 3.0);
        total / self.sum_with(other, |a, b| a.w.max(b.w)).max(1e-30)
    }

    /// The mean [`Self::color_error`] from each of two or more frames to the next.
    pub fn flicker(frames: &[Self]) -> f64 {
        frames.windows(2).map(|pair| pair[0].color_error(&pair[1])).sum::<f64>() / (frames.len() - 1) as f64
    }

    /// As sRGB with straight alpha, clipped rather than tone mapped.
    pub fn image(&self) -> Image {
        let texel = |pixel: &Vec4| {
            (srgb(pixel.xyz() / pixel.w.max(1e-6)).extend(pixel.w) * 255.0).round().to_array().map(|v| v as u8)
        };
        Image { width: self.size[0], height: self.size[1], rgba: self.pixels.iter().flat_map(texel).collect() }
    }
}
