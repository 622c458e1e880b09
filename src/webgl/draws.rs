//! Culls chunks for one camera, and sorts what is left into cards, splats and meshes, nearest first.

use super::orders::order_for;
use super::{Context, Shown, TABLE_WIDTH, Table, Textures, write_whole};
use crate::Result;
use crate::scene::{CHUNK_SIZE, DRAWN, Instances, Lens, PINNED, PackedChunk, PackedInstance, Representation, Settings};
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use half::f16;

/// The furthest that wind leans anything, in radii: 8% of its height, which is at most two radii above its origin.
const WIND_REACH: f32 = 0.2;

/// A run of entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Draw {
    pub first: u32,
    pub count: u32,
}

#[derive(Default)]
pub struct Draws {
    /// How many instances are meshes, cards and splats. One that may be a mesh also counts with its chunk.
    pub drawn: [u32; 3],
    /// These two draw 64 slots an entry.
    pub cards: Draw,
    pub splats: Draw,
    /// With an asset's number, and a level of its mesh.
    pub meshes: Vec<(u32, u32, Draw)>,
}

/// The planes that bound a view, facing in.
struct Frustum([Vec4; 6]);

impl Frustum {
    fn of(lens: &Lens) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| lens.clip_from_world.row(row));
        let planes = [w + x, w - x, w + y, w - y, lens.forward.extend(-lens.near), (-lens.forward).extend(lens.far)];
        Self(planes.map(|plane| (plane / plane.xyz().length()).as_vec4()))
    }

    #[inline(always)]
    fn meets(&self, center: Vec3, half_size: Vec3) -> bool {
        self.0.iter().all(|plane| plane.xyz().dot(center) + plane.xyz().abs().dot(half_size) + plane.w >= 0.0)
    }
}

const MESH_LEVELS: u32 = 3;

/// A texel of [`Table::List`].
type Entry = [u32; 4];

fn entry(origin: Vec3, slot: u32) -> Entry {
    [origin.x.to_bits(), origin.y.to_bits(), origin.z.to_bits(), slot]
}

/// Appends entries by their squared distances, to within 2%. Counting them takes a fifth of the time of a sort.
fn append_nearest_first(list: &mut Vec<Entry>, entries: &[(f32, Entry)]) -> Draw {
    let bucket = |squared: f32| (squared.to_bits() >> 19 & 0xfff) as usize;
    let draw = Draw { first: list.len() as u32, count: entries.len() as u32 };
    let mut starts = [0; 0x1000];
    entries.iter().for_each(|&(squared, _)| starts[bucket(squared)] += 1);
    starts.iter_mut().fold(draw.first, |start, count| start + std::mem::replace(count, start));
    list.resize(list.len() + entries.len(), Entry::default());
    for &(squared, entry) in entries {
        list[starts[bucket(squared)] as usize] = entry;
        starts[bucket(squared)] += 1;
    }
    draw
}

