//! The body of a request for rows or memories, and how much it may ask for.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::conversation::Role;
use crate::scope::Scope;
use crate::stores::pager::Window;
use crate::time;

pub(super) const PAGE_ROWS: usize = 100;
/// The Gateway takes 5,000, but deletes them one by one while every other caller waits.
pub(super) const IDS_PER_DELETE: usize = 500;

/// The fields that any of these routes takes. `delete` must never be given a session, or it removes all of it.
#[skip_serializing_none]
#[derive(Default, Serialize)]
pub(super) struct Body<'a> {
    #[serde(flatten)]
    pub scope: Scope,
    pub session_id: Option<&'a str>,
    pub messages: Option<Vec<SentMessage<'a>>>,
    pub query: Option<&'a str>,
    pub time_start: Option<String>,
    pub time_end: Option<String>,
    pub limit: Option<usize>,
    pub offset: Option<usize>,
    pub message_ids: Option<&'a [String]>,
    pub ids: Option<&'a [String]>,
}

impl Body<'_> {
    pub fn of(scope: &Scope) -> Self {
        Self { scope: scope.normalized(), ..Self::default() }
    }

    pub fn for_page(scope: &Scope, window: Window, offset: usize, limit: usize) -> Self {
        let (time_start, time_end) =
            window.map(|(start, end)| (time::format(start), time::format(end))).unzip();
        Self { time_start, time_end, limit: Some(limit), offset: Some(offset), ..Self::of(scope) }
    }
}

#[derive(Serialize)]
pub(super) struct SentMessage<'a> {
    pub role: Role,
    pub content: &'a str,
    pub timestamp: String,
    pub recorded_at: String,
}
