//! A conversation a record: memferry's own transcripts, OpenAI's `messages`, and ShareGPT.

use std::borrow::Cow;

use memferry_base::text;
use memferry_json::Json;
use sha2::{Digest, Sha256};

use super::{TEXTS, THREADS, id_named, is_trace, named, person_of, say, speaker_of, time_of};
use crate::conversation::{MAX_MESSAGE_UNITS, is_session_id, split};
use crate::extract::{Speaker, Word, id_of};
use crate::formats::{Format, Message, Out, Session};

pub static FORMAT: Format =
    Format { namespace: "chat", recognises, read, has_whole_sessions: true, ..Format::DEFAULT };

fn messages<'j, 'a>(record: &'j Json<'a>) -> Option<&'j [Json<'a>]> {
    let lists = ["messages", "conversations", "conversation"].into_iter().filter_map(|key| record.get(key));
    lists.filter(|list| matches!(list, Json::Array(_))).map(Json::items).next()
}

fn recognises(record: &Json<'_>) -> bool {
    let is_empty_chat = || record.get("id").and(record.get("conversations")).is_some();
    let is_chat = |list: &[Json<'_>]| {
        list.iter().any(|one| speaker_of(one).is_some()) || list.is_empty() && is_empty_chat()
    };
    !is_trace(record) && messages(record).is_some_and(is_chat)
}

fn read(record: &Json<'_>, out: &mut Out<'_>) {
    let Some(messages) = messages(record) else {
        return out.problem(text!(
            "This has no list of messages, as the rest of the file has; mend it, or take it out.",
            "此处不像文件的其余部分那样含有 messages 列表；请修正或删除。"
        ));
    };
    let id = record.text("session_id").filter(|id| is_session_id(id));
    let thread = match id {
        Some(_) => record.get("thread").and_then(id_of),
        None => id_named(record, THREADS).or_else(|| record.get("id").and_then(id_of)),
    };
    let list = |key| record.get(key).map_or(&[][..], Json::items);
    let mut people: Vec<_> = list("people").iter().filter_map(id_of).collect();
    people.extend(record.get("people").and_then(id_of));
    people.extend(person_of(record));
    let tags: Vec<&str> = list("tags").iter().filter_map(Json::as_str).collect();
    let is_set = |key| record.get(key) == Some(&Json::Bool(true));
    let key = thread.clone().or(id.map(Cow::from)).unwrap_or_else(|| key_of_words(messages, &people).into());
    out.session(Session {
        key: &key,
        is_unnamed: thread.is_none(),
        id,
        person: people.first().map(|person| &**person),
        project: record.text("project_id"),
        tags: &tags,
        group_chat: is_set("group_chat"),
        lacks_user_column: is_set("lacks_user_column"),
        captured_live: is_set("captured_live"),
        started: time_of(record).ok().flatten(),
        ..Session::default()
    });
    for person in people.iter().skip(1) {
        out.message(record, Message { person: Some(person), ..Message::default() });
    }
    for pieces in messages.chunk_by(|one, next| id.is_some() && was_split(one, next)) {
        if lacks_its_text(&pieces[0]) {
            out.problem(text!(
                "A message has no content field; check the spelling of its fields, or take it out.",
                "某条消息没有 content 字段；请检查字段名的拼写，或将其删除。"
            ));
            continue;
        }
        let contents = pieces.iter().filter_map(|piece| named(piece, TEXTS));
        let text: String = contents.map(|content| out.text_of(content)).collect();
        say(&pieces[0], &text, None, out);
    }
}

/// Not even an empty one, and nothing that stands in for it. A typo in a file that was edited by hand looks so.
fn lacks_its_text(message: &Json<'_>) -> bool {
    const INSTEAD: &[&str] = &["toolcalls", "functioncall", "reasoningcontent", "refusal", "audio"];
    let holds_it = |key| [TEXTS, INSTEAD].iter().any(|names| Word::of(key).is_in(names));
    matches!(speaker_of(message), Some(Speaker::User | Speaker::Assistant))
        && !message.fields().any(|(key, _)| holds_it(key))
}

/// The pieces of a long message are cleaned as one, or each would lose the spaces at its ends.
fn was_split(one: &Json<'_>, next: &Json<'_>) -> bool {
    let (Some(start), Some(rest)) = (one.text("content"), next.text("content")) else { return false };
    let follows = || matches!((time_of(one), time_of(next)), (Ok(Some(a)), Ok(Some(b))) if b == a + 1);
    start.len() + 1 >= MAX_MESSAGE_UNITS
        && one.text("role") == next.text("role")
        && split(&[start, rest].concat()).next() == Some(start)
        && follows()
}

/// With no id, only its content is the same from run to run; its line is not.
fn key_of_words(messages: &[Json<'_>], people: &[Cow<'_, str>]) -> String {
    let mut hash = Sha256::new();
    people.iter().for_each(|person| hash.update(person.as_bytes()));
    for message in messages {
        let (time, person) = (time_of(message).ok().flatten(), person_of(message));
        let content = named(message, TEXTS).unwrap_or(&Json::Null);
        let blocks = content.items().iter().filter_map(|block| block.as_str().or(block.text("text")));
        let said = (time, person, Vec::from_iter(content.as_str().into_iter().chain(blocks)));
        hash.update(serde_json::to_vec(&said).expect("all its keys are text"));
    }
    hex::encode(&hash.finalize()[..8])
}
