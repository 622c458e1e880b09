//! One impostor against its mesh, from one direction and at one size. `docs/reference/fidelity.md` has the method.

use super::{Picture, Stage};
use crate::{
    Result,
    scene::{Camera, Transforms},
    webgpu::device::shaders::gauge::{BORDER, SHIFTS},
    webgpu::render::Representation,
};
use glam::{DVec2, DVec3, Vec3};
use serde::Serialize;

/// That of a 1080-pixel frame with a 60° field of view.
const FOCAL_PIXELS: f64 = 935.0;
/// How wide the mesh is drawn before it is filtered down.
const REFERENCE_PIXELS: u32 = 512;
/// Empty pixels around the sphere, so that the blur of a small impostor is counted too.
const MARGIN: u32 = BORDER + 1;

/// One of `count` directions that spiral evenly over the upper hemisphere.
pub fn direction(index: u32, count: u32) -> Vec3 {
    spiral(index, (index as f32 + 0.5) / count as f32)
}

/// Turns by the golden angle at each step, and rises from -1 to 1 with `rise`, stopping just short of the poles.
pub(super) fn spiral(index: u32, rise: f32) -> Vec3 {
    let height = 0.99 * rise;
    let (sine, cosine) = (2.39996 * index as f32).sin_cos();
    let level = (1.0 - height * height).sqrt();
    Vec3::new(level * sine, height, level * cosine)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// Σ min / Σ max of the two coverages.
    pub overlap: f64,
    /// The candidate's over the reference's. 1 is right, and 0 means that it has vanished.
    pub coverage: f64,
    /// Likewise, of mean lit luminance.
    pub brightness: f64,
    /// See [`Picture::color_error`].
    pub color_error: f64,
}

impl Comparison {
    /// Over pairs of a reference and a candidate. Ratios are of totals, so a view that shows little counts for little.
    pub fn of(pairs: &[(Picture, Picture)]) -> Self {
        let total = |of: &dyn Fn(&Picture, &Picture) -> f64| pairs.iter().map(|(a, b)| of(a, b)).sum::<f64>();
        let ratio = |of: &dyn Fn(&Picture) -> f64| {
            total(&|_, candidate| of(candidate)) / total(&|reference, _| of(reference)).max(1e-30)
        };
        let coverage = ratio(&Picture::coverage);
        Self {
            overlap: total(&Picture::overlap) / pairs.len() as f64,
            coverage,
            brightness: ratio(&|picture| picture.brightness() * picture.coverage()) / coverage.max(1e-30),
            color_error: total(&Picture::color_error) / pairs.len() as f64,
        }
    }
}

/// A camera that looks at a sphere from where it is so many pixels wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    pub center: DVec3,
    pub radius: f64,
    pub toward_eye: Vec3,
    pub pixels: u32,
}

impl Probe {
    /// The frame is this many pixels a side.
    pub fn side(&self) -> u32 {
        self.pixels + 2 * MARGIN
    }

    pub fn camera(&self) -> Camera {
        self.camera_at(2.0 * self.radius * FOCAL_PIXELS / f64::from(self.pixels))
    }

    fn camera_at(&self, distance: f64) -> Camera {
        let fov = 2.0 * (0.5 * f64::from(self.side()) / FOCAL_PIXELS).atan().to_degrees();
        Camera::look(self.center + self.toward_eye.as_dvec3() * distance, self.center, fov)
    }

    /// The probe of the size that the sphere has from a distance, and the camera that stands exactly there.
    pub fn moved_to(self, distance: f64) -> (Self, Camera) {
        let moved = Self { pixels: (2.0 * self.radius * FOCAL_PIXELS / distance) as u32, ..self };
        (moved, moved.camera_at(distance))
    }

    /// Only the pixels around the sphere's own are worth drawing large, for the reference.
    pub(super) fn inner_side(&self) -> u32 {
        self.side() - 2 * BORDER
    }

    pub(super) fn inner_camera(&self) -> Camera {
        self.camera().cropped([self.side(); 2], DVec2::splat(BORDER.into()), [self.inner_side(); 2])
    }

    /// How many times larger the reference is drawn.
    pub fn zoom(&self) -> u32 {
        REFERENCE_PIXELS.div_ceil(self.pixels).max(2)
    }

    /// A camera of its frame, moved over a grid of steps within a pixel.
    pub fn shifted(&self, camera: Camera) -> impl Iterator<Item = Camera> + use<> {
        let size = [self.side(); 2];
        (0..SHIFTS * SHIFTS).map(move |index| {
            let step = DVec2::new((index % SHIFTS).into(), (index / SHIFTS).into());
            camera.cropped(size, (step + 0.5) / f64::from(SHIFTS) - 0.5, size)
        })
    }
}

impl Stage {
    /// Leaves one instance, at the origin, and gives the probe that looks at it.
    pub fn probe_one(&mut self, toward_eye: Vec3, pixels: u32) -> Result<Probe> {
        if self.instances.len() != 1 {
            self.instances.clear();
            self.instances.add(Self::ASSET, Transforms::at(&[0.0; 3]))?;
        }
        let bounds = self.impostor.bounds;
        Ok(Probe { center: bounds.center().as_dvec3(), radius: bounds.radius().into(), toward_eye, pixels })
    }

    fn picture_as(
        &mut self,
        representation: Representation,
        camera: &Camera,
        side: u32,
    ) -> Result<impl Future<Output = Result<Picture>> + use<>> {
        let chosen = std::mem::replace(&mut self.settings.representation, representation);
        let picture = self.picture(camera, [side; 2]);
        self.settings.representation = chosen;
        picture
    }

    /// The meshes, zoomed in and filtered down.
    pub async fn reference(&mut self, probe: &Probe) -> Result<Picture> {
        let (side, inner) = (probe.side(), probe.inner_side());
        let zoomed = self.picture_as(Representation::Mesh, &probe.inner_camera(), inner * probe.zoom())?;
        let small = zoomed.await?.reduced([inner; 2]);
        let mut pixels = vec![glam::Vec4::ZERO; (side * side) as usize];
        for (row, drawn) in
            pixels.chunks_mut(side as usize).skip(BORDER as usize).zip(small.pixels.chunks(inner as usize))
        {
            row[BORDER as usize..][..drawn.len()].copy_from_slice(drawn);
        }
        Ok(Picture { size: [side; 2], pixels })
    }

    /// The scene at its true size, averaged over shifts of less than a pixel.
    pub async fn candidate(&mut self, probe: &Probe, representation: Representation) -> Result<Picture> {
        let shifted = |camera| self.picture_as(representation, &camera, probe.side());
        let mut pictures = Vec::new();
        for pending in probe.shifted(probe.camera()).map(shifted).collect::<Result<Vec<_>>>()? {
            pictures.push(pending.await?);
        }
        Ok(Picture::mean(&pictures))
    }

    /// The reference and the impostor of one instance, from each of some directions.
    pub async fn pairs(&mut self, directions: u32, pixels: u32) -> Result<Vec<(Picture, Picture)>> {
        let mut pairs = Vec::new();
        for index in 0..directions {
            let probe = self.probe_one(direction(index, directions), pixels)?;
            pairs.push((self.reference(&probe).await?, self.candidate(&probe, Representation::Impostor).await?));
        }
        Ok(pairs)
    }
}
