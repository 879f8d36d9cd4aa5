//! Searches a local store's conversations. The host keeps rows in numbered segments, each with an index of its lines.

use std::fmt;

use futures::{StreamExt, stream};

use crate::Result;
use crate::search::{Index, Search, Tally};

const READS_AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowId {
    pub segment: u32,
    pub line: u32,
}

impl RowId {
    pub fn parse(id: &str) -> Option<Self> {
        let (segment, line) = id.split_once('-')?;
        Some(Self { segment: segment.parse().ok()?, line: line.parse().ok()? })
    }
}

impl fmt::Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.segment, self.line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionHit {
    pub session: usize,
    /// Of the session's first row among those that have the most of the search.
    pub position: usize,
}

/// Of sessions, given as their rows in order, those that match: the best first, and equal ones as they were given.
pub async fn find_sessions(
    search: &Search,
    sessions: &[&[RowId]],
    index_of: impl AsyncFn(u32) -> Result<Vec<u8>>,
) -> Result<Vec<SessionHit>> {
    if !search.has_words() {
        return Ok(Vec::new());
    }
    let mut segments: Vec<Vec<(usize, SessionHit)>> = Vec::new();
    for (session, rows) in sessions.iter().enumerate() {
        for (position, RowId { segment, line }) in rows.iter().enumerate() {
            segments.resize_with(segments.len().max(*segment as usize + 1), Vec::new);
            segments[*segment as usize].push((*line as usize, SessionHit { session, position }));
        }
    }
    let index_of = &index_of;
    let mut reads = stream::iter(segments.iter().zip(0..).filter(|(rows, _)| !rows.is_empty()))
        .map(|(rows, segment)| async move { (rows, index_of(segment).await) })
        .buffered(READS_AT_ONCE);

    let mut tally = Tally::new(search);
    // For each session, the most clauses that a row meets, and where that row is.
    let mut best_rows = vec![(0, 0); sessions.len()];
    while let Some((rows, index)) = reads.next().await {
        let texts: Vec<_> = rows.iter().map(|(line, row)| (*line, row.session)).collect();
        for (met, (_, row)) in tally.add(&Index::read(&index?)?, &texts).into_iter().zip(rows) {
            let best = &mut best_rows[row.session];
            if met > best.0 || met == best.0 && row.position < best.1 {
                *best = (met, row.position);
            }
        }
    }
    let mut found: Vec<_> =
        tally.scores().into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(found.into_iter().map(|(session, _)| SessionHit { session, position: best_rows[session].1 }).collect())
}
