//! ChatGPT's `conversations.json`, whole or in shards.

use std::sync::Arc;

use hashbrown::HashMap;
use memferry_json::Json;

use super::{account, has_all};
use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field, is_set};
use crate::formats::sources::marks;
use crate::formats::{Entry, Format, Key, Log, Message, Out, Session, Thread, millis};

pub static FORMAT: Format = Format {
    namespace: "chatgpt",
    recognises,
    is_bulk: Some(is_bulk),
    read,
    arrange,
    dialect: Dialect::Verbatim,
    ..Format::DEFAULT
};

/// The mark of a message whose `note` is the chat from which this one was branched.
const BRANCH: &str = "branch";

fn recognises(item: &Json<'_>) -> bool {
    let is_chat = item.get("mapping").is_some()
        && (has_all(item, &["current_node"]) || has_all(item, &["create_time"]));
    let holds_no_chats = [
        &["logical_files"][..],
        &["conversation_id", "is_anonymous"],
        &["conversation_id", "rating", "user_id"],
    ];
    is_chat || account_id(item).is_some() || holds_no_chats.iter().any(|names| has_all(item, names))
}

fn account_id<'j>(item: &'j Json<'_>) -> Option<&'j str> {
    let is_account = has_all(item, &["email"]) && item.fields().all(|(_, value)| value.items().is_empty());
    item.text("id").filter(|id| id.starts_with("user-") && is_account)
}

fn is_bulk(name: &str, depth: usize) -> bool {
    match depth {
        3 => name == "children",
        // In a message's author, content and metadata.
        5 => !matches!(
            name,
            "role"
                | "content_type"
                | "parts"
                | "attachments"
                | "is_visually_hidden_from_conversation"
                | "branching_from_conversation_id"
        ),
        _ => false,
    }
}

fn read(chat: &Json<'_>, out: &mut Out<'_>) {
    let Some(mapping) = chat.get("mapping") else { return account::note(account_id(chat), out) };
    let path = path(mapping, chat.text("current_node"));
    let first = path.first().map(|(id, _)| *id);
    let Some(key) = chat.text("conversation_id").or(chat.text("id")).or(chat.text("title")).or(first) else {
        return;
    };
    let (started, current) = (millis(field(chat, "create_time")), path.last().map(|(id, _)| Key::of(*id)));
    out.session(Session { key, started, current, ..Session::default() });
    for _ in path.len()..mapping.fields().count() {
        out.left_out(Reason::OtherChoice);
    }
    let mut parent = None;
    for (id, node) in path {
        let (id, message) = (Some(Key::of(id)), field(node, "message"));
        let note = field(message, "metadata").text("branching_from_conversation_id");
        let mark = if note.is_some() { BRANCH } else { "" };
        let link = Message {
            id,
            parent,
            time: millis(field(message, "create_time")),
            mark,
            note,
            ..Message::default()
        };
        parent = id;
        match speaker(message) {
            Ok(role) => {
                let text = &text(message, role, out);
                out.message(node, Message { role: Some(role), text, ..link });
            }
            Err(reason) => {
                out.message(node, Message { left_out: Some(reason).filter(|_| !message.is_null()), ..link })
            }
        }
    }
}

/// From the root to the current node or, if that is lost, to the newest leaf. Other branches are not even cleaned.
fn path<'j, 'a>(mapping: &'j Json<'a>, current: Option<&'j str>) -> Vec<(&'j str, &'j Json<'a>)> {
    let mut nodes: HashMap<&str, &Json<'a>> = mapping.fields().collect();
    let mut next = current.filter(|id| nodes.contains_key(id)).or_else(|| {
        let mut leaves = nodes.clone();
        mapping
            .fields()
            .filter_map(|(_, node)| node.text("parent"))
            .for_each(|parent| _ = leaves.remove(parent));
        let leaves = mapping.fields().filter(|(id, _)| leaves.contains_key(id));
        leaves.max_by_key(|(_, node)| millis(field(field(node, "message"), "create_time"))).map(|(id, _)| id)
    });
    let mut path = Vec::new();
    while let Some((id, node)) = next.and_then(|id| nodes.remove_entry(id)) {
        path.push((id, node));
        next = node.text("parent");
    }
    path.reverse();
    path
}

