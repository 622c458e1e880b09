//! Residency for `js/core/residency.js`, which decides when to plan and how many details load at once.

use super::{Backend, Engine, HostTask, json, promise};
use crate::{
    Error, ErrorCode, Result, Task,
    asset::{AssetData, AssetHead, Detail, DetailData, DetailSource, Encoding, Pending, Texels},
    engine::{AssetHost, DetailLoad},
};
use js_sys::{Promise, Uint8Array};
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// A detail is its [`Detail::index`], and comes as [`DetailData::to_bytes`].
    #[wasm_bindgen(typescript_type = "{ isLocal: boolean, read(detail: number): Promise<Uint8Array> }")]
    pub type HostSource;
    #[wasm_bindgen(method, getter, js_name = isLocal)]
    fn js_is_local(this: &HostSource) -> bool;
    #[wasm_bindgen(method, js_name = read)]
    fn js_read(this: &HostSource, detail: usize) -> Promise;

    /// It copies the bytes that it is given before it returns.
    #[wasm_bindgen(
        typescript_type = "{ keep(bytes: Uint8Array<ArrayBuffer>): object, runJob(name: string, bytes: Uint8Array<ArrayBuffer>, astc: boolean): Promise<Uint8Array> }"
    )]
    pub type HostKeeper;
    #[wasm_bindgen(method, js_name = keep)]
    fn js_keep(this: &HostKeeper, bytes: &[u8]) -> HostSource;
    #[wasm_bindgen(method, js_name = runJob)]
    fn js_run_job(this: &HostKeeper, name: &str, bytes: &[u8], astc: bool) -> Promise;

    /// A `BirnamError`.
    type HostError;
    #[wasm_bindgen(method, getter)]
    fn code(this: &HostError) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn message(this: &HostError) -> JsValue;
}

async fn bytes_of(promise: Promise) -> Result<Uint8Array> {
    JsFuture::from(promise).await.map(JsCast::unchecked_into).map_err(|thrown| {
        let error: HostError = thrown.unchecked_into();
        let code = error.code().as_string().and_then(|code| json::read(&format!("\"{code}\"")).ok());
        Error::new(code.unwrap_or(ErrorCode::FetchFailed), error.message().as_string().unwrap_or_default())
    })
}

impl DetailSource for HostSource {
    fn read<'a>(&'a self, detail: Detail, task: &'a dyn Task) -> Pending<'a, DetailData> {
        Box::pin(async move {
            let bytes = bytes_of(self.js_read(detail.index())).await?;
            task.yield_if_due().await?;
            DetailData::from_bytes(detail, &bytes.to_vec())
        })
    }

    fn is_local(&self) -> bool {
        self.js_is_local()
    }
}

impl AssetHost for HostKeeper {
    fn keep(&self, data: DetailData) -> Rc<dyn DetailSource> {
        Rc::new(self.js_keep(&data.to_bytes()))
    }

    fn convert(&self, texels: Rc<Texels>, to: Encoding) -> Pending<'_, Rc<Texels>> {
        let converted = self.js_run_job("convertTexels", &texels.to_bytes(), to == Encoding::Astc);
        Box::pin(async { Texels::from_bytes(&bytes_of(converted).await?.to_vec()).map(Rc::new) })
    }

    #[cfg(feature = "webgl")]
    fn looks_of(&self, data: &AssetData) -> Pending<'_, Vec<crate::webgl::Look>> {
        let looks = self.js_run_job("looksOf", &data.to_bytes(), false);
        Box::pin(async { Ok(bytemuck::pod_collect_to_vec(&bytes_of(looks).await?.to_vec())) })
    }
}

#[wasm_bindgen]
pub struct DetailHandle(DetailLoad<Backend>);

#[wasm_bindgen]
impl DetailHandle {
    #[wasm_bindgen(getter)]
    pub fn asset(&self) -> u32 {
        self.0.asset.0
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<boolean>")]
    pub fn run(self, task: HostTask) -> Promise {
        promise(async move { self.0.run(&task).await })
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = setResidency)]
    pub fn set_residency(&self, max_asset_bytes: Option<f64>, keeper: HostKeeper) -> Result<()> {
        max_asset_bytes.into_iter().try_for_each(|bytes| self.0.set_max_asset_bytes(bytes as u64))?;
        self.0.set_asset_host(Rc::new(keeper))
    }

    /// From `packAsset`, or from the worker's `openAsset`. With a `file`, it is only the asset's head.
    #[wasm_bindgen(js_name = loadAsset, unchecked_return_type = "Promise<number>")]
    pub fn load_asset(
        &self,
        packed: &[u8],
        mesh_bytes: u32,
        file: Option<HostSource>,
        task: HostTask,
    ) -> Result<Promise> {
        let (engine, data) = (self.0.clone(), AssetData::from_bytes(packed)?);
        Ok(promise(async move {
            let asset = match file {
                Some(file) => {
                    engine.load_head(AssetHead { data, mesh_bytes: mesh_bytes.into() }, Rc::new(file), &task).await
                }
                None => engine.load_asset(data, &task).await,
            };
            Ok(asset?.0)
        }))
    }

    /// With `lossless`, it is marked to be saved as it is.
    #[wasm_bindgen(js_name = packAsset, unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn pack_asset(&self, asset: u32, with_mesh: bool, lossless: bool, task: HostTask) -> Promise {
        let engine = self.0.clone();
        promise(async move {
            let mut saved = engine.save(crate::engine::Asset(asset), &task).await?;
            saved.model.take_if(|_| !with_mesh);
            if lossless {
                Rc::make_mut(&mut saved.texels).is_final = true;
            }
            Ok(Uint8Array::from(saved.to_bytes().as_slice()))
        })
    }

    #[wasm_bindgen(js_name = planDetails)]
    pub fn plan_details(&self) -> Result<()> {
        self.0.plan_details()
    }

    #[wasm_bindgen(js_name = nextDetail)]
    pub fn next_detail(&self) -> Result<Option<DetailHandle>> {
        Ok(self.0.next_detail()?.map(DetailHandle))
    }

    #[wasm_bindgen(js_name = retryDetails)]
    pub fn retry_details(&self) -> Result<()> {
        self.0.retry_details()
    }

    #[wasm_bindgen(js_name = showDetails)]
    pub fn show_details(&self) -> Result<()> {
        self.0.show_details()
    }

    pub fn residency(&self) -> Result<String> {
        Ok(json::write(&self.0.residency()?))
    }
}
