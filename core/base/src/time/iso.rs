//! Reads and writes ISO 8601.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::fmt::temporal::{DateTimePrinter, Pieces};
use jiff::tz::Offset;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

/// Times are counted from here, since jiff's `Timestamp` stops short of 9999-12-31, which people write for "never".
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// An ISO 8601 date or time, as it was written.
pub struct Written {
    /// Since the Unix epoch. With no offset, it is taken as UTC.
    pub micros: i64,
    /// Within its second.
    pub nanos: i32,
    pub has_offset: bool,
}

impl Written {
    pub fn parse(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok().filter(|pieces| pieces.date().year() >= 0)?;
        let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let offset = pieces.to_numeric_offset();
        let micros = micros(local, offset.unwrap_or(Offset::UTC));
        Some(Self { micros, nanos: local.subsec_nanosecond(), has_offset: offset.is_some() })
    }

    pub fn millis(&self) -> Millis {
        self.micros / 1000
    }
}

/// Reads an ISO 8601 date or time. One with no offset is UTC.
pub fn parse(text: &str) -> Option<Millis> {
    Written::parse(text.trim()).map(|written| written.millis())
}

/// Writes `2026-05-28T20:26:40.000Z`, the only spelling that Memory Core takes.
pub fn format(millis: Millis) -> String {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    let at = EPOCH.checked_add(SignedDuration::from_millis(millis)).ok().filter(|at| at.year() >= 0);
    PRINTER.datetime_to_string(&at.unwrap_or(EPOCH)) + "Z"
}

/// Since the Unix epoch.
pub(super) fn micros(local: DateTime, offset: Offset) -> i64 {
    let since = local.duration_since(EPOCH);
    (since.as_secs() - i64::from(offset.seconds())) * 1_000_000 + i64::from(since.subsec_micros())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_iso_spelling_is_read() {
        for (text, instant) in [
            ("2026-05-28T20:26:40.123987Z", "2026-05-28T20:26:40.123Z"),
            (" 2026-05-28t20:26:40,5z ", "2026-05-28T20:26:40.500Z"),
            ("2026-05-29 04:26:40+08:00[Asia/Shanghai]", "2026-05-28T20:26:40.000Z"),
            ("20260528T145640-0530", "2026-05-28T20:26:40.000Z"),
            ("2026-05-28T20", "2026-05-28T20:00:00.000Z"),
            ("2026-05-28", "2026-05-28T00:00:00.000Z"),
            ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59.000Z"),
            ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59.000Z"),
            ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000Z"),
        ] {
            assert_eq!(parse(text).map(format).as_deref(), Some(instant), "{text}");
        }
        for text in ["", "2026-02-30", "2026-05-28T24:00:00Z", "2026-5-28", "1789756200", "+100000-01-01"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
