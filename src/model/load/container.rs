//! Tells by content what a file is, and reads a glTF file's JSON.

use super::limits;
use super::report::{damaged, quoted};
use super::schema::{Header, Root};
use super::slice::Slice;
use crate::{Error, ErrorCode, Result};
use std::rc::Rc;

const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Returns the description, and a `.glb` file's binary chunk.
pub fn parse(name: &str, bytes: Rc<Vec<u8>>) -> Result<(Root, Option<Slice>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((parse_json(name, &bytes)?, None));
    }
    let word = |at: usize| bytes.get(at..)?.first_chunk().map(|&word| u32::from_le_bytes(word) as usize);
    let (Some(version), Some(length)) = (word(4), word(8)) else { return Err(damaged("its header is cut short")) };
    if version != 2 {
        return Err(other_version(&format!("{version}.0")));
    }
    let Some(stated) = bytes.get(..length.max(GLB_HEADER_BYTES)).filter(|_| length >= GLB_HEADER_BYTES) else {
        return Err(damaged(format_args!("it is cut short, with {} of its {length} bytes", bytes.len())));
    };
    let glb = gltf::Glb::from_slice(stated).map_err(damaged)?;
    let start = GLB_HEADER_BYTES + 2 * CHUNK_HEADER_BYTES + glb.json.len();
    let chunk = glb.bin.as_ref().and_then(|bin| Slice::from(bytes.clone()).part(start, bin.len()));
    Ok((parse_json(name, &glb.json)?, chunk))
}

fn parse_json(name: &str, bytes: &[u8]) -> Result<Root> {
    let bytes = without_preamble(bytes);
    if !bytes.starts_with(b"{") || is_web_page(bytes) {
        return Err(not_gltf(name, bytes));
    }
    limits::JSON_OBJECTS.check(bytes.iter().filter(|&&byte| byte == b'{').count() as u64)?;
    let text = String::from_utf8_lossy(bytes);
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    let text = text.trim_end_matches('\0');

    // The version comes first, because other versions do not fit the schema.
    let unparsed = |error| damaged(format_args!("its JSON cannot be read ({})", quoted(&format!("{error}"))));
    let Some(asset) = serde_json::from_str::<Header>(text).map_err(unparsed)?.asset else {
        return Err(other_format(name, "JSON without glTF's \"asset\" entry"));
    };
    let version = asset.min_version.clone().unwrap_or(asset.version);
    if version.split('.').next() != Some("2") || (asset.min_version.is_some() && version != "2.0") {
        return Err(other_version(&version));
    }
    serde_json::from_str(text).map_err(unparsed)
}

fn without_preamble(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start()
}

fn is_web_page(bytes: &[u8]) -> bool {
    let start = without_preamble(&bytes[..bytes.len().min(256)]).to_ascii_lowercase();
    ["<!doctype html", "<html", "<head", "<body", "<h1>", "<!--"].iter().any(|tag| start.starts_with(tag.as_bytes()))
}

/// Refuses what servers and version control hand out in place of a file.
pub fn check_not_placeholder(name: &str, bytes: &[u8]) -> Result<()> {
    let cause = if is_web_page(bytes) {
        "an HTML page, probably a server's error or sign-in page. Check its address"
    } else if bytes.starts_with(b"version https://git-lfs") {
        "a Git LFS pointer. Fetch the real file with `git lfs pull`"
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorCode::InvalidFile, format!("{} is {cause}.", subject(name))))
}

fn not_gltf(name: &str, bytes: &[u8]) -> Error {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (b"Kaydara FBX", "an FBX file"),
        (b"; FBX", "an FBX file"),
        (b"BLENDER", "a Blender file"),
        (b"# Blender", "an OBJ file"),
        (b"mtllib", "an OBJ file"),
        (b"v ", "an OBJ file"),
        (b"solid", "an STL file"),
        (b"ply", "a PLY file"),
        (b"PXR-USDC", "a USD file"),
        (b"#usda", "a USD file"),
        (b"<", "an XML or HTML document"),
        (b"\x89PNG", "a PNG image"),
        (b"\xFF\xD8\xFF", "a JPEG image"),
    ];
    const REPACKED: &[(&[u8], &str)] = &[
        (b"Rar!", "a RAR archive. Unpack it first"),
        (b"7z\xBC\xAF", "a 7-Zip archive. Unpack it first"),
        (b"\x1F\x8B", "a gzip archive. Unpack it first"),
        (b"\xFF\xFE", "UTF-16 text. Save it as UTF-8"),
        (b"\xFE\xFF", "UTF-16 text. Save it as UTF-8"),
    ];
    let find = |table: &[(&[u8], &'static str)]| table.iter().find(|row| bytes.starts_with(row.0)).map(|row| row.1);
    if let Err(placeholder) = check_not_placeholder(name, bytes) {
        placeholder
    } else if bytes.is_empty() {
        Error::new(ErrorCode::InvalidFile, format!("{} is empty. Export or download it again.", subject(name)))
    } else if let Some(cause) = find(REPACKED) {
        Error::new(ErrorCode::UnsupportedFile, format!("{} is {cause}.", subject(name)))
    } else {
        other_format(name, find(SIGNATURES).unwrap_or("of an unknown format"))
    }
}

pub fn other_format(name: &str, format: &str) -> Error {
    let message = format!("{} is {format}, not glTF. Export the model as glTF 2.0 (.glb).", subject(name));
    Error::new(ErrorCode::UnsupportedFile, message)
}

fn other_version(version: &str) -> Error {
    let version: String = version.chars().take(16).collect();
    Error::new(ErrorCode::UnsupportedFile, format!("The model is glTF {version}. Convert it to glTF 2.0."))
}

fn subject(name: &str) -> String {
    if name.is_empty() { "The file".to_owned() } else { quoted(name) }
}
