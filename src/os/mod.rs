//! Files, the terminal and the clock: through `std` natively, and through Node's modules in the package's command.

#[cfg_attr(target_arch = "wasm32", path = "node.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod platform;

pub use platform::*;

/// What a path leads to, after following links.
pub struct Stat {
    pub is_file: bool,
    pub is_folder: bool,
    pub len: u64,
}

pub struct FolderEntry {
    pub name: std::ffi::OsString,
    /// A link to a folder is not one.
    pub is_folder: bool,
}
