//! Height fields.

use birnam::ErrorCode::{InvalidArgument, LimitExceeded};
use birnam::scene::Terrain;
use glam::Vec3;

use crate::support::*;

#[test]
fn heights_are_bilinear_and_mirrored() {
    let terrain = Terrain::from_heights(3, vec![0.0, 1.0, 4.0, 2.0, 7.0, 3.0, -1.0, 5.0, 6.0], 20.0).unwrap();
    assert_eq!(terrain.range(), [-1.0, 7.0]);
    for (x, z, height) in
        [(-10.0, -10.0, 0.0), (10.0, -10.0, 4.0), (0.0, 0.0, 7.0), (10.0, 10.0, 6.0), (-5.0, -5.0, 2.5)]
    {
        assert_eq!(terrain.height(x, z), height);
    }
    let mut random = Random(1);
    for _ in 0..200 {
        let (x, z) = (random.signed(10.0), random.signed(10.0));
        for (far_x, far_z) in [(20.0 - x, z), (x, -20.0 - z), (x + 4e5, z - 40.0)] {
            assert!((terrain.height(far_x, far_z) - terrain.height(x, z)).abs() < 1e-4);
        }
    }
}

#[test]
fn normals_follow_the_heights_on_both_sides_of_an_edge() {
    let terrain = Terrain::from_heights(2, vec![0.0, 3.0, 5.0, 14.0], 10.0).unwrap();
    for (x, z) in [(1.0, 2.0), (7.0, 2.0), (-8.0, -13.0)] {
        let fall = |dx, dz| terrain.height(x - dx, z - dz) - terrain.height(x + dx, z + dz);
        assert!(terrain.normal(x, z).abs_diff_eq(Vec3::new(fall(0.5, 0.0), 1.0, fall(0.0, 0.5)).normalize(), 1e-5));
    }
    let flat = Terrain::flat(3.0).unwrap();
    assert_eq!((flat.height(1e6, -7.0), flat.normal(5.0, 5.0)), (3.0, Vec3::Y));
}

#[test]
fn hills_follow_their_seed_and_have_few_summits() {
    let hills = |seed| Terrain::from_seed(seed, 8000.0, 400.0).unwrap();
    assert!(hills(1) == hills(1) && hills(1) != hills(2));
    for terrain in (0..4).map(hills) {
        assert_eq!((terrain.side(), terrain.range()), (1025, [0.0, 400.0]));
        let share_above = |level| terrain.heights().iter().filter(|&&h| h > level).count() as f32 / (1025.0 * 1025.0);
        assert!(share_above(300.0) < 0.15 && share_above(100.0) > 0.15);
    }
}

#[test]
fn bad_terrains_are_refused() {
    assert_fails(Terrain::from_heights(1, vec![0.0], 1.0), InvalidArgument, "`side`");
    assert_fails(Terrain::from_heights(100_000, vec![], 1.0), LimitExceeded, "`side`");
    assert_fails(Terrain::from_heights(2, vec![0.0; 3], 1.0), InvalidArgument, "`heights`");
    assert_fails(Terrain::from_heights(2, vec![f32::NAN; 4], 1.0), InvalidArgument, "`heights`");
    assert_fails(Terrain::from_seed(0, 0.0, 1.0), InvalidArgument, "`size`");
    assert_fails(Terrain::flat(f32::INFINITY), InvalidArgument, "`height`");
}
