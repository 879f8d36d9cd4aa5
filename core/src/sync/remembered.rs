//! Counts the memories that came of conversations, from what the checkpoint has seen the store make.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::engine::Engine;
use super::naming;
use super::rows::StoredRow;
use crate::Result;
use crate::checkpoint::{
    Change, Doubt, Entry, ExtractionChange, Ledger, PlaceId, Remembered, RowTag, SessionLog, row_tag,
};
use crate::conversation::Role;
use crate::stores::WriteOptions;

type Session = (PlaceId, Rc<str>);

/// The questions of each conversation that this checkpoint sent for extraction.
#[derive(Default)]
pub(super) struct Tally {
    conversations: Vec<Vec<(Session, Vec<RowTag>)>>,
    not_sent: u64,
}

impl Tally {
    /// Takes the stored rows of one conversation.
    pub fn add<'a>(&mut self, ledger: &Ledger, place: PlaceId, rows: impl Iterator<Item = &'a StoredRow>) {
        let (mut parts, mut has_rows) = (Vec::new(), false);
        for (id, rows) in &rows.chunk_by(|row| &row.session) {
            has_rows = true;
            let id = &Rc::<str>::from(naming::in_store(id));
            let sent_from = |place: &PlaceId| {
                Some((*place, &ledger.session(*place, id)?.made)).filter(|(_, made)| made.sent.is_some())
            };
            let Some((place, made)) = ledger.variants_of(place).iter().find_map(sent_from) else {
                continue;
            };
            let sent: Vec<_> =
                rows.filter(|row| row.owner.is_some() && Some(row.recorded_at) > made.spared_until).collect();
            let questions = sent.iter().filter(|row| row.role == Role::User).map(|row| row_tag(&row.id));
            parts.extend((!sent.is_empty()).then(|| ((place, id.clone()), questions.collect())));
        }
        match parts.is_empty() {
            true => self.not_sent += u64::from(has_rows),
            false => self.conversations.push(parts),
        }
    }

    /// Takes the sessions of these tasks that it lacks, each as one conversation. Memories that a store holds already
    /// are found by their text, so their sessions are never compared.
    pub fn add_sessions_of(&mut self, ledger: &Ledger, task_ids: &[String]) {
        let mut known: HashSet<_> =
            self.conversations.iter().flatten().map(|(session, _)| session.clone()).collect();
        for (place, id) in task_ids.iter().flat_map(|task_id| ledger.sessions_of(task_id)) {
            let is_sent = |log: &&SessionLog| {
                log.made.sent.is_some() && log.made.spared_until.is_none() && !log.retired
            };
            if let Some(log) = ledger.session(place, id).filter(is_sent)
                && known.insert((place, id.into()))
            {
                let rows = log.owned.iter().map(|(id, _)| *id as RowTag).collect();
                self.conversations.push(vec![((place, id.into()), rows)]);
            }
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.conversations.append(&mut other.conversations);
        self.not_sent += other.not_sent;
    }

    pub fn count(&self, ledger: &Ledger, can_observe: bool) -> Remembered {
        let (conversations, not_sent) = (self.conversations.len() as u64, self.not_sent);
        let mut count =
            Remembered { conversations, not_sent, is_unobserved: !can_observe, ..Remembered::default() };
        let mut questions: HashMap<&Session, HashSet<RowTag>> = HashMap::new();
        for parts in &self.conversations {
            let (mut has_memory, mut doubt) = (false, None);
            for (session, rows) in parts {
                let Some(log) = ledger.session(session.0, &session.1) else { continue };
                has_memory |= rows.iter().any(|row| log.made.has_extracted(*row));
                let is_whole = rows.iter().all(|row| log.made.has_extracted(*row));
                doubt = doubt.max((!is_whole).then_some(log.made.doubt));
                questions.entry(session).or_default().extend(rows);
            }
            count.with_memories += u64::from(has_memory);
            count.to_redo += u64::from(doubt.is_some());
            count.pending += u64::from(doubt == Some(Doubt::Unchecked));
            count.missed += u64::from(doubt == Some(Doubt::Missed));
        }
        for ((place, id), rows) in questions {
            let of_these = ledger.session(*place, id).into_iter().flat_map(|log| log.made.of_rows(&rows));
            count.memories += of_these.map(|seen| seen.memories.len() as u64).sum::<u64>();
        }
        count
    }

    /// Those with a question that was never seen to give a memory.
    pub fn unproven_sessions(&self, ledger: &Ledger) -> Vec<(PlaceId, String)> {
        let is_unproven = |((place, id), rows): &&(Session, Vec<RowTag>)| {
            ledger.session(*place, id).is_some_and(|log| rows.iter().any(|row| !log.made.has_extracted(*row)))
        };
        let sessions = self.conversations.iter().flatten().filter(is_unproven).map(|(session, _)| session);
        sessions.unique().map(|(place, id)| (*place, id.to_string())).collect()
    }
}

/// Has the store extract those rows of these sessions which this checkpoint sent and never saw give a memory. Only the
/// store's sole writer may call it. If it is interrupted, the next import finishes it.
pub(super) async fn extract_again(engine: &Engine, sessions: Vec<(PlaceId, String)>) -> Result<()> {
    let missed =
        |(place, id)| Entry::Session { place, id, change: Change::Extraction(ExtractionChange::Missed) };
    engine.context.checkpoint.record(sessions.into_iter().map(missed).collect()).await?;
    extract_missed(engine).await
}

/// The same for every session that the checkpoint has as missed.
pub(super) async fn extract_missed(engine: &Engine) -> Result<()> {
    // The copies can be deleted only once the store has been seen to finish with them.
    let mut engine = engine.clone();
    let options = &mut engine.context.options;
    if options.wait_every == 0 {
        options.wait_every = WriteOptions::default().wait_every;
    }
    engine.new_policy().close().await
}

/// Has the checkpoint catch up with what the store has made of its rows. It saves nothing, and changes no store.
/// Returns whether that can be seen, or `None` if the store makes no memories.
pub(super) async fn catch_up(engine: &Engine) -> Result<Option<bool>> {
    let mut engine = engine.clone();
    engine.context.options.dry_run = true;
    let mut policy = engine.new_policy();
    policy.start().await?;
    Ok(policy.is_for_extraction().then(|| policy.can_observe()))
}
