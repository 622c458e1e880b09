//! Whether a frame follows on from the last one, so that it may build on that one's history and shadows.

use super::{Scene, Settings, Shot};
use crate::scene::{Environment, Lens};
use glam::{DVec3, Vec3, Vec4Swizzles, dvec3};

/// A jump of the eye, in metres. At 60 frames a second, a car covers an eighth of it.
const JUMP_METRES: f64 = 4.0;
/// A pan by an eighth of the frame, in clip space, and a turn of 12°, which an orthographic camera makes without panning.
const JUMP_PAN: f64 = 0.25;
const JUMP_TURN: f64 = 0.21;
/// A zoom by a tenth, as a logarithm.
const JUMP_ZOOM: f64 = 0.1;
/// In this many seconds, wind carries a branch through a quarter of its swing.
const JUMP_SECONDS: f64 = 0.5;
/// Edits that come closer together than this are a run, as when something is dragged.
const RUN_SECONDS: f64 = 0.25;

#[cfg(target_arch = "wasm32")]
fn wall_seconds() -> f64 {
    js_sys::Date::now() * 1e-3
}

#[cfg(not(target_arch = "wasm32"))]
fn wall_seconds() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// What a frame showed.
#[derive(Clone, Copy)]
pub struct Moment {
    pub lens: Lens,
    /// On the wind's clock.
    seconds: f64,
    /// As [`Environment::wind_at`] gives them: that of the frame before, and its own.
    pub winds: [Vec3; 2],
    contents: ([u64; 2], Settings, Environment),
    /// Each way in which it moved from the frame before, over the jump that would be a cut.
    motions: [DVec3; 5],
    /// When the contents last changed, by the wall clock.
    edited_at: f64,
}

fn motions(last: &Moment, lens: &Lens, seconds: f64) -> [DVec3; 5] {
    // Where the middle of the frame lay in the one before, had the eye not moved.
    let middle = 0.5 * dvec3(lens.size[0].into(), lens.size[1].into(), 2.0);
    let clip = last.lens.clip_from_world * (lens.ray_origin * middle + lens.ray_direction * middle).extend(1.0);
    let zoom = lens.pixel_width().element_sum() / last.lens.pixel_width().element_sum();
    [
        (lens.eye - last.lens.eye) / JUMP_METRES,
        (clip.xy() / clip.w).extend(0.0) / JUMP_PAN,
        // The axis of a steady turn stays the same, though its direction does not.
        last.lens.forward.cross(lens.forward).normalize_or(DVec3::X) * last.lens.forward.distance(lens.forward)
            / JUMP_TURN,
        DVec3::X * zoom.ln() / JUMP_ZOOM,
        DVec3::X * (seconds - last.seconds) / JUMP_SECONDS,
    ]
}

impl Moment {
    pub fn new(scene: &Scene, shot: &Shot, lens: Lens, last: Option<&Self>) -> Self {
        let contents = ([scene.revision, shot.instances.revision()], shot.settings, *shot.environment);
        let seconds = if shot.environment.wind == 0.0 { 0.0 } else { shot.seconds };
        let motions = last.map(|last| motions(last, &lens, seconds)).unwrap_or_default();
        let edited_at =
            last.map_or(0.0, |last| if contents == last.contents { last.edited_at } else { wall_seconds() });
        let wind = shot.environment.wind_at(shot.seconds);
        Self { lens, seconds, winds: [last.map_or(wind, |last| last.winds[1]), wind], contents, motions, edited_at }
    }

    /// Steady motion follows on however fast it is, and so does a run of edits. Otherwise a device that is slow already
    /// would take several samples in every frame.
    pub fn follows(&self, last: &Self) -> bool {
        let smooth = |(now, before): (&DVec3, &DVec3)| now.length() < 1.0 || now.distance(*before) < 1.0;
        self.lens.size == last.lens.size
            && self.motions.iter().zip(&last.motions).all(smooth)
            && self.edited_at - last.edited_at < RUN_SECONDS
    }
}
