// Turns a batch's captures into atlas tiles: averages the samples, builds each tile's mips, and encodes them.
//
// Every mean is weighted by coverage and stays inside its tile. Normals are never renormalised.

import package::rules::views::PAGE_SIZE;
import package::shared::batch::{batch, SUPERSAMPLING};
import package::shared::dither::{hash, unit_from_bits};
import package::shared::surface::srgb_from_linear;

@group(0) @binding(2) var captured_albedo: texture_multisampled_2d<f32>;
@group(0) @binding(3) var captured_normal: texture_multisampled_2d<f32>;
@group(0) @binding(4) var captured_material: texture_multisampled_2d<f32>;
@group(0) @binding(5) var captured_emission: texture_multisampled_2d<f32>;
@group(0) @binding(6) var captured_depth: texture_depth_multisampled_2d;
// Every mip of every tile in the batch, as sixteen half floats per texel.
@group(0) @binding(7) var<storage, read_write> pyramids: array<array<vec4u, 2>>;
@group(0) @binding(8) var<storage, read_write> albedo_sheet: array<u32>;
@group(0) @binding(9) var<storage, read_write> normal_sheet: array<u32>;
@group(0) @binding(10) var<storage, read_write> material_sheet: array<u32>;
@group(0) @binding(11) var<storage, read_write> emission_sheet: array<u32>;
// Set once any view shows anything.
@group(0) @binding(12) var<storage, read_write> anything_seen: atomic<u32>;

// A texel is a matrix whose columns are the atlas's four planes, with coverage at [0].w. In a sum of
// texels, the rest is multiplied by coverage. The normal and the material are also multiplied by brightness,
// since they scale the albedo: a bright metal beside a dark paint must not average to a bright paint.

fn brightness(albedo: vec4f) -> f32 {
    // The last term is the specular reflection, which even a black surface has.
    return dot(albedo, vec4(0.2126, 0.7152, 0.0722, 0.04));
}

fn weighted(texel: mat4x4f) -> mat4x4f {
    let albedo = vec4(texel[0].rgb, 1.0);
    let bright = brightness(albedo);
    return mat4x4(albedo, texel[1] * vec4(vec3(bright), 1.0), texel[2] * bright, texel[3]) * texel[0].w;
}

fn mean_of(sum: mat4x4f) -> mat4x4f {
    let per_cover = 1.0 / max(sum[0].w, 1e-20);
    let per_bright = 1.0 / max(brightness(sum[0]), 1e-20);
    return mat4x4(sum[0] * per_cover, sum[1] * vec4(vec3(per_bright), per_cover), sum[2] * per_bright, sum[3] * per_cover);
}

fn pyramid_index(tile: u32, mip: u32, texel: vec2u) -> u32 {
    return tile * batch.mips[batch.last_mip + 1u].x + batch.mips[mip].x + texel.y * (batch.tile_size >> mip) + texel.x;
}

fn pack_columns(a: vec4f, b: vec4f) -> vec4u {
    return vec4(pack2x16float(a.xy), pack2x16float(a.zw), pack2x16float(b.xy), pack2x16float(b.zw));
}

fn unpack_column(words: vec2u) -> vec4f {
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn store_mean(index: u32, sum: mat4x4f, count: f32) {
    let mean = mean_of(sum);
    pyramids[index] = array(pack_columns(vec4(mean[0].rgb, sum[0].w / count), mean[1]), pack_columns(mean[2], mean[3]));
}

fn load_weighted(index: u32) -> mat4x4f {
    let words = pyramids[index];
    return weighted(mat4x4(
        unpack_column(words[0].xy), unpack_column(words[0].zw), unpack_column(words[1].xy), unpack_column(words[1].zw),
    ));
}

@compute @workgroup_size(8, 8)
fn gather_samples(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2(batch.tile_size)) {
        return;
    }
    let corner = (vec2(id.z % batch.grid.x, id.z / batch.grid.x) * batch.tile_size + id.xy) * SUPERSAMPLING;
    let count = SUPERSAMPLING * SUPERSAMPLING * 4u;
    var sum = mat4x4f();
    for (var each = 0u; each < count; each++) {
        // The first pixel's last sample is the nearest to the texel's centre.
        let i = select(each, 3u, batch.unfiltered != 0u);
        let pixel = corner + vec2(i / 4u % SUPERSAMPLING, i / 4u / SUPERSAMPLING);
        let index = i32(i % 4u);
        let depth = textureLoad(captured_depth, pixel, index);
        if depth < 1.0 {
            let normal = textureLoad(captured_normal, pixel, index);
            sum += weighted(mat4x4(
                textureLoad(captured_albedo, pixel, index),
                vec4(normal.xyz, depth),
                textureLoad(captured_material, pixel, index),
                vec4(textureLoad(captured_emission, pixel, index).rgb, normal.w),
            ));
        }
    }
    store_mean(pyramid_index(id.z, 0u, id.xy), sum, f32(count));
}

