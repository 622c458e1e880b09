//! Opens a saved `.glb`. Only the extension and the buffer views are read; the standard scene is for other viewers.

use super::{
    VERSION, checksum,
    extension::{self, Extension, View},
};
use crate::{
    Error, ErrorCode, Result,
    asset::damaged,
    asset::{AssetData, Encoding, Plane, Texels},
    model::{Image, Lod, Model, Part, check_not_placeholder, limits},
};
use bytemuck::Pod;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::rc::Rc;

const GLB_HEADER_BYTES: usize = 12;
/// Of all the mesh's images, decoded. A model that was made from arrays may hold more than the loader keeps.
const MAX_IMAGE_BYTES: u64 = 4 * limits::KEPT_TEXTURE_BYTES;

fn not_an_asset(what: &str) -> Error {
    let message = format!("The file is {what}, not an asset that Birnam saved. Load it as a model, and bake it.");
    Error::new(ErrorCode::UnsupportedFile, message)
}

fn open(bytes: &[u8]) -> Result<gltf::Glb<'_>> {
    limits::FILE_BYTES.check(bytes.len() as u64)?;
    check_not_placeholder("", bytes)?;
    if !b"glTF".starts_with(&bytes[..bytes.len().min(4)]) {
        return Err(not_an_asset("of another format than .glb"));
    }
    let Some(&[.., a, b, c, d]) = bytes.first_chunk::<GLB_HEADER_BYTES>() else {
        return Err(damaged(if bytes.is_empty() { "it is empty" } else { "its header is cut short" }));
    };
    let length = (u32::from_le_bytes([a, b, c, d]) as usize).max(GLB_HEADER_BYTES);
    if length == GLB_HEADER_BYTES || length > bytes.len() {
        return Err(damaged(format_args!("it has {} bytes, and states {length}: it may be cut short", bytes.len())));
    }
    gltf::Glb::from_slice(&bytes[..length]).map_err(damaged)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Root<'a> {
    #[serde(borrow)]
    extensions: Option<Extensions<'a>>,
    #[serde(default)]
    buffer_views: Vec<BufferView>,
}

#[derive(Deserialize)]
struct Extensions<'a> {
    #[serde(borrow, rename = "BIRNAM_impostor")]
    impostor: Option<&'a RawValue>,
}

/// What every version of the extension has.
#[derive(Deserialize)]
struct VersionHeader {
    version: u64,
    checksum: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BufferView {
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    crate::json::parse(json).map_err(|error| damaged(format_args!("its JSON cannot be read ({error})")))
}

fn extension_of(root: &Root, whole: &[u8]) -> Result<Extension> {
    let json = root.extensions.as_ref().and_then(|all| all.impostor);
    let json = json.ok_or_else(|| not_an_asset("a plain glTF model"))?.get();
    let VersionHeader { version, checksum } = parse(json.as_bytes())?;
    if checksum.is_some() && !checksum::holds(whole) {
        return Err(damaged("its JSON does not match its checksum"));
    }
    match version {
        0 => Err(damaged("its version is not a whole number from 1")),
        VERSION => parse(json.as_bytes()),
        _ => {
            let message = format!(
                "The asset is of format version {version}, which is newer than version {VERSION} that this release \
                 reads. Update Birnam, or bake it again."
            );
            Err(Error::new(ErrorCode::UnsupportedFile, message))
        }
    }
}

struct Views<'a> {
    list: &'a [BufferView],
    binary: &'a [u8],
    /// No view is named twice, so a small file cannot ask for more than its own size.
    bytes_left: usize,
    image_bytes: u64,
}

