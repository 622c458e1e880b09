//! Placing and editing instances. A run of new ids crosses as its two ends.

use super::{Engine, HostTask, json, promise};
use crate::{
    Result,
    engine::Asset,
    world::{CYLINDRICAL, Group, HIDDEN, PINNED, POINTING, SELECTED, Transforms},
};
use glam::DVec3;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// The bits of a group's flags. JavaScript can read these before the wasm has loaded, but only as literals.
#[wasm_bindgen]
pub enum Flag {
    Selected = 2,
    Pinned = 4,
    Pointing = 8,
    Cylindrical = 16,
    Hidden = 32,
}

const _: () = assert!(
    Flag::Selected as u32 == SELECTED
        && Flag::Pinned as u32 == PINNED
        && Flag::Pointing as u32 == POINTING
        && Flag::Cylindrical as u32 == CYLINDRICAL
        && Flag::Hidden as u32 == HIDDEN
);

/// One asset's instances, on their way out of `read` or into `restore`.
#[wasm_bindgen]
pub struct GroupHandle {
    #[wasm_bindgen(readonly)]
    pub asset: u32,
    group: Group,
}

#[wasm_bindgen]
impl GroupHandle {
    #[wasm_bindgen(constructor)]
    pub fn new(
        asset: u32,
        ids: Vec<u32>,
        positions: Vec<f64>,
        rotations: Option<Vec<f32>>,
        scales: Option<Vec<f32>>,
        tints: Option<Vec<f32>>,
        flags: Option<Vec<u8>>,
    ) -> Self {
        let [rotations, scales, tints] = [rotations, scales, tints].map(Option::unwrap_or_default);
        let flags = flags.unwrap_or_default();
        Self { asset, group: Group { asset: 0, ids, positions, rotations, scales, tints, flags } }
    }

    /// Copies the arrays out, and frees this.
    #[wasm_bindgen(
        unchecked_return_type = "[Uint32Array, Float64Array, Float32Array, Float32Array, Float32Array, Uint8Array]"
    )]
    pub fn take(self) -> Vec<JsValue> {
        let Group { ids, positions, rotations, scales, tints, flags, .. } = self.group;
        vec![ids.into(), positions.into(), rotations.into(), scales.into(), tints.into(), flags.into()]
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(unchecked_return_type = "Promise<Uint32Array>")]
    pub fn scatter(&self, assets: &[u32], options: &str, task: HostTask) -> Result<Promise> {
        let (birnam, options) = (self.0.clone(), json::read(options)?);
        let assets: Vec<_> = assets.iter().copied().map(Asset).collect();
        Ok(promise(async move { birnam.scatter(&assets, &options, &task).await.map(|ids| vec![ids.start, ids.end]) }))
    }

    pub fn add(
        &self,
        asset: u32,
        positions: Option<Vec<f64>>,
        rotations: Option<Vec<f32>>,
        scales: Option<Vec<f32>>,
    ) -> Result<Vec<u32>> {
        let ids = self.0.add(Asset(asset), transforms(&positions, &rotations, &scales))?;
        Ok(vec![ids.start, ids.end])
    }

    pub fn update(
        &self,
        ids: &[u32],
        positions: Option<Vec<f64>>,
        rotations: Option<Vec<f32>>,
        scales: Option<Vec<f32>>,
    ) -> Result<()> {
        self.0.update(ids, transforms(&positions, &rotations, &scales))
    }

    pub fn remove(&self, ids: &[u32]) -> Result<()> {
        self.0.remove(ids)
    }

    pub fn clear(&self) -> Result<()> {
        self.0.clear()
    }

    #[wasm_bindgen(js_name = setTint)]
    pub fn set_tint(&self, ids: &[u32], tints: &[f32]) -> Result<()> {
        self.0.set_tint(ids, tints)
    }

    #[wasm_bindgen(js_name = setFlags)]
    pub fn set_flags(&self, ids: &[u32], flags: u32, on: bool) -> Result<()> {
        self.0.set_flags(ids, flags, on)
    }

    #[wasm_bindgen(js_name = replaceAsset)]
    pub fn replace_asset(&self, from: u32, to: u32) -> Result<()> {
        self.0.replace_asset(Asset(from), Asset(to))
    }

    pub fn read(&self, ids: Option<Vec<u32>>) -> Result<Vec<GroupHandle>> {
        let groups = self.0.read(ids.as_deref())?;
        Ok(groups.into_iter().map(|(Asset(asset), group)| GroupHandle { asset, group }).collect())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn restore(&self, groups: Vec<GroupHandle>, task: HostTask) -> Promise {
        let birnam = self.0.clone();
        let groups = groups.into_iter().map(|GroupHandle { asset, group }| (Asset(asset), group)).collect();
        promise(async move { birnam.restore_in_slices(groups, &task).await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn query(&self, x: f64, y: f64, z: f64, radius: f64) -> Result<Vec<u32>> {
        self.0.query(DVec3::new(x, y, z), radius)
    }
}

fn transforms<'a>(
    positions: &'a Option<Vec<f64>>,
    rotations: &'a Option<Vec<f32>>,
    scales: &'a Option<Vec<f32>>,
) -> Transforms<'a> {
    Transforms { positions: positions.as_deref(), rotations: rotations.as_deref(), scales: scales.as_deref() }
}