// One workgroup per tile.
@compute @workgroup_size(256)
fn build_mips(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var mip = 1u; mip <= batch.last_mip; mip++) {
        let side = batch.tile_size >> mip;
        for (var i = lane; i < side * side; i += 256u) {
            let texel = vec2(i % side, i / side);
            var sum = mat4x4f();
            for (var child = 0u; child < 4u; child++) {
                sum += load_weighted(pyramid_index(group.x, mip - 1u, texel * 2u + vec2(child & 1u, child >> 1u)));
            }
            store_mean(pyramid_index(group.x, mip, texel), sum, 4.0);
        }
        storageBarrier();
    }
}

fn is_covered(index: u32) -> bool {
    return (pyramids[index][0].y >> 16u) != 0u;
}

// Dilation: an empty texel takes the values of its nearest covered neighbours, in its own mip or a coarser one.
// Bilinear reads then find no fringe, and parallax finds a depth beyond the outline.
fn dilated(tile: u32, own_level: u32, texel: vec2u) -> mat4x4f {
    var sum = mat4x4f();
    for (var mip = own_level; mip <= batch.last_mip && sum[0].w == 0.0; mip++) {
        let center = vec2i(texel >> vec2(mip - own_level));
        let reach = select(1, 3, mip == batch.last_mip);
        let last = min(center + reach, vec2(i32(batch.tile_size >> mip) - 1));
        for (var y = max(center.y - reach, 0); y <= last.y; y++) {
            for (var x = max(center.x - reach, 0); x <= last.x; x++) {
                let index = pyramid_index(tile, mip, vec2u(vec2(x, y)));
                if is_covered(index) {
                    sum += load_weighted(index);
                }
            }
        }
    }
    return sum;
}

// The atlas is filtered without regard to coverage, so a faint texel would tint its solid neighbours out of
// all proportion. So it moves towards their values by their extra coverage, using the weights with which
// two bilinear reads overlap. Every colour's total is then what it was, and even coverage stays sharp.
fn balanced(tile: u32, mip: u32, texel: vec2u, own: mat4x4f) -> mat4x4f {
    let last = vec2(i32(batch.tile_size >> mip) - 1);
    var sum = mat4x4f();
    for (var i = 0; i < 9; i++) {
        let offset = vec2(i % 3, i / 3) - 1;
        let other = load_weighted(pyramid_index(tile, mip, vec2u(clamp(vec2i(texel) + offset, vec2(0), last))));
        let overlap = select(vec2(1.0), vec2(4.0), offset == vec2(0));
        let excess = max(other[0].w - own[0].w, 0.0) / max(other[0].w, 1e-20);
        sum += (own * min(other[0].w / own[0].w, 1.0) + other * excess) * (overlap.x * overlap.y);
    }
    // Its depth does not change.
    sum[1].w = own[1].w * sum[0].w / own[0].w;
    return sum;
}

// Bilinear filtering blurs by one texel more than a pixel's box filter, and blending views blurs again. So this
// share of the difference from each of four neighbours is added beforehand. The values keep `measure`'s detail near 1: for the
// finest mip, which is magnified and has its materials at half size, and for the others.
const SHARPENING = vec2f(0.5, 0.14);
// Mips with at most this many texels per side are sharp enough, and compress worse if sharpened.
const LARGEST_UNSHARPENED: u32 = 12;

