//! Finding, reading and writing files.

use birnam::{Error, ErrorCode, Result, asset::AssetData, model::limits, saved::EXTENSION};
use std::{
    fs,
    io::{self, Write},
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
    let mut entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Ok(entries) => entries,
        Err(cause) => {
            let problem = Some(failed("read", folder, cause));
            return found.push(Found { path: folder.into(), relative: relative.into(), problem });
        }
    };
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, relative) = (entry.path(), relative.join(entry.file_name()));
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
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
        if path.is_dir() {
            search(path, Path::new(""), wanted, &mut found);
        }
        if found.len() == before {
            let empty =
                || Error::new(ErrorCode::MissingFile, "The folder holds no .glb or .gltf model. Check the path.");
            let relative = path.file_name().unwrap_or_default().into();
            found.push(Found { path: path.clone(), relative, problem: path.is_dir().then(empty) });
        }
    }
    found
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).map_err(|cause| failed("read", path, cause))?;
    limits::FILE_BYTES.check(metadata.len())?;
    // Reading a pipe or a device might never end.
    let bytes = if metadata.is_file() { fs::read(path) } else { Err(io::Error::other("it is not a file")) };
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
    let folder = path.parent().unwrap_or(Path::new(""));
    let draft = folder.join(format!(".birnam-{}.tmp", std::process::id()));
    let attempt = || {
        fs::create_dir_all(folder)?;
        let mut file = fs::File::create_new(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, path)
    };
    attempt().map_err(|cause| {
        fs::remove_file(&draft).unwrap_or_default();
        failed("written", path, cause)
    })
}
