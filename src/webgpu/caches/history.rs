//! How a frame differs from the last one: whether it is a cut, how the camera moves, and which edits show in it.
//!
//! Only frames are counted, never the wall clock, so a sequence of frames can be replayed exactly.

use crate::{
    caches::motion::Motion,
    scene::{Aabb, Change, Cursor, Environment, Lens, Settings},
    webgpu::render::{FrameInput, GpuScene},
};
use glam::Vec3;

/// An edit is a cut, unless this many came in the last eight frames, as when something is dragged.
const EDITS_IN_A_DRAG: u32 = 2;
/// After this many unchanged frames, TAA has converged and the picture is kept as it is.
const SETTLE_FRAMES: u32 = 16;
/// Changes out of view wait until they come into it. Past this many, they are all handed to the caches at once.
const MAX_WAITING_CHANGES: usize = 256;
/// A shadow is taken to end this far from its caster, in metres: a tall tree under a sun 3° high.
pub const MAX_SHADOW_LENGTH: f64 = 400.0;

/// All that a picture depends on, other than the camera, the clock and the journal.
#[derive(Clone, Copy, PartialEq)]
pub struct SceneState {
    /// The revision of the assets, and the length of the backlog of chunks that are not yet uploaded.
    pub casters: (u64, u32),
    /// The revision of the sky and the terrain.
    pub surroundings: u64,
    pub settings: Settings,
    pub environment: Environment,
}

/// The box in which a change can show: its own, that of its shadow, and that of the ground whose canopy it changes.
pub fn affected_bounds(change: &Change, scene: &GpuScene, input: &FrameInput) -> Aabb {
    let mut bounds = change.bounds;
    if !change.kind.changes_shape() {
        return bounds;
    }
    if let Some(sun) = input.environment.shadows.then_some(input.lighting.sun_direction) {
        // Half as long again as on level ground, which allows for a slope.
        let length = (1.5 * bounds.size().y / f64::from(sun.y).max(1e-3)).min(MAX_SHADOW_LENGTH);
        let shift = -sun.as_dvec3() * length;
        bounds = bounds.union(Aabb { min: bounds.min + shift, max: bounds.max + shift });
    }
    scene.ground.as_ref().map_or(bounds, |ground| bounds.union(ground.bounds_under(change.bounds)))
}

/// One frame, as compared with those before it.
#[derive(Clone)]
pub struct FrameHistory {
    pub lens: Lens,
    /// The last frame's lens, unless the camera or the clock has jumped.
    pub last_lens: Option<Lens>,
    /// On the wind's clock. It is 0 without wind.
    pub seconds: f64,
    /// As [`Environment::wind_at`] gives them: the last frame's, and this one's.
    pub winds: [Vec3; 2],
    pub state: SceneState,
    pub motion: Motion,
    /// The edits that show for the first time in this frame, directly or by their shadows.
    pub changes: Vec<Change>,
    /// Whether TAA must start again.
    pub is_cut: bool,
    /// Whether the wind's clock has been running, so that more frames will follow this one.
    pub is_animated: bool,
    waiting: Vec<Change>,
    cursor: Cursor,
    /// A bit for each of the last eight frames that showed an edit.
    edits: u8,
    still_frames: u32,
}

impl FrameHistory {
    /// With `repeat`, this is another pass of the last frame, and measures the wind's sway from where that one did.
    pub fn new(scene: &GpuScene, input: &FrameInput, lens: Lens, last: Option<Self>, repeat: bool) -> Self {
        let (environment, journal) = (*input.environment, input.instances.journal());
        let state = SceneState {
            casters: (scene.revision, input.instances.chunk_count() - scene.store.ready_chunks(input.instances)),
            surroundings: scene.surroundings_revision,
            settings: input.settings,
            environment,
        };
        let (seconds, wind) =
            (if environment.wind == 0.0 { 0.0 } else { input.seconds }, environment.wind_at(input.seconds));
        let first = Self {
            lens,
            last_lens: None,
            seconds,
            winds: [wind; 2],
            state,
            motion: Motion::default(),
            changes: Vec::new(),
            is_cut: true,
            is_animated: false,
            waiting: Vec::new(),
            cursor: journal.cursor(),
            edits: 0,
            still_frames: 0,
        };
        let Some(mut last) = last else { return first };

        last.waiting.extend(journal.since(last.cursor));
        let is_full = last.waiting.len() > MAX_WAITING_CHANGES;
        let margin = 8.0 + f64::from(scene.tables.marker_pixels);
        let shows = |change: &Change| is_full || lens.sees(affected_bounds(change, scene, input), margin);
        let (changes, waiting): (Vec<_>, _) = last.waiting.iter().partition(|change| shows(change));
        let moves = |change: &Change| change.kind.changes_shape() && lens.sees(change.bounds, 0.0);
        let is_edited = state != last.state || changes.iter().any(moves);
        let is_still = !is_edited && changes.is_empty() && (lens, seconds) == (last.lens, last.seconds);
        if repeat && is_still {
            return Self { changes, waiting, cursor: first.cursor, is_cut: false, last_lens: Some(lens), ..last };
        }

        let (motion, follows) = last.motion.after(&last.lens, &lens, seconds - last.seconds);
        Self {
            last_lens: follows.then_some(last.lens),
            winds: [last.winds[usize::from(!repeat)], wind],
            motion,
            changes,
            is_cut: !follows || (is_edited && last.edits.count_ones() < EDITS_IN_A_DRAG),
            is_animated: seconds != last.seconds && (last.is_animated || last.motion.seconds != 0.0),
            waiting,
            edits: last.edits << 1 | u8::from(is_edited),
            still_frames: if is_still { last.still_frames.saturating_add(1) } else { 0 },
            ..first
        }
    }

    /// Makes the next frames draw the view again, though nothing has changed.
    pub fn unsettle(&mut self) {
        self.still_frames = 0;
    }

    /// Whether drawing the view again would change nothing that shows.
    pub fn is_settled(&self) -> bool {
        self.still_frames >= SETTLE_FRAMES
    }
}
