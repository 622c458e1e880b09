//! Paints the four sprays of a foliage image, with a normal for every leaf and needle.
//!
//! Points are in a spray's own space: its stem starts at the origin and its tip is at (0, 1).

use super::Maps;
use super::field::Field;
use super::math::{mix, normal_texel, profile, srgb, texel};
use glam::{Vec2, Vec3};

const SIDE: usize = 512;
pub const SPRAYS: usize = 4;
/// Vertex colours cannot pass 1, so tints are stored at this scale and images are painted brighter to match.
pub const TINT_SCALE: f32 = 0.72;

/// The shape of a card. Painters fill it and stay inside it, so a card has little empty area to draw.
#[derive(Clone, Copy)]
pub struct Outline {
    /// Sprays side by side in the image: 2 for square tiles, 4 for tall ones.
    pub columns: usize,
    /// From stem to tip, the height and half width of each row of vertices.
    pub rows: &'static [(f32, f32)],
}

impl Outline {
    /// Six corners and four triangles.
    pub const SPRAY: Self = Self { columns: 2, rows: &[(0.0, 0.0), (0.3, 0.37), (0.78, 0.35), (1.0, 0.0)] };

    pub fn contains(&self, point: Vec2) -> bool {
        self.rows.windows(2).any(|pair| {
            let share = (point.y - pair[0].0) / (pair[1].0 - pair[0].0);
            (0.0..=1.0).contains(&share) && point.x.abs() <= mix(pair[0].1, pair[1].1, share)
        })
    }

    /// How far a shoot can grow before it leaves.
    pub fn room(&self, from: Vec2, direction: Vec2) -> f32 {
        const STEP: f32 = 0.01;
        (1..).take_while(|&i| self.contains(from + direction * (i as f32 * STEP))).count() as f32 * STEP
    }

    /// A spray's length in UV units, which leaves a gutter between tiles.
    fn uv_length(&self) -> f32 {
        (self.columns as f32 / SPRAYS as f32) * 0.97
    }

    pub fn uv(&self, spray: usize, point: Vec2) -> Vec2 {
        let tile = Vec2::new(1.0 / self.columns as f32, self.columns as f32 / SPRAYS as f32);
        let middle = (Vec2::new((spray % self.columns) as f32, (spray / self.columns) as f32) + 0.5) * tile;
        middle + Vec2::new(point.x, 0.5 - point.y) * self.uv_length()
    }
}

/// One leaf, or one lobe of a hand-shaped leaf.
#[derive(Clone, Copy)]
pub struct Blade<'a> {
    pub base: Vec2,
    pub tip: Vec2,
    pub half_width: f32,
    /// Widths from base to tip, as shares of the greatest.
    pub shape: &'a [f32],
    pub color: Vec3,
    /// How far its normal leans right and up.
    pub lean: Vec2,
}

pub struct Canvas {
    pub outline: Outline,
    spray: usize,
    colors: Vec<[u8; 4]>,
    normals: Vec<[u8; 4]>,
}

impl Canvas {
    /// Calls `painter` for each spray, with its number.
    pub fn paint(outline: Outline, mut painter: impl FnMut(&mut Self, usize)) -> Maps {
        let (colors, normals) = (vec![[0; 4]; SIDE * SIDE], vec![normal_texel(Vec2::ZERO); SIDE * SIDE]);
        let mut canvas = Self { outline, spray: 0, colors, normals };
        for spray in 0..SPRAYS {
            canvas.spray = spray;
            painter(&mut canvas, spray);
        }
        canvas.bleed();
        let field = Field { width: SIDE, height: SIDE };
        Maps { color: field.image(canvas.colors), normal: field.image(canvas.normals) }
    }

    /// A straight line that tapers between two half widths. One that would leave the outline is not drawn.
    pub fn stroke(&mut self, [from, to]: [Vec2; 2], half_widths: [f32; 2], color: Vec3, lean: Vec2) {
        let (color, normal) = (srgb(color / TINT_SCALE), normal_texel(lean));
        let widest = half_widths[0].max(half_widths[1]);
        let half_width = |along: f32| mix(half_widths[0], half_widths[1], along);
        self.fill([from, to], widest, half_width, |_, _| (color, normal));
    }

