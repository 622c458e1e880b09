//! Views: cameras with textures of their own, so that viewports, shadow maps and snapshots never disturb each other.

use super::{Birnam, Feed, State, WebGpu, World, device_lost};
use crate::{
    Error, ErrorCode, Result,
    engine::residency::ViewKey,
    model::Image,
    scene::{Camera, Lens},
    webgpu::device::PassTime,
    webgpu::render::{Destination, Drawn, FrameInput, GpuScene, Output, Renderer, Settings, Shading, Target},
};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, hash_map};
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct View(pub u32);

impl View {
    /// The view that every [`Birnam`] starts with.
    pub const DEFAULT: Self = Self(0);
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub instances: usize,
    /// All the buffers and textures that this Birnam holds.
    pub gpu_bytes: u64,
    /// In the view's last frame.
    pub drawn: Drawn,
    /// The GPU time of that frame's passes, and last of the whole "frame". Empty without `timestamp-query`.
    pub passes: Vec<PassTime>,
}

#[derive(Default)]
pub(super) struct Entry {
    pub camera: Camera,
    /// The camera, the size and the purpose of the last frame.
    pub shown: Option<(Camera, [u32; 2], Purpose)>,
    /// Where the last frame went.
    destination: Option<Destination>,
    renderers: HashMap<Purpose, Renderer>,
}

/// Each has a renderer of its own, so that a host can alternate between them without anything being made again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Target(Output),
    Layer(Output),
    Pick,
}

impl Entry {
    pub fn renderer(&mut self, purpose: Purpose, scene: &GpuScene) -> Result<&mut Renderer> {
        Ok(match self.renderers.entry(purpose) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(free) => free.insert(Renderer::new(&scene.gpu)?),
        })
    }
}

pub(super) struct Views {
    entries: HashMap<View, Entry>,
    handed_out: u32,
    /// The eye of the latest frame of any view that was not only depth.
    viewer: Option<DVec3>,
}

impl Default for Views {
    fn default() -> Self {
        Self { entries: HashMap::from([(View::DEFAULT, Entry::default())]), handed_out: 0, viewer: None }
    }
}

impl Views {
    pub fn get(&mut self, view: View) -> Result<&mut Entry> {
        self.entries
            .get_mut(&view)
            .ok_or_else(|| Error::new(ErrorCode::Disposed, "The view has been disposed. Create another."))
    }

    /// Where a frame of a view measures covers' reach from, if not from its own eye. A frame that is only depth is taken
    /// for a shadow map, which must hold what the viewer sees.
    fn viewer_for(&mut self, view: View, output: Output) -> Result<Option<DVec3>> {
        if output == Output::Depth {
            return Ok(self.viewer);
        }
        self.viewer = Some(Lens::new(&self.get(view)?.camera, [1; 2]).eye);
        Ok(None)
    }

    pub fn renderers(&self) -> impl Iterator<Item = &Renderer> {
        self.entries.values().flat_map(|entry| entry.renderers.values())
    }

    pub fn destinations(&self) -> impl Iterator<Item = Destination> {
        self.entries.values().filter_map(|entry| entry.destination)
    }

    /// Releases the views' GPU resources.
    pub fn forget_device(&mut self) -> Vec<Renderer> {
        self.entries.values_mut().flat_map(|entry| std::mem::take(&mut entry.renderers).into_values()).collect()
    }
}

impl State {
    /// A moving view's caches are renewed anyway. One that stands still would never show what has arrived.
    fn refresh_if_still(&mut self, view: View, output: Output) -> Result<()> {
        let entry = self.backend.views.get(view)?;
        if output != Output::Depth && entry.shown.is_some_and(|(camera, ..)| camera == entry.camera) {
            self.show_details();
        }
        Ok(())
    }

    /// Tells residency of a frame.
    fn watch(&mut self, view: View, camera: &Camera, size: [u32; 2], output: Output) {
        self.assets.residency.watch(ViewKey::View(view.0), Lens::new(camera, size), output == Output::Depth);
    }

    /// A frame may show a scatter arriving, but a snapshot or a pick must see all of it.
    pub(super) fn finish_uploads(&mut self) -> Result<()> {
        while self.upload_slice()? > 0 {}
        Ok(())
    }

    /// Brings the GPU up to date, and gives what a frame of a view needs.
    pub(super) fn stage(&mut self, view: View) -> Result<(&GpuScene, FrameInput<'_>, &mut Entry)> {
        let _reserved = self.backend.reserve_view_memory();
        let entry = self.backend.views.get(view)?;
        let scene = self.backend.scene.as_mut().ok_or_else(device_lost)?;
        scene.sync(&mut self.world.instances, self.world.settings)?;
        let World { ref instances, ref environment, settings, seconds, mirrored, .. } = self.world;
        Ok((
            scene,
            FrameInput {
                instances,
                environment,
                lighting: &self.backend.lighting,
                settings,
                seconds,
                mirrored,
                viewer: None,
            },
            entry,
        ))
    }
}

impl Feed<WebGpu> {
    /// Requests tiles around a view's present camera.
    pub fn follow(&self, view: View) -> Result<()> {
        let camera = self.engine().state()?.backend.views.get(view)?.camera;
        self.set_eye(Lens::new(&camera, [1; 2]).eye);
        Ok(())
    }
}

impl Birnam {
    pub fn create_view(&self) -> Result<View> {
        let views = &mut self.state()?.backend.views;
        views.handed_out += 1;
        views.entries.insert(View(views.handed_out), Entry::default());
        Ok(View(views.handed_out))
    }

