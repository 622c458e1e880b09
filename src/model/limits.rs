//! What the loader refuses. Each limit is checked before the memory that it guards is allocated.

use crate::{Error, ErrorCode, Result};

/// An upper limit on a model.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub max: u64,
    what: &'static str,
    remedy: &'static str,
}

const MIB: u64 = 1 << 20;
const SIMPLIFY: &str = "Simplify it, or split it into several models";
const JOIN: &str = "Join its objects before exporting";
const SHRINK: &str = "Export it with smaller textures";
const LIGHTEN: &str = "Export it with smaller textures or fewer triangles";

const fn limit(max: u64, what: &'static str, remedy: &'static str) -> Limit {
    Limit { max, what, remedy }
}

/// The files that are read, together, after unzipping.
pub const FILE_BYTES: Limit = limit(1024 * MIB, "bytes of files", LIGHTEN);
/// Files supplied together or held in a zip.
pub const FILES: Limit = limit(20_000, "files", "Supply only the model and the files that it uses");
/// Buffers and images in files of their own.
pub const URIS: Limit = limit(2048, "external files", "Export it as one .glb file");
pub const JSON_OBJECTS: Limit = limit(2_000_000, "JSON objects", JOIN);
/// Counted as drawn, instances included.
pub const TRIANGLES: Limit = limit(8_000_000, "triangles", SIMPLIFY);
/// Counted as drawn. Five million triangles fit even if they share no corners.
pub const VERTICES: Limit = limit(16_000_000, "vertices", SIMPLIFY);
pub const NODES: Limit = limit(1_000_000, "nodes", JOIN);
pub const NODE_DEPTH: Limit = limit(1024, "levels of nested nodes", "Flatten its hierarchy");
pub const MATERIALS: Limit = limit(4096, "materials", "Merge its materials");
/// Separate things that a pack is split into.
pub const THINGS: Limit = limit(20_000, "separate things", "Choose some with `node`, or load it as one model");
/// What meshopt and Draco data expand to.
pub const DECOMPRESSED_BYTES: Limit = limit(1024 * MIB, "bytes of decompressed geometry", SIMPLIFY);
/// Bounds the time that a small file can ask for by naming the same data many times.
pub const VALUES_READ: Limit = limit(400_000_000, "vertex, morph and skin values", SIMPLIFY);
pub const TEXTURE_SIDE: Limit = limit(16_384, "texels along a texture's side", SHRINK);
pub const TEXTURE_TEXELS: Limit = limit(16_384 * 8192, "texels in one texture", SHRINK);
pub const ALL_TEXELS: Limit = limit(32 * 8192 * 8192, "texels in all its textures", SHRINK);

/// Textures are halved until no side is longer than this.
pub const KEPT_TEXTURE_SIDE: u32 = 2048;
/// The largest textures are then halved further, until together they fit in this.
pub const KEPT_TEXTURE_BYTES: u64 = 128 * MIB;

impl Limit {
    pub fn check(&self, amount: u64) -> Result<()> {
        if amount <= self.max { Ok(()) } else { Err(self.exceeded()) }
    }

    /// Adds to a running total, which must stay within the limit.
    pub(super) fn spend(&self, total: &mut u64, amount: u64) -> Result<()> {
        *total = total.saturating_add(amount);
        self.check(*total)
    }

    pub(super) fn exceeded(&self) -> Error {
        let Self { max, what, remedy } = self;
        Error::new(ErrorCode::LimitExceeded, format!("The model has more than the limit of {max} {what}. {remedy}."))
    }
}
