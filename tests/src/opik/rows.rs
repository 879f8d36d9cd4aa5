//! What the double holds.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::{Map, Value, json};

const DEFAULT_PROJECT: &str = "01900000-0000-7000-8000-000000000000";
const PAYLOADS: [&str; 3] = ["input", "output", "metadata"];

pub struct Row {
    /// Every field but the payloads.
    pub fields: Value,
    /// The whole row, as a stream sends it.
    pub line: Bytes,
}

/// Each by its id.
#[derive(Default)]
pub struct Rows {
    pub projects: BTreeMap<String, Value>,
    pub traces: BTreeMap<String, Row>,
    pub spans: BTreeMap<String, Row>,
}

impl Rows {
    pub fn add(&mut self, record: Value) {
        match record {
            Value::Array(records) => records.into_iter().for_each(|record| self.add(record)),
            Value::Object(mut page) if page.contains_key("content") => self.add(page["content"].take()),
            Value::Object(fields) => self.add_object(fields),
            _ => {}
        }
    }

    fn add_object(&mut self, mut fields: Map<String, Value>) {
        fields.retain(|_, value| !value.is_null());
        let Some(id) = fields.get("id").and_then(Value::as_str).map(str::to_owned) else { return };
        let Some(start) = fields.get("start_time").cloned() else {
            self.projects.insert(id, fields.into());
            return;
        };
        if fields.contains_key("number_of_messages") {
            return;
        }
        let project =
            fields.entry("project_id").or_insert(DEFAULT_PROJECT.into()).as_str().unwrap_or_default();
        let name = format!("Project {}", self.projects.len() + 1);
        self.projects.entry(project.to_owned()).or_insert_with(|| json!({ "id": project, "name": name }));
        let updated = fields.get("end_time").unwrap_or(&start).clone();
        fields.entry("created_at").or_insert(start);
        fields.entry("last_updated_at").or_insert(updated);

        let line = format!("{}\r\n", serde_json::to_string(&fields).expect("JSON")).into();
        fields.retain(|name, _| !PAYLOADS.contains(&name.as_str()));
        let table = if fields.contains_key("trace_id") { &mut self.spans } else { &mut self.traces };
        table.insert(id, Row { fields: fields.into(), line });
    }
}

impl Row {
    pub fn shown(&self, exclude: &[String], truncate: bool) -> Bytes {
        if exclude.is_empty() && !truncate {
            return self.line.clone();
        }
        if exclude == PAYLOADS {
            return format!("{}\r\n", self.fields).into();
        }
        let mut fields: Map<String, Value> = serde_json::from_slice(&self.line).expect("an object");
        fields.retain(|name, _| !exclude.contains(name));
        for (_, payload) in
            fields.iter_mut().filter(|(name, _)| truncate && PAYLOADS.contains(&name.as_str()))
        {
            let text = payload.to_string();
            if text.len() > 10_000 {
                *payload = text[..text.floor_char_boundary(10_001)].into();
            }
        }
        format!("{}\r\n", Value::from(fields)).into()
    }
}
