//! Turns a lack of memory into an error, where the allocator would end the program.

use crate::{Error, ErrorCode, Result};

/// An empty vector with room for `count` items.
pub(super) fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| {
        let megabytes = (count as u64 * size_of::<T>() as u64).div_ceil(1 << 20);
        let message = format!("There is no room for another {megabytes} MB in memory. Remove instances or add fewer.");
        Error::new(ErrorCode::OutOfMemory, message)
    })?;
    Ok(items)
}

/// Claims `bytes` and frees them again. A wasm heap never shrinks, so the many small allocations of an edit that
/// follows cannot fail halfway.
pub(super) fn ensure_room(bytes: u64) -> Result<()> {
    reserved::<u8>(usize::try_from(bytes).unwrap_or(usize::MAX)).map(|block| drop(std::hint::black_box(block)))
}
