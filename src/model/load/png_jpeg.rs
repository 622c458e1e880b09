//! The two image formats that every glTF reader has.

use super::encoded::{Encoded, Opened, cause};
use crate::model::Image;
use jpeg_decoder::PixelFormat;
use png::Transformations;
use std::io::Cursor;

pub fn png(bytes: &[u8]) -> Opened<'_> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(cause)?.size();
    let decode = move || {
        let mut reader = decoder.read_info().map_err(cause)?;
        let mut texels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
        let rgba = match reader.next_frame(&mut texels).map_err(cause)?.color_type.samples() {
            2 => to_rgba(&texels, |[grey, alpha]| [grey, grey, grey, alpha]),
            _ => texels,
        };
        Ok(Image { width, height, rgba })
    };
    Ok(Encoded { size: [width, height], decode: Box::new(decode) })
}

pub fn jpeg(bytes: &[u8]) -> Opened<'_> {
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    decoder.read_info().map_err(cause)?;
    let info = decoder.info().ok_or("it has no header")?;
    let [width, height] = [info.width, info.height].map(u32::from);
    let decode = move || {
        let texels = decoder.decode().map_err(cause)?;
        let rgba = match info.pixel_format {
            PixelFormat::RGB24 => to_rgba(&texels, |[r, g, b]| [r, g, b, u8::MAX]),
            PixelFormat::L8 => to_rgba(&texels, |[grey]| [grey, grey, grey, u8::MAX]),
            PixelFormat::CMYK32 => to_rgba(&texels, |[c, m, y, k]| {
                let light = |ink: u8| (u16::from(!ink) * u16::from(!k) / 255) as u8;
                [light(c), light(m), light(y), u8::MAX]
            }),
            PixelFormat::L16 => return Err("it has more than eight bits a channel".to_owned()),
        };
        Ok(Image { width, height, rgba })
    };
    Ok(Encoded { size: [width, height], decode: Box::new(decode) })
}

fn to_rgba<const N: usize>(texels: &[u8], convert: impl Fn([u8; N]) -> [u8; 4]) -> Vec<u8> {
    texels.as_chunks().0.iter().map(|&texel| convert(texel)).collect::<Vec<_>>().into_flattened()
}
