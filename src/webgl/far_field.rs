//! WebGL's far-field cache. [`crate::caches::far_plan`] has the method, and `shaders/webgl/far_texels.wgsl` the textures.
//!
//! A context keeps one, for the camera with the largest picture. It starts after a few frames that follow from each other, so a
//! host that draws single pictures never gets a reprojected one. Windows are drawn with MSAA, in pieces that fit one scratch target.

use super::{
    Context, View,
    draws::{CameraUniforms, Pass, Window, is_reversed},
    gl::{Object, Table, TextureSpec},
    lists::{Culling, List, Split},
};
use crate::{
    Result,
    caches::{
        far_plan::{ALIGNMENT, Content, FarPlan, Layer, Viewpoint, padded_size},
        motion::Motion,
        reprojection::Warp,
        sizes::PlantSizes,
        window::Rect,
    },
    rules::FAR_TILE_PIXELS,
    scene::{Aabb, Cursor, Instances, Lens, Representation, Settings},
};
use glam::{DMat3, DMat4, DVec3, DVec4, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};
use serde::Serialize;

/// Reprojection has a fixed cost, so it takes a picture of this many pixels, and a frame of this many splats. A card counts as 8.
const MIN_PIXELS: u32 = 1 << 15;
const MIN_LOAD: u32 = 50_000;
/// So many frames without a cut come before the first layer: the second figure, while a cover is being planted.
const WARM_UP_FRAMES: [u32; 2] = [3, 40];
/// A larger `meshSwitch` lets larger instances be cached, up to this many times as large.
const MAX_SWITCH_SCALE: f32 = 2.0;
/// With a split as far as the eye moves in so many frames, parallax no longer shortens a layer's life.
const USEFUL_SPLIT_FRAMES: f64 = 1000.0;
/// A scene that is so many times as high as its plants' radius stands on hills.
const MIN_HILL_RADII: f64 = 20.0;
/// After so many colour passes that are not its camera's, another may take the cache over.
const MAX_OTHER_PASSES: u32 = 32;
/// The textures are freed after so many colour passes without a layer.
const MAX_UNUSED_PASSES: u32 = 240;
/// The scratch target's width. A frame's strip usually fits it.
const PIECE_WIDTH: u32 = 256;
/// A window's colour planes, and its depth.
const WINDOW_PLANES: usize = 5;
/// A layer is shown from up to this share of its split's radius away, so the terrain must hide a chunk from there too.
const TRAVEL_SHARE: f32 = 0.02;
/// The most plots that one window plants.
const MAX_WINDOW_PLOTS: u32 = 32;
/// Where the host's far plane moves, as a map's does, the layers' starts this many times as far, and is kept up to the second figure.
const FAR_PLANE_SLACK: [f64; 2] = [1.25, 2.0];

/// Of `shaders/webgl/far_field.wgsl`.
#[derive(Serialize)]
pub struct FarUniforms {
    far_texel_from_pixel: DMat3,
    far_parallax: DVec3,
    far_guess: DVec4,
    far_texel_size: [f64; 2],
    far_ray_from_pixel: DMat3,
    far_rect: DVec4,
    far_max_depth: f64,
    far_plant_size: f64,
    far_slice: u32,
    far_emits: u32,
    far_tiles: u32,
    far_color: u32,
    far_shape: u32,
    far_words: u32,
    far_emission: u32,
    targets: FarTargets,
}

/// The textures that windows are drawn into.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FarTargets {
    multisampled: Vec<u32>,
    resolved: Vec<u32>,
    layer_planes: Vec<u32>,
    tile_pixels: u32,
}

/// A window's planes and depth with MSAA; the same, resolved; and the layers' tiles, colour, shape, words and any emission.
fn specs(view_size: [u32; 2], emits: bool) -> Vec<TextureSpec> {
    // A layer is larger than the view, so that the camera can turn.
    let size = padded_size(view_size, [1.2, 8.0 / 7.0]);
    let spec = |format, size, layers, samples| {
        let filter = if matches!(format, "R32UI" | "DEPTH_COMPONENT32F") { "NEAREST" } else { "LINEAR" };
        TextureSpec { layers, samples, filters: [filter; 2], ..TextureSpec::new(format, size) }
    };
    let window_formats: [_; WINDOW_PLANES] =
        ["RGBA8", "RGBA8", "RGBA8", if emits { "RGBA16F" } else { "R16F" }, "DEPTH_COMPONENT32F"];
    let mut specs = Vec::new();
    for samples in [4, 0] {
        specs.extend(window_formats.map(|format| spec(format, [PIECE_WIDTH, size[1]], 0, samples)));
    }
    specs.push(spec("RGBA16F", size.map(|side| side / FAR_TILE_PIXELS), 2, 0));
    for format in &["RGBA8", "RGBA8", "R32UI", "RGBA16F"][..3 + usize::from(emits)] {
        specs.push(spec(format, size, 2, 0));
    }
    specs
}

