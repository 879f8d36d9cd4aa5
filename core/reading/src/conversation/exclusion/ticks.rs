//! Keeps what a person ticks and unticks as exclusions. They name traces, so they outlast any regrouping.

use super::rules::Rules;
use super::turns::turns;
use super::{Exclusions, Verdicts};
use crate::conversation::Conversation;

impl Exclusions {
    /// Ticks or unticks these conversations, or only the turn that holds the message at a position. What a rule excludes
    /// stays out.
    pub fn tick(&mut self, conversations: &[&Conversation], message: Option<usize>, ticked: bool) {
        let rules = Rules::of(self);
        let (mut sessions, mut entries) = (vec![true; self.sessions.len()], vec![true; self.turns.len()]);
        let mut added = Vec::new();
        for conversation in conversations {
            let (turns, naming_it) = (turns(conversation), rules.sessions_of(conversation));
            let mut is_out = vec![!naming_it.is_empty(); turns.len()];
            rules.on_turns(conversation, &turns).into_iter().for_each(|(at, _)| is_out[at] = true);
            naming_it.into_iter().filter(|_| ticked).for_each(|at| sessions[at] = false);
            rules.entries_of(conversation).into_iter().for_each(|(_, at)| entries[at] = false);
            for (turn, was_out) in turns.iter().zip(is_out) {
                let is_meant = message.is_none_or(|at| turn.at.contains(&at));
                if is_meant && !ticked || !is_meant && was_out {
                    let suffix = turn.suffix();
                    let ids =
                        turn.traces.iter().filter_map(|&trace| conversation.trace_ids.get(trace as usize));
                    added.extend(ids.map(|id| format!("{id}{suffix}")));
                }
            }
        }
        for (list, stays) in [(&mut self.sessions, sessions), (&mut self.turns, entries)] {
            let mut stays = stays.into_iter();
            list.retain(|_| stays.next() == Some(true));
        }
        self.turns.extend(added);
    }

    /// These, with each conversation that is wholly unticked named as such, so that its later turns stay out too.
    pub fn for_later_runs(&self, conversations: &[Conversation], verdicts: &Verdicts) -> Self {
        let rules = Rules::of(self);
        let unticked = conversations.iter().enumerate().filter(|&(index, conversation)| {
            verdicts.exclude_all_of(index)
                && !rules.entries_of(conversation).is_empty()
                && rules.sessions_of(conversation).is_empty()
        });
        let mut all = self.clone();
        all.sessions.extend(unticked.map(|(_, conversation)| conversation.session_id.clone()));
        all
    }
}
