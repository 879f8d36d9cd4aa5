//! OpenClaw: a tree of entries for each session, in a file of its own or in SQLite, and an index of session keys.

mod sessions;

use memferry_json::Json;

use crate::extract::{Dialect, Reason, Role, openclaw, openclaw_preamble};
use crate::formats::sources::blocks::{self, field};
use crate::formats::{Format, HasColumn, Key, Message, Out, Session, millis};

pub static FORMAT: Format = Format {
    namespace: "openclaw",
    recognises: |line| is_header(line) || is_index(line),
    is_bulk: Some(|name, _| {
        matches!(name, "details" | "arguments" | "thinking" | "data" | "usage" | "skillsSnapshot")
    }),
    read,
    arrange: sessions::arrange,
    queries,
    dialect: Dialect::Harness,
    is_log: true,
    ..Format::DEFAULT
};

// The marks of entries.
const HEADER: &str = "header";
/// From the index: `note` is the key of the session whose id is `parent`.
const KEY: &str = "key";
/// It is in the user's role, whoever wrote it. `number` is 1 in a group chat.
const QUESTION: &str = "question";
/// What a subagent was told to do. The index forgets such sessions once they are archived.
const TASK: &str = "task";
/// A copy of what was delivered, or a notice.
const MIRROR: &str = "mirror";
/// It moves the end of the live branch to its `parent`.
const LEAF: &str = "leaf";
const RESET: &str = "reset";
/// The `note` of an entry that does not move that end.
const SIDE: &str = "side";
/// The parent of an entry that begins the tree anew.
const ROOT: &str = "";

const EVENT: &str = "System: [";
const SUBAGENTS_TASK: &str = "[Subagent Context]";
/// How the texts begin that OpenClaw sends in the user's role.
const NOTICES: &[&str] = &[
    "[OpenClaw heartbeat poll]",
    "[Inter-session message]",
    "[cron:",
    "[System Message]",
    SUBAGENTS_TASK,
    "A new session was started via",
    "Read HEARTBEAT.md",
];

fn is_header(line: &Json<'_>) -> bool {
    line.text("type") == Some("session") && line.text("id").is_some()
}

/// `sessions.json`
fn is_index(line: &Json<'_>) -> bool {
    line.get("type").is_none()
        && line.fields().next().is_some_and(|(key, session)| {
            session.text("sessionId").is_some() && (key.contains(':') || session.get("updatedAt").is_some())
        })
}

/// The index as `sessions.json` has it, then each session's header and entries.
fn queries(has: HasColumn<'_>) -> Vec<String> {
    if !has("transcript_events", "event_json") {
        return Vec::new();
    }
    let keys = "SELECT json_object(session_key, json_object('sessionId', session_id, 'updatedAt', 0))
        FROM session_windows WHERE session_key IS NOT NULL";
    let event = if has("transcript_events", "event_zstd") {
        "coalesce(event_json, event_zstd)"
    } else {
        "event_json"
    };
    // A session's own header may have been pruned.
    let events = format!(
        "SELECT CASE WHEN seq = (SELECT min(seq) FROM transcript_events WHERE session_id = own.session_id)
            THEN json_object('type', 'session', 'id', session_id) END, {event}
        FROM transcript_events AS own ORDER BY session_id, seq"
    );
    Vec::from_iter(has("session_windows", "session_key").then(|| keys.to_owned()).into_iter().chain([events]))
}

fn read(line: &Json<'_>, out: &mut Out<'_>) {
    let Some(kind) = line.text("type") else {
        for (key, session) in line.fields().filter(|(_, session)| session.get("sessionId").is_some()) {
            let parent = Key::at(session, "sessionId");
            out.message(session, Message { mark: KEY, parent, note: Some(key), ..Message::default() });
        }
        return;
    };
    if let Some(key) = line.text("id").filter(|_| is_header(line)) {
        out.session(Session { key, started: millis(field(line, "timestamp")), ..Session::default() });
        return out.message(line, Message { mark: HEADER, ..Message::default() });
    }
    let parent = |name| {
        let is_root = || kind != "reset" && line.fields().any(|(known, _)| known == name);
        Key::at(line, name).or_else(|| is_root().then(|| Key::of(ROOT)))
    };
    let note = line.text("appendMode").filter(|mode| *mode == SIDE && kind != "leaf");
    let link = Message { id: Key::at(line, "id"), parent: parent("parentId"), note, ..Message::default() };
    match kind {
        "leaf" => out.message(line, Message { mark: LEAF, parent: parent("targetId"), ..link }),
        "reset" => out.message(line, Message { mark: RESET, ..link }),
        "message" => message(line, link, out),
        "compaction" | "branch_summary" | "custom_message" => {
            out.message(line, Message { left_out: Some(Reason::Wrapper), ..link });
        }
        _ => out.message(line, link),
    }
}

fn message(line: &Json<'_>, link: Message<'_>, out: &mut Out<'_>) {
    let message = field(line, "message");
    let Some(role) = blocks::role(message.text("role")) else {
        let left_out = Some(blocks::reason_for(message.text("role").unwrap_or_default()));
        return out.message(line, Message { left_out, ..link });
    };
    let time = millis(field(line, "timestamp")).or_else(|| millis(field(message, "timestamp")));
    let texts = blocks::texts(field(message, "content"), role, out);
    if role == Role::Assistant {
        let is_mirror = message.text("provider") == Some("openclaw")
            && matches!(message.text("model"), Some("delivery-mirror" | "gateway-injected"));
        let mark = if is_mirror { MIRROR } else { "" };
        return blocks::say(line, Message { time, mark, ..link }, role, &texts, out);
    }
    let whole = texts.first().map_or("", String::as_str);
    // Events are reported before the envelope, each on any number of lines.
    let envelope = whole.starts_with(EVENT).then(|| whole.find("\n\nConversation info")).flatten();
    let text = &whole[envelope.unwrap_or(0)..];
    let info = openclaw::conversation_info(text).unwrap_or_default();
    let source = field(message, "provenance").text("kind");
    let is_internal =
        matches!(source, Some("inter_session" | "internal_system")) || info.text("sender") == Some("system");
    if is_internal || opens_with(text, NOTICES) || opens_with(&text[openclaw_preamble(text, true)..], NOTICES)
    {
        let mark = if opens_with(text, &[SUBAGENTS_TASK]) { TASK } else { QUESTION };
        return out.message(line, Message { left_out: Some(Reason::Housekeeping), mark, ..link });
    }
    // Older envelopes spell both otherwise. There the sender can also be one of OpenClaw's own clients.
    let (sender, in_group) = openclaw::sender(&info);
    let is_a_person = |sender: &&str| {
        !sender.starts_with("openclaw-") && !["cli", "webchat", "gateway-client"].contains(sender)
    };
    let person = sender.as_deref().or(info.text("sender")).filter(is_a_person);
    let number = (in_group || info.get("group_subject").is_some()).into();
    out.message(line, Message { role: Some(role), text, time, person, mark: QUESTION, number, ..link });
}

/// A time stamp, or lines that report events, may come first.
fn opens_with(text: &str, starts: &[&str]) -> bool {
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with(EVENT));
    let first = first.unwrap_or_default().trim_start();
    let after_stamp =
        first.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or("", |(_, rest)| rest);
    starts.iter().any(|start| first.starts_with(start) || after_stamp.starts_with(start))
}
