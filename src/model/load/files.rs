//! Files supplied together or in a zip: which is the model, and which one a URI means.

use super::file::File;
use super::report::{Warnings, quoted};
use super::{codecs, limits, uri};
use crate::{Error, ErrorCode, Result};
use std::rc::Rc;

/// Model sites wrap the uploader's own zip in theirs.
const MAX_NESTED_ZIPS: usize = 3;

/// The files that came with a model.
pub struct Files {
    files: Vec<File>,
    folded_paths: Vec<String>,
    model_folder: String,
    bytes_read: u64,
}

impl Files {
    /// Returns the other files, and the model's name and contents.
    pub fn find_model(mut files: Vec<File>, warnings: &mut Warnings) -> Result<(Self, String, Rc<Vec<u8>>)> {
        for _ in 0..=MAX_NESTED_ZIPS {
            limits::FILES.check(files.len() as u64)?;
            files.retain(|file| !file.is_finder_twin());
            let mut model = files.swap_remove(choose(&files, warnings)?);
            let mut bytes_read = 0;
            let bytes = model.read(&mut bytes_read)?;
            if bytes.starts_with(b"PK") {
                files.extend(codecs::unzip(&model.path, bytes)?);
                continue;
            }
            let model_folder = model.path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
            let folded_paths = files.iter().map(|file| uri::fold(&file.path)).collect();
            return Ok((Self { files, folded_paths, model_folder, bytes_read }, model.path, bytes));
        }
        Err(Error::new(ErrorCode::LimitExceeded, "The zip holds only more zips. Unzip it and supply the model."))
    }

    /// The contents of the file that a URI in the model means, if it is here.
    pub fn read_uri(&mut self, uri: &str) -> Result<Option<Rc<Vec<u8>>>> {
        if uri::is_remote(uri) {
            return Ok(None);
        }
        let paths = uri::spellings(uri).map(|path| uri::segments(&format!("{}/{path}", self.model_folder)).join("/"));
        let exact = paths.iter().find_map(|path| self.files.iter().position(|file| file.path == *path));
        let found = exact.or_else(|| paths.iter().find_map(|path| self.closest(&uri::fold(path))));
        found.map(|index| self.files[index].read(&mut self.bytes_read)).transpose()
    }

    /// The file of the same name that shares the most folders with a path, unless two tie. Files that are picked
    /// one by one have lost their folders, and some exporters write paths of the author's disk.
    fn closest(&self, folded_path: &str) -> Option<usize> {
        if let Some(index) = self.folded_paths.iter().position(|path| path == folded_path) {
            return Some(index);
        }
        let shared = |path: &str| path.rsplit('/').zip(folded_path.rsplit('/')).take_while(|(a, b)| a == b).count();
        let most = self.folded_paths.iter().map(|path| shared(path)).max().filter(|&most| most > 0)?;
        let mut best = (0..self.files.len()).filter(|&index| shared(&self.folded_paths[index]) == most);
        best.next().filter(|_| best.next().is_none())
    }
}

/// The index of the model, or else of the file most likely to hold it or to explain its absence.
fn choose(files: &[File], warnings: &mut Warnings) -> Result<usize> {
    const OTHER_FORMATS: &[&str] = &["fbx", "obj", "blend", "dae", "stl", "ply", "usdz", "usd", "3ds", "max"];
    let with = |extensions: &'static [&str]| files.iter().enumerate().filter(|(_, f)| f.has_extension(extensions));
    let topmost = |extensions| with(extensions).min_by_key(|(_, file)| (file.path.matches('/').count(), &file.path));

    if let Some((index, model)) = topmost(&["glb", "gltf"]) {
        let count = with(&["glb", "gltf"]).count();
        if count > 1 {
            warnings.add(format!("The files hold {count} models. Only {} was loaded.", quoted(&model.path)));
        }
        return Ok(index);
    }
    if let Some((index, _)) = topmost(&["zip"]) {
        return Ok(index);
    }
    if files.len() == 1 {
        return Ok(0);
    }
    Err(match topmost(OTHER_FORMATS) {
        Some((_, file)) => super::container::other_format(&file.path, "in another 3D format"),
        None => Error::new(ErrorCode::MissingFile, "None of the files is a .glb or .gltf model. Supply one."),
    })
}
