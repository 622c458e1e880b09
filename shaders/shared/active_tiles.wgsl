// The list of the screen tiles that hold something. `screen_tiles.wgsl` describes its items.

struct ActiveTiles {
    count: u32,
    items: array<u32>,
}

@group(0) @binding(70) var<storage> active_tiles: ActiveTiles;
