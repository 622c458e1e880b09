//! One of the files that are supplied.

use super::{limits, uri};
use crate::Result;
use std::rc::Rc;

/// A named file, whose contents are read only if the model needs them.
pub struct File {
    pub(super) path: String,
    size: u64,
    read: Option<Box<dyn FnOnce() -> Result<Vec<u8>>>>,
    bytes: Rc<Vec<u8>>,
}

impl File {
    /// `path` is the file's name, with its folders if they are known.
    pub fn new(path: &str, bytes: Vec<u8>) -> Self {
        Self::lazy(path, bytes.len() as u64, || Ok(bytes))
    }

    /// A file of `size` bytes, which `read` gives when asked.
    pub fn lazy(path: &str, size: u64, read: impl FnOnce() -> Result<Vec<u8>> + 'static) -> Self {
        Self { path: uri::segments(path).join("/"), size, read: Some(Box::new(read)), bytes: Rc::default() }
    }

    pub(super) fn has_extension(&self, extensions: &[&str]) -> bool {
        let extension = self.path.rsplit_once('.').map_or("", |(_, extension)| extension);
        extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    /// macOS gives each file a twin that has its extension and holds its Finder attributes.
    pub(super) fn is_finder_twin(&self) -> bool {
        self.path.split('/').any(|segment| segment == "__MACOSX" || segment.starts_with("._"))
    }

    pub(super) fn read(&mut self, bytes_read: &mut u64) -> Result<Rc<Vec<u8>>> {
        if let Some(read) = self.read.take() {
            limits::FILE_BYTES.spend(bytes_read, self.size)?;
            self.bytes = Rc::new(read()?);
        }
        Ok(self.bytes.clone())
    }
}
