//! Fields, as `js/core/fields.js` hands them over.

use super::{Backend, Engine, array, json};
use crate::{
    Error, ErrorCode, Result, Task,
    engine::{self, Asset, Planted},
    scene::{
        Area, CellSet, Field, Fields, Instances, MAX_SCATTER_POINTS, Raster, RasterBuilder, RuleFields, ScatterOptions,
        Terrain,
    },
};
use js_sys::Promise;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// A raster of up to this many samples is read without a pause, in about 20 ms.
const SAMPLES_PER_SLICE: usize = 1025 * 1025;

#[wasm_bindgen]
extern "C" {
    /// A function if it has no area, and otherwise a raster.
    pub type HostField;
    #[wasm_bindgen(method, getter)]
    fn name(this: &HostField) -> String;
    #[wasm_bindgen(method, catch)]
    fn at(this: &HostField, x: f64, z: f64) -> std::result::Result<f32, JsValue>;
    /// If the worker is making its values. It resolves to nothing, or to an [`Error`] as JSON.
    #[wasm_bindgen(method, getter)]
    fn ready(this: &HostField) -> Option<Promise>;
    #[wasm_bindgen(method, getter)]
    fn area(this: &HostField) -> Option<Vec<f64>>;
    #[wasm_bindgen(method, getter)]
    fn columns(this: &HostField) -> u32;
    #[wasm_bindgen(method, getter)]
    fn values(this: &HostField) -> HostValues;
    /// A `SampleFormat`, as JSON.
    #[wasm_bindgen(method, getter)]
    fn format(this: &HostField) -> String;
    #[wasm_bindgen(method, getter, js_name = isImage)]
    fn is_image(this: &HostField) -> bool;

    type HostValues;
    #[wasm_bindgen(method, getter)]
    fn length(this: &HostValues) -> usize;
    #[wasm_bindgen(method)]
    fn subarray(this: &HostValues, start: usize, end: usize) -> Vec<f32>;

    /// A rectangle if it has no rings.
    pub type HostArea;
    #[wasm_bindgen(method, getter)]
    fn points(this: &HostArea) -> Vec<f64>;
    /// How many points the outline has, and then each hole.
    #[wasm_bindgen(method, getter)]
    fn rings(this: &HostArea) -> Option<Vec<u32>>;

    /// The options of a scatter or a cover.
    pub type HostPlanting;
    #[wasm_bindgen(method, getter)]
    pub fn assets(this: &HostPlanting) -> Vec<u32>;
    /// If there is one, `assets` has only the right length until it resolves.
    #[wasm_bindgen(method, getter)]
    fn coming(this: &HostPlanting) -> Option<Promise>;
    #[wasm_bindgen(method, getter)]
    fn json(this: &HostPlanting) -> String;
    #[wasm_bindgen(method, getter)]
    fn area(this: &HostPlanting) -> Option<HostArea>;
    #[wasm_bindgen(method, getter)]
    fn erased(this: &HostPlanting) -> Vec<i32>;
    #[wasm_bindgen(method, getter)]
    fn fields(this: &HostPlanting) -> Vec<HostField>;
    /// Indices into `fields`, or -1: of the ground, the mask, and then each rule's mask and size.
    #[wasm_bindgen(method, getter)]
    fn uses(this: &HostPlanting) -> Vec<i32>;
}

fn in_field(name: &str, error: Error) -> Error {
    Error::new(error.code, format!("In `{name}`, {}", error.message))
}

/// JavaScript asks these before it copies anything.
#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = checkRaster)]
    pub fn check_raster(&self, name: &str, samples: usize, columns: u32) -> Result<()> {
        RasterBuilder::check_size(samples, columns).map(drop).map_err(|error| in_field(name, error))
    }

    #[wasm_bindgen(js_name = checkHeights)]
    pub fn check_heights(&self, samples: usize) -> Result<()> {
        Terrain::check_side(samples.isqrt() as u32)
    }

    #[wasm_bindgen(js_name = checkInstances)]
    pub fn check_instances(&self, count: f64) -> Result<()> {
        Instances::check_total(0, count as usize)
    }

    #[wasm_bindgen(js_name = checkPolygon)]
    pub fn check_polygon(&self, points: usize) -> Result<()> {
        Area::check_points(points, MAX_SCATTER_POINTS)
    }

    #[wasm_bindgen(js_name = checkCells)]
    pub fn check_cells(&self, words: usize) -> Result<()> {
        Instances::check_squares(words / 4)
    }
}

