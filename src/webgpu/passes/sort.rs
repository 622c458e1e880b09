//! Sorts the cards from front to back, and finds the outlines of the large ones.

use super::{MAX_BINDING_WORDS, Pass, tile_count};
use crate::{
    scene::CHUNK_SIZE,
    webgpu::{
        device::shaders::{
            outline, slot,
            sort::{self, MACRO_TILE_PIXELS, TILE_PIXELS},
            trace_view::CARD_BITS,
        },
        render::graph::{Graph, dispatch},
    },
};

/// The size of the card masks that `lists.wgsl` describes.
fn mask_words(size: [u32; 2], cards: u32) -> u64 {
    let lines = size[0].div_ceil(TILE_PIXELS) + size[1].div_ceil(TILE_PIXELS);
    let [bottom, middle, top] = [1, 2, 3].map(|level| u64::from(cards.div_ceil(32_u32.pow(level))));
    (top + middle) * u64::from(tile_count(size, MACRO_TILE_PIXELS)) + bottom * u64::from(lines)
}

impl Pass {
    /// One card for every 16 pixels of the view. Any more are too small or too hidden to be worth more than splats.
    pub fn card_capacity(&self) -> u32 {
        let [width, height] = self.frame.size;
        let wanted = (width * height / 16).clamp(1 << 14, 1 << CARD_BITS).min(self.frame.scene.chunks * CHUNK_SIZE);
        let fits = |&cards: &u32| mask_words(self.max_size, cards) <= MAX_BINDING_WORDS;
        (0..).map(|halvings| wanted >> halvings).find(fits).unwrap_or(0)
    }
}

pub fn add(graph: &mut Graph, pass: &Pass) {
    let cards = pass.card_capacity();
    graph.buffer(slot::BUCKETED_ENTRIES, cards);
    graph.buffer(slot::OUTLINES, cards);
    graph.buffer(slot::CARD_MASKS, mask_words(pass.max_size, cards) as u32);
    if !pass.frame.impostors {
        return;
    }
    let groups = pass.groups(cards.div_ceil(64), 2048);
    graph.compute(
        "sort",
        [
            dispatch(&sort::COUNT_CARDS, groups),
            dispatch(&sort::SCAN_BUCKETS, 1),
            dispatch(&sort::BUCKET_CARDS, groups),
            dispatch(&sort::MARK_CARDS, groups),
            dispatch(&outline::OUTLINE_CARDS, pass.groups(cards, 2048)),
        ],
    );
}