    /// Frees a view's textures. Doing so twice does nothing, and the default view stays.
    pub fn dispose_view(&self, view: View) {
        if let Some(mut state) = self.state().ok().filter(|_| view != View::DEFAULT) {
            state.backend.views.entries.remove(&view);
            state.assets.residency.forget(ViewKey::View(view.0));
        }
    }

    pub fn set_camera(&self, view: View, camera: Camera) -> Result<()> {
        camera.check()?;
        self.state()?.backend.views.get(view)?.camera = camera;
        Ok(())
    }

    /// Draws a frame and submits it. While the device is lost it does nothing.
    pub fn render(&self, view: View, target: Target) -> Result<()> {
        let mut state = self.state()?;
        if state.backend.scene.is_none() {
            return Ok(());
        }
        let viewer = state.backend.views.viewer_for(view, target.output())?;
        state.refresh_if_still(view, target.output())?;
        let (scene, input, entry) = state.stage(view)?;
        let (camera, purpose) = (entry.camera, Purpose::Target(target.output()));
        entry.renderer(purpose, scene)?.render(scene, &FrameInput { viewer, ..input }, &camera, target)?;
        let ([.., width, height], _) = target.check()?;
        entry.shown = Some((camera, [width, height], purpose));
        entry.destination = Some(Destination::of(&target, &camera)?);
        state.watch(view, &camera, [width, height], target.output());
        Ok(())
    }

    /// [Expects](Self::expect) frames to go to textures like these, from cameras like the default view's.
    pub fn expect_target(&self, target: Target) -> Result<()> {
        let camera = self.state()?.backend.views.get(View::DEFAULT)?.camera;
        self.expect(Destination::of(&target, &camera)?)
    }

    /// Draws a frame into the view's own textures, for a host to composite or light. They stay the same objects until the
    /// size changes. All are single-sampled and linear, with straight alpha that is coverage.
    ///
    /// | Output | Textures |
    /// | --- | --- |
    /// | `Color` | Depth, colour, shadow offset |
    /// | `Surface` | Depth, albedo, normal, material, emission, translucency, edge, sway |
    /// | `Gbuffer` | The two that `shaders/rules/gbuffer.wgsl` describes |
    /// | `Depth` | Depth |
    pub fn render_layer(&self, view: View, size: [u32; 2], output: Output) -> Result<Vec<wgpu::Texture>> {
        let mut state = self.state()?;
        let viewer = state.backend.views.viewer_for(view, output)?;
        state.refresh_if_still(view, output)?;
        let (scene, input, entry) = state.stage(view)?;
        let (camera, purpose) = (entry.camera, Purpose::Layer(output));
        let layer = entry.renderer(purpose, scene)?.render_layer(
            scene,
            &FrameInput { viewer, ..input },
            &camera,
            size,
            output,
        )?;
        (entry.shown, entry.destination) = (Some((camera, size, purpose)), Some(Destination::Layer(output)));
        state.watch(view, &camera, size, output);
        Ok(layer)
    }

    /// Whether the view's last frame drew impostors in place of meshes, to stay within the memory budget.
    pub fn lacks_meshes(&self, view: View) -> Result<bool> {
        Ok(self.state()?.backend.views.get(view)?.renderers.values().any(Renderer::lacks_meshes))
    }

    /// Marks the view's next layer as a second pass of the same frame, so that it gets the same motion vectors.
    pub fn repeat_frame(&self, view: View) -> Result<()> {
        self.state()?.backend.views.get(view)?.renderers.values_mut().for_each(Renderer::repeat);
        Ok(())
    }

    /// The settled frame from a view's camera, as sRGB whose straight alpha is coverage. It changes no view.
    /// The frame is drawn by this call; the future only reads it back.
    pub fn snapshot(
        &self,
        view: View,
        size: [u32; 2],
        shading: Option<Shading>,
    ) -> Result<impl Future<Output = Result<Image>> + use<>> {
        let camera = self.state()?.backend.views.get(view)?.camera;
        self.snapshot_from(camera, size, shading)
    }

    /// Likewise from any camera. It shows the details that are resident: see [`Self::expect_snapshot`].
    pub fn snapshot_from(
        &self,
        camera: Camera,
        size: [u32; 2],
        shading: Option<Shading>,
    ) -> Result<impl Future<Output = Result<Image>> + use<>> {
        let mut state = self.state()?;
        state.finish_uploads()?;
        let (scene, input, _) = state.stage(View::DEFAULT)?;
        let input = FrameInput {
            settings: Settings { shading: shading.unwrap_or(input.settings.shading), ..input.settings },
            ..input
        };
        let picture =
            Renderer::new(&scene.gpu)?.picture(scene, &input, &camera, size, wgpu::TextureFormat::Rgba8Unorm)?;
        let read = scene.gpu.read_texture::<[u8; 4]>(&picture);
        Ok(async move { Ok(Image { width: size[0], height: size[1], rgba: read.await?.into_flattened() }) })
    }

    /// Counts and timings. The view's last frame is read back, without stalling later ones.
    pub fn stats(&self, view: View) -> Result<impl Future<Output = Result<Stats>> + use<>> {
        let State { world, backend: WebGpu { views, scene, .. }, .. } = &mut *self.state()?;
        let (instances, gpu_bytes) = (world.instances.len(), scene.as_ref().map_or(0, |scene| scene.gpu.bytes()));
        let entry = views.get(view)?;
        let last_frame = entry.shown.and_then(|(.., purpose)| entry.renderers.get(&purpose)).map(Renderer::statistics);
        Ok(async move {
            let (drawn, passes) = match last_frame {
                Some(read) => read.await?,
                None => Default::default(),
            };
            Ok(Stats { instances, gpu_bytes, drawn, passes })
        })
    }
}