/// Who said it, or why it is no speech.
fn speaker(message: &Json<'_>) -> Result<Role, Reason> {
    let author = field(message, "author").text("role");
    let kind = field(message, "content").text("content_type").unwrap_or_default();
    let is_hidden = is_set(field(message, "metadata"), "is_visually_hidden_from_conversation");
    match (blocks::role(author), kind) {
        _ if author == Some("tool") || message.text("recipient").is_some_and(|to| to != "all") => {
            Err(Reason::ToolTraffic)
        }
        (None, _) | (_, "user_editable_context") => Err(Reason::SystemPrompt),
        (_, "model_editable_context") => Err(Reason::RecalledMemory),
        (_, "code") => Err(Reason::ToolTraffic),
        (Some(role), "text" | "multimodal_text") if !is_hidden => Ok(role),
        _ => Err(blocks::reason_for(kind)),
    }
}

fn text(message: &Json<'_>, role: Role, out: &mut Out<'_>) -> String {
    let (mut parts, mut attachments) = (Vec::new(), 0);
    for part in field(field(message, "content"), "parts").items() {
        let is_spoken = part.text("content_type") == Some("audio_transcription");
        match if is_spoken { part.text("text") } else { part.as_str() } {
            Some("") => {}
            Some(text) => parts.push(text),
            None => attachments += 1,
        }
    }
    // An uploaded image is in both lists.
    let uploads = field(field(message, "metadata"), "attachments").items().len();
    (0..uploads.max(attachments)).for_each(|_| out.left_out(Reason::Attachment));
    let text = parts.join("\n");
    if role == Role::Assistant { without_citations(text) } else { text }
}

fn without_citations(mut text: String) -> String {
    if text.contains('†') {
        text =
            marks::replace(&text, ("【", "】"), |inside| inside.contains('†').then(String::new)).into_owned();
    }
    // The first byte of the private-use characters that newer marks are made of.
    if memchr::memchr(0xee, text.as_bytes()).is_some() {
        let shown =
            marks::replace(&text, ("\u{e200}", "\u{e201}"), |inside| Some(shown(inside).unwrap_or_default()));
        // A reply that was stopped can end inside a mark.
        text = shown.split('\u{e200}').next().unwrap_or_default().replace(['\u{e203}', '\u{e204}'], "");
    }
    text
}

/// Two kinds of mark stand for words of the sentence.
fn shown(mark: &str) -> Option<String> {
    let mut fields = mark.split('\u{e202}');
    match (fields.next()?, fields.next()?) {
        ("entity", list) => Some(Json::parse(list).ok()?.items().get(1)?.as_str()?.to_owned()),
        ("url", label) => Some(label.to_owned()),
        _ => None,
    }
}

fn arrange(logs: &mut [Log]) {
    account::name_owners(logs);
    if logs.iter().flat_map(|log| &log.entries).any(|entry| entry.mark == BRANCH) {
        drop_repeats_in_branches(logs);
    }
}

/// A chat that was branched into a new one repeats the earlier messages, which count for the first. If that has been
/// deleted, they count for its oldest branch.
fn drop_repeats_in_branches(logs: &mut [Log]) {
    let is_same_chat = |a: &Entry, b: &Entry| a.session.key == b.session.key;
    let (mut exports, mut oldest_branches) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for chat in logs.iter().flat_map(|log| log.entries.chunk_by(is_same_chat)) {
        let Thread { key, started, .. } = &*chat[0].session;
        let said =
            chat.iter().filter(|entry| entry.text.is_some()).map(|entry| (entry.text, entry.id, entry.time));
        exports.entry(key.clone()).or_default().push(Vec::from_iter(said));
        if let Some((_, source)) = branching(chat) {
            let own = (*started, key.clone());
            let oldest = oldest_branches.entry(source).or_insert_with(|| own.clone());
            *oldest = own.min(oldest.clone());
        }
    }
    for chat in logs.iter_mut().flat_map(|log| log.entries.chunk_by_mut(is_same_chat)) {
        let Some((branch, source)) = branching(chat) else { continue };
        let oldest = Some(&oldest_branches[&source].1).filter(|oldest| **oldest != chat[0].session.key);
        for export in exports.get(&source).or_else(|| exports.get(oldest?)).into_iter().flatten() {
            let said = chat.iter_mut().enumerate().filter(|(_, entry)| entry.text.is_some());
            for ((at, entry), (text, id, time)) in said.zip(export) {
                if entry.text != *text || !(at <= branch || entry.id == *id || entry.time == *time) {
                    break;
                }
                entry.left_out = Some(Reason::ResentHistory);
            }
        }
    }
}

/// Where it was branched from another chat, and from which.
fn branching(chat: &[Entry]) -> Option<(usize, Arc<str>)> {
    let source = |entry: &Entry| entry.note.clone().filter(|source| *source != entry.session.key);
    chat.iter().enumerate().rev().find_map(|(at, entry)| Some((at, source(entry)?)))
}
