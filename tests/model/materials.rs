//! Materials, textures and images.

use crate::builder::*;
use birnam::model::{AlphaMode, Material, Model, Texture, Wrap, limits};
use glam::{Vec2, Vec3, Vec4};
use serde_json::json;

fn material(model: &Model) -> &Material {
    &model.parts()[0].material
}

fn texels(model: &Model, texture: Option<Texture>) -> &[[u8; 4]] {
    model.images()[texture.unwrap().image].rgba.as_chunks().0
}

#[test]
fn extensions_become_factors() {
    let mut gltf = Gltf::square();
    let half = gltf.texture(&png(2, 1, |x, _| [255, 255, 255, 255 * x as u8]));
    *gltf.material() = json!({
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "alphaCutoff": 0.25,
        "extensions": {
            "KHR_materials_unlit": {},
            "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
            "KHR_materials_specular": { "specularFactor": 0.5, "specularTexture": half },
            "KHR_materials_transmission": { "transmissionFactor": 0.75 },
            "KHR_materials_diffuse_transmission": { "diffuseTransmissionFactor": 0.125 },
            "KHR_materials_ior": { "ior": 1.25 },
            "KHR_materials_volume": { "thicknessFactor": 3, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 1] },
        },
    });
    let model = gltf.load();
    let it = material(&model);
    assert_eq!((it.emission, it.alpha, it.unlit), (Vec3::new(4., 2., 0.), AlphaMode::Mask(0.25), true));
    assert_eq!((it.metallic, it.specular, it.translucency), (1.0, 0.25, 0.125));
    assert_eq!((it.volume.transmission, it.volume.ior, it.volume.thickness), (0.75, 1.25, 3.0));
    assert!((-2.0 * it.volume.absorption).exp().abs_diff_eq(Vec3::new(1., 0.5, 1.), 1e-5));
    assert!(model.images().is_empty());
    assert_warns(&model, "specular texture");
}

