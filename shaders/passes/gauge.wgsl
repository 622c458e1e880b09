// Filters the mesh's and the impostor's pictures to one size, and sums what compares them.
// Every picture is linear and premultiplied. `docs/reference/fidelity.md` has the method.

// The mesh, drawn many times larger, of the frame less an empty border.
@group(0) @binding(0) var zoomed: texture_2d<f32>;
// The impostor at its true size, at one of its shifts.
@group(0) @binding(1) var shifted: texture_2d<f32>;
// `zoomed`, filtered across but not yet down.
@group(0) @binding(2) var<storage, read_write> strips: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> references: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> candidates: array<vec4f>;
// One for each row. `add_rows` leaves the whole picture's in the first.
@group(0) @binding(5) var<storage, read_write> tallies: array<Tally>;
// The square of each one's fine detail, as a mean over its shifts. Averaging the pictures would blur it away.
@group(0) @binding(6) var<storage, read_write> details: array<vec2f>;
// Which of the reference's shifts is being filtered. With 0 there is none.
@group(0) @binding(7) var<uniform> shift: u32;

// The impostor is shifted on a grid of this many steps a pixel.
const SHIFTS: u32 = 4;
// A tiny reference has much more detail on a pixel's centre than on its corner, so it is filtered at so many shifts too.
const REFERENCE_SHIFTS: u32 = 4;
// The pixels on each side of the frame that `zoomed` leaves out.
const BORDER: u32 = 2;

const LUMINANCE = vec3f(0.2126, 0.7152, 0.0722);
const MID_GREY: f32 = 0.18;
// A pixel with less coverage than this counts as background.
const FAINTEST: f32 = 1.0 / 32.0;

struct Tally {
    // The reference's, then the candidate's.
    coverage: vec2f,
    light: vec2f,
    // The lesser of the two coverages, then the greater.
    bounds: vec2f,
    // The Oklab distance, then the pixels that it is summed over.
    difference: vec2f,
    // The square of the fine detail: the reference's, then the candidate's.
    detail: vec2f,
    // The slope of the reference's coverage, which adds up to the length of its outline.
    outline: f32,
}

fn side() -> u32 {
    return textureDimensions(shifted).x;
}

fn inner_side() -> u32 {
    return side() - 2u * BORDER;
}

fn zoom() -> u32 {
    return textureDimensions(zoomed).x / inner_side();
}

// In texels of `zoomed`: a rotated grid.
fn reference_shift() -> vec2i {
    let quarters = (vec2(shift, shift * 2u + shift / 2u) + 2u) % 4u;
    return (vec2i(quarters) - 2) * i32(zoom()) / 4;
}

// The box filter takes two passes, since at the smallest sizes one pixel spans a quarter of a million texels.
@compute @workgroup_size(8, 8)
fn filter_across(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= inner_side() || id.y >= inner_side() * zoom() {
        return;
    }
    var sum = vec4(0.0);
    for (var x = id.x * zoom(); x < (id.x + 1u) * zoom(); x++) {
        let texel = vec2u(vec2i(vec2(x, id.y)) + reference_shift());
        if all(texel < textureDimensions(zoomed)) {
            sum += textureLoad(zoomed, texel, 0);
        }
    }
    strips[id.y * inner_side() + id.x] = sum;
}

@compute @workgroup_size(8, 8)
fn filter_down(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2(inner_side())) {
        return;
    }
    var sum = vec4(0.0);
    for (var y = id.y * zoom(); y < (id.y + 1u) * zoom(); y++) {
        sum += strips[y * inner_side() + id.x];
    }
    references[(id.y + BORDER) * side() + id.x + BORDER] = sum / f32(zoom() * zoom());
}

