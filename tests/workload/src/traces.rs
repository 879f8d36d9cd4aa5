//! Threads of traces as Opik streams them: interleaved, newest first.

use std::io::{self, Write};

use crate::payload::{self, Context};
use crate::prose::{Prose, instant};

/// 2026-01-01, so that no trace lies in the future.
const NEWEST: i64 = 1_767_225_600_000;
const CONCURRENT_THREADS: usize = 16;
const TRACE_GAP: i64 = 5_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    History,
    Single,
    Tools,
    Threadless,
    OneThread,
    Anthropic,
    LangGraph,
}

impl Shape {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "history" => Some(Self::History),
            "single" => Some(Self::Single),
            "tools" => Some(Self::Tools),
            "threadless" => Some(Self::Threadless),
            "one-thread" => Some(Self::OneThread),
            "anthropic" => Some(Self::Anthropic),
            "langgraph" => Some(Self::LangGraph),
            _ => None,
        }
    }
}

struct Trace {
    turn: usize,
    /// Every field but the ids and times.
    fields: String,
}

/// Returns the number of conversations.
pub fn write(shape: Shape, count: usize, prose: &mut Prose, out: &mut impl Write) -> io::Result<usize> {
    let project = prose.uuid_at(NEWEST);
    let system = prose.text(if shape == Shape::Single { 200..400 } else { 1200..1600 });
    let (mut written, mut conversations) = (0, 0);
    while written < count {
        let mut traces = Vec::new();
        for _ in 0..CONCURRENT_THREADS {
            let room = count - written - traces.len();
            if room > 0 {
                traces.extend(thread(shape, room, &system, prose));
                conversations += 1;
            }
        }
        traces.sort_by_key(|trace| trace.turn);
        for Trace { fields, .. } in traces.iter().rev() {
            written += 1;
            let start = NEWEST - written as i64 * TRACE_GAP;
            let (id, started, ended) = (prose.uuid_at(start), instant(start), instant(start + 2_400));
            writeln!(
                out,
                r#"{{"id":"{id}","project_id":"{project}","name":"chat","start_time":"{started}","end_time":"{ended}",{fields},"created_at":"{ended}","last_updated_at":"{ended}","created_by":"admin","duration":2400.0,"span_count":1,"source":"sdk","visibility_mode":"default"}}"#
            )?;
        }
    }
    Ok(conversations)
}

fn thread(shape: Shape, room: usize, system: &str, prose: &mut Prose) -> Vec<Trace> {
    prose.next_speaker();
    let (turns, window) = match shape {
        Shape::Single => (1, 0),
        Shape::OneThread => (room, 2),
        _ => (prose.rng.usize(1..=19).min(room), usize::MAX),
    };
    let thread_id = match shape {
        Shape::Single | Shape::Threadless => String::new(),
        _ => format!(r#","thread_id":"{}""#, prose.uuid()),
    };
    let mut said: Vec<String> = Vec::new();
    (0..turns)
        .map(|turn| {
            let tool_calls = match shape {
                Shape::Tools => prose.rng.usize(1..=4),
                Shape::Anthropic => prose.rng.usize(0..=1),
                _ => 0,
            };
            let context =
                Context { system, history: &said[turn.saturating_sub(window)..].concat(), tool_calls };
            let payload::Turn { input, output, said: new } = match shape {
                Shape::Anthropic => payload::anthropic(context, prose),
                Shape::LangGraph => payload::langgraph(context, prose),
                _ => payload::openai(context, prose),
            };
            said.push(new + ",");
            let metadata = payload::metadata(&prose.uuid());
            Trace {
                turn,
                fields: format!(r#""input":{input},"output":{output},"metadata":{metadata}{thread_id}"#),
            }
        })
        .collect()
}
