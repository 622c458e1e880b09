//! Keeps the instances' depth for each orthographic shadow map of a host's, and redraws only what [`ShadowMap`] says has changed.
//! A pass is then a few strips, or none, and one copy into the host's map.

use super::{
    Context, View,
    draws::{CameraUniforms, Frame, KeptUniforms, Window, is_reversed},
    gl::{Object, Table, TextureSpec},
    lists::Culling,
    plots::MAX_URGENT_PLOTS,
};
use crate::{
    Result,
    caches::{
        shadow_map::{self, Conditions, Refresh, SCROLL_MARGIN, ShadowMap},
        window::Rect,
    },
    rules::MAX_LEAN,
    scene::{Aabb, Cursor, Instances, Lens, Settings},
};
use glam::{DMat4, DVec2, DVec3, UVec2, Vec3, Vec3Swizzles, Vec4Swizzles};

/// A map with fewer texels is quick to draw, and its coarse texels would show the copy's rounding.
const MIN_TEXELS: u32 = 512 * 512;
const MIN_CASTERS: usize = 50;
const MAX_SIDE: u32 = 4096;
const MAX_MAPS: usize = 8;
/// A map is dropped once this many colour passes in a row have come without it.
const MAX_IDLE_FRAMES: u32 = 120;
/// How far the light's camera may move along its axis before a strip is redrawn, as a share of its depth range.
const MAX_DRIFT: f64 = 0.25;

struct KeptMap {
    plan: ShadowMap,
    /// It is made once two passes in a row suit the plan, so a light that keeps turning takes no memory.
    texture: Option<Object>,
    cursor: Cursor,
    /// What its casters were drawn with: the assets' revision and the settings.
    casters: (u32, Settings),
    idle_frames: u32,
}

#[derive(Default)]
pub struct Shadows {
    /// In the order of the host's passes, which is the same in every frame.
    maps: Vec<Option<KeptMap>>,
    passes: usize,
    /// The entries of the last pass's windows.
    table: Option<Table>,
}

impl Shadows {
    pub fn bytes(&self) -> u64 {
        let textures = self.maps.iter().flatten().filter_map(|map| map.texture.as_ref());
        textures.chain(self.table.iter().map(|table| &table.texture)).map(|texture| texture.bytes).sum()
    }

    /// Called for each colour pass.
    pub fn end_frame(&mut self) {
        self.passes = 0;
        for map in &mut self.maps {
            map.take_if(|map| {
                map.idle_frames += 1;
                map.idle_frames > MAX_IDLE_FRAMES
            });
        }
    }
}

/// The host's matrices for a window. Stored depths span the lens's depth range, and as much again on either side.
fn window_matrices(view: &View, window: &Lens, depth_offset: f64) -> [DMat4; 2] {
    let ([host_view, projection], lens) = (view.host_matrices, &view.lens);
    let depth = (projection * host_view * DMat4::from_translation(lens.eye)).row(2);
    let shift = lens.near + (depth_offset + lens.far - 2.0 * lens.near) / 3.0;
    let stored = (depth.xyz() / 3.0).extend(depth.w + depth.xyz().dot(lens.forward) * shift);
    let mut rows = window.clip_from_world.transpose();
    rows.z_axis = stored;
    [projection.inverse() * rows.transpose() * DMat4::from_translation(-window.eye), projection]
}

