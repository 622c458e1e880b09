//! The checksum of a file's JSON, which stands within that JSON.
//!
//! It covers the bytes as they lie in the file. Parsing and writing them again would depend on how each release
//! prints its numbers.

const KEY: &str = "\"checksum\":\"";
/// What the checksum's own digits count as.
pub const BLANK: &str = "00000000";

/// Where the digits lie, and what they should be.
fn expected(json: &str) -> Option<(usize, String)> {
    let start = json.find(KEY)? + KEY.len();
    let parts = [&json[..start], BLANK, json.get(start + BLANK.len()..)?.trim_end_matches(' ')];
    Some((start, format!("{:08x}", crc32(parts.concat().as_bytes()))))
}

/// Fills in a checksum that is [`BLANK`].
#[cfg(feature = "codecs")]
pub fn seal(mut json: String) -> String {
    let (start, digits) = expected(&json).expect("the extension has a checksum");
    json.replace_range(start..start + digits.len(), &digits);
    json
}

pub fn holds(json: &[u8]) -> bool {
    let text = str::from_utf8(json).ok();
    text.and_then(expected).is_some_and(|(start, digits)| json[start..].starts_with(digits.as_bytes()))
}

pub fn crc32(bytes: &[u8]) -> u32 {
    crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(bytes)
}
