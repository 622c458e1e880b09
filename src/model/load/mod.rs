//! glTF 2.0 to [`Model`], with no I/O of its own.
//!
//! [`Loader::open`] finds the model among the supplied files and lists what its scene draws, which is where the
//! limits on counts are checked. The caller then fetches whatever [`Loader::missing`] names, by its own rules on
//! where a model may reach, and [`Loader::finish`] decodes.

mod accessor;
mod buffers;
#[cfg(feature = "codecs")]
mod codecs;
#[cfg(not(feature = "codecs"))]
#[path = "no_codecs.rs"]
mod codecs;
mod container;
mod extensions;
mod files;
mod flatten;
#[cfg(not(target_arch = "wasm32"))]
mod folder;
mod images;
pub mod limits;
mod materials;
mod png_jpeg;
mod pose;
mod primitive;
mod report;
mod resample;
mod scene;
mod schema;
mod spec_gloss;
#[cfg(feature = "codecs")]
mod unzip;
mod uri;

pub(crate) use container::check_not_placeholder;
pub use files::File;
#[cfg(not(target_arch = "wasm32"))]
pub use folder::load_path;

use super::Model;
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
    root: Root,
    scene: Scene,
    resources: Resources,
    missing: Vec<String>,
    warnings: Warnings,
}

impl Loader {
    /// Finds the model among `files`, looking inside zips, and reads those of the others that it needs.
    pub fn open(files: Vec<File>) -> Result<Self> {
        let mut warnings = Warnings::default();
        let (mut files, name, bytes) = Files::find_model(files, &mut warnings)?;
        let (root, binary_chunk) = container::parse(&name, bytes)?;
        extensions::check(&root, &mut warnings)?;
        let scene = Scene::list(&root, &mut warnings)?;

        let mut resources = Resources::new(binary_chunk);
        let mut missing = Vec::new();
        for uri in buffers::external_uris(&root, &scene)? {
            match files.read_uri(uri)? {
                Some(bytes) => resources.insert(uri, bytes)?,
                None => missing.push(uri.to_owned()),
            }
        }
        Ok(Self { root, scene, resources, missing, warnings })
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
        let Self { root, scene, resources, missing, mut warnings } = self;
        if !missing.is_empty() {
            return Err(uri::not_supplied(&missing));
        }
        let buffers = Buffers::new(&root, resources);
        let mut images = images::Images::plan(&buffers, &scene.materials, &mut warnings)?;
        let mut parts = flatten::flatten(&buffers, &scene, &mut warnings, &mut |done| progress(0.3 * done))?;
        for (done, (part, &material)) in parts.iter_mut().zip(&scene.materials).enumerate() {
            part.material = materials::convert(root.material(material)?, &mut images, &mut warnings)?;
            progress(0.3 + 0.5 * (done + 1) as f32 / scene.materials.len() as f32);
        }
        let mut parts = flatten::merge_equal_materials(parts);
        let images = images.into_used(&mut parts);
        drop(buffers);

        let mut model = Model::new(parts, images)?.prepared();
        model.warnings = warnings.into_list();
        Ok(model)
    }
}
