//! Numbers that the instance store and the shaders share.

/// Consecutive slots that are culled together.
pub const CHUNK_SIZE: u32 = 64;
/// Set on the GPU for all slots but holes, hidden instances and those with a zero in their scale.
pub const DRAWN: u32 = 1;
/// The instance has a selection outline.
pub const SELECTED: u32 = 2;
/// The instance is drawn as its mesh at any distance.
pub const PINNED: u32 = 4;
/// The billboard points at the camera's position.
pub const POINTING: u32 = 8;
/// The billboard turns only about its up axis.
pub const CYLINDRICAL: u32 = 16;
/// The instance is not drawn. The GPU sees only that `DRAWN` is clear.
pub const HIDDEN: u32 = 32;
/// The tint's bytes hold a colour instead: six bits each for the square roots of red, green and blue, and for the mix.
pub const COLORED: u32 = 64;
/// The instance's colour applies to its foliage, and not to its wood.
pub const LEAVES_ONLY: u32 = 128;
