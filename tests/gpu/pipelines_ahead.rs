//! Pipelines are compiled ahead, fail in the device's words, and keep to the rules that Safari needs.

use crate::{
    models::tree,
    support::{frame, reconfigure, relight, small, with_gpu},
};
use birnam::{
    ErrorCode,
    asset::Technique,
    engine::{Birnam, PrepareOptions, View},
    scene::{Camera, Pipeline, Representation, ScatterOptions, Settings, Terrain},
    webgpu::device::{
        Gpu, PipelineSpec, Quirks, RenderSpec,
        shaders::{ENTRIES, textures},
    },
    webgpu::mesh::PartStyle,
    webgpu::render::{AssetMix, Destination, Output, PipelineSet},
};
use glam::dvec3;
use std::rc::Rc;
use wgpu::{
    TextureFormat,
    naga::{self, Expression, TypeInner, VectorSize},
};

const SIZE: [u32; 2] = [48, 32];

fn camera() -> Camera {
    Camera::look(dvec3(0.0, 6.0, 16.0), dvec3(0.0, 5.0, 0.0), 50.0)
}

async fn plant(birnam: &Birnam) {
    let asset = birnam.bake(&Rc::new(tree()), &small(2, 8), &()).await.unwrap();
    birnam.scatter(&[asset], &ScatterOptions { count: 9, spacing: 6.0, ..Default::default() }, &()).await.unwrap();
}

#[test]
fn what_was_prepared_is_what_frames_then_need() {
    with_gpu(async |shared| {
        let gpu = Gpu::new(shared.device.clone(), shared.queue.clone());
        let birnam = Birnam::new(&gpu, None).unwrap();
        birnam.expect(Destination::Canvas(TextureFormat::Rgba8Unorm)).unwrap();
        plant(&birnam).await;
        assert!(frame(&birnam, camera(), SIZE).await.coverage() > 50.0);
        assert!(birnam.pick(View::DEFAULT, 0.5, 0.9).await.is_ok());
        assert_eq!(gpu.pipeline_count().synchronous, 0);

        let options = PrepareOptions { shadows: Some(true), terrain: Some(true), ..Default::default() };
        birnam.prepare(options, &()).await.unwrap();
        assert!(!birnam.environment().unwrap().shadows);
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        relight(&birnam, |environment| environment.shadows = true);
        frame(&birnam, camera(), SIZE).await;
        assert_eq!(gpu.pipeline_count().synchronous, 0);

        reconfigure(&birnam, |settings| settings.temporal = false);
        assert!(frame(&birnam, camera(), SIZE).await.coverage() > 50.0, "an unprepared frame still draws");
        assert!(gpu.pipeline_count().synchronous > 0);
    });
}

#[test]
fn an_empty_scene_is_drawn_without_its_large_shaders() {
    with_gpu(async |shared| {
        let gpu = Gpu::new(shared.device.clone(), shared.queue.clone());
        assert_eq!(frame(&Birnam::new(&gpu, None).unwrap(), camera(), SIZE).await.coverage(), 0.0);
        assert_eq!(gpu.pipeline_count().synchronous, 1);

        let birnam = Birnam::new(&shared, None).unwrap();
        plant(&birnam).await;
        assert!(frame(&birnam, camera(), SIZE).await.coverage() > 50.0);
        birnam.clear().unwrap();
        assert_eq!(frame(&birnam, camera(), SIZE).await.coverage(), 0.0);
    });
}

#[test]
fn a_rejected_pipeline_is_a_gpu_error_in_the_devices_words() {
    with_gpu(async |gpu| {
        let spec = RenderSpec::new(&textures::TEXEL_VERTEX, &textures::HALVE, &[TextureFormat::Rgba8Uint]);
        let error = gpu.prepare(vec![spec.into()]).ready(&()).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Gpu);
        assert!(
            error.message.contains("`halve`") && error.message.contains("is incompatible with the shader"),
            "{error}"
        );
    });
}

#[test]
fn meshes_look_the_same_without_a_bundle() {
    with_gpu(async |mut gpu| {
        let mut pictures = Vec::new();
        for slow_bundles in [false, true] {
            gpu.quirks = Quirks { slow_bundles, ..gpu.quirks };
            let birnam = Birnam::new(&gpu, None).unwrap();
            plant(&birnam).await;
            pictures.push(frame(&birnam, camera(), SIZE).await.pixels);
            assert!(birnam.stats(View::DEFAULT).unwrap().await.unwrap().drawn.meshes > 1);
        }
        assert!(pictures[0] == pictures[1]);
    });
}

