//! A `GPUDevice` and its textures, as wgpu knows them.

use super::task::promise;
use crate::{Error, ErrorCode, Result, gpu::Gpu};
use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wgpu::TextureFormat;

#[wasm_bindgen]
pub struct Device(pub(super) Gpu);

#[wasm_bindgen]
impl Device {
    /// Asks `navigator.gpu` for an adapter before it returns, which lets `js/adopt.js` answer with any device.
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

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "GPUTexture")]
    pub type HostTexture;
    #[wasm_bindgen(method, getter)]
    fn width(this: &HostTexture) -> u32;
    #[wasm_bindgen(method, getter)]
    fn height(this: &HostTexture) -> u32;
    #[wasm_bindgen(method, getter, js_name = depthOrArrayLayers)]
    fn layers(this: &HostTexture) -> u32;
    #[wasm_bindgen(method, getter, js_name = mipLevelCount)]
    fn levels(this: &HostTexture) -> u32;
    #[wasm_bindgen(method, getter, js_name = sampleCount)]
    fn samples(this: &HostTexture) -> u32;
    #[wasm_bindgen(method, getter)]
    fn dimension(this: &HostTexture) -> String;
    #[wasm_bindgen(method, getter)]
    fn format(this: &HostTexture) -> String;
    #[wasm_bindgen(method, getter)]
    fn usage(this: &HostTexture) -> u32;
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

impl HostTexture {
    /// `name` is the argument that it came as.
    pub(super) fn wrap(self, gpu: &Gpu, name: &str) -> Result<wgpu::Texture> {
        let given = self.format();
        let Some(&(_, format)) = FORMATS.iter().find(|(known, _)| *known == given) else {
            let rule = "must be 8-bit RGBA or BGRA, rgb10a2unorm or rgba16float for colour, or else a depth format";
            return Err(Error::argument(name, format_args!("is {given}, and {rule}")));
        };
        if self.dimension() != "2d" {
            return Err(Error::argument(name, "must be a 2d texture"));
        }
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: self.width(), height: self.height(), depth_or_array_layers: self.layers() },
            mip_level_count: self.levels(),
            sample_count: self.samples(),
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::from_bits_truncate(self.usage()),
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        Ok(gpu.device.create_texture_from_webgpu_handle(self.unchecked_into(), &descriptor, None))
    }
}
