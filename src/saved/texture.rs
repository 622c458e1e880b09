//! A saved mesh's textures, which are PNG files of one kind: eight-bit RGBA, not interlaced.
//!
//! A general decoder and its tables would add a sixth to what a WebGL page downloads. The file's checksum covers these bytes.

use crate::{Result, asset::damaged, model::Image};
use std::hint::select_unpredictable;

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

fn paeth(left: u8, above: u8, corner: u8) -> u8 {
    let [a, b, c] = [i32::from(left), i32::from(above), i32::from(corner)];
    let (from_left, from_above, from_corner) = ((b - c).abs(), (a - c).abs(), (a + b - 2 * c).abs());
    let other = select_unpredictable(from_above <= from_corner, above, corner);
    select_unpredictable(from_left <= from_above.min(from_corner), left, other)
}

/// Makes the last row into the next. Each byte is stored less what those to its left, above and between predict.
fn unfilter(row: &mut [[u8; 4]], stored: &[u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let (mut left, mut corner) = ([0; 4], [0; 4]);
    for (stored, above) in stored.as_chunks::<4>().0.iter().zip(row) {
        let channel = |i: usize| stored[i].wrapping_add(predict(left[i], above[i], corner[i]));
        left = [channel(0), channel(1), channel(2), channel(3)];
        corner = std::mem::replace(above, left);
    }
}

/// The caller has held its size to a limit.
pub fn decode(png: &[u8]) -> Result<Image> {
    let [width, height] = size_of(png)?;
    let row_bytes = 4 * width as usize;
    let length = (row_bytes + 1) * height as usize;
    let rows = stream_of(png).and_then(|stream| fdeflate::decompress_to_vec_bounded(&stream, length + 1).ok());
    let broken = || damaged("a texture cannot be unpacked");
    let rows = rows.filter(|rows| rows.len() == length).ok_or_else(broken)?;

    let (mut rgba, mut row) = (Vec::with_capacity(length), vec![[0; 4]; width as usize]);
    for (filter, stored) in rows.chunks(row_bytes + 1).filter_map(<[u8]>::split_first) {
        match filter {
            0 => row.as_flattened_mut().copy_from_slice(stored),
            1 => unfilter(&mut row, stored, |left, _, _| left),
            2 => unfilter(&mut row, stored, |_, above, _| above),
            3 => unfilter(&mut row, stored, |left, above, _| left.midpoint(above)),
            4 => unfilter(&mut row, stored, paeth),
            _ => return Err(broken()),
        }
        rgba.extend_from_slice(row.as_flattened());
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
