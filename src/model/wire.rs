//! A [`Model`] as bytes, to carry it from the decoding worker to the page.
//!
//! A JSON header lists the materials and the lengths of the arrays, which follow as they lie in memory. Both ends are
//! the same release on the same machine, so this is no format for files. The models of a pack follow one
//! another, and an image that they share is sent once.

use super::{Image, Lod, Material, Model, Part};
use crate::{Error, ErrorCode, Result};
use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, hash::BuildHasherDefault, sync::Arc};

const MAGIC: [u8; 4] = *b"BNM1";

#[derive(Serialize, Deserialize)]
struct Header {
    parts: Vec<PartHeader>,
    image_sizes: Vec<[u32; 2]>,
    warnings: Vec<String>,
    /// For each image, its number among all those sent. One that was sent before has no bytes here.
    image_numbers: Vec<usize>,
    name: String,
    nodes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct PartHeader {
    material: Material,
    vertices: usize,
    indices: usize,
    /// The number of indices and the error of each LOD.
    simplified: Vec<(usize, f32)>,
}

impl Model {
    /// The bytes that [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::list_to_bytes(std::slice::from_ref(self))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, with all the checks of [`Model::new`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let [model] = Self::list_from_bytes(bytes)?.try_into().map_err(|_| invalid_bytes())?;
        Ok(model)
    }

    /// The bytes that [`list_from_bytes`](Self::list_from_bytes) reads.
    pub fn list_to_bytes(models: &[Self]) -> Vec<u8> {
        let mut numbers = HashMap::<_, _, BuildHasherDefault<rustc_hash::FxHasher>>::default();
        let mut records = Vec::new();
        for model in models {
            let mut arrays: Vec<&[u8]> = Vec::new();
            for part in &model.parts {
                arrays.extend([bytemuck::cast_slice::<_, u8>(&part.vertices), bytemuck::cast_slice(&part.indices)]);
                arrays.extend(part.simplified.iter().map(|lod| bytemuck::cast_slice::<_, u8>(&lod.indices)));
            }
            let mut image_numbers = Vec::new();
            for image in &model.images {
                let next = numbers.len();
                image_numbers.push(*numbers.entry(Arc::as_ptr(image)).or_insert_with(|| {
                    arrays.push(&image.rgba);
                    next
                }));
            }
            let header = serde_json::to_vec(&model.header(image_numbers));
            let header = header.expect("the header has only structs, lists and numbers");
            records.push(([&MAGIC, &(header.len() as u32).to_le_bytes(), &header[..]].concat(), arrays));
        }
        let pieces =
            records.iter().flat_map(|(header, arrays)| [&header[..]].into_iter().chain(arrays.iter().copied()));
        pieces.collect::<Vec<_>>().concat()
    }

    pub fn list_from_bytes(mut bytes: &[u8]) -> Result<Vec<Self>> {
        let (mut models, mut sent) = (Vec::new(), Vec::new());
        while !bytes.is_empty() {
            models.push(Self::take(&mut bytes, &mut sent)?);
        }
        Ok(models)
    }

    fn header(&self, image_numbers: Vec<usize>) -> Header {
        let part_header = |part: &Part| PartHeader {
            material: part.material.clone(),
            vertices: part.vertices.len(),
            indices: part.indices.len(),
            simplified: part.simplified.iter().map(|lod| (lod.indices.len(), lod.error)).collect(),
        };
        Header {
            parts: self.parts.iter().map(part_header).collect(),
            image_sizes: self.images.iter().map(|image| [image.width, image.height]).collect(),
            warnings: self.warnings.clone(),
            image_numbers,
            name: self.name.clone(),
            nodes: self.nodes.clone(),
        }
    }

    fn take(rest: &mut &[u8], sent: &mut Vec<Arc<Image>>) -> Result<Self> {
        *rest = rest.strip_prefix(&MAGIC).ok_or_else(invalid_bytes)?;
        let header_length = u32::from_le(take::<u32>(rest, 1)?[0]) as usize;
        let header: Header = crate::json::parse(&take(rest, header_length)?).map_err(|_| invalid_bytes())?;

        let mut parts = Vec::new();
        for PartHeader { material, vertices, indices, simplified: lods } in header.parts {
            let (vertices, indices) = (take(rest, vertices)?, take(rest, indices)?);
            let lods = lods.into_iter().map(|(count, error)| Ok(Lod { indices: take(rest, count)?, error }));
            parts.push(Part { material, vertices, indices, simplified: lods.collect::<Result<_>>()? });
        }
        let mut images = Vec::new();
        for ([width, height], number) in header.image_sizes.into_iter().zip(header.image_numbers) {
            if number == sent.len() {
                let length = (width as usize).saturating_mul(height as usize).saturating_mul(4);
                sent.push(Arc::new(Image { width, height, rgba: take(rest, length)? }));
            }
            images.push(sent.get(number).ok_or_else(invalid_bytes)?.clone());
        }
        let model = Self::sharing(parts, images).map_err(|_| invalid_bytes())?;
        Ok(Self { name: header.name, nodes: header.nodes, warnings: header.warnings, ..model })
    }
}

/// Copies `count` items off the front, which need not be aligned.
fn take<T: Pod>(rest: &mut &[u8], count: usize) -> Result<Vec<T>> {
    let bytes =
        count.checked_mul(size_of::<T>()).and_then(|length| rest.split_off(..length)).ok_or_else(invalid_bytes)?;
    Ok(bytemuck::pod_collect_to_vec(bytes))
}

fn invalid_bytes() -> Error {
    Error::new(ErrorCode::InvalidFile, "The bytes are not a decoded model of this release. Load the model again.")
}
