//! The fidelity targets, on live frames from a moving camera: `cargo bench --bench fidelity -- [--trees] MODEL...`.
//!
//! A model is a file, or a species to grow. It measures sizes and an orbit. `--trees` adds the other
//! sections, and a flag such as `--walk` measures only that one.
//! It uses the default bake and the forest benchmark's settings. `docs/reference/fidelity.md` has the method and the figures.

use birnam::{
    Result,
    engine::{Asset, Birnam, View},
    measure::{Comparison, Picture, Probe, direction},
    model::{Bounds, grow, load_path},
    scene::{Camera, Environment, ScatterOptions, Transforms},
    webgpu::device::{Gpu, TextureSpec},
    webgpu::render::{Representation, Settings, Target},
};
use glam::{DVec2, DVec3, UVec2, Vec3, Vec4, dvec3, vec3};
use half::f16;
use wgpu::{TextureFormat, TextureUsages};

const SECTIONS: [&str; 5] = ["sizes", "orbit", "shadowed", "walk", "patch"];
const TREE_HEIGHT: f32 = 12.0;
/// Each picture but a reference is the last of a pan that moves this far, in pixels, in each of three frames.
const PAN: DVec2 = DVec2::new(0.37, 0.21);

/// A patch's reference is kept this many times larger, and drawn larger again in so many pieces a side. Its trees are
/// then 128 pixels tall. Meshes much smaller than that lose coverage themselves.
const ZOOM: u32 = 8;
const PIECES: u32 = 4;

struct Subject {
    birnam: Birnam,
    asset: Asset,
    bounds: Bounds,
}

impl Subject {
    async fn frame(&self, representation: Representation, camera: &Camera, side: u32) -> Result<Picture> {
        let (gpu, size) = (self.birnam.gpu()?, [side; 2]);
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let target = gpu.texture(TextureSpec::new("frame", size, TextureFormat::Rgba16Float, usage))?;
        // A reference owes nothing to the frame before it.
        self.birnam.configure(Settings {
            representation,
            temporal: representation != Representation::Mesh,
            ..Default::default()
        })?;
        for before in (0..if representation == Representation::Mesh { 1 } else { 3 }).rev() {
            self.birnam.set_camera(View::DEFAULT, camera.cropped(size, PAN * f64::from(before), size))?;
            self.birnam.render(View::DEFAULT, Target { color: Some(&target), ..Default::default() })?;
        }
        let texels = gpu.read_texture::<[f16; 4]>(&target).await?;
        Ok(Picture { size, pixels: texels.iter().map(|texel| Vec4::from(texel.map(f16::to_f32))).collect() })
    }

    /// The supersampled meshes, and the scene at its true size averaged over a grid of shifts within a pixel.
    async fn pair(&self, representation: Representation, probe: &Probe, camera: Camera) -> Result<(Picture, Picture)> {
        let side = probe.side();
        let reference = self.frame(Representation::Mesh, &camera, side * probe.zoom()).await?.reduced([side; 2]);
        let mut shifted = Vec::new();
        for camera in probe.shifted(camera) {
            shifted.push(self.frame(representation, &camera, side).await?);
        }
        Ok((reference, Picture::mean(&shifted)))
    }

    fn probe(&self, toward_eye: Vec3, pixels: u32) -> Probe {
        Probe { center: self.bounds.center().as_dvec3(), radius: self.bounds.radius().into(), toward_eye, pixels }
    }

    /// What brings the model to a tree's size.
    fn scale(&self) -> f32 {
        0.5 * TREE_HEIGHT / self.bounds.half_size().y
    }

    async fn sizes(&self) -> Result<()> {
        for pixels in [128, 16, 4, 2] {
            let mut pairs = Vec::new();
            for probe in (0..32).map(|index| self.probe(direction(index, 32), pixels)) {
                pairs.push(self.pair(Representation::Impostor, &probe, probe.camera()).await?);
            }
            let Comparison { overlap, coverage, brightness, .. } = Comparison::of(&pairs);
            println!("  {pixels} px: overlap {overlap:.3}, coverage {coverage:.3}, brightness {brightness:.3}");
        }
        Ok(())
    }

    /// Alone, in its own shadow.
    async fn shadowed(&self) -> Result<()> {
        self.birnam.set_environment(Environment { shadows: true, ..Default::default() })?;
        for pixels in [64, 16, 4, 2] {
            let mut pairs = Vec::new();
            for probe in (0..8).map(|index| self.probe(direction(index, 8), pixels)) {
                pairs.push(self.pair(Representation::Impostor, &probe, probe.camera()).await?);
            }
            println!("  {pixels} px with shadows: brightness {:.3}", Comparison::of(&pairs).brightness);
        }
        self.birnam.set_environment(Environment::default())
    }

    /// The largest change in one degree, round the model at three heights and over its pole.
    async fn largest_step(&self, representation: Representation) -> Result<f32> {
        let mut largest = 0.0_f32;
        for elevation in [Some(0.0_f32), Some(20.0), Some(45.0), None] {
            let mut before: Option<Picture> = None;
            for degrees in 0..=if elevation.is_some() { 360_u16 } else { 180 } {
                let (around, up) = elevation.map_or((20.0, degrees.into()), |up| (f32::from(degrees), up));
                let turn = glam::Quat::from_euler(glam::EulerRot::YXZ, around.to_radians(), -up.to_radians(), 0.0);
                let probe = self.probe(turn * Vec3::Z, 128);
                let mut camera = probe.camera();
                if let Camera::Look { up, .. } = &mut camera {
                    *up = Some((turn * Vec3::Y).as_dvec3());
                }
                let picture = self.frame(representation, &camera, probe.side()).await?;
                let steps = before.iter().flat_map(|before| before.pixels.iter().zip(&picture.pixels));
                largest = largest.max(steps.map(|(a, b)| (a - b).abs().element_sum()).sum());
                before = Some(picture);
            }
        }
        Ok(largest)
    }

