//! The L0 table.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use memferry_core::time::Millis;
use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Row {
    pub id: String,
    pub service_id: String,
    pub team_id: String,
    pub agent_id: String,
    pub user_id: String,
    pub task_id: String,
    pub session_id: String,
    pub role: String,
    pub content: String,
    pub timestamp: Millis,
    pub recorded_at: Millis,
    /// It has reached the model.
    pub extracted: bool,
}

/// A row's timestamp and serial number.
type Key = (Millis, u64);

#[derive(Default)]
pub struct Rows {
    table: BTreeMap<Key, Row>,
    keys: HashMap<String, Key>,
    /// By `recorded_at`.
    sessions: HashMap<String, BTreeSet<(Millis, Key)>>,
    serial: u64,
}

impl Rows {
    pub fn new_id(&mut self) -> String {
        self.serial += 1;
        format!("msg-{:012x}", self.serial.wrapping_mul(0x9e37_79b9_7f4b) & 0xffff_ffff_ffff)
    }

    /// Gives it an id, unless it has one that is still free.
    pub fn insert(&mut self, mut row: Row) -> String {
        let fresh = self.new_id();
        if row.id.is_empty() || self.keys.contains_key(&row.id) {
            row.id = fresh;
        }
        let (key, id) = ((row.timestamp, self.serial), row.id.clone());
        self.keys.insert(id.clone(), key);
        self.sessions.entry(row.session_id.clone()).or_default().insert((row.recorded_at, key));
        self.table.insert(key, row);
        id
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Row> {
        self.table.get_mut(self.keys.get(id)?)
    }

    pub fn remove(&mut self, id: &str) -> Option<Row> {
        let key = self.keys.remove(id)?;
        let row = self.table.remove(&key)?;
        self.sessions.get_mut(&row.session_id)?.remove(&(row.recorded_at, key));
        Some(row)
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = &Row> {
        self.table.values()
    }

    pub fn newest_first(&self, session_id: Option<&str>, from: Millis, to: Millis) -> Vec<&Row> {
        let Some(session_id) = session_id else {
            let rows = self.table.range(..=(to, u64::MAX)).rev().map(|entry| entry.1);
            return rows.take_while(|row| row.timestamp >= from).collect();
        };
        let keys = self.sessions.get(session_id).into_iter().flatten().map(|entry| entry.1);
        let mut keys: Vec<_> = keys.filter(|key| (from..=to).contains(&key.0)).collect();
        keys.sort_unstable();
        keys.iter().rev().map(|key| &self.table[key]).collect()
    }

    /// A session's rows in every scope, in the order in which the pipeline takes them.
    pub fn recorded_after(&self, session_id: &str, cursor: Millis) -> impl Iterator<Item = &Row> {
        let later = self.sessions.get(session_id).map(|rows| rows.range((cursor + 1, (Millis::MIN, 0))..));
        later.into_iter().flatten().map(|entry| &self.table[&entry.1])
    }
}
