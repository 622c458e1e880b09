//! Keeps a view's resources from frame to frame.

use crate::Result;

/// Keeps what is in `slot` if it suits. Otherwise it is freed before the next is made, so the two never share a budget.
pub fn reuse<T>(
    slot: &mut Option<T>,
    suits: impl FnOnce(&T) -> bool,
    make: impl FnOnce() -> Result<T>,
) -> Result<&mut T> {
    let kept = slot.take().filter(suits);
    Ok(slot.insert(kept.map_or_else(make, Ok)?))
}

/// Likewise, for what a frame may do without.
pub fn reuse_if_wanted<T, Spec: Copy>(
    slot: &mut Option<T>,
    wanted: Option<Spec>,
    suits: impl FnOnce(&T, Spec) -> bool,
    make: impl FnOnce(Spec) -> Result<T>,
) -> Result<()> {
    match wanted {
        Some(spec) => _ = reuse(slot, |kept| suits(kept, spec), || make(spec))?,
        None => *slot = None,
    }
    Ok(())
}
