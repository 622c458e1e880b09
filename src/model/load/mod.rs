//! glTF 2.0 to [`Model`], with no I/O of its own.
//!
//! [`Loader::open`] finds the model among the supplied files and lists what its scene draws, which is where the
//! limits on counts are checked. The caller then fetches whatever [`Loader::missing`] names, by its own rules on
//! where a model may reach, and [`Loader::finish`] or [`Loader::split`] decodes.

mod accessor;
mod buffers;
#[cfg(feature = "codecs")]
mod codecs;
#[cfg(not(feature = "codecs"))]
#[path = "no_codecs.rs"]
mod codecs;
mod container;
mod draco;
mod encoded;
mod extensions;
mod file;
mod files;
mod flatten;
#[cfg(any(feature = "cli", not(target_arch = "wasm32")))]
mod folder;
mod images;
mod materials;
pub(crate) mod png_jpeg;
mod pose;
mod primitive;
mod resample;
mod scene;
pub mod scene_graph;
mod schema;
mod slice;
mod slots;
mod spec_gloss;
#[cfg(feature = "codecs")]
mod unzip;
mod uri;

pub(crate) use container::check_not_placeholder;
pub use file::File;
#[cfg(any(feature = "cli", not(target_arch = "wasm32")))]
pub use folder::load_path;

use super::import::{ImportOptions, Source, SplitBy};
use super::{Model, limits, report};
use crate::Result;
use buffers::{Buffers, Resources};
use files::Files;
use report::Warnings;
use scene::Scene;
use schema::Root;

/// Loads a `.glb`, a `.gltf` with everything embedded, or a `.zip` that holds a model and its files.
pub fn load_bytes(bytes: impl Into<Vec<u8>>) -> Result<Model> {
    Loader::open(vec![File::new("", bytes.into())])?.finish(&mut |_| ())
}

/// A model whose description has been read, and whose geometry and images have not.
pub struct Loader {
    name: String,
    options: ImportOptions,
    root: Root,
    scene: Scene,
    resources: Resources,
    missing: Vec<String>,
    warnings: Warnings,
}

impl Loader {
    /// Finds the model among `files`, looking inside zips, and reads those of the others that it needs.
    pub fn open(files: Vec<File>) -> Result<Self> {
        Self::open_with(files, ImportOptions::default())
    }

    /// As [`open`](Self::open). The files of nodes that the options leave out are not needed.
    pub fn open_with(files: Vec<File>, options: ImportOptions) -> Result<Self> {
        options.check()?;
        let mut warnings = Warnings::default();
        let (mut files, name, bytes) = Files::find_model(files, &mut warnings)?;
        let (mut root, binary_chunk) = container::parse(&name, bytes)?;
        extensions::check(&root, &mut warnings)?;
        options.check_material_names(&root.materials.iter().map(|it| it.name()).collect::<Vec<_>>())?;
        root.materials.iter_mut().for_each(|material| materials::note_overrides(material, &options));
        let scene = Scene::list(&root, &options, &mut warnings)?;

        let mut resources = Resources::new(binary_chunk);
        let mut missing = Vec::new();
        for uri in buffers::external_uris(&root, &scene)? {
            match files.read_uri(uri)? {
                Some(bytes) => resources.insert(uri, bytes)?,
                None => missing.push(uri.to_owned()),
            }
        }
        let name = name.rsplit('/').next().unwrap_or_default();
        let name = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        Ok(Self { name, options, root, scene, resources, missing, warnings })
    }

    /// The URIs that the model needs and no supplied file answers, as it spells them. They are untrusted.
    pub fn missing(&self) -> &[String] {
        &self.missing
    }

    /// Gives the contents of one of the [`missing`](Self::missing) URIs.
    pub fn supply(&mut self, uri: &str, bytes: Vec<u8>) -> Result<()> {
        self.resources.insert(uri, bytes.into())?;
        self.missing.retain(|missing| missing != uri);
        Ok(())
    }

    /// Decodes the model, reporting the share that is done.
    ///
    /// Without the `codecs` feature, a file that needs it fails with [`NeedsCodecs`](crate::ErrorCode::NeedsCodecs).
    pub fn finish(self, progress: &mut dyn FnMut(f32)) -> Result<Model> {
        Ok(self.import(None, progress)?.remove(0))
    }

    /// As [`finish`](Self::finish), but gives a model for each separate thing, standing on its own base.
    pub fn split(self, by: SplitBy, progress: &mut dyn FnMut(f32)) -> Result<Vec<Model>> {
        self.import(Some(by), progress)
    }

    fn import(self, by: Option<SplitBy>, progress: &mut dyn FnMut(f32)) -> Result<Vec<Model>> {
        let Self { name, options, root, scene, resources, missing, mut warnings } = self;
        if !missing.is_empty() {
            return Err(uri::not_supplied(&missing));
        }
        let buffers = Buffers::new(&root, resources);
        let mut images = images::Images::plan(&buffers, &scene.materials, &mut warnings)?;
        let mut surfaces = flatten::flatten(&buffers, &scene, &mut warnings, &mut |done| progress(0.3 * done))?;
        for (done, (surface, &material)) in surfaces.iter_mut().zip(&scene.materials).enumerate() {
            let material = root.material(material)?;
            surface.name = material.name().to_owned();
            surface.states_translucency = material.extensions.diffuse_transmission.is_some();
            surface.part.material = materials::convert(material, &mut images, &mut warnings)?;
            progress(0.3 + 0.5 * (done + 1) as f32 / scene.materials.len() as f32);
        }
        let source = Source { name, nodes: scene.nodes, surfaces, images: images.into_list(), warnings };
        drop(buffers);
        source.import(options, by, &mut |done| progress(0.8 + 0.19 * done))
    }
}
