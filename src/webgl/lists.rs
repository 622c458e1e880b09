//! Culls chunks for one camera, and sorts what is left into cards, splats and meshes, nearest first.
//! It is the CPU twin of `shaders/passes/cull.wgsl`, and follows `shaders/rules/lod.wgsl`.

use super::{
    Context, Pass, View,
    assets::Assets,
    horizon::Horizon,
    orders::{grid_order_for, order_for},
    skyline::Skyline,
    store::{GROUP_CHUNKS, StoredChunk},
};
use crate::{
    asset::Technique,
    rules::{CLOSE_VIEWS, MAX_LEAN, MESH_LODS, RELIEF_PIXELS, SLOT_BITS, SOLID_PIXELS},
    scene::{
        Aabb, AssetIndex, CHUNK_SIZE, DRAWN, Instances, Lens, PINNED, PackedChunk, PackedInstance, Representation,
        SELECTED, Settings,
    },
};
use glam::{DVec3, Vec2, Vec3, Vec4, Vec4Swizzles};
use half::f16;
use std::ops::Range;

/// A texel of `list_table`.
pub type Entry = [u32; 4];

/// Everything but the scene that a list depends on.
#[derive(Clone, Copy, PartialEq)]
pub struct Culling {
    eye: DVec3,
    forward: Vec3,
    near: f32,
    pixel_width: Vec2,
    /// The frustum's, facing in.
    planes: [Vec4; 6],
    pub settings: Settings,
    wind_strength: f32,
    /// Where covers measure their reach from.
    pub viewer: DVec3,
    pub is_shadow: bool,
    /// Without one, both sides are drawn.
    pub split: Option<Split>,
    may_thin: bool,
    /// Whether it is for [`Pass::Shade`].
    is_shade: bool,
}

/// One side of the far-field cache's split. `is_on_drawn_side` in `shaders/webgl/vertex.wgsl` has the rule for an instance.
#[derive(Clone, Copy, PartialEq)]
pub struct Split {
    pub center: DVec3,
    pub radius: f32,
    /// For each metre of distance.
    pub pixel_width: f32,
    /// Any instance but a marker can be cached while it is under this many pixels wide.
    pub min_cached_pixels: f32,
    pub is_far: bool,
}

/// How a camera sees a rectangle of ground.
pub struct SeenGround {
    /// From the eye to its nearest point.
    pub distance: f32,
    /// The sine of the angle at which its middle is seen.
    pub facing: f32,
    /// Counted row by row.
    pub nearest_quarter: i32,
}

/// Without MSAA, the cards of this many nearest chunks get blended edges. The rest are dithered, since a second draw of a
/// whole forest would double the frame.
const MAX_BLENDED_CHUNKS: usize = 96;

/// A chunk is small while its largest instance is under this many pixels wide. One of [`CLOSE_VIEWS`] is then within about half a pixel of the truth.
const SMALL_PIXELS: f32 = 24.0;
/// Behind the horizon, a chunk becomes splats at this many times `splatPixels`.
const HIDDEN_SPLAT_SCALE: f32 = 3.0;
/// Under this width, a full chunk's splats are thinned to one in 4. Each is then still under a pixel in area.
/// One in 16 would overlap more than an even wood does, and lose up to a tenth of its coverage.
const THINNED_PIXELS: f32 = 1.8;
/// The sine of the angle, with the slope of the ground, from which merged slots are drawn as four splats.
const MIN_QUARTERED_SINE: f32 = 0.2;

/// On a map, a cover's chunk is shaded as a whole while its cells are under this many pixels wide.
const MAX_WOOD_CELL_PIXELS: f32 = 6.0;

/// A card costs as much as one more splat for so many pixels of the square around it.
const PIXELS_PER_SPLAT: f32 = 30.0;
const CHEAP_SHARE: f32 = 0.1;

