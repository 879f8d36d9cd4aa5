//! What a project's last day looked like when it was read.
//!
//! Langfuse cannot list what has changed, and a row arrives only when its work has ended, under its start time. So a
//! later run lists that day again without payloads, and compares it slot by slot. No clock has to be trusted.

use serde::{Deserialize, Serialize};

use super::reading::Stores;
use crate::time::Millis;

pub const SLOT_MS: Millis = 10 * 60_000;
const SLOTS: usize = 24 * 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watermark {
    /// A hash of the options and version. Others may find conversations where these found none.
    pub fingerprint: String,
    pub stores: Stores,
    /// How many traces the deprecated list had, at the last whole read.
    pub legacy_traces: u64,
    pub day: Day,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Day {
    pub start: Millis,
    /// For each slot, the sum of its rows' hashes.
    sums: Vec<u32>,
}

impl Day {
    pub fn ending(end: Millis) -> Self {
        Self::starting(end - SLOTS as Millis * SLOT_MS)
    }

    pub fn starting(start: Millis) -> Self {
        Self { start, sums: vec![0; SLOTS] }
    }

    pub fn add(&mut self, start: Millis, hash: u64) {
        if let Some(sum) = self.slot(start).and_then(|slot| self.sums.get_mut(slot)) {
            *sum = sum.wrapping_add(hash as u32);
        }
    }

    /// Makes the next run read this slot again, whatever it then holds.
    pub fn unsettle(&mut self, start: Millis) {
        self.add(start, 1);
    }

    /// Whether the slot of this time is as it was at an earlier look. A time after the day is new.
    pub fn matches(&self, earlier: &Self, start: Millis) -> bool {
        let sum = |day: &Self| day.sums.get(day.slot(start)?).copied();
        sum(earlier).is_some() && sum(earlier) == sum(self)
    }

    fn slot(&self, start: Millis) -> Option<usize> {
        usize::try_from((start - self.start).div_euclid(SLOT_MS)).ok()
    }
}
