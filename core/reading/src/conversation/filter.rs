//! Chooses whole conversations.

use memferry_base::time::Millis;
use serde::{Deserialize, Serialize};

use super::{Conversation, Exclusions, Project};

/// A conversation must pass every field that is set, and any one value of a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Words that must all occur, in any letter case, in its messages, people or thread. The id of its session or of a
    /// trace must be given whole.
    pub search: String,
    /// Ids or names.
    pub projects: Vec<String>,
    /// End users. The empty string stands for conversations that name none.
    pub people: Vec<String>,
    pub tags: Vec<String>,
    /// Some message must lie between `from` and `until`, both inclusive.
    pub from: Option<Millis>,
    pub until: Option<Millis>,
    pub needs_a_look: bool,
    /// What stays out although it passes.
    #[serde(skip_serializing_if = "Exclusions::is_empty")]
    #[cfg_attr(feature = "typescript", ts(type = "Partial<Exclusions>"))]
    pub exclude: Exclusions,
}

impl Filter {
    fn words(&self) -> impl Iterator<Item = String> {
        self.search.split_whitespace().map(str::to_lowercase)
    }

    /// The message or id in which the search finds this conversation. A person's name is not counted as one.
    pub fn found_in<'c>(&self, conversation: &'c Conversation) -> Option<&'c str> {
        let mut found = self.words().filter_map(|word| mention(conversation, &word));
        found.find(|text| conversation.people.iter().all(|person| person != text))
    }

    pub(super) fn matcher<'a>(&'a self, known: &'a [Project]) -> impl Fn(&Conversation) -> bool + 'a {
        let words: Vec<String> = self.words().collect();
        let named = known.iter().filter(|project| self.projects.contains(&project.name));
        let projects: Vec<&String> = named.map(|project| &project.id).chain(&self.projects).collect();
        let period = self.from.unwrap_or(Millis::MIN)..=self.until.unwrap_or(Millis::MAX);

        move |conversation| {
            (projects.is_empty() || projects.contains(&&conversation.project_id))
                && (self.people.is_empty() || self.people.iter().any(|person| speaks(person, conversation)))
                && (self.tags.is_empty() || self.tags.iter().any(|tag| conversation.tags.contains(tag)))
                && !(self.needs_a_look && conversation.doubts.is_empty())
                && conversation.messages.iter().any(|message| period.contains(&message.timestamp))
                && words.iter().all(|word| mention(conversation, word).is_some())
        }
    }
}

fn speaks(person: &String, conversation: &Conversation) -> bool {
    conversation.people.contains(person) || (person.is_empty() && conversation.people.is_empty())
}

fn mention<'c>(conversation: &'c Conversation, word: &str) -> Option<&'c str> {
    let Conversation { messages, people, thread, session_id, trace_ids, .. } = conversation;
    let mut texts = messages
        .iter()
        .map(|message| &*message.content)
        .chain(people.iter().chain(thread).map(String::as_str));
    // Chinese and numbers have no letter case, which saves folding every message.
    let caseless = !word.chars().any(char::is_lowercase);
    let in_text = texts.find(|text| text.contains(word) || (!caseless && text.to_lowercase().contains(word)));
    // A piece of these would find nearly everything: they share their prefixes, and are full of digits.
    let as_id = || [session_id].into_iter().chain(trace_ids).find(|id| id.eq_ignore_ascii_case(word));
    in_text.or_else(|| as_id().map(String::as_str))
}
