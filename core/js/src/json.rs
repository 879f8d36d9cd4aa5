//! JSON in and out.

use memferry_core::{Error, Result, error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

/// Unknown fields are refused, so a misspelt `dry_run` is not a real run.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(refusal)
}

fn refusal(cause: serde_json::Error) -> Error {
    error!(
        Usage,
        "An argument has the wrong form ({cause}); check it against the package's types.",
        "参数格式不正确（{cause}）；请对照包内的类型定义检查。"
    )
}

pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results have only string keys")
}

/// An error on its way to becoming a `MemferryError`.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        write(&error).into()
    }
}
