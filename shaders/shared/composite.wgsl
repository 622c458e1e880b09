// Puts the near field and the far-field cache together, in order of depth.

import package::rules::reprojection::FarTexel;
import super::coverage::{word_selected, word_shadow_offset};
import super::far_field::{far_depth_of, far_texel, far_word_at};
import super::frame::{frame, FARTHEST};
import super::near_field::{NearDepth, clamped_pixel, near_depth_at};

// The ground is in both where they overlap, and there the near field must win.
const FAR_DEPTH_BIAS: f32 = 1.01;

// Whether a pixel of the near field hides all that the cache could show. The cache is then not read.
fn hides_far_field(depth: f32, alpha: f32) -> bool {
    return alpha > 0.999 && depth < 0.4 * frame.split_radius;
}

fn far_behind(point: vec2f, near: NearDepth, near_alpha: f32) -> FarTexel {
    if hides_far_field(near.depth, near_alpha) {
        return FarTexel();
    }
    return far_texel(point);
}

struct Order {
    // What each one's premultiplied values are multiplied by.
    near_weight: f32,
    far_weight: f32,
    // Of the one that shows most.
    depth: f32,
    shadow_offset: u32,
    near_shows_most: bool,
}

fn order_of(near: NearDepth, near_alpha: f32, far: FarTexel, far_alpha: f32) -> Order {
    let word = far_word_at(far, vec2(0));
    let depth = far_depth_of(far, word);
    let far_in_front = near.coverage > 0.0 && FAR_DEPTH_BIAS * depth < near.depth;
    let weights = select(vec2(1.0, 1.0 - near_alpha), vec2(1.0 - far_alpha, 1.0), far_in_front);
    let is_near = near.coverage * weights.x >= far_alpha * weights.y;
    let shown = select(select(FARTHEST, depth, far_alpha > 0.0), near.depth, is_near);
    return Order(weights.x, weights.y, shown, word_shadow_offset(select(word, near.word, is_near)), is_near);
}

// The selected share of a nearby pixel, and the depth of what is selected there.
fn selection_at(pixel: vec2u, far: FarTexel, offset: vec2i) -> vec2f {
    let near = near_depth_at(clamped_pixel(vec2i(pixel) + offset));
    let word = far_word_at(far, offset);
    let shares = vec2(word_selected(near.word), word_selected(word) * (1.0 - near.coverage));
    return vec2(shares.x + shares.y, select(near.depth, far_depth_of(far, word), shares.y > shares.x));
}

// The neighbours that a selection's outline compares.
fn outline_offset(index: i32) -> vec2i {
    return 2 * (vec2(index % 3, index / 3) - 1);
}