    /// A veined leaf, folded a little along its midrib. One whose tip would leave the outline is not drawn.
    pub fn blade(&mut self, blade: Blade) {
        let color = srgb(blade.color / TINT_SCALE);
        let vein_color = srgb(blade.color / TINT_SCALE * Vec3::new(1.55, 1.35, 1.2));
        let fold = (blade.tip - blade.base).normalize_or_zero().perp() * 0.22;
        let normals = [normal_texel(blade.lean - fold), normal_texel(blade.lean + fold)];
        let half_width = |along: f32| blade.half_width * profile(blade.shape, along);
        self.fill([blade.base, blade.tip], blade.half_width, half_width, |along, across| {
            let out = across.abs() / blade.half_width;
            // Six pairs of side veins sweep from the midrib towards the tip.
            let phase = along * 6.0 - out * 1.6 + 2.0;
            let side_vein = 0.6 - (phase - phase as u32 as f32 - 0.5).abs() * 3.0;
            let vein = side_vein.max(1.0 - out * 6.0).max(0.0);
            (color.lerp(vein_color, vein) * (0.92 + along * 0.14), normals[usize::from(across > 0.0)])
        });
    }

    /// Covers a shape that is symmetric about a line. `shade` takes the share along it and the offset to its right.
    fn fill(
        &mut self,
        [from, to]: [Vec2; 2],
        widest: f32,
        half_width: impl Fn(f32) -> f32,
        shade: impl Fn(f32, f32) -> (Vec3, [u8; 4]),
    ) {
        let bulge = (to - from).normalize_or_zero().perp() * half_width(0.6);
        if ![to, from.lerp(to, 0.6) + bulge, from.lerp(to, 0.6) - bulge].iter().all(|&p| self.outline.contains(p)) {
            return;
        }
        let texels = self.outline.uv_length() * SIDE as f32;
        let [from, to] = [from, to].map(|point| self.outline.uv(self.spray, point) * SIDE as f32);
        let length = from.distance(to).max(0.01);
        let axis = (to - from) / length;
        let reach = widest * texels + 1.0;
        let margin = axis.perp().abs() * reach + 0.5;
        let (low, high) = ((from.min(to) - margin).as_uvec2(), (from.max(to) + margin).as_uvec2());
        for y in low.y as usize..=(high.y as usize).min(SIDE - 1) {
            for x in low.x as usize..=(high.x as usize).min(SIDE - 1) {
                let offset = Vec2::new(x as f32, y as f32) + 0.5 - from;
                let (along, across) = (offset.dot(axis), axis.perp_dot(offset));
                if across.abs() > reach || along < -0.5 || along > length + 0.5 {
                    continue;
                }
                let along = along / length;
                let cover = half_width(along) * texels - across.abs() + 0.5;
                if cover > 0.0 {
                    self.cover(y * SIDE + x, cover.min(1.0), shade(along, across / texels));
                }
            }
        }
    }

    fn cover(&mut self, index: usize, cover: f32, (color, normal): (Vec3, [u8; 4])) {
        let [red, green, blue, alpha] = self.colors[index].map(f32::from);
        let alpha = mix(alpha, 255.0, cover);
        let share = cover * 255.0 / alpha;
        self.colors[index] = texel(Vec3::new(red, green, blue).lerp(color, share), (alpha + 0.5) as u8);
        if share > 0.5 {
            self.normals[index] = normal;
        }
    }

    /// Gives empty texels the colour of the nearest paint in their row, so that filtering draws no dark fringe.
    fn bleed(&mut self) {
        let mut color = self.colors.iter().copied().find(|texel| texel[3] > 0).unwrap_or_default();
        for run in self.colors.chunk_by_mut(|texel, _| texel[3] == 0) {
            // Each run is a gap, perhaps of no length, and the painted texel that ends it.
            let next = run[run.len() - 1];
            let next = if next[3] > 0 { next } else { color };
            let middle = run.len() / 2;
            for (index, texel) in run.iter_mut().enumerate().filter(|(_, texel)| texel[3] == 0) {
                texel[..3].copy_from_slice(&(if index < middle { color } else { next })[..3]);
            }
            color = next;
        }
    }
}
