//! Keeps a watch from telling of the same bad line or excluded turn each time that it is read again.

use foldhash::HashSet;

use super::quiet::version_of;
use crate::conversation::{Excluded, Filter};
use crate::digest;
use crate::job::contents::Traces;
use crate::sources::Loaded;

#[derive(Default)]
pub(super) struct Told {
    messages: HashSet<u64>,
    /// The versions of conversations whose exclusions have been counted.
    judged: HashSet<u64>,
    /// The most problems that one read has counted beyond those that it listed.
    unlisted: u64,
}

impl Told {
    /// What the filter is about to exclude of those conversations that are news.
    pub fn newly_excluded(&mut self, traces: &Traces, filter: &Filter) -> Excluded {
        if filter.exclude.is_empty() {
            return Excluded::default();
        }
        let mut chosen = traces.loaded.preview.select(filter);
        chosen.retain(|at| self.judged.insert(version_of(&traces.conversations()[*at])));
        traces.judge(&filter.exclude).count(chosen.iter().copied())
    }

    /// Leaves only the warnings and problems that are news.
    pub fn keep_new(&mut self, Loaded { warnings, problems, .. }: &mut Loaded) {
        let unlisted = problems.count - problems.listed.len() as u64;
        warnings.retain(|warning| self.messages.insert(digest::of_id(&warning.en)));
        problems.listed.retain(|problem| self.messages.insert(digest::of_id(&problem.message.en)));
        problems.count = problems.listed.len() as u64 + unlisted.saturating_sub(self.unlisted);
        self.unlisted = self.unlisted.max(unlisted);
    }
}
