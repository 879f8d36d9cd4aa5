//! Claude.ai's `conversations.json`. Every branch of a chat is in one list, and nothing marks the current one.

use hashbrown::HashSet;
use memferry_base::text;
use memferry_json::Json;

use super::has_all;
use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field};
use crate::formats::{Format, Key, Message, Out, Session, millis};

pub static FORMAT: Format = Format {
    namespace: "claude-ai",
    recognises,
    // In a block or an attachment.
    is_bulk: Some(|name, depth| depth == 5 && !matches!(name, "type" | "text")),
    read,
    dialect: Dialect::Verbatim,
    ..Format::DEFAULT
};

/// The parent of a first message.
const ROOT: &str = "00000000-0000-4000-8000-000000000000";
const UNSUPPORTED: &str = "```\nThis block is not supported on your current device yet.\n```";

/// A chat, or one of the export's other files: users, projects and memories.
fn recognises(item: &Json<'_>) -> bool {
    let kinds = [
        &["uuid", "chat_messages"][..],
        &["uuid", "email_address"],
        &["uuid", "prompt_template", "docs"],
        &["account_uuid", "conversations_memory"],
    ];
    kinds.iter().any(|names| has_all(item, names))
}

fn read(chat: &Json<'_>, out: &mut Out<'_>) {
    if chat.get("conversations_memory").is_some() {
        out.cannot_read(text!(
            "these are Claude.ai's own memories, which are not read; the chats are in the export's conversations.json.",
            "这是 Claude.ai 自己的记忆，不会被读取；对话在导出文件的 conversations.json 中。"
        ));
    }
    let (Some(key), Some(messages)) = (chat.text("uuid"), chat.get("chat_messages")) else { return };
    let messages = messages.items();
    let links = links(messages);
    let parents: HashSet<Key> = links.iter().filter_map(|link| link.parent).collect();
    let leaves = links.iter().filter(|link| link.id.is_some_and(|id| !parents.contains(&id)));
    out.session(Session {
        key,
        person: field(chat, "account").text("uuid"),
        started: millis(field(chat, "created_at")),
        current: leaves.max_by_key(|link| link.time).and_then(|link| link.id),
        ..Session::default()
    });
    for (message, link) in messages.iter().zip(links) {
        let role = blocks::role(message.text("sender"));
        let texts = role.map(|role| texts(message, role, out)).unwrap_or_default();
        blocks::say(message, link, role.unwrap_or(Role::User), &texts, out);
    }
}

/// Older exports name no parents, so a message then follows the one before it. So does one whose parent is lost.
fn links(messages: &[Json<'_>]) -> Vec<Message<'static>> {
    let known: HashSet<Key> = messages.iter().filter_map(|message| Key::at(message, "uuid")).collect();
    let mut last = None;
    let links = messages.iter().enumerate().map(|(at, message)| {
        let parent = match Key::at(message, "parent_message_uuid") {
            Some(root) if root == Key::of(ROOT) => None,
            parent => parent.filter(|parent| known.contains(parent)).or(last),
        };
        last = Some(Key::at(message, "uuid").unwrap_or_else(|| Key::of(at)));
        Message { id: last, parent, time: millis(field(message, "created_at")), ..Message::default() }
    });
    links.collect()
}

fn texts(message: &Json<'_>, role: Role, out: &mut Out<'_>) -> Vec<String> {
    for _ in ["attachments", "files"].iter().flat_map(|name| field(message, name).items()) {
        out.left_out(Reason::Attachment);
    }
    match field(message, "content") {
        // The `text` field mixes in the reasoning, and a notice for each tool call, so it serves only in old chats.
        content if blocks::of(content).is_empty() => {
            Vec::from_iter(message.text("text").map(|text| text.replace(UNSUPPORTED, "")))
        }
        content => blocks::texts(content, role, out),
    }
}
