//! What a run found out about an app's prompts and about excluded turns, as hashes that a checkpoint can keep.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::frames::Frame;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Patterns {
    pub(super) examples: BTreeSet<u64>,
    pub(super) templates: BTreeSet<Frame>,
    /// The marks of excluded turns, each with the hash of the exclusion that left it and that of who spoke.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(in crate::conversation) excluded: BTreeSet<(u64, u64, u64)>,
}

impl Patterns {
    pub fn is_empty(&self) -> bool {
        self.examples.is_empty() && self.templates.is_empty() && self.excluded.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.examples.extend(&other.examples);
        self.templates.extend(&other.templates);
        self.excluded.extend(&other.excluded);
    }

    /// Those that `known` lacks.
    pub fn without(&self, known: &Self) -> Self {
        Self {
            examples: &self.examples - &known.examples,
            templates: &self.templates - &known.templates,
            excluded: &self.excluded - &known.excluded,
        }
    }

    /// One person's history is no copy of what another said. A speaker of 0 is unknown, and may be anyone.
    pub(in crate::conversation) fn rules_behind(&self, mark: u64, speaker: u64) -> impl Iterator<Item = u64> {
        let left = self.excluded.range((mark, 0, 0)..(mark + 1, 0, 0));
        left.filter(move |&&(.., other)| speaker == other || speaker == 0 || other == 0)
            .map(|&(_, rule, _)| rule)
    }
}

/// The same in every version and on every platform. It has six bytes, so that JavaScript can hold it.
pub fn digest(texts: &[&str]) -> u64 {
    let hash =
        texts.iter().fold(Sha256::new(), |hash, text| hash.chain_update(text).chain_update([0])).finalize();
    hash.iter().take(6).fold(0, |number, byte| number << 8 | u64::from(*byte))
}
