//! A saved mesh's textures, which are PNG files of one kind: eight-bit RGBA, not interlaced.
//!
//! A general decoder and its tables would add a sixth to what a WebGL page downloads. The file's checksum covers these bytes.

use crate::{Result, asset::damaged, model::Image};

/// The signature, and the length and name of the first chunk.
const START: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR";
/// The depth and the colour type, and the methods of compression, filtering and interlacing.
const KIND: [u8; 5] = [8, 6, 0, 0, 0];

fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?))
}

pub fn size_of(png: &[u8]) -> Result<[u32; 2]> {
    let read =
        |mut header| Some([take_number(&mut header)?, take_number(&mut header)?]).filter(|_| header.starts_with(&KIND));
    png.strip_prefix(START)
        .and_then(read)
        .filter(|size| !size.contains(&0))
        .ok_or_else(|| damaged("a texture is not an eight-bit RGBA PNG"))
}

/// The data of the IDAT chunks, joined.
fn stream_of(png: &[u8]) -> Option<Vec<u8>> {
    let (mut rest, mut stream) = (&png[8..], Vec::new());
    while let Some(length) = take_number(&mut rest) {
        let (name, data, _checksum) = (rest.split_off(..4)?, rest.split_off(..length as usize)?, rest.split_off(..4)?);
        if name == b"IDAT" {
            stream.extend_from_slice(data);
        }
    }
    Some(stream)
}

fn prediction(filter: u8, left: u8, above: u8, corner: u8) -> u8 {
    let [a, b, c] = [left, above, corner].map(i16::from);
    let [from_left, from_above, from_corner] = [b - c, a - c, a + b - 2 * c].map(i16::abs);
    match filter {
        0 => 0,
        1 => left,
        2 => above,
        3 => left.midpoint(above),
        _ if from_left <= from_above.min(from_corner) => left,
        _ if from_above <= from_corner => above,
        _ => corner,
    }
}

/// The caller has held its size to a limit.
pub fn decode(png: &[u8]) -> Result<Image> {
    let [width, height] = size_of(png)?;
    let row_bytes = 4 * width as usize;
    let length = (row_bytes + 1) * height as usize;
    let rows = stream_of(png).and_then(|stream| fdeflate::decompress_to_vec_bounded(&stream, length + 1).ok());
    let is_whole =
        |rows: &Vec<u8>| rows.len() == length && rows.iter().step_by(row_bytes + 1).all(|&filter| filter <= 4);
    let rows = rows.filter(is_whole).ok_or_else(|| damaged("a texture cannot be unpacked"))?;

    let (mut rgba, mut last_row) = (Vec::with_capacity(length), vec![[0; 4]; width as usize]);
    for row in rows.chunks(row_bytes + 1) {
        let (mut left, mut corner) = ([0; 4], [0; 4]);
        for (stored, above) in row[1..].as_chunks::<4>().0.iter().zip(&mut last_row) {
            for i in 0..4 {
                left[i] = stored[i].wrapping_add(prediction(row[0], left[i], above[i], corner[i]));
            }
            corner = std::mem::replace(above, left);
        }
        rgba.extend_from_slice(last_row.as_flattened());
    }
    Ok(Image { width, height, rgba })
}

#[cfg(test)]
mod tests {
    use super::*;
    use png::Filter::{Avg, NoFilter, Paeth, Sub, Up};

    fn encoded(image: &Image, filter: png::Filter) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, image.width, image.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_filter(filter);
        encoder.write_header().unwrap().write_image_data(&image.rgba).unwrap();
        bytes
    }

    #[test]
    fn every_filter_is_undone_and_no_damaged_byte_gives_other_texels() {
        let rgba = (0..4 * 7 * 5_u32).map(|i| (i * i % 11 * 25) as u8).collect();
        let image = Image { width: 7, height: 5, rgba };
        for filter in [NoFilter, Sub, Up, Avg, Paeth] {
            let png = encoded(&image, filter);
            assert_eq!(decode(&png).unwrap(), image);
            for at in 0..png.len() {
                let mut flipped = png.clone();
                flipped[at] ^= 0x15;
                assert!([&flipped, &png[..at]].into_iter().flat_map(decode).all(|read| read == image), "{at}");
            }
        }
    }
}
