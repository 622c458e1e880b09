//! Rasters and images as GIS and terrain tools write them, real coordinates, and felled trees.

use birnam::ErrorCode::{InvalidArgument, InvalidFile, LimitExceeded, UnknownId};
use birnam::scene::*;
use glam::{DVec2, DVec3};
use png::{BitDepth, ColorType};
use pollster::block_on;
use std::{cell::Cell, rc::Rc};

use crate::support::*;

const AREA: [f64; 4] = [0.0, 0.0, 300.0, 300.0];

fn over(fields: Fields) -> ScatterOptions {
    ScatterOptions { area: Some(Area::Rectangle(AREA)), fields, ..Default::default() }
}

fn scatter(store: &mut Instances, assets: &[AssetIndex], options: &ScatterOptions) -> Vec<u32> {
    Scatter::new(store, assets, options, None).unwrap().commit(store).unwrap().collect()
}

fn positions(options: &ScatterOptions) -> Vec<DVec3> {
    let mut store = store();
    scatter(&mut store, &[0], options).into_iter().map(|id| store.position_of(id).unwrap()).collect()
}

fn raster(values: &[f32], columns: u32, format: SampleFormat) -> Raster {
    let mut builder = RasterBuilder::new(values.len(), columns, AREA, format).unwrap();
    values.chunks(columns as usize).for_each(|row| builder.push(row).unwrap());
    builder.finish()
}

/// A PNG of two equal rows.
fn png(width: u32, color: ColorType, depth: BitDepth, row: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 2);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_source_gamma(png::ScaledFloat::new(1.0));
    if color == ColorType::Indexed {
        encoder.set_palette(vec![200; 3 * 16]);
    }
    encoder.write_header().unwrap().write_image_data(&row.repeat(2)).unwrap();
    file
}

/// The first row, with -1 for no data.
fn first_row(file: &[u8], format: SampleFormat) -> Vec<f32> {
    let (values, columns) = DataImage::decode(file, &format).unwrap().to_values(&format).unwrap();
    values[..columns as usize].iter().map(|&value| if value.is_nan() { -1.0 } else { value }).collect()
}

#[test]
fn a_png_keeps_its_depth_its_straight_alpha_and_its_palette_indices() {
    let plain = SampleFormat::default;
    let heights = png(3, ColorType::Grayscale, BitDepth::Sixteen, &[0x12, 0x34, 0x12, 0x35, 0, 0]);
    let format = SampleFormat { range: Some([0.0, 65535.0]), no_data: Some(0.0), ..plain() };
    assert_eq!(first_row(&heights, format).iter().map(|it| it.round()).collect::<Vec<_>>(), [4660.0, 4661.0, -1.0]);
    let splat = png(2, ColorType::Rgba, BitDepth::Eight, &[0, 255, 0, 0, 0, 51, 0, 255]);
    assert_eq!(first_row(&splat, SampleFormat { channel: Some(Channel::G), ..plain() }), [1.0, 0.2]);
    let with_holes = png(2, ColorType::GrayscaleAlpha, BitDepth::Eight, &[255, 0, 255, 255]);
    assert_eq!(first_row(&with_holes, plain()), [-1.0, 1.0]);
    let land_cover = png(3, ColorType::Indexed, BitDepth::Four, &[0x3b, 0x50]);
    assert_eq!(first_row(&land_cover, SampleFormat { classes: Some(vec![5.0, 3.0]), ..plain() }), [1.0, 0.0, 1.0]);

    let encoded = |encoding| SampleFormat { encoding: Some(encoding), ..plain() };
    let terrarium = png(3, ColorType::Rgb, BitDepth::Eight, &[137, 219, 68, 127, 255, 128, 0, 0, 0]);
    assert_eq!(first_row(&terrarium, encoded(HeightEncoding::Terrarium)), [2523.0 + 68.0 / 256.0, -0.5, -1.0]);
    let mapbox = png(2, ColorType::Rgba, BitDepth::Eight, &[1, 150, 136, 255, 1, 150, 136, 0]);
    assert_eq!(first_row(&mapbox, encoded(HeightEncoding::TerrainRgb)), [407.2, -1.0]);

    let refuse = |file: &[u8], format| DataImage::decode(file, &format).and_then(|image| image.to_values(&format));
    assert_fails(refuse(&heights, encoded(HeightEncoding::Terrarium)), InvalidArgument, "8 bits");
    assert_fails(refuse(&heights[..heights.len() - 20], plain()), InvalidFile, "cannot be decoded");
    let mut huge = Vec::new();
    drop(png::Encoder::new(&mut huge, 20_000, 20_000).write_header().unwrap());
    assert_fails(refuse(&huge, plain()), LimitExceeded, "20000 × 20000");
    let wide = png(9000, ColorType::Grayscale, BitDepth::Eight, &[[0, 0, 255, 255]; 2250].concat());
    assert_eq!(first_row(&wide, plain()), [0.0, 1.0].repeat(2250));
}

