//! Scattering by a user's own areas and fields, colours, and the short forms of `add`.

use birnam::ErrorCode::{InvalidArgument, LimitExceeded};
use birnam::scene::{
    Area, COLORED, Channel, DataImage, Field, Fields, Group, Instances, Placements, Raster, RasterBuilder, RuleFields,
    SampleFormat, Scatter, ScatterOptions, ScatterRule, Terrain, Transforms,
};
use birnam::{Error, Result, model::Image};
use glam::{DVec2, DVec3, Quat, Vec3};

use crate::support::*;

const FIELD: [f64; 4] = [1000.0, -300.0, 1600.0, 0.0];

fn over_field(fields: Fields) -> ScatterOptions {
    ScatterOptions { area: Some(Area::Rectangle(FIELD)), fields, scale: [0.8, 1.2], ..Default::default() }
}

fn masked(mask: impl Fn(f64, f64) -> f32 + 'static) -> ScatterOptions {
    over_field(Fields { mask: Some(Field::function(mask)), ..Default::default() })
}

fn scatter_into(store: &mut Instances, options: &ScatterOptions) -> Result<Vec<Group>> {
    let mut job = Scatter::new(store, &[0, 1], options, None)?;
    let mut progress = 0.0;
    while !job.step(1)? {
        assert!((progress..=1.0).contains(&job.progress()));
        progress = job.progress();
    }
    job.commit(store)?;
    store.read(None)
}

/// Each instance's asset, position and scale.
fn trees(options: &ScatterOptions) -> Vec<(u16, DVec3, f32)> {
    let of_group = |group: Group| {
        (0..group.ids.len())
            .map(move |i| (group.asset, DVec3::from_slice(&group.positions[3 * i..]), group.scales[3 * i]))
    };
    scatter_into(&mut store(), options).unwrap().into_iter().flat_map(of_group).collect()
}

#[track_caller]
fn assert_about(count: usize, expected: f64, tolerance: f64) {
    assert!((count as f64 / expected - 1.0).abs() < tolerance, "{count} is not about {expected}");
}

#[test]
fn a_seed_gives_the_trees_that_it_gave_in_the_first_release() {
    let terrain = Terrain::from_heights(3, vec![0.0, 10.0, 40.0, 20.0, 70.0, 30.0, -10.0, 50.0, 60.0], 300.0).unwrap();
    let rule =
        ScatterRule { altitude: Some([5.0, 60.0]), slope: Some([0.0, 25.0]), patchiness: 0.5, ..Default::default() };
    let plain = ScatterOptions { count: 6000, seed: 7, scale: [0.7, 1.3], tint: 0.5, ..Default::default() };
    let ruled =
        ScatterOptions { rules: vec![rule, ScatterRule::default()], clearings: 0.2, density: 0.9, ..plain.clone() };
    let digests = [plain, ruled].map(|options| {
        let mut store = store();
        Scatter::new(&store, &[0, 1], &options, Some(&terrain)).unwrap().commit(&mut store).unwrap();
        let mut digest = crc32fast::Hasher::new();
        for group in store.read(None).unwrap() {
            digest.update(bytemuck::cast_slice(&group.ids));
            digest.update(bytemuck::cast_slice(&group.positions));
            digest.update(bytemuck::cast_slice(&[group.scales, group.tints].concat()));
        }
        digest.finalize()
    });
    assert_eq!(digests, [945_020_396, 3_468_976_093]);
}

#[test]
fn an_area_is_filled_to_its_edges_or_thinned_evenly_to_a_count() {
    let all = trees(&over_field(Fields::default()));
    assert_about(all.len(), 600.0 * 300.0 / 36.0, 0.01);
    assert!(all.iter().all(|(_, at, _)| (1000.0..1600.0).contains(&at.x) && (-300.0..0.0).contains(&at.z)));

    let some = trees(&ScatterOptions { count: 1000, ..over_field(Fields::default()) });
    assert!(some.len() == 1000 && some.iter().all(|tree| all.contains(tree)));
    assert_about(some.iter().filter(|(_, at, _)| at.x < 1300.0).count(), 500.0, 0.1);
    assert_eq!(trees(&ScatterOptions { count: 9000, ..over_field(Fields::default()) }), all);
}

#[test]
fn holes_may_overlap_each_other_and_the_outline() {
    let square = |x: f64, z: f64, side: f64| vec![[x, z], [x, z + side], [x + side, z + side], [x + side, z]];
    let holes = vec![square(-100.0, -100.0, 300.0), square(100.0, 100.0, 200.0)];
    let area = Area::Polygon { outline: vec![[0.0, 0.0], [900.0, 0.0], [0.0, 900.0]], holes };
    let found = trees(&ScatterOptions { area: Some(area), ..Default::default() });
    assert_about(found.len(), (405_000.0 - 70_000.0) / 36.0, 0.01);
    let is_within = |at: &DVec3, low, high| at.x.min(at.z) > low && at.x.max(at.z) < high;
    assert!(
        found
            .iter()
            .all(|(_, at, _)| at.x + at.z < 900.0 && !is_within(at, -100.0, 200.0) && !is_within(at, 100.0, 300.0))
    );
}

