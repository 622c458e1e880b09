//! Tests of the scene's CPU side.

mod chunks;
mod editing;
mod growth;
mod placing;
mod random_edits;
mod scatter;
mod sky;
mod support;
mod terrain;
mod tiles;
