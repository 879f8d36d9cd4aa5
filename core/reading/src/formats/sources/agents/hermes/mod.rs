//! Hermes Agent: a session a line, as it exports them. Its database is read in the same form.

mod compaction;
mod words;

use memferry_json::Json;

use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field};
use crate::formats::{Format, HasColumn, Key, Message, Out, Session, millis};

pub static FORMAT: Format = Format {
    namespace: "hermes",
    recognises,
    is_bulk: Some(|name, _| {
        name.starts_with("reasoning") || matches!(name, "system_prompt" | "api_content" | "image_url")
    }),
    read,
    arrange: compaction::arrange,
    queries,
    dialect: Dialect::Harness,
    redates: true,
    ..Format::DEFAULT
};

// The marks of entries, whose `number` is the id of their row.
/// The header of a session. Its `parent` is the session that it came from, and its `note` why it ended.
const SESSION: &str = "start";
const FORK: &str = "fork";
const SUMMARY: &str = "summary";
/// A message that a summary has since replaced.
const COMPACTED: &str = "compacted";
/// Typed during a turn, and found in a tool's result.
const ASIDE: &str = "aside";

fn recognises(line: &Json<'_>) -> bool {
    ["source", "started_at", "parent_session_id"]
        .iter()
        .all(|name| line.fields().any(|(known, _)| known == *name))
}

/// Older versions lack some of the columns.
fn queries(has: HasColumn<'_>) -> Vec<String> {
    if !has("sessions", "parent_session_id") || !has("messages", "session_id") {
        return Vec::new();
    }
    let fields = |table, names: &str| {
        let present = names.split(' ').filter(|name| has(table, name));
        present.map(|name| format!("'{name}', {table}.{name}, ")).collect::<String>()
    };
    let session = fields(
        "sessions",
        "id source user_id chat_type model_config parent_session_id started_at end_reason",
    );
    let message = fields("messages", "id role timestamp active compacted observed");
    let aside = words::ASIDE_ENDS;
    // The cast keeps what follows a NUL.
    vec![format!(
        "SELECT json_object({session} 'messages', json((
            SELECT json_group_array(json_object({message} 'content',
                CASE WHEN role != 'tool' OR instr(CAST(content AS BLOB), CAST('{aside}' AS BLOB))
                THEN CAST(content AS TEXT) END))
            FROM messages WHERE session_id = sessions.id)))
        FROM sessions ORDER BY started_at, id"
    )]
}

fn read(line: &Json<'_>, out: &mut Out<'_>) {
    let Some(key) = line.text("id") else { return };
    let mut rows = Vec::from_iter(field(line, "messages").items());
    if !rows.is_sorted_by_key(|row| row_id(row)) {
        rows.sort_by_key(|row| row_id(row));
    }
    let is_shared = is_shared(line, &rows);
    let person =
        line.text("user_id").map(str::to_owned).or_else(|| line.number("user_id").map(|id| id.to_string()));
    out.session(Session {
        key,
        person: person.as_deref().filter(|_| !is_shared),
        group_chat: is_shared || line.text("chat_type").is_some_and(|kind| kind != "dm"),
        started: millis(field(line, "started_at")),
        skip: match line.text("source") {
            Some("subagent") => Some(Reason::ToolTraffic),
            Some("cron") => Some(Reason::Housekeeping),
            _ => has_setting(line, "_delegate_from").then_some(Reason::ToolTraffic),
        },
        ..Session::default()
    });
    let header = Message {
        mark: if has_setting(line, "_branched_from") { FORK } else { SESSION },
        parent: Key::at(line, "parent_session_id"),
        note: line.text("end_reason"),
        ..Message::default()
    };
    out.message(&Json::Null, header);
    for (at, row) in rows.into_iter().enumerate() {
        read_row(row, Key::of((key, row_id(row), at)), is_shared, out);
    }
}

fn row_id(row: &Json<'_>) -> i64 {
    row.number("id").unwrap_or(0.0) as i64
}

/// The settings are JSON, which the export leaves as text.
fn has_setting(session: &Json<'_>, name: &str) -> bool {
    let settings = field(session, "model_config");
    let parsed = settings.as_str().and_then(|text| Json::parse(text).ok());
    parsed.as_ref().unwrap_or(settings).get(name).is_some()
}

/// Whether questions begin with the sender's name. Where the kind of chat is not recorded, a tag such as `[urgent]`
/// looks the same, so there must be several.
fn is_shared(session: &Json<'_>, rows: &[&Json<'_>]) -> bool {
    let questions =
        rows.iter().filter(|row| row.text("role") == Some("user")).filter_map(|row| row.text("content"));
    let typed = questions.filter(|text| !text.starts_with('\0') && words::around_summary(text).is_none());
    let sender = |text: String| words::sender(&text).map(|(name, _)| Key::of(name));
    let mut senders = typed.filter_map(words::typed).map(sender);
    match (session.text("source"), session.text("chat_type")) {
        (Some("cli" | "tui"), _) | (_, Some("dm")) => false,
        (_, Some(_)) => senders.any(|sender| sender.is_some()),
        (_, None) => {
            let senders = Vec::from_iter(senders);
            let names = Vec::from_iter(senders.iter().flatten());
            let differ = names.iter().any(|name| *name != names[0]);
            names.len() > 1 && (names.len() == senders.len() || differ && 2 * names.len() > senders.len())
        }
    }
}

fn read_row(row: &Json<'_>, id: Key, is_shared: bool, out: &mut Out<'_>) {
    let flag = |name| {
        row.number(name).map(|number| number != 0.0).or(row.get(name).map(|_| blocks::is_set(row, name)))
    };
    let (is_active, is_compacted) = (flag("active") != Some(false), flag("compacted") == Some(true));
    let is_rewound = !is_active && !is_compacted;
    let link = Message {
        id: Some(id),
        time: millis(field(row, "timestamp")),
        left_out: is_rewound.then_some(Reason::OtherChoice),
        mark: if is_active { "" } else { COMPACTED },
        number: row_id(row),
        ..Message::default()
    };
    let content = field(row, "content");
    let parts = content.as_str().and_then(|text| Json::parse_lenient(text.strip_prefix("\0json:")?).ok());
    let content = parts.as_ref().unwrap_or(content);
    let Some(role) = blocks::role(row.text("role")) else {
        let is_result = row.text("role") == Some("tool");
        out.left_out(if is_result { Reason::ToolTraffic } else { Reason::SystemPrompt });
        let results =
            blocks::of(content).iter().filter_map(|block| blocks::text(block).ok()).filter(|_| is_result);
        for text in results.flat_map(words::asides) {
            out.message(row, Message { role: Some(Role::User), text, mark: ASIDE, ..link });
        }
        return;
    };
    for whole in blocks::texts(content, role, out) {
        let text = words::around_summary(&whole).inspect(|_| {
            out.message(row, Message { left_out: Some(Reason::Wrapper), mark: SUMMARY, ..link });
        });
        let text = text.unwrap_or(&whole);
        if role == Role::Assistant {
            out.message(row, Message { role: Some(role), text, ..link });
        } else if let Some(typed) = words::typed(text).filter(|_| flag("observed") != Some(true)) {
            let (person, text) = words::sender(&typed).filter(|_| is_shared).unzip();
            let text = text.and_then(words::typed).unwrap_or_else(|| typed.clone());
            out.message(row, Message { role: Some(role), text: &text, person, ..link });
        } else if !text.is_empty() {
            out.left_out(Reason::Wrapper);
        }
    }
}
