//! The people who asked to be forgotten. Their ids are kept only as hashes.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::backup::short_id;
use crate::digest;
use crate::time::Millis;

/// An id that stands for a person. One text may be a different person in each of these roles.
#[derive(Clone, Copy)]
pub(crate) enum Alias<'a> {
    /// In a store or a backup.
    User(&'a str),
    /// As traces name their end user.
    Name(&'a str),
    /// An agent that was theirs alone.
    Agent(&'a str),
}

impl Alias<'_> {
    /// The same for a long id and for what a backup shortens it to.
    pub fn hash(self) -> u64 {
        let (role, id) = match self {
            Self::User(id) => ("user", id),
            Self::Name(id) => ("name", id),
            Self::Agent(id) => ("agent", id),
        };
        digest::of_id(&format!("{role}:{}", short_id(id.trim())))
    }
}

/// One person who stays out of every store that this checkpoint writes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Forgotten {
    /// A hash of the id that was given for them.
    pub id: String,
    pub at: Millis,
}

#[derive(Default)]
pub(crate) struct ForgottenPeople {
    /// Oldest first, each with the hashes of its aliases.
    records: Vec<(Forgotten, Vec<u64>)>,
    hashes: HashSet<u64>,
}

impl ForgottenPeople {
    /// Forgetting someone again keeps the first date, and adds to their aliases.
    pub(super) fn add(&mut self, person: Forgotten, hashes: Vec<u64>) {
        self.hashes.extend(&hashes);
        let Some((_, known)) = self.records.iter_mut().find(|(known, _)| known.id == person.id) else {
            return self.records.push((person, hashes));
        };
        known.retain(|hash| !hashes.contains(hash));
        known.extend(hashes);
    }

    pub(super) fn lift(&mut self, id: &str) {
        self.records.retain(|(person, _)| person.id != id);
        self.hashes.clear();
        self.records.iter().for_each(|(_, hashes)| self.hashes.extend(hashes));
    }

    pub fn has(&self, alias: Alias<'_>) -> bool {
        !self.hashes.is_empty() && self.hashes.contains(&alias.hash())
    }

    pub fn list(&self) -> &[(Forgotten, Vec<u64>)] {
        &self.records
    }
}