impl HostArea {
    pub fn read(&self) -> Result<Area> {
        let numbers = self.points();
        let Some(lengths) = self.rings() else { return array("area", &numbers).map(Area::Rectangle) };
        let mut points = numbers.as_chunks().0.iter().copied();
        let mut rings = lengths.into_iter().map(|length| points.by_ref().take(length as usize).collect());
        Ok(Area::Polygon { outline: rings.next().unwrap_or_default(), holes: rings.collect() })
    }
}

impl HostField {
    pub async fn raster(&self, task: &dyn Task) -> Result<Raster> {
        self.read_raster(task).await.map_err(|error| in_field(&self.name(), error))
    }

    async fn read_raster(&self, task: &dyn Task) -> Result<Raster> {
        if let Some(ready) = self.ready() {
            let failure = JsFuture::from(ready).await.ok().and_then(|text| text.as_string());
            task.check()?;
            failure.map_or(Ok(()), |text| Err(json::read::<Error>(&text)?))?;
        }
        let (values, columns, area) = (self.values(), self.columns(), array("area", &self.area().unwrap_or_default())?);
        let mut builder = RasterBuilder::new(values.length(), columns, area, json::read(&self.format())?)?;
        if self.is_image() {
            builder = builder.of_pixels();
        }
        let slice = SAMPLES_PER_SLICE.next_multiple_of(columns as usize);
        for start in (0..values.length()).step_by(slice) {
            if start > 0 {
                task.checkpoint().await?;
            }
            builder.push(&values.subarray(start, start + slice))?;
        }
        Ok(builder.finish())
    }

    pub async fn read(self, task: &dyn Task) -> Result<Field> {
        if self.area().is_some() {
            return self.raster(task).await.map(Field::Raster);
        }
        let thrown = |message: JsValue| Error::new(ErrorCode::InvalidArgument, message.as_string().unwrap_or_default());
        Ok(Field::Function(Rc::new(move |x, z| self.at(x, z).map_err(thrown))))
    }
}

/// The options of a scatter or a cover with their fields read, and the terrain as it was when the call was made.
#[wasm_bindgen]
pub struct Planting {
    options: ScatterOptions,
    terrain: Option<Terrain>,
}

impl Planting {
    /// The options, with a ground of their own if the terrain has changed since the call.
    pub(super) fn options(self, engine: &engine::Engine<Backend>) -> Result<ScatterOptions> {
        let Self { mut options, terrain } = self;
        if options.fields.ground.is_none() && (terrain.is_some() || engine.terrain()?.is_some()) {
            options.fields.ground = Some(terrain.map_or_else(|| Terrain::flat(0.0), Ok)?.raster().clone().into());
        }
        Ok(options)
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

    pub(super) async fn read(&self, engine: &engine::Engine<Backend>, task: &dyn Task) -> Result<Planting> {
        let (terrain, options) = (engine.terrain()?, json::read::<ScatterOptions>(&self.json())?);
        let area = self.area().as_ref().map(HostArea::read).transpose()?;
        let (erased, mut fields) = (CellSet::from_words(&self.erased())?, Vec::new());
        for field in self.fields() {
            task.yield_if_due().await?;
            fields.push(field.read(task).await?);
        }
        let mut uses = self.uses().into_iter().map(|index| fields.get(index as usize).cloned());
        let mut next = || uses.next().flatten();
        let (ground, mask) = (next(), next());
        let rules = options.rules.iter().map(|_| RuleFields { mask: next(), size: next() }).collect();
        Ok(Planting {
            options: ScatterOptions { fields: Fields { ground, mask, rules }, area, erased, ..options },
            terrain,
        })
    }
}