/// Every pipeline is one or two of these entry points, with one of the two texts that `TECHNIQUES` chooses between.
#[test]
fn no_entry_point_does_what_safari_gets_wrong() {
    for (entry, techniques) in ENTRIES.iter().flat_map(|&it| [(it, 1), (it, 511)]) {
        let spec = PipelineSpec::from(entry).with(&[("TECHNIQUES", techniques), ("RASTER", 1), ("CUTOUT", 1)]);
        let (name, source) = (entry.name, entry.program.source(spec.is_lean()));
        let mut module = naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{name}: {error}"));
        module.entry_points.retain(|other| other.name == name);
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
        for (given, _) in spec.constants_for(entry) {
            assert!(module.overrides.iter().any(|(_, it)| it.name.as_deref() == Some(given)), "{name} ignores {given}");
        }
        let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        let info = validator.validate(&module).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        assert!(!source.contains("@invariant"), "{name}");
        assert!(techniques > 1 || !source.contains("fn trace_billboard"), "{name} has techniques that are not in use");

        let own = module.entry_points.iter().enumerate().map(|(index, it)| (&it.function, info.get_entry_point(index)));
        for (function, info) in module.functions.iter().map(|(handle, it)| (it, &info[handle])).chain(own) {
            for (_, expression) in function.expressions.iter() {
                let (Expression::Access { base, .. } | Expression::AccessIndex { base, .. }) = *expression else {
                    continue;
                };
                let pointer =
                    if let Expression::Load { pointer } = function.expressions[base] { pointer } else { base };
                if let TypeInner::Pointer { base, space: naga::AddressSpace::Uniform } =
                    *info[pointer].ty.inner_with(&module.types)
                {
                    let is_small = matches!(module.types[base].inner, TypeInner::Matrix { rows: VectorSize::Tri, .. });
                    assert!(!is_small, "{:?} indexes a uniform matrix of three rows", function.name);
                }
            }
        }
    }
}

/// Metal may reorder a sum of floats, unless a call such as `max` stands between its terms.
#[test]
fn no_shader_lets_metal_add_the_two_parts_of_the_eye() {
    let sources: Vec<_> = ENTRIES.iter().map(|entry| entry.program.source(false)).collect();
    let statements = sources.iter().flat_map(|source| source.split([';', '{']));
    let has_both =
        |it: &&str| it.contains("frame.eye_high") && it.contains("frame.eye_low") && !it.contains("cell_at(");
    let sums: Vec<_> = statements.filter(has_both).collect();
    assert!(!sums.is_empty());
    sums.iter().for_each(|sum| assert!(sum.contains("max(") && sum.contains("-1e30"), "{sum}"));
}

/// Safari may ignore `@invariant`, so two draws cannot be trusted to give the same depth.
#[test]
fn no_frame_tests_depths_for_equality() {
    let mut assets = AssetMix::default();
    let styles =
        (0..4).map(|bits| PartStyle { double_sided: bits & 1 != 0, cutout_flags: (bits & 2 != 0).then_some(bits) });
    assets.add(Technique::default(), styles);
    let layers = [Output::Color, Output::Surface, Output::Depth].map(Destination::Layer);
    let target = |reversed| Destination::Target {
        color: Some(TextureFormat::Rgba8Unorm),
        depth: Some((TextureFormat::Depth32Float, reversed)),
        samples: 4,
    };
    let mut tested = 0;
    for (pipeline, temporal) in [(Pipeline::Tuned, true), (Pipeline::Tuned, false), (Pipeline::Plain, false)] {
        let settings = Settings { pipeline, temporal, representation: Representation::Auto, ..Default::default() };
        let pipeline_set = PipelineSet {
            settings,
            shadows: true,
            ground: true,
            covers: true,
            mirrored: false,
            assets: assets.clone(),
        };
        for spec in layers.into_iter().chain([false, true].map(target)).flat_map(|to| pipeline_set.pipelines(to)) {
            let PipelineSpec::Render(RenderSpec { depth: Some(depth), fragment, .. }) = spec else { continue };
            assert_ne!(depth.depth_compare, Some(wgpu::CompareFunction::Equal), "{}", fragment.name);
            tested += 1;
        }
    }
    assert!(tested > 50);
}
