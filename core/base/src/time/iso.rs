//! Reads and writes ISO 8601.

use std::ops::RangeInclusive;

use chrono::{DateTime, NaiveDate, SecondsFormat};
use ixdtf::parsers::IxdtfParser;
use ixdtf::records::UtcOffsetRecordOrZ;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

/// Those of the years 0 to 9999, which four digits can write.
const SECONDS: RangeInclusive<i64> = -62_167_219_200..=253_402_300_799;

/// An ISO 8601 date or time, as it was written.
pub struct Written {
    /// Since the Unix epoch. With no offset, it is taken as UTC.
    pub micros: i64,
    pub has_offset: bool,
}

impl Written {
    pub fn parse(text: &str) -> Option<Self> {
        let record = IxdtfParser::from_str(text).parse().ok()?;
        let date = record.date?;
        let day = NaiveDate::from_ymd_opt(date.year, date.month.into(), date.day.into())?;
        let seconds = |hour: u8, minute: u8, second: u8| {
            i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second.min(59))
        };
        let clock = record.time.map_or(0, |time| seconds(time.hour, time.minute, time.second));
        let offset = record.offset.map(UtcOffsetRecordOrZ::resolve_rfc_9557).map_or(0, |offset| {
            offset.sign() as i64 * seconds(offset.hour(), offset.minute(), offset.second().unwrap_or(0))
        });
        let whole = i64::from(day.to_epoch_days()) * 86_400 + clock - offset;
        let nanos =
            record.time.and_then(|time| time.fraction).map_or(Some(0), |part| part.to_nanoseconds())?;
        SECONDS.contains(&whole).then(|| Self {
            micros: whole * 1_000_000 + i64::from(nanos / 1000),
            has_offset: record.offset.is_some(),
        })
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
    let at = DateTime::from_timestamp_millis(millis).filter(|at| SECONDS.contains(&at.timestamp()));
    at.unwrap_or_default().to_rfc3339_opts(SecondsFormat::Millis, true)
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
            ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000Z"),
        ] {
            assert_eq!(parse(text).map(format).as_deref(), Some(instant), "{text}");
        }
        for text in ["", "2026-02-30", "2026-05-28T24:00:00Z", "2026-5-28", "1789756200", "+100000-01-01"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
