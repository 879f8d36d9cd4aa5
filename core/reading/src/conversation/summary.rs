//! The figures shown before anything is written.

use std::collections::BTreeMap;

use memferry_base::time::Millis;
use serde::{Deserialize, Serialize};

use super::{Conversation, Excluded, Reason, Tally, TraceNote};

const HOUR: Millis = 3_600_000;
const DAY: Millis = 24 * HOUR;
/// Few enough bars to plot on a phone or in a terminal.
const MAX_PERIODS: Millis = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Summary {
    /// Skipped ones included.
    pub traces: u64,
    /// How many of those are sessions of a log or a chat export.
    pub sessions: u64,
    pub skipped_traces: u64,
    pub conversations: u64,
    pub messages: u64,
    pub repeats_removed: u64,
    /// Whole traces, by reason.
    pub skipped: Tally,
    /// Pieces of traces, by reason; repeats included.
    pub removed: Tally,
    /// Messages that an exclusion met, by reason. They are not among `messages`.
    pub excluded: Excluded,
    /// Most messages first.
    pub people: Vec<Person>,
    /// Conversations that name no end user.
    pub without_person: u64,
    /// Those of them that come from a table without the column that names people.
    pub without_user_column: u64,
    /// Conversations in which several people speak.
    pub group_chats: u64,
    pub needs_a_look: u64,
    /// E-mail addresses and phone numbers in the messages, masked or not.
    pub emails: u64,
    pub phones: u64,
    /// Conversations by the time that they began: evenly spaced, empty periods included.
    pub timeline: Vec<Period>,
    pub period_ms: Millis,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Person {
    pub id: String,
    pub conversations: u64,
    pub messages: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Period {
    pub start: Millis,
    pub conversations: u64,
}

impl Summary {
    /// Whether to speak of sessions, since no trace was read.
    pub fn has_only_sessions(&self) -> bool {
        self.sessions > 0 && self.sessions == self.traces
    }

    pub(super) fn of(conversations: &[Conversation], traces: &[TraceNote]) -> Self {
        let mut summary = Self { traces: traces.len() as u64, ..Self::default() };
        for note in traces {
            summary.sessions += u64::from(note.is_session);
            summary.removed.add_all(&note.removed);
            if let Some(reason) = note.skipped {
                summary.skipped.add(reason, 1);
                summary.skipped_traces += 1;
            }
        }
        summary.repeats_removed = summary.removed.get(Reason::ResentHistory);
        for conversation in conversations {
            summary.conversations += 1;
            summary.messages += conversation.messages.len() as u64;
            summary.without_person += u64::from(conversation.people.is_empty());
            summary.without_user_column += u64::from(conversation.lacks_user_column);
            summary.group_chats += u64::from(conversation.group_chat || conversation.people.len() > 1);
            summary.emails += u64::from(conversation.emails);
            summary.phones += u64::from(conversation.phones);
            summary.needs_a_look += u64::from(!conversation.doubts.is_empty());
        }
        summary.people = people(conversations);
        (summary.timeline, summary.period_ms) = timeline(conversations, 0);
        summary
    }
}

fn people(conversations: &[Conversation]) -> Vec<Person> {
    let mut people = BTreeMap::new();
    for conversation in conversations {
        for id in &conversation.people {
            let person = people.entry(id).or_insert_with(|| Person { id: id.clone(), ..Person::default() });
            person.conversations += 1;
            person.messages += conversation.messages.len() as u64;
        }
    }
    let mut people: Vec<Person> = people.into_values().collect();
    people.sort_by(|a, b| b.messages.cmp(&a.messages).then_with(|| a.id.cmp(&b.id)));
    people
}

/// The periods and their length. Days begin at midnight in a zone that is `utc_offset` ahead of UTC.
pub fn timeline(conversations: &[Conversation], utc_offset: Millis) -> (Vec<Period>, Millis) {
    let starts =
        || conversations.iter().filter_map(|conversation| Some(conversation.messages.first()?.timestamp));
    let (Some(first), Some(last)) = (starts().min(), starts().max()) else { return (Vec::new(), DAY) };
    let needed = (last - first) / (MAX_PERIODS - 1) + 1;
    let length = [HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY].into_iter().find(|&length| length >= needed);
    let length = length.unwrap_or((needed / DAY + 1) * DAY);
    let origin = first - (first + utc_offset).rem_euclid(length.min(DAY));
    let mut periods: Vec<Period> = (0..=(last - origin) / length)
        .map(|index| Period { start: origin + index * length, conversations: 0 })
        .collect();
    for start in starts() {
        periods[((start - origin) / length) as usize].conversations += 1;
    }
    (periods, length)
}
