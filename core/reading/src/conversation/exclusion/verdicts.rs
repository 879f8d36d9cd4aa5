//! Decides of every message whether it is excluded, and why.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::marks::{read_entry, speaker};
use super::rules::{Rule, Rules};
use super::turns::{Turn, turns};
use super::{Excluded, ExcludedBy, Exclusions};
use crate::conversation::{Conversation, Message, Patterns};

#[derive(Default)]
pub struct Verdicts {
    /// For each message of each conversation. A conversation that loses nothing has an empty list.
    reasons: Vec<Vec<Option<ExcludedBy>>>,
    /// The marks of what is excluded, for later runs.
    pub patterns: Patterns,
}

impl Exclusions {
    /// `known` has the marks that earlier runs left.
    pub fn judge(&self, conversations: &[Conversation], known: &Patterns) -> Verdicts {
        let mut verdicts = Verdicts::default();
        if self.is_empty() {
            return verdicts;
        }
        verdicts.reasons.resize(conversations.len(), Vec::new());
        let (rules, mut histories) = (Rules::of(self), Vec::new());
        for (index, conversation) in conversations.iter().enumerate() {
            let turns = turns(conversation);
            let mut exclude = |turn: &Turn<'_>, rule, goes: &dyn Fn(&Message) -> bool| {
                verdicts.exclude((index, conversation), turn, rule, goes);
            };
            if let Some(rule) = rules.on_conversation(conversation) {
                turns.iter().for_each(|turn| exclude(turn, rule, &|_| true));
                continue;
            }
            let rated = self.badly_rated(conversation);
            for turn in turns.iter().filter(|turn| !turn.is_history) {
                if let Some(&rule) = turn.traces.iter().find_map(|trace| rated.get(trace)) {
                    // A score may be on a trace that gave none of the replies, such as the first call of a tool loop.
                    let is_spared = |reply: &Message| {
                        turn.traces.contains(&reply.trace) && !rated.contains_key(&reply.trace)
                    };
                    let spares_some = !turn.replies.iter().all(is_spared);
                    exclude(turn, rule, &|reply| !(spares_some && is_spared(reply)));
                }
            }
            for (at, rule) in rules.on_turns(conversation, &turns) {
                exclude(&turns[at], rule, &|_| true);
            }
            let history: Vec<_> = turns.into_iter().filter(|turn| turn.is_history).collect();
            histories.extend((!history.is_empty()).then_some((index, history)));
        }

        let saved =
            LazyCell::new(|| HashSet::from_iter(self.turns.iter().flat_map(|entry| read_entry(entry).1)));
        let in_force = LazyCell::new(|| HashMap::from_iter(self.rules().map(|rule| (rule.hash, rule))));
        for (index, history) in histories {
            let (conversation, speaker) = (&conversations[index], speaker(&conversations[index]));
            let rules_behind = |verdicts: &Verdicts, mark: u64| -> Vec<Rule> {
                let hashes =
                    verdicts.patterns.rules_behind(mark, speaker).chain(known.rules_behind(mark, speaker));
                hashes.filter_map(|hash| in_force.get(&hash).copied()).collect()
            };
            // With no thread id, only its history shows that it carries on a conversation of an earlier file.
            let carried_on = history.last().filter(|_| conversation.thread.is_none()).and_then(|last| {
                let mut behind_each = last
                    .marks_left(&Vec::from_iter(last.replies), true)
                    .into_iter()
                    .map(|mark| rules_behind(&verdicts, mark));
                let mut rules = behind_each.next()?;
                behind_each.for_each(|others| {
                    rules.retain(|rule| others.iter().any(|other| other.hash == rule.hash))
                });
                rules.into_iter().find(|rule| rule.by == ExcludedBy::Session)
            });
            if let Some(rule) = carried_on {
                for turn in turns(conversation) {
                    verdicts.exclude((index, conversation), &turn, rule, &|_| true);
                }
            }
            for turn in history {
                let is_left = |mark: &u64| saved.contains(mark) || !rules_behind(&verdicts, *mark).is_empty();
                if turn.marks_sought().iter().any(is_left) {
                    verdicts.note((index, conversation), turn.at, ExcludedBy::Resent);
                }
            }
        }
        verdicts
    }

    /// The traces whose score meets a rule.
    fn badly_rated(&self, conversation: &Conversation) -> HashMap<u32, Rule> {
        let rated = conversation.scores.iter().filter_map(|(trace, score)| {
            let rule = self.scores.iter().find(|rule| rule.is_met_by(score))?;
            Some((*trace, Rule::new(ExcludedBy::Score, &rule.to_string())))
        });
        rated.collect()
    }
}

impl Verdicts {
    /// Why each message of a conversation is excluded. The list is empty if none is.
    pub fn of(&self, conversation: usize) -> &[Option<ExcludedBy>] {
        self.reasons.get(conversation).map_or(&[], Vec::as_slice)
    }

    /// Whether nothing of it stays.
    pub fn exclude_all_of(&self, conversation: usize) -> bool {
        !self.of(conversation).is_empty() && !self.of(conversation).contains(&None)
    }

    /// Takes the excluded messages out of the conversation at this index. It keeps its id and its other messages their
    /// times, so that a later run without the exclusion only adds to it.
    pub fn apply(&self, index: usize, conversation: &mut Conversation) {
        let stays = || self.of(index).iter().map(Option::is_none).chain(std::iter::repeat(true));
        let (mut messages, mut places) = (stays(), stays());
        conversation.messages.retain(|_| messages.next() == Some(true));
        conversation.places.retain(|_| places.next() == Some(true));
    }

    /// In the conversations at these indexes.
    pub fn count(&self, indexes: impl Iterator<Item = usize>) -> Excluded {
        let mut counts = ExcludedBy::ALL.map(|by| (by, 0));
        indexes.flat_map(|index| self.of(index)).flatten().for_each(|&by| counts[by as usize].1 += 1);
        counts.into_iter().filter(|(_, count)| *count > 0).collect()
    }

    /// Excludes the replies that `goes` picks, and the question if that leaves it none.
    fn exclude(
        &mut self,
        of: (usize, &Conversation),
        turn: &Turn<'_>,
        rule: Rule,
        goes: &dyn Fn(&Message) -> bool,
    ) {
        let first_reply = turn.at.start + turn.question.len();
        let (positions, replies): (Vec<_>, Vec<_>) =
            (first_reply..).zip(turn.replies).filter(|it| goes(it.1)).unzip();
        let question = (turn.at.start..first_reply).filter(|_| replies.len() == turn.replies.len());
        self.note(of, question.chain(positions), rule.by);
        let (marks, speaker) = (turn.marks_left(&replies, rule.by.is_by_hand()), speaker(of.1));
        self.patterns.excluded.extend(marks.into_iter().map(|mark| (mark, rule.hash, speaker)));
    }

    /// The first reason stands.
    fn note(
        &mut self,
        (index, conversation): (usize, &Conversation),
        at: impl Iterator<Item = usize>,
        by: ExcludedBy,
    ) {
        let reasons = &mut self.reasons[index];
        reasons.resize(conversation.messages.len(), None);
        at.for_each(|at| _ = reasons[at].get_or_insert(by));
    }
}