#[test]
fn nothing_stands_where_a_raster_has_no_data_and_a_terrain_bridges_the_gap() {
    let all = positions(&over(Fields::default()));
    for (sample, no_data) in
        [(f32::NAN, None), (-9999.0, None), (-32768.0, None), (f32::MIN, None), (3.4e38, None), (-1.0, Some(-1.0))]
    {
        let with_gap =
            |value| raster(&[value, value, value, sample].repeat(2), 4, SampleFormat { no_data, ..Default::default() });
        let expected = |y: f64| all.iter().filter(|at| at.x < 250.0).map(|at| at.with_y(y)).collect::<Vec<_>>();
        assert_eq!(
            positions(&over(Fields { ground: Some(with_gap(400.0).into()), ..Default::default() })),
            expected(400.0)
        );
        assert_eq!(positions(&over(Fields { mask: Some(with_gap(1.0).into()), ..Default::default() })), expected(0.0));
        for own in [[Some(with_gap(1.0).into()), None], [None, Some(with_gap(1.0).into())]] {
            let [mask, size] = own;
            let fields = Fields { rules: vec![RuleFields { mask, size }], ..Default::default() };
            assert_eq!(
                positions(&ScatterOptions { rules: vec![ScatterRule::default()], ..over(fields) }),
                expected(0.0)
            );
        }
        let terrain = block_on(Terrain::from_raster(with_gap(400.0), &())).unwrap();
        assert_eq!((terrain.height(290.0, 9.0), terrain.range()), (400.0, [400.0; 2]));
    }
    let void = Raster::new(vec![f32::NAN; 4], 2, AREA).unwrap();
    assert_fails(block_on(Terrain::from_raster(void, &())), InvalidArgument, "must have data");
    assert_eq!(Terrain::flat(-9999.0).unwrap().height(0.0, 0.0), -9999.0);
}

#[test]
fn a_map_of_classes_plants_nothing_in_another_class() {
    let class_at = |x: usize, z: usize| [41.0, 11.0, 42.0, 90.0, 43.0][(7 * x + 3 * z + x * z) % 5];
    let values: Vec<f32> = (0..31 * 31).map(|i| class_at(i % 31, i / 31)).collect();
    let mask = raster(&values, 31, SampleFormat { classes: Some(vec![41.0, 42.0]), ..Default::default() });
    let is_forest =
        |at: &DVec3| [41.0, 42.0].contains(&class_at((at.x / 10.0).round() as usize, (at.z / 10.0).round() as usize));
    let expected: Vec<_> = positions(&over(Fields::default())).into_iter().filter(is_forest).collect();
    assert!(expected.len() > 500);
    assert_eq!(positions(&over(Fields { mask: Some(mask.into()), ..Default::default() })), expected);
}

#[test]
fn equal_masks_give_the_same_trees_whether_or_not_they_are_one_object() {
    let flat = |value| Field::from(Raster::new(vec![value; 4], 2, AREA).unwrap());
    let (shared, function) = (flat(0.0), Field::function(|_, _| 0.0));
    let others: [&dyn Fn() -> Field; 4] =
        [&|| flat(0.0), &|| shared.clone(), &|| function.clone(), &|| Field::function(|_, _| 0.0)];
    let found = others.map(|other| {
        let rules =
            (0..8).map(|i| RuleFields { mask: Some(if i == 0 { flat(1.0) } else { other() }), size: None }).collect();
        let mut store = store();
        scatter(
            &mut store,
            &[0, 1, 2, 0, 1, 2, 0, 1],
            &ScatterOptions { rules: vec![ScatterRule::default(); 8], ..over(Fields { rules, ..Default::default() }) },
        );
        store.read(None).unwrap()
    });
    assert!(found[0][0].ids.len() > 2450 && found.iter().all(|groups| *groups == found[0]));
}

#[test]
fn a_polygon_with_many_holes_is_filled_exactly_anywhere_on_earth() {
    let mut random = Random(2);
    for corner in [DVec2::ZERO, DVec2::new(32_612_345.25, -5_234_567.5), DVec2::new(-20_037_000.0, 19_971_000.0)] {
        let square = |at: DVec2, side: f64| {
            [[0.0, 0.0], [side, 0.0], [side, side], [0.0, side]]
                .map(|it| (corner + at + DVec2::from(it)).into())
                .to_vec()
        };
        let holes: Vec<_> = (0..400).map(|_| DVec2::new(random.unit(), random.unit()) * 800.0).collect();
        let plant = |area| positions(&ScatterOptions { area: Some(area), clearings: 0.2, ..Default::default() });
        let all = plant(Area::Rectangle([corner.x, corner.y, corner.x + 800.0, corner.y + 800.0]));
        let is_open = |at: &DVec3| {
            let at = DVec2::new(at.x, at.z) - corner;
            !holes.iter().any(|&hole| at.cmpge(hole).all() && at.cmplt(hole + 17.0).all())
        };
        let polygon = Area::Polygon {
            outline: square(DVec2::ZERO, 800.0),
            holes: holes.iter().map(|&at| square(at, 17.0)).collect(),
        };
        assert!((10_000..17_000).contains(&all.len()), "{}", all.len());
        assert_eq!(plant(polygon), all.into_iter().filter(is_open).collect::<Vec<_>>());
    }
}

