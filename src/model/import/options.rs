//! What a caller may ask of an import.

use crate::model::report::{listed, quoted};
use crate::model::{Image, MaterialOptions};
use crate::{Error, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use tsify::Tsify;

/// The point of a model that goes where an instance is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The file's, unless that lies well outside the model's footprint. For the things of a pack, their bases.
    #[default]
    Auto,
    File,
    /// Under the stem.
    Base,
    /// The middle of its bounds.
    Center,
}

/// The file's axis that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Up {
    #[default]
    Y,
    Z,
}

/// How the things of a pack are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum SplitBy {
    /// By the clear gaps between them, seen from above.
    #[default]
    Position,
    /// One for each node below the exporter's wrappers.
    Node,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[tsify(hashmap_as_object)]
pub struct ImportOptions {
    /// If there are any, only the nodes with these names, and their descendants.
    pub node: Vec<String>,
    /// Keeps colliders, coarser levels of detail and invisible helpers.
    pub everything: bool,
    /// `'base'` is under the stem. `'auto'` keeps the file's origin unless that is clearly wrong, and in a pack is `'base'`.
    pub origin: Origin,
    /// Scales the model, or a pack's tallest thing, to this height in metres.
    pub height: Option<f32>,
    pub up: Up,
    /// `false` gives the same tree without its foliage, at the same size and on the same origin.
    pub leaves: bool,
    /// `false` for files that keep wind weights there.
    pub vertex_colors: bool,
    /// By a material's name. Those under `"*"` apply to every material, before its own.
    pub materials: BTreeMap<String, MaterialOptions>,
    /// What the textures in `materials` read.
    #[serde(skip)]
    pub images: Vec<Image>,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self {
            node: Vec::new(),
            everything: false,
            origin: Origin::Auto,
            height: None,
            up: Up::Y,
            leaves: true,
            vertex_colors: true,
            materials: BTreeMap::new(),
            images: Vec::new(),
        }
    }
}

const EVERY_MATERIAL: &str = "*";

pub(in crate::model) fn check_height(height: Option<f32>) -> Result<()> {
    match height.is_none_or(|height| (1e-6..=1e6).contains(&height)) {
        true => Ok(()),
        false => Err(Error::argument("height", "must be from 1e-6 to 1e6")),
    }
}

impl ImportOptions {
    /// Checks what does not depend on the file.
    pub fn check(&self) -> Result<()> {
        check_height(self.height)?;
        for changes in self.materials.values() {
            if !changes.is_finite() {
                return Err(Error::argument("materials", "must hold finite numbers"));
            }
            if changes.textures().iter().flatten().flatten().any(|texture| texture.image >= self.images.len()) {
                return Err(Error::argument("materials", "refers to an image that was not supplied"));
            }
        }
        self.images.iter().try_for_each(Image::check)
    }

    /// Checks that each material to be changed is among the `known` ones.
    pub(crate) fn check_material_names(&self, known: &[&str]) -> Result<()> {
        let Some(name) = self.materials.keys().find(|name| *name != EVERY_MATERIAL && !known.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let known = listed(known.iter().copied(), 100).map_or("None has a name".into(), |it| format!("It has {it}"));
        let rule =
            format_args!("names {}, a material that the model lacks. {known}, and \"*\" means all", quoted(name));
        Err(Error::argument("materials", rule))
    }

    /// The changes to a material, in the order in which they apply.
    pub(crate) fn changes_to<'a>(&'a self, material: &str) -> impl Iterator<Item = &'a MaterialOptions> + use<'a> {
        [self.materials.get(EVERY_MATERIAL), self.materials.get(material)].into_iter().flatten()
    }
}