#[test]
fn a_mask_thins_in_proportion_and_moves_no_tree() {
    let all = trees(&over_field(Fields::default()));
    let off_road = trees(&masked(|x, _| f32::from((x - 1200.0).abs() > 20.0)));
    assert_eq!(off_road, all.iter().copied().filter(|(_, at, _)| (at.x - 1200.0).abs() > 20.0).collect::<Vec<_>>());
    let thin = trees(&masked(|_, _| 0.25));
    assert_about(thin.len(), 0.25 * all.len() as f64, 0.08);
    assert!(thin.iter().all(|tree| all.contains(tree)));
    assert!(trees(&masked(|_, _| 0.0)).is_empty());
}

#[test]
fn rules_follow_a_ground_that_is_a_function_as_they_do_a_raster() {
    let rules = vec![
        ScatterRule { altitude: Some([-50.0, 100.0]), lean: 1.0, ..Default::default() },
        ScatterRule { slope: Some([40.0, 90.0]), ..Default::default() },
    ];
    let raster = Raster::new(vec![0.0, 300.0, 0.0, 300.0], 2, FIELD).unwrap();
    let only_inside = |x: f64, z: f64| if x < 1600.0 && z < 0.0 { (0.5 * (x - 1000.0)) as f32 } else { f32::NAN };
    let counts = [raster.into(), Field::function(only_inside)].map(|ground| {
        let fields = Fields { ground: Some(ground), ..Default::default() };
        let groups =
            scatter_into(&mut store(), &ScatterOptions { rules: rules.clone(), ..over_field(fields) }).unwrap();
        let [group] = &groups[..] else { panic!("the second rule needs a steeper slope") };
        for (at, &turn) in group.positions.as_chunks::<3>().0.iter().zip(group.rotations.as_chunks().0) {
            assert!((at[1] - 0.5 * (at[0] - 1000.0)).abs() < 1e-3 && at[1] <= 100.0);
            assert!((Quat::from_array(turn) * Vec3::Y).abs_diff_eq(Vec3::new(-0.5, 1.0, 0.0).normalize(), 1e-3));
        }
        group.ids.len()
    });
    assert_about(counts[1], counts[0] as f64, 0.03);
}

#[test]
fn rules_have_masks_and_sizes_of_their_own() {
    let west = RuleFields { mask: Some(Field::function(|x, _| f32::from(x < 1300.0))), size: None };
    let east = RuleFields {
        mask: Some(Field::function(|x, _| 0.5 * f32::from(x >= 1300.0))),
        size: Some(Field::function(|_, z| if z < -150.0 { 3.0 } else { 0.0 })),
    };
    let fields = Fields { rules: vec![west, east], ..Default::default() };
    let found = trees(&ScatterOptions { rules: vec![ScatterRule::default(); 2], ..over_field(fields) });
    assert!(found.iter().all(|&(asset, at, scale)| (asset == 0) == (at.x < 1300.0) && (asset == 0) == (scale < 2.0)));
    assert_about(found.iter().filter(|tree| tree.0 == 0).count(), 2500.0, 0.02);
    assert_about(found.iter().filter(|tree| tree.0 == 1).count(), 625.0, 0.1);
}

#[test]
fn an_image_covers_its_area_and_keeps_its_edge_beyond() {
    let rgba = [0, 255, 51, 102].map(|green| [9, green, 9, 9]).concat();
    let format = SampleFormat { channel: Some(Channel::G), range: Some([0.0, 10.0]), ..Default::default() };
    let (values, columns) =
        DataImage::from_rgba(Image { width: 2, height: 2, rgba }).unwrap().to_values(&format).unwrap();
    let mut builder = RasterBuilder::new(4, columns, [0.0, 0.0, 40.0, 20.0], Default::default()).unwrap().of_pixels();
    builder.push(&values).unwrap();
    let raster = builder.finish();
    for (x, z, value) in [(10.0, 5.0, 0.0), (30.0, 5.0, 10.0), (20.0, 5.0, 5.0), (10.0, 15.0, 2.0), (900.0, 900.0, 4.0)]
    {
        assert!((raster.surface(DVec2::new(x, z)).0 - value).abs() < 1e-5);
    }
}

