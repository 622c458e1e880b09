//! Primitives that are compressed with Draco.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::schema::{Draco, Primitive};
use crate::Result;
use std::collections::BTreeMap;

/// What a Draco stream holds: corners, three to a triangle, and attributes by name.
pub type Decompressed = (Vec<u32>, BTreeMap<String, Accessor>);

#[cfg(not(feature = "codecs"))]
pub fn decode(_: &Buffers, _: &Primitive, _: &Draco) -> Result<Decompressed> {
    super::codecs::needs_codecs("Draco compression")
}

#[cfg(feature = "codecs")]
pub fn decode(buffers: &Buffers, primitive: &Primitive, json: &Draco) -> Result<Decompressed> {
    use super::report::{contained, damaged};
    use super::{accessor::Format, limits};
    use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};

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

    let mut attributes = BTreeMap::new();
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
