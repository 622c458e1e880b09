//! The slow CPU jobs, which the worker runs. A job keeps nothing between calls.

mod arrays;
mod asset_files;
mod decode;
mod images;
mod surroundings;

use super::json;
