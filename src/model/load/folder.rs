//! Loading from disk, where a model reaches only its own folder.

use super::report::quoted;
use super::{File, Loader, limits, uri};
use crate::model::{ImportOptions, Model};
use crate::{Error, ErrorCode, Result, os};
use std::io;
use std::path::{Path, PathBuf};

/// Loads a `.glb`, `.gltf` or `.zip` file, with the default options.
pub fn load_path(path: impl AsRef<Path>) -> Result<Model> {
    Loader::open_path(path, ImportOptions::default())?.finish(&mut |_| ())
}

impl Loader {
    /// Opens a `.glb`, `.gltf` or `.zip` file, and reads the files that it refers to.
    ///
    /// Those may be in its own folder and below. Neither a path nor a symbolic link leads out of it.
    pub fn open_path(path: impl AsRef<Path>, options: ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut bytes_read = 0;
        let mut loader = Self::open_with(vec![File::new(&name, read(path, &mut bytes_read)?)], options)?;

        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = os::canonicalize(folder).map_err(|error| unreadable(folder, error))?;
        for uri in loader.missing().to_vec() {
            if let Some(file) = locate(&folder, &uri)? {
                loader.supply(&uri, read(&file, &mut bytes_read)?)?;
            }
        }
        Ok(loader)
    }
}

fn locate(folder: &Path, uri: &str) -> Result<Option<PathBuf>> {
    for spelling in uri::spellings(uri) {
        let segments = uri::segments(&spelling);
        let has_scheme_or_drive = segments.first().is_some_and(|first| first.ends_with(':'));
        if spelling.starts_with(['/', '\\']) || has_scheme_or_drive || segments.first() == Some(&"..") {
            return Err(uri::forbidden(uri));
        }
        let found = segments.iter().try_fold(folder.to_owned(), |parent, name| child(&parent, name));
        if let Some(file) = found.and_then(|path| os::canonicalize(&path).ok()) {
            return if file.starts_with(folder) { Ok(Some(file)) } else { Err(uri::forbidden(uri)) };
        }
    }
    Ok(None)
}

/// The entry of a folder with this name, or else with this name in another letter case.
fn child(parent: &Path, name: &str) -> Option<PathBuf> {
    let exact = parent.join(name);
    if os::stat(&exact).is_ok() {
        return Some(exact);
    }
    let folded = uri::fold(name);
    let entries = os::list(parent).ok()?.into_iter();
    entries
        .filter(|entry| uri::fold(&entry.name.to_string_lossy()) == folded)
        .map(|entry| parent.join(entry.name))
        .min()
}

fn read(path: &Path, bytes_read: &mut u64) -> Result<Vec<u8>> {
    let metadata = os::stat(path).map_err(|error| unreadable(path, error))?;
    // Reading a pipe or a device might never end.
    if !metadata.is_file {
        return Err(unreadable(path, io::Error::other("it is not a file")));
    }
    limits::FILE_BYTES.spend(bytes_read, metadata.len)?;
    os::read(path).map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    let code = if error.kind() == io::ErrorKind::NotFound { ErrorCode::MissingFile } else { ErrorCode::FetchFailed };
    Error::new(code, format!("{} cannot be read: {error}. Check the path.", quoted(&path.to_string_lossy())))
}
