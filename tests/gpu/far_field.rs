//! The far forest keeps its coverage and its colour.

use crate::{
    models::tree,
    support::{assert_within, picture, reconfigure, scene_with, small, with_gpu},
};
use birnam::{
    measure::{Comparison, Stage},
    world::{Camera, ScatterOptions},
};
use glam::dvec3;

#[test]
fn a_sparse_bright_crown_keeps_its_coverage_and_colour_down_to_two_pixels() {
    with_gpu(async |gpu| {
        let mut stage = Stage::baked(&gpu, &tree(), &small(6, 64), &()).await.unwrap();
        for pixels in [128, 16, 4, 2] {
            let found = Comparison::of(&stage.pairs(3, pixels).await.unwrap());
            assert_within(&format!("coverage at {pixels} px"), found.coverage, 0.05);
            assert_within(&format!("brightness at {pixels} px"), found.brightness, 0.05);
        }
    });
}

#[test]
fn a_forest_seen_from_above_is_even_at_every_size_of_tree() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        birnam
            .scatter(&[asset], &ScatterOptions { count: 40_000, spacing: 6.0, ..Default::default() }, &())
            .await
            .unwrap();
        reconfigure(&birnam, |settings| settings.splat_pixels = 8.0);
        let mut covers = Vec::new();
        // The same 600 m of forest, with trees from 16 pixels wide down to less than one.
        for side in [768, 256, 96, 32] {
            let seen =
                picture(&birnam, Camera::look(dvec3(0.0, 3000.0, 0.0), dvec3(0.0, 0.0, 0.0), 11.4), [side; 2]).await;
            let blocks = seen.reduced([4, 4]);
            let mean = blocks.coverage() / 16.0;
            blocks.pixels.iter().for_each(|block| assert_within("a block's cover", f64::from(block.w) / mean, 0.05));
            covers.push(mean);
        }
        assert!(covers[0] > 0.2, "the forest covers only {}", covers[0]);
        covers.iter().for_each(|cover| assert_within("the cover of smaller trees", cover / covers[0], 0.05));
    });
}