#[test]
fn a_texture_keeps_its_uv_set_sampler_and_transform() {
    let mut gltf = Gltf::textured(&png(1, 1, |_, _| [255; 4]));
    gltf.attribute("TEXCOORD_3", &[[0.25f32, 0.75]; 4], F32, "VEC2");
    gltf.json["samplers"] = json!([{ "magFilter": 9728, "wrapS": 33071, "wrapT": 33648 }]);
    gltf.json["textures"][0]["sampler"] = json!(0);
    let transform =
        json!({ "offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2, "scale": [0.5, 2], "texCoord": 3 });
    gltf.material()["occlusionTexture"] =
        json!({ "index": 0, "strength": 0.5, "extensions": { "KHR_texture_transform": transform } });
    let model = gltf.load();
    let texture = material(&model).occlusion_texture.unwrap();
    assert_eq!((texture.second_uv, texture.wrap, texture.nearest), (true, [Wrap::Clamp, Wrap::Mirror], true));
    assert_eq!(model.parts()[0].vertices[2].uv, [[1., 1.], [0.25, 0.75]]);
    assert_eq!(material(&model).occlusion_strength, 0.5);
    // A quarter turn about the bottom left corner sends U up the image and V to its right.
    assert!(texture.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(0., 0.5), 1e-6));
    assert!(texture.transform.transform_point2(Vec2::Y).abs_diff_eq(Vec2::new(2., 1.), 1e-6));
}

/// One texel of matt red paint, and one of polished gold.
pub fn specular_glossiness() -> Gltf {
    let mut gltf = Gltf::square();
    let diffuse = gltf.texture(&png(2, 1, |x, _| [[200, 30, 30, 255], [0, 0, 0, 255]][x as usize]));
    let specular = gltf.texture(&png(2, 1, |x, _| [[56, 56, 56, 0], [255, 220, 140, 255]][x as usize]));
    gltf.material()["extensions"]["KHR_materials_pbrSpecularGlossiness"] =
        json!({ "diffuseTexture": diffuse, "specularGlossinessTexture": specular });
    gltf
}

#[test]
fn specular_glossiness_becomes_metal_rough() {
    let model = specular_glossiness().load();
    assert_eq!(texels(&model, material(&model).base_color_texture), [[200, 30, 30, 255], [255, 220, 140, 255]]);
    assert_eq!(texels(&model, material(&model).metal_rough_texture), [[255, 255, 0, 255], [255, 0, 255, 255]]);
    assert_eq!(model.images().len(), 2);

    let mut gltf = Gltf::square();
    gltf.material()["extensions"]["KHR_materials_pbrSpecularGlossiness"] =
        json!({ "diffuseFactor": [0.5, 0.25, 0, 1], "specularFactor": [0, 0, 0], "glossinessFactor": 0.25 });
    let it = material(&gltf.load()).clone();
    assert_eq!((it.base_color, it.metallic, it.roughness, it.specular), (Vec4::new(0.5, 0.25, 0., 1.), 0., 0.75, 0.));
}

#[test]
fn only_double_sided_cut_outs_are_leaves() {
    for (hole_alpha, double_sided, metallic, is_leaf) in
        [(0, true, 0, true), (255, true, 0, false), (0, false, 0, false), (0, true, 1, true)]
    {
        let mut gltf = Gltf::textured(&png(2, 1, |x, _| [0, 200, 0, [255, hole_alpha][x as usize]]));
        gltf.material()["alphaMode"] = json!("MASK");
        gltf.material()["doubleSided"] = json!(double_sided);
        gltf.material()["pbrMetallicRoughness"]["metallicFactor"] = json!(metallic);
        assert_eq!(material(&gltf.load()).translucency > 0.0, is_leaf);
    }
}

#[test]
fn reducing_a_cut_out_leaves_no_black_fringe() {
    let mut gltf =
        Gltf::textured(&png(8192, 4, |x, _| if x < 4096 && x % 2 == 0 { [40, 200, 10, 255] } else { [0; 4] }));
    gltf.material()["alphaMode"] = json!("BLEND");
    let model = gltf.load();
    let texels = texels(&model, material(&model).base_color_texture);
    assert_eq!(texels, [[[40, 200, 10, 128]; 1024], [[40, 200, 10, 0]; 1024]].concat());
    assert_warns(&model, "2048");
}

#[test]
fn colour_is_averaged_as_light_and_data_as_numbers() {
    let mut gltf = Gltf::textured(&png(4096, 1, |x, _| [255 * (x % 2) as u8, 0, 0, 255]));
    gltf.material()["normalTexture"] = json!({ "index": 0 });
    let model = gltf.load();
    assert_eq!(texels(&model, material(&model).base_color_texture)[0][0], 188);
    assert_eq!(texels(&model, material(&model).normal_texture)[0][0], 128);
}

#[test]
fn many_large_textures_shrink_to_the_budget() {
    let mut gltf = Gltf::square();
    let image = png(2048, 2048, |_, _| [128; 4]);
    let mut primitive = gltf.primitive().clone();
    for _ in 0..9 {
        let texture = gltf.texture(&image);
        primitive["material"] = json!(gltf.push("materials", json!({ "normalTexture": texture })));
        gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive.clone());
    }
    const { assert!(9 * 2048 * 2048 * 4 > limits::KEPT_TEXTURE_BYTES) };
    assert_eq!(gltf.load().images().iter().map(|image| image.width).collect::<Vec<_>>(), [1024; 9]);
}

#[test]
fn images_are_recognised_by_content() {
    let jpeg = encode(image::RgbaImage::from_pixel(8, 8, [90; 4].into()), image::ImageFormat::Jpeg);
    let model = Gltf::textured(&jpeg).load();
    assert_eq!(texels(&model, material(&model).base_color_texture), [[90, 90, 90, 255]; 64]);
}

#[test]
fn grey_and_sixteen_bit_images_become_rgba() {
    use image::{ColorType, DynamicImage, ImageFormat};
    let grey = DynamicImage::from(image::GrayImage::from_pixel(1, 1, [90].into()));
    let with_alpha = DynamicImage::from(image::GrayAlphaImage::from_pixel(1, 1, [90, 7].into()));
    let deep = DynamicImage::from(grey.to_rgb16());
    for (image, format) in [
        (&grey, ImageFormat::Jpeg),
        (&grey, ImageFormat::Png),
        (&with_alpha, ImageFormat::Png),
        (&deep, ImageFormat::Png),
    ] {
        let mut bytes = std::io::Cursor::new(Vec::new());
        image.write_to(&mut bytes, format).unwrap();
        let alpha = if image.color() == ColorType::La8 { 7 } else { 255 };
        assert_eq!(Gltf::textured(bytes.get_ref()).load().images()[0].rgba, [90, 90, 90, alpha]);
    }
}

#[test]
fn equal_materials_share_a_part() {
    let mut gltf = Gltf::square();
    let (material, mut primitive) = (gltf.material().clone(), gltf.primitive().clone());
    primitive["material"] = json!(gltf.push("materials", material));
    gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive);
    let model = gltf.load();
    assert_eq!((model.parts().len(), facing_area(&model)), (1, 2.0 * Vec3::Z));
}
