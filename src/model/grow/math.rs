//! Small curves, directions and encodings that give the same bits on every platform.

pub use crate::math::smoothstep;
use crate::model::Vertex;
use glam::{Vec2, Vec3};

/// The turn from one leaf or branch to the next on a spiral shoot, in radians.
pub const GOLDEN_ANGLE: f32 = 2.399_963;

/// The horizontal unit vector at an azimuth in radians.
pub fn heading(azimuth: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(azimuth);
    Vec3::new(cos, 0.0, sin)
}

/// Turns clockwise by an angle in radians.
pub fn turned(direction: Vec2, angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    direction * cos - direction.perp() * sin
}

pub fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Reads evenly spaced values at a share of the way through them.
pub fn profile(values: &[f32], share: f32) -> f32 {
    let at = share.clamp(0.0, 1.0) * (values.len() - 1) as f32;
    let index = (at as usize).min(values.len() - 2);
    mix(values[index], values[index + 1], at - index as f32)
}

/// Linear colour to sRGB from 0 to 255, by a fit in square roots that is good to one step and far faster than `pow`.
pub fn srgb(linear: Vec3) -> Vec3 {
    linear.clamp(Vec3::splat(0.002), Vec3::ONE).map(|channel| {
        let root = channel.sqrt();
        let fourth = root.sqrt();
        (0.585_122 * root + 0.783_140 * fourth - 0.368_262 * fourth.sqrt()) * 255.0
    })
}

pub fn texel(rgb: Vec3, alpha: u8) -> [u8; 4] {
    [(rgb.x + 0.5) as u8, (rgb.y + 0.5) as u8, (rgb.z + 0.5) as u8, alpha]
}

/// The normal-map texel of a surface whose normal leans this far right and up for each unit out.
pub fn normal_texel(lean: Vec2) -> [u8; 4] {
    texel(lean.extend(1.0).normalize() * 127.5 + 127.5, u8::MAX)
}

pub fn tinted(position: Vec3, normal: Vec3, uv: Vec2, tint: Vec3) -> Vertex {
    let color = [tint.x, tint.y, tint.z, 1.0].map(|channel| (channel * 65535.0) as u16);
    Vertex { color, ..Vertex::new(position, normal.normalize_or(Vec3::Y), uv.into()) }
}
