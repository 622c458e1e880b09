//! The decoders that most files do not need: meshopt, WebP, KTX2 and zip. Draco has a file of its own.

pub use super::unzip::unzip;

use super::encoded::{Encoded, Opened, cause, check_size};
use super::limits;
use super::report::damaged;
use super::schema::Meshopt;
use crate::Result;
use crate::model::Image;
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, ImageDecoder};
use meshoptimizer_rs::{Workspace, codec};
use std::io::Cursor;

/// The caller has checked `count` times `byte_stride` against the limit.
pub fn meshopt(compressed: &[u8], json: &Meshopt) -> Result<Vec<u8>> {
    let (count, stride, workspace) = (json.count.get(), json.byte_stride.get(), &mut Workspace::default());
    let unreadable = |error| damaged(format_args!("its meshopt data cannot be decoded ({error})"));
    let bytes = match json.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, compressed, workspace),
        "TRIANGLES" => codec::decode_index_buffer(count, stride, compressed, workspace),
        "INDICES" => codec::decode_index_sequence(count, stride, compressed, workspace),
        _ => return Err(damaged("its meshopt data has an unknown mode")),
    };
    let mut bytes = bytes.map_err(unreadable)?;
    let filter = match json.filter.as_deref() {
        None | Some("NONE") => return Ok(bytes),
        Some("OCTAHEDRAL") => codec::decode_filter_oct,
        Some("QUATERNION") => codec::decode_filter_quat,
        Some("EXPONENTIAL") => codec::decode_filter_exp,
        Some("COLOR") => codec::decode_filter_color,
        Some(_) => return Err(damaged("its meshopt data has an unknown filter")),
    };
    filter(&mut bytes, count, stride, workspace).map_err(unreadable)?;
    Ok(bytes)
}

pub fn webp(bytes: &[u8]) -> Result<Opened<'_>> {
    let decoder = image::codecs::webp::WebPDecoder::new(Cursor::new(bytes));
    Ok(decoder.map_err(cause).map(|decoder| {
        let (width, height) = decoder.dimensions();
        let decode = move || {
            let rgba = DynamicImage::from_decoder(decoder).map_err(cause)?.into_rgba8().into_raw();
            Ok(Image { width, height, rgba })
        };
        Encoded { size: [width, height], decode: Box::new(decode) }
    }))
}

pub fn ktx2(bytes: &[u8]) -> Result<Opened<'_>> {
    // The transcoder unpacks its codebooks on opening, so the sizes are taken from the header first.
    const WIDTH_AT: usize = 20;
    const FIRST_LEVEL_INFLATED_BYTES_AT: usize = 96;
    let word = |at: usize| bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word));
    let [width, height] = [word(WIDTH_AT), word(WIDTH_AT + 4)];
    check_size([width, height])?;
    let inflated =
        u64::from(word(FIRST_LEVEL_INFLATED_BYTES_AT + 4)) << 32 | u64::from(word(FIRST_LEVEL_INFLATED_BYTES_AT));
    limits::FILE_BYTES.check(inflated)?;

    let decode = move || {
        let not_basis = |error| format!("only Basis Universal KTX2 is read: {error:?}");
        let transcoder = Transcoder::new(bytes).map_err(not_basis)?;
        let rgba = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(not_basis)?;
        Ok(Image { width, height, rgba })
    };
    Ok(Ok(Encoded { size: [width, height], decode: Box::new(decode) }))
}
