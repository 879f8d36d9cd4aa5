//! Turns JavaScript's values into Rust's, and back.

use std::fmt::Display;

use memferry_core::{Error, Result, error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

/// Gives numbers, plain objects and `null` where the default gives `BigInt`, `Map` and `undefined`.
const PLAIN: Serializer = Serializer::json_compatible();

/// Read straight into a struct, an object is asked only for the fields that the struct has, so a misspelt `dry_run`
/// would be a real run. A `Value` has every field, and so lets the struct refuse those that it does not know.
pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    let value: serde_json::Value = serde_wasm_bindgen::from_value(value).map_err(wrong_form)?;
    T::deserialize(value).map_err(wrong_form)
}

/// Fails only on an integer too large for JavaScript, which must have come from the caller.
pub fn to_js(value: &impl Serialize) -> Result<JsValue, Thrown> {
    Ok(value.serialize(&PLAIN).map_err(wrong_form)?)
}

fn wrong_form(cause: impl Display) -> Error {
    error!(
        Usage,
        "An argument has the wrong form ({cause}); check it against the package's types.",
        "参数格式不正确（{cause}）；请对照包内的类型定义检查。"
    )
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
        error.serialize(&PLAIN).unwrap_or_else(Self::from)
    }
}
