//! Finds the chunks that denser woods in front hide up to their treetops. It is a rough occlusion horizon, which knows nothing of
//! the gaps between trunks. So a chunk behind it becomes splats, which cost a tenth as much as cards, and is never culled.

use glam::Vec3;

const COLUMNS: usize = 512;
/// Columns for each unit of the tangent of a direction's bearing from the camera's.
const COLUMNS_PER_TANGENT: f32 = 160.0;
/// A chunk hides what is behind it from this `crowding` on, up to this share of its largest radius above its lowest centre.
const MIN_CROWDING: f32 = 1.5;
const BODY_HEIGHT: f32 = 0.25;
/// A tree's top is about this share of its radius above its centre.
const TOP_HEIGHT: f32 = 0.7;

pub struct Horizon {
    /// The camera's bearing along x and z. It is zero if it looks too steeply for a horizon.
    ahead: [f32; 2],
    /// The tangent of the elevation up to which each column is hidden.
    heights: [f32; COLUMNS],
}

impl Horizon {
    pub fn new(forward: Vec3) -> Self {
        let level = (forward.x * forward.x + forward.z * forward.z).sqrt();
        let scale = if level > 0.7 { 1.0 / level } else { 0.0 };
        Self { ahead: [forward.x * scale, forward.z * scale], heights: [f32::MIN; COLUMNS] }
    }

    /// Takes the next chunk from front to back, as its box from the eye. Returns whether it is hidden.
    pub fn add(&mut self, center: Vec3, half_size: Vec3, radius: f32, crowding: f32) -> bool {
        let [x, z] = self.ahead;
        let (depth, half_width) = (center.x * x + center.z * z, (half_size.x.min(half_size.z) - radius).max(0.0));
        if depth <= 2.0 * half_width {
            return false;
        }
        let column = |side: f32| {
            let tangent = (center.z * x - center.x * z + side * half_width) / depth;
            ((tangent * COLUMNS_PER_TANGENT + 0.5 * COLUMNS as f32) as usize).min(COLUMNS - 1)
        };
        let spread = half_size.y - radius;
        let (highest, body) =
            ((center.y + spread + TOP_HEIGHT * radius) / depth, (center.y - spread + BODY_HEIGHT * radius) / depth);
        let mut is_hidden = true;
        for height in &mut self.heights[column(-1.0)..=column(1.0)] {
            is_hidden &= *height >= highest;
            if crowding >= MIN_CROWDING && body > *height {
                *height = body;
            }
        }
        is_hidden
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of a row of chunks, 200 m apart, are hidden from an eye this high. The ground rises this steeply.
    fn hidden(eye_height: f32, slope: f32, crowding: f32) -> Vec<bool> {
        let mut horizon = Horizon::new(Vec3::X);
        let center =
            |index: u8| Vec3::new(80.0, 6.0 - eye_height, 0.0) + 200.0 * f32::from(index) * Vec3::new(1.0, slope, 0.0);
        (0..3)
            .map(|index| horizon.add(center(index), Vec3::new(34.0, 9.0 + 25.0 * slope, 34.0), 9.0, crowding))
            .collect()
    }

    #[test]
    fn only_a_dense_wood_that_rises_above_the_eye_hides_what_is_behind_it() {
        assert_eq!(hidden(2.0, 0.0, 3.0), [false, true, true]);
        for seen in [hidden(40.0, 0.0, 3.0), hidden(2.0, 0.3, 3.0), hidden(2.0, 0.0, 0.5)] {
            assert_eq!(seen, [false; 3]);
        }
    }
}
