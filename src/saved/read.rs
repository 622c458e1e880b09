//! Opens a saved `.glb`, whole or section by section. Only the extension and the buffer views are read; the standard scene
//! is for other viewers.

use super::{
    VERSION, blocks, checksum,
    extension::{BufferView, Extension},
    mesh::Views,
};
use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, AssetHead, Detail, DetailData, Encoding, Plane, SheetLayout, Texels, damaged},
    model::{Model, check_not_placeholder, limits},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::{ops::Range, rc::Rc};

/// A GLB file's header and its first chunk's, and then its second chunk's.
const JSON_START: usize = 20;
const CHUNK_HEADER_BYTES: usize = 8;

fn not_an_asset(what: &str) -> Error {
    let message = format!("The file is {what}, not an asset that Birnam saved. Load it as a model, and bake it.");
    Error::new(ErrorCode::UnsupportedFile, message)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Root<'a> {
    #[serde(borrow)]
    extensions: Option<Extensions<'a>>,
    /// It is parsed only for the mesh, so that a module that reads none does without that code.
    #[serde(borrow)]
    buffer_views: Option<&'a RawValue>,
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

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    crate::json::parse(json).map_err(|error| damaged(format_args!("its JSON cannot be read ({error})")))
}

fn extension_of(root: &Root, whole: &[u8]) -> Result<Extension> {
    let json = root.extensions.as_ref().and_then(|all| all.impostor);
    let json = json.ok_or_else(|| not_an_asset("a plain glTF model"))?.get();
    let VersionHeader { version, checksum } = parse(json.as_bytes())?;
    // The earliest files of version 1 have none.
    if (checksum.is_some() || version == 2) && !checksum::holds(whole) {
        return Err(damaged("its JSON does not match its checksum"));
    }
    match version {
        0 => Err(damaged("its version is not a whole number from 1")),
        1..=VERSION => parse(json.as_bytes()),
        _ => {
            let message = format!(
                "The asset is of format version {version}, which is newer than version {VERSION} that this release \
                 reads. Update Birnam, or bake it again."
            );
            Err(Error::new(ErrorCode::UnsupportedFile, message))
        }
    }
}

fn inflate(stream: &[u8], max_length: u64) -> Result<Vec<u8>> {
    fdeflate::decompress_to_vec_bounded(stream, max_length as usize + 1).map_err(|_| broken_atlas())
}

fn broken_atlas() -> Error {
    damaged("its atlas cannot be unpacked")
}

/// The mips that each section of the atlas holds, in the file's order.
pub(super) fn section_mips(layout: SheetLayout) -> impl Iterator<Item = Range<u32>> {
    let coarse = layout.coarse_mips();
    [coarse.clone()].into_iter().chain((0..coarse.start).rev().map(|mip| mip..mip + 1))
}

/// What the first bytes of a file come to.
pub enum Opened {
    /// Nothing yet: it takes the first so many.
    Needs(usize),
    /// All of a file, for [`SavedFile::read_version_1`].
    Version1(Box<SavedFile>),
    Head(Box<AssetHead>, Box<SavedFile>),
}

/// A file's JSON, which says where the rest lies.
pub struct SavedFile {
    extension: Extension,
    views: String,
    /// Where the binary chunk's data lies in the file.
    binary: Range<usize>,
}

/// The length of the file, and where its JSON ends.
fn lengths(start: &[u8], is_whole: bool) -> Result<[usize; 2]> {
    check_not_placeholder("", start)?;
    if !b"glTF".starts_with(&start[..start.len().min(4)]) {
        return Err(not_an_asset("of another format than .glb"));
    }
    let Some(header) = start.first_chunk::<JSON_START>() else {
        return Err(damaged(if start.is_empty() { "it is empty" } else { "its header is cut short" }));
    };
    let [_, version, length, json_length, kind] = bytemuck::cast::<_, [u32; 5]>(*header).map(u32::from_le);
    if is_whole && length as usize > start.len() {
        return Err(damaged(format_args!("it has {} bytes, and states {length}: it may be cut short", start.len())));
    }
    limits::FILE_BYTES.check(length.into())?;
    if version != 2 || kind.to_le_bytes() != *b"JSON" || u64::from(json_length) + JSON_START as u64 > u64::from(length)
    {
        return Err(damaged("its header is not that of glTF 2"));
    }
    Ok([length as usize, JSON_START + json_length as usize])
}

