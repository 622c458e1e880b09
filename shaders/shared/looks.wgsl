// What each tile of an atlas shows from afar, in 64 bytes: its area, and its mean surface in three zones of height.
// A splat is lit from this alone. The zones are there because a forest at a low angle shows only its treetops.

// A tile is read at its first mip with no more texels a side than this. `src/webgl/looks.rs` does the same on the CPU.
const LOOK_SIDE: u32 = 16;
// In a mean, whatever scales the albedo is weighted by luminance plus this, which stands for what even black reflects.
const MIN_BRIGHTNESS: f32 = 0.04;

// The tip, the rest of the upper half, and the lower half.
const ZONES: u32 = 3;

struct TileLook {
    // Albedo and roughness; normal and occlusion; centre, in radii, and translucency; emission and metalness.
    // Colours are kept as their square roots.
    zones: array<vec4u, ZONES>,
    // In object space.
    area: f32,
    // The shares of the area in the first two zones.
    shares: u32,
    // The direction in which its camera looked, and the specular scale.
    axis_specular: u32,
}

// Its columns are those four words, in object space. Like a `Hit`'s, they can be added.
alias Zone = mat4x4f;

fn pack_zone(zone: Zone) -> vec4u {
    return vec4(
        pack4x8unorm(vec4(sqrt(zone[0].rgb), zone[0].a)), pack4x8snorm(zone[1]), pack4x8snorm(zone[2]),
        pack4x8unorm(vec4(sqrt(zone[3].rgb), zone[3].a)),
    );
}

fn unpack_zone(words: vec4u) -> Zone {
    let albedo = unpack4x8unorm(words.x);
    let emission = unpack4x8unorm(words.w);
    return Zone(albedo * vec4(albedo.rgb, 1.0), unpack4x8snorm(words.y), unpack4x8snorm(words.z), emission * vec4(emission.rgb, 1.0));
}

fn zone_shares(look: TileLook) -> vec3f {
    let shares = unpack2x16unorm(look.shares);
    return vec3(shares, max(1.0 - shares.x - shares.y, 0.0));
}

// The zones' mean, with these weights.
fn mean_zone(zones: array<Zone, 3>, weights: vec3f) -> Zone {
    let shares = weights / dot(weights, vec3(1.0));
    return zones[0] * shares.x + zones[1] * shares.y + zones[2] * shares.z;
}
