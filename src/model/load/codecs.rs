//! The decoders that most files do not need: meshopt, Draco, WebP, KTX2 and zip.

pub use super::unzip::unzip;

use super::accessor::{Accessor, Format};
use super::buffers::Buffers;
use super::images::{self, Encoded, Opened, cause};
use super::limits;
use super::primitive::Decompressed;
use super::report::{contained, damaged};
use super::schema::{Draco, Meshopt, Primitive};
use crate::Result;
use crate::model::Image;
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};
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

pub fn draco(buffers: &Buffers, primitive: &Primitive, json: &Draco) -> Result<Decompressed> {
    let limits = DecodeLimits::default()
        .with_max_faces(limits::TRIANGLES.max)
        .with_max_points(limits::VERTICES.max)
        .with_max_decoded_bytes(limits::DECOMPRESSED_BYTES.max);
    let compressed = buffers.view(json.buffer_view)?;
    buffers.spend_values(compressed.len())?;
    let mut mesh = draco_core::Mesh::new();
    let mut stream = DecoderBuffer::new(compressed).with_limits(limits);
    match contained("its Draco data", || MeshDecoder::new().decode(&mut stream, &mut mesh))? {
        Err(error) if error.kind() == ErrorKind::LimitExceeded => return Err(limits::TRIANGLES.exceeded()),
        result => result.map_err(|error| damaged(format_args!("its Draco data cannot be decoded ({error})")))?,
    }

    let mut attributes = std::collections::BTreeMap::new();
    for (name, id) in &json.attributes {
        let Some(accessor) = primitive.attributes.get(name) else { continue };
        let format = Format::of(accessor.of(&buffers.root.accessors, "accessor")?)?;
        let attribute =
            mesh.attribute_by_unique_id(id.0).ok_or_else(|| damaged("its Draco data lacks an attribute"))?;
        buffers.spend_decompressed(mesh.num_points() as u64 * format.width as u64 * 4)?;
        let mut values = attribute.read_f32s(mesh.num_points(), format.width);
        if attribute.data_type() != draco_core::DataType::Float32 {
            values.iter_mut().for_each(|value| *value = format.normalize(*value));
        }
        attributes.insert(name.clone(), Accessor::from_floats(&values, format.width));
    }
    Ok((mesh.faces().iter().flatten().map(|corner| corner.0).collect(), attributes))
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
    images::check_size([width, height])?;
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
