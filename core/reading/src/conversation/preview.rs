//! The conversations in a set of traces, with an account of everything that was left out.

use serde::{Deserialize, Serialize};

use super::{Conversation, Filter, Patterns, Project, Summary, TraceNote};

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
}

impl Preview {
    pub fn summary(&self) -> Summary {
        Summary::of(&self.conversations, &self.traces)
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

    /// Drops the conversations that the filter does not choose, and the notes of their traces.
    pub fn retain(&mut self, filter: &Filter) {
        self.keep(self.select(filter));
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