/// All that a layer's texels depend on, but for the camera, the clock and the journal.
#[derive(Clone, Copy, PartialEq)]
struct Contents {
    settings: Settings,
    wind: Vec2,
    emits: bool,
}

/// The camera that has the cache, as of its last frame.
struct Follower {
    camera: u32,
    size: [u32; 2],
    /// At the layers' resolution, and with their far plane.
    lens: Lens,
    /// The host's far plane, unless that has ever moved.
    fixed_far: Option<f64>,
    seconds: f64,
    motion: Motion,
    /// Whether that frame was the same as the one before.
    is_repeat: bool,
    contents: Contents,
    cursor: Cursor,
    assets_revision: u32,
    plan: FarPlan,
    steady_frames: u32,
    other_passes: u32,
    /// What its last frame without a layer drew, in splats, and whether it had all of every cover.
    load: u32,
    is_planted: bool,
    /// [`List::cheap_radius`].
    cheap_radius: f32,
    /// Whether the device had no room for the textures.
    is_refused: bool,
}

#[derive(Default)]
pub struct FarField {
    follower: Option<Follower>,
    /// As [`specs`] lists them, or none.
    textures: Vec<Object>,
    /// What that was given.
    layout: ([u32; 2], bool),
    unused_passes: u32,
    /// The entries of the last frame's windows.
    table: Option<Table>,
    /// What the host has changed since the last frame.
    changes: Vec<Aabb>,
    /// How many cards and splats each layer holds.
    drawn: [[u32; 2]; 2],
}

/// What a frame does with the cache.
pub struct FarFrame {
    pub split: Split,
    pub uniforms: FarUniforms,
    /// False while a later frame from the same camera would be more exact.
    pub is_exact: bool,
    /// Each with its layer's split and its plots.
    windows: Vec<(crate::caches::far_plan::Window, Split, Vec<u32>)>,
}

impl FarField {
    pub fn bytes(&self) -> u64 {
        self.textures.iter().chain(self.table.iter().map(|table| &table.texture)).map(|texture| texture.bytes).sum()
    }

    /// The next frame redraws the texels that show a box.
    pub fn invalidate(&mut self, bounds: Aabb) {
        if self.follower.as_ref().is_some_and(|follower| follower.plan.front.is_some()) {
            self.changes.push(bounds);
        }
    }

    /// The layers are replaced soon, even if the camera stands still.
    pub fn outdate(&mut self) {
        self.follower.iter_mut().for_each(|follower| follower.plan.is_outdated = true);
    }

    /// Notes a colour pass's list, and whether it had all of every cover. Returns whether the cache would pay.
    pub fn note_frame(&mut self, list: &List, is_planted: bool) -> bool {
        let Some(follower) = self.follower.as_mut().filter(|it| it.other_passes == 0) else { return false };
        follower.cheap_radius = list.cheap_radius;
        if follower.plan.front.is_none() {
            (follower.load, follower.is_planted) = (8 * list.drawn[1] + list.drawn[2], is_planted);
        }
        follower.load >= MIN_LOAD && follower.steady_frames > 0
    }