/// Runs of a camera's entries.
#[derive(Default)]
pub struct List {
    /// These draw 64 slots an entry.
    pub cards: Range<u32>,
    /// How many of those, from the first, hold every card that is large enough for a relief.
    pub with_relief: u32,
    pub far_cards: Range<u32>,
    pub small_cards: Range<u32>,
    /// The chunks that may hold a solid, once more.
    pub solids: Range<u32>,
    /// With all of a chunk's instances, and with one in 4.
    pub splats: [Range<u32>; 2],
    /// Merged slots that are drawn as four splats each.
    pub quartered: Range<u32>,
    /// For the map's shade: the chunks of a cover that are shaded as a whole. Each entry has the middle of its square.
    pub woods: Range<u32>,
    /// The chunks that hold a selected instance, once more, as cards.
    pub selected_cards: Range<u32>,
    pub meshes: Vec<(MeshKey, Range<u32>)>,
    /// How many instances are meshes, cards and splats. One that may be a mesh also counts with its chunk.
    pub drawn: [u32; 3],
    /// In perspective: the distance within which the view has at most [`CHEAP_SHARE`] of its cost, whatever the split.
    pub cheap_radius: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MeshKey {
    pub lod: u8,
    pub asset: AssetIndex,
    pub selected: bool,
}

/// A chunk that is large enough for cards.
struct NearChunk<'a> {
    packed: &'a PackedChunk,
    /// With its order.
    entry: Entry,
    center: Vec3,
    half_size: Vec3,
    /// The width of its largest instance, at its nearest.
    pixels: f32,
}

fn entry(origin: Vec3, slot: u32) -> Entry {
    [origin.x.to_bits(), origin.y.to_bits(), origin.z.to_bits(), slot]
}

/// A counting sort by squared distance, to within 2% of the distance. It takes a fifth of the time of a comparison sort.
fn append_nearest_first(list: &mut Vec<Entry>, entries: &[(f32, Entry)]) -> Range<u32> {
    let bucket = |squared: f32| (squared.to_bits() >> 19 & 0xfff) as usize;
    let first = list.len() as u32;
    if entries.is_empty() {
        return first..first;
    }
    let mut starts = [0; 0x1000];
    entries.iter().for_each(|&(squared, _)| starts[bucket(squared)] += 1);
    starts.iter_mut().fold(first, |start, count| start + std::mem::replace(count, start));
    list.resize(list.len() + entries.len(), Entry::default());
    for &(squared, entry) in entries {
        list[starts[bucket(squared)] as usize] = entry;
        starts[bucket(squared)] += 1;
    }
    first..list.len() as u32
}