    async fn orbit(&self) -> Result<()> {
        let ratio =
            self.largest_step(Representation::Impostor).await? / self.largest_step(Representation::Mesh).await?;
        println!("  orbit: the largest step is {ratio:.2} times the mesh's");
        Ok(())
    }

    async fn distances(&self) -> Result<()> {
        let mut ratios = Vec::new();
        for metres in (0..).map(|step| 20.0 * 1.05_f64.powi(step)).take_while(|&metres| metres < 2000.0) {
            let (probe, camera) =
                self.probe(vec3(0.6, 0.15, 0.8).normalize(), 1).moved_to(metres / f64::from(self.scale()));
            ratios.push((probe.pixels, Comparison::of(&[self.pair(Representation::Auto, &probe, camera).await?])));
        }
        let mut range = |of: fn(&Comparison) -> f64| {
            ratios.sort_by(|a, b| of(&a.1).total_cmp(&of(&b.1)));
            let ends = [ratios.first(), ratios.last()].into_iter().flatten();
            ends.map(|(pixels, found)| format!("{:.3} at {pixels} px", of(found))).collect::<Vec<_>>().join(" to ")
        };
        let (coverage, brightness) = (range(|it| it.coverage), range(|it| it.brightness));
        println!("  20 m to 2 km: coverage {coverage}, brightness {brightness}");
        Ok(())
    }

    async fn large_reference(&self, camera: &Camera, side: u32) -> Result<Picture> {
        let (whole, piece) = (side * ZOOM, side * ZOOM / PIECES);
        let mut pixels = vec![Vec4::ZERO; (whole * whole) as usize];
        for index in 0..PIECES * PIECES {
            let corner = UVec2::new(index % PIECES, index / PIECES) * piece;
            let window = camera.cropped([whole; 2], corner.as_dvec2(), [piece; 2]);
            let drawn = self.frame(Representation::Mesh, &window, whole).await?.reduced([piece; 2]);
            for (y, row) in (corner.y..).zip(drawn.pixels.chunks(piece as usize)) {
                pixels[(y * whole + corner.x) as usize..][..row.len()].copy_from_slice(row);
            }
        }
        Ok(Picture { size: [whole; 2], pixels })
    }

    /// Ten thousand from 3 km, where each is four pixels tall.
    async fn patch(&self) -> Result<()> {
        let scale = [0.8, 1.2].map(|share| share * self.scale());
        self.birnam.clear()?;
        self.birnam.scatter(&[self.asset], &ScatterOptions { count: 10_000, scale, ..Default::default() }, &()).await?;
        self.birnam.set_environment(Environment { sun_direction: Some(vec3(0.8, 0.45, 0.6)), ..Default::default() })?;
        for (name, toward_eye) in [
            ("front-lit", vec3(0.8, 0.3, 0.6)),
            ("back-lit", vec3(-0.8, 0.3, -0.6)),
            ("from above", Vec3::Y),
            ("edge-on", vec3(0.6, 0.02, -0.8)),
        ] {
            let probe =
                Probe { center: dvec3(0.0, 5.0, 0.0), radius: 430.0, toward_eye: toward_eye.normalize(), pixels: 266 };
            let (side, mut pairs) = (probe.side(), Vec::new());
            let mut meshes = self.large_reference(&probe.camera(), side).await?;
            for step in 0..4 {
                let camera = probe.camera().cropped([side; 2], DVec2::X * f64::from(step) / f64::from(ZOOM), [side; 2]);
                pairs.push((meshes.reduced([side; 2]), self.frame(Representation::Impostor, &camera, side).await?));
                meshes.pixels.rotate_left(1);
            }
            let Comparison { coverage, brightness, .. } = Comparison::of(&pairs);
            let (references, candidates): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let flicker = Picture::flicker(&candidates) / Picture::flicker(&references);
            println!("  patch {name}: coverage {coverage:.3}, brightness {brightness:.3}, flicker {flicker:.2}");
        }
        Ok(())
    }
}

async fn run() -> Result<()> {
    let gpu = Gpu::request().await?;
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let has = |section: &str| flags.iter().any(|flag| flag[2..] == *section);
    let usual = !SECTIONS.into_iter().any(has);
    let wanted = |section| has(section) || (usual && (has("trees") || SECTIONS[..2].contains(&section)));
    for name in names {
        let model = if name.contains('.') { load_path(&name)? } else { grow(&name, 0)? };
        let (birnam, bounds) = (Birnam::new(&gpu, None)?, model.bounds());
        let asset = birnam.bake(&model.into(), &Default::default(), &()).await?;
        birnam.add(asset, Transforms::at(&DVec3::ZERO.to_array()))?;
        println!("{name} on {}, {:?}", gpu.device.adapter_info().name, birnam.encoding()?);
        let subject = Subject { birnam, asset, bounds };
        for section in SECTIONS.into_iter().filter(|&section| wanted(section)) {
            match section {
                "sizes" => subject.sizes().await?,
                "orbit" => subject.orbit().await?,
                "shadowed" => subject.shadowed().await?,
                "walk" => subject.distances().await?,
                _ => subject.patch().await?,
            }
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    pollster::block_on(run())
}
