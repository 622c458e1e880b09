//! A model on the page's side of the decoding worker.

use super::json;
use crate::{Result, model::Model};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct ModelHandle(pub(super) Rc<Model>);

#[wasm_bindgen]
impl ModelHandle {
    /// From what a worker's job returned.
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: &[u8]) -> Result<Self> {
        Ok(Self(Rc::new(Model::from_bytes(bytes)?)))
    }

    /// From a job that returned the things of a pack.
    pub fn list(bytes: &[u8]) -> Result<Vec<ModelHandle>> {
        Ok(Model::list_from_bytes(bytes)?.into_iter().map(|model| Self(Rc::new(model))).collect())
    }

    pub fn info(&self) -> String {
        let model = &self.0;
        json::write(&(&model.name, &model.nodes, model.triangles(), model.bounds(), &model.warnings))
    }
}