#[test]
fn a_scatter_calls_a_function_only_in_its_steps_and_a_few_times_in_each() {
    let calls = Rc::new(Cell::new(0));
    let counter = calls.clone();
    let ground = Field::function(move |x, _| {
        counter.set(counter.get() + 1);
        x as f32
    });
    let rules = vec![ScatterRule { altitude: Some([10.0, 200.0]), lean: 1.0, ..Default::default() }];
    let options = ScatterOptions { rules, ..over(Fields { ground: Some(ground), ..Default::default() }) };
    let mut job = Scatter::new(&store(), &[0], &options, None).unwrap();
    assert_eq!(calls.get(), 0);
    while !job.step(options.cells_per_step()).unwrap() {
        assert!(calls.take() <= 3 * 64);
    }
}

#[test]
fn a_felled_tree_stays_felled_and_no_other_changes() {
    let area = Some(Area::Rectangle(AREA));
    let plain = ScatterOptions { count: 700, tint: 0.5, ..Default::default() };
    let thinned = ScatterOptions { area: area.clone(), ..plain.clone() };
    let filled = ScatterOptions { count: 0, area, ..plain.clone() };
    for options in [ScatterOptions { density: 0.5, count: 9000, ..plain.clone() }, plain, thinned, filled] {
        let mut store = forest(5);
        let ids = scatter(&mut store, &[0, 1], &options);
        let mut felled = Random(1).sample(ids.clone(), 40);
        store.update(&felled[..1], Transforms::at(&[9e3; 3])).unwrap();
        store.remove(&felled).unwrap();
        let standing: Vec<_> = ids.into_iter().filter(|id| !felled.contains(id)).collect();
        felled.extend(add(&mut store, &[0.0; 3]));
        let erased = CellSet::from_words(&store.cells_of(&felled).unwrap().to_words()).unwrap();
        let again = scatter(&mut store, &[0, 1], &ScatterOptions { erased, ..options });
        let without_ids =
            |ids: &[u32]| store.read(Some(ids)).unwrap().into_iter().map(|group| Group { ids: Vec::new(), ..group });
        assert!(without_ids(&again).eq(without_ids(&standing)));
        assert_eq!(store.cells_of(&again).unwrap(), store.cells_of(&standing).unwrap());
        assert_fails(store.cells_of(&[1 << 30]), UnknownId, "1073741824");
    }
}

#[test]
fn a_mesh_gives_the_height_of_its_top_and_continues_it_past_its_rim() {
    // A ramp that covers half of its box, 5,000 km out, under a small roof.
    let corners =
        [[0.0, 0.0, 0.0], [8.0, 4.0, 0.0], [0.0, 0.0, 8.0], [-0.0, 9.0, 0.0], [2.0, 9.0, 0.0], [0.0, 9.0, 2.0]];
    let positions = corners.map(|[x, y, z]| [x + 5e6, y, z]);
    let MeshHeights { values, columns, area } =
        MeshHeights::new(positions.as_flattened(), &[0, 1, 2, 5, 4, 3], Some(2.0)).unwrap();
    assert_eq!((columns, area), (5, [5e6, 0.0, 5e6 + 8.0, 8.0]));
    assert_eq!(values[..10], [9.0, 9.0, 2.0, 3.0, 4.0, 9.0, 1.0, 2.0, 3.0, 4.0]);
    assert!(values.iter().all(|value| (0.0..=9.0).contains(value)));
    assert_fails(MeshHeights::new(positions.as_flattened(), &[0, 1, 3], None), InvalidArgument, "face up");
    assert_fails(MeshHeights::new(positions.as_flattened(), &[0, 1, 6], None), InvalidArgument, "`indices`");
    assert_fails(MeshHeights::new(positions.as_flattened(), &[0, 1, 2], Some(1e-3)), InvalidArgument, "`spacing`");
}

#[test]
fn the_plot_shader_keeps_to_the_loops_that_fxc_compiles() {
    // FXC refuses a barrier after a loop whose count differs between lanes, or that has a `continue`.
    let code =
        || include_str!("../../shaders/passes/plots.wgsl").lines().map(|line| line.split("//").next().unwrap().trim());
    let loops: Vec<_> =
        code().filter(|line| ["for ", "while ", "loop "].iter().any(|word| line.starts_with(word))).collect();
    assert!(loops.iter().filter(|header| header.ends_with("base += LANES) {")).count() >= 4);
    for header in loops {
        assert!(!["lane", "item", "atomic"].iter().any(|varying| header.contains(varying)), "{header}");
    }
    assert!(!code().any(|line| line.contains("continue") || line.contains("break")));
}
