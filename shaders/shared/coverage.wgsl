// The word that holds what a pixel needs besides its colour or surface, in the resolved frame and in the far-field cache.
// Its low half is a half float: the coverage, or in the cache the inverse depth. Its top bytes are the share of the pixel
// that is selected, and the shadow offset as `rules/gbuffer.wgsl` encodes it.

fn pack_pixel_word(low_half: f32, selected: f32, shadow_offset: u32) -> u32 {
    return pack2x16float(vec2(low_half, 0.0)) | pack4x8unorm(vec4(0.0, 0.0, selected, 0.0)) | (shadow_offset << 24u);
}

fn word_low_half(word: u32) -> f32 {
    return unpack2x16float(word & 0xffffu).x;
}

fn word_selected(word: u32) -> f32 {
    return unpack4x8unorm(word).z;
}

fn word_shadow_offset(word: u32) -> u32 {
    return word >> 24u;
}
