//! Fills the uniform of one run of the passes. `shaders/shared/frame.wgsl` describes its fields.

use super::{Destination, FrameInput, GpuScene, Output, Representation, Shading, ground::grid_reach};
use crate::webgpu::passes::Pass;
use crate::{
    scene::{Aabb, Lens, SkyKind},
    webgpu::device::shaders::{Frame, cull, resolve_color},
};
use glam::{DMat3, DVec3};

pub fn columns(matrix: DMat3) -> [[f32; 4]; 3] {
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

/// The uniform without shadows, TAA or a split. `focus` is where covers measure their reach from.
pub fn frame_uniform(scene: &GpuScene, input: &FrameInput, pass: &Pass, lens: &Lens, focus: DVec3) -> Frame {
    let (config, has_meshes) = (pass.frame, pass.frame.scene.mesh_draws > 0);
    let meshes = match input.settings.representation {
        _ if !has_meshes => cull::MESHES_NEVER,
        Representation::Mesh => cull::MESHES_ALWAYS,
        _ => cull::MESHES_NEAR,
    };
    // A chunk of splats is never searched for meshes.
    let max_splat_pixels =
        if meshes == cull::MESHES_NEAR { scene.tables.smallest_switch * input.settings.mesh_switch } else { f32::MAX };
    let FrameInput { environment, lighting, settings, .. } = input;
    let wind = environment.wind_at(input.seconds);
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
        sort_range: sort_range(lens, input.instances.bounds_seen_from(focus)),
        chunk_count: scene.store.ready_chunks(input.instances),
        first_derived: config.scene.covers.map_or(u32::MAX, |_| scene.store.capacity()),
        focus: (focus - lens.eye).as_vec3().into(),
        card_capacity: pass.card_capacity(),
        splat_pixels: settings.splat_pixels.min(max_splat_pixels),
        band: pass.bands().next().unwrap_or_default(),
        target_scale: [0, 1].map(|axis| config.size[axis] as f32 / config.target_size[axis] as f32),
        meshes,
        room_for_meshes: scene.mesh_lists.holds_wanted.into(),
        mesh_switch: settings.mesh_switch,
        impostors: config.impostors.into(),
        summary_stamp: scene.revision as u32 + 1,
        min_cached_pixels: scene.sizes.min_cached_pixels,
        lod_rect: [-1.0, 1.0, -1.0, 1.0],
        has_near: 1,
        has_raster_color: (has_meshes || config.plain).into(),
        finds_edges: (settings.antialias && has_meshes).into(),
        finds_shadow_offsets: matches!(config.destination, Destination::Layer(_)).into(),
        outline: (input.instances.selected_count() > 0).into(),
        show_sky: (environment.show_sky && environment.sky != SkyKind::None).into(),
        shading: match settings.shading {
            Shading::Lit => 0,
            Shading::Albedo => resolve_color::SHADE_ALBEDO,
            Shading::Classes => resolve_color::SHADE_CLASSES,
        },
        handedness: if lens.mirrored { -1.0 } else { 1.0 },
        sun_direction: lighting.sun_direction.into(),
        sun_color: lighting.sun_color.into(),
        exposure: environment.exposure,
        tone_mapping: environment.tone_mapping.into(),
        irradiance: lighting.sky.irradiance().map(|term| term.extend(0.0).into()),
        log2_sky_width: (lighting.sky.levels()[0].width as f32).log2(),
        is_shadow_map: (config.output == Output::Depth).into(),
        haze: [
            if config.output == Output::Color { environment.haze * 1e-3 } else { 0.0 },
            1.0 / environment.haze_height,
        ],
        wind: wind.truncate().into(),
        seconds: wind.z,
        marker_pixels: scene.tables.marker_pixels,
        ground_size: ground.map_or([0.0; 2], |ground| ground.size.as_vec2().into()),
        ground_center: ground.map_or([0.0; 2], |ground| ground.center.as_vec2().into()),
        ground_eye: ground.map_or([0.0; 4], |ground| ground.eye_in_ground_space(lens.eye)),
        ground_mirrored: ground.is_some_and(|ground| ground.is_mirrored).into(),
        ground_colored: ground.is_some_and(|ground| ground.color.is_some()).into(),
        ground_cell: ground.map_or(0.0, |ground| ground.cell),
        ground_reach: grid_reach(lens),
        ground_range: ground.map_or([0.0; 2], |ground| ground.range),
        ..Default::default()
    }
}
