//! Chooses a model's origin, and applies it with the scale.

use super::options::Origin;
use crate::model::report::Warnings;
use crate::model::{Bounds, Part, trunk};
use glam::{Vec2, Vec3, Vec3Swizzles};

/// The tallest trees reach 116 m, and even a shrub passes this in centimetres.
const TALLEST: f32 = 150.0;
const SMALLEST: f32 = 0.005;
/// A model counts as centred if its middle is within this share of its height from the origin.
const CENTERED: f32 = 0.05;

/// Whether it is more than a picture or a sheet, which are often centred on purpose.
fn is_solid(bounds: Bounds) -> bool {
    bounds.size().min_element() > 0.01 * bounds.size().max_element()
}

/// The point that becomes the origin.
pub fn choose(parts: &[Part], bounds: Bounds, choice: Origin, scale: f32, warnings: &mut Warnings) -> Vec3 {
    let outside = Vec3::ZERO.clamp(bounds.min, bounds.max);
    match choice {
        Origin::File => Vec3::ZERO,
        Origin::Base => base(parts, bounds),
        Origin::Center => bounds.center(),
        Origin::Auto if outside.xz().length() > bounds.width().max(bounds.size().y / 2.0) / 2.0 => {
            let base = base(parts, bounds);
            warnings.add(format!(
                "The model stood {} m from the file's origin, and was moved onto it. Pass `origin: 'file'` to leave \
                 it there.",
                rounded(base.length() * scale)
            ));
            base
        }
        // Generators such as Meshy centre a model on its origin. That is right for a rock or a ball, and never for a tree.
        Origin::Auto if bounds.center().y.abs() < CENTERED * bounds.size().y && is_solid(bounds) => {
            if trunk::find(parts, bounds, bounds.min.y).is_none() {
                warnings.add(
                    "The model is centred on its origin, so half of it will be underground. To stand it on the ground, \
                     pass `origin: 'base'`. To keep it so, pass `origin: 'file'`.",
                );
                return Vec3::ZERO;
            }
            warnings.add(
                "The tree was centred on the file's origin, and was moved up to stand on it. Pass `origin: 'file'` to \
                 leave it there.",
            );
            base(parts, bounds)
        }
        Origin::Auto => {
            if outside.y.abs() > bounds.size().max_element() {
                let side = if outside.y > 0.0 { "above" } else { "below" };
                warnings.add(format!(
                    "The model is {} m {side} its origin. To stand it on the ground, pass `origin: 'base'`.",
                    rounded(outside.y.abs() * scale)
                ));
            }
            Vec3::ZERO
        }
    }
}

/// The middle of the foot of the stem. Leaves count only where no wood comes near the ground, since they may droop
/// lower than a trunk's foot and far to one side of it.
fn base(parts: &[Part], bounds: Bounds) -> Vec3 {
    let points = |with_leaves: bool| {
        let parts = parts.iter().filter(move |part| with_leaves || part.is_wood());
        parts.flat_map(|part| part.corners(&part.indices)).flatten().map(|corner| corner.position)
    };
    let wood = Bounds::around(points(false)).filter(|wood| wood.min.y <= bounds.min.y + bounds.size().y / 4.0);
    let stem = wood.unwrap_or(bounds);
    let foot = points(wood.is_none()).filter(|point| point.y <= stem.min.y + stem.size().y / 20.0);
    middle(foot.map(|point| point.xz()).collect()).extend(stem.min.y).xzy()
}

/// The middle of the box round some points, but for those far from the rest, such as the tips of drooping fronds.
fn middle(mut points: Vec<Vec2>) -> Vec2 {
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    points.dedup();
    let median = |value: &dyn Fn(&Vec2) -> f32| {
        let mut values: Vec<_> = points.iter().map(value).collect();
        *values.select_nth_unstable_by(points.len() / 2, f32::total_cmp).1
    };
    let typical = Vec2::new(median(&|point| point.x), median(&|point| point.y));
    let reach = 3.0 * median(&|point| point.distance(typical));
    let near = points.iter().filter(|point| point.distance(typical) <= reach);
    near.fold([typical; 2], |[min, max], &point| [min.min(point), max.max(point)]).iter().sum::<Vec2>() / 2.0
}

pub fn place(parts: &mut [Part], origin: Vec3, scale: f32) {
    for part in parts {
        part.vertices.iter_mut().for_each(|vertex| vertex.position -= origin);
        part.scale(scale);
    }
}

/// Warns of a size that is unlikely in metres.
pub fn check_units(bounds: Bounds, warnings: &mut Warnings) {
    if bounds.size().y > TALLEST || bounds.size().max_element() < SMALLEST {
        let height = rounded(bounds.size().y);
        warnings.add(format!("The model is {height} m tall. If its units are not metres, pass its `height`."));
    }
}

/// To about two figures, or whole.
pub fn rounded(length: f32) -> String {
    let decimals = (1.0 - libm::log10f(length).floor()).clamp(0.0, 6.0) as usize;
    format!("{length:.decimals$}")
}
