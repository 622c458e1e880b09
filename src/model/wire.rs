//! A [`Model`] as bytes, to carry it from the decoding worker to the page.
//!
//! A JSON header lists the materials and the lengths of the arrays, which follow as they lie in memory. Both ends are
//! the same release on the same machine, so this is no format for files.

use super::{Image, Material, Model, Part, Simplified};
use crate::{Error, ErrorCode, Result};
use bytemuck::Pod;
use serde::{Deserialize, Serialize};

const MAGIC: [u8; 4] = *b"BNM1";

#[derive(Serialize, Deserialize)]
struct Header {
    parts: Vec<PartHeader>,
    image_sizes: Vec<[u32; 2]>,
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct PartHeader {
    material: Material,
    vertices: usize,
    indices: usize,
    /// The number of indices and the error of each level.
    simplified: Vec<(usize, f32)>,
}

impl Model {
    /// The bytes that [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let part_header = |part: &Part| PartHeader {
            material: part.material.clone(),
            vertices: part.vertices.len(),
            indices: part.indices.len(),
            simplified: part.simplified.iter().map(|level| (level.indices.len(), level.error)).collect(),
        };
        let header = Header {
            parts: self.parts.iter().map(part_header).collect(),
            image_sizes: self.images.iter().map(|image| [image.width, image.height]).collect(),
            warnings: self.warnings.clone(),
        };
        let header = serde_json::to_vec(&header).expect("the header has only structs, lists and numbers");
        let header_length = (header.len() as u32).to_le_bytes();

        let mut pieces: Vec<&[u8]> = vec![&MAGIC, &header_length, &header];
        for part in &self.parts {
            pieces.extend([bytemuck::cast_slice::<_, u8>(&part.vertices), bytemuck::cast_slice(&part.indices)]);
            pieces.extend(part.simplified.iter().map(|level| bytemuck::cast_slice::<_, u8>(&level.indices)));
        }
        pieces.extend(self.images.iter().map(|image| image.rgba.as_slice()));
        pieces.concat()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, with all the checks of [`Model::new`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let rest = &mut bytes.strip_prefix(&MAGIC).ok_or_else(garbled)?;
        let header_length = u32::from_le(take::<u32>(rest, 1)?[0]) as usize;
        let header: Header = serde_json::from_slice(&take(rest, header_length)?).map_err(|_| garbled())?;

        let mut parts = Vec::new();
        for PartHeader { material, vertices, indices, simplified: levels } in header.parts {
            let (vertices, indices) = (take(rest, vertices)?, take(rest, indices)?);
            let levels = levels.into_iter().map(|(count, error)| Ok(Simplified { indices: take(rest, count)?, error }));
            parts.push(Part { material, vertices, indices, simplified: levels.collect::<Result<_>>()? });
        }
        let mut images = Vec::new();
        for [width, height] in header.image_sizes {
            let length = (width as usize).saturating_mul(height as usize).saturating_mul(4);
            images.push(Image { width, height, rgba: take(rest, length)? });
        }
        if !rest.is_empty() {
            return Err(garbled());
        }
        Ok(Self { warnings: header.warnings, ..Self::new(parts, images).map_err(|_| garbled())? })
    }
}

/// Copies `count` items off the front, which need not be aligned.
fn take<T: Pod>(rest: &mut &[u8], count: usize) -> Result<Vec<T>> {
    let bytes = count.checked_mul(size_of::<T>()).and_then(|length| rest.split_off(..length)).ok_or_else(garbled)?;
    Ok(bytemuck::pod_collect_to_vec(bytes))
}

fn garbled() -> Error {
    Error::new(ErrorCode::InvalidFile, "The bytes are not a decoded model of this release. Load the model again.")
}
