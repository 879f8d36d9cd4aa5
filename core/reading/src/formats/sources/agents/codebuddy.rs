//! CodeBuddy Code and WorkBuddy: folders like Claude Code's, with lines like the items of OpenAI's Responses API.

use memferry_json::Json;

use super::tags::{typed, without_placeholders};
use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field, is_set};
use crate::formats::{Format, Ids, Key, Log, Message, Out, millis};

pub static FORMAT: Format = Format {
    namespace: "codebuddy",
    recognises,
    is_bulk: Some(|name, depth| {
        depth == 1 && matches!(name, "output" | "arguments" | "snapshot" | "rawContent")
    }),
    read,
    arrange,
    dialect: Dialect::Verbatim,
    ids: Ids::Global,
    is_log: true,
    ..Format::DEFAULT
};

/// Some of its types have the names of Claude Code's, but its times are numbers.
fn recognises(line: &Json<'_>) -> bool {
    let has = |name| line.get(name).is_some();
    let is_own_line = match line.text("type") {
        Some("message") => has("role") && has("sessionId"),
        kind => matches!(kind, Some("file-history-snapshot" | "summary" | "ai-title" | "custom-title")),
    };
    is_own_line && line.number("timestamp").is_some() || has("type") && has("providerData")
}

fn read(line: &Json<'_>, out: &mut Out<'_>) {
    let (kind, data) = (line.text("type").unwrap_or_default(), field(line, "providerData"));
    if is_set(data, "isSubAgent") || out.file_name().rsplit(['/', '\\']).nth(1) == Some("subagents") {
        return out.left_out(Reason::ToolTraffic);
    }
    let Some(role) = blocks::role(line.text("role")).filter(|_| kind == "message") else {
        return out.left_out(blocks::reason_for(kind));
    };
    if ["skipRun", "isMeta", "isCompactInternal"].iter().any(|flag| is_set(data, flag) || is_set(line, flag))
    {
        return out.left_out(Reason::Wrapper);
    }
    let content = field(line, "content");
    let texts = match role {
        Role::User => Vec::from_iter(query(content, out).or_else(|| typed(content, out))),
        Role::Assistant => blocks::texts(content, role, out),
    };
    // The lines of one reply may share its id.
    let id = Key::at(line, "id").map(|id| Key::of((id, &texts)));
    let time = millis(field(line, "timestamp"));
    let link = Message { id, time, note: line.text("sessionId"), ..Message::default() };
    blocks::say(line, link, role, &texts, out);
}

/// Where there is a `<user_query>`, only its inside was typed. The context before it may name the tag too.
fn query(content: &Json<'_>, out: &mut Out<'_>) -> Option<String> {
    let query = blocks::of(content).iter().rev().find_map(|block| {
        let (before, _) = blocks::text(block).ok()?.rsplit_once("</user_query>")?;
        Some(before.rsplit_once("<user_query")?.1.split_once('>')?.1)
    })?;
    out.left_out(Reason::Wrapper);
    Some(without_placeholders(query).into_owned())
}

fn arrange(logs: &mut [Log]) {
    logs.iter_mut().for_each(super::name_after_last_line);
}
