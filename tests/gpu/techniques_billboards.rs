//! Billboards in all their modes.

use crate::{
    models::{colored, cuboid, model},
    support::{assert_within, reconfigure, with_gpu},
    techniques_support::{Gallery, heading, options, orthographic, pixel},
};
use birnam::{
    asset::Technique,
    model::{Image, ImageOptions, Model},
    scene::{
        Camera, Transforms,
        constants::{CYLINDRICAL, PINNED, POINTING},
    },
    webgpu::render::{Representation, Shading},
    webgpu::techniques::{BakeOptions, BillboardAlpha},
};
use glam::{DVec3, Vec3, Vec4, dvec3, vec3, vec4};

/// Two metres square, in quarters row by row.
fn quarters(colors: [[u8; 4]; 4]) -> Model {
    let rgba = (0..32 * 32).flat_map(|index| colors[index / 512 * 2 + index % 32 / 16]).collect();
    Model::from_image(Image { width: 32, height: 32, rgba }, &ImageOptions { height: 2.0, ..Default::default() })
        .unwrap()
}

fn flag() -> Model {
    quarters([[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]])
}

fn billboard() -> BakeOptions {
    options(Technique::Billboard, 2, 32)
}

#[test]
fn a_spherical_billboard_faces_the_eye_and_a_cylindrical_one_stays_upright_however_the_instance_turns() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        // Even this near, a picture has no mesh to take over.
        gallery.draw_as(Representation::Auto);
        let asset = gallery.bake(&flag(), billboard()).await;
        for flags in [0, POINTING, CYLINDRICAL, POINTING | CYLINDRICAL] {
            let ids = gallery
                .place(asset, Transforms { rotations: Some(&[0.5, -0.3, 0.6, 0.4]), ..Transforms::at(&[0.0; 3]) });
            gallery.0.set_flags(&ids, flags, true).unwrap();
            for direction in [heading(130.0, 0.0), heading(-70.0, 60.0), Vec3::Y] {
                let picture = gallery.picture(orthographic(Vec3::ZERO, direction, 2.0), 96).await;
                let height = if flags & CYLINDRICAL == 0 { 1.0 } else { (1.0 - direction.y * direction.y).sqrt() };
                let area = picture.coverage() / 48.0 / 48.0;
                assert!((area - f64::from(height)).abs() < 0.02, "flags {flags} cover {area} from {direction}");
                let (top_left, top_right) = (pixel(&picture, 36, 42), pixel(&picture, 60, 42));
                let upright =
                    top_left.distance(vec4(1.0, 0.0, 0.0, 1.0)) + top_right.distance(vec4(0.0, 1.0, 0.0, 1.0));
                assert!(height == 0.0 || upright < 0.02, "flags {flags} show {top_left} from {direction}");
            }
        }
    });
}

#[test]
fn off_the_axis_a_parallel_billboard_stays_square_and_a_pointing_one_widens() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        let ids = gallery.place(gallery.bake(&flag(), billboard()).await, Transforms::at(&[7.5, 0.0, -10.0]));
        let camera = Camera::look(DVec3::ZERO, DVec3::NEG_Z, 90.0);
        assert_within("the parallel area", gallery.picture(camera, 160).await.coverage() / 256.0, 0.03);
        gallery.0.set_flags(&ids, POINTING, true).unwrap();
        assert_within("the pointing area", gallery.picture(camera, 160).await.coverage() / (256.0 * 1.25), 0.03);
    });
}

#[test]
fn a_marker_keeps_its_pixels_at_any_distance_and_at_the_edge_of_the_view() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        let asset = gallery.bake(&flag(), BakeOptions { pixel_size: Some(32.0), ..billboard() }).await;
        let camera = Camera::look(DVec3::ZERO, DVec3::NEG_Z, 90.0);
        // The last one's centre is 8 pixels outside the frame.
        for (position, columns) in
            [(dvec3(0.0, 0.0, -0.5), 32.0), (dvec3(0.0, 0.0, -5e4), 32.0), (dvec3(1250.0, 0.0, -1e3), 8.0)]
        {
            gallery.place(asset, Transforms::at(&position.to_array()));
            assert_within(
                &format!("a marker at {position}"),
                gallery.picture(camera, 64).await.coverage() / (32.0 * columns),
                0.03,
            );
        }
    });
}

#[test]
fn alpha_is_tested_at_a_half_or_blended_in_order() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        let (veil, camera) =
            (quarters([[255, 0, 0, 64], [255, 0, 0, 191], [0; 4], [0; 4]]), orthographic(Vec3::ZERO, Vec3::Z, 1.0));
        for (alpha, expected) in [(Some(BillboardAlpha::Tested), [0.0, 1.0]), (None, [0.25, 0.75])] {
            gallery.show(&veil, BakeOptions { alpha, ..billboard() }).await;
            let found = gallery.picture(camera, 32).await.reduced([8, 8]);
            assert!((0..2).all(|i| (pixel(&found, 1 + 5 * i, 1).w - expected[i as usize]).abs() < 0.03), "{alpha:?}");
        }
        gallery.show(&quarters([[255, 0, 0, 128]; 4]), billboard()).await;
        let blue = gallery.bake(&quarters([[0, 0, 255, 128]; 4]), billboard()).await;
        gallery.0.add(blue, Transforms::at(&[0.0, 0.0, 0.5])).unwrap();
        for (direction, expected) in [(Vec3::Z, vec4(0.25, 0.0, 0.5, 0.75)), (-Vec3::Z, vec4(0.5, 0.0, 0.25, 0.75))] {
            let found = gallery.picture(orthographic(Vec3::ZERO, direction, 0.8), 32).await.reduced([1, 1]).pixels[0];
            assert!(found.distance(expected) < 0.02, "{found} from {direction}");
        }
    });
}

#[test]
fn a_blended_billboard_fades_where_it_nears_a_mesh() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        reconfigure(&gallery.0, |settings| {
            (settings.representation, settings.shading) = (Representation::Auto, Shading::Albedo)
        });
        let wall = model(vec![cuboid(vec3(0.0, 0.0, -0.5), vec3(3.0, 3.0, 0.5), colored(0.0, 0.0, 0.0))]);
        let wall = gallery.bake(&wall, options(Technique::SixView, 2, 8)).await;
        // It fades over a quarter of its two metres.
        for (alpha, gap, shown) in [
            (BillboardAlpha::Blended, 0.6, 1.0),
            (BillboardAlpha::Blended, 0.25, 0.5),
            (BillboardAlpha::Blended, 0.02, 0.0),
            (BillboardAlpha::Tested, 0.02, 1.0),
        ] {
            gallery.0.set_flags(&gallery.place(wall, Transforms::at(&[0.0; 3])), PINNED, true).unwrap();
            let puff = gallery
                .bake(&quarters([[255; 4]; 4]), BakeOptions { alpha: Some(alpha), fade: Some(0.25), ..billboard() })
                .await;
            gallery.0.add(puff, Transforms::at(&[0.0, 0.0, gap])).unwrap();
            let found = pixel(&gallery.picture(orthographic(Vec3::ZERO, Vec3::Z, 2.0), 32).await, 16, 16);
            assert!(found.distance(Vec4::new(shown, shown, shown, 1.0)) < 0.04, "{alpha:?} at {gap} shows {found}");
        }
    });
}
