//! The layouts' facts, and their shaders against their twins on the CPU.

use crate::{
    models::{random, random_direction},
    support::with_gpu,
    techniques_support::{VIEW_ATLASES, heading, options},
};
use birnam::{
    ErrorCode,
    asset::Technique,
    layouts::{AzimuthElevation, HemiOctahedral, Octahedral, Ring, Views},
    webgpu::device::{
        Gpu,
        shaders::{cull, resolve_color},
    },
    webgpu::techniques::BakeOptions,
};
use glam::{Mat3, Quat, Vec3, Vec4, vec3};
use std::collections::BTreeMap;
use wgpu::{BufferUsages, naga};

/// Runs a WGSL expression among the culling pass's functions. It maps three vectors `a`, `b` and `c` to a `mat3x3f`.
async fn evaluate(gpu: &Gpu, expression: &str, inputs: &[[Vec3; 3]]) -> Vec<[Vec3; 3]> {
    let source = format!(
        "{} @group(0) @binding(100) var<storage, read_write> items: array<mat3x3f>;
        fn from_views(views: Views) -> mat3x3f {{ return mat3x3(vec3f(views.tiles), views.weights, vec3(0.0)); }}
        @compute @workgroup_size(1) fn evaluate(@builtin(global_invocation_id) id: vec3u) {{
            let a = items[id.x][0]; let b = items[id.x][1]; let c = items[id.x][2];
            items[id.x] = {expression};
        }}",
        cull::PROGRAM.source(false)
    );
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: Some("evaluate"),
        compilation_options: Default::default(),
        cache: None,
    });
    let padded: Vec<_> = inputs.iter().map(|item| item.map(|column| column.extend(0.0))).collect();
    let items = gpu.buffer_of("items", &padded, BufferUsages::STORAGE | BufferUsages::COPY_SRC).unwrap();
    let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 100, resource: items.as_entire_binding() }],
    });
    let mut encoder = gpu.encoder();
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(inputs.len() as u32, 1, 1);
    drop(pass);
    gpu.submit(encoder);
    let results = gpu.read_buffer::<[Vec4; 3]>(&items, 0..size_of_val(&padded[..]) as u64).await.unwrap();
    results.into_iter().map(|item| item.map(Vec4::truncate)).collect()
}

/// Poles, folds and the horizon, with each sign of zero and a hair to each side, and then some at random.
fn awkward_directions() -> Vec<Vec3> {
    let values = [0.0, -0.0, 1e-6, -1e-6, 0.37, -0.37, 1.0, -1.0];
    let grid = (0..512).map(|i: usize| vec3(values[i % 8], values[i / 8 % 8], values[i / 64]));
    let seed = &mut 3;
    grid.filter_map(Vec3::try_normalize).chain((0..1000).map(|_| random_direction(seed))).collect()
}

/// The largest difference in any tile's weight.
fn disagreement(a: Views, b: Views) -> f32 {
    let weight = |views: Views, tile| (0..3).filter(|&i| views.tiles[i] == tile).map(|i| views.weights[i]).sum::<f32>();
    a.tiles.into_iter().chain(b.tiles).map(|tile| (weight(a, tile) - weight(b, tile)).abs()).fold(0.0, f32::max)
}

#[test]
fn shaders_choose_the_same_views_as_the_cpu() {
    type Twin = fn(Vec3, u32, u32, bool) -> Views;
    let twins: [(&str, Twin); 4] = [
        ("hemi_octahedral_views(b.x, a)", |direction, side, _, _| HemiOctahedral { side }.views(direction)),
        ("octahedral_views(b.x, a)", |direction, side, _, _| Octahedral { side }.views(direction)),
        ("ring_views(b.x, a, b.z != 0.0)", |direction, count, _, nearest| Ring { count }.views(direction, nearest)),
        ("azimuth_elevation_views(b.x, b.y, a, b.z != 0.0)", |direction, columns, rows, nearest| {
            AzimuthElevation { columns, rows }.views(direction, nearest)
        }),
    ];
    // The nearest views are of grids on whose ties no direction here lies, since rounding may break a tie either way.
    let shapes = [[3, 1, 0], [5, 5, 0], [12, 9, 0], [15, 11, 0], [24, 5, 1], [16, 9, 1]].map(glam::UVec3::from);
    with_gpu(async move |gpu| {
        let cases = |direction| shapes.map(|shape| [direction, shape.as_vec3(), Vec3::ZERO]);
        let tied = |[a, b, _]: &[Vec3; 3]| b.z != 0.0 && (a.y * a.y - 0.5).abs() < 1e-5;
        let inputs: Vec<_> = awkward_directions().into_iter().flat_map(cases).filter(|case| !tied(case)).collect();
        for (call, twin) in twins {
            let results = evaluate(&gpu, &format!("from_views({call})"), &inputs).await;
            for (&[direction, shape, _], [tiles, weights, _]) in inputs.iter().zip(results) {
                let found = Views { tiles: tiles.as_uvec3().into(), weights: weights.into() };
                let expected = twin(direction, shape.x as u32, shape.y as u32, shape.z != 0.0);
                let agree = disagreement(found, expected) < 2e-3 && (weights.element_sum() - 1.0).abs() < 1e-4;
                assert!(agree, "{call} of {direction:?} and {shape} gives {found:?}, not {expected:?}");
            }
        }
    });
}

