// Adding into the cells' sums. `splat_cells.wgsl` says what they are.
//
// Scattered atomics on a buffer are most of what a splat costs, and a chunk's splats overlap several times. So a
// workgroup that draws a whole chunk sums them in a window of its own memory, and adds each cell to the buffer once,
// in rows. The sums are whole numbers, so the result is the same.

import super::accumulator::{Accumulator, accumulator_row, ACCUMULATOR_WORDS};
import super::band::clamped_to_band;
import super::splat_cells::{cell_word, BRIGHTEST_SPLAT, HAS_ROWS, KEEPS_NEAREST, ROWS_WORD, SPLAT_ONE, THICKEST_CELL};
import super::store::CHUNK_SIZE;

@group(0) @binding(28) var<storage, read_write> splat_sums: array<atomic<u32>>;

const CELL_WORDS: u32 = ROWS_WORD + u32(HAS_ROWS);
// A surface has too many words: its window would hold too few cells to pay.
const HAS_WINDOW: bool = ACCUMULATOR_WORDS <= 3u;
// A larger one takes in more cells, but leaves room for too few workgroups at once.
const WINDOW_WORDS: u32 = select(CELL_WORDS, 2048u, HAS_WINDOW);
const WINDOW_CELLS: u32 = WINDOW_WORDS / CELL_WORDS;

alias CellWords = array<u32, CELL_WORDS>;

var<workgroup> window_sums: array<atomic<u32>, WINDOW_WORDS>;
// Its first cell and its size. Cells outside it go straight to the buffer.
var<private> window: vec4u;

// As much of a rectangle of cells as there is room for, about its middle.
fn window_over(rect: vec4f) -> vec4u {
    let ends = vec4f(clamped_to_band(vec4(floor(rect.xy), ceil(rect.zw))));
    let whole = max(ends.zw - ends.xy, vec2(1.0));
    let width = clamp(floor(whole.x * sqrt(f32(WINDOW_CELLS) / (whole.x * whole.y))), 1.0, min(whole.x, f32(WINDOW_CELLS)));
    let size = vec2(u32(width), min(u32(whole.y), WINDOW_CELLS / u32(width)));
    return vec4(vec2u(ends.xy) + (vec2u(whole) - size) / 2u, size);
}

fn cell_words(thickness: u32, weight: f32, depth: f32, value: Accumulator, rows: u32, rounding: f32) -> CellWords {
    var words = CellWords();
    words[CELL_WORDS - 1u] = rows;
    words[0] = thickness;
    words[1] = u32(weight);
    words[2] = u32(depth + rounding);
    for (var word = 0u; word < ACCUMULATOR_WORDS; word++) {
        words[3u + word] = u32(clamp(accumulator_row(value, word / 4u)[word % 4u], 0.0, BRIGHTEST_SPLAT) * weight + rounding);
    }
    return words;
}

fn clear_cell(cell: vec2u) {
    for (var word = 0u; word < CELL_WORDS; word++) {
        atomicStore(&splat_sums[cell_word(cell, word)], 0u);
    }
}

// False if the cell is too thick to take any more. Reading the atomic back doubles a cell's cost, so only piled jobs do.
fn thicken_cell(cell: vec2u, thickness: u32, piled: bool) -> bool {
    if !piled {
        atomicAdd(&splat_sums[cell_word(cell, 0u)], thickness);
        return true;
    }
    let has_room = atomicAdd(&splat_sums[cell_word(cell, 0u)], thickness) <= u32(THICKEST_CELL * SPLAT_ONE);
    if !has_room {
        atomicSub(&splat_sums[cell_word(cell, 0u)], thickness);
    }
    return has_room;
}

fn add_to_buffer(cell: vec2u, words: CellWords, piled: bool) {
    if thicken_cell(cell, words[0], piled) {
        for (var word = 1u; word < CELL_WORDS; word++) {
            if KEEPS_NEAREST && word == 2u {
                atomicMax(&splat_sums[cell_word(cell, word)], words[word]);
            } else if word == ROWS_WORD {
                if words[word] != 0u {
                    atomicOr(&splat_sums[cell_word(cell, word)], words[word]);
                }
            // Most surfaces have no metal and no emission.
            } else if ACCUMULATOR_WORDS <= 3u || words[word] > 0u {
                atomicAdd(&splat_sums[cell_word(cell, word)], words[word]);
            }
        }
    }
}

fn add_words(cell: vec2u, words: CellWords, piled: bool) {
    let within = cell - window.xy;
    if !HAS_WINDOW || any(within >= window.zw) {
        add_to_buffer(cell, words, piled);
        return;
    }
    let place = within.y * window.z + within.x;
    for (var word = 0u; word < CELL_WORDS; word++) {
        if KEEPS_NEAREST && word == 2u {
            atomicMax(&window_sums[word * WINDOW_CELLS + place], words[word]);
        } else if word == ROWS_WORD {
            if words[word] != 0u {
                atomicOr(&window_sums[word * WINDOW_CELLS + place], words[word]);
            }
        } else {
            atomicAdd(&window_sums[word * WINDOW_CELLS + place], words[word]);
        }
    }
}

// Moves the window's sums to the buffer. Every lane must call it.
fn empty_window(lane: u32, piled: bool) {
    workgroupBarrier();
    for (var place = lane; place < window.z * window.w; place += CHUNK_SIZE) {
        if atomicLoad(&window_sums[place]) > 0u {
            var words = CellWords();
            for (var word = 0u; word < CELL_WORDS; word++) {
                words[word] = atomicLoad(&window_sums[word * WINDOW_CELLS + place]);
                atomicStore(&window_sums[word * WINDOW_CELLS + place], 0u);
            }
            let row = u32((f32(place) + 0.5) / f32(window.z));
            add_to_buffer(window.xy + vec2(place - row * window.z, row), words, piled);
        }
    }
    workgroupBarrier();
}
