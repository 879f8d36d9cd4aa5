//! Claude Code: a file a session, whose lines form a tree.

mod branches;
mod copies;

use std::hash::BuildHasher;

use memferry_json::Json;

use super::tags::typed;
use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field, is_set};
use crate::formats::{Format, Ids, Key, Log, Message, Out, millis};

pub static FORMAT: Format = Format {
    namespace: "claude-code",
    recognises,
    is_bulk: Some(is_bulk),
    read,
    arrange,
    dialect: Dialect::Verbatim,
    ids: Ids::Global,
    is_log: true,
    ..Format::DEFAULT
};

// The marks of entries. Lines that are no message have none. `note` is the line's session id.
const PROMPT: &str = "prompt";
/// Its `number` stands for the id that the lines of one reply share.
const REPLY: &str = "reply";
const TOOL_RESULT: &str = "tool result";
/// Typed during a turn.
const QUEUED: &str = "queued";
/// Queued by another agent, or a line for the shell.
const NOT_TYPED: &str = "not typed";
/// Taken from the queue. Some versions log such words nowhere else.
const DEQUEUED: &str = "dequeued";
/// The file is a fork that runs in the background.
const BACKGROUND: &str = "background";

fn recognises(line: &Json<'_>) -> bool {
    let has = |name| line.get(name).is_some();
    match line.text("type") {
        Some("summary") => has("leafUuid"),
        Some("file-history-snapshot" | "queue-operation") => true,
        Some("custom-title" | "ai-title" | "last-prompt" | "permission-mode" | "agent-name") => {
            has("sessionId")
        }
        Some(_) => has("uuid") && has("sessionId") && !has("role"),
        None => false,
    }
}

fn is_bulk(name: &str, depth: usize) -> bool {
    match depth {
        1 => matches!(name, "toolUseResult" | "snapshot" | "data"),
        2 => name == "usage",
        // In a block.
        4 => !matches!(name, "type" | "text"),
        _ => false,
    }
}

fn read(line: &Json<'_>, out: &mut Out<'_>) {
    let kind = line.text("type").unwrap_or_default();
    if is_set(line, "isSidechain") {
        return out.left_out(Reason::ToolTraffic);
    }
    let link = Message {
        id: Key::at(line, "uuid"),
        parent: Key::at(line, "parentUuid").or_else(|| Key::at(line, "logicalParentUuid")),
        ..Message::default()
    };
    let said = |role, mark| Message {
        role: Some(role),
        mark,
        time: millis(field(line, "timestamp")),
        note: line.text("sessionId"),
        ..link
    };
    let (message, attachment) = (field(line, "message"), field(line, "attachment"));
    let (content, mark) = match kind {
        "assistant" if message.text("model") == Some("<synthetic>") || is_set(line, "isApiErrorMessage") => {
            return out.message(line, Message { left_out: Some(Reason::Wrapper), mark: REPLY, ..link });
        }
        "assistant" => {
            let (mut is_silent, mut left_out) = (true, None);
            for block in blocks::of(field(message, "content")) {
                match blocks::text(block) {
                    Ok(text) => {
                        let hasher = foldhash::fast::FixedState::default();
                        let number = message.text("id").map_or(0, |id| hasher.hash_one(id).cast_signed());
                        out.message(line, Message { text, number, ..said(Role::Assistant, REPLY) });
                        is_silent = false;
                    }
                    Err(reason) => {
                        left_out.replace(reason).into_iter().for_each(|earlier| out.left_out(earlier))
                    }
                }
            }
            if is_silent || left_out.is_some() {
                out.message(line, Message { mark: REPLY, left_out, ..link });
            }
            return;
        }
        "user" if is_from_a_person(line) => (field(message, "content"), PROMPT),
        "user" => {
            // A rewind to the start of a compacted history returns to its summary.
            let mark = if is_set(line, "isCompactSummary") { REPLY } else { "" };
            return out.message(line, Message { left_out: Some(Reason::Wrapper), mark, ..link });
        }
        "attachment" if attachment.text("type") == Some("queued_command") => {
            (field(attachment, "prompt"), if is_prompt(attachment) { QUEUED } else { NOT_TYPED })
        }
        "queue-operation" if line.text("operation") == Some("remove") => (field(line, "content"), DEQUEUED),
        _ if link.id.is_some() => return out.message(line, link),
        _ => return,
    };
    let is_result = || content.items().iter().any(|block| block.text("type") == Some("tool_result"));
    // Most lines are this, so it takes one entry.
    if content.items().len() == 1 && is_result() {
        return out.message(line, Message { mark: TOOL_RESULT, left_out: Some(Reason::ToolTraffic), ..link });
    }
    match typed(content, out).filter(|text| mark != DEQUEUED || !is_command(text)) {
        Some(text) => {
            let mark = if mark == PROMPT && is_result() { QUEUED } else { mark };
            out.message(line, Message { text: &text, ..said(Role::User, mark) });
            if line.text("sessionKind") == Some("bg") {
                out.message(line, Message { mark: BACKGROUND, ..Message::default() });
            }
        }
        None => out.message(line, Message { mark: if is_result() { TOOL_RESULT } else { "" }, ..link }),
    }
}

fn is_from_a_person(line: &Json<'_>) -> bool {
    let origin = field(line, "origin");
    !is_set(line, "isMeta")
        && !is_set(line, "isCompactSummary")
        && matches!(origin.text("kind").or(origin.as_str()), None | Some("human" | "user" | "channel"))
}

fn is_prompt(queued: &Json<'_>) -> bool {
    matches!(queued.text("commandMode"), None | Some("prompt")) && is_from_a_person(queued)
}

/// The queue holds a command as it was typed. A path has a second slash.
fn is_command(text: &str) -> bool {
    let name = text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    name.is_some_and(|name| !name.contains(['/', '.']))
}

fn arrange(logs: &mut [Log]) {
    for log in logs.iter_mut() {
        super::name_after_last_line(log);
        copies::date_session(log);
        branches::keep_live(&mut log.entries);
    }
    copies::drop_earlier_copies(logs);
}