impl Culling {
    pub fn new(lens: &Lens, settings: Settings, wind_strength: f32, viewer: DVec3, is_shadow: bool) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| lens.clip_from_world.row(row));
        // A margin of 4 pixels leaves room for filtering.
        let [wide, tall] = lens.size.map(|side| w * (1.0 + 8.0 / f64::from(side)));
        let planes =
            [wide + x, wide - x, tall + y, tall - y, lens.forward.extend(-lens.near), (-lens.forward).extend(lens.far)];
        Self {
            eye: lens.eye,
            forward: lens.forward.as_vec3(),
            near: lens.near as f32,
            pixel_width: lens.pixel_width().as_vec2(),
            planes: planes.map(|plane| (plane / plane.xyz().length()).as_vec4()),
            settings,
            wind_strength,
            viewer,
            is_shadow,
            split: None,
            may_thin: settings.far_field_cache,
            is_shade: false,
        }
    }

    pub fn with(self, split: Option<Split>, view: &View) -> Self {
        Self { split, may_thin: self.may_thin && view.min_pixels == 0.0, is_shade: view.pass == Pass::Shade, ..self }
    }

    /// What is the same for all of a camera's passes.
    pub fn of_camera(self) -> Self {
        Self { split: None, is_shade: false, ..self }
    }

    /// Nothing, if the box is out of reach, or out of view with this margin.
    pub fn see_ground(&self, [min, max]: [DVec3; 2], margin: f32, reach_m: f64) -> Option<SeenGround> {
        let bounds = Aabb { min, max };
        let (center, half_size) = (bounds.center() - self.eye, 0.5 * bounds.size());
        // The upper nodes are too large for 32-bit floats.
        let is_seen = self.planes.iter().all(|plane| {
            let [x, y, z, w] = plane.to_array().map(f64::from);
            let extent = x.abs() * half_size.x + y.abs() * half_size.y + z.abs() * half_size.z;
            x * center.x + y * center.y + z * center.z + w + extent + 2.0 * f64::from(margin) >= 0.0
        });
        if !is_seen || bounds.nearest_squared(self.viewer) > reach_m * reach_m {
            return None;
        }
        let (distance, center) = (bounds.nearest_squared(self.eye).sqrt() as f32, center.as_vec3());
        let sight = if self.pixel_width.y > 0.0 { center.normalize_or_zero() } else { self.forward };
        Some(SeenGround {
            distance,
            facing: sight.y.abs(),
            nearest_quarter: i32::from(sight.x < 0.0) + 2 * i32::from(sight.z < 0.0),
        })
    }

    /// It is written out in scalars, since a build that is optimised for size inlines none of glam's operators.
    #[inline(always)]
    fn meets_box(&self, center: Vec3, half_size: Vec3) -> bool {
        for plane in &self.planes {
            let distance = plane.x * center.x + plane.y * center.y + plane.z * center.z + plane.w;
            let extent = plane.x.abs() * half_size.x + plane.y.abs() * half_size.y + plane.z.abs() * half_size.z;
            if distance + extent < 0.0 {
                return false;
            }
        }
        true
    }

    /// `chunk_margin`.
    fn wind_margin(&self, radius: f32) -> f32 {
        2.0 * radius * MAX_LEAN * self.wind_strength
    }

    pub fn pixel_width_at(&self, depth: f32) -> f32 {
        self.pixel_width.x + self.pixel_width.y * depth.max(self.near)
    }

    fn pixels_wide(&self, radius: f32, depth: f32) -> f32 {
        2.0 * radius / self.pixel_width_at(depth)
    }

    /// What entries are sorted by.
    fn squared_distance(&self, point: Vec3) -> f32 {
        if self.pixel_width.y > 0.0 {
            point.length_squared()
        } else {
            (point.dot(self.forward) - self.near).max(0.0).powi(2)
        }
    }

    /// Whether a merged chunk is seen steeply enough for its grain to show. Otherwise its rows hide the ground.
    fn sees_into(&self, center: Vec3, half_size: Vec3) -> bool {
        let sight = if self.pixel_width.y > 0.0 { center } else { self.forward };
        // Its box has the same margin all round, and is 8 slots wide without that.
        let slope = (half_size.y / half_size.x - 0.3).max(0.0) / 0.7;
        sight.y.abs() > sight.length() * (MIN_QUARTERED_SINE - slope)
    }

    /// The origin of a chunk that may show, and the centre and the half size of its box.
    #[inline(always)]
    pub fn place(&self, chunk: &PackedChunk) -> Option<[Vec3; 3]> {
        let origin = (chunk.origin.as_dvec3() - self.eye).as_vec3();
        let center = origin + chunk.min.midpoint(chunk.max);
        let half_size = 0.5 * (chunk.max - chunk.min) + self.wind_margin(chunk.largest_radius.abs());
        // A negative radius may mean a marker, whose size in the world says nothing of where it reaches.
        (chunk.drawn > 0 && (chunk.largest_radius < 0.0 || self.meets_box(center, half_size)))
            .then_some([origin, center, half_size])
    }

    /// False if no instance of a chunk is on this side of the split. It takes what [`Self::place`] gave.
    #[inline(always)]
    fn is_on_side(&self, chunk: &StoredChunk, [_, center, half_size]: [Vec3; 3]) -> bool {
        let Some(split) = &self.split else { return true };
        let (offset, radius) = ((center - (split.center - self.eye).as_vec3()).abs(), chunk.packed.largest_radius);
        if split.is_far {
            return (offset + half_size).length() > split.radius;
        }
        let nearest = (offset - half_size).max(Vec3::ZERO).length();
        let is_small = (0.0..0.5 * nearest * split.pixel_width * split.min_cached_pixels).contains(&radius);
        nearest <= split.radius || !is_small || chunk.has_selection
    }

    /// How many of a chunk's instances count as drawn. A far chunk can show in several windows, and counts in that of its centre.
    fn count_of(&self, chunk: &PackedChunk, center: Vec3) -> u32 {
        let is_window = self.split.is_some_and(|split| split.is_far);
        if is_window && !self.meets_box(center, Vec3::ZERO) { 0 } else { chunk.drawn }
    }

    /// Appends to `entries`. `chosen` is what [`super::plots::Plots::choose`] gave.
    pub fn list(
        &self,
        Context { store, plots, assets, .. }: &Context,
        chosen: &[u32],
        skyline: Option<&Skyline>,
        instances: &Instances,
        entries: &mut Vec<Entry>,
    ) -> List {
        let with_mesh = assets.residents.iter().flatten().filter(|asset| asset.mesh.is_some());
        let min_switch = match self.settings.representation {
            _ if self.is_shade => f32::INFINITY,
            Representation::Auto => {
                with_mesh.fold(f32::MAX, |min, asset| min.min(asset.impostor.switch_pixels)) * self.settings.mesh_switch
            }
            Representation::Mesh => 0.0,
            Representation::Impostor => f32::INFINITY,
        };
        let has_solids = assets.residents.iter().flatten().any(|asset| asset.impostor.sway == 0.0);
        let (mut list, mut solids, mut woods) = (List::default(), Vec::new(), Vec::new());
        let (mut near, mut by_distance, mut splats) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        let (mut quartered, mut selected, mut meshes) = (Vec::new(), Vec::new(), Vec::new());
        let mut slots = [PackedInstance::default(); CHUNK_SIZE as usize];
        let is_window = self.split.is_some_and(|split| split.is_far);
        let has_horizon =
            self.settings.far_field_cache && self.pixel_width.y > 0.0 && !self.is_shadow && !self.is_shade;
        // By the exponent of the squared distance.
        let (mut costs, is_weighed) = ([0.0; 256], has_horizon && !is_window);
        let mut place_on_side = |stored: &StoredChunk, is_chunk: bool| {
            let (chunk, placed @ [_, center, half_size]) = (&stored.packed, self.place(&stored.packed)?);
            // A marker can reach past its box.
            let may_hide = chunk.largest_radius > 0.0;
            if skyline.is_some_and(|skyline| may_hide && skyline.hides(center, half_size)) {
                return None;
            }
            let is_on_side = self.is_on_side(stored, placed);
            // A group counts as a whole only if its chunks are not visited.
            if is_weighed && (is_chunk || !is_on_side) && self.meets_box(center, Vec3::ZERO) {
                let (squared, pixels) = (center.length_squared(), 2.0 * chunk.largest_radius / self.pixel_width.y);
                costs[(squared.to_bits() >> 23 & 0xff) as usize] +=
                    chunk.drawn as f32 * (1.0 + pixels * pixels / (squared * PIXELS_PER_SPLAT));
            }
            is_on_side.then_some(placed)
        };
        for index in 0..chosen.len() + store.groups.len() {
            // The first slot, the chunks, and the plot if they are a cover's.
            let (first, group, chunks, plot) = match index.checked_sub(chosen.len()) {
                Some(index) => {
                    let chunks =
                        &store.chunks[index * GROUP_CHUNKS..store.chunks.len().min((index + 1) * GROUP_CHUNKS)];
                    ((index * GROUP_CHUNKS) as u32 * CHUNK_SIZE, &store.groups[index], chunks, None)
                }
                None => {
                    let Some((plot, _)) = plots.locate(chosen[index]) else { continue };
                    (chosen[index], &plot.group, &plot.chunks[..], Some(plot))
                }
            };
            if place_on_side(group, false).is_none() {
                continue;
            }
            let is_merged = plot.is_some_and(|plot| plot.area.level > 0);
            let shaded = plot.filter(|_| self.is_shade).and_then(|it| Some((it.area, instances.cover(it.cover).ok()?)));
            for (index, stored @ StoredChunk { packed: chunk, has_selection }) in (0..).zip(chunks) {
                let Some([origin, center, half_size]) = place_on_side(stored, true) else { continue };
                let (is_special, radius) = (chunk.largest_radius < 0.0, chunk.largest_radius.abs());
                let (first_slot, squared) = (first + index * CHUNK_SIZE, self.squared_distance(center));
                let as_cards = || {
                    let sight = if self.pixel_width.y > 0.0 { center } else { self.forward };
                    let order = if first > SLOT_BITS { grid_order_for(sight) } else { order_for(sight) };
                    (squared, entry(origin, first_slot + order))
                };
                // `chunk_lod_depth`.
                let depth = center.dot(self.forward) - half_size.dot(self.forward.abs()) + radius;
                let pixels = if is_special { f32::MAX } else { self.pixels_wide(radius, depth) };
                if let Some((area, cover)) = shaded
                    && (is_merged
                        || self.pixels_wide(0.5 * cover.options().spacing as f32, depth) < MAX_WOOD_CELL_PIXELS)
                {
                    let [low, high] = cover.area_of(area.chunk_cells(index as usize));
                    let [x, z] = [0.5 * (low.x + high.x) - self.eye.x, 0.5 * (low.y + high.y) - self.eye.z];
                    woods.push((squared, entry(Vec3::new(x as f32, center.y, z as f32), first_slot)));
                } else if !is_merged && pixels >= self.settings.splat_pixels {
                    by_distance.push((squared, [near.len() as u32, squared.to_bits(), 0, 0]));
                    near.push(NearChunk { packed: chunk, entry: as_cards().1, center, half_size, pixels });
                } else if is_merged && self.sees_into(center, half_size) {
                    quartered.push((squared, entry(origin, first_slot)));
                    list.drawn[2] += 4 * self.count_of(chunk, center);
                } else {
                    let may_thin = self.may_thin && plot.is_none() && 2 * chunk.drawn > CHUNK_SIZE;
                    splats[usize::from(may_thin && pixels < THINNED_PIXELS)].push((squared, entry(origin, first_slot)));
                    list.drawn[2] += self.count_of(chunk, center);
                }
                selected.extend((*has_selection && !is_window).then(as_cards));
                let distance = || (center.abs() - half_size).max(Vec3::ZERO).length();
                // Most chunks are far too small, and are spared the square root.
                if !is_merged
                    && (pixels > 0.25 * min_switch || self.pixel_width.y == 0.0)
                    && (self.pixels_wide(radius, distance()) > min_switch || (is_special && min_switch < f32::INFINITY))
                {
                    match plot {
                        Some(plot) => slots = plot.slots[index as usize],
                        None => _ = instances.pack_chunk(first_slot / CHUNK_SIZE, &mut slots),
                    }
                    for (slot, instance) in (first_slot..).zip(&slots) {
                        meshes.extend(self.mesh_of(instance, origin, assets).map(|key| (key, entry(origin, slot))));
                    }
                }
            }
        }

        let mut left = CHEAP_SHARE * costs.iter().sum::<f32>();
        let exponent = costs.iter().position(|cost| (left -= cost, left < 0.0).1).unwrap_or(0);
        list.cheap_radius = f32::from_bits((exponent as u32) << 23).sqrt();

        let (mut order, mut runs) = (Vec::new(), [Vec::new(), Vec::new(), Vec::new()]);
        append_nearest_first(&mut order, &by_distance);
        let mut horizon = Horizon::new(if has_horizon { self.forward } else { Vec3::Y });
        let are_dense = assets.residents.iter().flatten().map(|asset| &asset.impostor).all(|it| {
            it.technique() == Technique::HemiOctahedral && it.tiles.len() as u32 >= CLOSE_VIEWS * CLOSE_VIEWS
        });
        for [index, squared, ..] in order {
            let (NearChunk { packed, entry, center, half_size, pixels }, squared) =
                (&near[index as usize], f32::from_bits(squared));
            let is_hidden = horizon.add(*center, *half_size, packed.largest_radius.abs(), packed.crowding);
            if is_hidden && *pixels < HIDDEN_SPLAT_SCALE * self.settings.splat_pixels {
                splats[0].push((squared, [entry[0], entry[1], entry[2], entry[3] & !(CHUNK_SIZE - 1)]));
                list.drawn[2] += self.count_of(packed, *center);
                continue;
            }
            let run = if runs[0].len() < MAX_BLENDED_CHUNKS && !is_window {
                0
            } else {
                1 + usize::from(are_dense && *pixels < SMALL_PIXELS && !self.is_shadow)
            };
            runs[run].push(*entry);
            if run == 0 && *pixels >= RELIEF_PIXELS && !self.is_shadow {
                list.with_relief = runs[0].len() as u32;
            }
            // A smaller instance's centre can be nearer than the largest one's.
            solids.extend((has_solids && *pixels >= 0.9 * SOLID_PIXELS).then_some((squared, *entry)));
            list.drawn[1] += self.count_of(packed, *center);
        }
        for (range, run) in [&mut list.cards, &mut list.far_cards, &mut list.small_cards].into_iter().zip(runs) {
            *range = entries.len() as u32..(entries.len() + run.len()) as u32;
            entries.extend_from_slice(&run);
        }
        list.splats = splats.map(|run| append_nearest_first(entries, &run));
        [list.solids, list.quartered, list.selected_cards, list.woods] =
            [solids, quartered, selected, woods].map(|run| append_nearest_first(entries, &run));
        // Sorting plain numbers shares its code with other sorts.
        let key = |(index, ((key, squared), _)): (i32, &((MeshKey, u32), Entry))| {
            [key.lod.into(), 2 * i32::from(key.asset) + i32::from(key.selected), *squared as i32, index]
        };
        let mut order: Vec<[i32; 4]> = (0..).zip(&meshes).map(key).collect();
        order.sort_unstable();
        let meshes: Vec<_> = order.iter().map(|key| meshes[key[3] as usize]).collect();
        list.drawn[0] = meshes.len() as u32;
        for run in meshes.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let first = entries.len() as u32;
            entries.extend(run.iter().map(|&(_, entry)| entry));
            list.meshes.push((run[0].0.0, first..entries.len() as u32));
        }
        list
    }

    /// The run of an instance that may be a mesh, and the bits of its squared distance. It errs towards yes, since only the
    /// shader knows where the wind has it.
    fn mesh_of(&self, instance: &PackedInstance, origin: Vec3, assets: &Assets) -> Option<(MeshKey, u32)> {
        let has = |flag| u32::from(instance.flags) & flag != 0;
        let asset = assets.get(instance.asset).filter(|_| has(DRAWN))?;
        let (mesh, bounds) = (asset.mesh.as_ref()?, asset.impostor.bounds);
        let scale = Vec3::from(instance.scale.map(|bits| f16::from_bits(bits).to_f32()));
        let rotation = glam::Quat::from_array(instance.rotation.map(f32::from)).normalize();
        let (offset, radius) = (rotation * (scale * bounds.center()), scale.abs().max_element() * bounds.radius());
        let (center, margin) = (origin + instance.position + offset, self.wind_margin(radius.max(offset.length())));
        let always = self.settings.representation == Representation::Mesh || has(PINNED);
        let max_pixels = self.pixels_wide(radius, 0.999 * center.length() - margin);
        let wanted = always || max_pixels > 0.999 * asset.impostor.switch_pixels * self.settings.mesh_switch;
        let pixels = self.pixels_wide(radius, center.length());
        let errors = mesh.lod_errors.iter().take(MESH_LODS as usize).skip(1);
        let lod = errors.filter(|&&error| pixels < bounds.pixels_that_show(error)).count() as u8;
        let key = MeshKey { lod, asset: instance.asset, selected: has(SELECTED) };
        (wanted && self.planes.iter().all(|plane| plane.dot(center.extend(1.0)) >= -radius - margin))
            .then(|| (key, self.squared_distance(center).to_bits()))
    }
}
