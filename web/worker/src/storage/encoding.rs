//! Stored values as JSON.

use memferry_core::{Error, Result, error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsValue, UnwrapThrowExt};

use super::database::to_bytes;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_into(&mut bytes, value);
    bytes
}

pub fn encode_into(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(bytes, value).expect_throw("stored types have only strings for keys");
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|_| damaged())
}

pub fn decode_all<T: DeserializeOwned>(values: &[JsValue]) -> Result<Vec<T>> {
    values.iter().map(|value| decode(&to_bytes(value))).collect()
}

pub fn damaged() -> Error {
    error!(
        Storage,
        "Some of this browser's data is damaged; export what you can, then clear it and import again.",
        "此浏览器中的部分数据已损坏；请先导出仍可读取的内容，再清空并重新导入。"
    )
}
