//! Plans the far-field cache: when a layer is replaced, from where its successor is drawn, and which windows a frame draws.
//!
//! The cache is an impostor of the whole forest, after Shade et al. 1996 and Schaufler and Stürzlinger 1996. A layer is
//! an image of all that lies beyond a sphere, and frames reproject it by its depth. While the front layer is shown, the
//! back layer is drawn a strip per frame, from where the camera is expected to be half-way through its life. So the far
//! field costs a fraction of a frame, and is resampled only once.

use super::{motion::Motion, window::Rect};
use crate::scene::{Aabb, Lens};
use glam::{DVec2, DVec3, I64Vec2};

/// The error that a layer is planned for, in pixels: how far the parts of one tree move against each other.
const MAX_ERROR_PIXELS: f64 = 0.5;
/// The most parallax between a layer's nearest and farthest content, in radians. It bounds disocclusion behind ridges.
const MAX_PARALLAX: f64 = 0.011;
/// The most that the eye may move, as a share of the split's radius. Cached instances then cannot become meshes.
const MAX_APPROACH: f64 = 0.04;
/// The most that the camera may turn or zoom, in radians and as a logarithm. Past these, texels and pixels differ in size.
const MAX_TURN: f64 = 0.11;
const MAX_ZOOM: f64 = 0.03;
/// When the camera does not move as predicted, a layer is still used up to this many times the planned error.
const TOLERANCE: f64 = 2.0;
/// A layer's life in frames, and how many frames a camera that has stopped waits for its exact layer.
const MIN_LIFE: u32 = 3;
const MAX_LIFE: u32 = 24;
const SETTLING_FRAMES: u32 = 8;
/// From this life, some frames draw no strip.
const MIN_RESTING_LIFE: u32 = 9;
/// Distant trees against an empty background alias, and so flicker as they are resampled. A layer that holds the whole
/// of such a scene has this many texels along a pixel's side, unless its shorter life would cost so many times as much.
pub const FINE_SCALE: f64 = 1.1;
const MAX_FINE_COST: f64 = 2.0;
/// What a layer costs with its margins, and the most that a cached frame may cost, as shares of drawing without the cache.
const LAYER_COST: f64 = 1.2;
const MAX_COST: f64 = 0.9;
/// Past this logarithm of distances, a scene adds hardly any pixels.
const MAX_COSTLY_RANGE: f64 = 3.5;
/// After a layer that was drawn all at once and hardly used, so many frames are drawn without the cache.
const BACKOFF_FRAMES: u32 = 8;
/// Texels that the reprojection's filter and its depth search read around the frame.
const FILTER_MARGIN: i64 = 6;
/// Windows start on multiples of this, which suits screen tiles and splat cells.
pub const ALIGNMENT: i64 = 16;
/// WebGPU's default limit on a texture's side.
const MAX_SIDE: u32 = 8192;

/// What planning needs to know of a scene.
#[derive(Clone, Copy)]
pub struct Content {
    pub bounds: Aabb,
    /// The size of the largest common plant, in metres.
    pub plant_size: f64,
    /// How fast the wind moves such a plant's top, as a share of its size per second.
    pub sway_rate: f64,
    /// Common plants are small enough on screen to be cached where a pixel is this many metres wide.
    pub cached_pixel_width: f64,
    pub has_ground: bool,
}

/// The state of a frame that decides the plan.
#[derive(Clone, Copy)]
pub struct Viewpoint<'a> {
    pub lens: &'a Lens,
    pub seconds: f64,
    pub motion: Motion,
    pub content: &'a Content,
}

#[derive(Clone, Copy)]
pub struct Layer {
    /// Its frame is the whole texture.
    pub lens: Lens,
    pub seconds: f64,
    /// Of the sphere about its eye. Instances that stand outside it are cached.
    pub radius: f64,
    /// Which of the two textures holds it.
    pub index: u32,
    /// How many texels it has along a pixel's side.
    scale: f64,
    /// In frames, as planned.
    life: u32,
    /// The texels that have been drawn, and those that it is expected to need.
    drawn: Rect,
    goal: Rect,
}

pub struct Window {
    pub layer: Layer,
    pub rect: Rect,
    /// Whether these texels are drawn for the first time, and whether they are the layer's first.
    pub is_new: bool,
    pub is_first: bool,
}

impl Content {
    /// The share of the inverse depth that varies along a ray. It is small from high above a level scene.
    pub fn depth_spread(&self, eye: DVec3) -> f64 {
        (self.bounds.size().y / (eye.y - self.bounds.min.y).max(1e-9)).clamp(0.0, 1.0)
    }

