//! Reads back, and sorts every message into same, missing, doubled or not ours. It writes nothing.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::align::align;
use super::engine::Engine;
use super::lookup::look_up;
use super::wanted::{Assigned, Group, Wanted, group};
use crate::Result;
use crate::backup::Failures;
use crate::conversation::Role;
use crate::monitor::{HeldBack, HoldReason, Stage};
use crate::stores::Scope;
use crate::time::Millis;

const FINDINGS_PER_SESSION: usize = 100;
const EXCERPT_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Counts {
    pub same: u64,
    pub missing: u64,
    /// Rows that repeat a message more often than it was said.
    pub doubled: u64,
    /// Rows that are no part of what was given.
    pub not_ours: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Verification {
    pub counts: Counts,
    /// Of a job on memories, only the first saved conversations in which something is missing or doubled.
    pub sessions: Vec<SessionCheck>,
    /// The memories that are missing, by their line.
    pub missing: Failures,
    /// Records that an import would skip, which are not looked for.
    pub failed: u64,
    /// Conversations that an import would hold back, which are not looked for.
    pub held_back: Vec<HeldBack>,
    /// They are not looked for, since an import would not write them.
    pub captured_live: Vec<HeldBack>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SessionCheck {
    pub session_id: String,
    pub scope: Scope,
    pub counts: Counts,
    /// The first of the differences.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Finding {
    pub verdict: Verdict,
    pub role: Role,
    pub timestamp: Millis,
    pub row_id: Option<String>,
    /// Left out for a row that is not ours.
    pub excerpt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Missing,
    Doubled,
    NotOurs,
}

impl Counts {
    /// Nothing is missing or doubled.
    pub fn is_exact(&self) -> bool {
        self.missing == 0 && self.doubled == 0
    }

    pub fn add(&mut self, other: Self) {
        self.same += other.same;
        self.missing += other.missing;
        self.doubled += other.doubled;
        self.not_ours += other.not_ours;
    }
}

impl SessionCheck {
    fn note(&mut self, finding: Finding) {
        *match finding.verdict {
            Verdict::Missing => &mut self.counts.missing,
            Verdict::Doubled => &mut self.counts.doubled,
            Verdict::NotOurs => &mut self.counts.not_ours,
        } += 1;
        if self.findings.len() < FINDINGS_PER_SESSION {
            self.findings.push(finding);
        }
    }
}

impl Verification {
    /// Those that a replacement would cure. An import repairs what is only missing.
    pub fn doubled_sessions(&self) -> impl Iterator<Item = &SessionCheck> {
        self.sessions.iter().filter(|session| session.counts.doubled > 0)
    }

    /// Adds what the store holds of these conversations.
    pub(super) async fn check(&mut self, engine: &Engine, assigned: &[Assigned<'_>]) -> Result<()> {
        let mut groups = group(engine, assigned)?;
        look_up(engine, &mut groups, Stage::Verifying).await?;
        for (group, item) in
            groups.iter().flat_map(|group| group.wanted.iter().map(move |item| (group, item)))
        {
            if item.was_captured_live(&group.stored) {
                self.captured_live.push(HeldBack::new(item.conversation, HoldReason::CapturedLive));
                continue;
            }
            for session in check(group, item, engine.context.clock.now()) {
                self.counts.add(session.counts);
                self.sessions.push(session);
            }
        }
        Ok(())
    }
}

fn check(group: &Group<'_>, item: &Wanted<'_>, now: Millis) -> Vec<SessionCheck> {
    let rows = item.rows(&group.stored);
    let held = align(item, &rows, now);
    let excerpt = |position: usize| item.messages[position].content.chars().take(EXCERPT_CHARS).collect();
    let mut checks: BTreeMap<&str, SessionCheck> = BTreeMap::new();

    let mut is_paired = vec![false; rows.len()];
    let mut session =
        held.iter().flatten().next().map_or(&*item.conversation.session_id, |row| &rows[*row].session);
    for (position, (message, row)) in item.messages.iter().zip(&held).enumerate() {
        if let Some(row) = *row {
            (is_paired[row], session) = (true, &rows[row].session);
            checks.entry(session).or_default().counts.same += 1;
        } else {
            let (role, timestamp, excerpt) = (message.role, message.timestamp, Some(excerpt(position)));
            let finding = Finding { verdict: Verdict::Missing, role, timestamp, row_id: None, excerpt };
            checks.entry(session).or_default().note(finding);
        }
    }

    // What was stored before these messages began belongs to an earlier part of the thread, whatever its text.
    let start =
        held.iter().flatten().map(|row| rows[*row].said_at).fold(item.messages[0].timestamp, Millis::min);
    // So does a row of ours from after their end, to a later part.
    let end = item.messages[item.messages.len() - 1].timestamp;
    let positions: HashMap<_, _> = item.keys.iter().zip(0..).collect();
    for (row, _) in rows.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired) {
        let is_within = row.said_at >= start && (row.said_at <= end || row.owner.is_none());
        let repeats = positions.get(&row.key).copied().filter(|_| is_within);
        checks.entry(&row.session).or_default().note(Finding {
            verdict: if repeats.is_some() { Verdict::Doubled } else { Verdict::NotOurs },
            role: row.role,
            timestamp: row.recorded_at,
            row_id: Some(row.id.clone()),
            excerpt: repeats.map(excerpt),
        });
    }
    let named = |(id, check): (&str, _)| SessionCheck {
        session_id: id.to_owned(),
        scope: group.scope.clone(),
        ..check
    };
    checks.into_iter().map(named).collect()
}
