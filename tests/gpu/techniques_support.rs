//! A scene in which to compare techniques.

use crate::{
    models::{colored, cuboid, model},
    support::{picture, reconfigure, scene_with, small},
};
use birnam::{
    asset::Technique,
    engine::{Asset, Birnam},
    layouts::capture_basis,
    measure::Picture,
    model::Model,
    scene::{Camera, Environment, Transforms},
    webgpu::device::Gpu,
    webgpu::render::Representation,
    webgpu::techniques::BakeOptions,
};
use glam::{DMat3, DMat4, DVec3, Vec3, Vec4, dvec3, vec3};
use std::rc::Rc;

pub const VIEW_ATLASES: [Technique; 4] =
    [Technique::HemiOctahedral, Technique::Octahedral, Technique::AzimuthElevation, Technique::Ring];

pub fn options(technique: Technique, views: u32, tile_size: u32) -> BakeOptions {
    BakeOptions { technique: Some(technique), ..small(views, tile_size) }
}

/// In degrees, from +Z towards +X and from the horizon up.
pub fn heading(azimuth: f32, elevation: f32) -> Vec3 {
    let ((across, along), (height, level)) = (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
    vec3(across * level, height, along * level)
}

/// An orthographic camera that shows `reach` metres to each side of `center`.
pub fn orthographic(center: Vec3, toward_eye: Vec3, reach: f64) -> Camera {
    let (right, up) = capture_basis(toward_eye);
    let turn = DMat3::from_cols(right.as_dvec3(), up.as_dvec3(), toward_eye.as_dvec3()).transpose();
    let view = DMat4::from_mat3(turn) * DMat4::from_translation(-center.as_dvec3());
    let projection = DMat4::from_translation(DVec3::Z * 0.5) * DMat4::from_scale(dvec3(1.0, 1.0, -0.1) / reach);
    Camera::Matrices { view, projection }
}

pub fn pixel(picture: &Picture, x: u32, y: u32) -> Vec4 {
    picture.pixels[(y * picture.size[0] + x) as usize]
}

/// It always holds an asset of every technique, so all these tests share one set of pipelines.
pub struct Gallery(pub Birnam);

impl Gallery {
    pub async fn new(gpu: &Gpu) -> Self {
        let cube = model(vec![cuboid(Vec3::ZERO, Vec3::ONE, colored(1.0, 1.0, 1.0))]);
        let gallery = Self(scene_with(gpu, cube.clone(), small(2, 8)).await.0);
        for technique in &Technique::ALL[1..] {
            gallery.bake(&cube, options(*technique, 2, 8)).await;
        }
        gallery.0.set_environment(Environment { tone_mapping: false, ..Default::default() }).unwrap();
        gallery
    }

    pub async fn bake(&self, model: &Model, options: BakeOptions) -> Asset {
        self.0.bake(&Rc::new(model.clone()), &options, &()).await.unwrap()
    }

    /// Leaves only these instances, and gives their ids.
    pub fn place(&self, asset: Asset, transforms: Transforms) -> Vec<u32> {
        self.0.clear().unwrap();
        self.0.add(asset, transforms).unwrap().collect()
    }

    /// Bakes a model and leaves one instance of it, at the origin.
    pub async fn show(&self, model: &Model, options: BakeOptions) -> Asset {
        let asset = self.bake(model, options).await;
        self.place(asset, Transforms::at(&[0.0; 3]));
        asset
    }

    pub fn draw_as(&self, representation: Representation) {
        reconfigure(&self.0, |settings| settings.representation = representation);
    }

    pub async fn picture(&self, camera: Camera, side: u32) -> Picture {
        picture(&self.0, camera, [side; 2]).await
    }

    pub async fn mesh_picture(&self, camera: Camera, side: u32) -> Picture {
        self.draw_as(Representation::Mesh);
        let picture = self.picture(camera, side).await;
        self.draw_as(Representation::Impostor);
        picture
    }
}
