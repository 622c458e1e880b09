//! A colour that applies to foliage alone.

use crate::support::*;
use birnam::{
    engine::ColorPart,
    measure::Picture,
    model::{Material, Model, Part, Vertex},
    scene::{Camera, LEAVES_ONLY, ScatterOptions, Transforms},
    webgpu::render::{Pipeline, Representation, Shading},
};
use glam::{DVec3, Vec3, Vec4, dvec3, vec3};

const WOOD: Vec3 = vec3(0.02, 0.02, 0.8);

/// A blue square of wood under a green square of leaves, which are equally bright and face +Z.
fn sign() -> Model {
    let square = |bottom: f32, color: Vec3, translucency| Part {
        material: Material { base_color: color.extend(1.0), translucency, double_sided: true, ..Default::default() },
        vertices: [(-1.0, 0.0), (1.0, 0.0), (1.0, 2.0), (-1.0, 2.0)]
            .map(|(x, y)| Vertex::new(vec3(x, bottom + y, 0.0), Vec3::Z, [0.0; 2]))
            .into(),
        indices: vec![0, 1, 2, 0, 2, 3],
        ..Default::default()
    };
    Model::new(vec![square(0.0, WOOD, 0.0), square(2.0, vec3(0.02, 0.1, 0.02), 0.35)], Vec::new()).unwrap()
}

fn mean(pixels: &[Vec4]) -> Vec3 {
    let sum: Vec4 = pixels.iter().sum();
    sum.truncate() / sum.w
}

#[test]
fn meshes_and_cards_colour_their_leaves_and_keep_their_wood() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, sign(), small(5, 32)).await;
        let ids: Vec<_> = birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap().collect();
        birnam.set_part_color(&ids, &[0.8, 0.0, 0.0], 1.0, ColorPart::Leaves).unwrap();
        // It must survive an undo.
        let undo = birnam.read(None).unwrap();
        birnam.clear().unwrap();
        birnam.restore(undo).unwrap();
        let camera = Camera::look(dvec3(0.0, 2.0, 10.0), DVec3::Y * 2.0, 30.0);
        let halves = |Picture { pixels, .. }: Picture| [mean(&pixels[..14 * 32]), mean(&pixels[18 * 32..])];
        let (mesh, impostor) = (Representation::Mesh, Representation::Impostor);
        for way in [(mesh, Pipeline::Tuned), (impostor, Pipeline::Plain), (impostor, Pipeline::Tuned)] {
            reconfigure(&birnam, |it| (it.shading, (it.representation, it.pipeline)) = (Shading::Albedo, way));
            let [leaves, wood] = halves(picture(&birnam, camera, [32; 2]).await);
            assert!(leaves.distance(Vec3::X * 0.8) < 0.08 && wood.distance(WOOD) < 0.08, "{way:?}: {leaves} {wood}");
        }
        birnam.set_color(&ids, &[0.8, 0.0, 0.0], 1.0).unwrap();
        assert_eq!(u32::from(birnam.read(None).unwrap()[0].1.flags[0]) & LEAVES_ONLY, 0);
        assert!(halves(picture(&birnam, camera, [32; 2]).await)[1].distance(Vec3::X * 0.8) < 0.08);
    });
}

#[test]
fn splats_and_summaries_take_the_colour_by_their_share_of_leaves() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, sign(), small(5, 32)).await;
        let options = ScatterOptions { count: 1024, spacing: 12.0, ..Default::default() };
        let ids: Vec<_> = birnam.scatter(&[asset], &options, &()).await.unwrap().collect();
        birnam.set_part_color(&ids, &[0.8, 0.0, 0.0], 1.0, ColorPart::Leaves).unwrap();
        reconfigure(&birnam, |settings| settings.shading = Shading::Albedo);
        for far in [300.0, 1200.0] {
            let seen =
                mean(&picture(&birnam, Camera::look(dvec3(0.0, far, far), DVec3::ZERO, 50.0), [48; 2]).await.pixels);
            assert!((0.25..0.55).contains(&seen.x) && (0.12..0.55).contains(&seen.z), "from {far} m: {seen}");
        }
    });
}
