//! Composites the near field, the far-field cache and the sky, and writes them in a destination's conventions.

use super::raster::RasterFormat;
use crate::{
    Result,
    scene::{Camera, Lens},
    webgpu::{
        device::{
            PipelineSpec, RenderSpec, depth_test,
            shaders::{Entry, pick, present, present_depth, present_surface, slot},
        },
        render::{
            Output, Target,
            frame::FrameConfig,
            graph::{Attachment, Draw, Graph, RenderPass, Step, dispatch, dispatch_over},
        },
    },
};
use wgpu::{
    BlendState, CompareFunction,
    TextureFormat::{self, Depth32Float, R8Unorm, R16Float, Rg16Float, Rg32Uint, Rgba8Unorm, Rgba16Float, Rgba32Uint},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// An eight-bit texture that takes copies, such as a canvas's.
    Canvas(TextureFormat),
    /// Any other [`Target`]. Its depth format comes with whether the camera's depth is reversed.
    Target { color: Option<TextureFormat>, depth: Option<(TextureFormat, bool)>, samples: u32 },
    /// The view's own textures.
    Layer(Output),
    /// A texture for reading back, with straight alpha.
    Picture(TextureFormat),
    /// Adds a sixteenth of the frame to a half-float texture, which averages the plain pipeline's dithered frames.
    Accumulator,
    /// Only the instance at the centre pixel.
    Pick,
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

    /// Pictures, picks and shadow maps are always drawn at their own size.
    pub fn may_be_upscaled(self) -> bool {
        matches!(self, Self::Canvas(_) | Self::Target { .. } | Self::Layer(_)) && self.output() != Output::Depth
    }

    /// What the passes draw for it. A G-buffer is a surface, packed.
    pub fn output(self) -> Output {
        match self {
            Self::Layer(Output::Gbuffer) => Output::Surface,
            Self::Layer(output) => output,
            Self::Target { color: None, .. } => Output::Depth,
            _ => Output::Color,
        }
    }
}

/// The textures of a layer, in the order of [`Attachment::Output`].
pub fn layer_formats(output: Output) -> &'static [TextureFormat] {
    match output {
        Output::Depth => &[Depth32Float],
        // The colour and the shadow offset follow the depth.
        Output::Color => &[Depth32Float, Rgba16Float, R16Float],
        // Albedo, normal, material, emission, translucency, edge and sway follow the depth.
        Output::Surface => {
            &[Depth32Float, Rgba16Float, Rgba16Float, Rgba8Unorm, Rgba16Float, R8Unorm, Rg16Float, Rgba16Float]
        }
        Output::Gbuffer => &[Rgba32Uint, Rg32Uint],
    }
}

/// Eight-bit targets are tone mapped and hold sRGB. Half-float targets hold linear light.
fn color_spec(fragment: &'static Entry, format: TextureFormat, premultiply: bool) -> RenderSpec {
    let display = format != Rgba16Float;
    let encode = display && format == format.remove_srgb_suffix();
    let constants = vec![("DISPLAY", display.into()), ("ENCODE", encode.into()), ("PREMULTIPLY", premultiply.into())];
    RenderSpec { constants, ..RenderSpec::new(&present::PRESENT_VERTEX, fragment, &[format]) }
}

fn blended(mut spec: RenderSpec, blend: BlendState) -> RenderSpec {
    spec.targets.iter_mut().flatten().for_each(|target| target.blend = Some(blend));
    spec
}

/// A pass of full-screen draws. Its attachments are outputs, by their indices.
fn full_screen(
    viewport: [u32; 4],
    colors: std::ops::Range<usize>,
    depth: Option<(usize, Option<f32>)>,
    specs: Vec<RenderSpec>,
) -> RenderPass {
    RenderPass {
        label: "present",
        colors: colors.map(|index| (Attachment::Output(index), true)).collect(),
        depth: depth.map(|(index, clear)| (Attachment::Output(index), clear)),
        viewport,
        draws: specs.into_iter().map(|spec| Draw::Procedural(spec, 3, 1)).collect(),
    }
}

fn without_clear(mut pass: RenderPass) -> RenderPass {
    pass.colors.iter_mut().for_each(|(_, clear)| *clear = false);
    pass
}

