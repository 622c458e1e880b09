//! Foliage geometry: bent cards, each showing one painted spray.

use super::canvas::{Outline, SPRAYS, TINT_SCALE};
use super::math::tinted;
use super::random::Random;
use super::{Maps, Piece, SPECULAR};
use crate::model::{AlphaMode, Material, Part, Vertex};
use glam::{Vec2, Vec3};

#[derive(Clone, Copy)]
pub struct Card {
    pub stem: Vec3,
    pub direction: Vec3,
    /// Roughly where its upper face looks.
    pub facing: Vec3,
    pub length: f32,
    /// How far its tip curls away from `facing`, as a share of its length.
    pub curl: f32,
    /// Near white.
    pub tint: Vec3,
}

/// Meshes cards with sprays picked at random.
pub fn foliage(random: &mut Random, cards: &[Card], outline: Outline, maps: Maps) -> Piece {
    let material = Material {
        alpha: AlphaMode::Mask(0.5),
        double_sided: true,
        translucency: 0.4,
        roughness: 0.65,
        specular: SPECULAR,
        ..Material::default()
    };
    let mut part = Part { material, ..Part::default() };
    for card in cards {
        add(&mut part, card, outline, random.below(SPRAYS), random.spread(0.6));
    }
    Piece { part, maps }
}

/// A ladder of rows. `twist` is the slope that the rungs reach at the tip.
fn add(part: &mut Part, card: &Card, outline: Outline, spray: usize, twist: f32) {
    let forward = card.direction.normalize_or(Vec3::Y);
    let right = forward.cross(card.facing).normalize_or(forward.any_orthonormal_vector());
    let up = right.cross(forward);
    let mut previous: Option<[u32; 2]> = None;
    for &(along, half_width) in outline.rows {
        let bend = card.curl * along;
        // Shortening the reach as the card bends keeps its length about the same.
        let spine = (forward - up * bend) * along / (1.0 + bend * bend).sqrt();
        let tangent = forward - up * bend * (2.0 + bend * bend);
        let rung = (right + up * twist * along).normalize();
        let first = part.vertices.len() as u32;
        let sides: &[f32] = if half_width > 0.0 { &[-half_width, half_width] } else { &[0.0] };
        for &side in sides {
            let position = card.stem + (spine + rung * side) * card.length;
            // Normals fan out a little, as if the spray were arched across.
            let normal = rung.cross(tangent).normalize() + rung * side * 0.6;
            let uv = outline.uv(spray, Vec2::new(side, along));
            let vertex = tinted(position, normal, uv, card.tint * TINT_SCALE);
            part.vertices.push(Vertex { flutter: (along * 255.0) as u8, ..vertex });
        }
        let [left, right] = [first, part.vertices.len() as u32 - 1];
        if let Some([low_left, low_right]) = previous.replace([left, right]) {
            if low_left != low_right {
                part.indices.extend([low_left, low_right, right]);
            }
            if left != right {
                part.indices.extend([low_left, right, left]);
            }
        }
    }
}
