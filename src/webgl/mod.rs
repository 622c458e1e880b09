//! The WebGL 2 back end. It keeps a context's textures and buffers up to date, and lists the draws of each pass.
//!
//! WebGL has no compute shaders, so the CPU culls and sorts chunks, and vertex shaders read their instances from a texture.
//! `js/webgl/` makes the GL calls. It runs the draws in a bare context, or hands them to a host that has materials of its own.

mod assets;
mod astc;
mod atlas;
mod draws;
mod far_field;
mod gl;
mod horizon;
mod lists;
mod looks;
mod mesh;
mod mesh_data;
mod orders;
mod plots;
mod residency;
mod shadows;
mod skyline;
mod store;

pub use astc::for_device;
pub use draws::{Blend, Draw, Frame, Pass};
pub use gl::{DrawableSpec, Gl, TextureSpec, over_budget};
pub use looks::{Look, looks_of};
pub use mesh_data::MeshData;
pub use residency::{Held, Upload};
pub use skyline::TerrainFan;

use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, Technique},
    scene::{Aabb, AssetIndex, CoverId, Instances, Lens, Representation, Settings},
};
use assets::Assets;
use draws::{CameraUniforms, Tables};
use far_field::FarField;
use gl::{Device, Table};
use glam::{DMat4, DVec3, IVec2, Vec3};
use lists::{Culling, Entry, List};
use mesh::Drawable;
use plots::{MAX_URGENT_PLOTS, Plots};
use shadows::Shadows;
use skyline::Skyline;
use std::rc::Rc;
use store::Store;

