//! From a scene to the plants in it, whether the scene is a glTF file or a host's object.
//!
//! [`select`] chooses nodes by name. [`Source::import`] then changes materials as asked, leaves out what is invisible,
//! recognises [`foliage`], gives [`advice`], [`split`]s the triangles into [`things`], and gives each its [`origin`].

mod advice;
mod floors;
mod foliage;
mod islands;
mod names;
mod neighbours;
mod options;
mod origin;
mod samples;
mod select;
mod source;
mod split;
mod things;

pub(super) use options::check_height;
pub use options::{ImportOptions, Origin, SplitBy, Up};
pub use select::select;
pub use source::{Node, Surface};

use super::report::{Warnings, listed, quoted};
use super::{AlphaMode, Bounds, Image, Model, Part, limits};
use crate::{Error, ErrorCode, Result};
use glam::Vec3;
use samples::PartSamples;
use select::label;
use split::Split;
use std::sync::Arc;
use things::Thing;

/// A flattened scene. Its indices and image references must hold.
pub struct Source {
    /// The file's, without its folders and its ending.
    pub name: String,
    pub nodes: Vec<Node>,
    pub surfaces: Vec<Surface>,
    pub images: Vec<Image>,
    pub warnings: Warnings,
}

impl Source {
    /// One model, or with `by` one for each thing. There is always at least one.
    pub fn import(
        self,
        options: ImportOptions,
        by: Option<SplitBy>,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Vec<Model>> {
        let (mut options, Self { name, nodes, mut surfaces, images, mut warnings }) = (options, self);
        surfaces.retain(|surface| !surface.runs.is_empty());
        surfaces.iter_mut().for_each(|surface| adjust(surface, &options, images.len()));
        let images: Vec<_> = images.into_iter().chain(std::mem::take(&mut options.images)).map(Arc::new).collect();
        if !options.everything {
            leave_out_invisible(&mut surfaces, &images, &nodes, &mut warnings);
        }

        let all_samples: Vec<_> = surfaces.iter().map(|surface| PartSamples::of(&surface.part, &images)).collect();
        foliage::recognise(&mut surfaces, &all_samples, &options);
        let among_leaves = surfaces.iter().any(|surface| surface.part.is_foliage());
        let advise = |(surface, samples)| advice::on_material(surface, &samples, among_leaves, &options);
        let advice: Vec<_> = surfaces.iter().zip(all_samples).map(advise).collect();

        let split = divide(&surfaces, &nodes, by, &mut warnings);
        limits::THINGS.check(split.count as u64)?;
        let mut things = things::distribute(surfaces, &split);
        things.retain(|thing| bounds(thing).is_some());
        if things.len() < split.count {
            warnings.add("Stray triangles that have shrunk to a point were left out.");
        }
        let tallest = things.iter().filter_map(bounds).map(|bounds| bounds.size().y).reduce(f32::max);
        let tallest = tallest.ok_or_else(Model::empty)?;
        let scale = options.height.map_or(1.0, |height| height / tallest);
        let widest = things.iter().filter_map(bounds).map(|bounds| bounds.width()).fold(0.0, f32::max);
        if options.height.is_some() && tallest <= 1e-6 * widest {
            return Err(Error::argument(
                "height",
                "cannot be reached, since the model is flat. If it lies down, set `up`",
            ));
        }

        let origin = if by.is_some() && options.origin == Origin::Auto { Origin::Base } else { options.origin };
        let (names, count) = (things::name(&things, &nodes, &name), things.len());
        let mut models = Vec::new();
        for (thing, (name, node_names)) in things.into_iter().zip(names) {
            let (bounds, mut warnings) = (bounds(&thing).expect("the others are gone"), warnings.clone());
            let (used, surfaces): (Vec<_>, Vec<_>) = thing.into_iter().unzip();
            used.iter().flat_map(|&surface| &advice[surface]).for_each(|advice| warnings.add(advice));
            warn_of_floors(&surfaces, &nodes, &mut warnings);
            if options.height.is_none() {
                origin::check_units(bounds, &mut warnings);
            }
            let (is_leaf, mut parts): (Vec<_>, Vec<_>) =
                surfaces.into_iter().map(|it| (foliage::is_leaf(&it), it.part)).unzip();
            let origin = origin::choose(&parts, bounds, origin, scale, &mut warnings);
            if !options.leaves {
                foliage::remove(&mut parts, &is_leaf, &mut warnings);
                if parts.is_empty() {
                    continue;
                }
            }
            let mut parts = merge_equal_materials(parts);
            origin::place(&mut parts, origin, scale);
            let images = used_images(&mut parts, &images);
            let model = Model::sharing(parts, images)?.prepared();
            models.push(Model { name, nodes: node_names, warnings: warnings.into_list(), ..model });
            progress(models.len() as f32 / count as f32);
        }
        if models.is_empty() {
            let message = "The model is all leaves, so `leaves: false` leaves nothing to draw. Leave the option out.";
            return Err(Error::new(ErrorCode::EmptyModel, message));
        }
        Ok(models)
    }
}

/// Applies the options that concern one surface at a time.
fn adjust(Surface { name, part, .. }: &mut Surface, options: &ImportOptions, first_image: usize) {
    options.changes_to(name).for_each(|changes| changes.apply(&mut part.material, first_image));
    if !options.vertex_colors {
        part.vertices.iter_mut().for_each(|vertex| vertex.color = [u16::MAX; 4]);
    }
    if options.up == Up::Z {
        let raised = |it: Vec3| Vec3::new(it.x, it.z, -it.y);
        for vertex in &mut part.vertices {
            (vertex.position, vertex.normal) = (raised(vertex.position), raised(vertex.normal));
        }
    }
}

/// Vertex alpha is not counted: where that hides everything, it is more likely a mistake than a helper.
fn leave_out_invisible(surfaces: &mut Vec<Surface>, images: &[Arc<Image>], nodes: &[Node], warnings: &mut Warnings) {
    let mut greatest_alphas = vec![None; images.len()];
    let mut is_invisible = |surface: &Surface| {
        let material = &surface.part.material;
        let least_shown = match material.alpha {
            AlphaMode::Opaque => return false,
            AlphaMode::Mask(cutoff) => cutoff,
            AlphaMode::Blend => 1.0 / 255.0,
        };
        let texel = material.base_color_texture.map_or(u8::MAX, |texture| {
            let alphas = images[texture.image].rgba.as_chunks::<4>().0.iter().map(|texel| texel[3]);
            *greatest_alphas[texture.image].get_or_insert_with(|| alphas.max().unwrap_or(0))
        });
        material.base_color.w * f32::from(texel) / 255.0 < least_shown
    };
    let (hidden, shown): (Vec<_>, Vec<_>) = std::mem::take(surfaces).into_iter().partition(&mut is_invisible);
    if !hidden.is_empty() && !shown.is_empty() {
        let names = listed(source::runs(&hidden).map(|(_, run)| label(nodes, &nodes[run.node])), 8);
        let names = names.map_or(String::new(), |names| format!(" of {names}"));
        warnings.add(format!("Invisible surfaces{names} were left out. Pass `everything: true` to keep them."));
    }
    *surfaces = if shown.is_empty() { hidden } else { shown };
}

/// Splits as asked. A pack that is to stay whole gets a warning instead.
fn divide(surfaces: &[Surface], nodes: &[Node], by: Option<SplitBy>, warnings: &mut Warnings) -> Split {
    if by == Some(SplitBy::Node) {
        return Split::by_node(surfaces, nodes);
    }
    let (split, shared_floors) = Split::by_position(surfaces, nodes, &floors::find(surfaces));
    if by.is_none() {
        if split.count > 1 {
            warnings.add(format!(
                "The model is {} separate things, which will be baked as one. Use `loadModels` for a model of each, \
                 or choose with `node`.",
                split.count
            ));
        }
        return Split::whole(surfaces);
    }
    if !shared_floors.is_empty() {
        let names = listed(shared_floors.iter().map(|&node| label(nodes, &nodes[node])), 8);
        let names = names.map_or(String::new(), |names| format!(", {names},"));
        warnings.add(format!("The flat ground that several things stand on{names} was left out."));
    }
    split
}

/// An impostor's tiles frame the whole model, so a wide sheet leaves the plant few of their texels.
fn warn_of_floors(surfaces: &[Surface], nodes: &[Node], warnings: &mut Warnings) {
    let floors = floors::find(surfaces);
    let standing = source::runs(surfaces).enumerate().filter(|(index, _)| floors.iter().all(|it| it.run != *index));
    let standing = standing.map(|(_, (surface, run))| surface.bounds(run));
    let Some(rest) = (!floors.is_empty()).then(|| standing.reduce(Bounds::union)).flatten() else { return };
    for floor in floors.iter().filter(|floor| floor.bounds.width() > 1.5 * rest.size().max_element()) {
        let name = label(nodes, &nodes[floor.node]);
        let subject = if name.is_empty() { "A node".into() } else { format!("The node {}", quoted(name)) };
        warnings.add(format!(
            "{subject} has a flat sheet, such as a shadow, {} times as wide as what stands on it. That leaves the rest \
             little of each view. Leave it out with `node`.",
            origin::rounded(floor.bounds.width() / rest.width().max(1e-30))
        ));
    }
}

/// `None` for a thing of no size.
fn bounds(thing: &Thing) -> Option<Bounds> {
    let runs = thing.iter().flat_map(|(_, surface)| surface.runs.iter().map(|run| surface.bounds(run)));
    runs.reduce(Bounds::union).filter(|bounds| bounds.radius() > 0.0)
}

/// Exporters often repeat one material for every object, and each part costs a draw.
fn merge_equal_materials(parts: Vec<Part>) -> Vec<Part> {
    let mut merged: Vec<Part> = Vec::new();
    for part in parts {
        match merged.iter_mut().find(|other| other.material == part.material) {
            Some(other) => {
                let first = other.vertices.len() as u32;
                other.indices.extend(part.indices.iter().map(|index| first + index));
                other.vertices.extend(part.vertices);
            }
            None => merged.push(part),
        }
    }
    merged.iter_mut().for_each(|part| part.vertices.shrink_to_fit());
    merged
}

/// The images that `parts` read, to which their references are renumbered.
fn used_images(parts: &mut [Part], all: &[Arc<Image>]) -> Vec<Arc<Image>> {
    let mut used = Vec::new();
    for texture in parts.iter_mut().flat_map(|part| part.material.textures_mut()).flatten() {
        texture.image = used.iter().position(|&image| image == texture.image).unwrap_or_else(|| {
            used.push(texture.image);
            used.len() - 1
        });
    }
    used.into_iter().map(|image| all[image].clone()).collect()
}
