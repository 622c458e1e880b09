//! `node.rs` has the same functions.

use super::{FolderEntry, Stat};
use std::{
    ffi::OsString,
    fs,
    io::{IsTerminal, Result, Write, stderr, stdout},
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Instant,
};

pub use std::{
    fs::{canonicalize, create_dir_all, read, remove_file, rename},
    path::absolute,
    process::id as process_id,
};

/// A command-line argument as a path.
pub fn path(argument: OsString) -> PathBuf {
    argument.into()
}

pub fn stat(path: &Path) -> Result<Stat> {
    fs::metadata(path).map(|it| Stat { is_file: it.is_file(), is_folder: it.is_dir(), len: it.len() })
}

pub fn list(folder: &Path) -> Result<Vec<FolderEntry>> {
    let describe = |it: fs::DirEntry| Ok(FolderEntry { name: it.file_name(), is_folder: it.file_type()?.is_dir() });
    fs::read_dir(folder)?.map(|entry| describe(entry?)).collect()
}

/// Writes a file that must not exist yet, and flushes it to disk.
pub fn create_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = fs::File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// A closed pipe only means that nobody is reading.
pub fn write_stdout(text: &str) {
    stdout().write_all(text.as_bytes()).unwrap_or_default();
}

pub fn write_stderr(text: &str) {
    stderr().write_all(text.as_bytes()).unwrap_or_default();
}

pub fn stderr_is_terminal() -> bool {
    stderr().is_terminal()
}

/// A steady clock.
pub fn seconds() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

/// wgpu brings its own.
pub async fn load_webgpu() -> crate::Result<()> {
    Ok(())
}