impl SavedFile {
    /// `start` is at least the first 20 bytes of a file, or with `is_whole` all of it. Every section within it is checked.
    pub fn open(start: &[u8], is_whole: bool) -> Result<Opened> {
        let [length, json_end] = lengths(start, is_whole)?;
        if start.len() < length.min(json_end + CHUNK_HEADER_BYTES) {
            return Ok(Opened::Needs(length.min(json_end + CHUNK_HEADER_BYTES)));
        }
        let file = Self::from_json(start)?;
        let needed = if file.extension.version == 1 { length } else { file.section(0).end };
        if start.len() < needed {
            return Ok(Opened::Needs(needed));
        }
        if file.extension.version == 1 {
            return Ok(Opened::Version1(Box::new(file)));
        }
        for index in 1..file.extension.sections.len() {
            start.get(file.section(index)).map_or(Ok(()), |bytes| file.check_section(index, bytes))?;
        }
        let data = file.asset(file.read_mips(0, &start[file.section(0)])?, None)?;
        let mesh_bytes = file.extension.mesh.as_ref().map_or(0, |mesh| mesh.gpu_bytes.max(1).into());
        Ok(Opened::Head(Box::new(AssetHead { data, mesh_bytes }), Box::new(file)))
    }

    /// From the start of a file, up to its binary chunk's data.
    pub fn from_json(start: &[u8]) -> Result<Self> {
        let [length, json_end] = lengths(start, false)?;
        let json = start.get(JSON_START..json_end).ok_or_else(|| damaged("it is cut short"))?;
        limits::JSON_OBJECTS.check(json.iter().filter(|&&byte| byte == b'{' || byte == b'[').count() as u64)?;
        let root: Root = parse(json)?;
        let (extension, binary) = (extension_of(&root, json)?, json_end + CHUNK_HEADER_BYTES..length);
        let chunk_header = [(binary.len() as u32).to_le_bytes(), *b"BIN\0"];
        if binary.is_empty() || start.get(json_end..binary.start) != Some(chunk_header.as_flattened()) {
            return Err(damaged("its binary chunk is missing, or not of the length that it states"));
        }
        let Extension { version, atlas, sections, .. } = &extension;
        atlas.layout.check_saved()?;
        if atlas.encoding == Encoding::Astc {
            return Err(damaged("its `encoding` is neither `rgba8` nor `bc7`"));
        }
        let total: u64 = sections.iter().map(|section| u64::from(section.byte_length)).sum();
        if *version > 1 && (sections.len(), total) != (section_mips(atlas.layout).count() + 1, binary.len() as u64) {
            return Err(damaged("its `sections` do not add up to its data"));
        }
        Ok(Self { extension, views: root.buffer_views.map_or("[]", RawValue::get).into(), binary })
    }

    pub fn version(&self) -> u64 {
        self.extension.version
    }

    /// How much of the file [`Self::from_json`] reads.
    pub fn binary_start(&self) -> usize {
        self.binary.start
    }

    fn asset(&self, texels: Texels, model: Option<Model>) -> Result<AssetData> {
        let (impostor, bake_key) = (self.extension.impostor.clone(), self.extension.bake_key.clone());
        let asset = AssetData { impostor, texels: Rc::new(texels), model: model.map(Rc::new), bake_key };
        asset.check().map(|()| asset)
    }

    fn texels(&self, mips: Range<u32>, planes: Vec<Vec<u8>>) -> Result<Texels> {
        let atlas = &self.extension.atlas;
        Ok(Texels::new(atlas.layout, atlas.encoding, mips, planes)?.made_final())
    }

    /// From the whole file.
    pub fn read_version_1(&self, file: &[u8]) -> Result<AssetData> {
        let (binary, list) = (&file[self.binary.clone()], parse::<Vec<BufferView>>(self.views.as_bytes())?);
        let Extension { crc32, atlas, mesh, .. } = &self.extension;
        if Some(checksum::crc32(binary)) != *crc32 {
            return Err(damaged("its data does not match its checksum"));
        }
        let (mut views, mips) = (Views::new(&list, binary, 0), atlas.layout.mips());
        let plane = |(&view, &plane)| {
            inflate(views.bytes(view)?, atlas.layout.plane_bytes(plane, atlas.encoding, &mips) as u64)
        };
        let planes = atlas.planes.iter().zip(Plane::listed(true)).map(plane).collect::<Result<_>>()?;
        let model = mesh.as_ref().map(|mesh| views.model(mesh)).transpose()?;
        let mut asset = self.asset(self.texels(mips, planes)?, model)?;
        // Files from before 0.3 state no trunk.
        asset.impostor.trunk = asset.impostor.trunk.or_else(|| asset.model.as_ref()?.trunk());
        Ok(asset)
    }

