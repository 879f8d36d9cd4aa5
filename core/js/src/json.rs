//! JSON in and out.

use memferry_core::{Error, Result, error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

/// Refuses unknown options, since a misspelt `dry_run` must not be a real one.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    let mut unknown = None;
    let note = |path: serde_ignored::Path<'_>| {
        if let serde_ignored::Path::Map { key, .. } = path {
            unknown = Some(key);
        }
    };
    let value = serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(json), note);
    let value = value.map_err(|cause| {
        let cause = cause.to_string();
        // The position is one in text that the caller never saw.
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        error!(
            Usage,
            "An argument has the wrong form ({cause}); check it against the package's types.",
            "参数格式不正确（{cause}）；请对照包内的类型定义检查。"
        )
    })?;
    unknown.map_or(Ok(value), |name| {
        Err(error!(
            Usage,
            "There is no option {name} in that place; check it against the package's types, which spell options like include_system.",
            "该位置没有名为 {name} 的选项；请对照包内的类型定义检查，选项的写法形如 include_system。"
        ))
    })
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