/// A program, an entry point, whether it is the map layer's, and the pieces of its declarations and of its `main`. Each piece
/// is given as the step from the last one's index.
type GlslEntry = (&'static str, &'static str, bool, [&'static [i16]; 2]);
/// The pieces, with a NUL between each two, and the entry points.
const GLSL: (&str, &[GlslEntry]) = include!(concat!(env!("OUT_DIR"), "/glsl.rs"));

/// The declarations and the `main` of an entry point in `shaders/webgl/`, in GLSL ES 3.00. A map gets its own version, if there is one.
pub fn glsl(program: &str, entry: &str, for_map: bool) -> Option<[String; 2]> {
    let (.., parts) = GLSL.1.iter().rfind(|it| (it.0, it.1) == (program, entry) && (for_map || !it.2))?;
    let pieces: Vec<_> = GLSL.0.split('\0').collect();
    Some(parts.map(|steps| {
        let mut index = 0;
        steps.iter().map(|step| (index += step, pieces[index as usize]).1).collect()
    }))
}

/// How many cameras' lists are kept: enough for a view, four cascades and a few mirrors.
const KEPT_LISTS: usize = 8;

pub fn check_drawable(data: &AssetData) -> Result<()> {
    let technique = data.impostor.technique();
    if technique.is_view_atlas() || technique == Technique::Billboard {
        return Ok(());
    }
    let message = format!(
        "WebGL cannot draw the technique {}. Bake the model as hemi-octahedral, octahedral, azimuth-elevation or billboard.",
        serde_json::to_string(&technique).expect("a technique is a name")
    );
    Err(Error::new(ErrorCode::UnsupportedFile, message))
}

/// The memory that is set aside for so many chunks: their store, and an entry for each in every list.
pub fn instance_bytes(chunks: u32) -> u64 {
    Store::bytes_for(chunks) + KEPT_LISTS as u64 * Table::bytes_for(chunks + chunks / 4)
}

/// A camera, and what a host wants of it.
pub struct View {
    pub lens: Lens,
    /// The host's own view and projection matrices, which may hold a map's whole camera or an oblique near plane.
    pub host_matrices: [DMat4; 2],
    pub pass: Pass,
    /// The host's number for the camera.
    pub camera: u32,
    /// How many passes that camera has already had in this frame, as in a split screen or a point light's shadow.
    pub earlier_passes: u32,
    /// Whether the host's material has a plain depth test, and is opaque.
    pub allows_prepass: bool,
    /// Whether the host is ready to draw the far-field cache.
    pub draws_far_field: bool,
    /// The host's shaders may enlarge instances to this size. None can then stand in for others.
    pub min_pixels: f32,
}

struct KeptList {
    /// `None` once a change in its frustum has made it stale.
    culling: Option<Culling>,
    /// [`Plots::revision`].
    plots: u32,
    list: List,
    table: Table,
}

/// What one WebGL context holds. After a lost context, a new one uploads everything again.
pub struct Context {
    device: Rc<Device>,
    assets: Assets,
    store: Store,
    plots: Plots,
    /// The eye of the last colour pass.
    viewer: Option<DVec3>,
    /// The host's terrain, which hides chunks from eyes near the one that it was sampled for. Such a host has no shadow maps.
    terrain: Option<TerrainFan>,
    shadows: Shadows,
    far_field: FarField,
    /// What the budget leaves, without the kept shadow maps and the far field.
    spare_bytes: u64,
    cards: Drawable,
    solids: Drawable,
    shadow_map: Drawable,
    far_quad: Drawable,
    splats: Drawable,
    /// The least recently used first.
    lists: Vec<KeptList>,
    /// How many instances the last colour pass drew as meshes, cards and splats.
    pub drawn: [u32; 3],
}

impl Context {
    pub fn new(gl: Box<dyn Gl>) -> Result<Self> {
        let device = Device::new(gl);
        Ok(Self {
            assets: Assets::new(device.gl.compression()),
            store: Store::default(),
            plots: Plots::default(),
            viewer: None,
            terrain: None,
            shadows: Shadows::default(),
            far_field: FarField::default(),
            spare_bytes: 0,
            cards: Drawable::cards(&device, "cards")?,
            solids: Drawable::cards(&device, "solids")?,
            shadow_map: Drawable::shadow_map(&device)?,
            far_quad: Drawable::cards(&device, "far_field")?,
            splats: Drawable::splats(&device)?,
            lists: Vec::new(),
            drawn: [0; 3],
            device,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.device.bytes()
    }

    /// All but the instances' share, and the caches, which give way.
    pub fn asset_bytes(&self) -> u64 {
        self.bytes()
            - self.store.bytes()
            - self.shadows.bytes()
            - self.far_field.bytes()
            - self.lists.iter().map(|kept| kept.table.texture.bytes).sum::<u64>()
    }

    /// With `None`, the asset is removed.
    pub fn change_asset(&mut self, index: AssetIndex, switch_pixels: Option<f32>) {
        match switch_pixels {
            Some(pixels) => self.assets.set_switch_pixels(index, pixels),
            None => self.assets.remove(index),
        }
        self.lists.iter_mut().for_each(|kept| kept.culling = None);
        self.far_field.invalidate(Aabb::EVERYWHERE);
    }

    /// For a host whose shaders place instances. Those in a box have moved, or without one, any may have changed a little.
    pub fn invalidate(&mut self, bounds: Option<Aabb>) {
        match bounds {
            Some(bounds) => self.far_field.invalidate(bounds),
            None => self.far_field.outdate(),
        }
    }

    pub fn set_occluding_terrain(&mut self, terrain: Option<TerrainFan>) {
        if self.terrain != terrain {
            self.lists.iter_mut().for_each(|kept| kept.culling = None);
            self.terrain = terrain;
        }
    }

    /// For a picture that is shown from up to `travel` from this lens's eye.
    fn skyline(&self, lens: &Lens, travel: f32, view: &View) -> Option<Skyline<'_>> {
        let enlargement = view.min_pixels * view.lens.pixel_width().y as f32;
        self.terrain.as_ref().map(|fan| fan.skyline(lens.eye, travel, enlargement))
    }

    /// Follows the scene's covers. It fails if [`Self::asset_bytes`] would pass `limit`.
    pub fn follow_covers(&mut self, instances: &Instances, limit: u64) -> Result<()> {
        let others = self.asset_bytes() - self.plots.table().map_or(0, |table| table.texture.bytes);
        self.plots.follow(&self.device, instances, limit.saturating_sub(others))?;
        self.spare_bytes = limit.saturating_sub(self.asset_bytes());
        if self.shadows.bytes() + self.far_field.bytes() > self.spare_bytes {
            self.far_field = FarField::default();
        }
        if self.shadows.bytes() > self.spare_bytes {
            self.shadows = Shadows::default();
        }
        Ok(())
    }

    /// It changes whenever a slot of a cover may have become another instance's.
    pub fn plot_revision(&self) -> u32 {
        self.plots.revision()
    }

    /// The cover and the cell that a slot of the plots was planted from.
    pub fn cell_at(&self, slot: u32) -> Option<(CoverId, IVec2)> {
        self.plots.locate(slot).map(|(plot, place)| (plot.cover, plot.area.cell_of(place)))
    }

    /// Uploads what has changed, and drops the lists whose frustums it touches.
    pub fn upload(&mut self, instances: &mut Instances) -> Result<()> {
        self.assets.upload(&self.device)?;
        self.store.upload(&self.device, instances, |chunk| {
            for kept in &mut self.lists {
                kept.culling.take_if(|culling| culling.place(chunk).is_some());
            }
        })
    }

    /// `wind` is [`crate::scene::Environment::wind_at`].
    pub fn frame(
        &mut self,
        instances: &mut Instances,
        mut settings: Settings,
        wind: Vec3,
        view: &View,
    ) -> Result<Frame> {
        self.upload(instances)?;
        if view.pass.is_shadow() {
            // Impostors cast every shadow, so that none changes when its caster becomes a mesh.
            settings.representation = Representation::Impostor;
        }
        let is_view = view.pass.is_color();
        if is_view {
            self.shadows.end_frame();
            self.viewer = Some(view.lens.eye);
        }
        if view.pass.is_whole_view() {
            self.plots.set_view(&view.lens);
        }
        let has_reach = instances.covers().iter().any(|(_, cover)| cover.reach().is_some());
        let viewer = self.viewer.filter(|_| has_reach && view.pass.is_shadow()).unwrap_or(view.lens.eye);
        if view.pass == Pass::KeptShadow
            && let Some(frame) = self.kept_shadow(instances, settings, wind, viewer, view)?
        {
            return Ok(frame);
        }
        let far = if is_view { self.plan_far_field(instances, settings, wind, view)? } else { None };
        let culling = Culling::new(&view.lens, settings, wind.truncate().length(), viewer, view.pass.is_shadow())
            .with(far.as_ref().map(|far| far.split), view);
        self.keep_list(culling, instances, view)?;
        let KeptList { list, table, culling: kept, .. } = self.lists.last().expect("one was just kept");
        let mut frame = Frame {
            settled: kept.is_some(),
            camera: CameraUniforms::new(&view.lens, view.host_matrices, &culling, wind),
            tables: self.tables(table),
            draws: self.draws(list, view.pass, &settings, is_view && view.allows_prepass, far.is_some()),
            exact: true,
            wants_far_field: false,
            kept: None,
            far: None,
            windows: Vec::new(),
        };
        if is_view {
            self.drawn = list.drawn;
            frame.wants_far_field = self.far_field.note_frame(list, frame.settled);
        }
        if let Some(far) = far {
            frame.windows = self.far_windows(&far, instances, settings, wind, view)?;
            (frame.exact, frame.far) = (far.is_exact, Some(far.uniforms));
        }
        Ok(frame)
    }

    fn tables(&self, list: &Table) -> Tables {
        let [store_table, order_table] =
            self.store.tables.as_ref().map_or([0; 2], |tables| tables.each_ref().map(|it| it.texture.id));
        let asset_table = self.assets.table.as_ref().map_or(0, |table| table.texture.id);
        let plot_table = self.plots.table().map_or(store_table, |table| table.texture.id);
        Tables { store_table, order_table, asset_table, list_table: list.texture.id, plot_table }
    }

    /// Writes entries into a table that is no longer needed, or into a new one if that is too small.
    fn list_table(&self, reused: Option<Table>, entries: &[Entry]) -> Result<Table> {
        let count = entries.len() as u32;
        let table = match reused.filter(|table| table.capacity >= count) {
            Some(table) => table,
            None => Table::new(&self.device, count + count / 4)?,
        };
        table.write(0, bytemuck::cast_slice(entries)).map(|()| table)
    }

    /// Makes this camera's list the last, culling only if it is not already kept.
    fn keep_list(&mut self, culling: Culling, instances: &mut Instances, view: &View) -> Result<()> {
        self.lists.iter_mut().filter(|kept| kept.plots != self.plots.revision()).for_each(|kept| kept.culling = None);
        if let Some(index) = self.lists.iter().position(|kept| kept.culling == Some(culling)) {
            self.lists[index..].rotate_left(1);
            return Ok(());
        }
        let chosen =
            self.plots.choose(instances, &culling, (!view.pass.is_whole_view()).then_some(MAX_URGENT_PLOTS))?;
        let mut entries = Vec::new();
        let list =
            culling.list(self, &chosen.plots, self.skyline(&view.lens, 0.0, view).as_ref(), instances, &mut entries);
        // The last pass's table is spared, since a map draws its shade in the middle of the next pass.
        let stale = self.lists[..self.lists.len().saturating_sub(1)].iter().position(|kept| kept.culling.is_none());
        let reused =
            stale.or((self.lists.len() == KEPT_LISTS).then_some(0)).map(|index| self.lists.remove(index).table);
        let table = self.list_table(reused, &entries)?;
        self.lists.push(KeptList {
            culling: Some(culling).filter(|_| !chosen.is_pending),
            plots: self.plots.revision(),
            list,
            table,
        });
        Ok(())
    }
}
