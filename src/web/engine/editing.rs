//! Placing and editing instances. A run of new ids crosses as its two ends.

use super::{Engine, HostTask, array, fields::HostPlanting, json, promise};
use crate::{
    Result,
    engine::{Asset, ColorPart},
    scene::{CYLINDRICAL, Group, HIDDEN, LEAVES_ONLY, PINNED, POINTING, Placements, SELECTED, Transforms},
};
use glam::DVec3;
use js_sys::Promise;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

/// The bits of a group's flags. JavaScript can read these before the wasm has loaded, but only as literals.
#[wasm_bindgen]
pub enum Flag {
    Selected = 2,
    Pinned = 4,
    Pointing = 8,
    Cylindrical = 16,
    Hidden = 32,
    LeavesOnly = 128,
}

const _: () = assert!(
    Flag::Selected as u32 == SELECTED
        && Flag::Pinned as u32 == PINNED
        && Flag::Pointing as u32 == POINTING
        && Flag::Cylindrical as u32 == CYLINDRICAL
        && Flag::Hidden as u32 == HIDDEN
        && Flag::LeavesOnly as u32 == LEAVES_ONLY
);

#[derive(Default, serde::Deserialize, Tsify)]
#[serde(deny_unknown_fields, default)]
struct ColorOptions {
    /// From 0, which removes the colour, to the default of 1.
    mix: Option<f32>,
    /// `'leaves'` colours the foliage, and not the wood.
    part: ColorPart,
}

/// Flags that are left out stay as they are.
#[derive(Default, serde::Deserialize, Tsify)]
#[serde(deny_unknown_fields, default)]
struct Flags {
    /// Outlined.
    selected: Option<bool>,
    /// Drawn as its mesh at any distance.
    pinned: Option<bool>,
    /// A billboard points at the camera's position.
    pointing: Option<bool>,
    /// A billboard turns only about its up axis.
    cylindrical: Option<bool>,
    hidden: Option<bool>,
}

#[wasm_bindgen]
extern "C" {
    /// One asset's instances, on their way into `restore`.
    pub type HostGroup;
    #[wasm_bindgen(method, getter)]
    fn asset(this: &HostGroup) -> u32;
    #[wasm_bindgen(method, getter)]
    fn ids(this: &HostGroup) -> Vec<u32>;
    #[wasm_bindgen(method, getter)]
    fn positions(this: &HostGroup) -> Vec<f64>;
    #[wasm_bindgen(method, indexing_getter)]
    fn numbers(this: &HostGroup, name: &str) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn flags(this: &HostGroup) -> Option<Vec<u32>>;
}

impl HostGroup {
    pub fn read(&self) -> (Asset, Group) {
        let [rotations, scales, tints, colors] =
            ["rotations", "scales", "tints", "colors"].map(|it| self.numbers(it).unwrap_or_default());
        // Past a byte, all its bits are set, which the engine refuses.
        let flags = self.flags().unwrap_or_default().into_iter().map(|bits| bits.min(255) as u8).collect();
        let (ids, positions) = (self.ids(), self.positions());
        (Asset(self.asset()), Group { asset: 0, ids, positions, rotations, scales, tints, colors, flags })
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(unchecked_return_type = "Promise<Uint32Array>")]
    pub fn scatter(&self, planting: HostPlanting, task: HostTask) -> Promise {
        let engine = self.0.clone();
        promise(async move {
            let options = planting.read(&engine, &task).await?.options(&engine)?;
            engine.scatter_assets(planting.planted(), &options, &task).await.map(|ids| vec![ids.start, ids.end])
        })
    }

    pub fn add(
        &self,
        asset: u32,
        positions: Option<Vec<f64>>,
        rotations: Option<Vec<f32>>,
        scales: Option<Vec<f32>>,
        yaws: Option<Vec<f32>>,
        tints: Option<Vec<f32>>,
    ) -> Result<Vec<u32>> {
        let transforms = transforms(&positions, &rotations, &scales);
        let ids =
            self.0.add(Asset(asset), Placements { transforms, yaws: yaws.as_deref(), tints: tints.as_deref() })?;
        Ok(vec![ids.start, ids.end])
    }

