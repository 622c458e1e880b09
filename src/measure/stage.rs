//! A private scene in which to measure, so that no user's scene is disturbed.

use super::Picture;
use crate::{
    Result, Task,
    asset::Impostor,
    model::Model,
    scene::{AssetIndex, Camera, Environment, Instances, Lighting},
    webgpu::atlas::Sheet,
    webgpu::bake::bake,
    webgpu::device::Gpu,
    webgpu::mesh::Mesh,
    webgpu::render::{FrameInput, GpuScene, Renderer, SceneAsset, Settings, Target},
    webgpu::techniques::BakeOptions,
};
use std::rc::Rc;

/// One asset, its instances and one view.
pub struct Stage {
    pub instances: Instances,
    pub settings: Settings,
    pub renderer: Renderer,
    pub impostor: Impostor,
    scene: GpuScene,
    environment: Environment,
    lighting: Lighting,
}

impl Stage {
    pub const ASSET: AssetIndex = 0;

    /// With no instances yet, under one sun and ambient light.
    pub fn new(gpu: &Gpu, impostor: Impostor, sheet: &Sheet, mesh: Option<Rc<Mesh>>) -> Result<Self> {
        let environment = Environment::default();
        let lighting = environment.lighting(None)?;
        let mut scene = GpuScene::new(gpu, &lighting)?;
        let mut instances = Instances::new();
        instances.set_asset(Self::ASSET, impostor.bounds.center(), impostor.bounds.radius());
        instances.set_marker(Self::ASSET, impostor.marker_pixels().is_some());
        scene.install(Self::ASSET, impostor.clone(), sheet, mesh)?;
        Ok(Self {
            instances,
            settings: Settings::default(),
            renderer: Renderer::new(gpu)?,
            impostor,
            scene,
            environment,
            lighting,
        })
    }

    pub async fn baked(gpu: &Gpu, model: &Model, options: &BakeOptions, task: &dyn Task) -> Result<Self> {
        let mesh = Rc::new(Mesh::upload(gpu, model, task).await?);
        let (impostor, sheet) = bake(gpu, model, &mesh, &options.recipe()?, task).await?;
        Self::new(gpu, impostor, &sheet, Some(mesh))
    }

    pub fn gpu(&self) -> &Gpu {
        &self.scene.gpu
    }

    /// The GPU memory of its atlas, and of its mesh if it has one.
    pub(super) fn bytes(&self) -> (u64, Option<u64>) {
        let sizes = |asset: &SceneAsset| (asset.placement.bytes(), asset.mesh.as_deref().map(Mesh::bytes));
        self.scene.asset(Self::ASSET).map_or((0, None), sizes)
    }

    pub fn set_environment(&mut self, environment: Environment) -> Result<()> {
        self.lighting = environment.lighting(None)?;
        self.environment = environment;
        self.scene.set_lighting(&self.lighting)
    }

    fn shoot<T>(&mut self, draw: impl FnOnce(&mut Renderer, &GpuScene, &FrameInput) -> Result<T>) -> Result<T> {
        self.scene.sync(&mut self.instances, self.settings)?;
        let Self { instances, environment, lighting, .. } = self;
        let input = FrameInput {
            instances,
            environment,
            lighting,
            settings: self.settings,
            seconds: 0.0,
            mirrored: false,
            viewer: None,
        };
        draw(&mut self.renderer, &self.scene, &input)
    }

    pub fn render(&mut self, camera: &Camera, target: Target) -> Result<()> {
        self.shoot(|renderer, scene, input| renderer.render(scene, input, camera, target))
    }

    /// Draws a frame now. The future reads it back, so many can be under way at once.
    pub fn picture(
        &mut self,
        camera: &Camera,
        size: [u32; 2],
    ) -> Result<impl Future<Output = Result<Picture>> + use<>> {
        let texture = self.shoot(|renderer, scene, input| {
            renderer.picture(scene, input, camera, size, wgpu::TextureFormat::Rgba16Float)
        })?;
        let read = self.gpu().read_texture(&texture);
        Ok(async move { Ok(Picture::from_straight(size, &read.await?)) })
    }
}
