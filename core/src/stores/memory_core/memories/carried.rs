//! Finds, among a scope's rows, the memories that imports carried in.

use std::collections::{BTreeMap, BTreeSet};

use super::carrier::Carrier;
use crate::conversation::Role;
use crate::scope::Scope;
use crate::stores::model::Row;
use crate::stores::pager::Pager;
use crate::stores::rows::Rows;
use crate::stores::store::Store;
use crate::{Result, time};

pub(super) struct Carried {
    pub import: String,
    pub strategy_type: String,
    pub content: String,
    pub created_at: String,
}

pub(super) struct CarriedScan<'a> {
    rows: Pager<Rows<'a>>,
    /// Long memories by their session, until every piece has been seen.
    pieces: BTreeMap<String, Vec<Row>>,
    /// The sessions that hold real conversation.
    pub other_sessions: BTreeSet<String>,
}

impl<'a> CarriedScan<'a> {
    pub fn new(store: &'a dyn Store, scope: &'a Scope) -> Self {
        Self {
            rows: Pager::new(Rows::of_scope(store, scope), None),
            pieces: BTreeMap::new(),
            other_sessions: BTreeSet::new(),
        }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Carried>>> {
        let Some(rows) = self.rows.next().await? else {
            let whole = self.pieces.pop_first().map(|(_, pieces)| {
                let joined = pieces
                    .into_iter()
                    .reduce(|first, next| Row { content: first.content + &next.content, ..next });
                joined.and_then(carried).into_iter().collect()
            });
            return Ok(whole);
        };
        let mut found = Vec::new();
        for row in rows {
            match Carrier::parse(&row.session_id).filter(|_| row.role == Role::User) {
                None => drop(self.other_sessions.insert(row.session_id)),
                Some(Carrier { in_pieces: true, .. }) => {
                    self.pieces.entry(row.session_id.clone()).or_default().push(row)
                }
                Some(_) => found.extend(carried(row)),
            }
        }
        Ok(Some(found))
    }
}

fn carried(row: Row) -> Option<Carried> {
    let Carrier { import, strategy_type, .. } = Carrier::parse(&row.session_id)?;
    Some(Carried {
        import: import.to_owned(),
        strategy_type: strategy_type.into_owned(),
        content: row.content,
        created_at: time::format(row.recorded_at),
    })
}