    /// Compares a colour pass with the last one of its camera. Returns false if the cache is another's.
    fn follow(&mut self, view: &View, contents: Contents, seconds: f64, cursor: Cursor, revision: u32) -> bool {
        let (whole, [host_view, projection]) = (&view.lens, view.host_matrices);
        let pixels = |size: [u32; 2]| size[0] * size[1];
        // A mirror's camera tilts its near plane, to cut away what a layer would hold.
        let depth_axis = (projection * host_view).row(2).xyz();
        let is_suitable = contents.settings.far_field_cache
            && contents.settings.representation != Representation::Mesh
            && whole.perspective
            && pixels(whole.size) >= MIN_PIXELS
            && depth_axis.cross(whole.forward).length() <= 1e-4 * depth_axis.length();
        let mut lens = whole.resized(contents.settings.frame_size(whole.size));
        if let Some(last) = &mut self.follower {
            if is_suitable && (last.camera, last.size) == (view.camera, whole.size) {
                last.fixed_far.take_if(|far| (*far / whole.far - 1.0).abs() > 1e-6);
                let fits =
                    (1.0..FAR_PLANE_SLACK[1]).contains(&(last.lens.far / whole.far)) && last.plan.front.is_some();
                lens.far = last.fixed_far.unwrap_or(if fits { last.lens.far } else { whole.far * FAR_PLANE_SLACK[0] });
                // Many hosts draw a camera twice in a frame, so it takes a second repeat to show that it has stopped.
                let is_repeat = (lens, seconds) == (last.lens, last.seconds);
                let mut follows = true;
                if !is_repeat || last.is_repeat {
                    (last.motion, follows) = last.motion.after(&last.lens, &lens, seconds - last.seconds);
                }
                // A host that draws on demand draws once for a finer mip, and must see it.
                let has_detail = std::mem::replace(&mut last.assets_revision, revision) != revision;
                last.plan.is_outdated |= has_detail;
                last.steady_frames = last.steady_frames.saturating_add(1);
                if !follows || last.contents != contents || (has_detail && lens == last.lens) {
                    (last.plan, last.steady_frames) = (FarPlan::default(), 0);
                }
                (last.lens, last.seconds, last.contents) = (lens, seconds, contents);
                (last.is_repeat, last.other_passes) = (is_repeat, 0);
                return true;
            }
            last.other_passes += 1;
            if last.other_passes <= MAX_OTHER_PASSES && (!is_suitable || pixels(whole.size) <= pixels(last.size)) {
                return false;
            }
        }
        self.changes.clear();
        self.follower = is_suitable.then(|| Follower {
            camera: view.camera,
            size: whole.size,
            lens,
            fixed_far: Some(whole.far),
            seconds,
            motion: Motion::default(),
            is_repeat: false,
            contents,
            cursor,
            assets_revision: revision,
            plan: FarPlan::default(),
            steady_frames: 0,
            other_passes: 0,
            load: 0,
            is_planted: false,
            cheap_radius: 0.0,
            is_refused: false,
        });
        false
    }
}

/// A window's lens, and a host's matrices for it. Its near plane is half-way to the split. The picture is upside down, so that a
/// texture's rows count from the top, as a lens's do.
fn window_camera(layer: &Layer, rect: Rect, is_reversed: bool) -> (Lens, [DMat4; 2]) {
    let lens = Lens { near: 0.5 * layer.radius, ..layer.lens.window(rect) };
    let mut rows = lens.clip_from_world.transpose();
    rows.y_axis = -rows.y_axis;
    rows.z_axis = if is_reversed { DVec4::W * lens.near } else { rows.w_axis - DVec4::W * 2.0 * lens.near };
    (lens, [DMat4::from_translation(-lens.eye), rows.transpose()])
}

