//! Merges one group of turns, and gives it its ids, people and times.

use itertools::Itertools;
use memferry_base::time::Millis;

use super::doubts::doubts;
use super::turns::Turn;
use crate::conversation::align::Spoken;
use crate::conversation::exchange::Words;
use crate::conversation::merge::Merger;
use crate::conversation::{Conversation, Message, Reason, session_id, split};
use crate::extract::Texts;

/// What merging left out of a trace, for its note.
pub struct Removed {
    pub note: u32,
    pub reason: Reason,
    pub count: u32,
}

/// `turns` is not empty, and oldest first.
// Browsers optimise a WebAssembly function only for its next call, so this must not join the loop that runs once.
#[inline(never)]
pub fn conversation(
    turns: &[&Turn<'_>],
    merger: &mut Merger<'_>,
    namespace: &str,
    words: &Words,
    removed: &mut Vec<Removed>,
) -> Conversation {
    merger.begin(turns.iter().flat_map(|turn| turn.exchanges.iter()));
    let mut speaker = turns[0].person;
    for (index, turn) in (0..).zip(turns) {
        let new_speaker =
            std::mem::replace(&mut speaker, turn.person).zip(turn.person).is_some_and(|(a, b)| a.id != b.id);
        let count =
            turn.exchanges.iter().map(|exchange| merger.add(exchange, index, new_speaker) as u32).sum();
        removed.extend((count > 0).then_some(Removed {
            note: turn.note,
            reason: Reason::ResentHistory,
            count,
        }));
    }
    let spoken = merger.spoken();
    let (mut emails, mut phones) = (0, 0);
    for spoken in &spoken {
        let (notes, note) = (words.texts[spoken.text].notes, turns[spoken.trace as usize].note);
        removed.extend(notes.masked.iter().map(|reason| Removed { note, reason, count: 1 }));
        emails += u32::from(notes.contacts.emails);
        phones += u32::from(notes.contacts.phones);
    }

    let Turn { trace: first, project, .. } = turns[0];
    let thread = first.context.thread.as_deref();
    let people = turns.iter().filter(|turn| turn.person_is_sure).filter_map(|turn| Some(&turn.person?.id));
    let scores =
        (0..).zip(turns).flat_map(|(at, turn)| turn.trace.scores.iter().map(move |it| (at, it.clone())));
    let mut conversation = Conversation {
        project_id: project.to_string(),
        thread: thread.map(str::to_owned),
        session_id: session_id(
            first.context.namespace.unwrap_or(namespace),
            project,
            thread.unwrap_or(&first.id),
        ),
        trace_ids: turns.iter().map(|turn| turn.trace.id.to_string()).collect(),
        people: distinct(people),
        group_chat: turns.iter().any(|turn| turn.trace.context.group_chat),
        live_session_id: thread.filter(|_| first.context.captured_live).map(str::to_owned),
        tags: distinct(turns.iter().flat_map(|turn| &turn.trace.tags)),
        environments: distinct(turns.iter().filter_map(|turn| turn.trace.context.environment.as_ref())),
        scores: scores.collect(),
        emails,
        phones,
        ..Conversation::default()
    };
    conversation.lacks_user_column =
        conversation.people.is_empty() && turns.iter().any(|turn| turn.trace.context.lacks_user_column);
    let named = turns.iter().filter_map(|turn| Some(&turn.person?.id));
    conversation.unsure_people =
        distinct(named.filter(|id| conversation.people.iter().all(|sure| **sure != ***id)));
    write_messages(&spoken, &words.texts, &mut conversation);
    conversation.doubts = doubts(turns, &spoken, words, &conversation);
    conversation
}

pub fn distinct<'n>(names: impl Iterator<Item = &'n std::sync::Arc<str>>) -> Vec<String> {
    names.map(|name| &**name).sorted().dedup().map(str::to_owned).collect()
}

/// A message's time depends only on itself and those before it, so it stays the same when the thread grows.
pub fn write_messages(spoken: &[Spoken], texts: &Texts, conversation: &mut Conversation) {
    conversation.messages.reserve_exact(spoken.len());
    conversation.places.reserve_exact(spoken.len());
    // Messages that a later history revealed before the first one go just ahead of it.
    let first_timed = (0..).zip(spoken).find_map(|(ahead, spoken)| Some(spoken.time? - ahead));
    let mut earliest: Millis = first_timed.unwrap_or_default();
    for spoken in spoken {
        let entry = &texts[spoken.text];
        for piece in split(&entry.text[spoken.repeated as usize..]) {
            let content = if piece.len() == entry.text.len() { entry.text.clone() } else { piece.into() };
            let timestamp = spoken.time.map_or(earliest, |time| time.max(earliest));
            earliest = timestamp + 1;
            conversation.messages.push(Message { role: entry.role, content, timestamp, trace: spoken.trace });
            conversation.places.push(spoken.place);
        }
    }
}
