//! The worker's jobs that open a saved asset and read its details.
//!
//! The WebGL module has what a first picture needs, and a worker runs that module for it. The decoder's would double a WebGL page's download.

use crate::{
    Error, ErrorCode, Result,
    asset::{Detail, Texels},
    model::limits,
    saved::{Opened, SavedFile},
};
use js_sys::{Array, Uint8Array, Uint32Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

pub fn read_blob(blob: &Blob, subject: &str) -> Result<Vec<u8>> {
    limits::FILE_BYTES.check(blob.size() as u64)?;
    let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(blob)).map_err(|_| {
        let message = format!("{subject} cannot be read. It may be a folder, or have moved. Choose it again.");
        Error::new(ErrorCode::FetchFailed, message)
    })?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

fn read(blob: &Blob) -> Result<Vec<u8>> {
    read_blob(blob, "The asset")
}

/// Returns how many of the file's first bytes it takes, if `start` has too few. Otherwise it returns a list, which starts
/// with the bytes for `AssetData::from_bytes`. If those are only a head, numbers follow: the mesh's memory, the end of the
/// file's JSON, and where each detail starts and ends. For a file of version 1, the WebGL module returns nothing.
#[wasm_bindgen(js_name = openAsset)]
pub fn open_asset(start: &Blob, is_whole: bool) -> Result<JsValue> {
    let start = read(start)?;
    Ok(match SavedFile::open(&start, is_whole)? {
        Opened::Needs(length) => length.into(),
        #[cfg(feature = "webgl")]
        Opened::Version1(_) => JsValue::UNDEFINED,
        #[cfg(not(feature = "webgl"))]
        Opened::Version1(file) => Array::of1(&Uint8Array::from(&file.read_version_1(&start)?.to_bytes()[..])).into(),
        Opened::Head(head, file) => {
            let mut numbers = [0; 2 + 2 * Detail::COUNT];
            (numbers[0], numbers[1]) = (head.mesh_bytes as u32, file.binary_start() as u32);
            for detail in head.details() {
                let (range, at) = (file.range(detail), 2 + 2 * detail.index());
                (numbers[at], numbers[at + 1]) = (range.start as u32, range.end as u32);
            }
            Array::of2(&Uint8Array::from(&head.data.to_bytes()[..]), &Uint32Array::from(&numbers[..])).into()
        }
    })
}

/// From the file up to the end of its JSON, and the mip's range of it.
#[wasm_bindgen(js_name = readMip)]
pub fn read_mip(json: &Blob, section: &Blob, mip: u32) -> Result<Vec<u8>> {
    Ok(SavedFile::from_json(&read(json)?)?.read_mip(mip, &read(section)?)?.to_bytes())
}

#[cfg(not(feature = "webgl"))]
#[wasm_bindgen(js_name = readMesh)]
pub fn read_mesh(json: &Blob, section: &Blob) -> Result<Vec<u8>> {
    Ok(SavedFile::from_json(&read(json)?)?.read_mesh(&read(section)?)?.to_bytes())
}

/// From BC7 to RGBA8, or in the WebGL module with `astc` to that. WebGPU encodes its own.
#[wasm_bindgen(js_name = convertTexels)]
pub fn convert_texels(packed: &Blob, _astc: bool) -> Result<Vec<u8>> {
    let texels = Texels::from_bytes(&read(packed)?)?;
    #[cfg(feature = "webgl")]
    if _astc {
        return Ok(crate::webgl::for_device(&texels.into(), crate::asset::Encoding::Astc)?.to_bytes());
    }
    Ok(texels.decoded()?.to_bytes())
}

/// From [`crate::asset::AssetData::to_bytes`].
#[cfg(feature = "webgl")]
#[wasm_bindgen(js_name = looksOf)]
pub fn looks_of(packed: &Blob) -> Result<Vec<u8>> {
    let looks = crate::webgl::looks_of(&crate::asset::AssetData::from_bytes(&read(packed)?)?)?;
    Ok(bytemuck::cast_slice(&looks).to_vec())
}
