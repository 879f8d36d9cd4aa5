//! Keeps a run within the model calls that it was allowed.

use itertools::Itertools;

use super::cost::Load;
use crate::checkpoint::Ledger;
use crate::conversation::Role;
use crate::scope::Destination;
use crate::stores::extraction::{Cost, SessionLoad};
use crate::stores::model::Batch;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Fits,
    /// A later run has room for it.
    NotNow,
    /// It alone may take so many calls, which is more than any run is allowed.
    Never(u64),
}

/// Counts all that a run gives the model, whether or not there is a limit.
pub(super) struct Budget {
    limit: Option<u64>,
    load: Load,
    /// The most that the load may take.
    spent: u64,
    /// Once something did not fit, nothing smaller goes ahead of it.
    is_used_up: bool,
}

impl Budget {
    pub fn new(limit: Option<u64>, ledger: &Ledger, destination: &Destination) -> Self {
        let sent = ledger.sessions_at(destination).filter(|(.., log)| log.made.sent.is_some());
        let scopes = sent.map(|(place, ..)| place).dedup().filter_map(|place| ledger.scope(place));
        let load =
            Load::beside(scopes.map(|scope| (scope.team_id.clone(), scope.agent_id.clone())).collect());
        Self { limit, load, spent: 0, is_used_up: false }
    }

    /// Counts these batches, unless they do not fit. They are kept or left together.
    pub fn spend(&mut self, batches: &[&Batch]) -> Fit {
        let sessions: Vec<_> =
            batches.chunk_by(|one, next| one.session_id == next.session_id).map(load_of).collect();
        let calls_on = |load: &Load| sessions.iter().map(|session| load.most_calls_for(session)).sum::<u64>();
        let calls = calls_on(&self.load);
        if let Some(limit) = self.limit.filter(|_| calls > 0) {
            let alone = calls_on(&Load::default());
            if alone > limit {
                return Fit::Never(alone);
            }
            self.is_used_up |= self.spent + calls > limit;
            if self.is_used_up {
                return Fit::NotNow;
            }
        }
        self.spent += calls;
        sessions.iter().for_each(|session| self.load.add(session));
        Fit::Fits
    }

    pub fn cost(&self) -> Cost {
        self.load.cost()
    }
}

fn load_of<'a>(batches: &[&'a Batch]) -> SessionLoad<'a> {
    let (scope, rows) = (&batches[0].scope, || batches.iter().flat_map(|batch| &batch.rows));
    SessionLoad {
        agent: (&scope.team_id, &scope.agent_id),
        rows: rows().count(),
        questions: rows().filter(|row| row.role == Role::User).count(),
        bytes: rows().map(|row| row.content.len()).sum(),
    }
}
