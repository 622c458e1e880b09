//! The bytes behind buffers, buffer views and images, and which files they come from.

use super::report::damaged;
use super::scene::Scene;
use super::schema::{Int, Root};
use super::slice::Slice;
use super::{codecs, container, limits, slots, uri};
use crate::Result;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// The binary chunk and the external files.
pub struct Resources {
    binary_chunk: Option<Slice>,
    by_uri: Vec<(String, Slice)>,
    bytes: u64,
}

impl Resources {
    pub fn new(binary_chunk: Option<Slice>) -> Self {
        let bytes = binary_chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        Self { binary_chunk, by_uri: Vec::new(), bytes }
    }

    pub fn insert(&mut self, uri: &str, bytes: Rc<Vec<u8>>) -> Result<()> {
        limits::FILE_BYTES.spend(&mut self.bytes, bytes.len() as u64)?;
        container::check_not_placeholder(uri, &bytes)?;
        self.by_uri.push((uri.to_owned(), bytes.into()));
        Ok(())
    }
}

/// The files that drawing the scene reads. Those of animations, other scenes and unused materials are left out.
pub fn external_uris<'a>(root: &'a Root, scene: &Scene) -> Result<Vec<&'a str>> {
    let mut uris = Vec::new();
    let mut views = scene.draco_views.clone();
    for &material in &scene.materials {
        for (info, _) in slots::textures(root.material(material)?) {
            let Some(image) = info.image(root)? else { continue };
            let image = image.of(&root.images, "image")?;
            match image.buffer_view {
                Some(view) => views.push(view),
                None => uris.push(&image.uri),
            }
        }
    }
    for accessor in &scene.accessors {
        let accessor = accessor.of(&root.accessors, "accessor")?;
        views.extend(accessor.buffer_view);
        views.extend(accessor.sparse.iter().flat_map(|sparse| [sparse.indices.buffer_view, sparse.values.buffer_view]));
    }
    let mut is_listed = vec![false; root.buffers.len()];
    for view in views {
        let view = view.of(&root.buffer_views, "buffer view")?;
        let index = view.extensions.meshopt.as_ref().map_or(view.buffer, |meshopt| meshopt.buffer);
        let buffer = index.of(&root.buffers, "buffer")?;
        if !std::mem::replace(&mut is_listed[index.get()], true) {
            uris.push(&buffer.uri);
        }
    }
    let mut external = Vec::new();
    for uri in uris.into_iter().flatten().map(String::as_str) {
        if !uri::is_data(uri) && !external.contains(&uri) {
            external.push(uri);
            limits::URIS.check(external.len() as u64)?;
        }
    }
    Ok(external)
}

/// Decodes each buffer and view when it is first asked for, and keeps count of the work done on them.
pub struct Buffers<'a> {
    pub root: &'a Root,
    resources: Resources,
    buffers: Vec<OnceCell<Slice>>,
    views: Vec<OnceCell<Slice>>,
    decompressed_bytes: Cell<u64>,
    values_read: Cell<u64>,
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, resources: Resources) -> Self {
        Self {
            root,
            resources,
            buffers: vec![OnceCell::new(); root.buffers.len()],
            views: vec![OnceCell::new(); root.buffer_views.len()],
            decompressed_bytes: Cell::new(0),
            values_read: Cell::new(0),
        }
    }

    /// Call before reading `count` values.
    pub fn spend_values(&self, count: usize) -> Result<()> {
        self.values_read.update(|total| total.saturating_add(count as u64));
        limits::VALUES_READ.check(self.values_read.get())
    }

    /// Call before decompressing to `bytes`.
    pub fn spend_decompressed(&self, bytes: u64) -> Result<()> {
        self.decompressed_bytes.update(|total| total.saturating_add(bytes));
        limits::DECOMPRESSED_BYTES.check(self.decompressed_bytes.get())
    }

    pub fn view(&self, index: Int) -> Result<&Slice> {
        let view = index.of(&self.root.buffer_views, "buffer view")?;
        let part = |buffer, offset: Int, length: Int| {
            let part = self.buffer(buffer)?.part(offset.get(), length.get());
            part.ok_or_else(|| damaged(format_args!("{} is too short for its contents", self.buffer_name(buffer))))
        };
        cached(&self.views[index.get()], &|| match &view.extensions.meshopt {
            None => part(view.buffer, view.byte_offset, view.byte_length),
            Some(meshopt) => {
                self.spend_decompressed(u64::from(meshopt.count.0) * u64::from(meshopt.byte_stride.0))?;
                let compressed = part(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
                Ok(Rc::new(codecs::meshopt(&compressed, meshopt)?).into())
            }
        })
    }

    /// An image's encoded bytes.
    pub fn image(&self, index: Int) -> Result<Slice> {
        let image = index.of(&self.root.images, "image")?;
        match (image.buffer_view, &image.uri) {
            (Some(view), _) => self.view(view).cloned(),
            (None, Some(uri)) => self.uri(uri),
            (None, None) => Err(damaged(format_args!("image {} has no data", index.0))),
        }
    }

    fn buffer(&self, index: Int) -> Result<&Slice> {
        let buffer = index.of(&self.root.buffers, "buffer")?;
        cached(&self.buffers[index.get()], &|| match (&buffer.uri, &self.resources.binary_chunk) {
            (Some(uri), _) => self.uri(uri),
            (None, Some(chunk)) if index.0 == 0 => Ok(chunk.clone()),
            (None, _) => Err(damaged(format_args!("buffer {} has no data", index.0))),
        })
    }

    fn buffer_name(&self, index: Int) -> String {
        uri::describe(self.root.buffers[index.get()].uri.as_deref(), "buffer", index.0)
    }

    fn uri(&self, uri: &str) -> Result<Slice> {
        if uri::is_data(uri) {
            return Ok(Rc::new(uri::decode_data(uri)?).into());
        }
        let found = self.resources.by_uri.iter().find(|(known, _)| known == uri);
        found.map(|(_, bytes)| bytes.clone()).ok_or_else(|| uri::not_supplied(&[uri.to_owned()]))
    }
}

fn cached<'a>(cell: &'a OnceCell<Slice>, make: &dyn Fn() -> Result<Slice>) -> Result<&'a Slice> {
    match cell.get() {
        Some(slice) => Ok(slice),
        None => make().map(|slice| cell.get_or_init(|| slice)),
    }
}
