//! The conversations in a set of traces, with an account of everything that was left out.

use serde::{Deserialize, Serialize};

use super::{Conversation, Excluded, Filter, PathMatches, Patterns, Project, Reason, Summary, TraceNote};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preview {
    /// Oldest first.
    pub conversations: Vec<Conversation>,
    /// Every trace that was read, once, oldest first.
    pub traces: Vec<TraceNote>,
    /// The projects whose name is known.
    pub projects: Vec<Project>,
    /// The examples and templates that were found, and were not known before.
    pub patterns: Patterns,
    /// The messages that are not among the conversations because an exclusion met them.
    pub excluded: Excluded,
    #[serde(skip)]
    pub path_matches: PathMatches,
}

impl Preview {
    pub fn summary(&self) -> Summary {
        Summary { excluded: self.excluded.clone(), ..Summary::of(&self.conversations, &self.traces) }
    }

    pub fn project_name(&self, id: &str) -> Option<&str> {
        self.projects.iter().find(|project| project.id == id).map(|project| project.name.as_str())
    }

    /// Adds a ready conversation after the others, with a note for each of its traces.
    pub fn push(&mut self, conversation: Conversation) {
        let note = TraceNote {
            project_id: conversation.project_id.as_str().into(),
            place: conversation.places.first().copied().unwrap_or_default(),
            start: conversation.messages.first().map_or(0, |message| message.timestamp),
            conversation: Some(self.conversations.len() as u32),
            ..TraceNote::default()
        };
        self.traces
            .extend(conversation.trace_ids.iter().map(|id| TraceNote { id: id.clone(), ..note.clone() }));
        self.conversations.push(conversation);
    }

    /// The indexes of the conversations that the filter chooses.
    pub fn select(&self, filter: &Filter) -> Vec<usize> {
        let chooses = filter.matcher(&self.projects);
        (0..self.conversations.len()).filter(|&index| chooses(&self.conversations[index])).collect()
    }

    /// Drops the conversations that the filter does not choose, and the notes of their traces. Of the rest, it drops
    /// and counts what is excluded. `known` is from earlier runs.
    pub fn retain(&mut self, filter: &Filter, known: &Patterns) {
        // All are judged, since one that is chosen may resend a turn of one that is not.
        let verdicts = filter.exclude.judge(&self.conversations, known);
        let mut chosen = self.select(filter);
        self.excluded.extend(verdicts.count(chosen.iter().copied()));
        self.patterns.add(&verdicts.patterns);
        for note in &mut self.traces {
            let is_excluded = |&at: &usize| verdicts.exclude_all_of(at) && chosen.binary_search(&at).is_ok();
            if note.conversation.map(|at| at as usize).filter(is_excluded).is_some() {
                (note.conversation, note.skipped) = (None, Some(Reason::Excluded));
            }
        }
        chosen.retain(|&at| !verdicts.exclude_all_of(at));
        chosen.iter().for_each(|&at| verdicts.apply(at, &mut self.conversations[at]));
        self.keep(chosen);
    }

    /// Keeps only the conversations at these indexes, which rise.
    pub fn keep(&mut self, indexes: Vec<usize>) {
        let mut moved = vec![None; self.conversations.len()];
        for (new, old) in (0..).zip(indexes) {
            moved[old] = Some(new);
        }
        let mut chosen = moved.iter();
        self.conversations.retain(|_| chosen.next().is_some_and(Option::is_some));
        self.traces.retain_mut(|note| {
            let Some(old) = note.conversation else { return true };
            note.conversation = moved.get(old as usize).copied().flatten();
            note.conversation.is_some()
        });
    }
}