#[test]
fn bad_areas_and_fields_are_refused_and_change_nothing() {
    assert_fails(Raster::new(vec![0.0; 5], 2, FIELD), InvalidArgument, "holds 5 in rows of 2");
    assert_fails(Raster::new(vec![0.0; 4], 0, FIELD), InvalidArgument, "`values`");
    assert_fails(Raster::new(vec![0.0, 0.0, f32::INFINITY, 0.0], 2, FIELD), InvalidArgument, "inf at index 2");
    assert_fails(Raster::new(vec![0.0; 2 * 8193], 2, FIELD), LimitExceeded, "8192");
    assert_fails(Raster::new(vec![0.0; 4], 2, [5.0, 0.0, 1.0, 1.0]), InvalidArgument, "`area`");
    assert_fails(DataImage::from_rgba(Image { width: 2, height: 2, rgba: vec![0; 15] }), InvalidArgument, "`image`");

    let mut store = forest(10);
    let before = store.read(None).unwrap();
    let mut refuse =
        |options: ScatterOptions, code, mention| assert_fails(scatter_into(&mut store, &options), code, mention);
    let with_mask = |mask: Field| over_field(Fields { mask: Some(mask), ..Default::default() });
    let failing = Field::Function(std::rc::Rc::new(|_, _| Err(Error::new(InvalidArgument, "no map"))));
    refuse(with_mask(failing), InvalidArgument, "no map");
    refuse(
        with_mask(Raster::new(vec![255.0; 4], 2, FIELD).unwrap().into()),
        InvalidArgument,
        "from 0 to 1, and is 255",
    );
    refuse(masked(|x, _| if x > 1590.0 { f32::NAN } else { 1.0 }), InvalidArgument, "is NaN at x = 159");
    refuse(over_field(Fields { rules: vec![RuleFields::default()], ..Default::default() }), InvalidArgument, "rule");
    let over = |area| ScatterOptions { area: Some(area), ..Default::default() };
    refuse(over(Area::Rectangle([0.0, 0.0, 1e6, 1e6])), LimitExceeded, "use a cover");
    refuse(over(Area::Rectangle([0.0, 0.0, f64::NAN, 1.0])), InvalidArgument, "`area`");
    refuse(over(Area::Polygon { outline: vec![[0.0; 2]; 2], holes: Vec::new() }), InvalidArgument, "3 points");
    assert_eq!(store.read(None).unwrap(), before);
}

#[test]
fn a_colour_is_read_and_restored_exactly_and_hides_a_tint_until_it_goes() {
    let mut store = store();
    let ids = add(&mut store, &[0.0; 9]);
    store.set_tint(&ids, &[0.3, 1.0, 1.5]).unwrap();
    let (plain, packed) = (store.read(None).unwrap(), pack_all(&store));
    store.set_color(&ids[1..2], &[1.0, 0.0, 0.123], 0.5).unwrap();
    let (colored, packed_colored) = (store.read(None).unwrap(), pack_all(&store));
    assert_eq!(colored[0].colors, [[0.0; 4], [1.0, 0.0, 0.123, 0.5], [0.0; 4]].concat());
    assert_eq!((&colored[0].tints, &colored[0].flags), (&plain[0].tints, &plain[0].flags));
    assert_ne!(u32::from(packed_colored[0].1[1].flags) & COLORED, 0);

    store.clear();
    store.restore(&colored).unwrap();
    assert_eq!((store.read(None).unwrap(), pack_all(&store)), (colored, packed_colored));
    assert_fails(store.set_color(&ids, &[2.0; 3], 1.0), InvalidArgument, "`colors`");
    assert_fails(store.set_color(&ids, &[1.0; 3], f32::NAN), InvalidArgument, "`mix`");
    store.set_color(&ids, &[1.0; 3], 0.0).unwrap();
    assert_eq!((store.read(None).unwrap(), pack_all(&store)), (plain, packed));
}

#[test]
fn add_takes_yaws_one_scale_each_and_tints() {
    let mut store = store();
    let transforms = Transforms { scales: Some(&[2.0, 3.0]), ..Transforms::at(&[0.0; 6]) };
    let placements = Placements { transforms, yaws: Some(&[0.0, 90.0]), tints: Some(&[0.3, 1.0, 1.0]) };
    assert_fails(store.add(0, Placements { yaws: Some(&[0.0]), ..placements }), InvalidArgument, "`yaws`");
    assert_fails(store.add(0, Placements { tints: Some(&[3.0; 3]), ..placements }), InvalidArgument, "`tints`");
    store.add(0, placements).unwrap();
    let [group] = &store.read(None).unwrap()[..] else { panic!("there is one asset") };
    assert_eq!((&group.scales, &group.tints), (&vec![2.0, 2.0, 2.0, 3.0, 3.0, 3.0], &[0.3, 1.0, 1.0].repeat(2)));
    assert!((Quat::from_slice(&group.rotations[4..]) * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
}
