//! The L1, L2 and L3 routes, and the generation log.

use std::collections::{BTreeMap, HashMap, HashSet};

use memferry_core::time::{self, Millis};
use serde_json::{Value, json};

use super::Row;
use super::routes::{Call, Reply};

const A_WEEK_MS: Millis = 7 * 86_400_000;

#[derive(Default)]
pub struct Memories {
    pub items: Vec<Value>,
    logs: Vec<Value>,
    /// By memory id, and by log id.
    log_positions: HashMap<String, usize>,
    /// By team, agent and path. The profile has no path.
    files: BTreeMap<(String, String, Option<String>), Value>,
    serial: usize,
}

impl Memories {
    pub fn add(&mut self, given: Value, inputs: &[Row], now: Millis) {
        self.serial += 1;
        let created_at = given["created_at"].as_str().map_or_else(|| time::format(now), str::to_owned);
        let mut item = json!({
            "id": format!("m_{}", self.serial), "type": "persona", "content": "", "background": "A chat", "version": 0,
            "service_id": "default", "team_id": "default", "user_id": "default", "agent_id": "default", "task_id": "",
            "created_at": created_at, "updated_at": created_at,
        });
        let fields = item.as_object_mut().expect("an object");
        fields.extend(given.as_object().cloned().unwrap_or_default());
        let latency_ms = fields.remove("latency_ms").unwrap_or(0.into());
        if let Some(session_id) = fields.remove("session_id") {
            let log_id = format!("log_{}", self.serial);
            let inputs: Vec<_> =
                inputs.iter().map(|row| json!({ "layer": "l0", "record_id": row.id })).collect();
            self.log_positions
                .extend([text(&item, "id"), &log_id].map(|id| (id.to_owned(), self.logs.len())));
            self.logs.push(json!({
                "log_id": log_id, "layer": "l1", "status": "succeeded", "instance_id": item["service_id"],
                "team_id": item["team_id"], "agent_id": item["agent_id"], "user_id": item["user_id"],
                "task_id": item["task_id"], "latency_ms": latency_ms,
                "session_id": session_id, "anchor_memory_id": item["id"], "finished_at_ms": now,
                "input_refs": inputs, "output_refs": [{ "layer": "l1", "record_id": item["id"] }],
            }));
        }
        self.items.push(item);
    }

    pub fn sources_of(&self, id: &str) -> Vec<String> {
        let inputs =
            self.log_positions.get(id).and_then(|position| self.logs[*position]["input_refs"].as_array());
        inputs.into_iter().flatten().map(|input| text(input, "record_id").to_owned()).collect()
    }

    /// Sorted and filtered on `updated_at`, newest first.
    pub fn query(&self, call: &Call) -> Reply {
        let (sees, updated) = (call.scope(), |item: &Value| time::parse(text(item, "updated_at")));
        let (from, to) = (call.text("time_start").map(time::parse), call.text("time_end").map(time::parse));
        let is_wanted = |item: &&Value| {
            sees(ids_of(item))
                && call.text("type").is_none_or(|kind| item["type"] == kind)
                && from.is_none_or(|from| updated(item) >= from)
                && to.is_none_or(|to| updated(item) <= to)
        };
        let mut items: Vec<_> = self.items.iter().rev().filter(is_wanted).collect();
        items.sort_by_cached_key(|item| std::cmp::Reverse(updated(item)));
        let total = items.len();
        let mut items: Vec<_> = call.page(items)?.cloned().collect();
        items.iter_mut().filter_map(Value::as_object_mut).for_each(|item| drop(item.remove("service_id")));
        Ok(json!({ "items": items, "total": total }))
    }

    /// Those that hold any of the words, the ones with the most first.
    pub fn search(&self, call: &Call) -> Reply {
        let (sees, query) = (call.scope(), call.text("query").ok_or((400, "query: Too small".to_owned()))?);
        let hits = |item: &Value| {
            query.split_whitespace().filter(|word| text(item, "content").contains(word)).count()
        };
        let mut items: Vec<_> =
            self.items.iter().filter(|item| sees(ids_of(item)) && hits(item) > 0).collect();
        items.sort_by_key(|item| std::cmp::Reverse(hits(item)));
        Ok(json!({ "items": call.page(items)?.collect::<Vec<_>>() }))
    }

