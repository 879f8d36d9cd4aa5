//! A message a row, in a table or as JSON lines. Memory Core's mirror of its L0 layer is such a file.

use memferry_json::Json;

use super::{ROLES, TEXTS, THREADS, id_named, is_trace, named, person_of, read_message, speaker_of};
use crate::extract::Word;
use crate::formats::memories::is_from_store;
use crate::formats::{Format, Key, Order, Out, Session};

pub static FORMAT: Format = Format {
    namespace: "chat",
    recognises,
    columns,
    read: |row, out| read(row, None, out),
    order: Order::Time,
    ..Format::DEFAULT
};

pub static MIRROR: Format = Format {
    namespace: "memory-core",
    recognises: |row| ["sessionKey", "recordedAt", "role"].iter().all(|key| row.get(key).is_some()),
    read: |row, out| read(row, Key::at(row, "id"), out),
    order: Order::Time,
    is_log: true,
    ..Format::DEFAULT
};

fn recognises(row: &Json<'_>) -> bool {
    !is_trace(row) && speaker_of(row).is_some() && named(row, TEXTS).is_some() && !is_from_store(row)
}

fn columns(header: &[String]) -> bool {
    let has = |names| header.iter().any(|name| !name.contains('.') && Word::of(name).is_in(names));
    let is_of_traces = |name: &String| matches!(name.split('.').next(), Some("input" | "output"));
    has(ROLES) && has(TEXTS) && !header.iter().any(is_of_traces)
}

/// In a table of unknown make, an `id` may only number the rows of one file, so it is not passed.
fn read(row: &Json<'_>, id: Option<Key>, out: &mut Out<'_>) {
    // A total or a note under a table.
    if named(row, ROLES).is_none()
        && named(row, TEXTS).is_none()
        && row.fields().filter(|(_, cell)| !cell.is_null()).count() <= 2
    {
        return;
    }
    let thread = id_named(row, THREADS);
    let is_unnamed = thread.is_none();
    // With no thread, each person's rows are one conversation.
    let key = thread.or_else(|| person_of(row)).unwrap_or_default();
    out.session(Session { key: &key, is_unnamed, ..Session::default() });
    read_message(row, id, out);
}
