//! What each technique draws, beside the mesh.

use crate::{
    models::{colored, cuboid, model, sphere, tree},
    support::{assert_within, reconfigure, small, with_gpu},
    techniques_support::{Gallery, VIEW_ATLASES, heading, options, orthographic, pixel},
};
use birnam::{
    asset::Technique,
    engine::View,
    layouts::{SIX_VIEWS, capture_basis},
    measure::Picture,
    scene::{Camera, ScatterOptions, Transforms},
    webgpu::render::{Pipeline, Representation, Shading},
    webgpu::techniques::BakeOptions,
};
use glam::{DVec3, Vec3, dvec3, vec3};
use std::ops::RangeInclusive;

/// The largest change between two pictures 1° apart: around the horizon, over the pole and perhaps half-way up.
/// It stops at the first that is over `limit`.
async fn largest_step(gallery: &Gallery, half_way: bool, limit: f32) -> f32 {
    let level: Vec<_> = (0..=18).map(|i| heading(i as f32, 10.0)).collect();
    let climb = |elevations: RangeInclusive<i32>| elevations.map(|i| heading(20.0, i as f32)).collect();
    let mut largest = 0.0_f32;
    for arc in [level, climb(83..=97)].into_iter().chain(half_way.then(|| climb(38..=52))) {
        let mut before: Option<Picture> = None;
        for direction in arc {
            // The model's sphere is 128 pixels wide, and the camera does not flip at the pole.
            let up = Some(direction.cross(heading(110.0, 0.0)).as_dvec3());
            let camera = Camera::Look { position: direction.as_dvec3() * 24.0, target: DVec3::ZERO, up, fov_y: 6.2 };
            let picture = gallery.picture(camera, 96).await;
            let change = |before: Picture| {
                before.pixels.iter().zip(&picture.pixels).map(|(a, b)| (a - b).abs().element_sum()).sum()
            };
            largest = largest.max(before.map_or(0.0, change));
            before = Some(picture);
            if largest > limit {
                return largest;
            }
        }
    }
    largest
}

#[test]
fn blended_views_orbit_as_smoothly_as_the_mesh_and_nearest_views_pop() {
    with_gpu(async |gpu| {
        let jack = model(vec![
            cuboid(Vec3::ZERO, vec3(1.0, 0.2, 0.2), colored(0.8, 0.1, 0.1)),
            cuboid(Vec3::ZERO, vec3(0.25, 1.0, 0.25), colored(0.1, 0.8, 0.1)),
            cuboid(Vec3::ZERO, vec3(0.15, 0.15, 1.0), colored(0.1, 0.1, 0.8)),
        ]);
        let gallery = Gallery::new(&gpu).await;
        gallery.show(&jack, small(2, 8)).await;
        gallery.draw_as(Representation::Mesh);
        let limit = 1.5 * largest_step(&gallery, true, f32::MAX).await;
        gallery.draw_as(Representation::Impostor);
        for technique in VIEW_ATLASES {
            for blend in [true, false] {
                gallery.show(&jack, BakeOptions { blend: Some(blend), ..options(technique, 12, 32) }).await;
                // Half-way up, a ring has no view within 45°. It does not pop there, but crawls faster than the limit.
                let step = largest_step(&gallery, technique != Technique::Ring, limit).await;
                assert_eq!(step <= limit, blend, "{technique:?} steps by {step}, against a limit of {limit}");
            }
        }
    });
}

#[test]
fn a_nearest_view_keeps_the_plane_of_its_camera() {
    with_gpu(async |gpu| {
        let (gallery, ball) = (Gallery::new(&gpu).await, model(vec![sphere(Vec3::ZERO, 1.0, colored(1.0, 1.0, 1.0))]));
        for technique in VIEW_ATLASES {
            let options = BakeOptions { blend: Some(false), ..options(technique, 3, 32) };
            let recipe = options.recipe().unwrap();
            gallery.show(&ball, options).await;
            for direction in [heading(0.0, 0.0), heading(20.0, 15.0), heading(150.0, 25.0), heading(70.0, 65.0)] {
                // A disc that stands still is foreshortened. One that turned to the viewer would not be.
                let cosine = recipe.directions[recipe.method.views(direction).tiles[0] as usize].dot(direction);
                let area = gallery.picture(orthographic(Vec3::ZERO, direction, 1.2), 48).await.coverage();
                let expected = f64::from(std::f32::consts::PI * 20.0 * 20.0 * cosine);
                assert_within(&format!("{technique:?} from {direction}"), area / expected, 0.02);
            }
        }
    });
}