impl Context {
    /// The frame of a shadow pass that goes through a kept map, unless it is better drawn directly.
    pub(super) fn kept_shadow(
        &mut self,
        instances: &mut Instances,
        settings: Settings,
        wind: Vec3,
        viewer: DVec3,
        view: &View,
    ) -> Result<Option<Frame>> {
        let (lens, index) = (&view.lens, self.shadows.passes);
        let [width, height] = lens.size;
        if lens.perspective || width.max(height) > MAX_SIDE || width * height < MIN_TEXELS || index == MAX_MAPS {
            return Ok(None);
        }
        // With few casters, or none in sight, the copy would cost more than it saves.
        let culling = Culling::new(lens, settings, 0.0, viewer, true);
        let is_seen = |it: Aabb| culling.see_ground([it.min, it.max], 0.0, f64::INFINITY).is_some();
        if instances.covers().is_empty() && (instances.len() < MIN_CASTERS || !instances.bounds().is_some_and(is_seen))
        {
            self.shadows.passes += 1;
            return Ok(None);
        }
        let (size, range) = (lens.size.map(|side| side + SCROLL_MARGIN), lens.far - lens.near);
        let (spec, casters) = (TextureSpec::new("DEPTH_COMPONENT32F", size), (self.assets.revision, settings));
        let has_room = self.shadows.bytes() + spec.bytes() < self.spare_bytes / 2;
        let empty = || ShadowMap::new(lens, size, MAX_DRIFT * range);
        self.shadows.passes += 1;
        self.shadows.maps.resize_with(self.shadows.maps.len().max(index + 1), || None);
        let cursor = instances.journal().cursor();
        let known =
            self.shadows.maps[index].take().filter(|map| map.plan.suits(lens) && (has_room || map.texture.is_some()));
        let Some(mut map) = known else {
            self.shadows.maps[index] = Some(KeptMap { plan: empty(), texture: None, cursor, casters, idle_frames: 0 });
            return Ok(None);
        };
        if map.texture.is_none() || map.casters != casters || map.plan.placement(lens).depth_offset.abs() > 0.9 * range
        {
            map.plan = empty();
        }
        // Where there is no memory for it, the pass is drawn directly.
        let Some(texture) = map.texture.take().or_else(|| self.device.texture(&spec).ok()) else { return Ok(None) };

        let mut now = Conditions { wind, seconds: wind.z.into(), focus: viewer, ..Conditions::default() };
        for (_, cover) in instances.covers() {
            now.lean = now.lean.max(f64::from(MAX_LEAN * instances.cover_extent(cover)[1]));
            now.min_reach = cover.reach().map(|reach| reach.min(now.min_reach.unwrap_or(reach))).or(now.min_reach);
        }
        for (asset, resident) in (0..).zip(&self.assets.residents).filter(|_| wind.xy() != glam::Vec2::ZERO) {
            let size = resident.as_ref().map_or(0.0, |it| 2.0 * it.impostor.bounds.radius() * it.impostor.sway);
            now.lean = now.lean.max(f64::from(MAX_LEAN * size * instances.max_scale_of(asset)));
        }
        let changes: Vec<_> = instances.journal().since(map.cursor).collect();
        let (mut windows, mut entries, mut settled) = (Vec::new(), Vec::new(), true);
        for shadow_map::Window { lens: whole, origin, depth_offset } in
            map.plan.update(lens, &changes, &now, Refresh::Stalest)
        {
            // A window that wraps round is drawn in up to four pieces.
            for wraps in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
                let corner = UVec2::from(origin).as_i64vec2() - (wraps * UVec2::from(size)).as_i64vec2();
                let piece = Rect::of_size(whole.size).intersection(Rect::of_size(size).shifted(-corner));
                if piece.is_empty() {
                    continue;
                }
                let (lens, [x, y]) = (whole.window(piece), (corner + piece.min).as_uvec2().into());
                let culling = Culling::new(&lens, settings, wind.xy().length(), viewer, true);
                let chosen = self.plots.choose(instances, &culling, Some(MAX_URGENT_PLOTS))?;
                let list = culling.list(self, &chosen.plots, None, instances, &mut entries);
                settled &= !chosen.is_pending;
                windows.push(Window {
                    viewport: [x, size[1] - y - lens.size[1], lens.size[0], lens.size[1]],
                    slice: 0,
                    list_table: 0,
                    camera: CameraUniforms::new(&lens, window_matrices(view, &lens, depth_offset), &culling, wind),
                    draws: self.draws(&list, view.pass, &settings, false, false),
                });
            }
        }
        let table = self.shadows.table.take();
        let table = self.list_table(table, &entries)?;
        windows.iter_mut().for_each(|window| window.list_table = table.texture.id);

        let (placement, middle) = (map.plan.placement(lens), lens.near + 0.5 * range);
        let nearest = lens.near - range - placement.depth_offset - middle;
        let [across, down, corner] = [0, 1, 2].map(|axis| lens.ray_origin.col(axis));
        let corner = (corner + lens.ray_direction.z_axis * middle).extend(1.0);
        let kept = KeptUniforms {
            kept_world_from_pixel: DMat4::from_cols(across.extend(0.0), down.extend(0.0), glam::DVec4::ZERO, corner),
            kept_origin: placement.origin,
            kept_metres: match is_reversed(lens, view.host_matrices) {
                true => DVec2::new(-3.0 * range, nearest + 3.0 * range),
                false => DVec2::new(3.0 * range, nearest),
            },
            kept_map: texture.id,
        };
        let frame = Frame {
            camera: CameraUniforms::new(lens, view.host_matrices, &culling, wind),
            tables: self.tables(&table),
            draws: vec![self.shadow_copy()],
            settled,
            exact: true,
            wants_far_field: false,
            kept: Some(kept),
            far: None,
            windows,
        };
        let plan = if settled { map.plan } else { empty() };
        self.shadows.maps[index] = Some(KeptMap { plan, texture: Some(texture), cursor, casters, idle_frames: 0 });
        self.shadows.table = Some(table);
        Ok(Some(frame))
    }
}
