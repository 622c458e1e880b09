//! Decodes the images that materials read, one at a time, to sizes chosen beforehand from their headers.

use super::buffers::{Buffers, Slice};
use super::report::{Warnings, damaged};
use super::resample::{self, Srgb};
use super::schema::{Int, Root};
use super::{codecs, limits, materials, uri};
use crate::model::{Image, Part};
use crate::{Error, ErrorCode, Result};
use glam::{U64Vec4, Vec4};
use image::codecs::{jpeg::JpegDecoder, png::PngDecoder};
use image::{DynamicImage, ImageDecoder};
use std::collections::BTreeMap;
use std::io::Cursor;

/// What an image's texels mean, which decides how they are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// sRGB, with an alpha that is unused or unrelated.
    Color,
    /// sRGB, with an alpha that says what is visible.
    Cutout,
    /// Linear channels.
    Data,
}

/// An image's header, or the cause for which it cannot be read.
pub type Opened<'a> = std::result::Result<Encoded<'a>, String>;

/// An image whose header has been read. Errors give the cause alone.
pub struct Encoded<'a> {
    pub size: [u32; 2],
    pub decode: Box<dyn FnOnce() -> std::result::Result<Image, String> + 'a>,
}

impl<'a> Encoded<'a> {
    pub fn from_decoder(decoder: impl ImageDecoder + 'a) -> Self {
        let decoder: Box<dyn ImageDecoder + 'a> = Box::new(decoder);
        let (width, height) = decoder.dimensions();
        let decode = move || {
            let image = DynamicImage::from_decoder(decoder).map_err(|error| error.to_string())?;
            Ok(Image { width, height, rgba: image.into_rgba8().into_raw() })
        };
        Self { size: [width, height], decode: Box::new(decode) }
    }
}

pub struct Images<'a> {
    buffers: &'a Buffers<'a>,
    sources: BTreeMap<Int, (Slice, [u32; 2])>,
    max_side: u32,
    loaded: BTreeMap<(Int, Role), usize>,
    images: Vec<Image>,
    means: BTreeMap<usize, Vec4>,
}

impl<'a> Images<'a> {
    /// Reads the header of every image that `materials` use, checks the limits, and fits the sizes to the budget.
    pub fn plan(buffers: &'a Buffers<'a>, materials: &[Option<Int>], warnings: &mut Warnings) -> Result<Self> {
        let root = buffers.root;
        let mut sources = BTreeMap::new();
        let mut uses = std::collections::BTreeSet::new();
        let (mut sizes, mut all_texels) = (Vec::new(), 0);
        for &material in materials {
            let material = root.material(material)?;
            for (slot, (info, role)) in materials::textures(material).enumerate() {
                let Some(source) = info.image(root)? else { continue };
                if let std::collections::btree_map::Entry::Vacant(entry) = sources.entry(source) {
                    let bytes = buffers.image(source)?;
                    let size = open(root, source, &bytes)?.size;
                    entry.insert((bytes, size));
                }
                let size = sources[&source].1;
                if uses.insert((source, role)) {
                    limits::ALL_TEXELS.spend(&mut all_texels, texels(size))?;
                    sizes.push(size);
                }
                // Converting such a material makes two more images, as wide and as high as its first two.
                if material.extensions.specular_glossiness.is_some() && slot < 2 {
                    sizes.push([size[0].max(size[1]); 2]);
                }
            }
        }

        let bytes = |side| sizes.iter().map(|&size| 4 * texels(fitted(size, side))).sum::<u64>();
        let mut max_side = limits::KEPT_TEXTURE_SIDE;
        while bytes(max_side) > limits::KEPT_TEXTURE_BYTES {
            max_side /= 2;
        }
        if sources.values().any(|&(_, size)| fitted(size, max_side) != size) {
            warnings.add(format!("Textures are reduced to at most {max_side} texels a side."));
        }
        Ok(Self { buffers, sources, max_side, loaded: BTreeMap::new(), images: Vec::new(), means: BTreeMap::new() })
    }