impl Context {
    /// Chooses a colour pass's layer and the windows that it redraws, and plants their plots. Without a layer, the pass draws everything.
    pub(super) fn plan_far_field(
        &mut self,
        instances: &mut Instances,
        settings: Settings,
        wind: Vec3,
        view: &View,
    ) -> Result<Option<FarFrame>> {
        let own = &mut self.far_field;
        own.unused_passes += 1;
        if own.unused_passes > MAX_UNUSED_PASSES {
            (own.textures, own.table) = (Vec::new(), None);
        }
        let emits = self.assets.residents.iter().flatten().any(|it| it.impostor.is_emissive());
        let (contents, journal) = (Contents { settings, wind: wind.xy(), emits }, instances.journal());
        let seconds = if wind.xy() == Vec2::ZERO { 0.0 } else { wind.z.into() };
        let is_own = own.follow(view, contents, seconds, journal.cursor(), self.assets.revision);
        let Some(follower) = own.follower.as_mut().filter(|_| is_own) else { return Ok(None) };
        let mut changes = std::mem::take(&mut own.changes);
        changes.extend(journal.since(std::mem::replace(&mut follower.cursor, journal.cursor())).map(|it| it.bounds));
        let enlargement = f64::from(view.min_pixels) * view.lens.pixel_width().y;
        for bounds in &mut changes {
            *bounds = bounds.grown(enlargement * bounds.farthest_squared(view.lens.eye).sqrt());
        }

        let (lens, specs) = (follower.lens, specs(follower.lens.size, emits));
        if std::mem::replace(&mut own.layout, (lens.size, emits)) != own.layout {
            own.textures.clear();
        }
        let has_room =
            !own.textures.is_empty() || specs.iter().map(TextureSpec::bytes).sum::<u64>() < self.spare_bytes / 2;
        let is_due =
            follower.steady_frames >= WARM_UP_FRAMES[usize::from(!follower.is_planted)] && follower.load >= MIN_LOAD;
        let is_possible = view.draws_far_field && has_room && !follower.is_refused;
        let Some(bounds) = instances.bounds_seen_from(lens.eye).filter(|_| is_due && is_possible) else {
            follower.plan = FarPlan::default();
            return Ok(None);
        };
        if own.textures.is_empty() {
            follower.plan = FarPlan::default();
        }
        let impostor = |index| Some(&self.assets.get(index)?.impostor);
        let sizes = PlantSizes::new(self.assets.residents.len(), impostor, instances);
        // A layer's pixels may be larger than the view's, and it is the view's that make an instance a mesh.
        let scale =
            settings.mesh_switch.min(MAX_SWITCH_SCALE) * (view.lens.pixel_width().y / lens.pixel_width().y) as f32;
        let has_hills = bounds.size().y > MIN_HILL_RADII * f64::from(sizes.common_radius);
        let mut content = sizes.content(bounds, has_hills, wind.xy().length(), 1.0);
        // A larger split lets a fast camera's layers live longer, and costs little where the foreground is empty.
        let useful_radius = USEFUL_SPLIT_FRAMES * follower.motion.velocity.length() * content.depth_spread(lens.eye);
        let cheap_pixel_width = f64::from(follower.cheap_radius).min(useful_radius) * lens.pixel_width().y;
        content.cached_pixel_width = (content.cached_pixel_width / f64::from(scale)).max(cheap_pixel_width);
        let is_resting = follower.motion.is_still() && follower.is_repeat;
        let mut planned = Vec::new();
        // A frame's second pass shows the same layer as its first.
        if !follower.is_repeat || follower.motion.is_still() || !changes.is_empty() {
            let viewpoint = Viewpoint { lens: &lens, seconds, motion: follower.motion, content: &content };
            planned = follower.plan.update(&viewpoint, specs[specs.len() - 1].size, &changes);
        }
        if is_resting && follower.plan.is_outdated && !follower.plan.has_back() {
            follower.plan = FarPlan::default();
        }
        let Some(front) = follower.plan.front else { return Ok(None) };

        let split_of = |layer: &Layer, is_far| Split {
            center: layer.lens.eye,
            radius: layer.radius as f32,
            pixel_width: layer.lens.pixel_width().y as f32 * scale,
            min_cached_pixels: sizes.min_cached_pixels,
            is_far,
        };
        let mut windows = Vec::new();
        for window in planned {
            let (lens, split) = (window.layer.lens.window(window.rect), split_of(&window.layer, true));
            let culling = Culling::new(&lens, settings, wind.xy().length(), lens.eye, false);
            let chosen = self.plots.choose(instances, &culling, Some(MAX_WINDOW_PLOTS))?;
            // A hole would last as long as its layer. The next frame plants more, and tries again.
            if chosen.has_holes {
                follower.plan = FarPlan::default();
                return Ok(None);
            }
            follower.plan.is_outdated |= chosen.is_pending;
            windows.push((window, split, chosen.plots));
        }
        if own.textures.is_empty() {
            let Ok(textures) = specs.iter().map(|spec| self.device.texture(spec)).collect() else {
                (follower.plan, follower.is_refused) = (FarPlan::default(), true);
                return Ok(None);
            };
            own.textures = textures;
        }
        own.unused_passes = 0;
        Ok(Some(FarFrame {
            split: split_of(&front, false),
            uniforms: FarUniforms::new(&front, &view.lens, &content, emits, &own.textures),
            is_exact: follower.motion.is_still() && !follower.plan.has_back() && !follower.plan.is_outdated,
            windows,
        }))
    }

