//! Reads Radiance `.hdr` files.
//!
//! Rows are reduced as they are decoded. Image libraries return the whole picture, and at 16K that is 1.6 GB of floats
//! which a wasm heap would never give back.

use glam::Vec3;

use super::panorama::{Panorama, Reducer};
use crate::scene::memory::ensure_room;
use crate::{Error, ErrorCode, Result};

const MAX_SIZE: [usize; 2] = [16384, 8192];
const KEPT_SIZE: [usize; 2] = [2048, 1024];
/// Brighter than any sun, and low enough that sums stay finite.
const MAX_RADIANCE: f32 = 1e12;

pub fn decode(bytes: &[u8]) -> Result<Panorama> {
    if !bytes.starts_with(b"#?") {
        return Err(unsupported("This is not a Radiance .hdr file"));
    }
    let mut rest = bytes;
    loop {
        match line(&mut rest)? {
            [] => break,
            b"FORMAT=32-bit_rle_xyze" => return Err(unsupported("This .hdr file holds XYZ colours")),
            _ => {}
        }
    }
    let (width, height, is_top_down) = resolution(line(&mut rest)?)?;
    // The reducer's sums and counts, the mip chain, and its half floats.
    ensure_room((width.min(KEPT_SIZE[0]) * height.min(KEPT_SIZE[1]) * 32) as u64)?;

    // The exponent is biased by 128 and scales a mantissa of eight bits. Zero stands for black.
    let scales: Vec<f32> =
        (0..256).map(|e| if e == 0 { 0.0 } else { ((e - 136) as f32).exp2().min(MAX_RADIANCE) }).collect();
    let mut reducer = Reducer::new([width, height], KEPT_SIZE);
    let (mut pixels, mut colors) = (vec![[0; 4]; width], Vec::new());
    for row in 0..height {
        scanline(&mut rest, &mut pixels)?;
        colors.clear();
        colors.extend(pixels.iter().map(|&[r, g, b, e]| Vec3::from([r, g, b].map(f32::from)) * scales[usize::from(e)]));
        reducer.add_row(if is_top_down { row } else { height - 1 - row }, &colors);
    }
    Ok(reducer.finish())
}

fn resolution(line: &[u8]) -> Result<(usize, usize, bool)> {
    let text = String::from_utf8_lossy(line);
    let [y_axis, height, x_axis, width] = text.split_ascii_whitespace().collect::<Vec<_>>()[..] else {
        return Err(damaged("its size is missing"));
    };
    let (Ok(width @ 1..), Ok(height @ 1..)) = (width.parse::<u64>(), height.parse::<u64>()) else {
        return Err(damaged("its size is not two positive numbers"));
    };
    if !matches!((y_axis, x_axis), ("-Y" | "+Y", "+X")) {
        return Err(unsupported("This .hdr file is stored turned or mirrored"));
    }
    let [max_width, max_height] = MAX_SIZE;
    if width > max_width as u64 || height > max_height as u64 {
        let message =
            format!("The panorama is {width} × {height}. Scale it down to {max_width} × {max_height} or less.");
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    Ok((width as usize, height as usize, y_axis == "-Y"))
}

fn scanline(rest: &mut &[u8], pixels: &mut [[u8; 4]]) -> Result<()> {
    let [high, low] = (pixels.len() as u16).to_be_bytes();
    if pixels.len() < 8 || !rest.starts_with(&[2, 2, high, low]) {
        pixels.copy_from_slice(take(rest, 4 * pixels.len())?.as_chunks().0);
        return Ok(());
    }
    take(rest, 4)?;
    // Each channel is coded apart, in spans. A count over 128 repeats one byte; any other lists that many.
    for channel in 0..4 {
        let mut unfilled = &mut *pixels;
        while !unfilled.is_empty() {
            let code = usize::from(take(rest, 1)?[0]);
            let (count, listed) = if code > 128 { (code - 128, 1) } else { (code, code) };
            let span = unfilled.split_off_mut(..count).filter(|span| !span.is_empty());
            let span = span.ok_or_else(|| damaged("a run of pixels does not fit its row"))?;
            span.iter_mut().zip(take(rest, listed)?.iter().cycle()).for_each(|(pixel, &byte)| pixel[channel] = byte);
        }
    }
    Ok(())
}

fn take<'a>(rest: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    rest.split_off(..count).ok_or_else(|| damaged("it ends early"))
}

fn line<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
    Ok(take(rest, length + 1)?.trim_ascii())
}

fn damaged(cause: &str) -> Error {
    Error::new(ErrorCode::InvalidFile, format!("The .hdr file is damaged: {cause}. Download or export it again."))
}

fn unsupported(cause: &str) -> Error {
    Error::new(ErrorCode::UnsupportedFile, format!("{cause}. Export the panorama as an ordinary RGBE .hdr file."))
}
