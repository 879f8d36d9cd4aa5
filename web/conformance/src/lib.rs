//! The core's suite for stores, run on "this browser". It is a module of its own, which a test calls in a worker,
//! so that the page need not carry it.

use memferry_core::stores::conformance;
use memferry_worker::Storage;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = checkConformance)]
pub async fn check_conformance() -> Result<(), JsError> {
    let storage = Storage::open().await?;
    let _lock = storage.lock().await?;
    Ok(conformance::run(&*storage.messages, "conformance").await?)
}
