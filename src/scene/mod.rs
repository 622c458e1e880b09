//! What stands where: instances, their chunks, scatter, terrain, the camera and the environment.

mod aabb;
mod area;
mod camera;
mod cells;
pub mod constants;
mod cover;
mod environment;
mod field;
mod grid;
mod ground_detail;
mod instances;
mod journal;
mod memory;
mod noise;
mod raster;
mod scatter;
mod settings;
mod sky;
mod terrain;
mod tiles;

pub use aabb::Aabb;
pub use area::Area;
pub use camera::{Camera, Lens};
pub use cells::CellSet;
pub use constants::{CHUNK_SIZE, COLORED, CYLINDRICAL, DRAWN, HIDDEN, LEAVES_ONLY, PINNED, POINTING, SELECTED};
pub use cover::{CellLayer, Cover, CoverEdit, CoverInstance, Found, RECENT_EDITS, Spot};
pub use environment::{Environment, Lighting, SkyKind};
pub use field::{Field, Fields, RuleFields};
pub use ground_detail::ground_detail;
pub use instances::{
    Admit, AssetIndex, Canopy, CanopyPatch, CoverId, Demand, Group, Instances, MAX_CHUNKS, MAX_COVERS, MAX_INSTANCES,
    MAX_PLOT_SLOPE, PLOT_CHUNKS, PLOT_SIDE, PackedChunk, PackedInstance, Placements, PlotArea, PlotSlots, Restoration,
    ScreenSize, Transforms,
};
pub use journal::{Change, ChangeKind, Cursor, Journal};
pub use raster::{
    Channel, DataImage, HeightEncoding, MAX_RASTER_SAMPLES, MAX_RASTER_SIDE, MeshHeights, Raster, RasterBuilder,
    SampleFormat,
};
pub use scatter::{MAX_SCATTER_POINTS, Scatter, ScatterOptions, ScatterRule};
pub use settings::{MAX_MESHES, Pipeline, Representation, Settings, Shading};
pub use sky::{Sky, SkyLevel, sun_direction};
pub use terrain::{MAX_TERRAIN_SIDE, Terrain};
pub use tiles::{HeldTile, TILE_WINDOW, Tile, TileOptions, TileQueue, TileRequests, TiledFields};

include!("../../shaders/shared/planting_constants.wgsl");
