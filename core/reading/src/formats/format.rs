//! What a module states to have its files read.

use memferry_json::{IsBulk, Json};

use super::findings::FileFindings;
use super::{Found, HasColumn, Log, Out, Place, Record};
use crate::extract::Dialect;

/// The first value that a format recognises claims the file, and every later value goes to its `read`.
pub struct Format {
    /// Starts the ids of its sessions, and has no colon.
    pub namespace: &'static str,
    /// Is given a line, or an item of a list or a page, with its keys as they were written.
    pub recognises: fn(&Json<'_>) -> bool,
    /// Is given a table's header, in snake case. The rows then come as flat objects of strings.
    pub columns: fn(&[String]) -> bool,
    /// The fields that `read` never looks at, such as the results of tools. They need not be parsed.
    pub is_bulk: Option<IsBulk>,
    /// If the database is this format's, the [queries](super::database_queries) that give its values.
    pub queries: fn(HasColumn<'_>) -> Vec<String>,
    /// Sees one value alone, on any thread.
    pub read: fn(&Json<'_>, &mut Out<'_>),
    /// Sees the entries of all its files at the end, for whatever depends on more than one value.
    pub arrange: fn(&mut [Log]),
    pub dialect: Dialect,
    pub ids: Ids,
    pub order: Order,
    /// It is written while it may be read, so a last line that is cut off is no fault.
    pub is_log: bool,
    /// Its app may give the messages of a session new times, so a later import also knows them by their order.
    pub redates: bool,
    /// Each [`Out::session`] begins a whole conversation, so a second one with the same key is a copy.
    pub has_whole_sessions: bool,
}

/// Where a message's id is unique.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ids {
    InSession,
    /// A message that is in several sessions counts for the one that began first.
    Global,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    File,
    /// Equal times keep the file's order.
    Time,
}

/// What reads a file.
#[derive(Clone, Copy, Default)]
pub enum Claim {
    #[default]
    Open,
    Opik,
    By(&'static Format),
}

impl Claim {
    pub fn or(self, other: Self) -> Self {
        if let Self::Open = self { other } else { self }
    }
}

impl Format {
    pub const DEFAULT: Self = Self {
        namespace: "",
        recognises: |_| false,
        columns: |_| false,
        is_bulk: None,
        queries: |_| Vec::new(),
        read: |_, _| {},
        arrange: |_| {},
        dialect: Dialect::Plain,
        ids: Ids::InSession,
        order: Order::File,
        is_log: false,
        redates: false,
        has_whole_sessions: false,
    };

    /// The traces and spans in one value that came from an API.
    pub fn records(&'static self, value: &Json<'_>, mut place: Place, sink: &mut dyn FnMut(&Record<'_>)) {
        let sink = &mut |found: Found<'_>| {
            if let Found::Record(record) = found {
                sink(record);
            }
        };
        let file = &mut FileFindings::default();
        (self.read)(
            value,
            &mut Out { format: self, name: "", line: 0, batch: 0, value, place: &mut place, file, sink },
        );
    }
}