fn target_specs(color: Option<TextureFormat>, depth: Option<(TextureFormat, bool)>) -> Vec<RenderSpec> {
    let Some((format, reversed)) = depth else {
        return Vec::from_iter(color.map(|color| color_spec(&present::COLOR_FRAGMENT, color, true)));
    };
    let nearer = if reversed { CompareFunction::GreaterEqual } else { CompareFunction::LessEqual };
    let tested = |spec, write| RenderSpec { depth: depth_test(format, nearer, write), ..spec };
    let Some(color) = color else {
        return vec![tested(
            RenderSpec::new(&present_depth::PRESENT_VERTEX, &present_depth::DEPTH_FRAGMENT, &[]),
            true,
        )];
    };
    let over =
        blended(color_spec(&present::COLOR_DEPTH_FRAGMENT, color, true), BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let solid = RenderSpec::new(&present::PRESENT_VERTEX, &present::SOLID_DEPTH_FRAGMENT, &[color]).depth_only();
    vec![tested(over, false), tested(solid, true)]
}

fn add_layer(graph: &mut Graph, output: Output, viewport: [u32; 4]) {
    // Each of these writes every pixel's depth, so the value of the clear does not matter.
    let (formats, depth) = (layer_formats(output), Some((0, Some(0.0))));
    let with_depth =
        |spec| vec![RenderSpec { depth: depth_test(RasterFormat::DEPTH, CompareFunction::Always, true), ..spec }];
    let surface = |fragment, formats| RenderSpec::new(&present_surface::PRESENT_VERTEX, fragment, formats);
    match output {
        Output::Depth => {
            let spec = RenderSpec::new(&present_depth::PRESENT_VERTEX, &present_depth::LAYER_FRAGMENT, &[]);
            graph.render(full_screen(viewport, 0..0, depth, with_depth(spec)));
        }
        Output::Color => {
            let mut spec = color_spec(&present::LAYER_FRAGMENT, Rgba16Float, false);
            spec.targets.push(Some(R16Float.into()));
            graph.render(full_screen(viewport, 1..3, depth, with_depth(spec)));
        }
        // One pass may write only 32 bytes a pixel.
        Output::Surface => {
            let spec = surface(&present_surface::ALBEDO_FRAGMENT, &formats[1..3]);
            graph.render(full_screen(viewport, 1..3, depth, with_depth(spec)));
            graph.render(full_screen(
                viewport,
                3..8,
                None,
                vec![surface(&present_surface::MATERIAL_FRAGMENT, &formats[3..])],
            ));
        }
        Output::Gbuffer => {
            graph.compute(
                "present",
                [dispatch_over(&present_surface::PACK_GBUFFER, [viewport[2], viewport[3]], [16, 16])],
            );
        }
    }
}

/// The pipeline of an entry point that packs a canvas's bytes. It also declares their buffer.
pub(super) fn packing(
    graph: &mut Graph,
    frame: &FrameConfig,
    entry: &'static Entry,
    format: TextureFormat,
) -> PipelineSpec {
    graph.buffer(slot::FRAME_BYTES, frame.target_size[0].next_multiple_of(64) * frame.target_size[1]);
    let blue_first = format.remove_srgb_suffix() == TextureFormat::Bgra8Unorm;
    PipelineSpec::from(entry).with(&[("ENCODE", 1), ("BLUE_FIRST", blue_first.into())])
}

/// `[x, y]` is the frame's top left corner in its target.
pub fn add(graph: &mut Graph, frame: &FrameConfig, [x, y]: [u32; 2]) {
    let viewport = [x, y, frame.target_size[0], frame.target_size[1]];
    match frame.destination {
        // Packing the bytes in a compute pass and copying them is quicker than drawing them.
        Destination::Canvas(format) => {
            let spec = packing(graph, frame, &present::PACK_PIXELS, format);
            if !graph.is_packed {
                graph.compute("present", [dispatch_over(spec, frame.target_size, [16, 16])]);
            }
            graph.steps.push(Step::CopyToOutput(slot::FRAME_BYTES, viewport));
        }
        Destination::Target { color, depth, samples } => {
            let specs = target_specs(color, depth).into_iter().map(|spec| RenderSpec { samples, ..spec }).collect();
            let colors = usize::from(color.is_some());
            graph.render(without_clear(full_screen(viewport, 0..colors, depth.map(|_| (colors, None)), specs)));
        }
        Destination::Layer(output) => add_layer(graph, output, viewport),
        Destination::Picture(format) => {
            graph.render(full_screen(viewport, 0..1, None, vec![color_spec(&present::COLOR_FRAGMENT, format, false)]));
        }
        Destination::Accumulator => {
            let sum = wgpu::BlendComponent { dst_factor: wgpu::BlendFactor::One, ..wgpu::BlendComponent::REPLACE };
            let spec = blended(
                color_spec(&present::ACCUMULATE_FRAGMENT, Rgba16Float, true),
                BlendState { color: sum, alpha: sum },
            );
            graph.render(without_clear(full_screen(viewport, 0..1, None, vec![spec])));
        }
        Destination::Pick => graph.compute("pick", [dispatch(&pick::PICK_CENTER, 1)]),
    }
}

/// Presents the accumulator, which is bound as `accumulated`, as a picture.
pub fn add_accumulated(graph: &mut Graph, [width, height]: [u32; 2], format: TextureFormat) {
    let spec = color_spec(&present::ACCUMULATED_FRAGMENT, format, false);
    graph.render(full_screen([0, 0, width, height], 0..1, None, vec![spec]));
}
