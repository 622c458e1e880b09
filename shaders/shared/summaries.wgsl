// The far field's LODs above single instances: each chunk's ground, cut into 4 x 4 tiles and into 2 x 2.
//
// A tile about a pixel wide is drawn as one splat. That is its largest instance, moved to the middle of them all,
// counted until it has their area, and recoloured to their mean. So cover and colour are kept whatever is mixed there,
// and the shape and the lighting are those of a real tree from every side.

const FINE_TILES: u32 = 16;
const COARSE_TILES: u32 = 4;

struct Summary {
    // Its centre in the chunk's box, as three bytes. The fourth is the instance's place in the chunk.
    center_place: u32,
    // Half floats: what stands for its tint, and then the count, which is 0 for an empty tile.
    color_count: array<u32, 2>,
}

struct ChunkSummaries {
    // The frame's `summary_stamp` when they were made.
    stamp: u32,
    // The fine ones first.
    tiles: array<Summary, FINE_TILES + COARSE_TILES>,
}
