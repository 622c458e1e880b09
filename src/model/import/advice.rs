//! Warnings for the likely mistakes in a material. The model is still drawn as its file says.

use super::names;
use super::options::ImportOptions;
use super::samples::{PartSamples, Sample};
use super::source::Surface;
use crate::model::report::quoted;
use crate::model::{AlphaMode, MaterialOptions};
use glam::Vec3;

/// `among_leaves` says whether any surface of the scene is foliage.
pub fn on_material(
    surface: &Surface,
    samples: &PartSamples,
    among_leaves: bool,
    options: &ImportOptions,
) -> Vec<String> {
    let Surface { name, part, .. } = surface;
    let material = &part.material;
    let subject = if name.is_empty() { "A material".into() } else { format!("The material {}", quoted(name)) };
    let remedy = |change: &str| {
        format!("pass `materials: {{ {}: {{ {change} }} }}`", quoted(if name.is_empty() { "*" } else { name }))
    };
    // What the caller has chosen is no mistake of the file's.
    let is_chosen = |given: fn(&MaterialOptions) -> bool| options.changes_to(name).any(given);
    let is_opaque = material.alpha == AlphaMode::Opaque;
    let mut advice = Vec::new();

    if colors_are_data(surface, samples) {
        advice.push(format!(
            "{subject} is discoloured by its vertex colours, which look like wind weights. If they are, pass \
             `vertexColors: false`."
        ));
    }
    if !is_opaque && samples.has_holes() && alphas_are_data(surface, samples) {
        advice.push(format!(
            "{subject} is thinned by the alpha of its vertex colours, which looks like wind weights. If it is, pass \
             `vertexColors: false`."
        ));
    }
    // An alpha that holds smoothness or height is seldom quite empty in places and full in others.
    if is_opaque
        && samples.share(|it| it.texel.w < 0.02) > 0.1
        && samples.share(|it| it.texel.w > 0.9) > 0.01
        && !is_chosen(|it| it.alpha_mode.is_some())
    {
        let remedy = remedy("alphaMode: 'mask'");
        advice.push(format!("{subject} is opaque, but its texture has holes. To cut them out, {remedy}."));
    }
    // Beside real cut-outs, this is bark that shares their alpha mode.
    if !is_opaque
        && material.base_color_texture.is_some()
        && material.volume.transmission == 0.0
        && samples.share(|it| material.base_color.w * it.texel.w * it.vertex_color.w < 0.99) == 0.0
        && (!among_leaves || names::mentions_leaves(name))
        && !is_chosen(|it| it.alpha_mode.is_some())
    {
        advice.push(format!(
            "{subject} is meant to be cut out, but its texture has no alpha, so its cards are solid. Export the \
             texture as PNG with its alpha, or give it as `baseColorTexture` in `materials`."
        ));
    }
    let is_metal = match part.is_foliage() {
        true => samples.mean(|it| it.metallic) > 0.49,
        false => among_leaves && material.metallic == 1.0 && material.metal_rough_texture.is_none(),
    };
    if is_metal && !material.unlit && !is_chosen(|it| it.metallic.is_some()) {
        let remedy = remedy("metallic: 0");
        advice.push(format!(
            "{subject} is a metal, as glTF's are unless they give a `metallicFactor`. If it is part of a plant, {remedy}."
        ));
    }
    advice
}

/// Wind weights are ramps and phases, one to a channel. As colours they are black, a pure primary, or strong hues that
/// fight the material's own. Tints and baked shade are none of these, and on a grey material any colour is meant.
fn colors_are_data(surface: &Surface, samples: &PartSamples) -> bool {
    let own = |sample: &Sample| (sample.texel * sample.texel * surface.part.material.base_color).truncate();
    let is_strong = |color: Vec3, least: f32| color.min_element() < least * color.max_element();
    let clashes = |sample: &Sample| {
        let (own, color) = (own(sample), sample.vertex_color.truncate());
        let is_primary = color.element_sum() < 1.02 * color.max_element();
        color.max_element() < 0.004
            || is_strong(own, 0.7)
                && (is_primary || is_strong(color, 0.35) && color.max_position() != own.max_position())
    };
    let shows = |sample: &Sample| surface.part.material.alpha == AlphaMode::Opaque || sample.texel.w > 0.5;
    let has_own_color =
        surface.part.material.base_color_texture.is_some() || surface.part.material.base_color.truncate() != Vec3::ONE;
    has_own_color && samples.share(|it| shows(it) && clashes(it)) > 0.3 * samples.share(shows)
}

/// An even alpha is a choice of the artist's, unless it hides everything.
fn alphas_are_data(surface: &Surface, samples: &PartSamples) -> bool {
    let material = &surface.part.material;
    let mean = samples.mean(|it| it.vertex_color.w);
    let least_shown = if let AlphaMode::Mask(cutoff) = material.alpha { cutoff } else { 0.01 };
    mean < 0.8
        && (samples.mean(|it| (it.vertex_color.w - mean).abs()) > 0.03 || mean * material.base_color.w < least_shown)
}
