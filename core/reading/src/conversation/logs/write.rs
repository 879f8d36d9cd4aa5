//! Gives one session its id, people, times and doubts.

use memferry_base::time::Millis;
use sha2::{Digest, Sha256};

use super::sessions::Session;
use crate::conversation::align::Spoken;
use crate::conversation::assemble::{distinct, write_messages};
use crate::conversation::projects::NO_PROJECT;
use crate::conversation::{Conversation, Doubt, Options, Reason, Role, Tally, TraceNote, session_id};
use crate::extract::Texts;
use crate::formats::{Entry, Format};

/// 2001-01-01, which nobody will take for the real date of a chat with a model.
const UNDATED: Millis = 978_307_200_000;
const SECONDS_A_YEAR: u32 = 365 * 24 * 3600;

/// A session counts as one trace. None if it holds nothing at all, as a file of settings does.
pub fn session(
    Session { entries, skip }: &Session,
    format: &Format,
    texts: &Texts,
    options: &Options,
) -> Option<(TraceNote, Option<Conversation>)> {
    let first = entries.iter().find(|entry| entry.role.is_some() || entry.left_out.is_some())?;
    let thread = &first.session;
    let project = thread.project.as_deref().or(options.project_id.as_deref()).unwrap_or(NO_PROJECT);
    let started = entries.iter().find_map(|entry| entry.session.started);
    let mut note = TraceNote {
        id: thread.key.to_string(),
        project_id: project.into(),
        place: first.place,
        start: started.or_else(|| entries.iter().find_map(|entry| entry.time)).unwrap_or_default(),
        is_session: true,
        skipped: *skip,
        ..TraceNote::default()
    };
    if skip.is_some() {
        return Some((note, None));
    }
    note.removed = removed(entries, texts);
    let said = entries.iter().filter(|entry| entry.is_spoken());
    let spoken = |&Entry { text, time, place, .. }: &Entry| {
        Some(Spoken { text: text?, repeated: 0, time, place, trace: 0 })
    };
    let mut spoken: Vec<Spoken> = said.filter_map(spoken).collect();
    if spoken.is_empty() {
        let is_copy = note.removed.get(Reason::ResentHistory) > 0;
        note.skipped = Some(if is_copy { Reason::Duplicate } else { Reason::NoConversation });
        return Some((note, None));
    }
    let id = thread
        .id
        .as_deref()
        .map_or_else(|| session_id(format.namespace, project, &thread.key), str::to_owned);
    if spoken.iter().all(|spoken| spoken.time.is_none()) {
        spoken[0].time = Some(started.unwrap_or_else(|| made_up_start(&thread.key)));
    }

    let threads = || entries.iter().map(|entry| &entry.session);
    let people =
        entries.iter().filter(|entry| entry.left_out.is_none()).filter_map(|entry| entry.person.as_ref());
    let notes = || spoken.iter().map(|spoken| texts[spoken.text].notes);
    let mut conversation = Conversation {
        project_id: project.to_owned(),
        thread: (!thread.is_unnamed).then(|| thread.key.to_string()),
        session_id: id,
        trace_ids: vec![note.id.clone()],
        is_transcript: true,
        people: distinct(people.chain(threads().filter_map(|thread| thread.person.as_ref()))),
        group_chat: threads().any(|thread| thread.group_chat),
        live_session_id: thread.captured_live.then(|| thread.key.to_string()),
        tags: distinct(threads().flat_map(|thread| &thread.tags)),
        emails: notes().map(|notes| u32::from(notes.contacts.emails)).sum(),
        phones: notes().map(|notes| u32::from(notes.contacts.phones)).sum(),
        ..Conversation::default()
    };
    conversation.lacks_user_column = thread.lacks_user_column && conversation.people.is_empty();
    write_messages(&spoken, texts, &mut conversation);
    conversation.doubts = doubts(&conversation, &spoken, texts);
    note.start = conversation.messages[0].timestamp;
    Some((note, Some(conversation)))
}

fn removed(entries: &[Entry], texts: &Texts) -> Tally {
    let mut removed = Tally::default();
    for entry in entries {
        let reasons = match (entry.left_out, entry.text) {
            (Some(reason), _) => reason.into(),
            (None, Some(text)) => entry.removed | texts[text].notes.masked,
            (None, None) => entry.removed,
        };
        reasons.iter().for_each(|reason| removed.add(reason, 1));
    }
    removed
}

/// The same on every run. Equal words at equal times pass for copies, so each session begins at its own second.
fn made_up_start(key: &str) -> Millis {
    let hash = Sha256::digest(key);
    UNDATED + Millis::from(u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % SECONDS_A_YEAR) * 1000
}

fn doubts(conversation: &Conversation, spoken: &[Spoken], texts: &Texts) -> Vec<Doubt> {
    let said = || spoken.iter().map(|spoken| &texts[spoken.text]);
    let looks_machine_made = |role| said().any(|text| text.role == role && text.notes.looks_machine_made);
    let doubts = [
        (Doubt::NoQuestion, said().all(|text| text.role != Role::User)),
        (Doubt::NoReply, said().next_back().is_some_and(|text| text.role == Role::User)),
        (Doubt::Secret, said().any(|text| text.notes.masked.contains(Reason::Secret))),
        (Doubt::SeveralPeople, conversation.group_chat || conversation.people.len() > 1),
        (Doubt::MachineText, looks_machine_made(Role::User)),
        (Doubt::MachineReply, looks_machine_made(Role::Assistant)),
    ];
    doubts.into_iter().filter_map(|(doubt, raised)| raised.then_some(doubt)).collect()
}
