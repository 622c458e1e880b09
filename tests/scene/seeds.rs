//! Saved projects keep only the options of a scatter, so the same options must give the same trees in every version.

use birnam::scene::{Area, Field, Fields, Raster, RuleFields, Scatter, ScatterOptions, ScatterRule, Terrain};

use crate::support::store;

/// The count, and a checksum of every instance's asset, position, scale and tint.
fn fingerprint(options: &ScatterOptions, terrain: Option<&Terrain>) -> (usize, u32) {
    let (mut store, mut checksum) = (store(), crc32fast::Hasher::new());
    Scatter::new(&store, &[0, 1, 2], options, terrain).unwrap().commit(&mut store).unwrap();
    for group in store.read(None).unwrap() {
        checksum.update(bytemuck::cast_slice(&group.ids));
        checksum.update(bytemuck::cast_slice(&group.positions));
        checksum.update(bytemuck::cast_slice(&[group.scales, group.tints].concat()));
    }
    (store.len(), checksum.finalize())
}

#[test]
fn seeds_give_the_trees_that_they_gave_in_the_first_release() {
    let area = [-900.0, -700.0, 1100.0, 600.0];
    let raster = |values: [f32; 6]| Some(Field::from(Raster::new(values.into(), 3, area).unwrap()));
    let rules = vec![
        ScatterRule { altitude: Some([20.0, 150.0]), patchiness: 0.7, sink: 0.3, ..Default::default() },
        ScatterRule { slope: Some([0.0, 9.0]), patchiness: 0.4, stand: Some(3), ..Default::default() },
        ScatterRule { weight: 0.2, in_clearings: 1.0, in_woods: 0.1, ..Default::default() },
    ];
    let plain = ScatterOptions { count: 20_000, seed: 7, scale: [0.7, 1.3], tint: 0.8, ..Default::default() };
    let wood = ScatterOptions { rules, clearings: 0.3, density: 0.9, ..plain.clone() };
    let polygon = Area::Polygon {
        outline: vec![[-800.0, -600.0], [1000.0, -650.0], [200.0, 0.0], [900.0, 500.0], [-700.0, 550.0]],
        holes: vec![
            vec![[0.0, 0.0], [-300.0, 40.0], [-100.0, 700.0]],
            vec![[-200.0, -50.0], [-90.0, 90.0], [50.0, 0.0]],
        ],
    };
    let own = RuleFields { mask: raster([1.0, 0.0, 0.5, 0.2, 1.0, 1.0]), size: raster([1.0, 2.0, 1.0, 0.5, 1.0, 1.0]) };
    let mapped = Fields {
        ground: raster([0.0, 200.0, 50.0, 90.0, 10.0, 170.0]),
        mask: raster([1.0, 0.4, 1.0, 0.9, 1.0, 0.0]),
        rules: vec![own, RuleFields::default(), RuleFields::default()],
    };
    let sloping =
        Fields { ground: Some(Field::function(|x, z| (80.0 + 0.1 * x + 0.05 * z) as f32)), ..Default::default() };
    let hills = Terrain::from_heights(3, vec![0.0, 90.0, 10.0, 160.0, 40.0, 0.0, 20.0, 70.0, 200.0], 900.0).unwrap();
    let in_utm = Some(Area::Rectangle([612_000.0, -5_234_500.0, 612_600.0, -5_234_000.0]));
    let found = [
        fingerprint(&plain, None),
        fingerprint(&wood, Some(&hills)),
        fingerprint(&ScatterOptions { count: 0, area: Some(polygon), fields: mapped, ..wood.clone() }, None),
        fingerprint(&ScatterOptions { area: Some(Area::Rectangle(area)), fields: sloping, ..wood }, None),
        fingerprint(&ScatterOptions { count: 0, area: in_utm, tint: 0.0, ..plain }, None),
    ];
    assert_eq!(
        found,
        [(20000, 3667014609), (20000, 4294232758), (19716, 1348042086), (20000, 3615636300), (8330, 2518928859)]
    );
}
