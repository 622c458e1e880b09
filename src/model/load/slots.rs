//! Which textures a glTF material reads, for what, and through which UV sets.

use super::schema::{self, TextureInfo};

/// What an image's texels mean, which decides how they are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// sRGB, with an alpha that is unused or unrelated.
    Color,
    /// sRGB, with an alpha that says what is visible.
    Cutout,
    /// Linear channels.
    Data,
}

/// Every texture that a material reads, base colour first.
pub fn textures(json: &schema::Material) -> impl Iterator<Item = (&TextureInfo, Role)> {
    let extensions = &json.extensions;
    let pbr = &json.pbr_metallic_roughness;
    let (base, surface) = match &extensions.specular_glossiness {
        Some(it) => (&it.diffuse_texture, (&it.specular_glossiness_texture, Role::Color)),
        None => (&pbr.base_color_texture, (&pbr.metallic_roughness_texture, Role::Data)),
    };
    let mapped = [
        (base, base_role(json)),
        surface,
        (&json.normal_texture, Role::Data),
        (&json.emissive_texture, Role::Color),
        (&json.occlusion_texture, Role::Data),
    ];
    let layers = [&extensions.specular, &extensions.transmission, &extensions.diffuse_transmission, &extensions.volume];
    let averaged = layers.into_iter().flatten().map(|layer| (&layer.amount_texture, Role::Data));
    mapped.into_iter().chain(averaged).filter_map(|(info, role)| Some((info.as_deref()?, role)))
}

/// The UV sets that fill a vertex's two slots. Sets 0 and 1 keep their places.
pub fn uv_sets(json: &schema::Material) -> [Option<u32>; 2] {
    let mut slots = [0, 1].map(|set| textures(json).any(|(info, _)| info.uv_set() == set).then_some(set));
    for set in textures(json).map(|(info, _)| Some(info.uv_set())) {
        if !slots.contains(&set)
            && let Some(free) = slots.iter_mut().find(|slot| slot.is_none())
        {
            *free = set;
        }
    }
    slots
}

pub fn base_role(json: &schema::Material) -> Role {
    if json.is_cut_out() { Role::Cutout } else { Role::Color }
}
