//! Turns a camera's list into the draws of one pass, and the uniforms of `shaders/webgl/uniforms.wgsl`.

use super::{
    Context,
    far_field::FarUniforms,
    lists::{Culling, List},
    mesh::Drawable,
};
use crate::{
    rules::*,
    scene::{Lens, Representation, Settings},
};
use glam::{DMat3, DMat4, DVec2, DVec3, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Without MSAA, a pixel with at least this much coverage is drawn opaque, and the rest are blended afterwards.
const OPAQUE_COVERAGE: f32 = 0.75;
/// A pick, and a host's depth or normal pass, take the pixels with at least this much.
const VISIBLE_COVERAGE: f32 = 0.25;
/// A selection's outline surrounds those with at least this much.
const OUTLINED_COVERAGE: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pass {
    Color,
    /// Colour, with MSAA.
    Multisampled,
    /// One of the host's that cannot blend, such as depth or normals.
    Solid,
    Shadow,
    /// A shadow map whose material is Birnam's own, so that its depth can be kept.
    KeptShadow,
    Pick,
    /// The map layer's, which darkens the ground under every instance.
    Shade,
}

impl Pass {
    pub fn is_color(self) -> bool {
        matches!(self, Self::Color | Self::Multisampled)
    }

    /// Whether it shows all that a viewer sees, unlike a shadow map or a pick.
    pub fn is_whole_view(self) -> bool {
        !self.is_shadow() && self != Self::Pick
    }

    pub fn is_shadow(self) -> bool {
        matches!(self, Self::Shadow | Self::KeptShadow)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    pub camera: CameraUniforms,
    pub tables: Tables,
    pub draws: Vec<Draw>,
    /// False while another frame from this camera would show more of a cover.
    pub settled: bool,
    /// False while the far field is reprojected from elsewhere, or is being replaced.
    pub exact: bool,
    /// Whether the far-field cache would pay, if the host could draw it.
    pub wants_far_field: bool,
    /// A kept shadow map, or the far-field cache. Its windows are cleared and drawn first, and then `draws` reads it.
    pub kept: Option<KeptUniforms>,
    pub far: Option<FarUniforms>,
    pub windows: Vec<Window>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// As WebGL gives one.
    pub viewport: [u32; 4],
    /// Of the far field's textures.
    pub slice: u32,
    pub list_table: u32,
    pub camera: CameraUniforms,
    pub draws: Vec<Draw>,
}

/// Of `shaders/webgl/shadow_map.wgsl`.
#[derive(Serialize)]
pub struct KeptUniforms {
    pub kept_world_from_pixel: DMat4,
    pub kept_origin: DVec2,
    pub kept_metres: DVec2,
    pub kept_map: u32,
}

/// Whether the host's depth value falls with distance.
pub fn is_reversed(lens: &Lens, [view, projection]: [DMat4; 2]) -> bool {
    let depth_at = |metres: f64| (projection * view).project_point3(lens.eye + lens.forward * (lens.near + metres)).z;
    depth_at(lens.near.abs() + 1.0) < depth_at(0.0)
}

#[derive(Serialize)]
pub struct Tables {
    pub store_table: u32,
    pub order_table: u32,
    pub asset_table: u32,
    pub list_table: u32,
    pub plot_table: u32,
}

#[derive(Serialize)]
pub struct CameraUniforms {
    view_from_world: DMat4,
    view_from_normal: DMat4,
    clip_from_world: DMat4,
    eye: DVec3,
    wrapped_eye: DVec3,
    viewer: DVec3,
    forward: DVec3,
    sight: DVec3,
    up: DVec3,
    near: f64,
    pixel_width: DVec2,
    size: [u32; 2],
    depth_shift: f32,
    handedness: f32,
    wind: Vec3,
    meshes: u32,
    mesh_switch: f32,
    casting: u32,
    split: Vec4,
    split_pixel_width: f32,
    split_side: f32,
}

impl CameraUniforms {
    /// `view` and `projection` are the host's own.
    pub fn new(lens: &Lens, [view, projection]: [DMat4; 2], culling: &Culling, wind: Vec3) -> Self {
        let Culling { settings, viewer, split, .. } = *culling;
        let view_from_world = view * DMat4::from_translation(lens.eye);
        Self {
            view_from_world,
            view_from_normal: DMat4::from_mat3(DMat3::from_mat4(view).inverse().transpose()),
            clip_from_world: projection * view_from_world,
            eye: lens.eye,
            wrapped_eye: lens.eye - 1024.0 * (lens.eye / 1024.0).floor(),
            viewer: viewer - lens.eye,
            forward: lens.forward,
            sight: if lens.perspective { lens.forward } else { lens.ray_direction.z_axis },
            up: -(lens.ray_origin + lens.ray_direction).y_axis.normalize(),
            near: lens.near,
            pixel_width: lens.pixel_width(),
            size: lens.size,
            depth_shift: if is_reversed(lens, [view, projection]) { 0.0 } else { 0.5 },
            handedness: if lens.mirrored { -1.0 } else { 1.0 },
            wind,
            meshes: match settings.representation {
                Representation::Impostor => MESHES_NEVER,
                Representation::Auto => MESHES_NEAR,
                Representation::Mesh => MESHES_ALWAYS,
            },
            mesh_switch: settings.mesh_switch,
            casting: culling.is_shadow.into(),
            split: split.map_or(Vec4::ZERO, |it| (it.center - lens.eye).as_vec3().extend(it.radius)),
            split_pixel_width: split.map_or(0.0, |it| it.pixel_width),
            split_side: split.map_or(0.0, |it| if it.is_far { 1.0 } else { -1.0 }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Blend {
    None,
    /// Alpha to coverage, which must not also make the target see-through.
    Samples,
    Over,
}

/// One instanced, indexed draw, with both faces, and a depth test that passes nearer and equal values.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Draw {
    pub drawable: u32,
    /// A program to use in place of the drawable's own. One whose name ends in `_prepass` writes no colour.
    pub variant: Option<&'static str>,
    pub indices: Range<u32>,
    pub instances: u32,
    pub blend: Blend,
    pub writes_depth: bool,
    /// The depth test passes only the samples that its prepass has won.
    pub equal_depth: bool,
    pub uniforms: DrawUniforms,
    /// For cards: the sRGB pages and the linear ones.
    pub planes: Vec<u32>,
}

#[derive(Serialize)]
pub struct DrawUniforms {
    first: u32,
    count: u32,
    copies: u32,
    stride: u32,
    has_relief: u32,
    coverage: u32,
    cutoff: f32,
    selection: u32,
    compressed: u32,
    texel_size: [f32; 2],
}

/// A draw's `coverage`, `cutoff` and `selection`.
type Style = (u32, f32, u32);

fn draw(drawable: &Drawable, lod: u8, run: &Range<u32>, (coverage, cutoff, selection): Style) -> Draw {
    let (count, copies) = (run.len() as u32, if selection == DRAW_OUTLINE { OUTLINE_SHIFTS } else { 1 });
    Draw {
        drawable: drawable.object.id,
        variant: None,
        indices: drawable.lods[usize::from(lod)].clone(),
        instances: count * copies,
        blend: match coverage {
            COVERAGE_SAMPLES => Blend::Samples,
            COVERAGE_FRINGE | COVERAGE_BLENDED => Blend::Over,
            _ => Blend::None,
        },
        writes_depth: !matches!(coverage, COVERAGE_KNOWN | COVERAGE_FRINGE | COVERAGE_BLENDED)
            && selection != DRAW_OUTLINE,
        equal_depth: coverage == COVERAGE_KNOWN,
        uniforms: DrawUniforms {
            first: run.start,
            count,
            copies,
            stride: 1,
            has_relief: 0,
            coverage,
            cutoff,
            selection,
            compressed: 0,
            texel_size: [0.0; 2],
        },
        planes: Vec::new(),
    }
}

impl Context {
    pub(super) fn shadow_copy(&self) -> Draw {
        Draw { indices: 0..3, ..draw(&self.shadow_map, 0, &(0..1), (COVERAGE_DITHER, 0.0, DRAW_ALL)) }
    }

    fn splat_draws(&self, list: &List, style: Style) -> [Draw; 2] {
        [(0, 1), (1, 4)].map(|(run, stride)| {
            let mut splats = draw(&self.splats, 0, &list.splats[run], style);
            (splats.indices.end, splats.uniforms.stride) = (splats.indices.end / stride, stride);
            splats
        })
    }

    /// Every mesh is among the cards too.
    fn shade_draws(&self, list: &List) -> Vec<Draw> {
        let style = (COVERAGE_BLENDED, 0.0, DRAW_ALL);
        let [whole, thinned] = self.splat_draws(list, style);
        // One slot's grid is stretched over a whole chunk.
        let mut woods = draw(&self.cards, 1, &list.woods, style);
        woods.indices.end = woods.indices.start + woods.indices.len() as u32 / CHUNK_SIZE;
        let cards = draw(&self.cards, 0, &(list.cards.start..list.small_cards.end), style);
        let mut draws = vec![woods, thinned, whole, cards];
        for (draw, program) in draws.iter_mut().zip(["wood_shade", "splat_shade", "splat_shade", "card_shade"]) {
            draw.variant = Some(program);
        }
        draws.retain(|draw| draw.instances > 0);
        draws
    }

    /// Nearer classes go first, since they hide much of the others.
    ///
    /// Leaves and near cards overlap many times over, and some GPUs have no early depth test for a shader that both discards and writes
    /// depth. So with `has_prepass` their depth is drawn first, without lighting, and then each sample is lit once.
    pub(super) fn draws(
        &self,
        list: &List,
        pass: Pass,
        settings: &Settings,
        has_prepass: bool,
        has_far_field: bool,
    ) -> Vec<Draw> {
        let (mut draws, dither) = (Vec::new(), (COVERAGE_DITHER, 0.0, DRAW_ALL));
        let add_cards = |draws: &mut Vec<Draw>, drawable, lod, run: &Range<u32>, style, variant| {
            for (compressed, pages) in (0..).zip(&self.assets.pages).filter(|(_, pages)| !pages.textures.is_empty()) {
                let mut draw = Draw { variant, ..draw(drawable, lod, run, style) };
                (draw.uniforms.compressed, draw.uniforms.has_relief) = (compressed, lod.into());
                draw.uniforms.texel_size = [PAGE_SIZE, pages.page_height()].map(|side| 1.0 / side as f32);
                draw.planes = pages.textures.iter().map(|plane| plane.id).collect();
                draws.push(draw);
            }
        };
        let add_near_cards = |draws: &mut Vec<Draw>, style: Style, variant| {
            let middle = list.cards.start + list.with_relief;
            let mut runs = [(1, list.cards.start..middle), (0, middle..list.cards.end)];
            if style.0 >= COVERAGE_FRINGE {
                runs.reverse();
            }
            runs.iter().for_each(|(lod, run)| add_cards(draws, &self.cards, *lod, run, style, variant));
        };
        let parts = list.meshes.iter().flat_map(|(key, run)| {
            let mesh = self.assets.get(key.asset).and_then(|asset| asset.mesh.as_ref());
            mesh.into_iter().flat_map(|mesh| &mesh.parts).map(move |part| (part, key, run))
        });

        let opaque = |cutoff| (COVERAGE_CUTOFF, cutoff, DRAW_ALL);
        let has_fringe = pass == Pass::Color && settings.antialias;
        let style = match pass {
            Pass::Color if has_fringe => opaque(OPAQUE_COVERAGE),
            Pass::Color | Pass::Shadow | Pass::KeptShadow => dither,
            Pass::Multisampled => (COVERAGE_SAMPLES, 0.0, DRAW_ALL),
            Pass::Solid | Pass::Pick => opaque(VISIBLE_COVERAGE),
            Pass::Shade => return self.shade_draws(list),
        };
        // Each leaf has a threshold of its own, so a dither shows no pattern on it, and keeps distant leaves' coverage.
        let part_style = |part: &Drawable| {
            if part.blends || matches!(pass, Pass::Multisampled | Pass::Pick) { style } else { dither }
        };
        let (mut lit, known) = (Vec::new(), (COVERAGE_KNOWN, 0.0, DRAW_ALL));
        for (part, key, run) in parts.clone() {
            let variant = (has_prepass && part.is_cut_out).then_some("meshes_prepass");
            draws.push(Draw { variant, ..draw(part, key.lod, run, part_style(part)) });
            lit.extend(variant.map(|_| draw(part, key.lod, run, known)));
        }
        add_cards(&mut draws, &self.solids, 0, &list.solids, style, None);
        add_near_cards(&mut draws, style, has_prepass.then_some("cards_prepass"));
        draws.append(&mut lit);
        if has_prepass && !has_fringe {
            add_near_cards(&mut draws, known, None);
        }
        for (run, variant) in [(&list.far_cards, None), (&list.small_cards, pass.is_color().then_some("small_cards"))] {
            add_cards(&mut draws, &self.cards, 0, run, if has_fringe { dither } else { style }, variant);
        }
        draws.extend(self.splat_draws(list, dither));
        let mut quartered = draw(&self.splats, 0, &list.quartered, dither);
        (quartered.instances, quartered.uniforms.copies) = (4 * quartered.instances, 4);
        draws.push(quartered);
        if has_far_field {
            let style = if has_fringe { (COVERAGE_FRINGE, 1.0, DRAW_ALL) } else { style };
            draws.push(Draw { indices: 0..6, writes_depth: true, ..draw(&self.far_quad, 0, &(0..1), style) });
        }
        if has_fringe {
            let fringe = (COVERAGE_FRINGE, OPAQUE_COVERAGE, DRAW_ALL);
            let blended = (COVERAGE_BLENDED, OPAQUE_COVERAGE, DRAW_ALL);
            add_near_cards(&mut draws, if has_prepass { blended } else { fringe }, None);
            add_cards(&mut draws, &self.solids, 0, &list.solids, fringe, None);
            draws.extend(
                parts.clone().filter(|(part, ..)| part.blends).map(|(part, key, run)| draw(part, key.lod, run, fringe)),
            );
        }
        if pass.is_color() {
            // The shifted copies also cover parts of the instance itself, so it is drawn again over them.
            for style in [DRAW_OUTLINE, DRAW_SELECTED].map(|selection| (COVERAGE_CUTOFF, OUTLINED_COVERAGE, selection))
            {
                draws.extend(
                    parts
                        .clone()
                        .filter(|(_, key, _)| key.selected)
                        .map(|(part, key, run)| draw(part, key.lod, run, style)),
                );
                if !list.solids.is_empty() {
                    add_cards(&mut draws, &self.solids, 0, &list.selected_cards, style, None);
                }
                add_cards(&mut draws, &self.cards, (list.with_relief > 0).into(), &list.selected_cards, style, None);
            }
        }
        draws.retain(|draw| draw.instances > 0);
        draws
    }
}
