// The corners of one triangle that covers the viewport.

fn full_screen_corner(index: u32) -> vec4f {
    return vec4(vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}
