//! DeepSeek's exports: a file a chat (version 3), or the older `conversations.json` with a mapping of nodes.

use memferry_json::Json;

use super::{account, has_all};
use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field};
use crate::formats::sources::marks::without_numbered;
use crate::formats::{Format, Key, Message, Out, Session, millis};

pub static FORMAT: Format = Format {
    namespace: "deepseek",
    recognises,
    is_bulk: Some(|name, _| name == "results"),
    read,
    arrange: account::name_owners,
    dialect: Dialect::Verbatim,
    ..Format::DEFAULT
};

/// A chat, or one of the export's other files: the manifest, the index and the account.
fn recognises(item: &Json<'_>) -> bool {
    let kinds = [
        &["mapping", "inserted_at"][..],
        &["messages", "current_message_id"],
        &["export_format_version"],
        &["id", "pinned", "inserted_at"],
    ];
    kinds.iter().any(|names| has_all(item, names))
        || is_account(item)
        || field(item, "messages").items().first().is_some_and(|message| message.get("fragments").is_some())
}

fn is_account(item: &Json<'_>) -> bool {
    has_all(item, &["user_id", "email", "mobile"]) && item.fields().count() <= 5
}

fn read(chat: &Json<'_>, out: &mut Out<'_>) {
    if is_account(chat) {
        return account::note(chat.text("user_id"), out);
    }
    let (messages, mapping) = (field(chat, "messages").items(), field(chat, "mapping"));
    let nodes = || messages.iter().chain(mapping.fields().map(|(_, node)| node));
    let Some(key) = chat.text("id").filter(|_| nodes().next().is_some()) else { return };
    // Ids count up, so the highest is the latest that was written.
    let named = nodes()
        .find(|node| node.number("id").is_some() && node.number("id") == chat.number("current_message_id"));
    let current = named.or_else(|| nodes().max_by_key(|node| node.number("id").map(|id| id as i64)));
    let (started, current) =
        (millis(field(chat, "inserted_at")), current.and_then(|node| Key::at(node, "id")));
    out.session(Session { key, started, current, ..Session::default() });
    for node in nodes() {
        let message = node.get("message").unwrap_or(node);
        let link = Message {
            id: Key::at(node, "id"),
            parent: Key::at(node, "parent_id").or_else(|| Key::at(node, "parent")),
            time: millis(field(message, "inserted_at")),
            ..Message::default()
        };
        let (role, texts) = said(message, out);
        blocks::say(node, link, role, &texts, out);
    }
}

/// The type of a fragment tells who speaks.
fn said(message: &Json<'_>, out: &mut Out<'_>) -> (Role, Vec<String>) {
    let is_filtered = message.text("status") == Some("CONTENT_FILTER");
    let (mut role, mut texts) = (Role::Assistant, Vec::new());
    for fragment in field(message, "fragments").items() {
        let text = fragment.text("content").unwrap_or_default();
        match fragment.text("type").unwrap_or_default() {
            "REQUEST" => {
                role = Role::User;
                texts.push(text.to_owned());
            }
            "RESPONSE" if is_filtered => out.left_out(Reason::Wrapper),
            "RESPONSE" => {
                texts.push(without_numbered(&without_numbered(text, "[citation:"), "[reference:").into())
            }
            "SEARCH" | "READ_LINK" => out.left_out(Reason::ToolTraffic),
            other => out.left_out(blocks::reason_for(other)),
        }
    }
    (role, texts)
}
