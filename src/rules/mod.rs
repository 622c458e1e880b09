//! The CPU's side of the drawing rules that both back ends share. The constants come from `shaders/exports/rust.wgsl`.

mod material;

pub use generated::*;
pub use material::{ImageUsage, material_record};

use crate::{asset::Impostor, scene};

// Each back end uses only some of them.
#[allow(dead_code)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

// The scene and the assets also build without shaders, so they have their own copies.
const _: () = assert!(
    scene::CHUNK_SIZE == CHUNK_SIZE
        && scene::DRAWN == INSTANCE_DRAWN
        && scene::SELECTED == INSTANCE_SELECTED
        && scene::PINNED == INSTANCE_PINNED
        && scene::POINTING == INSTANCE_POINTING
        && scene::CYLINDRICAL == INSTANCE_CYLINDRICAL
        && scene::COLORED == INSTANCE_COLORED
        && scene::PLOT_SIDE == PLOT_SIDE as i32
        && scene::MAX_PLOT_SLOPE == MAX_PLOT_SLOPE
        && crate::asset::PAGE_SIZE == PAGE_SIZE
);

/// The `flags` of `card_reading`.
pub fn asset_flags(impostor: &Impostor) -> u32 {
    (u32::from(impostor.method.blend) * ASSET_BLENDS)
        | (u32::from(impostor.method.parallax) * ASSET_PARALLAX)
        | (u32::from(!impostor.is_dense()) * ASSET_SPARSE)
}
