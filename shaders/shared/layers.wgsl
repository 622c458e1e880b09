// Weighs what a pixel sees in depth order, although it arrives only roughly in order.
//
// As in Salvi and Vaidyanathan's multi-layer alpha blending, a few layers keep their own depths, so crowns that grow
// into each other meet as their meshes do. Here those are the two that show most, not the nearest, since they alone
// are traced in full afterwards. All others are merged into a third.

import super::frame::FARTHEST;

// Each vector has the heaviest layer, the next, and the rest.
struct Layers {
    // Their shares of the pixel, once each has hidden what it does of the others.
    weights: vec3f,
    depths: vec3f,
    cards: vec2u,
    // The heaviest layer in the rest.
    third_weight: f32,
}

fn layers_alpha(layers: Layers) -> f32 {
    return dot(layers.weights, vec3(1.0));
}

// 1 for each layer that lies behind a depth.
fn layers_behind(layers: Layers, depth: f32) -> vec3f {
    return vec3f(layers.depths > vec3(depth));
}

// What gets through to a depth.
fn layers_let_through(layers: Layers, depth: f32) -> f32 {
    return saturate(1.0 - dot(layers.weights, 1.0 - layers_behind(layers, depth)));
}

// Dims the layers that lie behind something.
fn hide_layers(layers: Layers, alpha: f32, depth: f32) -> Layers {
    let left = 1.0 - alpha * layers_behind(layers, depth);
    return Layers(layers.weights * left, layers.depths, layers.cards, layers.third_weight * left.z);
}

fn heaviest_layer_first(layers: Layers) -> Layers {
    let swap = layers.weights.y > layers.weights.x;
    return Layers(
        select(layers.weights, layers.weights.yxz, swap), select(layers.depths, layers.depths.yxz, swap),
        select(layers.cards, layers.cards.yx, swap), layers.third_weight,
    );
}

// `weight` is `alpha` times what gets through to it. Afterwards the first two may be either way round.
fn insert_layer(before: Layers, alpha: f32, weight: f32, depth: f32, card: u32) -> Layers {
    var layers = heaviest_layer_first(hide_layers(before, alpha, depth));
    let wins = weight > layers.weights.y;
    let dropped = select(vec2(weight, depth), vec2(layers.weights.y, layers.depths.y), wins);
    layers.weights = vec3(layers.weights.x, max(weight, layers.weights.y), layers.weights.z + dropped.x);
    layers.depths.y = select(layers.depths.y, depth, wins);
    layers.depths.z = mix(layers.depths.z, dropped.y, dropped.x / (layers.weights.z + 1e-20));
    layers.cards.y = select(layers.cards.y, card, wins);
    layers.third_weight = max(layers.third_weight, dropped.x);
    return layers;
}

// The depth behind which the layers let less than `least` through.
fn opaque_depth(layers: Layers, least: f32) -> f32 {
    let depths = select(layers.depths.xxx, layers.depths, layers.weights > vec3(least));
    return select(FARTHEST, max(max(depths.x, depths.y), depths.z), layers_alpha(layers) > 1.0 - least);
}

// The second layer's weight in the pixel's normal and material. It reaches zero before another layer takes
// its place, so nothing jumps.
fn second_share(layers: Layers) -> f32 {
    let leads = max(layers.weights.xy - layers.third_weight, 0.02 * layers.weights.xy);
    return leads.y / max(leads.x + leads.y, 1e-20);
}
