//! Sun shadows.

use crate::{
    models::{colored, cuboid, model, sphere, tree},
    support::{as_mesh_and_impostor, assert_within, picture, relight, scene_with, small, with_gpu},
};
use birnam::{
    engine::Birnam,
    measure::{Comparison, Picture, Stage},
    model::grow,
    scene::{Camera, Environment, Terrain, Transforms},
};
use glam::{DVec3, Vec3, dvec3, vec3};

const SIZE: [u32; 2] = [48, 48];

fn light_with_shadows(birnam: &Birnam, toward_sun: Vec3) {
    relight(birnam, |environment| (environment.shadows, environment.sun_direction) = (true, Some(toward_sun)));
}

/// The share of the light that is left at each pixel, with shadows against without.
async fn shade(birnam: &Birnam, camera: Camera) -> Vec<f32> {
    let mut pictures: Vec<Picture> = Vec::new();
    for shadows in [true, false] {
        relight(birnam, |environment| environment.shadows = shadows);
        pictures.push(picture(birnam, camera, SIZE).await);
    }
    pictures[0].pixels.iter().zip(&pictures[1].pixels).map(|(shaded, open)| shaded.y / open.y).collect()
}

#[test]
fn a_sphere_lit_from_the_side_has_a_smooth_terminator() {
    with_gpu(async |gpu| {
        let (birnam, asset) =
            scene_with(&gpu, model(vec![sphere(Vec3::ZERO, 1.0, colored(0.3, 0.3, 0.3))]), small(9, 48)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let camera = Camera::look(dvec3(0.0, 0.0, 20.0), DVec3::ZERO, 6.0);
        relight(&birnam, |environment| environment.sun_direction = Some(Vec3::X));
        let unshadowed = picture(&birnam, camera, SIZE).await;
        light_with_shadows(&birnam, Vec3::X);
        for seen in as_mesh_and_impostor(&birnam, camera, SIZE).await {
            let row: Vec<f32> = seen.pixels[24 * 48..][5..43].iter().map(|pixel| pixel.y).collect();
            let range = row[row.len() - 1] - row[0];
            assert!(range > 0.25, "the sun does not reach it: {row:?}");
            assert!(row.windows(2).all(|pair| (-0.02 * range..0.12 * range).contains(&(pair[1] - pair[0]))), "{row:?}");
            assert_within("brightness with shadows", seen.brightness() / unshadowed.brightness(), 0.05);
        }
    });
}

#[test]
fn a_shadow_stays_put_as_the_camera_orbits_with_its_caster_out_of_view() {
    with_gpu(async |gpu| {
        let grey = colored(0.3, 0.3, 0.3);
        let ell = model(vec![
            cuboid(vec3(0.0, 20.0, 0.0), vec3(2.0, 0.3, 0.5), grey.clone()),
            cuboid(vec3(1.5, 20.0, 1.5), vec3(0.5, 0.3, 1.0), grey),
        ]);
        let (birnam, asset) = scene_with(&gpu, ell, small(9, 48)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        light_with_shadows(&birnam, vec3(-1.0, 1.0, 0.0));
        // The shadow falls 20 m along x. These points are on its two arms, in its crook, and beside it.
        let points = [
            (dvec3(19.0, 0.0, 0.0), true),
            (dvec3(21.5, 0.0, 1.8), true),
            (dvec3(19.5, 0.0, 1.8), false),
            (dvec3(20.0, 0.0, -1.5), false),
        ];
        for angle in [0.3_f64, 2.2, 4.4] {
            let camera =
                Camera::look(dvec3(20.0 + 9.0 * angle.cos(), 7.0, 9.0 * angle.sin()), dvec3(20.0, 0.0, 0.0), 35.0);
            let (left, (view, projection)) = (shade(&birnam, camera).await, camera.matrices(SIZE));
            for (point, dark) in points {
                let at = (projection * view).project_point3(point);
                let share = left[((0.5 - 0.5 * at.y) * 48.0) as usize * 48 + ((0.5 + 0.5 * at.x) * 48.0) as usize];
                assert!(
                    if dark { share < 0.5 } else { share > 0.95 },
                    "{point} has {share} of its light from angle {angle}"
                );
            }
        }
    });
}

#[test]
fn a_tree_is_shaded_alike_as_a_mesh_and_as_an_impostor() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(14, 64)).await;
        birnam.add(asset, Transforms::at(&[0.0, 0.0, 0.0, 4.0, 0.0, 1.0, 7.0, 0.0, -1.0])).unwrap();
        let camera = Camera::look(dvec3(3.0, 30.0, 70.0), dvec3(3.0, 5.0, 0.0), 11.0);
        relight(&birnam, |environment| environment.sun_direction = Some(vec3(1.0, 0.5, 0.3)));
        let unshadowed = picture(&birnam, camera, SIZE).await;
        light_with_shadows(&birnam, vec3(1.0, 0.5, 0.3));
        let [mesh, impostor] = as_mesh_and_impostor(&birnam, camera, SIZE).await;
        assert!(impostor.brightness() < 0.9 * unshadowed.brightness(), "the trees do not shade each other");
        assert_within("the impostors' brightness", impostor.brightness() / mesh.brightness(), 0.05);
    });
}

#[test]
fn a_lone_tree_a_few_pixels_wide_is_shaded_as_its_mesh_is() {
    with_gpu(async |gpu| {
        // It shades itself by its baked occlusion, which `tree()` lacks. A small tile would thin the mesh's shadow.
        let mut stage = Stage::baked(&gpu, &grow("spruce", 0).unwrap(), &small(8, 128), &()).await.unwrap();
        stage.set_environment(Environment { shadows: true, ..Default::default() }).unwrap();
        assert_within("brightness", Comparison::of(&stage.pairs(8, 4).await.unwrap()).brightness, 0.1);
    });
}
