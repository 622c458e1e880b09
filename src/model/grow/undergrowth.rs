//! Ferns and grass, which are all cards and no wood. Colours are linear albedos.

use super::Piece;
use super::canvas::{Blade, Canvas, Outline};
use super::cards::{Card, foliage};
use super::leaves::OVAL;
use super::math::{GOLDEN_ANGLE, heading, mix, profile, turned};
use super::random::Random;
use glam::{Vec2, Vec3, vec2, vec3};

const FROND: Outline =
    Outline { columns: 4, rows: &[(0.0, 0.012), (0.18, 0.1), (0.4, 0.126), (0.62, 0.11), (0.82, 0.07), (1.0, 0.0)] };
const TUFT: Outline = Outline { columns: 2, rows: &[(0.0, 0.4), (0.5, 0.48), (1.0, 0.42)] };
/// The widths of a fern's leaflet, cut nearly to its rib between teeth.
const PINNA: &[f32] =
    &[0.3, 1.0, 1.0, 0.3, 1.0, 0.95, 0.3, 0.9, 0.85, 0.25, 0.78, 0.7, 0.25, 0.6, 0.5, 0.2, 0.38, 0.25, 0.0];
/// Oxeye daisy, buttercup, cranesbill and campion.
const PETALS: [Vec3; 4] = [vec3(0.7, 0.7, 0.64), vec3(0.7, 0.52, 0.02), vec3(0.24, 0.15, 0.55), vec3(0.58, 0.12, 0.3)];

/// A few shuttlecocks of arching fronds.
pub fn fern(random: &mut Random) -> Piece {
    let color = vec3(0.07, 0.15, 0.026) * random.tint(0.1, 0.2);
    let maps = Canvas::paint(FROND, |canvas, _| frond(canvas, random, color));
    let mut cards = Vec::new();
    let mut azimuth = random.angle();
    for plant in 0..3 {
        let centre = heading(plant as f32 * GOLDEN_ANGLE) * if plant == 0 { 0.0 } else { random.range(0.5, 0.8) };
        let size = if plant == 0 { random.range(1.1, 1.4) } else { random.range(0.7, 1.05) };
        let count = 16 + random.below(6);
        for index in 0..count {
            azimuth += GOLDEN_ANGLE;
            // Old fronds lie outermost, lowest and yellowest.
            let (out, age) = (heading(azimuth), index as f32 / count as f32);
            cards.push(Card {
                stem: centre + out * 0.04 - Vec3::Y * 0.06,
                direction: Vec3::Y + out * mix(0.05, 0.55, age) + random.direction() * 0.1,
                facing: Vec3::Y * 0.3 - out,
                length: size * random.range(0.8, 1.1),
                curl: mix(0.55, 1.0, age) + random.spread(0.15),
                tint: random.tint(0.15, 0.12) * Vec3::ONE.lerp(vec3(1.2, 0.95, 0.8), age * age),
            });
        }
    }
    foliage(random, &cards, FROND, maps)
}

fn frond(canvas: &mut Canvas, random: &mut Random, color: Vec3) {
    const PINNAE: usize = 60;
    for index in 0..PINNAE {
        let share = index as f32 / PINNAE as f32;
        let base = vec2(0.0, 0.1 + 0.88 * share * (1.3 - 0.3 * share));
        let direction = turned(Vec2::Y, [1.0, -1.0][index % 2] * (mix(1.5, 1.05, share) + random.spread(0.05)));
        let tip = base + direction * FROND.room(base, direction) * random.range(0.9, 0.99);
        let half_width = profile(&[0.016, 0.017, 0.013, 0.007], share);
        let (color, lean) = (color * random.tint(0.12, 0.06) * mix(0.85, 1.25, share), direction * 0.25);
        canvas.blade(Blade { base, tip, half_width, shape: PINNA, color, lean: lean + Vec2::Y * random.spread(0.3) });
    }
    canvas.stroke([Vec2::ZERO, Vec2::Y * 0.98], [0.005, 0.0015], color * vec3(1.5, 0.95, 0.8), Vec2::ZERO);
}

/// A patch about three metres wide that thins and shortens towards its edge.
pub fn grass(random: &mut Random, flowering: bool) -> Piece {
    let color = vec3(0.1, 0.165, 0.032) * random.tint(0.08, 0.15);
    let petal_color = PETALS[random.below(PETALS.len())];
    let maps = Canvas::paint(TUFT, |canvas, spray| {
        tuft(canvas, random, color);
        for _ in 0..if flowering && spray == 0 { 8 } else { 0 } {
            flower(canvas, random, color, petal_color);
        }
    });
    // Every pixel of a card is shaded, blade or not, so the cards are few.
    const TUFTS: usize = 96;
    let height = random.range(0.5, 0.7);
    let mut cards = Vec::new();
    for tuft in 0..TUFTS {
        let share = (tuft as f32 + 0.5) / TUFTS as f32;
        let stem = heading(tuft as f32 * GOLDEN_ANGLE) * share.sqrt() * random.range(1.15, 1.55) - Vec3::Y * 0.05;
        let length = height * mix(1.1, 0.65, share) * random.range(0.7, 1.2);
        let (tint, out) = (random.tint(0.1, 0.15), heading(random.angle()));
        let direction = Vec3::Y + out * random.range(0.1, 0.45);
        cards.push(Card { stem, direction, facing: -out, length, curl: random.range(0.2, 0.55), tint });
    }
    foliage(random, &cards, TUFT, maps)
}

fn tuft(canvas: &mut Canvas, random: &mut Random, green: Vec3) {
    const STRAW: Vec3 = vec3(0.3, 0.25, 0.1);
    const STEPS: usize = 7;
    for _ in 0..64 {
        let mut point = vec2(random.spread(0.38), 0.0);
        let mut angle = point.x * 0.25 + random.spread(0.25);
        let bend = angle * 0.12 + random.spread(0.07);
        let length = random.range(0.4, 0.98).min(TUFT.room(point, turned(Vec2::Y, angle + bend * 4.0)));
        let color = if random.chance(0.1) { STRAW } else { green * random.tint(0.25, 0.15) };
        let (width, lean) = (random.range(0.005, 0.009), vec2(random.spread(0.5), 0.3));
        for step in 0..STEPS {
            let shares = [step, step + 1].map(|step| step as f32 / STEPS as f32);
            let next = point + turned(Vec2::Y, angle) * length / STEPS as f32;
            let half_widths = shares.map(|share| width * (1.05 - share * share * share));
            canvas.stroke([point, next], half_widths, color * mix(0.7, 1.25, shares[0]), lean);
            point = next;
            angle += bend * shares[1] * 2.0;
        }
    }
}

fn flower(canvas: &mut Canvas, random: &mut Random, stalk_color: Vec3, color: Vec3) {
    let head = vec2(random.spread(0.36), random.range(0.6, 0.92));
    canvas.stroke([vec2(head.x * 0.4, 0.0), head], [0.005, 0.004], stalk_color, Vec2::ZERO);
    let (radius, tilt) = (random.range(0.03, 0.045), random.range(0.6, 1.0));
    for petal in 0..8 {
        let tip = head + turned(Vec2::Y, petal as f32 * GOLDEN_ANGLE) * vec2(1.0, tilt) * radius;
        canvas.blade(Blade { base: head, tip, half_width: radius * 0.3, shape: OVAL, color, lean: Vec2::Y * 0.4 });
    }
    canvas.stroke([head - Vec2::Y * 0.008, head + Vec2::Y * 0.008], [0.01; 2], PETALS[1], Vec2::Y * 0.4);
}
