//! Decodes the images that materials read, one at a time, to sizes chosen beforehand from their headers.

use super::buffers::Buffers;
use super::encoded::{Encoded, check_size, texels};
use super::report::{Warnings, contained, damaged};
use super::resample;
use super::schema::{Int, Root};
use super::slice::Slice;
use super::slots::{self, Role};
use super::{codecs, limits, png_jpeg, uri};
use crate::model::Image;
use crate::model::Srgb;
use crate::{Error, ErrorCode, Result};
use glam::{U64Vec4, Vec4};

/// An image of the file that some material reads.
#[derive(Clone)]
struct Source {
    bytes: Slice,
    size: [u32; 2],
    /// By role: whether it is counted in the budget, and where it is once decoded.
    planned: [bool; 3],
    loaded: [Option<usize>; 3],
}

pub struct Images<'a> {
    buffers: &'a Buffers<'a>,
    /// By the file's numbering.
    sources: Vec<Option<Source>>,
    max_side: u32,
    images: Vec<Image>,
    means: Vec<Option<Vec4>>,
}

impl<'a> Images<'a> {
    /// Reads the header of every image that `materials` use, checks the limits, and fits the sizes to the budget.
    pub fn plan(buffers: &'a Buffers<'a>, materials: &[Option<Int>], warnings: &mut Warnings) -> Result<Self> {
        let root = buffers.root;
        let mut sources = vec![None; root.images.len()];
        let (mut sizes, mut all_texels) = (Vec::new(), 0);
        for &material in materials {
            let material = root.material(material)?;
            let mut baked_size = [0; 2];
            for (slot, (info, role)) in slots::textures(material).enumerate() {
                let Some(index) = info.image(root)? else { continue };
                if index.of(&sources, "image")?.is_none() {
                    let bytes = buffers.image(index)?;
                    let size = open(root, index, &bytes)?.size;
                    sources[index.get()] = Some(Source { bytes, size, planned: [false; 3], loaded: [None; 3] });
                }
                let Some(source) = &mut sources[index.get()] else { continue };
                let size = source.size;
                if !std::mem::replace(&mut source.planned[role as usize], true) {
                    limits::ALL_TEXELS.spend(&mut all_texels, texels(size))?;
                    sizes.push(size);
                }
                if slot < 2 {
                    baked_size = [0, 1].map(|axis| size[axis].max(baked_size[axis]));
                }
            }
            // Converting such a material may make two more images, as wide and as high as its first two.
            if material.extensions.specular_glossiness.is_some() {
                sizes.extend([baked_size; 2]);
            }
        }

        let bytes = |side| sizes.iter().map(|&size| 4 * texels(fitted(size, side))).sum::<u64>();
        let mut max_side = limits::KEPT_TEXTURE_SIDE;
        while bytes(max_side) > limits::KEPT_TEXTURE_BYTES {
            max_side /= 2;
        }
        if sources.iter().flatten().any(|source| fitted(source.size, max_side) != source.size) {
            warnings.add(format!("Textures are reduced to at most {max_side} texels a side."));
        }
        Ok(Self { buffers, sources, max_side, images: Vec::new(), means: Vec::new() })
    }

    pub fn root(&self) -> &'a Root {
        self.buffers.root
    }

    /// Decodes one of the planned images, unless that is done, and returns its index.
    pub fn load(&mut self, index: Int, role: Role) -> Result<usize> {
        let root = self.root();
        let source = self.sources[index.get()].as_mut().ok_or_else(|| damaged("an image is out of place"))?;
        if let Some(loaded) = source.loaded[role as usize] {
            return Ok(loaded);
        }
        let decoded = contained(&name(root, index), open(root, index, &source.bytes)?.decode)?;
        let decoded = decoded.map_err(|cause| unreadable(root, index, &cause))?;
        if decoded.rgba.len() as u64 != 4 * texels(source.size) {
            return Err(unreadable(root, index, "it is not of its stated size"));
        }
        let mut image = resample::reduce(decoded, fitted(source.size, self.max_side), role);
        if role == Role::Cutout {
            resample::fill_transparent(&mut image, &Srgb::new());
        }
        source.loaded[role as usize] = Some(self.images.len());
        Ok(self.add(image))
    }

    pub fn add(&mut self, image: Image) -> usize {
        self.images.push(image);
        self.means.push(None);
        self.images.len() - 1
    }

    pub fn get(&self, index: usize) -> &Image {
        &self.images[index]
    }

    /// The average of an image's stored values, from 0 to 1.
    pub fn mean(&mut self, index: usize) -> Vec4 {
        *self.means[index].get_or_insert_with(|| {
            let texels = self.images[index].rgba.as_chunks::<4>().0;
            let sum: U64Vec4 = texels.iter().map(|texel| U64Vec4::from(texel.map(u64::from))).sum();
            sum.as_vec4() / (255.0 * texels.len() as f32)
        })
    }

    pub fn into_list(self) -> Vec<Image> {
        self.images
    }
}

fn fitted(mut size: [u32; 2], max_side: u32) -> [u32; 2] {
    while size[0].max(size[1]) > max_side {
        size = size.map(|side| side.div_ceil(2));
    }
    size
}

/// Recognises an image by its content, since names and MIME types are often wrong.
fn open<'a>(root: &Root, source: Int, bytes: &'a [u8]) -> Result<Encoded<'a>> {
    let encoded = match bytes {
        [0x89, b'P', b'N', b'G', ..] => png_jpeg::png(bytes),
        [0xFF, 0xD8, ..] => png_jpeg::jpeg(bytes),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => codecs::webp(bytes)?,
        [0xAB, b'K', b'T', b'X', b' ', b'2', ..] => codecs::ktx2(bytes)?,
        _ => {
            let name = name(root, source);
            let message = format!("The model's {name} is not PNG, JPEG, WebP or KTX2. Save it as one of these.");
            return Err(Error::new(ErrorCode::UnsupportedFile, message));
        }
    };
    let encoded = encoded.map_err(|cause| unreadable(root, source, &cause))?;
    if encoded.size.contains(&0) {
        return Err(unreadable(root, source, "it has no texels"));
    }
    check_size(encoded.size)?;
    Ok(encoded)
}

fn name(root: &Root, source: Int) -> String {
    uri::describe(root.images[source.get()].uri.as_deref(), "image", source.0)
}

fn unreadable(root: &Root, source: Int, cause: &str) -> Error {
    damaged(format_args!("{} cannot be decoded ({})", name(root, source), cause.trim_end()))
}