#[test]
fn each_view_shows_alone_from_its_own_direction_and_none_jumps_at_a_fold() {
    for (technique, views) in VIEW_ATLASES.into_iter().flat_map(|technique| [(technique, 8), (technique, 9)]) {
        let recipe = options(technique, views, 8).recipe().unwrap();
        let mean = |direction: Vec3| {
            let Views { tiles, weights } = recipe.method.views(direction.normalize());
            (0..3).map(|i| recipe.directions[tiles[i] as usize] * weights[i]).sum::<Vec3>()
        };
        for &direction in &recipe.directions {
            assert!(mean(direction).distance(direction) < 1e-3, "{technique:?} from {direction}");
        }
        let seed = &mut 5;
        for direction in awkward_directions() {
            let step = mean(direction).distance(mean(direction + 1e-3 * random_direction(seed)));
            assert!(step < 0.01, "{technique:?} jumps by {step} at {direction}");
        }
    }
}

#[test]
fn azimuth_elevation_always_has_a_level_row() {
    let elevations = |rows| {
        let layout = AzimuthElevation { columns: 5, rows };
        (0..rows).map(|row| (layout.direction(5 * row).y.asin().to_degrees() * 10.0).round() / 10.0).collect::<Vec<_>>()
    };
    assert_eq!(elevations(5), [72.0, 36.0, 0.0, -36.0, -72.0]);
    assert_eq!(elevations(4), [67.5, 22.5, -22.5, -67.5]);
    for views in 2..12 {
        let recipe = options(Technique::AzimuthElevation, views, 8).recipe().unwrap();
        let Views { tiles, weights } = recipe.method.views(heading(17.0, 0.0));
        assert!((0..3).all(|i| weights[i] == 0.0 || recipe.directions[tiles[i] as usize].y == 0.0), "{views} views");
    }
}

#[test]
fn defaults_are_as_documented_and_fit_one_page() {
    let default = |technique| BakeOptions { technique: Some(technique), ..Default::default() }.recipe().unwrap();
    for recipe in Technique::ALL.map(default) {
        assert!(recipe.directions.len() as u32 <= (1536 / recipe.tile_size).pow(2), "{:?}", recipe.method);
    }
    let six = default(Technique::SixView);
    assert_eq!((six.directions, six.tile_size), (vec![Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y, Vec3::Z, -Vec3::Z], 512));
    let ring = default(Technique::Ring).directions;
    assert_eq!((ring.len(), ring[24]), (25, Vec3::Y));
    assert!((0..24).all(|i| ring[i].distance(heading(15.0 * i as f32, 0.0)) < 1e-5));
}

