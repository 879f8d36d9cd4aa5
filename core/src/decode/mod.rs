//! Reads JSON into any owned serde type, in a third of the code that `serde_json` compiles for each type.
//!
//! The text is parsed into a tree once. Fields and variants are then found here by name and handed over by
//! position, so no type carries a parser or a table of names of its own. Two of serde's attributes cannot work
//! that way: `alias`, which always fails, and a default other than `None` for an `Option`.

mod access;
mod mismatch;
mod node;

use serde::de::DeserializeOwned;

pub use mismatch::Mismatch;
use node::Node;

use crate::json::Json;

/// Passes over unknown fields.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Mismatch> {
    from_json(&parse(text)?)
}

/// Refuses unknown fields.
pub fn strictly<T: DeserializeOwned>(text: &str) -> Result<T, Mismatch> {
    T::deserialize(Node { json: Some(&parse(text)?), strict: true })
}

pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Mismatch> {
    from_str(simdutf8::basic::from_utf8(bytes).map_err(|_| Mismatch::expected("UTF-8"))?)
}

pub fn from_json<T: DeserializeOwned>(json: &Json<'_>) -> Result<T, Mismatch> {
    T::deserialize(Node { json: Some(json), strict: false })
}

/// Leniently, so that half a surrogate pair in a field that nobody wants does not fail the rest.
#[inline(never)]
fn parse(text: &str) -> Result<Json<'_>, Mismatch> {
    Json::parse_lenient(text).map_err(|_| Mismatch::expected("JSON"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Whole {
        name: String,
        optional: Option<u8>,
        #[serde(default)]
        limits: Limits,
        #[serde(default)]
        shapes: Vec<Shape>,
        #[serde(default)]
        counts: BTreeMap<String, (i64, bool)>,
        #[serde(default)]
        anything: serde_json::Value,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(default)]
    struct Limits {
        tries: u32,
        rate: f64,
    }

    impl Default for Limits {
        fn default() -> Self {
            Self { tries: 4, rate: 0.5 }
        }
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Shape {
        Bare,
        Wrapped(String),
        Pair(u8, u8),
        Named { id: u64, note: Option<String> },
    }

    #[test]
    fn it_accepts_and_refuses_what_serde_json_does() {
        let rests = [
            r#""unknown": [1]"#,
            r#""optional": 7"#,
            r#""optional": null"#,
            r#""optional": 256"#,
            r#""optional": -1"#,
            r#""optional": 1.5"#,
            r#""optional": "7""#,
            r#""limits": {}"#,
            r#""limits": {"rate": 2}"#,
            r#""limits": {"rate": 0.25, "tries": 0}"#,
            r#""limits": {"tries": null}"#,
            r#""limits": null"#,
            r#""shapes": ["bare", {"bare": null}, {"wrapped": "\n"}, {"pair": [1, 2]}, {"named": {"id": 1}}]"#,
            r#""shapes": [{"named": {"note": "x", "id": 18446744073709551615}}]"#,
            r#""shapes": [{"named": {}}]"#,
            r#""shapes": [{"pair": [1]}]"#,
            r#""shapes": [{"pair": [1, 2, 3]}]"#,
            r#""shapes": [{"bare": null, "wrapped": ""}]"#,
            r#""shapes": ["wrapped"]"#,
            r#""shapes": ["other"]"#,
            r#""shapes": {}"#,
            r#""counts": {"a": [-3, true], "b": [0, false]}"#,
            r#""counts": []"#,
            r#""anything": {"a": [1, -1, 0.5, "x", null, true]}"#,
        ];
        let whole = rests.map(|rest| format!(r#"{{{rest}, "name": "花"}}"#));
        for text in whole.iter().map(String::as_str).chain(["{}", "null", "7", "{", r#"{"name": 1}"#]) {
            assert_eq!(from_str::<Whole>(text).ok(), serde_json::from_str(text).ok(), "{text}");
        }
    }

    #[test]
    fn a_mismatch_names_the_field() {
        let cause = |text| strictly::<Whole>(text).unwrap_err().to_string();
        assert_eq!(cause("{}"), "missing field `name`");
        assert_eq!(
            cause(r#"{"name": "", "limits": {"tries": "4"}}"#),
            "limits: tries: expected a whole number"
        );
        assert_eq!(
            cause(r#"{"name": "", "limits": {"trys": 4}}"#),
            "limits: unknown field `trys`, expected `tries` or `rate`"
        );
    }

    #[test]
    fn an_alias_fails_rather_than_shift_the_fields() {
        #[derive(Debug, PartialEq, Deserialize)]
        struct Aliased {
            #[serde(alias = "b")]
            a: Option<u8>,
            c: Option<u8>,
        }
        assert!(from_str::<Aliased>(r#"{"a": 1, "c": 2}"#).is_err());
    }
}
