//! The worker's jobs that read images. A source is a file as a `Blob`, or RGBA pixels.

use super::{arrays::HostImage, json, read_blob};
use crate::{
    Result,
    model::Image,
    scene::{DataImage, SampleFormat},
};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

fn open(source: JsValue, format: &SampleFormat) -> Result<DataImage> {
    match source.dyn_into::<Blob>() {
        Ok(file) => DataImage::decode(&read_blob(&file, "`image`")?, format),
        Err(pixels) => DataImage::from_rgba(pixels.unchecked_into::<HostImage>().read()),
    }
}

/// Returns the values of a field, and their number of columns.
#[wasm_bindgen(js_name = decodeField)]
pub fn decode_field(source: JsValue, format: &str) -> Result<Vec<JsValue>> {
    let format = json::read(format)?;
    let (values, columns) = open(source, &format)?.to_values(&format)?;
    Ok(vec![values.into(), columns.into()])
}

/// Returns the RGBA bytes, the width and the height of a picture, reduced to at most `max_side` pixels a side.
#[wasm_bindgen(js_name = decodePicture)]
pub fn decode_picture(source: JsValue, max_side: u32) -> Result<Vec<JsValue>> {
    let Image { width, height, rgba } = open(source, &SampleFormat::default())?.to_rgba()?.reduced_to(max_side);
    Ok(vec![rgba.into(), width.into(), height.into()])
}
