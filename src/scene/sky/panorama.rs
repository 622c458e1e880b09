//! An equirectangular image in floats, and the filters that make lighting of it.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use half::f16;

use super::SkyLevel;

pub struct Panorama {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Vec3>,
}

/// The x and z of the level direction through the middle of a column.
pub fn heading(column: usize, width: usize) -> Vec2 {
    let (sin, cos) = (((column as f32 + 0.5) / width as f32 - 0.5) * TAU).sin_cos();
    Vec2::new(sin, -cos)
}

/// The sine and cosine of the angle from the zenith to the middle of a row.
pub fn polar(row: usize, height: usize) -> (f32, f32) {
    ((row as f32 + 0.5) / height as f32 * PI).sin_cos()
}

impl Panorama {
    /// Each texel's direction and solid angle.
    pub fn directions(&self) -> impl Iterator<Item = (Vec3, f32)> + use<> {
        let (width, height) = (self.width, self.height);
        let headings: Vec<_> = (0..width).map(|column| heading(column, width)).collect();
        let equator_solid_angle = TAU / width as f32 * 2.0 * (PI / 2.0 / height as f32).sin();
        (0..height).flat_map(move |row| {
            let (sin, cos) = polar(row, height);
            headings.clone().into_iter().map(move |h| (Vec3::new(h.x * sin, cos, h.y * sin), equator_solid_angle * sin))
        })
    }

    /// A copy at most `width` wide and half as high, averaged in boxes.
    pub fn reduced(&self, width: usize) -> Self {
        let mut reducer = Reducer::new([self.width, self.height], [width, width / 2]);
        self.texels.chunks_exact(self.width).enumerate().for_each(|(row, texels)| reducer.add_row(row, texels));
        reducer.finish()
    }

    /// The next mip level, or `None` after the last.
    pub fn blurred_half(&self) -> Option<Self> {
        if self.texels.len() == 1 {
            return None;
        }
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        let mut texels = Vec::with_capacity(width * height);
        let mut line = vec![Vec3::ZERO; self.width];
        for row in 0..height {
            // Six rows under a binomial filter, each by its solid angle.
            line.fill(Vec3::ZERO);
            let mut total = 0.0;
            let first = (row * self.height + self.height / 2) / height;
            for (offset, weight) in [1.0, 5.0, 10.0, 10.0, 5.0, 1.0].into_iter().enumerate() {
                let Some(source) = (first + offset).checked_sub(3).filter(|&row| row < self.height) else { continue };
                let weight = weight * polar(source, self.height).0;
                line.iter_mut()
                    .zip(&self.texels[source * self.width..])
                    .for_each(|(sum, texel)| *sum += *texel * weight);
                total += weight;
            }
            // Texels narrow towards the poles, so the same angle takes more of them.
            let reach = (3.0 / polar(row, height).0).min(self.width as f32 / 2.0).max(1.0) as usize;
            let tent = |distance: usize| (reach - distance) as f32 - 0.5;
            let scale = 1.0 / (total * (reach * reach) as f32);
            texels.extend((0..width).map(|column| {
                let right = (column * self.width + self.width / 2) / width + self.width;
                let pair = |distance| line[(right + distance) % self.width] + line[(right - 1 - distance) % self.width];
                (0..reach).map(|distance| pair(distance) * tent(distance)).sum::<Vec3>() * scale
            }));
        }
        Some(Self { width, height, texels })
    }

    /// What a white surface that faces up shows.
    pub fn light_on_level_ground(&self) -> Vec3 {
        let lit = self.directions().zip(&self.texels);
        lit.map(|((direction, solid_angle), texel)| *texel * (solid_angle * direction.y.max(0.0) / PI)).sum()
    }

    /// Spherical harmonics convolved with the cosine lobe (Ramamoorthi and Hanrahan, 2001).
    pub fn irradiance(&self) -> [Vec3; 9] {
        // Each harmonic's squared normalisation times 4π, times the lobe's 1, 2/3 or 1/4 for its band.
        const FACTORS: [f32; 9] = [1.0, 2.0, 2.0, 2.0, 3.75, 3.75, 0.3125, 3.75, 0.9375];
        let mut sums = [Vec3::ZERO; 9];
        for ((Vec3 { x, y, z }, solid_angle), texel) in self.directions().zip(&self.texels) {
            let terms = [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y];
            for ((sum, term), factor) in sums.iter_mut().zip(terms).zip(FACTORS) {
                *sum += *texel * (term * factor * solid_angle / (4.0 * PI));
            }
        }
        sums
    }

    pub fn to_level(&self) -> SkyLevel {
        let brightest = Vec3::splat(f16::MAX.to_f32());
        let texels = self.texels.iter().map(|texel| texel.min(brightest).extend(1.0).to_array().map(f16::from_f32));
        SkyLevel { width: self.width as u32, height: self.height as u32, texels: texels.collect() }
    }
}

/// Averages an image down to a panorama of at most a given size, a row at a time.
pub struct Reducer {
    source_height: usize,
    /// Where each column of the source goes.
    columns: Vec<usize>,
    sums: Panorama,
    counts: Vec<f32>,
}

impl Reducer {
    pub fn new([source_width, source_height]: [usize; 2], [width, height]: [usize; 2]) -> Self {
        let (width, height) = (width.min(source_width), height.min(source_height));
        let columns = (0..source_width).map(|column| column * width / source_width).collect();
        let sums = Panorama { width, height, texels: vec![Vec3::ZERO; width * height] };
        Self { source_height, columns, sums, counts: vec![0.0; width * height] }
    }

    pub fn add_row(&mut self, row: usize, texels: &[Vec3]) {
        let start = row * self.sums.height / self.source_height * self.sums.width;
        for (column, texel) in self.columns.iter().zip(texels) {
            self.sums.texels[start + column] += *texel;
            self.counts[start + column] += 1.0;
        }
    }

    pub fn finish(mut self) -> Panorama {
        self.sums.texels.iter_mut().zip(self.counts).for_each(|(sum, count)| *sum /= count);
        self.sums
    }
}
