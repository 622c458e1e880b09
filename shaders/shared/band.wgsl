// The pixel passes work on one band of rows at a time, so their scratch memory does not grow with the frame.

import super::frame::frame;

// A band's pixels are stored one after another, in textures of this width. So a narrow window needs only one band.
const BAND_TEXTURE_WIDTH: u32 = 2048;

// Left, top, right and bottom.
fn band_rect() -> vec4u {
    return vec4(0u, frame.band.x, frame.size.x, frame.band.y);
}

// The pixels of the band that a rectangle of whole pixels holds.
fn clamped_to_band(rect: vec4f) -> vec4u {
    return vec4u(clamp(rect, vec4f(band_rect().xyxy), vec4f(band_rect().zwzw)));
}

fn band_index(pixel: vec2u) -> u32 {
    return (pixel.y - frame.band.x) * frame.size.x + pixel.x;
}

fn band_texel(pixel: vec2u) -> vec2u {
    return vec2(band_index(pixel) % BAND_TEXTURE_WIDTH, band_index(pixel) / BAND_TEXTURE_WIDTH);
}
