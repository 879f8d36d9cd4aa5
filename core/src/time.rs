//! Instants as UTC milliseconds.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

/// Reads an ISO 8601 date or time. One with no offset is UTC.
pub fn parse(text: &str) -> Option<Millis> {
    let text = text.trim();
    let zoneless = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse::<Timestamp>().ok().or_else(zoneless).map(|instant| instant.as_millisecond())
}

/// Writes `2026-05-28T20:26:40.000Z`, the only spelling that Memory Core takes.
pub fn format(millis: Millis) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or(Timestamp::UNIX_EPOCH))
}
