//! Specular/glossiness materials in metal/rough terms.
//!
//! For base colour `c` and metalness `m`, a metal/rough surface has the diffuse colour `c (1 - F) (1 - m)` and the
//! specular colour `F (1 - m) + c m`, where `F` is a dielectric's reflectance. Taking `c` out of the two, by
//! brightness, leaves a quadratic in `m`. It is solved for each texel, unless the factors rule metal out.

use super::images::Images;
use super::report::Warnings;
use super::schema::{SpecularGlossiness, unit};
use crate::model::Srgb;
use crate::model::{Image, Material, Texture};
use glam::{Vec3, Vec4};

/// `F` above.
const DIELECTRIC: f32 = 0.04;

pub fn convert(
    json: &SpecularGlossiness,
    diffuse_texture: Option<Texture>,
    mut specular_texture: Option<Texture>,
    material: &mut Material,
    images: &mut Images,
    warnings: &mut Warnings,
) {
    let srgb = Srgb::new();
    let diffuse = Vec4::from(json.diffuse_factor.or(1.0)).clamp(Vec4::ZERO, Vec4::ONE);
    // Glossiness rides in alpha, as it does in the texture.
    let specular = Vec3::from(json.specular_factor.or(1.0)).clamp(Vec3::ZERO, Vec3::ONE);
    let mut specular = specular.extend(unit(json.glossiness_factor, 1.0));

    let mean_specular =
        specular * specular_texture.map_or(Vec4::ONE, |it| srgb.decode(to_bytes(images.mean(it.image))));
    material.specular = (mean_specular.truncate().max_element() / DIELECTRIC).min(1.0);
    if let (Some(a), Some(b)) = (diffuse_texture, specular_texture)
        && (a.second_uv, a.transform) != (b.second_uv, b.transform)
    {
        warnings.add("A specular/glossiness texture with UVs of its own is replaced by its average.");
        (specular, specular_texture) = (mean_specular, None);
    }

    let needs_texels = specular_texture.is_some() || specular.truncate().max_element() > DIELECTRIC;
    let Some(layout) = diffuse_texture.or(specular_texture).filter(|_| needs_texels) else {
        (material.base_color, material.metallic) = solve(diffuse, specular.truncate());
        material.roughness = 1.0 - specular.w;
        material.base_color_texture = diffuse_texture;
        return;
    };

    let sources = [diffuse_texture, specular_texture].map(|texture| texture.map(|it| images.get(it.image)));
    let width = sources.iter().flatten().map(|image| image.width).max().unwrap_or(1);
    let height = sources.iter().flatten().map(|image| image.height).max().unwrap_or(1);
    let [mut base, mut metal_rough] = [(); 2].map(|()| Vec::with_capacity((width * height * 4) as usize));
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let texel = |image: &Image| {
            let index = y * image.height / height * image.width + x * image.width / width;
            srgb.decode(image.rgba.as_chunks().0[index as usize])
        };
        let [diffuse_texel, specular_texel] = sources.map(|image| image.map_or(Vec4::ONE, texel));
        let specular = specular * specular_texel;
        let (color, metallic) = solve(diffuse * diffuse_texel, specular.truncate());
        base.extend(srgb.encode(color));
        metal_rough.extend(to_bytes(Vec4::new(1.0, 1.0 - specular.w, metallic, 1.0)));
    }
    let mut add = |rgba| Some(Texture { image: images.add(Image { width, height, rgba }), ..layout });
    (material.base_color_texture, material.metal_rough_texture) = (add(base), add(metal_rough));
    (material.base_color, material.metallic, material.roughness) = (Vec4::ONE, 1.0, 1.0);
}

fn to_bytes(texel: Vec4) -> [u8; 4] {
    texel.to_array().map(|channel| (channel * 255.0 + 0.5) as u8)
}

/// The base colour, with the diffuse alpha, and the metalness.
fn solve(diffuse: Vec4, specular: Vec3) -> (Vec4, f32) {
    // Rec. 601 weights, on squares, as in the conversion that accompanies the extension.
    let brightness = |color: Vec3| (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt();
    if specular.max_element() <= DIELECTRIC {
        return (diffuse, 0.0);
    }
    let scattered = diffuse.truncate() * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    let b = brightness(scattered) + brightness(specular) - 2.0 * DIELECTRIC;
    let c = DIELECTRIC - brightness(specular);
    let metallic = ((-b + (b * b - 4.0 * DIELECTRIC * c).max(0.0).sqrt()) / (2.0 * DIELECTRIC)).clamp(0.0, 1.0);
    let metallic = if c < 0.0 { metallic } else { 0.0 };

    let from_diffuse = scattered / (1.0 - metallic).max(1e-4);
    let from_specular = (specular - DIELECTRIC * (1.0 - metallic)) / metallic.max(1e-4);
    let color = from_diffuse.lerp(from_specular, metallic * metallic).clamp(Vec3::ZERO, Vec3::ONE);
    (color.extend(diffuse.w), metallic)
}