    /// The smallest split radius that keeps the errors in bounds, for an eye that moves this far in this time.
    fn radius_for(&self, eye: DVec3, pixel_width: f64, metres: f64, seconds: f64) -> f64 {
        // A plant at distance r is size / r pixels wide. It turns by metres / r, and reprojection cannot follow its sway.
        let size = self.plant_size / (pixel_width * MAX_ERROR_PIXELS);
        let (turn, sway) = (size * metres, 2.0 * size * self.sway_rate * seconds);
        let by_error = 0.5 * (sway + (sway * sway + 4.0 * turn).sqrt());
        by_error.max(metres * self.depth_spread(eye) / MAX_PARALLAX).max(metres / MAX_APPROACH)
    }
}

fn scaled(size: [u32; 2], scale: f64) -> [u32; 2] {
    size.map(|side| (f64::from(side) * scale + 0.5) as u32)
}

/// A texture's size for a view: these multiples of its sides, and a margin for the filter and for alignment.
pub fn padded_size(view: [u32; 2], scales: [f64; 2]) -> [u32; 2] {
    [0, 1].map(|axis| {
        ((f64::from(view[axis]) * scales[axis]) as u32 + 48).next_multiple_of(ALIGNMENT as u32).min(MAX_SIDE)
    })
}

impl Layer {
    /// The texels of a view of this size in the middle of the layer.
    pub fn view_rect(&self, size: [u32; 2]) -> Rect {
        let view = Rect::of_size(scaled(size, self.scale));
        view.shifted((self.goal.min + self.goal.max - view.max) / 2)
    }

    /// The texels that a lens reads, or nothing if it looks too far aside.
    fn needed(&self, lens: &Lens) -> Option<Rect> {
        let shift = lens.eye - self.lens.eye;
        let ends = lens.corner_rays().into_iter().flat_map(|ray| [ray, shift + ray.normalize() * 0.85 * self.radius]);
        let pixels: Option<Vec<DVec2>> = ends.map(|point| self.lens.project(point)).collect();
        Some(Rect::around(pixels?).grown(FILTER_MARGIN))
    }

    /// How wrong it is for a frame, as a share of the planned error.
    fn error(&self, lens: &Lens, seconds: f64, content: &Content) -> f64 {
        let (eye, pixel_width) = (self.lens.eye, self.scale * self.lens.pixel_width().y);
        let radius = content.radius_for(eye, pixel_width, lens.eye.distance(eye), (seconds - self.seconds).abs());
        let zoom = (lens.pixel_width().y / pixel_width).ln().abs();
        let turn = lens.orientation().angle_between(self.lens.orientation());
        let clips_alike = |a: f64, b: f64| a.max(b) < 0.5 * self.radius || (a / b).ln().abs() < 0.02;
        let has_range = clips_alike(lens.near, self.lens.near) && clips_alike(lens.far, self.lens.far);
        if has_range { (radius / self.radius).powi(2).max(zoom / MAX_ZOOM).max(turn / MAX_TURN) } else { f64::INFINITY }
    }

    /// Whether it can be shown so many frames from now, within `max_error` and with only the texels in `texels`.
    fn serves(&self, view: &Viewpoint, frames: u32, max_error: f64, texels: Rect) -> bool {
        let frames = f64::from(frames);
        let (lens, seconds) = (view.motion.predict(view.lens, frames), view.seconds + frames * view.motion.seconds);
        self.error(&lens, seconds, view.content) <= max_error
            && self.needed(&lens).is_some_and(|rect| texels.contains(rect))
    }

    fn is_usable(&self, view: &Viewpoint, frames: u32) -> bool {
        self.serves(view, frames, TOLERANCE, Rect::of_size(self.lens.size))
    }

    /// A layer that is first shown `start` frames from now, for `life` frames.
    fn with_life(view: &Viewpoint, size: [u32; 2], start: u32, life: u32, radius: f64, scale: f64) -> Option<Self> {
        let middle = f64::from(start) + 0.5 * f64::from(life - 1);
        let lens = view.motion.predict(view.lens, middle).resized(scaled(view.lens.size, scale));
        let scale = f64::from(lens.size[1]) / f64::from(view.lens.size[1]);
        let radius = radius.max(0.95 * view.content.bounds.nearest_squared(lens.eye).sqrt());
        let (seconds, nothing) = (view.seconds + middle * view.motion.seconds, Rect::default());
        let layer = Self { lens, seconds, radius, index: 0, scale, life, drawn: nothing, goal: nothing };
        let [first, last] =
            [start, start + life - 1].map(|frame| layer.needed(&view.motion.predict(view.lens, frame.into())));
        let goal = first?.union(last?).union(layer.needed(&lens)?);
        // The texture is centred on the goal. A whole number of pixels keeps a still camera's texels exact.
        let texture = Rect::of_size(size);
        let corner = (goal.min + goal.max - texture.max).div_euclid(I64Vec2::splat(2 * ALIGNMENT)) * ALIGNMENT;
        let goal = goal.shifted(-corner).aligned(ALIGNMENT);
        texture.contains(goal).then(|| Self { lens: lens.window(texture.shifted(corner)), goal, ..layer })
    }

