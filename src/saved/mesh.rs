//! Reads a saved asset's mesh. Version 1 holds it as it is, and version 2 may compress any of its views.

use super::extension::{self, BufferView, Meshopt, View};
use crate::{
    Error, ErrorCode, Result,
    asset::damaged,
    model::{Image, Lod, Model, Part, limits, png_jpeg},
};
use bytemuck::Pod;
use meshoptimizer_rs::{Workspace, codec};

/// Of all the mesh's images, decoded. A model that was made from arrays may hold more than the loader keeps.
const MAX_IMAGE_BYTES: u64 = 4 * limits::KEPT_TEXTURE_BYTES;

/// The buffer views that lie in some of the binary chunk.
pub struct Views<'a> {
    list: &'a [BufferView],
    bytes: &'a [u8],
    /// Where `bytes` starts in the chunk.
    start: usize,
    /// No view is named twice, so a small file cannot ask for more than its own size.
    bytes_left: usize,
    image_bytes: u64,
    geometry_bytes: u64,
}

fn broken_image(cause: impl std::fmt::Display) -> Error {
    damaged(format_args!("a texture cannot be decoded ({cause})"))
}

impl<'a> Views<'a> {
    pub fn new(list: &'a [BufferView], bytes: &'a [u8], start: usize) -> Self {
        Self { list, bytes, start, bytes_left: bytes.len(), image_bytes: 0, geometry_bytes: 0 }
    }

    fn meshopt(&self, view: View) -> Option<&'a Meshopt> {
        self.list.get(view)?.extensions.as_ref()?.meshopt.as_ref()
    }

    /// As they lie in the file.
    pub fn bytes(&mut self, view: View) -> Result<&'a [u8]> {
        let mut find = || {
            let plain = self.list.get(view).map(|it| (it.byte_offset, it.byte_length));
            let (offset, length) = self.meshopt(view).map(|it| (it.byte_offset, it.byte_length)).or(plain)?;
            self.bytes_left = self.bytes_left.checked_sub(length)?;
            self.bytes.get(offset.checked_sub(self.start)?..)?.get(..length)
        };
        find().ok_or_else(|| damaged(format_args!("buffer view {view} is missing or lies outside its data")))
    }

    fn array<T: Pod>(&mut self, view: View) -> Result<Vec<T>> {
        let (bytes, stride) = (self.bytes(view)?, size_of::<T>());
        let Some(&Meshopt { count, .. }) = self.meshopt(view) else {
            return match bytes.len() % stride {
                0 => Ok(bytemuck::pod_collect_to_vec(bytes)),
                _ => Err(damaged(format_args!("buffer view {view} ends within an element"))),
            };
        };
        self.geometry_bytes = self.geometry_bytes.saturating_add((count as u64).saturating_mul(stride as u64));
        limits::DECOMPRESSED_BYTES.check(self.geometry_bytes)?;
        let decode =
            if stride == size_of::<u32>() { codec::decode_index_sequence } else { codec::decode_vertex_buffer };
        let decoded = decode(count, stride, bytes, &mut Workspace::default());
        let decoded =
            decoded.map_err(|error| damaged(format_args!("buffer view {view} cannot be decoded ({error})")))?;
        Ok(bytemuck::pod_collect_to_vec(&decoded))
    }

    fn image(&mut self, view: View) -> Result<Image> {
        let file = self.bytes(view)?;
        let image = if file.starts_with(&[0xFF, 0xD8]) { png_jpeg::jpeg(file) } else { png_jpeg::png(file) };
        let image = image.map_err(broken_image)?;
        let [width, height] = image.size.map(u64::from);
        self.image_bytes = self.image_bytes.saturating_add((width * height).saturating_mul(4));
        if self.image_bytes > MAX_IMAGE_BYTES {
            let message = "The asset's mesh has more than 512 MiB of textures. Save it without the mesh.";
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        (image.decode)().map_err(broken_image)
    }

    pub fn model(mut self, mesh: &extension::Mesh) -> Result<Model> {
        limits::MATERIALS.check(mesh.parts.len() as u64)?;
        let mut parts = Vec::new();
        for extension::Part { vertices, indices, simplified, material } in &mesh.parts {
            let (vertices, indices) = (self.array(*vertices)?, self.array(*indices)?);
            let lod = |&(view, error): &(View, f32)| Ok(Lod { indices: self.array(view)?, error });
            let simplified = simplified.iter().map(lod).collect::<Result<_>>()?;
            parts.push(Part { material: material.clone(), vertices, indices, simplified });
        }
        let images = mesh.images.iter().map(|&view| self.image(view)).collect::<Result<_>>()?;
        let model = Model::new(parts, images).map_err(|_| damaged("its mesh does not hold together"))?;
        let is_finite = model.parts().iter().all(Part::has_finite_factors);
        if is_finite { Ok(model) } else { Err(damaged("`mesh` has a number that is too large")) }
    }
}
