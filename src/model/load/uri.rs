//! The URIs inside a model: embedded data, and paths as exporters really spell them.

use super::report::{damaged, quoted};
use crate::{Error, ErrorCode, Result};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;

pub fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// Whether it names a host, and so cannot mean a local file.
pub fn is_remote(uri: &str) -> bool {
    uri.starts_with("//") || uri.split_once("://").is_some_and(|(scheme, _)| !scheme.eq_ignore_ascii_case("file"))
}

pub fn decode_data(uri: &str) -> Result<Vec<u8>> {
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const BASE64: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG);

    let (header, payload) = uri.split_once(',').ok_or_else(|| damaged("a data URI has no data"))?;
    let mut payload = Cow::from(percent_decode_str(payload));
    if !header.to_ascii_lowercase().ends_with(";base64") {
        return Ok(payload.into_owned());
    }
    if payload.iter().any(u8::is_ascii_whitespace) {
        payload.to_mut().retain(|byte| !byte.is_ascii_whitespace());
    }
    BASE64.decode(payload).map_err(|_| damaged("a data URI is not valid base64"))
}

/// The paths that a URI may mean. Exporters that do not encode names leave a literal `%` in them.
pub fn spellings(uri: &str) -> [String; 3] {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let before_query = uri.split(['?', '#']).next().unwrap_or(uri);
    [decode(uri), uri.to_owned(), decode(before_query)]
}

/// A path's folders and file name, with `.` and `..` applied. A `..` that climbs out stays at the front.
pub fn segments(path: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|&last| last != "..") => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments
}

/// A name without the differences that Windows and macOS overlook: letter case, and how accents are composed.
pub fn fold(name: &str) -> String {
    // The browser already has the Unicode tables, which would add much to the download.
    #[cfg(target_arch = "wasm32")]
    return js_sys::JsString::from(name).normalize("NFC").to_lower_case().into();
    #[cfg(not(target_arch = "wasm32"))]
    return unicode_normalization::UnicodeNormalization::nfc(name).collect::<String>().to_lowercase();
}

/// The error for URIs that nothing answered.
pub fn not_supplied(uris: &[String]) -> Error {
    const MAX_NAMED: usize = 8;
    if let Some(remote) = uris.iter().find(|uri| is_remote(uri)) {
        return forbidden(remote);
    }
    let names: Vec<_> = uris.iter().take(MAX_NAMED).map(|uri| quoted(&spellings(uri)[0])).collect();
    let rest = if uris.len() > MAX_NAMED { format!(" and {} more", uris.len() - MAX_NAMED) } else { String::new() };
    let remedy = "Supply the model together with its files, or export it as one .glb file";
    Error::new(ErrorCode::MissingFile, format!("The model is missing {}{rest}. {remedy}.", names.join(", ")))
}

pub fn forbidden(uri: &str) -> Error {
    let remedy = "Put that file beside the model and refer to it by a relative path";
    let message = format!("The model refers to {}, which is outside its own files. {remedy}.", quoted(uri));
    Error::new(ErrorCode::ForbiddenUri, message)
}

/// Names a buffer or image for a message: by its file if it has one, otherwise by its number.
pub fn describe(uri: Option<&str>, what: &str, index: u32) -> String {
    match uri.filter(|uri| !is_data(uri)) {
        Some(uri) => format!("{what} {}", quoted(uri)),
        None => format!("{what} {index}"),
    }
}
