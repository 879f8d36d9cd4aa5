//! The lists of observations, traces and scores.

use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memferry_core::time::{self, Millis};
use serde_json::{Value, json};

use super::{PROJECT, Settings};

type Query = HashMap<String, String>;
type Answer<T = Value> = Result<T, (u16, &'static str)>;

const BAD: (u16, &str) = (400, "Invalid request data");
const NOT_FOUND: (u16, &str) = (404, "Not found");
const GROUPS: &[(&str, &[&str])] = &[
    ("core", &["id", "traceId", "projectId", "parentObservationId", "type", "startTime", "endTime"]),
    ("basic", &["name", "level", "statusMessage", "environment", "userId", "sessionId", "isRootObservation"]),
    ("time", &["createdAt", "updatedAt"]),
    ("io", &["input", "output"]),
    ("metadata", &["metadata"]),
    ("trace_context", &["traceName", "tags", "release"]),
];

pub fn answer(settings: &Settings, rows: &[Value], route: &str, query: &Query) -> Answer {
    match route {
        "v2/observations" if !settings.lacks_events => events(settings, rows, query),
        "v3/scores" if !settings.lacks_events => newer_scores(settings, rows, query),
        _ if settings.lacks_legacy => Err(NOT_FOUND),
        "v2/scores" => {
            let found = matching(scores(rows), query, "timestamp", ["fromTimestamp", "toTimestamp"])?;
            numbered_page(settings, &found, query)
        }
        "traces" => {
            // An operator can demand the first, and change the default of the second.
            let fields = query.get("fromTimestamp").and(query.get("fields")).ok_or(BAD)?;
            let mut traces = matching(traces(rows), query, "timestamp", ["fromTimestamp", "toTimestamp"])?;
            if query.get("orderBy").is_some_and(|order| order == "timestamp.asc") {
                traces.reverse();
            }
            for trace in traces.iter_mut().filter(|_| !fields.contains("io")) {
                trace
                    .as_object_mut()
                    .expect("an object")
                    .retain(|key, _| !["input", "output"].contains(&&**key));
            }
            numbered_page(settings, &traces, query)
        }
        "observations" => {
            let found = matching(observations(rows), query, "startTime", ["fromStartTime", "toStartTime"])?;
            numbered_page(settings, &found, query)
        }
        _ => {
            let id = route.strip_prefix("traces/").ok_or(NOT_FOUND)?;
            let mut trace = traces(rows).into_iter().find(|trace| trace["id"] == id).ok_or(NOT_FOUND)?;
            trace["observations"] =
                observations(rows).into_iter().filter(|row| row["traceId"] == id).collect();
            Ok(trace)
        }
    }
}

fn events(settings: &Settings, rows: &[Value], query: &Query) -> Answer {
    if query.contains_key("parseIoAsJson") {
        return Err(BAD);
    }
    let migrated_from = settings.migrated_from.as_deref().and_then(time::parse).unwrap_or_default();
    let migrated = rows.iter().filter(|row| instant(&row["startTime"]) >= migrated_from).cloned().collect();
    let found = matching(migrated, query, "startTime", ["fromStartTime", "toStartTime"])?;
    let limit = limit(settings, query, 1000, found.len())?;
    let after = query.get("cursor").map(|cursor| serde_json::from_slice(&STANDARD.decode(cursor).ok()?).ok());
    let after = after.map(|key| key.ok_or(BAD)).transpose()?;
    let is_later = |row: &&Value| after.as_ref().is_none_or(|after| order(row, "startTime") < *after);
    let rest: Vec<&Value> = found.iter().filter(is_later).collect();
    let groups = query.get("fields").map_or("core,basic", |groups| groups);
    let shown = |row: &&Value| {
        let asked =
            GROUPS.iter().filter(|(name, _)| *name == "core" || groups.split(',').any(|one| one == *name));
        let mut shown: Value =
            asked.flat_map(|(_, keys)| *keys).map(|&key| (key, row[key].clone())).collect();
        let whole = query.get("expandMetadata").map_or("", |keys| keys);
        for (key, value) in shown.get_mut("metadata").and_then(Value::as_object_mut).into_iter().flatten() {
            if let Some(text) = value.as_str().filter(|_| !whole.split(',').any(|one| one == key)) {
                *value = text.chars().take(200).collect::<String>().into();
            }
        }
        shown
    };
    let cursor = || STANDARD.encode(json!(order(rest[limit - 1], "startTime")).to_string());
    let meta = if rest.len() > limit { json!({ "cursor": cursor() }) } else { json!({}) };
    Ok(json!({ "data": rest.iter().take(limit).map(shown).collect::<Value>(), "meta": meta }))
}

/// The value has the score's own type, and only `subject` says what is rated.
fn newer_scores(settings: &Settings, rows: &[Value], query: &Query) -> Answer {
    let mut query = query.clone();
    let traces = query.remove("traceId");
    let mut found = matching(scores(rows), &query, "timestamp", ["fromTimestamp", "toTimestamp"])?;
    found.retain(|score| traces.as_ref().is_none_or(|ids| ids.split(',').any(|id| score["traceId"] == id)));
    let limit = limit(settings, &query, 100, found.len())?;
    let done: usize = query.get("cursor").map_or(Ok(0), |cursor| cursor.parse().map_err(|_| BAD))?;
    let shown = |score: &Value| {
        let mut shown: Value = ["id", "name", "dataType", "source", "value"]
            .iter()
            .map(|&key| (key, score[key].clone()))
            .collect();
        match score["dataType"].as_str() {
            Some("CATEGORICAL") => shown["value"] = score["stringValue"].clone(),
            Some("BOOLEAN") => shown["value"] = (score["value"] == 1).into(),
            _ => {}
        }
        if query.get("fields").is_some_and(|groups| groups.contains("subject")) {
            shown["subject"] = json!({ "kind": "trace", "id": score["traceId"] });
        }
        shown
    };
    let cursor = (found.len() > done + limit).then(|| (done + limit).to_string());
    Ok(
        json!({ "data": found.iter().skip(done).take(limit).map(shown).collect::<Value>(), "meta": { "cursor": cursor } }),
    )
}

/// As the deprecated list gives them.
fn scores(rows: &[Value]) -> Vec<Value> {
    let mut scores = Vec::new();
    for row in rows {
        for (name, given) in row["ratings"].as_object().into_iter().flatten() {
            let (kind, value, text) = match given {
                Value::String(_) => ("CATEGORICAL", json!(0), given.clone()),
                Value::Bool(flag) => {
                    ("BOOLEAN", json!(u8::from(*flag)), json!(if *flag { "True" } else { "False" }))
                }
                _ => ("NUMERIC", given.clone(), Value::Null),
            };
            scores.push(json!({
                "id": name, "traceId": row["traceId"], "timestamp": row["startTime"], "name": name,
                "source": "API", "dataType": kind, "value": value, "stringValue": text,
            }));
        }
    }
    scores
}

fn numbered_page(settings: &Settings, found: &[Value], query: &Query) -> Answer {
    let limit = limit(settings, query, 100, found.len())?;
    let page: usize =
        query.get("page").map_or(Some(1), |page| page.parse().ok()).filter(|&page| page > 0).ok_or(BAD)?;
    Ok(json!({
        "data": found.iter().skip((page - 1) * limit).take(limit).cloned().collect::<Value>(),
        "meta": { "page": page, "limit": limit, "totalItems": found.len(), "totalPages": found.len().div_ceil(limit) },
        "_deprecation": { "message": "This route is deprecated.", "sunsetAt": "2026-11-16" },
    }))
}

fn limit(settings: &Settings, query: &Query, most: usize, found: usize) -> Answer<usize> {
    let limit = query.get("limit").map_or(Some(50), |limit| limit.parse().ok());
    let limit = limit.filter(|limit| (1..=most).contains(limit)).ok_or(BAD)?;
    let is_over = |amount, most: Option<usize>| most.is_some_and(|most| amount > most);
    if is_over(limit, settings.heaviest_page) || is_over(found, settings.heaviest_query) {
        return Err((422, "Request timed out"));
    }
    Ok(limit)
}

/// Newest first.
fn matching(mut rows: Vec<Value>, query: &Query, start: &str, [from, to]: [&str; 2]) -> Answer<Vec<Value>> {
    let bound = |name: &str, open| query.get(name).map_or(Ok(open), |text| time::parse(text).ok_or(BAD));
    let period = bound(from, Millis::MIN)?..bound(to, Millis::MAX)?;
    rows.retain(|row| period.contains(&instant(&row[start])));
    for column in ["traceId", "sessionId", "userId"] {
        rows.retain(|row| query.get(column).is_none_or(|wanted| row[column] == **wanted));
    }
    let filters = query.get("filter").map_or(Ok(Vec::new()), |text| serde_json::from_str::<Vec<Value>>(text));
    for filter in filters.map_err(|_| BAD)? {
        let is_known = filter["type"] == "stringOptions" && filter["operator"] == "any of";
        let values = filter["value"].as_array().filter(|values| is_known && !values.is_empty()).ok_or(BAD)?;
        let column = filter["column"].as_str().ok_or(BAD)?;
        rows.retain(|row| values.contains(&row[column]));
    }
    rows.sort_by_key(|row| std::cmp::Reverse(order(row, start)));
    Ok(rows)
}

fn order(row: &Value, start: &str) -> (Millis, String, String) {
    (instant(&row[start]), row["traceId"].to_string(), row["id"].to_string())
}

fn instant(text: &Value) -> Millis {
    text.as_str().and_then(time::parse).expect("an ISO time")
}

/// A trace has its root's payloads, the first session and user that any row has, and no end.
fn traces(rows: &[Value]) -> Vec<Value> {
    let mut by_trace: BTreeMap<String, Vec<&Value>> = BTreeMap::new();
    rows.iter().for_each(|row| by_trace.entry(row["traceId"].to_string()).or_default().push(row));
    let trace = |rows: Vec<&Value>| {
        let first =
            |key: &str| rows.iter().map(|row| &row[key]).find(|value| !value.is_null() && **value != "");
        let root = rows.iter().find(|row| row["isRootObservation"] == true).map_or(&Value::Null, |row| row);
        json!({
            "id": first("traceId"), "projectId": PROJECT, "name": root["name"], "bookmarked": false, "latency": -1,
            "timestamp": rows.iter().map(|row| instant(&row["startTime"])).min().map(time::format),
            "updatedAt": root["updatedAt"], "sessionId": first("sessionId"), "userId": first("userId"),
            "environment": first("environment"), "tags": first("tags"), "observations": [],
            "input": parsed(&root["input"]), "output": parsed(&root["output"]), "metadata": root["metadata"],
        })
    };
    by_trace.into_values().map(trace).collect()
}

fn observations(rows: &[Value]) -> Vec<Value> {
    let older = |row: &Value| {
        let kept = GROUPS[0].1.iter().chain(&["name", "level", "statusMessage", "environment", "metadata"]);
        let payloads = ["input", "output"].map(|key| (key, parsed(&row[key])));
        kept.map(|&key| (key, row[key].clone())).chain(payloads).collect()
    };
    rows.iter().filter(|row| !row["id"].as_str().is_some_and(|id| id.starts_with("t-"))).map(older).collect()
}

fn parsed(payload: &Value) -> Value {
    match payload.as_str() {
        Some("") | None => Value::Null,
        Some(text) => text.parse().unwrap_or_else(|_| payload.clone()),
    }
}