    pub fn update(
        &self,
        ids: &[u32],
        positions: Option<Vec<f64>>,
        rotations: Option<Vec<f32>>,
        scales: Option<Vec<f32>>,
        yaws: Option<Vec<f32>>,
    ) -> Result<()> {
        let transforms = transforms(&positions, &rotations, &scales);
        self.0.update(ids, Placements { transforms, yaws: yaws.as_deref(), tints: None })
    }

    pub fn has(&self, ids: &[u32]) -> Result<Vec<u8>> {
        self.0.instances(|instances| ids.iter().map(|&id| instances.is_live(id).into()).collect())
    }

    #[wasm_bindgen(js_name = cellsOf)]
    pub fn cells_of(&self, ids: &[u32]) -> Result<Vec<i32>> {
        Ok(self.0.cells_of(ids)?.to_words())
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

    #[wasm_bindgen(js_name = setColor)]
    pub fn set_color(&self, ids: &[u32], colors: &[f32], options: &str) -> Result<()> {
        let ColorOptions { mix, part } = json::read(options)?;
        self.0.set_part_color(ids, colors, mix.unwrap_or(1.0), part)
    }

    #[wasm_bindgen(js_name = setFlags)]
    pub fn set_flags(&self, ids: &[u32], flags: &str) -> Result<()> {
        let Flags { selected, pinned, pointing, cylindrical, hidden } = json::read(flags)?;
        let given = [
            (selected, SELECTED),
            (pinned, PINNED),
            (pointing, POINTING),
            (cylindrical, CYLINDRICAL),
            (hidden, HIDDEN),
        ];
        let [on, off] = [true, false].map(|on| given.iter().filter(|it| it.0 == Some(on)).map(|it| it.1).sum());
        if on != 0 || off == 0 {
            self.0.set_flags(ids, on, true)?;
        }
        if off == 0 { Ok(()) } else { self.0.set_flags(ids, off, false) }
    }

    #[wasm_bindgen(js_name = replaceAsset)]
    pub fn replace_asset(&self, from: u32, to: u32) -> Result<()> {
        self.0.replace_asset(Asset(from), Asset(to))
    }

    #[wasm_bindgen(
        unchecked_return_type = "[number, Uint32Array, Float64Array, Float32Array, Float32Array, Float32Array, Uint8Array, Float32Array][]"
    )]
    pub fn read(&self, ids: Option<Vec<u32>>) -> Result<Vec<JsValue>> {
        let arrays =
            |(Asset(asset), Group { ids, positions, rotations, scales, tints, colors, flags, .. })| -> JsValue {
                vec![
                    JsValue::from(asset),
                    ids.into(),
                    positions.into(),
                    rotations.into(),
                    scales.into(),
                    tints.into(),
                    flags.into(),
                    colors.into(),
                ]
                .into()
            };
        Ok(self.0.read(ids.as_deref())?.into_iter().map(arrays).collect())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn restore(&self, groups: Vec<HostGroup>, task: HostTask) -> Promise {
        let (birnam, groups) = (self.0.clone(), groups.iter().map(HostGroup::read).collect());
        promise(async move { birnam.restore_in_slices(groups, &task).await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn query(&self, center: &[f64], radius: f64) -> Result<Vec<u32>> {
        self.0.query(DVec3::from_array(array("center", center)?), radius)
    }
}

fn transforms<'a>(
    positions: &'a Option<Vec<f64>>,
    rotations: &'a Option<Vec<f32>>,
    scales: &'a Option<Vec<f32>>,
) -> Transforms<'a> {
    Transforms { positions: positions.as_deref(), rotations: rotations.as_deref(), scales: scales.as_deref() }
}
