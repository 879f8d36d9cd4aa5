//! A file that memferry saved, read beside the source that it was saved from. Both give the same sessions.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::conversation::{Conversation, Doubt, Message, Preview, Reason, Role};

/// Joins each saved conversation to the source's that has its session id. `saved` pairs the index of a conversation
/// with that of its note.
pub fn join(preview: &mut Preview, saved: &HashMap<usize, usize>) {
    let originals = preview.conversations.iter().enumerate().filter(|(at, _)| !saved.contains_key(at));
    let originals: HashMap<&str, usize> = originals.map(|(at, one)| (&*one.session_id, at)).collect();
    let original_of = |&at: &usize| Some((at, *originals.get(&*preview.conversations[at].session_id)?));
    let copies: Vec<(usize, usize)> = saved.keys().filter_map(original_of).sorted().collect();
    for &(at, original) in &copies {
        let copy = std::mem::take(&mut preview.conversations[at]);
        let (given, note) = (copy.messages.len(), &mut preview.traces[saved[&at]]);
        let added = add(&mut preview.conversations[original], copy);
        note.removed.add(Reason::ResentHistory, (given - added) as u64);
        note.conversation = (added > 0).then_some(original as u32);
        note.skipped = (added == 0).then_some(Reason::Duplicate);
    }
    if !copies.is_empty() {
        preview.keep(preview.conversations.iter().positions(|one| !one.messages.is_empty()).collect());
    }
}

/// Gives the original the messages that only the copy has, and says how many those are.
fn add(original: &mut Conversation, copy: Conversation) -> usize {
    let new: Vec<_> = {
        let is_known = knows(original);
        copy.messages.into_iter().zip(copy.places).filter(|(message, _)| !is_known(message)).collect()
    };
    original.people = original.people.drain(..).chain(copy.people).sorted().dedup().collect();
    original.group_chat |= copy.group_chat;
    if original.group_chat || original.people.len() > 1 {
        original.doubts = original.doubts.drain(..).chain([Doubt::SeveralPeople]).sorted().dedup().collect();
    }
    let added = new.len();
    if added > 0 && !original.is_transcript {
        original.trace_ids.extend(copy.trace_ids);
    }
    let trace = original.trace_ids.len().saturating_sub(1) as u32;
    let new = new.into_iter().map(|(message, place)| (Message { trace, ..message }, place));
    let own = original.messages.drain(..).zip(original.places.drain(..));
    (original.messages, original.places) = own.merge_by(new, |a, b| a.0.timestamp <= b.0.timestamp).unzip();
    for at in 1..original.messages.len() {
        let earliest = original.messages[at - 1].timestamp + 1;
        original.messages[at].timestamp = original.messages[at].timestamp.max(earliest);
    }
    added
}

/// A message is known by its time, since its words may have been edited. It is known by its words where an edit has
/// cost it its time, or where the source has it only as the history that its first trace resent.
fn knows(original: &Conversation) -> impl Fn(&Message) -> bool {
    let all = &original.messages[..];
    let period = all.first().map_or(0, |first| first.timestamp)..=all.last().map_or(0, |last| last.timestamp);
    let is_opening = |message: &Message| !original.is_transcript && message.trace == all[0].trace;
    let resent =
        all.iter().rposition(|message| is_opening(message) && message.role == Role::User).unwrap_or(0);
    let times: HashSet<_> = all.iter().map(|message| (message.role, message.timestamp)).collect();
    let words = |some: &[Message]| HashSet::from_iter(some.iter().map(|it| (it.role, it.content.clone())));
    let (said, resent) = (words(all), words(&all[..resent]));
    move |&Message { role, ref content, timestamp, .. }| {
        let among = if period.contains(&timestamp) { &said } else { &resent };
        times.contains(&(role, timestamp)) || among.contains(&(role, content.clone()))
    }
}