impl Context {
    /// `settings` should ask for impostors alone where the camera is a shadow's.
    pub fn list(
        &mut self,
        instances: &Instances,
        settings: &Settings,
        lens: &Lens,
        textures: &dyn Textures,
    ) -> Result<Draws> {
        let (frustum, pixel_width) = (Frustum::of(lens), lens.pixel_width().as_vec2());
        let origin_of = |chunk: &PackedChunk| (chunk.origin.as_dvec3() - lens.eye).as_vec3();
        let with_mesh = self.assets.iter().flatten().filter(|shown| shown.data.model.is_some());
        let smallest_switch = match settings.representation {
            Representation::Auto => {
                with_mesh.fold(f32::MAX, |least, shown| least.min(shown.switch_pixels)) * settings.mesh_switch
            }
            Representation::Mesh => 0.0,
            Representation::Impostor => f32::INFINITY,
        };
        let mut draws = Draws::default();
        let (mut cards, mut splats, mut meshes) = (Vec::new(), Vec::with_capacity(self.chunks.len()), Vec::new());
        let mut slots = [PackedInstance::default(); CHUNK_SIZE as usize];
        for (index, chunk) in (0..).zip(&self.chunks).filter(|(_, chunk)| chunk.drawn > 0) {
            // A marker's size says nothing of where it reaches.
            let (special, radius) = (chunk.largest_radius < 0.0, chunk.largest_radius.abs());
            let origin = origin_of(chunk);
            let center = origin + chunk.min.midpoint(chunk.max);
            let half_size = 0.5 * (chunk.max - chunk.min) + WIND_REACH * radius;
            if !special && !frustum.meets(center, half_size) {
                continue;
            }
            let pixels = pixels_wide(radius, (center.abs() - half_size).max(Vec3::ZERO).length(), pixel_width);
            let has_meshes = pixels > smallest_switch || (special && smallest_switch < f32::INFINITY);
            if special || pixels >= settings.splat_pixels {
                let order = order_for(if lens.perspective { center } else { lens.forward.as_vec3() });
                cards.push((center.length_squared(), entry(origin, index * CHUNK_SIZE + order)));
                draws.drawn[1] += chunk.drawn;
            } else {
                splats.push((center.length_squared(), entry(origin, index * CHUNK_SIZE)));
                draws.drawn[2] += chunk.drawn;
            }
            if has_meshes {
                instances.pack_chunk(index, &mut slots);
                let mesh = |(slot, it)| {
                    let (draw, squared) = self.mesh_of(it, origin, settings, &frustum, pixel_width)?;
                    Some((draw, squared, entry(origin, slot)))
                };
                meshes.extend((index * CHUNK_SIZE..).zip(&slots).filter_map(mesh));
            }
        }

        let mut list = Vec::with_capacity(cards.len() + splats.len() + meshes.len() + TABLE_WIDTH as usize);
        draws.cards = append_nearest_first(&mut list, &cards);
        draws.splats = append_nearest_first(&mut list, &splats);
        meshes.sort_unstable_by_key(|&(draw, squared, _)| (draw, squared));
        draws.drawn[0] = meshes.len() as u32;
        for run in meshes.chunk_by(|a, b| a.0 == b.0) {
            let (mesh, draw) = (run[0].0, Draw { first: list.len() as u32, count: run.len() as u32 });
            let shown = self.assets[(mesh / MESH_LEVELS) as usize].as_ref();
            draws.meshes.extend(shown.map(|shown| (shown.number, mesh % MESH_LEVELS, draw)));
            list.extend(run.iter().map(|&(.., entry)| entry));
        }
        write_whole(textures, Table::List, &mut self.list_rows, list.into_flattened()).map(|()| draws)
    }

    /// The draw and the distance of an instance that may be a mesh. It errs towards yes, and the shader has the last word.
    fn mesh_of(
        &self,
        it: &PackedInstance,
        origin: Vec3,
        settings: &Settings,
        frustum: &Frustum,
        pixel_width: Vec2,
    ) -> Option<(u32, u32)> {
        let has = |flag| u32::from(it.flags) & flag != 0;
        let Shown { data, switch_pixels, .. } =
            self.assets.get(usize::from(it.asset))?.as_ref().filter(|_| has(DRAWN))?;
        let (model, bounds) = (data.model.as_ref()?, data.impostor.bounds);
        let scale = Vec3::from(it.scale.map(|bits| f16::from_bits(bits).to_f32())).abs().max_element();
        let (position, radius) = (origin + it.position, scale * bounds.radius());
        let slack = (1.0 + WIND_REACH) * scale * bounds.center().length();
        let pixels = pixels_wide(radius, (position.length() - slack).max(0.0), pixel_width);
        let always = settings.representation == Representation::Mesh || has(PINNED);
        let wanted = always || pixels > 0.999 * switch_pixels * settings.mesh_switch;
        let level = (1..MESH_LEVELS)
            .zip(model.level_errors().skip(1))
            .filter(|&(_, error)| pixels < bounds.pixels_that_show(error))
            .count() as u32;
        (wanted && frustum.meets(position, Vec3::splat(slack + (1.0 + WIND_REACH) * radius)))
            .then(|| (u32::from(it.asset) * MESH_LEVELS + level, position.length_squared().to_bits()))
    }
}

fn pixels_wide(radius: f32, distance: f32, pixel_width: Vec2) -> f32 {
    2.0 * radius / (pixel_width.x + pixel_width.y * distance)
}