impl<'a> Views<'a> {
    fn bytes(&mut self, view: View) -> Result<&'a [u8]> {
        let mut find = || {
            let &BufferView { byte_offset, byte_length } = self.list.get(view)?;
            self.bytes_left = self.bytes_left.checked_sub(byte_length)?;
            self.binary.get(byte_offset..)?.get(..byte_length)
        };
        find().ok_or_else(|| damaged(format_args!("buffer view {view} is missing or lies outside its data")))
    }

    fn array<T: Pod>(&mut self, view: View) -> Result<Vec<T>> {
        let bytes = self.bytes(view)?;
        match bytes.len() % size_of::<T>() {
            0 => Ok(bytemuck::pod_collect_to_vec(bytes)),
            _ => Err(damaged(format_args!("buffer view {view} ends within an element"))),
        }
    }

    fn image(&mut self, view: View) -> Result<Image> {
        let broken = |cause| damaged(format_args!("a texture cannot be decoded ({cause})"));
        let file = self.bytes(view)?;
        let png = minipng::decode_png_header(file).map_err(broken)?;
        let (width, height) = (png.width(), png.height());
        let bytes = (u64::from(width) * u64::from(height)).saturating_mul(4);
        self.image_bytes = self.image_bytes.saturating_add(bytes);
        if self.image_bytes > MAX_IMAGE_BYTES {
            let message = "The asset's mesh has more than 512 MiB of textures. Save it without the mesh.";
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        if (png.color_type(), png.bit_depth()) != (minipng::ColorType::Rgba, minipng::BitDepth::Eight) {
            return Err(damaged("a texture is not eight-bit RGBA"));
        }
        let mut rgba = vec![0; png.required_bytes()];
        minipng::decode_png(file, &mut rgba).map_err(broken)?;
        rgba.truncate(4 * width as usize * height as usize);
        Ok(Image { width, height, rgba })
    }

    fn model(&mut self, mesh: extension::Mesh) -> Result<Model> {
        limits::MATERIALS.check(mesh.parts.len() as u64)?;
        let mut parts = Vec::new();
        for extension::Part { vertices, indices, simplified, material } in mesh.parts {
            let (vertices, indices) = (self.array(vertices)?, self.array(indices)?);
            let lod = |(view, error)| Ok(Lod { indices: self.array(view)?, error });
            let simplified = simplified.into_iter().map(lod).collect::<Result<_>>()?;
            parts.push(Part { material, vertices, indices, simplified });
        }
        let images = mesh.images.into_iter().map(|view| self.image(view)).collect::<Result<_>>()?;
        Model::new(parts, images).map_err(|_| damaged("its mesh does not hold together"))
    }
}

fn inflate(stream: &[u8], length: usize) -> Result<Vec<u8>> {
    let bytes = fdeflate::decompress_to_vec_bounded(stream, length + 1).ok().filter(|bytes| bytes.len() == length);
    bytes.ok_or_else(|| damaged("its atlas cannot be unpacked"))
}

impl AssetData {
    /// Reads a file of this release or any earlier one.
    pub fn from_glb(bytes: &[u8]) -> Result<Self> {
        let glb = open(bytes)?;
        limits::JSON_OBJECTS.check(glb.json.iter().filter(|&&byte| byte == b'{' || byte == b'[').count() as u64)?;
        let root: Root = parse(&glb.json)?;
        let Extension { crc32, mut impostor, atlas, mesh, bake_key, .. } = extension_of(&root, &glb.json)?;
        let binary = glb.bin.as_deref().unwrap_or_default();
        if checksum::crc32(binary) != crc32 {
            return Err(damaged("its data does not match its checksum"));
        }
        let mut views = Views { list: &root.buffer_views, binary, bytes_left: binary.len(), image_bytes: 0 };
        if atlas.encoding == Encoding::Astc {
            return Err(damaged("its `encoding` is neither `rgba8` nor `bc7`"));
        }
        let (layout, encoding) = (atlas.layout, atlas.encoding);
        layout.check_saved()?;
        let plane = |(view, &plane)| inflate(views.bytes(view)?, layout.plane_bytes(plane, encoding, &layout.mips()));
        let planes = atlas.planes.into_iter().zip(Plane::listed(true)).map(plane).collect::<Result<_>>()?;
        let texels = Rc::new(Texels::new(layout, encoding, layout.mips(), planes)?);
        let model = mesh.map(|mesh| views.model(mesh)).transpose()?.map(Rc::new);
        // Files from before 0.3 state no trunk.
        impostor.trunk = impostor.trunk.or_else(|| model.as_ref()?.trunk());
        let asset = Self { impostor, texels, model, bake_key };
        asset.check().map(|()| asset)
    }
}
