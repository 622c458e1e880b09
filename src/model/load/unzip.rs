//! A zip's entries as files that are inflated only when read.

use super::{file::File, limits};
use crate::{Error, ErrorCode, Result};
use std::cell::RefCell;
use std::io::{Cursor, Read};
use std::rc::Rc;

/// Lets a zip reader own bytes that are shared.
struct Shared(Rc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub fn unzip(zip_path: &str, bytes: Rc<Vec<u8>>) -> Result<Vec<File>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(Shared(bytes))).map_err(unreadable)?;
    limits::FILES.check(archive.len() as u64)?;
    let folder = zip_path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(unreadable)?;
        let name = entry.name().map_err(unreadable)?;
        if !name.ends_with(['/', '\\']) {
            entries.push((index, format!("{folder}/{name}"), entry.size()));
        }
    }
    let archive = Rc::new(RefCell::new(archive));
    let file = |(index, path, size): (usize, String, u64)| {
        let archive = archive.clone();
        File::lazy(&path, size, move || {
            // The stated size has passed the limit by now, and no more than that is inflated.
            let mut bytes = Vec::with_capacity(size as usize);
            let mut archive = archive.borrow_mut();
            let mut entry = archive.by_index(index).map_err(unreadable)?.take(size + 1);
            if entry.read_to_end(&mut bytes).map_err(unreadable)? as u64 != size {
                return Err(unreadable("a file is not of its stated size"));
            }
            Ok(bytes)
        })
    };
    Ok(entries.into_iter().map(file).collect())
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidFile, format!("The zip cannot be read ({cause}). Unzip it and supply its files."))
}
