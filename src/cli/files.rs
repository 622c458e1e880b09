//! Finding, reading and writing files.

use crate::{Error, ErrorCode, Result, asset::AssetData, model::limits, os, saved::EXTENSION};
use std::{
    io,
    path::{Path, PathBuf},
};

/// What a baked file's name ends with.
pub const SUFFIX: &str = ".impostor.glb";

pub fn failed(verb: &str, path: &Path, cause: io::Error) -> Error {
    let code = match (verb, cause.kind()) {
        ("written", _) => ErrorCode::WriteFailed,
        (_, io::ErrorKind::NotFound) => ErrorCode::MissingFile,
        _ => ErrorCode::FetchFailed,
    };
    Error::new(code, format!("\"{}\" cannot be {verb}: {cause}. Check the path and its permissions.", path.display()))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// A file to work on.
pub struct Found {
    pub path: PathBuf,
    /// Its path below the folder that was named, or else its name.
    pub relative: PathBuf,
    /// Why this folder could not be searched, if it is one.
    pub problem: Option<Error>,
}

/// Hidden entries are passed over, and so are links to folders, which may lead in circles.
fn search(folder: &Path, relative: &Path, wanted: &dyn Fn(&Path) -> bool, found: &mut Vec<Found>) {
    let mut entries = match os::list(folder) {
        Ok(entries) => entries,
        Err(cause) => {
            let problem = Some(failed("read", folder, cause));
            return found.push(Found { path: folder.into(), relative: relative.into(), problem });
        }
    };
    entries.retain(|entry| !entry.name.as_encoded_bytes().starts_with(b"."));
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    for entry in entries {
        let (path, relative) = (folder.join(&entry.name), relative.join(&entry.name));
        if entry.is_folder {
            search(&path, &relative, wanted, found);
        } else if (has_extension(&path, "glb") || has_extension(&path, "gltf")) && wanted(&path) {
            found.push(Found { path, relative, problem: None });
        }
    }
}

/// Each file that is named, and the glTF files that are `wanted` in and below each folder.
pub fn find(paths: &[PathBuf], wanted: &dyn Fn(&Path) -> bool) -> Vec<Found> {
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        let is_folder = os::stat(path).is_ok_and(|it| it.is_folder);
        if is_folder {
            search(path, Path::new(""), wanted, &mut found);
        }
        if found.len() == before {
            let empty =
                || Error::new(ErrorCode::MissingFile, "The folder holds no .glb or .gltf model. Check the path.");
            let relative = path.file_name().unwrap_or_default().into();
            found.push(Found { path: path.clone(), relative, problem: is_folder.then(empty) });
        }
    }
    found
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = os::stat(path).map_err(|cause| failed("read", path, cause))?;
    limits::FILE_BYTES.check(metadata.len)?;
    // Reading a pipe or a device might never end.
    let bytes = if metadata.is_file { os::read(path) } else { Err(io::Error::other("it is not a file")) };
    bytes.map_err(|cause| failed("read", path, cause))
}

pub fn is_named_as_asset(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// `None` for a model. A file that claims to be a saved asset is held to that, so that a damaged one does not pass as a model.
pub fn open_asset(path: &Path) -> Result<Option<AssetData>> {
    let bytes = read(path)?;
    let mentions_extension = || bytes.windows(EXTENSION.len()).any(|window| window == EXTENSION.as_bytes());
    (is_named_as_asset(path) || mentions_extension()).then(|| AssetData::from_glb(&bytes)).transpose()
}

/// Text from a model as part of a file's name, on any system. It never leads to another folder.
pub fn safe_name(text: &str) -> String {
    let kept = |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
    let name: String = text.chars().map(kept).collect();
    name[..name.floor_char_boundary(100)].to_owned()
}

/// Writes beside the file and then renames, so that it is at every moment either the old or the new, whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = folder.join(format!(".birnam-{}.tmp", os::process_id()));
    let attempt = || {
        os::create_dir_all(folder)?;
        os::create_new(&draft, bytes)?;
        os::rename(&draft, path)
    };
    attempt().map_err(|cause| {
        os::remove_file(&draft).unwrap_or_default();
        failed("written", path, cause)
    })
}