    /// Lists the windows' draws, and adds the front layer's instances to [`Self::drawn`]. Planting can reuse a plot's slots, so
    /// this comes after all of the frame's.
    pub(super) fn far_windows(
        &mut self,
        far: &FarFrame,
        instances: &Instances,
        settings: Settings,
        wind: Vec3,
        view: &View,
    ) -> Result<Vec<Window>> {
        let settings = Settings { representation: Representation::Impostor, ..settings };
        let (mut windows, mut entries) = (Vec::new(), Vec::new());
        for (window, split, plots) in &far.windows {
            let (layer, mut drawn) = (&window.layer, self.far_field.drawn[window.layer.index as usize]);
            let wind = wind.with_z(layer.seconds as f32);
            if window.is_first {
                drawn = [0; 2];
            }
            let skyline = self.skyline(&layer.lens, TRAVEL_SHARE * split.radius, view);
            for rect in window.rect.pieces([PIECE_WIDTH, layer.lens.size[1]]) {
                let (lens, matrices) = window_camera(layer, rect, is_reversed(&view.lens, view.host_matrices));
                let wider = lens.window(Rect::of_size(lens.size).grown(view.min_pixels as i64));
                let culling =
                    Culling::new(&wider, settings, wind.xy().length(), lens.eye, false).with(Some(*split), view);
                let list = culling.list(self, plots, skyline.as_ref(), instances, &mut entries);
                if window.is_new {
                    drawn = [drawn[0] + list.drawn[1], drawn[1] + list.drawn[2]];
                }
                windows.push(Window {
                    viewport: [rect.min.x as u32, rect.min.y as u32, lens.size[0], lens.size[1]],
                    slice: layer.index,
                    list_table: 0,
                    camera: CameraUniforms::new(&lens, matrices, &culling, wind),
                    draws: self.draws(&list, Pass::Multisampled, &settings, false, false),
                });
            }
            self.far_field.drawn[layer.index as usize] = drawn;
        }
        let [cards, splats] = self.far_field.drawn[far.uniforms.far_slice as usize];
        self.drawn = [self.drawn[0], self.drawn[1] + cards, self.drawn[2] + splats];
        let table = self.far_field.table.take();
        let table = self.list_table(table, &entries)?;
        windows.iter_mut().for_each(|window| window.list_table = table.texture.id);
        self.far_field.table = Some(table);
        Ok(windows)
    }
}

impl FarUniforms {
    fn new(layer: &Layer, lens: &Lens, content: &Content, emits: bool, textures: &[Object]) -> Self {
        let warp = Warp::new(layer, lens, content);
        // The wind leans instances out of their bounds, and the filter spreads them.
        let seen = lens.rect_of(content.bounds.grown(content.plant_size), 0.4 * layer.radius).grown(ALIGNMENT);
        let rect = Some(seen.intersection(Rect::of_size(lens.size))).filter(|it| !it.is_empty()).unwrap_or_default();
        let ids: Vec<_> = textures.iter().map(|texture| texture.id).collect();
        let (multisampled, rest) = ids.split_at(WINDOW_PLANES);
        let (resolved, rest) = rest.split_at(WINDOW_PLANES);
        let [far_tiles, far_color, far_shape, far_words] = [0, 1, 2, 3].map(|index| rest[index]);
        Self {
            far_texel_from_pixel: warp.texel_from_pixel,
            far_parallax: warp.parallax,
            far_guess: warp.guess,
            far_texel_size: layer.lens.size.map(|side| 1.0 / f64::from(side)),
            far_ray_from_pixel: lens.ray_direction,
            far_rect: DVec4::from((rect.min.as_dvec2(), rect.max.as_dvec2())),
            far_max_depth: lens.far,
            far_plant_size: content.plant_size,
            far_slice: layer.index,
            far_emits: emits.into(),
            far_tiles,
            far_color,
            far_shape,
            far_words,
            // Without emission, nothing reads the texture that stands in for it.
            far_emission: *rest.get(4).unwrap_or(&far_color),
            targets: FarTargets {
                multisampled: multisampled.to_vec(),
                resolved: resolved.to_vec(),
                layer_planes: rest[1..].to_vec(),
                tile_pixels: FAR_TILE_PIXELS,
            },
        }
    }
}