#[test]
fn each_of_six_views_shows_its_own_face() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        let color = |side: Vec3| 0.4 + 0.4 * side;
        let plate = |side: Vec3| {
            cuboid(
                side * 0.99,
                Vec3::splat(0.98) - side.abs() * 0.97,
                colored(color(side).x, color(side).y, color(side).z),
            )
        };
        let die = model(SIX_VIEWS.map(plate).into());
        reconfigure(&gallery.0, |settings| settings.shading = Shading::Albedo);
        for technique in [Technique::SixView, Technique::SixViewSingle, Technique::TrueImpostor] {
            gallery.show(&die, options(technique, 2, 32)).await;
            for corner in [vec3(1.0, 0.8, 0.6), vec3(-0.6, -1.0, -0.8)] {
                let direction = corner.normalize();
                let (picture, (right, up)) =
                    (gallery.picture(orthographic(Vec3::ZERO, direction, 2.0), 64).await, capture_basis(direction));
                for side in SIX_VIEWS.into_iter().filter(|side| side.dot(direction) > 0.0) {
                    let found =
                        pixel(&picture, (32.0 + 16.0 * side.dot(right)) as u32, (32.0 - 16.0 * side.dot(up)) as u32);
                    assert!(found.distance(color(side).extend(1.0)) < 0.03, "{technique:?} shows {found} on {side}");
                }
            }
        }
    });
}

#[test]
fn depth_correction_rounds_a_six_view_ball() {
    with_gpu(async |gpu| {
        let (gallery, ball) = (Gallery::new(&gpu).await, model(vec![sphere(Vec3::ZERO, 1.0, colored(0.5, 0.5, 0.5))]));
        let camera = orthographic(Vec3::ZERO, heading(40.0, 30.0), 1.2);
        for (technique, parallax) in
            [(Technique::SixView, true), (Technique::SixViewSingle, true), (Technique::SixView, false)]
        {
            gallery.show(&ball, BakeOptions { parallax: Some(parallax), ..options(technique, 2, 64) }).await;
            let (mesh, found) = (gallery.mesh_picture(camera, 64).await, gallery.picture(camera, 64).await);
            let (overlap, error) = (mesh.overlap(&found), mesh.color_error(&found));
            assert_eq!(overlap > 0.9 && error < 0.03, parallax, "{technique:?}: overlap {overlap}, error {error}");
        }
    });
}

#[test]
fn crossed_cards_are_fixed_up_close_and_one_billboard_far_away() {
    with_gpu(async |gpu| {
        let (gallery, ball) = (Gallery::new(&gpu).await, model(vec![sphere(Vec3::ZERO, 1.0, colored(0.5, 0.5, 0.5))]));
        let discs = async |direction, side| {
            let area = gallery.picture(orthographic(Vec3::ZERO, direction, 2.0), side).await.coverage();
            area / (std::f64::consts::PI * f64::from(side * side) / 16.0)
        };
        for (cards, top) in [(2, false), (3, true)] {
            gallery
                .show(
                    &ball,
                    BakeOptions { cards: Some(cards), top: Some(top), ..options(Technique::CrossedCards, 2, 64) },
                )
                .await;
            let between = 90.0 / cards as f32;
            let foreshortened = f64::from(between.to_radians().cos());
            assert_within("the near cards", discs(heading(between, 0.0), 96).await / foreshortened, 0.03);
            assert_within("the far billboard", discs(heading(between, 0.0), 24).await, 0.03);
            assert!((discs(Vec3::Y, 96).await - f64::from(top)).abs() < 0.03, "the top of {cards} cards");
        }
    });
}

