//! The slow CPU jobs, which the worker runs. A job keeps nothing between calls.

mod arrays;
#[cfg(feature = "codecs")]
mod asset_files;
mod decode;
mod images;
mod surroundings;

use super::{json, open_asset::read_blob};
