//! The ways in which a request goes wrong.

use serde::Deserialize;

/// Of a write. As JSON: `"lose_reply"`, `{"drop_row": 3}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    None,
    /// The connection breaks before anything is stored.
    Unreachable,
    /// The connection breaks after everything is stored.
    LoseReply,
    /// So many rows are stored, at most all but one. The reply is a 500, and the pipeline is not told.
    FailAfter(usize),
    /// So many rows are stored, at most all but one, and only they are listed as accepted.
    AcceptOnly(usize),
    /// The row at this position, counted round the batch, is listed as accepted and not stored.
    DropRow(usize),
    /// Each row takes this many milliseconds, whether or not the caller is still there.
    Slow(u64),
    /// The whole write happens after this many milliseconds, whether or not the caller is still there.
    Late(u64),
    /// Nothing is stored, and no reply comes.
    Hang,
    /// Nothing is stored.
    Status(u16),
    /// 429, with so many seconds in `Retry-After`.
    RateLimit(Option<u64>),
    /// Code 4291 under HTTP 200.
    Quota,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadFault {
    None,
    Unreachable,
    Status(u16),
    /// Success, with no rows found or deleted, as when the database fails.
    Empty,
}