#[test]
fn every_technique_keeps_its_coverage_as_splats() {
    with_gpu(async |gpu| {
        let (gallery, tree) = (Gallery::new(&gpu).await, tree());
        let (center, radius) = (tree.bounds().center(), f64::from(tree.bounds().radius()));
        let directions = [Vec3::Z, heading(40.0, 35.0), heading(130.0, 15.0), heading(200.0, 65.0)];
        gallery.show(&tree, small(2, 8)).await;
        let mut meshes = Vec::new();
        for direction in directions {
            meshes.push(
                gallery.mesh_picture(orthographic(center, direction, radius), 128).await.coverage() / 128.0 / 128.0,
            );
        }
        for technique in Technique::ALL {
            let asset = gallery.bake(&tree, options(technique, 8, 24)).await;
            // A billboard knows only the front.
            let count = if technique == Technique::Billboard { 1 } else { directions.len() };
            for pixels in [6, 1] {
                let mut seen = 0.0;
                for &direction in &directions[..count] {
                    // Sixteen trees across the view, each at another place within its pixel.
                    let (right, up) = capture_basis(direction);
                    let place = |i: u32| {
                        (right * ((i % 4) as f32 - 1.5) + up * ((i / 4) as f32 - 1.5)).as_dvec3() * radius * 4.27
                    };
                    gallery
                        .place(asset, Transforms::at(&(0..16).flat_map(|i| place(i).to_array()).collect::<Vec<_>>()));
                    seen +=
                        gallery.picture(orthographic(center, direction, radius * 12.0), 12 * pixels).await.coverage();
                }
                let ratio = seen / f64::from(16 * pixels * pixels) / meshes[..count].iter().sum::<f64>();
                assert_within(&format!("{technique:?} at {pixels} px"), ratio, 0.05);
            }
        }
    });
}

#[test]
fn a_million_of_all_techniques_make_one_forest() {
    with_gpu(async |gpu| {
        let (gallery, tree) = (Gallery::new(&gpu).await, tree());
        let mut assets = Vec::new();
        for technique in Technique::ALL {
            assets.push(gallery.bake(&tree, options(technique, 5, 16)).await);
        }
        let birnam = &gallery.0;
        birnam
            .scatter(&assets, &ScatterOptions { count: 1_000_000, spacing: 6.0, ..Default::default() }, &())
            .await
            .unwrap();
        let cameras = [
            Camera::look(dvec3(0.0, 30_000.0, 0.0), DVec3::ZERO, 11.0),
            Camera::look(dvec3(0.0, 40.0, 0.0), dvec3(40.0, 0.0, 10.0), 50.0),
        ];
        let mut mixed = Vec::new();
        for camera in cameras {
            mixed.push(gallery.picture(camera, 96).await);
        }
        assets[1..].iter().for_each(|&asset| birnam.replace_asset(asset, assets[0]).unwrap());
        for (camera, mixed) in cameras.into_iter().zip(mixed) {
            let uniform = gallery.picture(camera, 96).await;
            assert!(uniform.coverage() > 0.2 * 96.0 * 96.0);
            assert_within("the cover", mixed.coverage() / uniform.coverage(), 0.1);
            assert_within("the brightness", mixed.brightness() / uniform.brightness(), 0.1);
        }
        assert_eq!(birnam.stats(View::DEFAULT).unwrap().await.unwrap().instances, 1_000_000);
    });
}

#[test]
fn the_plain_pipeline_draws_every_technique_alike() {
    with_gpu(async |gpu| {
        let (gallery, ball) = (Gallery::new(&gpu).await, model(vec![sphere(Vec3::ZERO, 1.0, colored(0.2, 0.4, 0.6))]));
        for (index, technique) in (0..).zip(Technique::ALL) {
            let asset = gallery.bake(&ball, options(technique, 5, 32)).await;
            let position = dvec3(f64::from(index % 3 - 1), f64::from(index / 3 - 1), 0.0) * 2.5;
            let transforms = Transforms {
                rotations: Some(&[0.1, 0.3, 0.2, 0.9]),
                scales: Some(&[-1.0, 0.8, 0.9]),
                positions: Some(&position.to_array()),
            };
            gallery.0.add(asset, transforms).unwrap();
        }
        let camera = Camera::look(dvec3(2.0, 3.0, 14.0), DVec3::ZERO, 32.0);
        let tuned = gallery.picture(camera, 144).await;
        reconfigure(&gallery.0, |settings| settings.pipeline = Pipeline::Plain);
        let plain = gallery.picture(camera, 144).await;
        assert!(tuned.coverage() > 9.0 * 500.0 && tuned.overlap(&plain) > 0.93, "overlap {}", tuned.overlap(&plain));
        assert_within("the brightness", plain.brightness() / tuned.brightness(), 0.02);
    });
}
