//! Which glTF extensions are read, which are safely ignored, and which stop a load.

use super::report::{Warnings, quoted};
use super::schema::Root;
use crate::{Error, ErrorCode, Result};

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_lod",
];

/// Known to leave shape and base colour as they are, so a file loads even if it requires them.
const HARMLESS: &[&str] = &[
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_variants",
    "KHR_xmp_json_ld",
];

pub fn check(root: &Root, warnings: &mut Warnings) -> Result<()> {
    let is_unread = |name: &&String| !READ.contains(&name.as_str());
    if let Some(name) = root.extensions_required.iter().filter(is_unread).find(|n| !HARMLESS.contains(&n.as_str())) {
        let message = format!(
            "The model requires the extension {}, which Birnam does not read. Export it without.",
            quoted(name)
        );
        return Err(Error::new(ErrorCode::UnsupportedFile, message));
    }
    for name in root.extensions_used.iter().chain(&root.extensions_required).filter(is_unread) {
        warnings.add(format!("The extension {} is ignored.", quoted(name)));
    }
    if !root.animations.is_empty() {
        warnings.add("Animations are ignored. The model keeps its default pose.");
    }
    Ok(())
}
