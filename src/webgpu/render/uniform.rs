//! Fills the block that a frame writes. `shaders/shared/frame.wgsl` describes its fields.

use super::{Pipeline, Representation, Scene, Shading, Shot, ground::grid_reach, lists::ListSpec};
use crate::{
    scene::{Aabb, Lens},
    webgpu::device::shaders::{Frame, cull, meshes},
};
use glam::{DMat3, DVec3};

/// How far apart a frame's blocks lie in their buffer.
pub const STRIDE: u64 = size_of::<Frame>() as u64;

fn columns(matrix: DMat3) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|column| matrix.col(column).as_vec3().extend(0.0).into())
}

/// Bounds on both the depth and the distance of everything in view.
fn sort_range(lens: &Lens, bounds: Option<Aabb>) -> [f32; 2] {
    let Some(bounds) = bounds else { return [0.0, 1.0] };
    let (center, half_size) = (bounds.center() - lens.eye, 0.5 * bounds.size());
    let (depth, reach) = (center.dot(lens.forward), half_size.dot(lens.forward.abs()));
    let nearest = (depth - reach).max(lens.near);
    let farthest = if lens.perspective { (center.abs() + half_size).length() } else { (depth + reach).min(lens.far) };
    [nearest as f32, farthest.max(nearest + 1e-3 * (1.0 + nearest.abs())) as f32]
}

/// The block for impostors alone, with no shadows. `focus` is the eye of the view that it is for.
pub fn frame_block(scene: &Scene, shot: &Shot, lens: &Lens, focus: DVec3, lists: &ListSpec) -> Frame {
    let Shot { environment, lighting, settings, .. } = shot;
    let wind = environment.wind_at(shot.seconds);
    let eye_high = lens.eye.as_vec3();
    let ground = scene.ground.as_ref();
    Frame {
        clip_from_world: lens.clip_from_world.as_mat4().to_cols_array_2d(),
        ray_origin: columns(lens.ray_origin),
        ray_direction: columns(lens.ray_direction),
        eye_high: eye_high.into(),
        eye_low: (lens.eye - eye_high.as_dvec3()).as_vec3().into(),
        near: lens.near as f32,
        far: lens.far as f32,
        forward: lens.forward.as_vec3().into(),
        perspective: lens.perspective.into(),
        host_depth: lens.host_depth.as_vec4().into(),
        size: lens.size,
        pixel_width: lens.pixel_width().as_vec2().into(),
        sort_range: sort_range(lens, shot.instances.bounds_seen_from(focus)),
        chunk_count: scene.store.ready_chunks(shot.instances),
        first_derived: scene.drawn_covers(shot.settings).map_or(u32::MAX, |_| scene.store.capacity()),
        focus: (focus - lens.eye).as_vec3().into(),
        card_capacity: lists.card_capacity(),
        splat_pixels: settings.splat_pixels,
        splat_shift: lists.splat_shift(),
        meshes: cull::MESHES_NEVER,
        mesh_switch: settings.mesh_switch,
        impostors: 1,
        shading: match settings.shading {
            Shading::Lit => 0,
            Shading::Albedo => meshes::SHADE_ALBEDO,
            Shading::Classes => meshes::SHADE_CLASSES,
        },
        handedness: if lens.mirrored { -1.0 } else { 1.0 },
        sun_direction: lighting.sun_direction.into(),
        sun_color: lighting.sun_color.into(),
        exposure: environment.exposure,
        tone_mapping: environment.tone_mapping.into(),
        irradiance: lighting.sky.irradiance().map(|term| term.extend(0.0).into()),
        haze: [environment.haze * 1e-3, 1.0 / environment.haze_height],
        wind: wind.truncate().into(),
        seconds: wind.z,
        marker_pixels: scene.tables.marker_pixels,
        ground_size: ground.map_or([0.0; 2], |ground| ground.size.into()),
        ground_center: ground.map_or([0.0; 2], |ground| ground.center.into()),
        ground_mirrored: ground.is_some_and(|ground| ground.is_mirrored).into(),
        ground_colored: ground.is_some_and(|ground| ground.color.is_some()).into(),
        ground_cell: ground.map_or(0.0, |ground| ground.cell),
        ground_reach: grid_reach(lens),
        ground_range: ground.map_or([0.0; 2], |ground| ground.range),
        ..Default::default()
    }
}

/// Lets near instances be meshes, as the settings say.
pub fn allow_meshes(block: &mut Frame, scene: &Scene, shot: &Shot) {
    block.room_for_meshes = scene.mesh_lists.holds_wanted.into();
    match shot.settings.representation {
        Representation::Impostor => {}
        Representation::Auto => {
            block.meshes = cull::MESHES_NEAR;
            block.splat_pixels = block.splat_pixels.min(scene.tables.smallest_switch * block.mesh_switch);
        }
        Representation::Mesh => {
            block.meshes = cull::MESHES_ALWAYS;
            block.impostors = (!scene.mesh_lists.holds_all).into();
        }
    }
    if shot.settings.pipeline == Pipeline::Plain {
        block.impostors = 0;
    }
}
