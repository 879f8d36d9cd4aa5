//! How messages are stored: many sessions' rows to a record, since IndexedDB charges by the record.
//!
//! A segment is one JSON line for each row, a head that says whose they are, and a search index. A removed row leaves
//! an empty line and no segment number is used twice, so a row's id never comes to mean another row.

use std::ops::Range;

use js_sys::Uint8Array;
use memferry_core::Result;
use memferry_core::conversation::Role;
use memferry_core::search::IndexBuilder;
use memferry_core::stores::local::RowId;
use memferry_core::stores::{Batch, Row, Scope};
use memferry_core::time::Millis;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::storage::encoding::{decode, encode_into};

/// Small enough that showing one conversation reads little else.
const FULL_BYTES: usize = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    pub number: u32,
    pub scopes: Vec<Scope>,
    pub runs: Vec<Run>,
}

impl Head {
    /// The lines that were written under a task, in order.
    pub fn tasks(&self) -> Vec<(Range<u32>, String)> {
        let lines = |run: &Run| run.first_line..run.first_line + run.timestamps.len() as u32;
        self.runs
            .iter()
            .filter_map(|run| Some((lines(run), self.scopes[run.scope].task_id.clone()?)))
            .collect()
    }
}

/// Neighbouring lines of one session.
#[derive(Serialize, Deserialize)]
pub struct Run {
    /// An index into [`Head::scopes`].
    pub scope: usize,
    pub session: String,
    pub first_line: u32,
    /// None for a row that was removed.
    pub timestamps: Vec<Option<Millis>>,
}

impl Run {
    pub fn rows(&self, segment: u32) -> impl Iterator<Item = (Millis, RowId)> {
        let lines = self.timestamps.iter().zip(self.first_line..);
        lines.filter_map(move |(timestamp, line)| Some(((*timestamp)?, RowId { segment, line })))
    }
}

#[derive(Default)]
pub struct Segment {
    pub head: Head,
    pub body: Vec<u8>,
}

impl Segment {
    pub fn new(number: u32) -> Self {
        Self { head: Head { number, ..Head::default() }, body: Vec::new() }
    }

    pub fn is_full(&self) -> bool {
        self.body.len() >= FULL_BYTES
    }

    /// Gives the ids of the batch's rows.
    pub fn push(&mut self, batch: &Batch) -> Vec<String> {
        let Head { number, scopes, runs } = &mut self.head;
        let scope = scopes.iter().rposition(|known| *known == batch.scope).unwrap_or_else(|| {
            scopes.push(batch.scope.clone());
            scopes.len() - 1
        });
        for row in &batch.rows {
            encode_into(&mut self.body, &(&batch.session_id, row.role, row.recorded_at, &row.content));
            self.body.push(b'\n');
        }
        let run = Run {
            scope,
            session: batch.session_id.clone(),
            first_line: runs.last().map_or(0, |last| last.first_line + last.timestamps.len() as u32),
            timestamps: batch.rows.iter().map(|row| Some(row.timestamp)).collect(),
        };
        let ids = run.rows(*number).map(|(_, id)| id.to_string()).collect();
        runs.push(run);
        ids
    }

    /// Removes those of the sorted `lines` that `scope` can see, and gives a head that lists just them.
    pub fn remove(&mut self, scope: &Scope, lines: &[u32]) -> Head {
        let Head { number, scopes, runs } = &mut self.head;
        let mut removed = Head { number: *number, scopes: scopes.clone(), runs: Vec::new() };
        let mut gone = Vec::new();
        for run in runs.iter_mut().filter(|run| viewers(&scopes[run.scope]).any(|viewer| viewer == *scope)) {
            let numbered = run.timestamps.iter_mut().zip(run.first_line..);
            let timestamps =
                numbered.map(|(time, line)| time.take_if(|_| lines.binary_search(&line).is_ok()));
            let taken = Run { timestamps: timestamps.collect(), session: run.session.clone(), ..*run };
            gone.extend(taken.rows(*number).map(|(_, id)| id.line));
            removed.runs.push(taken);
        }
        runs.iter_mut().filter(|run| run.rows(*number).next().is_none()).for_each(|run| run.session.clear());
        let kept = self.body.split_inclusive(|byte| *byte == b'\n').zip(0..);
        let kept = kept.map(|(text, line)| if gone.binary_search(&line).is_ok() { b"\n" } else { text });
        self.body = kept.collect::<Vec<_>>().concat();
        removed
    }
}

/// The search index of a segment's lines.
pub fn index(body: &[u8]) -> Result<Vec<u8>> {
    let (mut index, mut start) = (IndexBuilder::default(), 0);
    for end in memchr::memchr_iter(b'\n', body) {
        let (_, _, _, content): (IgnoredAny, IgnoredAny, IgnoredAny, String) =
            if start < end { decode(&body[start..end])? } else { Default::default() };
        index.push(&content, None);
        start = end + 1;
    }
    Ok(index.finish())
}

/// The scopes that see a row written under `scope`: its own, and the same with no task.
pub fn viewers(scope: &Scope) -> impl Iterator<Item = Scope> {
    let taskless = scope.task_id.is_some().then(|| Scope { task_id: None, ..scope.clone() });
    [scope.clone()].into_iter().chain(taskless)
}

/// A segment's rows, read back.
pub struct Body {
    bytes: Uint8Array,
    line_ends: Vec<u32>,
    /// The lines that were written under a task, in order.
    tasks: Vec<(Range<u32>, String)>,
}

impl Body {
    pub fn new(bytes: Uint8Array, tasks: Vec<(Range<u32>, String)>) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', &bytes.to_vec()).map(|at| at as u32).collect();
        Self { line_ends, bytes, tasks }
    }

    fn task_of(&self, line: u32) -> Option<String> {
        let (lines, task_id) = self.tasks.get(self.tasks.partition_point(|(lines, _)| lines.end <= line))?;
        lines.contains(&line).then(|| task_id.clone())
    }

    pub fn size(&self) -> usize {
        self.bytes.length() as usize
    }

    /// Leaves out those of the sorted `ids` that have been removed.
    pub fn rows(&self, ids: &[RowId], visit: &mut dyn FnMut(usize, Row)) -> Result<()> {
        let start_of = |line: usize| line.checked_sub(1).map_or(0, |before| self.line_ends[before] + 1);
        let ids = &ids[..ids.partition_point(|id| (id.line as usize) < self.line_ends.len())];
        let (Some(first), Some(last)) = (ids.first(), ids.last()) else { return Ok(()) };
        let offset = start_of(first.line as usize);
        let bytes = self.bytes.subarray(offset, self.line_ends[last.line as usize]).to_vec();
        for (at, id) in ids.iter().enumerate() {
            let (start, end) =
                (start_of(id.line as usize) - offset, self.line_ends[id.line as usize] - offset);
            if start < end {
                let (session_id, role, recorded_at, content): (String, Role, Millis, String) =
                    decode(&bytes[start as usize..end as usize])?;
                let task_id = self.task_of(id.line);
                visit(at, Row { id: id.to_string(), session_id, task_id, role, content, recorded_at });
            }
        }
        Ok(())
    }
}
