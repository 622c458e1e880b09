//! Tests of the scene's CPU side.

mod chunks;
mod editing;
mod growth;
mod journal;
mod placing;
mod random_edits;
mod real_data;
mod scatter;
mod seeds;
mod sky;
mod support;
mod terrain;
mod tiles;
