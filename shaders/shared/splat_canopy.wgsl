// How much of a splat its neighbours hide.
//
// Sums have no order, but a forest seen at a low angle shows only its treetops. So a splat's colour counts for more the
// higher up its tree it lies, by as much as its chunk's crowding and the view's slope say that the lower parts are hidden.
// The constants were fitted to patches, deep woods and hillsides, mostly against supersampled cards.

import super::accumulator::ACCUMULATOR_WORDS;
import super::looks::Zone;
import super::store::{Chunk, is_derived, CHUNK_SIZE};

// Each opaque layer past the first half of one halves the weight of a tree's middle so many times, up to a limit.
const OPEN_LAYERS: f32 = 0.5;
const MAX_LAYERS: f32 = 4.0;
const HIDING_PER_LAYER: f32 = 1.3;
// A view starts to graze the canopy at the slope in x, and wholly does y octaves below that.
const GRAZING = vec2f(0.1, 3.6);
// It then sees the front of a wood from the side, with this share of that hiding.
const FRONT_HIDING: f32 = 0.2;
// A mean of the trees in a pixel is smoother than the nearest of them alone. So in a closed wood each is made darker or
// brighter at random, by up to the share in x. A picture also gets a ripple of the share in y, whose waves are so many
// radii long. That restores the grain, and leaves the mean as it is.
const GRAIN = vec2f(0.3, 0.4);
const RIPPLE_LENGTH: f32 = 0.8;

struct Canopy {
    // A point that is h metres above the centre has 2^(x h - y) times the weight of the very top.
    height_falloff: vec2f,
    // 1 where a ray down through the wood is sure to meet a tree.
    closed: f32,
    // 1 where only the very tips show.
    tips: f32,
    grain: vec2f,
    // 1 for a tree in the open, which shades itself, and 0 for one that its neighbours shade.
    alone: f32,
}

// For a tree that fills `opacity` of its bounding circle. `slope` is the view's, and `shelter` is as `job_shelter`.
fn canopy_around(chunk: Chunk, radius: f32, half_height: f32, opacity: f32, slope: f32, shelter: f32) -> Canopy {
    // Stored chunks are full, however sparse their instances.
    let members = f32(select(chunk.drawn, CHUNK_SIZE, is_derived(chunk.drawn)));
    // The ground's rise adds to the slope, since hillsides that face the eye fill most of a view.
    let spread = max(chunk.high - chunk.low - 2.01 * abs(chunk.largest_radius), vec3(0.0));
    let over_ground = max(slope + spread.y / (max(spread.x, spread.z) + radius), 1e-3);
    // A ray cannot cross more trees than stand in a row of the chunk.
    let layers = opacity * chunk.crowding * min(1.0 / over_ground, 2.0 * sqrt(members - 1.0));
    let in_wood = clamp(layers - OPEN_LAYERS, 0.0, MAX_LAYERS) * HIDING_PER_LAYER;
    // A shadow has no colour to weigh.
    let grazing = saturate(log2(GRAZING.x / over_ground) / GRAZING.y) * f32(ACCUMULATOR_WORDS > 0u);
    let hiding = in_wood * mix(1.0, FRONT_HIDING, saturate(2.0 * grazing) * (1.0 - shelter));
    // The canopy's top is that of the chunk's tallest, so a short tree's tip is hidden too.
    let top = clamp(2.0 * abs(chunk.largest_radius) / radius - 1.0, 1.0, 2.0);
    let is_hidden = saturate(0.5 * hiding);
    return Canopy(
        hiding * vec2(1.0 / half_height, top), saturate(in_wood), grazing * shelter * is_hidden, GRAIN * is_hidden,
        saturate(1.0 - chunk.crowding * (members - 1.0) / members),
    );
}

fn height_weight(falloff: vec2f, height: f32) -> f32 {
    return exp2(clamp(height * falloff.x - falloff.y, -9.0, 0.0));
}

// The very tips are brighter than the top zone's mean. So the albedo and the occlusion go on past that zone, by this
// share of its difference from the next.
fn with_tips(mean: Zone, zones: array<Zone, 3>, share: f32) -> Zone {
    let past = mean + (zones[0] - zones[1]) * share;
    let albedo = clamp(past[0].rgb, 0.5 * mean[0].rgb, 1.5 * mean[0].rgb);
    return Zone(vec4(albedo, mean[0].a), vec4(mean[1].xyz, saturate(past[1].a)), mean[2], mean[3]);
}
