//! What stands where: instances, their chunks, scatter, terrain, the camera and the environment.

mod aabb;
mod camera;
pub mod constants;
mod environment;
mod grid;
mod ground_detail;
mod instances;
mod memory;
mod noise;
mod scatter;
mod settings;
mod sky;
mod terrain;

pub use aabb::Aabb;
pub use camera::{Camera, Lens};
pub use constants::{CHUNK_SIZE, CYLINDRICAL, DRAWN, HIDDEN, PINNED, POINTING, SELECTED};
pub use environment::{Environment, Lighting, SkyKind};
pub use ground_detail::ground_detail;
pub use instances::{
    Admit, AssetIndex, Canopy, CanopyPatch, Demand, Group, Instances, MAX_INSTANCES, PackedChunk, PackedInstance,
    Restoration, Transforms,
};
pub use scatter::{Scatter, ScatterOptions, ScatterRule};
pub use settings::{MOST_MESHES, Pipeline, Representation, Settings, Shading};
pub use sky::{Sky, SkyLevel, sun_direction};
pub use terrain::{MAX_TERRAIN_SIDE, Terrain};