    pub fn root(&self) -> &'a Root {
        self.buffers.root
    }

    /// Decodes one of the planned images, unless that is done, and returns its index.
    pub fn load(&mut self, source: Int, role: Role) -> Result<usize> {
        if let Some(&index) = self.loaded.get(&(source, role)) {
            return Ok(index);
        }
        let (bytes, size) = &self.sources[&source];
        let decoded = (open(self.root(), source, bytes)?.decode)();
        let decoded = decoded.map_err(|cause| unreadable(self.root(), source, cause))?;
        let mut image = resample::reduce(decoded, fitted(*size, self.max_side), role);
        if role == Role::Cutout {
            resample::fill_transparent(&mut image, &Srgb::new());
        }
        let index = self.add(image);
        self.loaded.insert((source, role), index);
        Ok(index)
    }

    pub fn add(&mut self, image: Image) -> usize {
        self.images.push(image);
        self.images.len() - 1
    }

    pub fn get(&self, index: usize) -> &Image {
        &self.images[index]
    }

    /// The average of an image's stored values, from 0 to 1.
    pub fn mean(&mut self, index: usize) -> Vec4 {
        *self.means.entry(index).or_insert_with(|| {
            let texels = self.images[index].rgba.as_chunks::<4>().0;
            let sum: U64Vec4 = texels.iter().map(|texel| U64Vec4::from(texel.map(u64::from))).sum();
            sum.as_vec4() / (255.0 * texels.len() as f32)
        })
    }

    /// Keeps the images that `parts` read, and renumbers their references.
    pub fn into_used(self, parts: &mut [Part]) -> Vec<Image> {
        let mut all: Vec<_> = self.images.into_iter().map(|image| (Some(image), 0)).collect();
        let mut used = Vec::new();
        for Part { material, .. } in parts {
            let textures = [
                &mut material.base_color_texture,
                &mut material.metal_rough_texture,
                &mut material.normal_texture,
                &mut material.occlusion_texture,
                &mut material.emission_texture,
            ];
            for texture in textures.into_iter().flatten() {
                let (image, new_index) = &mut all[texture.image];
                if let Some(image) = image.take() {
                    *new_index = used.len();
                    used.push(image);
                }
                texture.image = *new_index;
            }
        }
        used
    }
}

fn texels([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

fn fitted(mut size: [u32; 2], max_side: u32) -> [u32; 2] {
    while size[0].max(size[1]) > max_side {
        size = size.map(|side| side.div_ceil(2));
    }
    size
}

/// Recognises an image by its content, since names and MIME types are often wrong.
fn open<'a>(root: &Root, source: Int, bytes: &'a [u8]) -> Result<Encoded<'a>> {
    /// For a PNG's rows and its compressed text and colour profile. The texels are not counted in it.
    const PNG_WORKING_BYTES: u64 = 64 << 20;
    let encoded = match bytes {
        [0x89, b'P', b'N', b'G', ..] => {
            let mut limits = image::Limits::no_limits();
            limits.max_alloc = Some(PNG_WORKING_BYTES);
            PngDecoder::with_limits(Cursor::new(bytes), limits).map(Encoded::from_decoder).map_err(|e| e.to_string())
        }
        [0xFF, 0xD8, ..] => JpegDecoder::new(Cursor::new(bytes)).map(Encoded::from_decoder).map_err(|e| e.to_string()),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => codecs::webp(bytes)?,
        [0xAB, b'K', b'T', b'X', b' ', b'2', ..] => codecs::ktx2(bytes)?,
        _ => {
            let name = name(root, source);
            let message = format!("The model's {name} is not PNG, JPEG, WebP or KTX2. Save it as one of these.");
            return Err(Error::new(ErrorCode::UnsupportedFile, message));
        }
    };
    let encoded = encoded.map_err(|cause| unreadable(root, source, cause))?;
    if encoded.size.contains(&0) {
        return Err(unreadable(root, source, "it has no texels".to_owned()));
    }
    check_size(encoded.size)?;
    Ok(encoded)
}

pub fn check_size(size: [u32; 2]) -> Result<()> {
    limits::TEXTURE_SIDE.check(size[0].max(size[1]).into())?;
    limits::TEXTURE_TEXELS.check(texels(size))
}

fn name(root: &Root, source: Int) -> String {
    uri::describe(root.images[source.get()].uri.as_deref(), "image", source.0)
}

fn unreadable(root: &Root, source: Int, cause: String) -> Error {
    damaged(format_args!("{} cannot be decoded ({})", name(root, source), cause.trim_end()))
}