// A pixel's lightness less the mean of its 3 × 3, squared: of the reference, or of the impostor at this shift.
fn detail_at(pixel: vec2i, of_reference: bool) -> f32 {
    var detail = 0.0;
    for (var tap = 0; tap < 9; tap++) {
        let index = index_of(pixel + vec2(tap % 3, tap / 3) - 1);
        let color = select(textureLoad(shifted, vec2(index % side(), index / side()), 0), references[index], of_reference);
        detail += oklab_over_grey(color).x * (f32(tap == 4) - 1.0 / 9.0);
    }
    return detail * detail;
}

@compute @workgroup_size(8, 8)
fn add_reference_detail(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2(side())) {
        details[id.y * side() + id.x].x += detail_at(vec2i(id.xy), true) / f32(REFERENCE_SHIFTS);
    }
}

@compute @workgroup_size(8, 8)
fn add_shift(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2(side())) {
        candidates[id.y * side() + id.x] += textureLoad(shifted, id.xy, 0) / f32(SHIFTS * SHIFTS);
        details[id.y * side() + id.x].y += detail_at(vec2i(id.xy), false) / f32(SHIFTS * SHIFTS);
    }
}

fn index_of(pixel: vec2i) -> u32 {
    let inside = vec2u(clamp(pixel, vec2(0), vec2(i32(side()) - 1)));
    return inside.y * side() + inside.x;
}

// Björn Ottosson's Oklab, of a pixel as a screen shows it over mid grey.
fn oklab_over_grey(pixel: vec4f) -> vec3f {
    let cones = saturate(pixel.rgb + MID_GREY * (1.0 - pixel.a)) * mat3x3(
        0.41222147, 0.53633254, 0.05144599,
        0.21190350, 0.68069955, 0.10739696,
        0.08830246, 0.28171884, 0.62997870,
    );
    return pow(max(cones, vec3(1e-9)), vec3(1.0 / 3.0)) * mat3x3(
        0.21045426, 0.79361779, -0.00407205,
        1.97799850, -2.42859221, 0.45059371,
        0.02590404, 0.78277177, -0.80867577,
    );
}

// Both pictures are first blurred by a 3×3 binomial, since the eye resolves no single pixel.
fn perceived_difference(pixel: vec2i) -> vec2f {
    var reference = vec4(0.0);
    var candidate = vec4(0.0);
    for (var tap = 0; tap < 9; tap++) {
        let offset = vec2(tap % 3, tap / 3) - 1;
        let weight = f32((2 - abs(offset.x)) * (2 - abs(offset.y))) / 16.0;
        reference += references[index_of(pixel + offset)] * weight;
        candidate += candidates[index_of(pixel + offset)] * weight;
    }
    let shows = max(reference.a, candidate.a) >= FAINTEST;
    return vec2(distance(oklab_over_grey(reference), oklab_over_grey(candidate)), 1.0) * f32(shows);
}

fn add_tallies(a: Tally, b: Tally) -> Tally {
    return Tally(
        a.coverage + b.coverage, a.light + b.light, a.bounds + b.bounds, a.difference + b.difference, a.detail + b.detail,
        a.outline + b.outline,
    );
}

@compute @workgroup_size(16)
fn tally_rows(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= side() {
        return;
    }
    var row = Tally();
    for (var x = 0u; x < side(); x++) {
        let pixel = vec2i(vec2(x, id.x));
        let reference = references[index_of(pixel)];
        let candidate = candidates[index_of(pixel)];
        let beside = vec2(references[index_of(pixel + vec2(1, 0))].a, references[index_of(pixel + vec2(0, 1))].a);
        row = add_tallies(row, Tally(
            vec2(reference.a, candidate.a),
            vec2(dot(reference.rgb, LUMINANCE), dot(candidate.rgb, LUMINANCE)),
            vec2(min(reference.a, candidate.a), max(reference.a, candidate.a)),
            perceived_difference(pixel),
            details[index_of(pixel)],
            length(beside - reference.a),
        ));
    }
    tallies[id.x] = row;
}

@compute @workgroup_size(1)
fn add_rows() {
    var whole = Tally();
    for (var y = 0u; y < side(); y++) {
        whole = add_tallies(whole, tallies[y]);
    }
    tallies[0] = whole;
}
