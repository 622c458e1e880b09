// The constants of planting, which the CPU and the GPU must agree on. Changing one moves the trees of every seed.
//
// This file is both WGSL and Rust: `src/scene/mod.rs` includes it. Keep to scalar constants with explicit types.

// The GPU weighs every kind of a cover for every cell.
const MAX_KINDS: u32 = 64;
const YAW_STEPS: u32 = 1024;

// On a warped grid, each row slides along x at random, and all rows follow a triangle wave along z. That hides the
// lanes in both directions. The wave shortens a distance by under 10%, so with this jitter, in cells, neighbours stay
// 0.3 cells apart.
const WARPED_JITTER: f32 = 0.333;
// The wave repeats this many times in this many cells, and rises one cell in `WAVE_RUN`.
const WAVES_PER_PERIOD: u32 = 10;
const WAVE_PERIOD_CELLS: u32 = 173;
const WAVE_RUN: u32 = 5;

// Noise is sampled on a lattice of nodes this many cells apart. It is a power of two.
const NODE_CELLS: i32 = 4;
// Fractal noise: each octave is shifted by this much, and rotates the seed by this many bits.
const OCTAVE_SHIFT: f32 = 0.37;
const OCTAVE_SEED_BITS: u32 = 13;
const FIRST_AMPLITUDE: f32 = 0.8;

// Each layer of noise has a salt for its seed, and a frequency in tenths.
const CLEARING_SALT: u32 = 1;
const CLEARING_TENTHS: i32 = 10;
const CLEARING_OCTAVES: u32 = 3;
// The noise values over which a clearing turns into woodland.
const WOOD_EDGE_START: f32 = -0.04;
const WOOD_EDGE_END: f32 = 0.24;

const TREE_LINE_SALT: u32 = 2;
const TREE_LINE_TENTHS: i32 = 25;
// The mean distance by which an altitude limit moves inwards, in widths of its soft edge.
const TREE_LINE_INSET: f32 = 0.4;
// Instances shrink over this many widths of that edge below the upper limit.
const SHRINK_EDGES: f32 = 3.0;

const STAND_TENTHS: i32 = 8;
const STAND_OCTAVES: u32 = 2;
// A kind's weight is multiplied by exp(this * patchiness * noise).
const STAND_CONTRAST: f32 = 7.0;

// How much brightness and dryness vary between instances, and between stands.
const BRIGHTNESS_SALT: u32 = 3;
const BRIGHTNESS_TENTHS: i32 = 17;
const INSTANCE_BRIGHTNESS: f32 = 0.35;
const STAND_BRIGHTNESS: f32 = 0.3;
const DRYNESS_SALT: u32 = 4;
const DRYNESS_TENTHS: i32 = 11;
const INSTANCE_DRYNESS: f32 = 0.6;
const STAND_DRYNESS: f32 = 0.7;
// How dryness changes each channel: towards yellow, and away from blue-green.
const DRY_RED: f32 = 0.4;
const DRY_GREEN: f32 = 0.08;
const DRY_BLUE: f32 = -0.3;
