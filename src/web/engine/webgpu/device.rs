//! A `GPUDevice` and its textures, as wgpu knows them.

use super::promise;
use crate::{Error, ErrorCode, Result, webgpu::device::Gpu};
use js_sys::{Promise, Reflect};
use wasm_bindgen::prelude::*;
use wgpu::TextureFormat;

#[wasm_bindgen]
pub struct Device(pub(super) Gpu);

#[wasm_bindgen]
impl Device {
    /// Asks `navigator.gpu` for an adapter before it returns, which lets `js/core/adopt.js` answer with any device.
    #[wasm_bindgen(unchecked_return_type = "Promise<Device>")]
    pub fn request() -> Promise {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = instance.request_adapter(&Default::default());
        promise(async move {
            let refused = || Error::new(ErrorCode::NoWebgpu, "WebGPU gave no device. Use a browser that supports it.");
            let adapter = adapter.await.map_err(|_| refused())?;
            let (device, queue) = adapter.request_device(&Default::default()).await.map_err(|_| refused())?;
            Ok(Self(Gpu::new(device, queue)))
        })
    }

    /// The WebGPU features that the renderer uses where a device has them.
    #[wasm_bindgen(js_name = optionalFeatures)]
    pub fn optional_features() -> Vec<String> {
        Gpu::OPTIONAL_FEATURES.iter().filter_map(|feature| feature.as_str()).map(String::from).collect()
    }
}

/// Those that a frame can be drawn into.
const FORMATS: [(&str, TextureFormat); 11] = [
    ("rgba8unorm", TextureFormat::Rgba8Unorm),
    ("rgba8unorm-srgb", TextureFormat::Rgba8UnormSrgb),
    ("bgra8unorm", TextureFormat::Bgra8Unorm),
    ("bgra8unorm-srgb", TextureFormat::Bgra8UnormSrgb),
    ("rgb10a2unorm", TextureFormat::Rgb10a2Unorm),
    ("rgba16float", TextureFormat::Rgba16Float),
    ("depth16unorm", TextureFormat::Depth16Unorm),
    ("depth24plus", TextureFormat::Depth24Plus),
    ("depth24plus-stencil8", TextureFormat::Depth24PlusStencil8),
    ("depth32float", TextureFormat::Depth32Float),
    ("depth32float-stencil8", TextureFormat::Depth32FloatStencil8),
];

/// A host's `GPUTexture`. `name` is the argument that it came as.
pub(super) fn wrap(texture: js_sys::Object, gpu: &Gpu, name: &str) -> Result<wgpu::Texture> {
    let texture: wgpu::webgpu::GpuTexture = texture.unchecked_into();
    let text =
        |field: &str| Reflect::get(&texture, &field.into()).ok().and_then(|it| it.as_string()).unwrap_or_default();
    let given = text("format");
    let Some(&(_, format)) = FORMATS.iter().find(|(known, _)| *known == given) else {
        let rule = "must be 8-bit RGBA or BGRA, rgb10a2unorm or rgba16float for colour, or else a depth format";
        return Err(Error::argument(name, format_args!("is {given}, and {rule}")));
    };
    if text("dimension") != "2d" {
        return Err(Error::argument(name, "must be a 2d texture"));
    }
    let (width, height, depth_or_array_layers) = (texture.width(), texture.height(), texture.depth_or_array_layers());
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: texture.mip_level_count(),
        sample_count: texture.sample_count(),
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::from_bits_truncate(texture.usage()),
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    Ok(gpu.device.create_texture_from_webgpu_handle(texture, &descriptor, None))
}
