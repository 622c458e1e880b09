//! Fields, as `js/core/fields.js` hands them over.

use super::{array, json};
use crate::{
    Error, ErrorCode, Result,
    engine::{Asset, Planted},
    scene::{Field, Fields, Raster, RuleFields, ScatterOptions},
};
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// A function if it has no area, and otherwise a raster or an image.
    pub type HostField;
    #[wasm_bindgen(method, getter)]
    fn name(this: &HostField) -> String;
    #[wasm_bindgen(method, catch)]
    fn at(this: &HostField, x: f64, z: f64) -> std::result::Result<f32, JsValue>;
    #[wasm_bindgen(method, getter)]
    fn area(this: &HostField) -> Option<Vec<f64>>;
    #[wasm_bindgen(method, getter)]
    fn columns(this: &HostField) -> u32;
    #[wasm_bindgen(method, getter)]
    fn values(this: &HostField) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn rgba(this: &HostField) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, getter)]
    fn channel(this: &HostField) -> usize;
    #[wasm_bindgen(method, getter)]
    fn range(this: &HostField) -> Vec<f32>;

    /// The options of a scatter or a cover.
    pub type HostPlanting;
    #[wasm_bindgen(method, getter)]
    pub fn assets(this: &HostPlanting) -> Vec<u32>;
    /// If there is one, `assets` has only the right length until it resolves.
    #[wasm_bindgen(method, getter)]
    fn coming(this: &HostPlanting) -> Option<js_sys::Promise>;
    #[wasm_bindgen(method, getter)]
    fn json(this: &HostPlanting) -> String;
    #[wasm_bindgen(method, getter)]
    fn fields(this: &HostPlanting) -> Vec<HostField>;
    /// Places in `fields`, or -1: of the ground, the mask, and then each rule's mask and size.
    #[wasm_bindgen(method, getter)]
    fn uses(this: &HostPlanting) -> Vec<i32>;
}

impl HostField {
    pub fn raster(&self) -> Result<Raster> {
        let read = || {
            let area = array("area", &self.area().unwrap_or_default())?;
            match self.rgba() {
                Some(rgba) => {
                    Raster::from_image(&rgba, self.columns(), self.channel(), array("range", &self.range())?, area)
                }
                None => Raster::new(self.values(), self.columns(), area),
            }
        };
        read().map_err(|error| Error::new(error.code, format!("In `{}`, {}", self.name(), error.message)))
    }

    pub fn read(self) -> Result<Field> {
        if self.area().is_some() {
            return self.raster().map(Field::Raster);
        }
        let thrown = |message: JsValue| Error::new(ErrorCode::InvalidArgument, message.as_string().unwrap_or_default());
        Ok(Field::Function(Rc::new(move |x, z| self.at(x, z).map_err(thrown))))
    }
}

impl HostPlanting {
    pub fn planted(&self) -> Planted<'static> {
        let listed = |planting: &Self| planting.assets().into_iter().map(Asset).collect();
        let Some(coming) = self.coming() else { return Planted::Ready(listed(self)) };
        let planting: Self = JsValue::from(self).unchecked_into();
        // The caller is given the promise's own reason.
        let failed = |_| Error::new(ErrorCode::Cancelled, "An asset did not come.");
        let come = async move { JsFuture::from(coming).await.map_err(failed).map(|_| listed(&planting)) };
        Planted::Coming(self.assets().len(), Box::pin(come))
    }

    pub fn options(&self) -> Result<ScatterOptions> {
        let options: ScatterOptions = json::read(&self.json())?;
        let fields = self.fields().into_iter().map(HostField::read).collect::<Result<Vec<_>>>()?;
        let mut uses = self.uses().into_iter().map(|place| fields.get(place as usize).cloned());
        let mut next = || uses.next().flatten();
        let (ground, mask) = (next(), next());
        let rules = options.rules.iter().map(|_| RuleFields { mask: next(), size: next() }).collect();
        Ok(ScatterOptions { fields: Fields { ground, mask, rules }, ..options })
    }
}
