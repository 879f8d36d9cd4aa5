//! Reads back, and sorts every message into same, missing, doubled or not ours. It writes nothing.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::align::align;
use super::copies::{Copies, Holders};
use super::elsewhere::Search;
use super::engine::Engine;
use super::lookup::look_up;
use super::naming;
use super::remembered::Tally;
use super::rows::StoredRow;
use super::sought::Sought;
use super::taken_back::{Found, Matcher, TakenBack};
use super::wanted::{Assigned, Group, Wanted, group};
use crate::Result;
use crate::backup::Failures;
use crate::checkpoint::Remembered;
use crate::conversation::{Excluded, Role};
use crate::monitor::{HeldBack, HoldReason};
use crate::stores::{Context, Scope};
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
    /// Of the rows that count as the same, those that show a secret which an import would mask now.
    #[serde(default)]
    pub unmasked: u64,
    /// `None` for a store that makes no memories.
    pub remembered: Option<Remembered>,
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
    /// Nor are these missing: someone chose to take them back.
    pub taken_back: Vec<HeldBack>,
    /// Messages that an exclusion met. They are not looked for, and never repaired.
    #[serde(default)]
    pub excluded: Excluded,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SessionCheck {
    pub session_id: String,
    pub scope: Scope,
    pub counts: Counts,
    /// The first of the differences.
    pub findings: Vec<Finding>,
    /// The ids of the doubled rows that can be removed by themselves. If there are others, the session is replaced.
    #[serde(default)]
    pub copies: Vec<String>,
    /// The ids of the rows that show a secret. A replacement removes them, and its repair writes them masked.
    #[serde(default)]
    pub unmasked: Vec<String>,
    /// What each of those should say.
    #[serde(skip)]
    pub masked: Vec<Arc<str>>,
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
    /// The id of its conversation, which a long one's further sessions have with a suffix.
    pub fn conversation_id(&self) -> &str {
        if naming::is_imported(&self.session_id) { naming::stem(&self.session_id) } else { &self.session_id }
    }

    pub fn needs_replacing(&self) -> bool {
        self.counts.doubled > 0 || !self.unmasked.is_empty()
    }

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
    /// Nothing is left to mend.
    pub fn is_exact(&self) -> bool {
        self.counts.is_exact() && self.unmasked == 0
    }

    /// An import repairs what is only missing.
    pub fn sessions_to_replace(&self) -> impl Iterator<Item = &SessionCheck> {
        self.sessions.iter().filter(|session| session.needs_replacing())
    }

    /// Adds what the store holds of these conversations.
    pub(super) async fn check(
        &mut self,
        engine: &Engine,
        assigned: &[Assigned<'_>],
        tally: &mut Tally,
    ) -> Result<()> {
        let mut groups = group(engine, assigned)?;
        look_up(engine, &mut groups, Search::MissingAndDoubled).await?;
        let Context { checkpoint, clock, options, .. } = &engine.context;
        let ledger = checkpoint.ledger();
        let anyones = TakenBack::of_anyone(&ledger, &engine.destination());
        let anyones = &anyones.index();
        for group in &groups {
            let taken_back = TakenBack::of(&ledger, &engine.destination(), &group.scope);
            let taken_back = Matcher { own: taken_back.index(), anyones };
            // A session may hold several conversations, and then none of them calls the others' rows foreign or copies.
            let (mut others_rows, mut aligned) = (HashSet::new(), Vec::new());
            for item in &group.wanted {
                let rows = item.rows(&group.stored);
                let own = align(item, &rows, clock.now());
                let elsewhere = item.elsewhere.iter().map(|(_, row)| row);
                others_rows
                    .extend(own.iter().flatten().map(|at| rows[*at]).chain(elsewhere).map(|row| &*row.id));
                let held =
                    own.iter().flatten().map(|at| rows[*at]).chain(item.elsewhere.iter().map(|(_, row)| row));
                tally.add(&ledger, group.place, held);
                aligned.push((item, rows, own));
            }
            let holders = Holders::of(group);
            for (item, rows, own) in aligned {
                if item.was_captured_live(&group.stored) {
                    self.captured_live.push(HeldBack::new(item.conversation, HoldReason::CapturedLive));
                    continue;
                }
                let mut holding = Holding::of(item, &rows, &own);
                let Found { sessions, rows: taken } = taken_back.find(item, &holding.held, clock.now());
                if !options.include_undone && !sessions.is_empty() {
                    let whole = HeldBack::new(item.conversation, HoldReason::TakenBack);
                    if !item.is_pack() {
                        self.taken_back.push(whole);
                        continue;
                    }
                    self.taken_back.push(HeldBack { messages: taken.len(), ..whole });
                    holding.left_out.extend(taken.into_keys());
                }
                for session in check(group, item, (&rows, &own), holding, &others_rows, &holders, clock.now())
                {
                    self.counts.add(session.counts);
                    self.unmasked += session.unmasked.len() as u64;
                    self.sessions.push(session);
                }
            }
        }
        Ok(())
    }
}

/// What the store holds of one conversation.
struct Holding<'a> {
    /// The row that counts as each message.
    held: Vec<Option<&'a StoredRow>>,
    /// Rows of other sessions that repeat one, each with its position.
    copies: Vec<(usize, &'a StoredRow)>,
    /// The positions of the messages that are not to be there.
    left_out: HashSet<usize>,
}

impl<'a> Holding<'a> {
    fn of(item: &'a Wanted<'_>, rows: &[&'a StoredRow], own: &[Option<usize>]) -> Self {
        let mut held: Vec<_> = own.iter().map(|row| Some(rows[(*row)?])).collect();
        let mut copies = Vec::new();
        for (position, row) in &item.elsewhere {
            // What the bot wrote itself is the one to keep.
            let is_live = !naming::is_imported(&row.session);
            let copy =
                if is_live || held[*position].is_none() { held[*position].replace(row) } else { Some(row) };
            copies.extend(copy.map(|copy| (*position, copy)));
        }
        Self { held, copies, left_out: HashSet::new() }
    }
}

/// `own` pairs its messages with `rows`, those of its own sessions.
fn check(
    group: &Group<'_>,
    item: &Wanted<'_>,
    (rows, own): (&[&StoredRow], &[Option<usize>]),
    Holding { held, copies, left_out }: Holding<'_>,
    others_rows: &HashSet<&str>,
    holders: &Holders,
    now: Millis,
) -> Vec<SessionCheck> {
    let excerpt = |position: usize| item.messages[position].content.chars().take(EXCERPT_CHARS).collect();
    let finding = |row: &StoredRow, repeats: Option<usize>| Finding {
        verdict: if repeats.is_some() { Verdict::Doubled } else { Verdict::NotOurs },
        role: row.role,
        timestamp: row.recorded_at,
        row_id: Some(row.id.clone()),
        excerpt: repeats.map(excerpt),
    };
    let mut checks: BTreeMap<&str, SessionCheck> = BTreeMap::new();
    let mut session = held.iter().flatten().next().map_or(&*item.conversation.session_id, |row| &row.session);
    for (position, (message, row)) in item.messages.iter().zip(&held).enumerate() {
        if let Some(row) = row {
            session = &row.session;
            let check = checks.entry(session).or_default();
            check.counts.same += 1;
            // What the bot wrote itself is not ours to clean.
            if row.is_unmasked && naming::is_imported(session) {
                check.unmasked.push(row.id.clone());
                check.masked.push(message.content.clone());
            }
        } else if !left_out.contains(&position) {
            let (role, timestamp, excerpt) = (message.role, message.timestamp, Some(excerpt(position)));
            let finding = Finding { verdict: Verdict::Missing, role, timestamp, row_id: None, excerpt };
            checks.entry(session).or_default().note(finding);
        }
    }
    let evidence = Copies::new(group, item, holders);
    for (position, row) in copies.into_iter().filter(|(at, row)| evidence.is_copy(row, held[*at])) {
        let check = checks.entry(&row.session).or_default();
        check.note(finding(row, Some(position)));
        check.copies.push(row.id.clone());
    }

    let sought = Sought::new(item, now);
    let start = own.iter().flatten().map(|row| rows[*row].said_at).fold(sought.time(0), Millis::min);
    let positions = item.keys.iter().zip(0..).into_group_map();
    let paired: HashSet<_> = own.iter().flatten().collect();
    // What was stored before these messages began belongs to an earlier part of the thread, whatever its text. So
    // does what follows their end to a later part, unless it is a history that surely repeats them.
    let is_within = |row: &StoredRow| (start..=sought.end()).contains(&row.said_at);
    let repeated = |row: &StoredRow| {
        positions.get(&row.key)?.iter().copied().find(|&at| match is_within(row) {
            true => {
                !sought.differs_from(at, row)
                    || row.owner.is_none() && !row.is_displaced && sought.is_distinctive(at)
            }
            false => {
                row.said_at > start && sought.is_same_distinctive_turn(at, row) && sought.may_be(at, row)
            }
        })
    };
    let unpaired = rows.iter().enumerate().filter(|(at, _)| !paired.contains(at));
    let unpaired: Vec<_> =
        unpaired.map(|(_, row)| (row, repeated(row).filter(|at| evidence.is_copy(row, held[*at])))).collect();
    // An import of this input could not write such a session afresh.
    let has_other_parts: HashSet<_> = unpaired
        .iter()
        .filter(|(row, repeats)| {
            repeats.is_none() && (item.is_threadless() || !is_within(row))
                || others_rows.contains(&*row.id)
                || naming::is_part(&row.session)
                || naming::is_pack(&row.session) && !item.is_verbatim()
        })
        .map(|(row, _)| &row.session)
        .collect();
    for &(row, repeats) in unpaired.iter().filter(|(row, _)| !others_rows.contains(&*row.id)) {
        // With no row to keep in its stead it would take the whole session with it.
        let repeats = repeats.filter(|at| held[*at].is_some() || !has_other_parts.contains(&row.session));
        let check = checks.entry(&row.session).or_default();
        check.note(finding(row, repeats));
        let home = repeats.and_then(|at| held[at]).map(|home| &home.session);
        let goes_alone = home.is_some_and(|home| *home != row.session || has_other_parts.contains(home));
        check.copies.extend(goes_alone.then(|| row.id.clone()));
    }
    let named = |(id, check): (&str, _)| SessionCheck {
        session_id: naming::in_store(id),
        scope: group.scope.clone(),
        ..check
    };
    checks.into_iter().map(named).collect()
}