#[test]
fn bad_options_are_refused_by_name() {
    for (technique, name, value) in [
        ("azimuth-elevation", "rows", "4"),
        ("ring", "views", "1"),
        ("six-view", "tileSize", "0"),
        ("true-impostor", "layers", "5"),
        ("true-impostor", "marchSteps", "0"),
        ("true-impostor", "refineSteps", "13"),
        ("billboard", "pixelSize", "-1"),
        ("billboard", "fade", "-1"),
        ("crossed-cards", "cards", "4"),
    ] {
        let json = format!(r#"{{ "technique": "{technique}", "{name}": {value} }}"#);
        let error = serde_json::from_str::<BakeOptions>(&json).unwrap().recipe().unwrap_err();
        assert!(error.code == ErrorCode::InvalidArgument && error.message.contains(name), "{json}: {error}");
    }
}

/// Which way a billboard faces, as `shaders/techniques/billboard.wgsl` must compute it.
#[derive(Clone, Copy, Debug)]
struct Facing {
    /// Faces the camera's position, rather than lying parallel to the screen.
    pointing: bool,
    /// Stays upright, and only yaws.
    cylindrical: bool,
}

impl Facing {
    /// The picture's right, up and back in world space. The camera looks along its own -Z, with +Y up.
    fn basis(self, camera: Quat, toward_eye: Vec3) -> Mat3 {
        let back = toward_eye.try_normalize().filter(|_| self.pointing).unwrap_or(camera * Vec3::Z);
        let up = if self.cylindrical { Vec3::Y } else { camera * Vec3::Y };
        // Seen along its own up, it takes the camera's right.
        let rights = [up.cross(back), (camera * Vec3::X).reject_from_normalized(up)];
        let right = rights.into_iter().find(|right| right.length_squared() >= 1e-8).unwrap_or(Vec3::X).normalize();
        match self.cylindrical {
            true => Mat3::from_cols(right, up, right.cross(up)),
            false => Mat3::from_cols(right, back.cross(right), back),
        }
    }
}

const FACINGS: [Facing; 4] = [
    Facing { pointing: false, cylindrical: false },
    Facing { pointing: true, cylindrical: false },
    Facing { pointing: false, cylindrical: true },
    Facing { pointing: true, cylindrical: true },
];

#[test]
fn the_shader_faces_a_billboard_as_the_cpu_does() {
    with_gpu(async |gpu| {
        let seed = &mut 11;
        let cases: Vec<_> = (awkward_directions().into_iter())
            .flat_map(|back| {
                let camera = Quat::from_rotation_arc(Vec3::Z, back) * Quat::from_rotation_z(6.0 * random(seed));
                [(camera, back), (camera, random_direction(seed)), (Quat::from_rotation_z(1.570_796_4), back)]
            })
            .collect();
        let inputs: Vec<_> = cases.iter().map(|&(camera, eye)| [camera * Vec3::Y, camera * Vec3::Z, eye]).collect();
        for facing in FACINGS {
            let call = format!("billboard_basis(a, b, c, {}, {})", facing.pointing, facing.cylindrical);
            for (&(camera, eye), found) in cases.iter().zip(evaluate(&gpu, &call, &inputs).await) {
                let expected = facing.basis(camera, eye);
                assert!((expected.determinant() - 1.0).abs() < 1e-3, "{facing:?} gives {expected} from {eye}");
                assert!((0..3).all(|i| found[i].distance(expected.col(i)) < 2e-3), "{facing:?}: {found:?}, {expected}");
            }
        }
    });
}

/// Counts the reads of each texture that a block can make, through every call. A loop has no bound.
fn count_reads(
    module: &naga::Module,
    function: &naga::Function,
    arguments: &[Option<String>],
    block: &naga::Block,
    reads: &mut BTreeMap<String, u32>,
) {
    use naga::{Expression, Statement};
    let texture = |expression: naga::Handle<Expression>| match function.expressions[expression] {
        Expression::GlobalVariable(texture) => module.global_variables[texture].name.clone(),
        Expression::FunctionArgument(index) => arguments.get(index as usize).cloned().flatten(),
        _ => None,
    };
    for statement in block {
        match statement {
            Statement::Emit(range) => {
                for expression in range.clone() {
                    if let Expression::ImageSample { image, .. } | Expression::ImageLoad { image, .. } =
                        function.expressions[expression]
                    {
                        *reads.entry(texture(image).unwrap()).or_default() += 1;
                    }
                }
            }
            Statement::Call { function: called, arguments, .. } => {
                let arguments: Vec<_> = arguments.iter().map(|&argument| texture(argument)).collect();
                count_reads(module, &module.functions[*called], &arguments, &module.functions[*called].body, reads);
            }
            Statement::Block(inner) => count_reads(module, function, arguments, inner, reads),
            Statement::If { accept, reject, .. } => {
                [accept, reject].into_iter().for_each(|inner| count_reads(module, function, arguments, inner, reads));
            }
            Statement::Loop { .. } | Statement::Switch { .. } => panic!("{:?} loops or switches", function.name),
            _ => {}
        }
    }
}

#[test]
fn six_view_single_reads_each_plane_once() {
    let module = naga::front::wgsl::parse_str(&resolve_color::PROGRAM.source(false)).unwrap();
    let (_, trace) = module.functions.iter().find(|(_, f)| f.name.as_deref() == Some("trace_six_view_single")).unwrap();
    let mut reads = BTreeMap::new();
    count_reads(&module, trace, &[], &trace.body, &mut reads);
    // Each array of pages holds two planes.
    assert_eq!(reads, BTreeMap::from(["linear_pages", "srgb_pages"].map(|name| (name.into(), 2))));
}