    pub fn expire_log(&mut self) {
        (self.logs, self.log_positions) = Default::default();
    }

    pub fn delete(&mut self, call: &Call) -> Reply {
        let (ids, sees, before) = (call.list("ids").collect::<HashSet<_>>(), call.scope(), self.items.len());
        if !(1..=5000).contains(&ids.len()) {
            return Err((400, "ids: expected 1 to 5000 items".into()));
        }
        self.items.retain(|item| !(ids.contains(text(item, "id")) && sees(ids_of(item))));
        Ok(json!({ "deleted_count": before - self.items.len() }))
    }

    pub fn set_file(
        &mut self,
        team_id: &str,
        agent_id: &str,
        path: Option<&str>,
        content: &str,
        now: Millis,
    ) {
        let mut file = json!({
            "content": content, "version": 0, "team_id": team_id, "agent_id": agent_id,
            "created_at": time::format(now), "updated_at": time::format(now),
        });
        path.into_iter().for_each(|path| file["path"] = path.into());
        self.files.insert((team_id.into(), agent_id.into(), path.map(str::to_owned)), file);
    }

    pub fn scenarios(&self, call: &Call) -> Value {
        let owner = (call.id_or_default("team_id"), call.id_or_default("agent_id"));
        let files = self
            .files
            .iter()
            .filter(|((team, agent, path), _)| (&**team, &**agent) == owner && path.is_some());
        let mut entries: Vec<_> = files.map(|(_, file)| file.clone()).collect();
        entries.iter_mut().filter_map(Value::as_object_mut).for_each(|entry| drop(entry.remove("content")));
        json!({ "entries": entries, "total": entries.len() })
    }

    /// Gives the whole envelope, which has no `data`.
    pub fn remove_file(&mut self, call: &Call) -> Value {
        self.files.remove(&file_key(call, call.text("path")));
        json!({ "code": 0, "message": "ok", "request_id": "req-0123456789abcdef" })
    }

    pub fn file(&self, call: &Call, path: Option<&str>) -> Value {
        self.files
            .get(&file_key(call, path))
            .cloned()
            .unwrap_or_else(|| json!({ "content": null, "created_at": null, "updated_at": null }))
    }

    pub fn log(&self, call: &Call) -> Reply {
        let position =
            call.text("memory_id").or(call.text("log_id")).and_then(|id| self.log_positions.get(id));
        let log = position
            .map(|position| &self.logs[*position])
            .filter(|log| log["instance_id"] == call.service_id);
        log.cloned().ok_or_else(|| (404, "MEMORY_GENERATION_LOG_NOT_FOUND".into()))
    }

    pub fn logs(&self, call: &Call, now: Millis) -> Value {
        let number =
            |field, default: usize| call.text(field).and_then(|text| text.parse().ok()).unwrap_or(default);
        let (start, limit) = (number("cursor", 0), number("limit", 20));
        let bound = |field, default| call.text(field).and_then(time::parse).unwrap_or(default);
        let window = bound("start_time", now - A_WEEK_MS)..=bound("end_time", now);
        let is_listed = |log: &&Value| {
            log["instance_id"] == call.service_id
                && log["finished_at_ms"].as_i64().is_some_and(|time| window.contains(&time))
        };
        let mut logs = self.logs.iter().rev().filter(is_listed).skip(start);
        let summary = |log: &Value| -> Value {
            let fields = ["log_id", "layer", "status", "anchor_memory_id", "finished_at_ms"];
            fields.into_iter().map(|field| (field, log[field].clone())).collect()
        };
        let items: Vec<_> = logs.by_ref().take(limit).map(summary).collect();
        json!({ "items": items, "next_cursor": logs.next().map(|_| (start + limit).to_string()) })
    }
}

fn file_key(call: &Call, path: Option<&str>) -> (String, String, Option<String>) {
    (call.id_or_default("team_id").into(), call.id_or_default("agent_id").into(), path.map(str::to_owned))
}

fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field].as_str().unwrap_or_default()
}

fn ids_of(item: &Value) -> [&str; 5] {
    ["service_id", "team_id", "agent_id", "user_id", "task_id"].map(|field| text(item, field))
}
