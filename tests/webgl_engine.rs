//! The engine, with the WebGL back end, which needs no device until it draws.

#![cfg(all(feature = "webgl", not(target_arch = "wasm32")))]

use birnam::{
    ErrorCode, Result,
    asset::{AssetData, Encoding},
    engine::{Engine, WebGl},
    model::{Image, Material, Model, Texture},
    scene::{Area, Camera, CoverId, HIDDEN, Lens, ScatterOptions, Settings, Spot, Terrain, Transforms},
    webgl::{DrawableSpec, Frame, Gl, Pass, TextureSpec, View},
};
use glam::DVec3;
use pollster::block_on;
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
};

/// A header, and 32 × 32 slots.
const PLOT_BYTES: usize = 16 + 32 * 32 * 32;

fn fixture(technique: &str) -> AssetData {
    let path = format!("{}/tests/fixtures/v1/{technique}.glb", env!("CARGO_MANIFEST_DIR"));
    AssetData::from_glb(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn assets_are_scattered_edited_and_queried() {
    let birnam = Engine::<WebGl>::default();
    let [tree, other] =
        ["hemi-octahedral", "octahedral"].map(|name| block_on(birnam.load_asset(fixture(name), &())).unwrap());
    birnam.set_terrain(Some(Terrain::flat(5.0).unwrap())).unwrap();
    let wood = block_on(birnam.scatter(&[tree], &ScatterOptions { count: 10_000, ..Default::default() }, &())).unwrap();
    let lone = birnam.add(other, Transforms::at(&[9000.0, 0.0, 0.0])).unwrap().start;
    assert_eq!((wood.len(), birnam.asset_info(other).unwrap().instances), (10_000, 1));

    let glade = birnam.query(DVec3::new(0.0, 5.0, 0.0), 30.0).unwrap();
    assert!((60..100).contains(&glade.len()) && !glade.contains(&lone), "{}", glade.len());
    birnam.set_flags(&glade, HIDDEN, true).unwrap();
    let (before, undo) = (birnam.read(None).unwrap(), birnam.read(Some(&glade)).unwrap());
    birnam.remove(&glade).unwrap();
    assert_eq!(birnam.remove(&glade).unwrap_err().code, ErrorCode::UnknownId);
    block_on(birnam.restore_in_slices(undo, &())).unwrap();
    assert!(birnam.read(None).unwrap() == before);

    assert_eq!(birnam.dispose_asset(other).unwrap_err().code, ErrorCode::InUse);
    birnam.replace_asset(other, tree).unwrap();
    birnam.dispose_asset(other).unwrap();
    assert_eq!(birnam.add(other, Transforms::at(&[0.0; 3])).unwrap_err().code, ErrorCode::Disposed);
}

/// What a context has been asked to do.
#[derive(Default)]
struct Log {
    last_id: u32,
    live: HashSet<u32>,
    /// By texture.
    written_bytes: HashMap<u32, usize>,
}

#[derive(Clone, Default)]
struct FakeGl(Rc<RefCell<Log>>);

impl FakeGl {
    fn create(&self) -> Result<u32> {
        let log = &mut *self.0.borrow_mut();
        log.last_id += 1;
        log.live.insert(log.last_id);
        Ok(log.last_id)
    }

    fn bytes_written_by<T>(&self, work: impl FnOnce() -> T) -> usize {
        self.0.borrow_mut().written_bytes.clear();
        work();
        self.0.borrow().written_bytes.values().sum()
    }

    /// Draws a frame. Returns how many plots it uploaded, and whether the covers were then planted.
    fn plots_written_by(&self, birnam: &Engine<WebGl>, view: &View) -> (usize, bool) {
        self.0.borrow_mut().written_bytes.clear();
        let frame = birnam.frame(view).unwrap();
        (
            self.0.borrow().written_bytes.get(&frame.tables.plot_table).map_or(0, |bytes| bytes / PLOT_BYTES),
            frame.settled,
        )
    }
}

impl Gl for FakeGl {
    fn compression(&self) -> Encoding {
        Encoding::Bc7
    }

    fn create_texture(&self, _: &TextureSpec) -> Result<u32> {
        self.create()
    }

    fn write_texture(&self, texture: u32, _: [u32; 6], texels: &[u8]) -> Result<()> {
        assert!(self.0.borrow().live.contains(&texture));
        *self.0.borrow_mut().written_bytes.entry(texture).or_default() += texels.len();
        Ok(())
    }

    fn create_buffer(&self, _: bool, _: &[u8]) -> Result<u32> {
        self.create()
    }

    fn create_drawable(&self, _: &DrawableSpec) -> Result<u32> {
        self.create()
    }

    fn delete(&self, object: u32) {
        assert!(self.0.borrow_mut().live.remove(&object));
    }
}

fn with_context(max_bytes: u64) -> (Engine<WebGl>, FakeGl) {
    let (birnam, gl) = (Engine::with_budget(max_bytes), FakeGl::default());
    birnam.set_context(Some(Box::new(gl.clone()))).unwrap();
    (birnam, gl)
}

fn view_of(camera: &Camera, size: [u32; 2], pass: Pass) -> View {
    let (lens, host_matrices) = (Lens::new(camera, size), camera.matrices(size).into());
    View {
        lens,
        host_matrices,
        pass,
        camera: 0,
        earlier_passes: 0,
        allows_prepass: true,
        draws_far_field: false,
        min_pixels: 0.0,
    }
}

/// From the origin, along -z.
fn view() -> View {
    let (camera, size) = (Camera::look(DVec3::Y * 10.0, DVec3::new(0.0, 10.0, -1.0), 60.0), [160, 120]);
    view_of(&camera, size, Pass::Multisampled)
}

#[test]
fn a_frame_uploads_only_what_has_changed() {
    let (birnam, gl) = with_context(u64::MAX);
    let tree = block_on(birnam.load_asset(fixture("hemi-octahedral"), &())).unwrap();
    block_on(birnam.scatter(&[tree], &ScatterOptions { count: 10_000, ..Default::default() }, &())).unwrap();
    let [ahead, behind] = [-150.0, 150.0].map(|z| birnam.query(DVec3::Z * z, 10.0).unwrap()[0]);
    let frame = || gl.bytes_written_by(|| assert!(!birnam.frame(&view()).unwrap().draws.is_empty()));
    assert!(frame() > 10_000 * 32);
    assert_eq!(frame(), 0);

    // A chunk is 64 slots of 32 bytes, and four orders of them.
    let chunk = 64 * (32 + 4);
    birnam.set_flags(&[behind], HIDDEN, true).unwrap();
    assert_eq!(frame(), chunk, "a change out of view keeps the camera's list");
    birnam.set_flags(&[ahead], HIDDEN, true).unwrap();
    assert!((chunk + 1..2 * chunk).contains(&frame()));
}

#[test]
fn an_asset_costs_the_same_among_many() {
    let (birnam, gl) = with_context(u64::MAX);
    let data = fixture("octahedral");
    let mut assets = Vec::new();
    let costs: Vec<_> = (0..100)
        .map(|_| gl.bytes_written_by(|| assets.push(block_on(birnam.load_asset(data.clone(), &())).unwrap())))
        .collect();
    // Growing by a quarter sends each asset about five more times in all. Most loads send only their own.
    let own = *costs.iter().min().unwrap();
    assert!(costs.iter().sum::<usize>() < 7 * 100 * own, "{costs:?}");
    assert!(costs[50..].iter().filter(|&&cost| cost == own).count() > 40, "{costs:?}");
    birnam.set_switch_pixels(assets[3], 50.0).unwrap();
    assert_eq!(gl.bytes_written_by(|| birnam.frame(&view()).unwrap()), 7 * 16);

    let (full, _) = birnam.usage().unwrap();
    assets.drain(1..).for_each(|asset| birnam.dispose_asset(asset).unwrap());
    birnam.frame(&view()).unwrap();
    assert!(birnam.usage().unwrap().0 < full / 10);
    birnam.dispose();
    assert!(gl.0.borrow().live.is_empty());
}

#[test]
fn loads_alone_keep_the_asset_budget_and_a_new_context_gets_the_meshes_back() {
    // The meshes first take most of the budget, and must then give way to the atlases.
    let (mut data, budget) = (fixture("hemi-octahedral"), 28_000_000);
    let mut parts = data.model.unwrap().parts().to_vec();
    for part in &mut parts {
        part.material = Material { base_color_texture: Some(Texture::new(0)), ..Default::default() };
    }
    let image = Image { width: 256, height: 256, rgba: vec![200; 4 << 16] };
    data.model = Some(Rc::new(Model::new(parts, vec![image]).unwrap()));
    let (birnam, _) = with_context(u64::MAX);
    birnam.set_max_asset_bytes(budget).unwrap();
    let load = || block_on(birnam.load_asset(data.clone(), &())).unwrap();
    let has_mesh = |asset| birnam.asset_info(asset).unwrap().resident_mesh;
    let renew_context = || birnam.set_context(Some(Box::new(FakeGl::default()))).unwrap();
    let first = load();
    renew_context();
    assert!(has_mesh(first), "while everything fits, a mesh returns at once");

    let mut last = first;
    while birnam.residency().unwrap().total_bytes < 3 * budget {
        last = load();
        let stats = birnam.residency().unwrap();
        assert!(stats.bytes <= budget, "{stats:?}");
    }
    birnam.add(last, Transforms::at(&[0.0, 5.0, -3.0])).unwrap();
    birnam.set_switch_pixels(last, 10.0).unwrap();
    for _ in 0..2 {
        assert!(!has_mesh(last));
        birnam.frame(&view()).unwrap();
        block_on(birnam.settle(&())).unwrap();
        birnam.frame(&view()).unwrap();
        assert_eq!(birnam.usage().unwrap().1[0], 1, "it is drawn as its mesh");
        renew_context();
    }
}

#[test]
fn the_budget_refuses_loads_and_edits_but_never_a_frame() {
    let budget = 3 << 20;
    let (birnam, _) = with_context(budget);
    let tree = block_on(birnam.load_asset(fixture("hemi-octahedral"), &())).unwrap();
    let scatter = |count| block_on(birnam.scatter(&[tree], &ScatterOptions { count, ..Default::default() }, &()));
    scatter(10_000).unwrap();
    assert_eq!(scatter(100_000).unwrap_err().code, ErrorCode::OutOfMemory);
    let refusal = (0..1000).find_map(|_| block_on(birnam.load_asset(fixture("hemi-octahedral"), &())).err());
    assert_eq!(refusal.unwrap().code, ErrorCode::OutOfMemory);
    assert!(!birnam.frame(&view()).unwrap().draws.is_empty());
    assert!((budget / 2..=budget).contains(&birnam.usage().unwrap().0));
    assert_eq!(birnam.asset_info(tree).unwrap().instances, 10_000);
}

#[test]
fn the_far_field_follows_one_moving_camera_within_the_budget() {
    let start = |budget| {
        let (birnam, gl) = with_context(budget);
        let tree = block_on(birnam.load_asset(fixture("hemi-octahedral"), &())).unwrap();
        block_on(birnam.scatter(&[tree], &ScatterOptions { count: 200_000, ..Default::default() }, &())).unwrap();
        (birnam, gl)
    };
    let frame = |birnam: &Engine<WebGl>, camera, x: f64| {
        let look = Camera::look(DVec3::new(x, 40.0, 1000.0), DVec3::new(x, 0.0, 700.0), 60.0);
        birnam.frame(&View { camera, draws_far_field: true, ..view_of(&look, [640, 360], Pass::Color) }).unwrap()
    };
    let (birnam, _) = start(u64::MAX);
    let frames: Vec<_> = (0..40).map(|step| frame(&birnam, 0, 0.2 * f64::from(step))).collect();
    assert_eq!(frames.iter().position(|frame| frame.far.is_some()), Some(3));
    let columns = |frame: &Frame| frame.windows.iter().map(|window| window.viewport[2]).sum::<u32>();
    assert!(columns(&frames[3]) >= 640 && frames[4..].iter().all(|it| it.far.is_some() && columns(it) < 320));

    assert!(frame(&birnam, 1, 8.0).far.is_none(), "a second camera draws afresh");
    assert!(frame(&birnam, 0, 8.0).far.is_some());
    assert!(frame(&birnam, 0, 8.0).windows.is_empty(), "a frame's second pass draws no window");
    assert!((0..12).any(|_| frame(&birnam, 0, 8.0).exact));
    assert!((0..30).map(|_| frame(&birnam, 0, 8.0)).all(|it| it.exact && it.far.is_some() && it.windows.is_empty()));
    assert!(frame(&birnam, 0, 100.0).far.is_none(), "a cut draws afresh");

    let with_cache = birnam.usage().unwrap().0;
    let (small, _) = start(with_cache);
    assert!((0..8).all(|step| frame(&small, 0, 0.2 * f64::from(step)).far.is_none()));
    birnam.configure(Settings { far_field_cache: false, ..Settings::default() }).unwrap();
    (0..250).for_each(|_| _ = frame(&birnam, 0, 100.0));
    assert!(birnam.usage().unwrap().0 < with_cache - 10_000_000, "an unused cache is freed");
}

fn with_wide_cover(budget: u64) -> (Engine<WebGl>, FakeGl, Result<CoverId>) {
    let (birnam, gl) = with_context(budget);
    let tree = block_on(birnam.load_asset(fixture("hemi-octahedral"), &())).unwrap();
    let options = ScatterOptions { area: Some(Area::Rectangle([-96e3, -96e3, 96e3, 96e3])), ..Default::default() };
    let cover = birnam.cover(&[tree], &options, None);
    (birnam, gl, cover)
}

/// Draws until the covers are planted. Returns the frames that it took, and the most plots that one uploaded.
fn settle(birnam: &Engine<WebGl>, gl: &FakeGl, eye: DVec3) -> (usize, usize) {
    let (camera, size) = (Camera::look(eye, eye + DVec3::new(1.0, -0.6, 1.0), 60.0), [640, 360]);
    let view = view_of(&camera, size, Pass::Color);
    let (mut frames, mut most, mut settled) = (0, 0, false);
    while !settled {
        let (plots, is_planted) = gl.plots_written_by(birnam, &view);
        (frames, most, settled) = (frames + 1, most.max(plots), is_planted);
        assert!(frames < 200, "it never settles");
    }
    (frames, most)
}

#[test]
fn a_cover_costs_by_the_pixels_and_fits_any_budget_that_admits_it() {
    let (birnam, gl, cover) = with_wide_cover(u64::MAX);
    for height in [30.0, 1e3, 3e4] {
        let (_, most) = settle(&birnam, &gl, DVec3::Y * height);
        let drawn: u32 = birnam.usage().unwrap().1.iter().sum();
        assert!(most <= 50 && (10_000..640 * 360).contains(&drawn), "from {height} m, {most} plots and {drawn} slots");
        assert_eq!(settle(&birnam, &gl, DVec3::Y * height), (1, 0));
        assert_eq!(gl.0.borrow().written_bytes.len(), 0, "a still camera uploads nothing");
    }
    settle(&birnam, &gl, DVec3::Y * 30.0);
    birnam.erase(cover.clone().unwrap(), Spot::Sphere { center: DVec3::new(50.0, 0.0, 50.0), radius: 9.0 }).unwrap();
    assert_eq!(settle(&birnam, &gl, DVec3::Y * 30.0), (1, 1), "an edit replants its own plot at once");
    birnam.dispose_cover(cover.unwrap());
    assert!(birnam.usage().unwrap().0 < 2 << 20);

    let budget = 3 << 20;
    let (birnam, gl, _) = with_wide_cover(budget);
    for step in 0..4 {
        settle(&birnam, &gl, DVec3::new(3e3 * f64::from(step), 500.0, 0.0));
        let (bytes, drawn) = birnam.usage().unwrap();
        assert!(bytes <= budget && drawn[2] > 5_000, "{bytes} bytes, {drawn:?}");
    }
    let (roomy, _, cover) = with_wide_cover(u64::MAX);
    roomy.dispose_cover(cover.unwrap());
    let without = roomy.usage().unwrap().0;
    assert_eq!(with_wide_cover(without + 300_000).2.unwrap_err().code, ErrorCode::OutOfMemory);
}

/// From 200 m above the origin.
fn turned_view(degrees: f64, pass: Pass) -> View {
    let (eye, (sine, cosine)) = (DVec3::Y * 200.0, degrees.to_radians().sin_cos());
    view_of(&Camera::look(eye, eye + DVec3::new(cosine, -0.2, sine), 60.0), [640, 360], pass)
}

#[test]
fn a_turn_plants_nothing_between_two_views_that_overlap() {
    let (birnam, gl, cover) = with_wide_cover(u64::MAX);
    cover.unwrap();
    for degrees in [0.0, 60.0] {
        assert!((0..200).any(|_| birnam.frame(&turned_view(degrees, Pass::Color)).unwrap().settled));
    }
    assert_eq!(gl.plots_written_by(&birnam, &turned_view(30.0, Pass::Color)), (0, true));
}

#[test]
fn a_pass_leaves_the_list_of_the_last_one_for_a_map_to_draw_later() {
    let (birnam, _, cover) = with_wide_cover(u64::MAX);
    cover.unwrap();
    for step in 0..4 {
        let frame = |pass| birnam.frame(&turned_view(40.0 * f64::from(step), pass)).unwrap();
        let [shade, color] = [Pass::Shade, Pass::Color].map(frame);
        assert!(!shade.settled && shade.tables.list_table != color.tables.list_table);
    }
}
