//! The core's suite for stores, run on "this browser". The page has no message for it: a test calls it from
//! inside the worker, so that what passes is the build that ships.

use memferry_core::store::conformance;
use wasm_bindgen::prelude::*;

use crate::storage::Storage;

#[wasm_bindgen(js_name = checkConformance)]
pub async fn check_conformance() -> Result<(), JsError> {
    let storage = Storage::open().await?;
    let _lock = storage.lock().await?;
    Ok(conformance::run(&*storage.messages, "conformance").await?)
}
