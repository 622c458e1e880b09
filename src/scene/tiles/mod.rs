//! Worlds that are larger than memory, in square tiles that the user loads.

mod fields;
mod queue;

pub use fields::{HeldTile, TiledFields};
pub use queue::{TILE_WINDOW, Tile, TileOptions, TileQueue, TileRequests};
