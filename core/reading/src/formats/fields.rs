//! Brings an exported object's own fields to the names and spellings of Opik's API.

use memferry_base::Result;
use memferry_base::time::{self, read_date};
use memferry_json::Json;
use sha2::{Digest, Sha256};

use super::nest::{nest, path};

/// Names for the end user among a record's own fields, best first.
pub const USER_FIELDS: &[&str] = &[
    "end_user_id",
    "user_id",
    "userid",
    "sender_id",
    "customer_id",
    "user",
    "username",
    "user_name",
    "user_email",
];

/// `threadId`, `Thread ID` and `THREAD_ID` are all `thread_id`.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 2);
    let mut previous = ' ';
    for next in name.trim().chars() {
        if next.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            snake.push('_');
        }
        snake.push(if matches!(next, ' ' | '-') { '_' } else { next.to_ascii_lowercase() });
        previous = next;
    }
    snake
}

/// Renames the top-level keys, nests dotted ones, and takes `""` for null as the UI means it.
pub fn tidy(object: &mut Json<'_>) {
    let Json::Object(fields) = object else { return };
    let mut is_tidy = true;
    for (name, value) in fields.values_mut() {
        is_tidy &= is_snake_case(name);
        if value.as_str() == Some("") && snake_case(name) != "type" {
            *value = Json::Null;
        }
    }
    if is_tidy {
        return;
    }
    let (mut fields, mut is_flat) = (fields.take_all(), false);
    for (name, _) in &mut fields {
        match name.split_once('.') {
            Some((outer, inner)) => {
                (*name, is_flat) = (format!("{}.{inner}", snake_case(outer)).into(), true)
            }
            None => *name = snake_case(name).into(),
        }
    }
    if !is_flat {
        *object = Json::object(fields);
        return;
    }
    fields.retain(|(_, value)| !value.is_null());
    let paths: Vec<Vec<String>> = fields.iter().map(|(name, _)| path(name)).collect();
    *object = nest(paths.iter().zip(fields).map(|(keys, (_, value))| (keys.as_slice(), value)).collect());
}

pub fn is_snake_case(name: &str) -> bool {
    name.bytes().fold(true, |so_far, byte| so_far & (byte.is_ascii_lowercase() | (byte == b'_')))
}

/// Makes ids text and times ISO, and works out the end from the duration where the export has no end.
pub fn respell(record: &mut Json<'_>) -> Result<()> {
    let Json::Object(fields) = record else { return Ok(()) };
    let mut has_end = false;
    for (name, value) in fields.values_mut().filter(|(_, value)| !value.is_null()) {
        match (name, &*value) {
            ("id" | "trace_id" | "thread_id" | "project_id", Json::Number(number)) => {
                *value = number.to_string().into();
            }
            ("id" | "trace_id" | "project_id", Json::String(id)) if id.trim().len() < id.len() => {
                *value =
                    Some(id.trim()).filter(|id| !id.is_empty()).map_or(Json::Null, |id| id.to_owned().into());
            }
            ("start_time" | "end_time" | "created_at" | "last_updated_at", _) => {
                has_end |= name == "end_time";
                match respelled_time(value) {
                    Ok(None) => {}
                    Ok(Some(iso)) => *value = iso,
                    // `created_at` and `last_updated_at` are only fallbacks, so a bad one does not fail the trace.
                    Err(error) if name.ends_with("_time") => return Err(error),
                    Err(_) => *value = Json::Null,
                }
            }
            _ => {}
        }
    }
    if !has_end
        && let Some(duration) = record.number("duration").filter(|millis| (0.0..1e12).contains(millis))
        && let Some(start) = record.text("start_time").and_then(time::Written::parse)
        && start.has_offset
    {
        // In microseconds, so that the end is the millisecond that the full export gives.
        let end = (start.micros + (duration * 1e3).round() as i64) / 1000;
        record.set("end_time", time::format(end).into());
    }
    Ok(())
}

fn respelled_time(value: &Json<'_>) -> Result<Option<Json<'static>>> {
    let millis = match value {
        Json::String(text) if is_from_opik(text) => return Ok(None),
        Json::String(text) if text.trim().is_empty() => return Ok(Some(Json::Null)),
        Json::String(text) => read_date(text)?,
        other => read_date(&serde_json::to_string(other).unwrap_or_default())?,
    };
    Ok(Some(time::format(millis).into()))
}

/// Nearly every time is spelled so, and need not be parsed here as well as where it is used.
fn is_from_opik(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _, .., b'Z']
    )
}

/// An id for a row that was exported without one. It rests on the row's time and words alone, so that it is the
/// same from run to run, and from JSON as from CSV. With no time, only its place tells it from a real repeat.
pub fn derived_id(record: &Json<'_>, line: u64, part: u32) -> String {
    let mut words = Vec::new();
    for key in ["thread_id", "input", "output", "first_message", "last_message"] {
        record.get(key).into_iter().for_each(|value| leaves(value, &mut words));
    }
    words.sort();
    let mut hash = Sha256::new();
    match record.text("start_time").and_then(time::parse) {
        Some(start) => hash.update(start.to_string()),
        None => hash.update(format!("{line}.{part}")),
    }
    for word in words {
        hash.update([0]);
        hash.update(word.replace('\r', ""));
    }
    // Traces with the same time, or none, are put in the order of their ids.
    let prefix =
        if record.get("start_time").is_some() { "row-".into() } else { format!("row-{line:09}-{part:06}-") };
    prefix + &hex::encode(&hash.finalize()[..8])
}

pub fn is_derived_id(id: &str) -> bool {
    id.starts_with("row-")
}

/// Only the text that a table keeps as it was: a spreadsheet respells numbers and flags.
fn leaves<'j>(value: &'j Json<'_>, words: &mut Vec<&'j str>) {
    let is_lost = |text: &str| {
        ["", "null", "true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
            || text.parse::<f64>().is_ok_and(|number| number.is_finite() || !text.contains(char::is_numeric))
    };
    words.extend(value.as_str().filter(|text| !is_lost(text)));
    value.items().iter().chain(value.fields().map(|(_, value)| value)).for_each(|inner| leaves(inner, words));
}