    fn section(&self, index: usize) -> Range<usize> {
        let end =
            |count: usize| self.extension.sections.iter().take(count).map(|it| it.byte_length as usize).sum::<usize>();
        self.binary.start + end(index)..self.binary.start + end(index + 1)
    }

    fn section_of(&self, detail: Detail) -> usize {
        let first_coarse = self.extension.atlas.layout.coarse_mips().start;
        (if let Detail::Mip(mip) = detail { first_coarse.saturating_sub(mip) } else { first_coarse + 1 }) as usize
    }

    /// Where a detail lies in the file.
    pub fn range(&self, detail: Detail) -> Range<usize> {
        self.section(self.section_of(detail))
    }

    fn check_section(&self, index: usize, bytes: &[u8]) -> Result<()> {
        let holds = self.extension.sections.get(index).is_some_and(|it| it.crc32 == checksum::crc32(bytes));
        if holds {
            Ok(())
        } else {
            Err(damaged("its data does not match its checksum, or has changed since it was opened"))
        }
    }

    fn read_mips(&self, index: usize, section: &[u8]) -> Result<Texels> {
        self.check_section(index, section)?;
        let Extension { atlas, impostor, .. } = &self.extension;
        let mips = section_mips(atlas.layout).nth(index).ok_or_else(broken_atlas)?;
        let has_exact = atlas.encoding.is_compressed() && impostor.technique().has_exact_texels();
        let inflated = inflate(section, atlas.layout.bytes(atlas.encoding, has_exact, &mips))?;
        let (mut rest, mut planes) = (inflated.as_slice(), Vec::new());
        for &plane in Plane::listed(has_exact) {
            let (length, bytes) = (atlas.layout.plane_bytes(plane, atlas.encoding, &mips), planes.push_mut(Vec::new()));
            let taken = match atlas.encoding.of(plane) {
                Encoding::Bc7 => blocks::gather(&mut rest, length, bytes),
                _ => rest.split_off(..length).map(|plain| bytes.extend_from_slice(plain)),
            };
            taken.ok_or_else(broken_atlas)?;
        }
        self.texels(mips, planes)
    }

    /// From the bytes of its [range](Self::range).
    pub fn read_mip(&self, mip: u32, section: &[u8]) -> Result<Texels> {
        self.read_mips(self.section_of(Detail::Mip(mip)), section)
    }

    /// From the bytes of its [range](Self::range).
    pub fn read_mesh(&self, section: &[u8]) -> Result<Model> {
        self.check_section(self.section_of(Detail::Mesh), section)?;
        let mesh = self.extension.mesh.as_ref().ok_or_else(|| damaged("it has no mesh"))?;
        let start = self.range(Detail::Mesh).start - self.binary.start;
        let model = Views::new(&parse::<Vec<BufferView>>(self.views.as_bytes())?, section, start).model(mesh)?;
        let is_within = model.bounds() == self.extension.impostor.bounds;
        if is_within { Ok(model) } else { Err(damaged("`bounds` is at odds with its mesh")) }
    }

    /// From the bytes of its [range](Self::range).
    pub fn read(&self, detail: Detail, section: &[u8]) -> Result<DetailData> {
        Ok(match detail {
            Detail::Mip(mip) => DetailData::Mip(Rc::new(self.read_mip(mip, section)?)),
            Detail::Mesh => DetailData::Mesh(Rc::new(self.read_mesh(section)?)),
        })
    }
}

impl AssetData {
    /// Reads the whole of a file of this release or any earlier one.
    pub fn from_glb(bytes: &[u8]) -> Result<Self> {
        match SavedFile::open(bytes, true)? {
            Opened::Needs(_) => Err(damaged("it is cut short")),
            Opened::Version1(file) => file.read_version_1(bytes),
            Opened::Head(head, file) => {
                let mut asset = head.data.clone();
                head.details().try_for_each(|detail| asset.add(file.read(detail, &bytes[file.range(detail)])?))?;
                Ok(asset)
            }
        }
    }
}
