//! Finds, among a scope's rows, the memories that imports carried in.

use std::collections::BTreeMap;

use super::carrier::Carrier;
use super::dates;
use crate::Result;
use crate::conversation::Role;
use crate::scope::Scope;
use crate::stores::model::Row;
use crate::stores::pager::Pager;
use crate::stores::rows::{Rows, recorded_late};
use crate::stores::store::Store;
use crate::time::Millis;

pub(super) struct Carried {
    pub import: String,
    pub session_id: String,
    pub strategy_type: String,
    pub content: String,
    pub task_id: Option<String>,
    pub recorded_at: Millis,
    pub created_at: Millis,
    /// It had an `updated_at`, equal to that.
    pub is_updated: bool,
    /// It was repaired after its neighbours were stored, so its own time is earlier than that.
    pub is_recorded_late: bool,
}

pub(super) struct CarriedScan<'a> {
    rows: Pager<Rows<'a>>,
    /// Long memories by their session, until every piece has been seen.
    pieces: BTreeMap<String, Vec<Row>>,
    /// The rows of real conversation that the last call came across, oldest first.
    pub other_rows: Vec<Row>,
}

impl<'a> CarriedScan<'a> {
    pub fn new(store: &'a dyn Store, scope: &'a Scope) -> Self {
        Self {
            rows: Pager::new(Rows::of_scope(store, scope), None),
            pieces: BTreeMap::new(),
            other_rows: Vec::new(),
        }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Carried>>> {
        self.other_rows.clear();
        let Some(rows) = self.rows.next().await? else {
            let whole = self.pieces.pop_first().map(|(_, pieces)| {
                let joined = pieces
                    .into_iter()
                    .reduce(|first, next| Row { content: first.content + &next.content, ..next });
                joined.and_then(|row| carried(row, true)).into_iter().collect()
            });
            return Ok(whole);
        };
        let mut found = Vec::new();
        let late = recorded_late(rows.iter().map(|row| row.recorded_at));
        for (row, is_late) in rows.into_iter().zip(late) {
            match Carrier::parse(&row.session_id).filter(|_| row.role == Role::User) {
                None => self.other_rows.push(row),
                Some(Carrier { in_pieces: true, .. }) => {
                    self.pieces.entry(row.session_id.clone()).or_default().push(row)
                }
                Some(_) => found.extend(carried(row, is_late)),
            }
        }
        Ok(Some(found))
    }
}

fn carried(row: Row, is_recorded_late: bool) -> Option<Carried> {
    let Carrier { import, strategy_type, group, .. } = Carrier::parse(&row.session_id)?;
    Some(Carried {
        import: import.to_owned(),
        strategy_type: strategy_type.into_owned(),
        created_at: dates::date_of(group, row.recorded_at),
        is_updated: dates::is_updated(group),
        task_id: row.task_id,
        session_id: row.session_id,
        content: row.content,
        recorded_at: row.recorded_at,
        is_recorded_late,
    })
}