    /// The layer that makes frames cheapest. `start` gives its first frame from its life.
    fn plan(view: &Viewpoint, size: [u32; 2], start: impl Fn(u32) -> u32) -> Option<Self> {
        let Viewpoint { lens, motion, content, .. } = *view;
        let nearest = 0.95 * content.bounds.nearest_squared(lens.eye).sqrt();
        let min_radius = (content.cached_pixel_width / lens.pixel_width().y).max(nearest).max(1e-3);
        let extent = content.bounds.farthest_squared(lens.eye).sqrt().min(lens.far);
        let candidate = |life: u32| {
            let half = 0.5 * f64::from(life - 1);
            let radius = content.radius_for(
                lens.eye,
                lens.pixel_width().y,
                half * motion.velocity.length(),
                half * motion.seconds.abs(),
            );
            let radius = radius.max(min_radius);
            // A longer life needs a larger split. Each octave of distance costs a little more to draw than the last,
            // and more so on hills, which face the camera from afar.
            let octaves = (radius / min_radius).ln() / (extent / min_radius).ln().min(MAX_COSTLY_RANGE);
            let near_share = octaves.powf(if content.has_ground { 1.35 } else { 1.15 });
            let cost = near_share + (1.0 - near_share) * LAYER_COST / f64::from(life);
            let holds_enough = radius == nearest || 1.5 * radius < extent;
            let pays = cost < MAX_COST && holds_enough && half * motion.spin.length() <= MAX_TURN;
            let layer = |scale| Self::with_life(view, size, start(life), life, radius * 1.001, scale);
            let is_fine = !content.has_ground && !motion.is_still() && radius == nearest;
            let fine =
                (pays && is_fine).then(|| layer(FINE_SCALE)).flatten().map(|layer| (cost / MAX_FINE_COST, layer));
            fine.or_else(|| Some((cost, pays.then(|| layer(1.0))??)))
        };
        let lives = (MIN_LIFE..=MAX_LIFE).filter(|_| lens.sees(content.bounds, 0.0));
        lives.filter_map(candidate).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, layer)| layer)
    }

    /// Draws what `rect` adds to the layer's texels.
    fn extend(&mut self, rect: Rect, windows: &mut Vec<Window>) {
        let before = self.drawn;
        self.drawn = before.union(rect.aligned(ALIGNMENT).intersection(Rect::of_size(self.lens.size)));
        let strips = self.drawn.minus(before).into_iter().filter(|strip| !strip.is_empty());
        windows.extend(strips.map(|rect| Window { layer: *self, rect, is_new: true, is_first: before.is_empty() }));
    }

    /// Redraws the texels that edits have changed. Returns false if those are most of the layer.
    fn patch(&self, changes: &[Aabb], windows: &mut Vec<Window>) -> bool {
        let is_far = |bounds: &&Aabb| bounds.farthest_squared(self.lens.eye).sqrt() > 0.85 * self.radius;
        let rects = changes
            .iter()
            .filter(is_far)
            .map(|&bounds| self.lens.rect_of(bounds, 0.4 * self.radius).grown(FILTER_MARGIN).intersection(self.drawn));
        let rect = rects.fold(Rect::default(), Rect::union);
        let is_small = 2 * rect.area() <= self.drawn.area();
        if is_small && !rect.is_empty() {
            windows.push(Window { layer: *self, rect: rect.aligned(ALIGNMENT), is_new: false, is_first: false });
        }
        is_small
    }
}

#[derive(Default)]
pub struct FarPlan {
    pub front: Option<Layer>,
    /// With the number of frames until it is shown.
    back: Option<(Layer, u32)>,
    /// Frames since a layer was last drawn all at once, and frames to go without one.
    age: u32,
    backoff: u32,
    /// Whether finer mips have arrived since a layer was last begun. A slow camera would otherwise keep one for ever.
    pub is_outdated: bool,
    /// Whether the next layer follows a cut. It is drawn before the motion is known, so a short life is no fault.
    is_first: bool,
}

impl FarPlan {
    /// Drops both layers for a cut, whose frame draws a new one at once.
    pub fn restart(&mut self) {
        *self = Self { is_first: true, ..Self::default() };
    }

