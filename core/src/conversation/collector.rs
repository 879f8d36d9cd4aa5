//! Takes records in any order and gives the conversations in them.

use std::collections::BTreeMap;

use super::{Conversation, Message, Options, Preview, Role, TraceNote, session_id, split};
use crate::json::Json;
use crate::source::{Record, RecordKind};
use crate::time::{self, Millis};

/// A trace that holds no conversation, or lacks its reply, and none of whose spans has been seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpansWanted {
    pub project_id: String,
    pub trace_id: String,
}

pub struct Collector {
    options: Options,
    traces: BTreeMap<(Millis, String), Conversation>,
}

impl Collector {
    pub fn new(options: &Options) -> Self {
        Self { options: options.clone(), traces: BTreeMap::new() }
    }

    pub fn add(&mut self, record: &Record<'_>) {
        let json = &record.json;
        let (RecordKind::Trace, Some(id)) = (record.kind, json.text("id")) else { return };
        let start = json.text("start_time").and_then(time::parse).unwrap_or_default();
        let project = json.text("project_id").or(self.options.project_id.as_deref()).unwrap_or("file");
        let thread = json.text("thread_id");
        let mut messages = Vec::new();
        for (side, role) in [("input", Role::User), ("output", Role::Assistant)] {
            let text = json.get(side).and_then(|side| side.fields().find_map(|(_, value)| value.as_str()));
            for piece in split(text.unwrap_or_default()) {
                let timestamp = start + messages.len() as Millis;
                messages.push(Message { role, content: piece.into(), timestamp, trace: 0 });
            }
        }
        let conversation = Conversation {
            project_id: project.to_owned(),
            thread: thread.map(str::to_owned),
            session_id: session_id(project, thread.unwrap_or(id)),
            trace_ids: vec![id.to_owned()],
            places: vec![record.place; messages.len()],
            messages,
            ..Conversation::default()
        };
        self.traces.insert((start, id.to_owned()), conversation);
    }

    /// Takes in what another collector, with the same options, has been given.
    pub fn absorb(&mut self, other: Self) {
        self.traces.extend(other.traces);
    }

    /// How many different traces have been seen.
    pub fn traces(&self) -> usize {
        self.traces.len()
    }

    /// Sorted by project, then trace id.
    pub fn spans_wanted(&self) -> Vec<SpansWanted> {
        let lacking = self.traces.iter().filter(|(_, found)| found.messages.len() < 2);
        lacking
            .map(|((_, id), found)| SpansWanted {
                project_id: found.project_id.clone(),
                trace_id: id.clone(),
            })
            .collect()
    }

    /// The conversations in the first few traces seen, to show while the rest is read.
    pub fn early(&self, traces: usize) -> Vec<Conversation> {
        self.traces.values().take(traces).cloned().collect()
    }

    pub fn finish(self) -> Preview {
        let mut preview = Preview::default();
        for ((start, id), found) in self.traces.into_iter().filter(|(_, found)| !found.messages.is_empty()) {
            let conversation = Some(preview.conversations.len() as u32);
            preview.traces.push(TraceNote { id, start, conversation, ..TraceNote::default() });
            preview.conversations.push(found);
        }
        preview
    }
}

/// The keys and indexes that lead to a message's text in the record that held it.
pub fn locate(record: &Json<'_>, message: &Message, _options: &Options) -> Option<Vec<String>> {
    let side = if message.role == Role::User { "input" } else { "output" };
    record.get(side).map(|_| vec![side.to_owned()])
}