// What sharpening adds to a texel's mean, with the change of coverage at [0].w. What one texel gains its neighbour
// loses, and the amount is clamped to what both can hold, so every total is kept.
fn sharpening(tile: u32, mip: u32, texel: vec2u, own: mat4x4f) -> mat4x4f {
    let side = batch.tile_size >> mip;
    var change = mat4x4f();
    let mean = mean_of(own);
    let amount = select(SHARPENING.y, SHARPENING.x, mip == 0u) * batch.sharpness;
    // The finest mip is drawn with the next one's occlusion.
    let occlusion_amount = select(amount, 0.5 * SHARPENING.x * batch.sharpness, mip == 1u);
    for (var i = 0; i < 4 && side > LARGEST_UNSHARPENED && batch.sharpness > 0.0; i++) {
        let at = vec2i(texel) + select(vec2(i * 2 - 1, 0), vec2(0, i * 2 - 5), i > 1);
        let other = load_weighted(pyramid_index(tile, mip, vec2u(clamp(at, vec2(0), vec2(i32(side) - 1)))));
        let theirs = mean_of(other);
        let least = min(own[0].w, other[0].w);
        let room = 0.25 * min(least, 1.0 - max(own[0].w, other[0].w));
        let color_room = 0.25 * min(mean[0].rgb, theirs[0].rgb);
        let color = clamp(amount * (mean[0].rgb - theirs[0].rgb), -color_room, color_room);
        let overlap = least / own[0].w;
        change[0] += vec4(color * overlap, clamp(amount * (own[0].w - other[0].w), -room, room));
        // Normals are kept from 0 to 1, so a unit normal has length 0.5.
        let turn = amount * (mean[1].xyz - theirs[1].xyz);
        let turn_room = 0.4 * max(0.5 - max(length(mean[1].xyz - 0.5), length(theirs[1].xyz - 0.5)), 0.0);
        change[1] += vec4(turn * (min(turn_room / max(length(turn), 1e-9), 1.0) * overlap), 0.0);
        let open_room = 0.3 * min(min(mean[2].z, theirs[2].z), 1.0 - max(mean[2].z, theirs[2].z));
        change[2].z += clamp(occlusion_amount * (mean[2].z - theirs[2].z), -open_room, open_room) * overlap;
    }
    return change;
}

// One thread for each texel of a tile's pyramid, and one row of workgroups per tile.
@compute @workgroup_size(64)
fn encode_texels(@builtin(global_invocation_id) id: vec3u) {
    var mip = 0u;
    while mip <= batch.last_mip && id.x >= batch.mips[mip + 1u].x {
        mip++;
    }
    if mip > batch.last_mip {
        return;
    }
    let side = batch.tile_size >> mip;
    let texel = vec2(id.x - batch.mips[mip].x) / vec2(1u, side) % side;
    var sum = load_weighted(pyramid_index(id.y, mip, texel));
    var coverage = sum[0].w;
    let tile = batch.first_tile + id.y;
    var change = mat4x4f();
    if coverage == 0.0 {
        sum = dilated(id.y, mip, texel);
    } else {
        change = sharpening(id.y, mip, texel, sum);
        coverage += change[0].w;
        sum = balanced(id.y, mip, texel, sum);
        // Dithered, so that coverage too faint for eight bits is still right on average.
        coverage += (unit_from_bits(hash(id.x + tile * 0x100000u)) - 0.5) * (0.99 / 255.0);
        if mip == batch.last_mip {
            atomicStore(&anything_seen, 1u);
        }
    }
    var mean = mean_of(sum) + change;
    // No mean of normals is longer than 1.
    mean[1] = vec4(0.5 + (mean[1].xyz - 0.5) / max(2.0 * length(mean[1].xyz - 0.5), 1.0), mean[1].w);

    let columns = PAGE_SIZE / batch.tile_size;
    let at = vec2(tile % columns, tile / columns) * side + texel;
    let offset = at.y * batch.mips[mip].w + at.x;
    albedo_sheet[batch.mips[mip].y + offset] = pack4x8unorm(vec4(srgb_from_linear(mean[0].rgb), coverage));
    normal_sheet[batch.mips[mip].y + offset] = pack4x8unorm(mean[1]);
    if mip > 0u {
        material_sheet[batch.mips[mip].z + offset] = pack4x8unorm(mean[2]);
        emission_sheet[batch.mips[mip].z + offset] = pack4x8unorm(vec4(srgb_from_linear(mean[3].rgb), mean[3].w));
    }
}