    /// Drops both layers, and draws this frame without them.
    pub fn reset(&mut self) {
        self.drop_front();
        self.back = None;
    }

    /// Whether a layer is being drawn, to be shown in a later frame.
    #[cfg(feature = "webgl")]
    pub fn has_back(&self) -> bool {
        self.back.is_some()
    }

    fn drop_front(&mut self) {
        if self.front.take().is_some() && self.age < MIN_LIFE {
            self.backoff = BACKOFF_FRAMES;
        }
    }

    /// The windows to draw in this frame, into textures of this size. `changes` are the boxes of edits.
    pub fn update(&mut self, view: &Viewpoint, size: [u32; 2], changes: &[Aabb]) -> Vec<Window> {
        let mut windows = Vec::new();
        self.age = self.age.saturating_add(1);
        self.back.take_if(|(back, wait)| !back.is_usable(view, *wait));
        let is_usable = self.front.is_some_and(|front| front.is_usable(view, 0));
        if let Some((back, _)) = self.back.take_if(|(back, wait)| *wait == 0 || (!is_usable && back.is_usable(view, 0)))
        {
            self.front = Some(back);
        } else if !is_usable {
            self.reset();
        }
        if self.front.is_some_and(|front| !front.patch(changes, &mut windows)) {
            self.reset();
        }
        self.back.take_if(|(back, _)| !back.patch(changes, &mut windows));

        if self.front.is_none() {
            self.backoff = self.backoff.saturating_sub(1);
            let Some(mut layer) = Layer::plan(view, size, |_| 0).filter(|_| self.backoff == 0) else {
                return windows;
            };
            layer.extend(layer.goal, &mut windows);
            self.is_outdated = false;
            (self.front, self.age) = (Some(layer), if std::mem::take(&mut self.is_first) { MIN_LIFE } else { 0 });
            return windows;
        }
        if let Some(front) = &mut self.front
            && let Some(needed) = front.needed(view.lens).filter(|&needed| !front.drawn.contains(needed))
        {
            // It looks ahead, so that a turn that was not predicted does not add a strip in every frame.
            let ahead = front.needed(&view.motion.predict(view.lens, 2.0)).unwrap_or(needed);
            front.extend(needed.union(ahead), &mut windows);
        }
        self.draw_back(view, size, &mut windows);
        windows
    }

    fn draw_back(&mut self, view: &Viewpoint, size: [u32; 2], windows: &mut Vec<Window>) {
        let Some(front) = self.front else { return };
        if self.back.is_none() {
            // A camera that has stopped gets an exact layer, which then lasts.
            let max_error = if view.motion.is_still() && view.motion.seconds == 0.0 { 1e-3 } else { 1.0 };
            let usable = (1..=MAX_LIFE).find(|&frames| !front.is_usable(view, frames)).unwrap_or(MAX_LIFE);
            let wait = |life: u32| if view.motion.is_still() { life.min(SETTLING_FRAMES) } else { life }.min(usable);
            let next = Layer::plan(view, size, wait)
                .filter(|next| self.is_outdated || !front.serves(view, wait(next.life), max_error, front.drawn));
            self.is_outdated &= next.is_none();
            self.back = next.map(|layer| (Layer { index: 1 - front.index, ..layer }, wait(layer.life)));
        }
        if let Some((back, wait)) = &mut self.back {
            // A strip has a fixed cost, so a long-lived layer takes fewer and wider ones, if a near field evens out the frames.
            let nearest = view.content.bounds.nearest_squared(back.lens.eye).sqrt();
            // From among the trees, where the near field is largest, it draws in one frame of three, and otherwise in two.
            let rests = back.life >= MIN_RESTING_LIFE && nearest < 0.5 * back.radius;
            let draws = |wait: u32| !rests || wait % 3 == 1 || (wait % 3 == 2 && nearest > 0.0);
            let strips = (1..=*wait).filter(|&wait| draws(wait)).count() as u32;
            if !draws(*wait) {
                *wait -= 1;
                return;
            }
            let start = if back.drawn.is_empty() { back.goal.min.x } else { back.drawn.max.x };
            // Columns without content cost little, so the rest are shared evenly among the frames.
            let content = back.lens.rect_of(view.content.bounds, 0.4 * back.radius);
            let [first, last] = [content.min.x, content.max.x].map(|x| x.clamp(start, back.goal.max.x));
            let end = (first + (last - first) / i64::from(strips) + ALIGNMENT / 2) / ALIGNMENT * ALIGNMENT;
            back.extend(back.goal.with_x(start, if *wait > 1 { end } else { back.goal.max.x }), windows);
            *wait -= 1;
        }
    }
}
