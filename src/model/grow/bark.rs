//! Bark images. Each tiles both ways, is twice as tall as it is wide, and has its grain upright.

use super::Maps;
use super::field::Field;
use super::math::{mix, smoothstep};
use super::random::Random;
use glam::{Vec2, Vec3, vec3};

const FIELD: Field = Field { width: 256, height: 512 };
const LICHEN: Vec3 = vec3(0.25, 0.29, 0.21);

/// Bark that has split into ridges, plates or scales.
pub struct Cracked {
    /// Plates across and down the image.
    pub cells: [usize; 2],
    /// The width of a crack, as a share of a plate's.
    pub crack: f32,
    /// The depth of a crack, in texels.
    pub depth: f32,
    /// The linear colours between which plates vary.
    pub colors: [Vec3; 2],
    /// How far lichen hides those colours where it grows, from 0 to 1.
    pub lichen: f32,
}

pub fn cracked(random: &mut Random, bark: Cracked) -> Maps {
    let wander = FIELD.noise(random, [6, 10], 4, 0.55);
    let grain = FIELD.noise(random, [24, 24], 3, 0.75);
    let patches = FIELD.noise(random, [3, 5], 3, 0.6);
    let plates = FIELD.plates(random, bark.cells, |i| Vec2::new(wander[i], patches[i]) * 0.5 + grain[i] * 0.12);
    FIELD.maps(|i| {
        // Cracks close in places, so that plates run together and do not read as paving.
        let raised =
            smoothstep(0.0, bark.crack, plates[i].inset + (patches[i] - wander[i]).max(0.0) * bark.crack * 0.5);
        let color = bark.colors[0].lerp(bark.colors[1], plates[i].shade * 0.7 + 0.15 + wander[i] * 0.3);
        let color = color.lerp(LICHEN, smoothstep(0.15, 0.6, patches[i] + grain[i] * 0.5) * bark.lichen * raised);
        let height = (raised + plates[i].shade * raised * 0.3) * bark.depth + grain[i] * 1.6;
        (color * mix(1.0 / (1.0 + bark.depth * 0.6), 1.0, raised) * (1.0 + grain[i] * 0.4), height)
    })
}

/// Thin, unbroken bark with faint horizontal wrinkles and pale patches, as on a beech.
pub fn smooth(random: &mut Random, color: Vec3) -> Maps {
    let wrinkles = FIELD.noise(random, [6, 48], 3, 0.65);
    let streaks = FIELD.noise(random, [7, 2], 3, 0.6);
    let patches = FIELD.noise(random, [4, 9], 5, 0.7);
    let grain = FIELD.noise(random, [64, 100], 2, 0.7);
    FIELD.maps(|i| {
        let color = color.lerp(color * vec3(0.62, 0.68, 0.52), smoothstep(-0.1, 0.6, streaks[i]));
        let color = color.lerp(LICHEN * 1.15, smoothstep(0.3, 0.42, patches[i]) * 0.4);
        let shade = 1.0 + wrinkles[i] * 0.16 + grain[i] * 0.18 + patches[i] * 0.2;
        (color * shade, wrinkles[i] * 0.9 + grain[i] * 0.35 + streaks[i] * 3.0)
    })
}

/// Pale, papery bark with horizontal dashes and black scars, as on a birch. `scarred` runs from 0 to 1.
pub fn papery(random: &mut Random, color: Vec3, scarred: f32) -> Maps {
    let dashes = FIELD.noise(random, [12, 130], 2, 0.4);
    let bands = FIELD.noise(random, [2, 18], 3, 0.6);
    let scars = FIELD.noise(random, [3, 15], 4, 0.55);
    let grain = FIELD.noise(random, [48, 24], 2, 0.7);
    FIELD.maps(|i| {
        let dash = smoothstep(0.48, 0.68, dashes[i]);
        let scar = smoothstep(0.62, 0.72, scars[i] + grain[i] * 0.16 + dashes[i] * 0.1 + scarred * 0.3);
        let color =
            color.lerp(color * vec3(0.74, 0.69, 0.62), smoothstep(0.0, 0.6, bands[i])) * (1.0 + grain[i] * 0.06);
        let color = color.lerp(vec3(0.1, 0.08, 0.06), dash * 0.8);
        let color = color.lerp(vec3(0.035, 0.03, 0.027) * (1.0 + grain[i] * 0.6), scar);
        (color, bands[i] * 1.2 + dash * 0.6 + scar * (grain[i] * 2.5 - 1.0))
    })
}
