// Where an instance stands among the meshes. Larger ones come first: they hide the most, and keep their place in a full list.

import package::rules::instance::style_has;
import super::assets::{assets, MESH_LODS};
import super::frame::frame;
import super::instance::{Instance, instance_pixels};
import super::lists::MESH_CLASSES;
import super::store::INSTANCE_PINNED;

// The smallest class is for this share of the switch size. Each next one is a fifth of an octave larger.
const SMALLEST_MESH: f32 = 0.5;

struct MeshPlace {
    level: u32,
    list: u32,
    size: u32,
}

fn mesh_place(instance: Instance) -> MeshPlace {
    let asset = assets[instance.asset];
    let pixels = instance_pixels(instance);
    let level = min(u32(pixels < asset.lod_pixels.x) + u32(pixels < asset.lod_pixels.y), asset.list_count - 1u);
    let steps = 5.0 * log2(max(pixels / (SMALLEST_MESH * asset.switch_pixels * frame.mesh_switch), 1.0));
    let size = MESH_CLASSES - 1u - min(u32(steps), MESH_CLASSES - 2u);
    return MeshPlace(level, instance.asset * MESH_LODS + level, select(size, 0u, style_has(instance.style, INSTANCE_PINNED)));
}
