// What each tile of an atlas shows from afar, in 64 bytes: its area, and its mean surface in three bands of height.
// A splat is lit from this alone. The bands are there because a forest at a low angle shows only its treetops.

// A tile is read at its first mip with no more texels a side than this. `src/webgl/looks.rs` does the same on the CPU.
const LOOK_SIDE: u32 = 16;
// In a mean, whatever scales the albedo is weighted by luminance plus this, which stands for what even black reflects.
const MIN_BRIGHTNESS: f32 = 0.04;

// The tip, the rest of the upper half, and the lower half.
const BANDS: u32 = 3;

struct TileLook {
    // Albedo and roughness; normal and occlusion; centre, in radii, and translucency; emission and metalness.
    // Colours are kept as their square roots.
    bands: array<vec4u, BANDS>,
    // In object space.
    area: f32,
    // The shares of the area in the first two bands.
    shares: u32,
    // The direction in which its camera looked, and the specular scale.
    axis_specular: u32,
}

// Its columns are those four words, in object space. Like a `Hit`'s, they can be added.
alias Band = mat4x4f;

fn pack_band(band: Band) -> vec4u {
    return vec4(
        pack4x8unorm(vec4(sqrt(band[0].rgb), band[0].a)), pack4x8snorm(band[1]), pack4x8snorm(band[2]),
        pack4x8unorm(vec4(sqrt(band[3].rgb), band[3].a)),
    );
}

fn unpack_band(words: vec4u) -> Band {
    let albedo = unpack4x8unorm(words.x);
    let emission = unpack4x8unorm(words.w);
    return Band(albedo * vec4(albedo.rgb, 1.0), unpack4x8snorm(words.y), unpack4x8snorm(words.z), emission * vec4(emission.rgb, 1.0));
}

fn band_shares(look: TileLook) -> vec3f {
    let shares = unpack2x16unorm(look.shares);
    return vec3(shares, max(1.0 - shares.x - shares.y, 0.0));
}
