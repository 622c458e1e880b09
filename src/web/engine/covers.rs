//! Covers. One crosses as its number, and a set of its cells as words.

use super::{Engine, array, fields::HostPlanting};
use crate::{
    Result,
    engine::Asset,
    scene::{CoverId, Erasure, Spot},
};
use glam::DVec2;
use wasm_bindgen::prelude::*;

/// Without a radius, the place is a cell.
fn spot(place: &[f64], radius: Option<f64>) -> Result<Spot> {
    Ok(match radius {
        Some(radius) => Spot::Sphere { center: array("center", place)?.into(), radius },
        None => Spot::Cell(DVec2::from_array(array("cell", place)?).as_ivec2()),
    })
}

#[wasm_bindgen]
impl Engine {
    pub fn cover(&self, planting: &HostPlanting, reach_m: Option<f64>) -> Result<u32> {
        let assets: Vec<_> = planting.assets().into_iter().map(Asset).collect();
        Ok(self.0.cover(&assets, &planting.options()?, reach_m)?.0)
    }

    #[wasm_bindgen(js_name = disposeCover)]
    pub fn dispose_cover(&self, cover: u32) {
        self.0.dispose_cover(CoverId(cover));
    }

    pub fn erase(&self, cover: u32, place: &[f64], radius: Option<f64>) -> Result<Vec<i32>> {
        Ok(self.0.erase(CoverId(cover), spot(place, radius)?)?.to_words())
    }

    pub fn take(&self, cover: u32, place: &[f64], radius: Option<f64>) -> Result<Vec<u32>> {
        self.0.take(CoverId(cover), spot(place, radius)?).map(|ids| vec![ids.start, ids.end])
    }

    #[wasm_bindgen(js_name = restoreCover)]
    pub fn restore_cover(&self, cover: u32, cells: &[i32]) -> Result<()> {
        self.0.restore_cover(CoverId(cover), &Erasure::from_words(cells)?)
    }

    pub fn erased(&self, cover: u32) -> Result<Vec<i32>> {
        Ok(self.0.erased(CoverId(cover))?.to_words())
    }

    #[wasm_bindgen(js_name = setErased)]
    pub fn set_erased(&self, cover: u32, cells: &[i32]) -> Result<()> {
        self.0.set_erased(CoverId(cover), Erasure::from_words(cells)?)
    }
}
