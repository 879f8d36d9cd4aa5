//! Lists and searches this browser's conversations, reading only the rows that are shown.

use memferry_core::Result;
use memferry_core::search::{Search, SessionSummary, is_current_index, title};
use memferry_core::stores::Scope;
use memferry_core::stores::local::{RowId, SessionHit, find_sessions};
use memferry_web_protocol::{Span, Window};

use super::{Messages, key, segment};
use crate::storage::database::{Change, Table};

impl Messages {
    /// Newest first or, with a search, best first.
    pub async fn sessions(
        &self,
        scope: &Scope,
        search: Option<&Search>,
        span: Span,
    ) -> Result<Window<SessionSummary>> {
        let sessions = self.catalog.borrow_mut().sessions(scope);
        let hits = match search {
            None => (0..sessions.len()).map(|session| SessionHit { session, position: 0 }).collect(),
            Some(search) => {
                let rows: Vec<&[RowId]> = sessions.iter().map(|session| &session.rows[..]).collect();
                find_sessions(search, &rows, async |segment| self.index(segment).await).await?
            }
        };
        let (shown, search) = (span.of(hits.into_iter(), |hit| hit), search.cloned().unwrap_or_default());
        let mut items = Vec::new();
        for SessionHit { session, position } in shown.items {
            let session = &sessions[session];
            let (id, mut text) = (session.rows[position], String::new());
            self.body(id.segment).await?.rows(&[id], &mut |_, row| text = row.content)?;
            items.push(SessionSummary {
                session_id: session.id.to_string(),
                title: title(&text, &search),
                position,
                messages: session.rows.len(),
                last: session.last,
            });
        }
        Ok(Window { items, total: shown.total })
    }

    /// A segment that memferry 0.1.0 wrote gets its index the first time that it is searched.
    async fn index(&self, segment: u32) -> Result<Vec<u8>> {
        let (key, database) = (key(segment), &self.database);
        let stored =
            self.indexes.get_or(segment.to_string(), database.array(Table::SegmentIndexes, key)).await?;
        if is_current_index(&stored) {
            return Ok(stored);
        }
        let head = database.bytes(Table::SegmentHeads, key).await?;
        let index = segment::index(&database.bytes(Table::Segments, key).await?)?;
        let put = vec![Change::put_bytes(Table::SegmentIndexes, key, &index)];
        // With no room to keep it, the search is only slower.
        drop(database.commit_if((Table::SegmentHeads, key), &|now| now == head, put).await);
        self.indexes.remove(&segment.to_string());
        Ok(index)
    }
}
