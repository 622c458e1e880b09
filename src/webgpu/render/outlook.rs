//! The pipelines that frames to come will need, worked out before there is anything to draw.
//!
//! It plans those frames as a real one is planned, and reads the steps. So a pass that is in the plan is prepared.

use super::{
    Destination, Output, Pipeline, Representation, Scene, Settings,
    asset_tables::AssetTables,
    covers::CoverSpec,
    ground::Ground,
    lists::ListSpec,
    mesh_calls::MeshStyle,
    plain,
    plan::{Eye, Shape, Step, is_smoothed, raster_format},
    store::Store,
};
use crate::{asset::Technique, webgpu::device::PipelineSpec, webgpu::mesh::PartStyle};

/// What pipelines depend on, of a scene's assets.
#[derive(Clone, Debug, Default)]
pub struct AssetMix {
    /// One bit for each technique.
    techniques: u32,
    parts: Vec<PartStyle>,
    some_lack_meshes: bool,
}

impl AssetMix {
    pub fn of(scene: &Scene) -> Self {
        let mut mix = Self::default();
        for asset in scene.assets().iter().flatten() {
            mix.add(asset.impostor.technique(), asset.mesh.iter().flat_map(|mesh| mesh.styles()));
        }
        mix
    }

    /// An asset without a mesh has no parts.
    pub fn add(&mut self, technique: Technique, parts: impl Iterator<Item = PartStyle>) {
        self.techniques |= 1 << technique as u32;
        let mut parts = parts.peekable();
        self.some_lack_meshes |= parts.peek().is_none();
        for part in parts {
            if !self.parts.contains(&part) {
                self.parts.push(part);
            }
        }
    }
}

/// All that decides the pipelines of a frame with instances. With no assets yet, a default bake is assumed.
#[derive(Clone, Debug)]
pub struct Outlook {
    pub settings: Settings,
    pub shadows: bool,
    pub ground: bool,
    /// Whether that ends at its edges.
    pub bounded: bool,
    pub covers: bool,
    /// Whether any instance may be mirrored.
    pub mirrored: bool,
    pub assets: AssetMix,
}

impl Outlook {
    fn shape(&self, output: Output) -> Shape {
        let (settings, AssetMix { techniques, parts, some_lack_meshes }) =
            (self.settings.for_output(output), &self.assets);
        let meshes = settings.representation != Representation::Impostor && (*techniques == 0 || !parts.is_empty());
        let only_meshes =
            settings.representation == Representation::Mesh && !some_lack_meshes && output != Output::Depth;
        let plain = settings.pipeline == Pipeline::Plain;
        let raster = raster_format(settings, output, meshes || self.ground);
        let lists = |output| ListSpec { size: [1; 2], chunks: 1, assets: 1, output };
        Shape {
            lists: lists(output),
            raster,
            techniques: (*techniques).max(1),
            ground: self.ground,
            covers: (self.covers && !plain).then_some(CoverSpec { count: 1, chunks: 1 }),
            blank: false,
            impostors: !plain && !only_meshes,
            plain_slots: plain.into(),
            mesh_draws: (meshes && raster.is_some()).into(),
            samples: is_smoothed(settings, output, raster).then_some(1),
            shadows: (self.shadows && output == Output::Color).then_some((lists(Output::Depth), 1)),
        }
    }

    fn of_steps(&self, shape: &Shape, steps: Vec<Step>) -> Vec<PipelineSpec> {
        let mut specs = Vec::new();
        for step in steps {
            let (eye, first) = (if let Step::Compute(eye, ..) = step { eye } else { Eye::View }, specs.len());
            match (step, shape.raster) {
                (Step::Compute(.., dispatches), _) => {
                    specs.extend(dispatches.iter().map(|it| PipelineSpec::from(it.entry)));
                }
                (Step::MapGround, _) if self.ground => specs.extend(Ground::map_pipelines(self.covers)),
                (Step::Raster { plain_slots }, Some(format)) => {
                    specs.extend(self.ground.then(|| Ground::spec(format, !self.bounded).into()));
                    specs.extend((plain_slots > 0).then(|| plain::spec(format).into()));
                    let style = MeshStyle { format, cull: !self.mirrored, output: shape.lists.output };
                    let parts = self.assets.parts.iter().filter(|_| shape.mesh_draws > 0);
                    specs.extend(parts.map(|&part| style.spec(part).into()));
                }
                (Step::Load(..) | Step::Clear(..) | Step::Blank | Step::Remember, _) => {}
                (Step::MapGround | Step::Raster { .. }, _) => {}
            }
            let own = specs.split_off(first);
            specs.extend(own.into_iter().map(|spec| spec.with(&shape.constants(eye))));
        }
        specs
    }

    /// For frames that go there. The last passes come first, since they take longest to compile.
    pub fn pipelines(&self, destination: Destination) -> Vec<PipelineSpec> {
        let shape = self.shape(destination.output());
        let mut specs = self.of_steps(&shape, shape.frame());
        specs.reverse();
        let leaving = destination.pipelines(shape.samples.is_some());
        specs.extend(leaving.into_iter().map(|spec| spec.with(&shape.constants(Eye::View))));
        specs.extend(AssetTables::pipelines().into_iter().chain([Store::pipeline()]));
        specs.extend(Ground::upload_pipelines().into_iter().filter(|_| self.ground));
        specs
    }

    pub fn pick_pipelines(&self) -> Vec<PipelineSpec> {
        let outlook = Self { settings: self.settings.for_picking(), shadows: false, ..self.clone() };
        let shape = outlook.shape(Output::Color);
        outlook.of_steps(&shape, shape.pick())
    }
}
