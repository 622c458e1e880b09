//! An image whose header has been read, as every decoder gives it.

use super::limits;
use crate::{Result, model::Image};

/// An image's header, or the cause for which it cannot be read.
pub type Opened<'a> = std::result::Result<Encoded<'a>, String>;

/// An image whose header has been read. Errors give the cause alone.
pub struct Encoded<'a> {
    pub size: [u32; 2],
    pub decode: Box<dyn FnOnce() -> std::result::Result<Image, String> + 'a>,
}

pub fn cause(error: impl ToString) -> String {
    error.to_string()
}

pub fn texels([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

pub fn check_size(size: [u32; 2]) -> Result<()> {
    limits::TEXTURE_SIDE.check(size[0].max(size[1]).into())?;
    limits::TEXTURE_TEXELS.check(texels(size))
}
