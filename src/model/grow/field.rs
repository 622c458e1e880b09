//! Noise that tiles, made a whole image at a time so that the inner loops are plain sweeps over rows.

use super::Maps;
use super::math::{mix, normal_texel, smoothstep, srgb, texel};
use super::random::Random;
use crate::model::Image;
use glam::{Vec2, Vec3};

/// The size of a set of images, in texels. Both sides are powers of two.
#[derive(Clone, Copy)]
pub struct Field {
    pub width: usize,
    pub height: usize,
}

/// Where a texel lies in a pattern of plates.
pub struct Plate {
    /// From 0 on a crack to about 1 in a plate's middle.
    pub inset: f32,
    /// A random number from 0 to 1 that the whole plate shares.
    pub shade: f32,
}

impl Field {
    /// Value noise within about ±1. Each octave has twice the `cells` of the last, and `gain` times its strength.
    pub fn noise(self, random: &mut Random, cells: [usize; 2], octaves: u32, gain: f32) -> Vec<f32> {
        let mut sum = vec![0.0; self.width * self.height];
        let mut strength = 1.0 - gain * 0.5;
        for octave in 0..octaves {
            let [across, down] = cells.map(|count| count << octave);
            let columns = knots(self.width, across, random.unit());
            let mut rows = Vec::with_capacity(down * self.width);
            for _ in 0..down {
                let values: Vec<f32> = (0..across).map(|_| random.spread(strength)).collect();
                rows.extend(columns.iter().map(|&(left, right, share)| mix(values[left], values[right], share)));
            }
            let row = |index: usize| &rows[index * self.width..][..self.width];
            for (line, (above, below, share)) in sum.chunks_mut(self.width).zip(knots(self.height, down, random.unit()))
            {
                for ((sum, &above), &below) in line.iter_mut().zip(row(above)).zip(row(below)) {
                    *sum += mix(above, below, share);
                }
            }
            strength *= gain;
        }
        sum
    }

    /// A Voronoi pattern of `cells` plates, each texel looked up `warp(index)` cells from where it is.
    pub fn plates(self, random: &mut Random, cells: [usize; 2], warp: impl Fn(usize) -> Vec2) -> Vec<Plate> {
        let [across, down] = cells;
        let sites: Vec<Vec3> =
            (0..across * down).map(|_| Vec3::new(random.unit(), random.unit(), random.unit())).collect();
        // Two cells of wrapped margin on each side save a remainder in the inner loop.
        let stride = across + 4;
        let sites: Vec<Vec3> = (0..stride * (down + 4))
            .map(|i| (i % stride, i / stride))
            .map(|(x, y)| sites[y % down * across + x % across] + Vec3::new(x as f32, y as f32, 0.0))
            .collect();
        let scale = Vec2::new(across as f32 / self.width as f32, down as f32 / self.height as f32);
        let plate = |(index, (x, y)): (usize, (usize, usize))| {
            let point = Vec2::new(x as f32, y as f32) * scale + 2.0 + warp(index).clamp(Vec2::NEG_ONE, Vec2::ONE);
            let corner = (point.y as usize - 1) * stride + point.x as usize - 1;
            let (mut nearest, mut second, mut shade) = (f32::MAX, f32::MAX, 0.0);
            for row in 0..3 {
                for site in &sites[corner + row * stride..][..3] {
                    let distance = site.truncate().distance_squared(point);
                    if distance < nearest {
                        (nearest, second, shade) = (distance, nearest, site.z);
                    } else if distance < second {
                        second = distance;
                    }
                }
            }
            Plate { inset: second.sqrt() - nearest.sqrt(), shade }
        };
        (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y))).enumerate().map(plate).collect()
    }

    /// Makes images from each texel's linear colour and its height in texels.
    pub fn maps(self, surface: impl Fn(usize) -> (Vec3, f32)) -> Maps {
        let Self { width, height } = self;
        let (colors, heights): (Vec<[u8; 4]>, Vec<f32>) =
            (0..width * height).map(surface).map(|(color, height)| (texel(srgb(color), u8::MAX), height)).unzip();
        let at = |x: usize, y: usize| heights[(y & (height - 1)) * width + (x & (width - 1))];
        let mut normals = Vec::with_capacity(colors.len());
        for y in height..height * 2 {
            let lean = |x: usize| Vec2::new(at(x - 1, y) - at(x + 1, y), at(x, y + 1) - at(x, y - 1)) * 0.5;
            normals.extend((width..width * 2).map(lean).map(normal_texel));
        }
        Maps { color: self.image(colors), normal: self.image(normals) }
    }

    pub fn image(self, texels: Vec<[u8; 4]>) -> Image {
        Image { width: self.width as u32, height: self.height as u32, rgba: texels.into_flattened() }
    }
}

/// For each texel along a side, the lattice points on either hand and the eased share between them.
fn knots(texels: usize, cells: usize, shift: f32) -> Vec<(usize, usize, f32)> {
    let knot = |texel: usize| {
        let at = (texel * cells) as f32 / texels as f32 + shift;
        let cell = at as usize;
        (cell % cells, (cell + 1) % cells, smoothstep(0.0, 1.0, at - cell as f32))
    };
    (0..texels).map(knot).collect()
}
