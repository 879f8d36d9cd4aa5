//! What is ticked. The core keeps that as exclusions, which name traces and so outlast any regrouping.

use std::borrow::Cow;
use std::collections::HashSet;

use memferry_core::conversation::{Conversation, ExcludedBy, Exclusions, Message, Verdicts, turn_starts};
use memferry_core::job::Traces;
use memferry_core::stores::memory_core::batch_sizes;
use memferry_web_protocol::{Span, Turns};

#[derive(Default)]
pub struct Ticks {
    exclusions: Exclusions,
    pub verdicts: Verdicts,
}

impl Ticks {
    pub fn new(exclusions: Exclusions, traces: &Traces) -> Self {
        Self { verdicts: traces.judge(&exclusions), exclusions }
    }

    /// The same ticks for the same source, read in another way. A conversation that `before` had no trace of is ticked
    /// if most of its own were.
    pub fn carried_over(&self, before: &[Conversation], traces: &Traces) -> Self {
        let unticked =
            (0..before.len()).filter(|&key| !self.is_ticked(key) && self.rule_against(key).is_none());
        let mut exclusions = self.exclusions.clone();
        if unticked.count() * 2 > before.len() {
            let known: HashSet<&str> =
                before.iter().flat_map(|one| &one.trace_ids).map(String::as_str).collect();
            let is_new = |one: &&Conversation| !one.trace_ids.iter().any(|id| known.contains(&**id));
            exclusions.tick(&Vec::from_iter(traces.conversations().iter().filter(is_new)), None, false);
        }
        Self::new(exclusions, traces)
    }

    pub fn change(&mut self, traces: &Traces, change: impl FnOnce(&mut Exclusions)) {
        change(&mut self.exclusions);
        self.verdicts = traces.judge(&self.exclusions);
    }

    pub fn for_later_runs(&self, traces: &Traces) -> Exclusions {
        self.exclusions.for_later_runs(traces.conversations(), &self.verdicts)
    }

    /// Whether any of it is to be written.
    pub fn is_ticked(&self, key: usize) -> bool {
        !self.verdicts.exclude_all_of(key)
    }

    /// Why ticking it would bring nothing in, if so.
    pub fn rule_against(&self, key: usize) -> Option<ExcludedBy> {
        let reasons = self.verdicts.of(key);
        reasons
            .first()
            .copied()
            .flatten()
            .filter(|_| reasons.iter().all(|by| by.is_some_and(|by| !by.is_by_hand())))
    }

    pub fn excluded_messages(&self, key: usize) -> usize {
        self.verdicts.of(key).iter().flatten().count()
    }

    /// As it would be written.
    pub fn applied<'c>(&self, key: usize, conversation: &'c Conversation) -> Cow<'c, Conversation> {
        let mut conversation = Cow::Borrowed(conversation);
        if !self.verdicts.of(key).is_empty() {
            self.verdicts.apply(key, conversation.to_mut());
        }
        conversation
    }

    pub fn turns(&self, key: usize, messages: &[Message], span: Span) -> Turns {
        let reason = |at: usize| self.verdicts.of(key).get(at).copied().flatten();
        let staying: Vec<usize> = (0..messages.len()).filter(|&at| reason(at).is_none()).collect();
        let sizes = batch_sizes(&Vec::from_iter(staying.iter().map(|&at| messages[at].clone())));
        let mut done = 0;
        let batches = sizes.into_iter().map(|size| {
            done += size;
            (staying[done - size], size)
        });
        let shown = span.offset..messages.len().min(span.offset.saturating_add(span.limit));
        Turns {
            starts: (1..).zip(turn_starts(messages)).filter(|(_, at)| shown.contains(at)).collect(),
            excluded: shown.filter_map(|at| Some((at, reason(at)?))).collect(),
            batches: batches.collect(),
        }
    }
}
