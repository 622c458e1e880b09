//! Leaves as glTF and their artists mean them, in the mesh and in the impostor.

use crate::support::{as_mesh_and_impostor, assert_within, scene_with, small, with_gpu};
use birnam::{
    measure::Picture,
    model::{AlphaMode, Image, Material, Model, Part, Texture, Vertex, Wrap},
    scene::{Camera, Transforms},
    webgpu::device::Gpu,
};
use glam::{DVec3, Vec3, dvec3, vec3};

/// A square that faces +Z, whose texture's alpha rises from left to right. Vertex alphas are for its bottom and top.
fn card(material: Material, normal: Vec3, alphas: [f32; 2]) -> Model {
    let corner = |[u, v]: [usize; 2]| Vertex {
        color: [u16::MAX, u16::MAX, u16::MAX, (alphas[v] * 65535.0) as u16],
        ..Vertex::new(vec3(2.0 * u as f32 - 1.0, 2.0 * v as f32 - 1.0, 0.0), normal, [u as f32, v as f32])
    };
    let base_color_texture = Some(Texture { wrap: [Wrap::Clamp; 2], ..Texture::new(0) });
    let part = Part {
        material: Material { base_color_texture, double_sided: true, ..material },
        vertices: [[0, 0], [1, 0], [1, 1], [0, 1]].map(corner).into(),
        indices: vec![0, 1, 2, 0, 2, 3],
        simplified: Vec::new(),
    };
    let ramp = Image { width: 256, height: 1, rgba: (0..=255).flat_map(|alpha| [90, 160, 60, alpha]).collect() };
    Model::new(vec![part], vec![ramp]).unwrap()
}

async fn seen_from(gpu: &Gpu, model: Model, z: f64) -> [Picture; 2] {
    let (birnam, asset) = scene_with(gpu, model, small(3, 64)).await;
    birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
    as_mesh_and_impostor(&birnam, Camera::look(dvec3(0.0, 0.0, z), DVec3::ZERO, 3.0), [48, 48]).await
}

#[test]
fn a_mask_tests_the_product_of_its_alphas() {
    with_gpu(async |gpu| {
        let whole = seen_from(&gpu, card(Material::default(), Vec3::Z, [1.0; 2]), 50.0).await;
        // Where u v ≥ 1/2 in the unit square, the area is (1 - ln 2) / 2.
        for (factor, alphas, share) in
            [(1.0, [0.6; 2], 1.0 / 6.0), (0.8, [0.75; 2], 1.0 / 6.0), (1.0, [0.0, 1.0], (1.0 - 2_f64.ln()) / 2.0)]
        {
            let base_color = Vec3::ONE.extend(factor);
            let masked = Material { alpha: AlphaMode::Mask(0.5), base_color, ..Default::default() };
            for (seen, whole) in seen_from(&gpu, card(masked, Vec3::Z, alphas), 50.0).await.iter().zip(&whole) {
                assert_within(&format!("the cover of {alphas:?}"), seen.coverage() / whole.coverage() / share, 0.08);
            }
        }
    });
}

#[test]
fn rounded_normals_light_both_faces_alike() {
    with_gpu(async |gpu| {
        let green =
            |picture: &Picture| picture.pixels.iter().map(|it| f64::from(it.y)).sum::<f64>() / picture.coverage();
        for rounded_normals in [true, false] {
            let model = card(Material { rounded_normals, specular: 0.0, ..Default::default() }, Vec3::Y, [1.0; 2]);
            let (front, back) = (seen_from(&gpu, model.clone(), 50.0).await, seen_from(&gpu, model, -50.0).await);
            for ratio in front.iter().zip(&back).map(|(front, back)| green(back) / green(front)) {
                assert!(
                    if rounded_normals { (ratio - 1.0).abs() < 0.03 } else { ratio < 0.6 },
                    "{rounded_normals}: {ratio}"
                );
            }
        }
    });
}
