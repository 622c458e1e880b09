//! Where a frame goes, as far as that decides the pipelines that take it there. `shaders/passes/present.wgsl` has those.

use super::{
    Output, Target,
    textures::{MATERIAL_FORMATS, RasterFormat},
};
use crate::{
    Result,
    scene::{Camera, Lens},
    webgpu::device::{
        PipelineSpec, RenderSpec, depth_test,
        shaders::{Entry, present},
    },
};
use wgpu::{BlendState, CompareFunction, TextureFormat};

/// The values of `SOLID_PERCENT` in `shaders/passes/present.wgsl`.
const ANY_COVERAGE: i32 = 0;
const HALF_COVERAGE: i32 = 50;
const DITHERED: i32 = -1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// An eight-bit texture that takes copies, such as a canvas's.
    Canvas(TextureFormat),
    /// Any other [`Target`]. Its depth comes with whether the camera's is reversed.
    Target {
        color: Option<TextureFormat>,
        depth: Option<(TextureFormat, bool)>,
        samples: u32,
    },
    Layer(Output),
}

pub(super) fn spec(
    fragment: &'static Entry,
    formats: &[TextureFormat],
    constants: &[(&'static str, i32)],
) -> RenderSpec {
    RenderSpec { constants: constants.to_vec(), ..RenderSpec::new(&present::PRESENT_VERTEX, fragment, formats) }
}

pub(super) fn blended(mut spec: RenderSpec, blend: BlendState) -> RenderSpec {
    spec.targets.iter_mut().flatten().for_each(|target| target.blend = Some(blend));
    spec
}

/// The constants that suit a colour target.
pub(super) fn conventions(format: TextureFormat) -> [(&'static str, i32); 2] {
    let display = format != TextureFormat::Rgba16Float;
    [("DISPLAY", display.into()), ("ENCODE", (display && format == format.remove_srgb_suffix()).into())]
}

pub(super) fn canvas_spec(format: TextureFormat) -> PipelineSpec {
    let blue_first = format.remove_srgb_suffix() == TextureFormat::Bgra8Unorm;
    PipelineSpec::from(&present::PACK_PIXELS).with(&[("ENCODE", 1), ("BLUE_FIRST", blue_first.into())])
}

/// The draws of one pass.
pub(super) fn target_specs(
    color: Option<TextureFormat>,
    depth: Option<(TextureFormat, bool)>,
    samples: u32,
) -> Vec<RenderSpec> {
    let (formats, constants) = (color.as_slice(), color.map_or(Vec::new(), |format| conventions(format).to_vec()));
    let Some((format, reversed)) = depth else {
        return vec![RenderSpec { samples, ..spec(&present::COLOR_FRAGMENT, formats, &constants) }];
    };
    let nearer = if reversed { CompareFunction::GreaterEqual } else { CompareFunction::LessEqual };
    let tested = |spec, write| RenderSpec { samples, depth: depth_test(format, nearer, write), ..spec };
    let over =
        blended(spec(&present::COLOR_DEPTH_FRAGMENT, formats, &constants), BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let solid = spec(
        &present::DEPTH_FRAGMENT,
        formats,
        &[("SOLID_PERCENT", if color.is_some() { HALF_COVERAGE } else { DITHERED })],
    );
    color.map(|_| tested(over, false)).into_iter().chain([tested(solid.depth_only(), true)]).collect()
}

/// Writes a smoothed frame back into a layer's colour.
pub(super) fn layer_color_spec() -> RenderSpec {
    spec(&present::COLOR_FRAGMENT, &[TextureFormat::Rgba16Float], &[("DISPLAY", 0), ("PREMULTIPLY", 0)])
}

pub(super) fn layer_depth_spec(output: Output) -> RenderSpec {
    let solid = [("SOLID_PERCENT", if output == Output::Depth { DITHERED } else { ANY_COVERAGE })];
    let depth = depth_test(RasterFormat::DEPTH, CompareFunction::Always, true);
    RenderSpec { depth, ..spec(&present::DEPTH_FRAGMENT, &[], &solid) }
}

pub(super) fn layer_material_spec() -> RenderSpec {
    spec(&present::MATERIAL_FRAGMENT, &MATERIAL_FORMATS, &[])
}

impl Destination {
    pub fn of(target: &Target, camera: &Camera) -> Result<Self> {
        let ([.., width, height], samples) = target.check()?;
        Ok(match target.copyable([width, height]) {
            Some(color) => Self::Canvas(color.format()),
            None => Self::Target {
                color: target.color.map(wgpu::Texture::format),
                depth: target.depth.map(|depth| (depth.format(), Lens::new(camera, [width, height]).reversed_depth())),
                samples,
            },
        })
    }

    pub(super) fn output(self) -> Output {
        match self {
            Self::Layer(output) => output,
            Self::Target { color: None, .. } => Output::Depth,
            Self::Canvas(_) | Self::Target { .. } => Output::Color,
        }
    }

    pub(super) fn pipelines(self, smoothed: bool) -> Vec<PipelineSpec> {
        let draws = match self {
            Self::Canvas(format) => return vec![canvas_spec(format)],
            Self::Target { color, depth, samples } => target_specs(color, depth, samples),
            Self::Layer(output) => {
                let (color, material) = (smoothed.then(layer_color_spec), output == Output::Surface);
                [color, Some(layer_depth_spec(output)), material.then(layer_material_spec)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        };
        draws.into_iter().map(PipelineSpec::from).collect()
    }
}
