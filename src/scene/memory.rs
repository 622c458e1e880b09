//! Turns a lack of memory into an error, where the allocator would end the program.

use crate::{Error, ErrorCode, Result};

/// An empty vector with room for `count` items.
pub(super) fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, count)?;
    Ok(items)
}

/// Makes room for `count` more items.
pub(super) fn reserve<T>(items: &mut Vec<T>, count: usize) -> Result<()> {
    items.try_reserve(count).map_err(|_| out_of_memory())
}

pub(super) fn out_of_memory() -> Error {
    let message = "There is not enough memory left. Remove some instances, or ask for fewer at a time.";
    Error::new(ErrorCode::OutOfMemory, message)
}

/// Claims `bytes` and frees them again. A wasm heap never shrinks, so the many small allocations of an edit that
/// follows cannot fail halfway.
pub(super) fn ensure_room(bytes: u64) -> Result<()> {
    reserved::<u8>(usize::try_from(bytes).unwrap_or(usize::MAX)).map(|block| drop(std::hint::black_box(block)))
}
