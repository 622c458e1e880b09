// Blends what a pixel sees in depth order, although it arrives only roughly in order.
//
// It keeps the nearest few layers sorted and merges the rest into the last, as in Salvi and Vaidyanathan's
// multi-layer alpha blending. So crowns that grow into each other meet as their meshes do.

import super::frame::FARTHEST;
import super::paint::Paint;

struct Layer {
    // Times alpha.
    paint: Paint,
    alpha: f32,
    depth: f32,
}

// Named members, not an array: an array indexed in a loop leaves the registers on some GPUs.
struct Layers {
    front: Layer,
    middle: Layer,
    back: Layer,
}

fn no_layers() -> Layers {
    let empty = Layer(Paint(), 0.0, FARTHEST);
    return Layers(empty, empty, empty);
}

// The merged layer lies at the mean depth of what shows of the two.
fn layer_over(front: Layer, back: Layer) -> Layer {
    let through = 1.0 - front.alpha;
    let alpha = front.alpha + through * back.alpha;
    let depth = select(front.depth, mix(back.depth, front.depth, front.alpha / alpha), back.alpha > 0.0);
    return Layer(front.paint + back.paint * through, alpha, depth);
}

fn insert_layer(layers: Layers, layer: Layer) -> Layers {
    if layer.depth < layers.front.depth {
        return Layers(layer, layers.front, layer_over(layers.middle, layers.back));
    }
    if layer.depth < layers.middle.depth {
        return Layers(layers.front, layer, layer_over(layers.middle, layers.back));
    }
    // Later cards lie further back, so the two front layers are the safest to merge.
    if layers.back.alpha == 0.0 {
        return Layers(layers.front, layers.middle, layer);
    }
    if layer.depth < layers.back.depth {
        return Layers(layer_over(layers.front, layers.middle), layer, layers.back);
    }
    return Layers(layer_over(layers.front, layers.middle), layers.back, layer);
}

// All the layers as one, at the depth where half of what they hide is hidden.
fn flatten_layers(layers: Layers) -> Layer {
    let two = layer_over(layers.front, layers.middle);
    var all = layer_over(two, layers.back);
    let further = select(layers.back.depth, layers.middle.depth, two.alpha >= 0.5 * all.alpha);
    all.depth = select(further, layers.front.depth, layers.front.alpha >= 0.5 * all.alpha);
    return all;
}

// The depth behind which the layers let less than `least` through.
fn opaque_depth(layers: Layers, least: f32) -> f32 {
    let first = 1.0 - layers.front.alpha;
    let second = first * (1.0 - layers.middle.alpha);
    let third = second * (1.0 - layers.back.alpha);
    return select(select(select(FARTHEST, layers.back.depth, third < least), layers.middle.depth, second < least), layers.front.depth, first < least);
}
