//! How the camera and the wind's clock move from frame to frame, and whether they have jumped.

use crate::scene::Lens;
use glam::{DQuat, DVec3, Vec4Swizzles, dvec3};

/// A jump of the eye, in metres. At 60 frames a second, a car covers an eighth of it.
const JUMP_METRES: f64 = 4.0;
/// A pan by an eighth of the frame, in clip space, and a turn of 12°, which an orthographic camera makes without panning.
const JUMP_PAN: f64 = 0.25;
const JUMP_TURN: f64 = 0.21;
/// A zoom by a tenth, as a logarithm.
const JUMP_ZOOM: f64 = 0.1;
/// In this many seconds, wind carries a branch through a quarter of its swing.
const JUMP_SECONDS: f64 = 0.5;

/// The change in one frame, smoothed over a few frames.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub velocity: DVec3,
    /// An axis times an angle.
    pub spin: DVec3,
    pub seconds: f64,
    /// Each way in which the last frame moved, over the jump that would be a cut.
    jumps: [DVec3; 5],
}

fn jumps(last: &Lens, lens: &Lens, seconds: f64) -> [DVec3; 5] {
    // Where the middle of the frame lay in the one before, had the eye not moved.
    let middle = 0.5 * dvec3(lens.size[0].into(), lens.size[1].into(), 2.0);
    let clip = last.clip_from_world * (lens.ray_origin * middle + lens.ray_direction * middle).extend(1.0);
    let zoom = lens.pixel_width().element_sum() / last.pixel_width().element_sum();
    [
        (lens.eye - last.eye) / JUMP_METRES,
        (clip.xy() / clip.w).extend(0.0) / JUMP_PAN,
        // The axis of a steady turn stays the same, though its direction does not.
        last.forward.cross(lens.forward).normalize_or(DVec3::X) * last.forward.distance(lens.forward) / JUMP_TURN,
        DVec3::X * zoom.ln() / JUMP_ZOOM,
        DVec3::X * seconds / JUMP_SECONDS,
    ]
}

impl Motion {
    /// The motion after one more frame, which took so many seconds, and whether that frame follows from the last.
    /// After a cut the motion is unknown, and counts as none.
    pub fn after(&self, last: &Lens, lens: &Lens, seconds: f64) -> (Self, bool) {
        // Steady motion is never a cut, however fast. Otherwise a slow device would get slower still.
        let jumps = jumps(last, lens, seconds);
        let is_smooth = |(now, before): (&DVec3, &DVec3)| now.length() < 1.0 || now.distance(*before) < 1.0;
        if lens.size != last.size || !jumps.iter().zip(&self.jumps).all(is_smooth) {
            return (Self { jumps, ..Self::default() }, false);
        }
        let turn = lens.orientation() * last.orientation().inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let spin = if turn.xyz().length() > 1e-9 { turn.to_scaled_axis() } else { DVec3::ZERO };
        let now = Self { velocity: lens.eye - last.eye, spin, seconds, jumps };
        // Frame times vary, so a steady motion is smoothed. A start or a stop counts at once.
        let share = if now.is_still() || self.is_still() { 1.0 } else { 0.4 };
        let (velocity, spin) = (self.velocity.lerp(now.velocity, share), self.spin.lerp(now.spin, share));
        (Self { velocity, spin, seconds: self.seconds + (seconds - self.seconds) * share, jumps }, true)
    }

    /// The lens so many frames from now, if the motion goes on.
    pub fn predict(&self, lens: &Lens, frames: f64) -> Lens {
        lens.moved(lens.eye + self.velocity * frames, DQuat::from_scaled_axis(self.spin * frames))
    }

    pub fn is_still(&self) -> bool {
        self.velocity == DVec3::ZERO && self.spin == DVec3::ZERO
    }
}
