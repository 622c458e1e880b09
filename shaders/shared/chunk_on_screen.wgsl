// Where a chunk's box lies on the screen.

import super::frame::{clip_row, frame, pixel_from_ndc, world_from_true};
import super::instance::chunks;
import super::store::derived_level;

struct BoxOnScreen {
    // Left, top, right and bottom, in pixels. It may leave the screen.
    rect: vec4f,
    nearest: f32,
    farthest: f32,
}

fn chunk_on_screen(chunk: u32) -> BoxOnScreen {
    let center = world_from_true(chunks[chunk].origin) + 0.5 * (chunks[chunk].low + chunks[chunk].high);
    return box_on_screen(center, 0.5 * (chunks[chunk].high - chunks[chunk].low));
}

fn box_on_screen(center: vec3f, half_size: vec3f) -> BoxOnScreen {
    let depths = dot(center, frame.forward) + vec2(-1.0, 1.0) * dot(half_size, abs(frame.forward));
    let clip = frame.clip_from_world * vec4(center, 1.0);
    let along_w = clip_row(3u).xyz;
    let nearest_w = clip.w - dot(half_size, abs(along_w));
    let ndc = clip.xy / max(clip.w, 1e-20);
    let reach = vec2(dot(half_size, abs(clip_row(0u).xyz - along_w * ndc.x)), dot(half_size, abs(clip_row(1u).xyz - along_w * ndc.y)));
    let pixels = pixel_from_ndc(ndc).xyxy + vec4(-reach, reach) * vec2f(frame.size).xyxy * (0.5 / nearest_w);
    return BoxOnScreen(select(vec4(-1e6, -1e6, 1e6, 1e6), pixels, nearest_w > 0.0), depths.x, depths.y);
}

// The pixels that a chunk's splats can touch. Tents reach one slot past its box.
fn splat_rect(chunk: u32) -> vec4f {
    let rect = chunk_on_screen(chunk).rect;
    let margin = (rect.zw - rect.xy) * select(0.0, 1.0 / 12.0, derived_level(chunks[chunk].drawn) > 0u) + 0.5;
    return rect + vec4(-margin, margin);
}
