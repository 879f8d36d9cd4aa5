//! Reads a time however a script, a spreadsheet or a person spelled it.

use jiff::civil::Time;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::iso::{self, Millis};
use crate::{Result, error};

const DAYS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
    "%a %b %d %Y",
];
const CLOCKS: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
const ZONES: &[&str] = &["", "Z", "z", "UTC", "GMT", "%z", "%:z", "UTC%z", "UTC%:z", "GMT%z", "GMT%:z"];

const DAY_MS: f64 = 86_400_000.0;
/// 1970-01-01 as a spreadsheet counts days.
const SPREADSHEET_EPOCH: f64 = 25_569.0;

/// A time with no offset is UTC. Fails, naming the value, if it is no time or could be two (`01/02/2026`).
pub fn read_date(text: &str) -> Result<Millis> {
    let text = text.trim();
    if let Some(millis) =
        iso::parse(text).or_else(|| from_number(text.parse().ok().filter(|number: &f64| number.is_finite())?))
    {
        return Ok(millis);
    }
    // Browsers put a narrow space before "PM".
    let spaced = text.replace(char::is_whitespace, " ");
    let mut readings = DAYS.iter().filter_map(|day| spelled(day, &spaced));
    let shown: String = text.chars().take(60).collect();
    match readings.next() {
        Some(first) if readings.all(|other| other == first) => Ok(first),
        Some(_) => Err(error!(
            BadInput,
            "The date {shown:?} could have its day or its month first; write dates as 2026-09-08T06:30:00Z.",
            "日期 {shown:?} 分不清日在前还是月在前；请写成 2026-09-08T06:30:00Z 的形式。"
        )),
        None => Err(error!(
            BadInput,
            "{shown:?} is not a date; write dates as 2026-09-08T06:30:00Z.",
            "{shown:?} 不是日期；请写成 2026-09-08T06:30:00Z 的形式。"
        )),
    }
}

/// For the end of a range: a date with no time of day includes the whole of that day.
pub fn read_last_date(text: &str) -> Result<Millis> {
    let (start, day) = (read_date(text)?, DAY_MS as Millis);
    Ok(if text.contains(':') || start % day != 0 { start } else { start + day - 1 })
}

/// A spreadsheet's days, or seconds, milli-, micro- or nanoseconds. For recent years their ranges do not overlap.
fn from_number(number: f64) -> Option<Millis> {
    let millis = match number {
        // A spreadsheet keeps ten decimals of a day, which may fall just short of the millisecond.
        30_000.0..80_000.0 => (number - SPREADSHEET_EPOCH) * DAY_MS + 0.005,
        1e8..1e10 => number * 1e3,
        1e11..1e13 => number,
        1e14..1e16 => number / 1e3,
        1e17..1e19 => number / 1e6,
        _ => return None,
    };
    // Truncated as a written time is. The small addition makes up for floating-point error.
    Some((millis + 0.001) as Millis)
}

fn spelled(day_format: &str, text: &str) -> Option<Millis> {
    let (day, rest) = starting(day_format, text)?;
    let day = day.to_date().ok().filter(|day| day.year() >= 1970)?;
    let rest = rest.trim_start_matches([' ', ',', 'T', 't']);
    let (clock, rest) = CLOCKS
        .iter()
        .filter_map(|format| starting(format, rest))
        .find_map(|(clock, rest)| Some((clock.to_time().ok()?, rest)))
        .unwrap_or((Time::midnight(), rest));
    // JavaScript writes "GMT+0800 (China Standard Time)".
    let zone = rest.split('(').next()?.trim();
    let zone = ZONES.iter().find_map(|format| BrokenDownTime::parse(format, zone).ok())?;
    Some(iso::micros(day.to_datetime(clock), zone.offset().unwrap_or(Offset::UTC)) / 1000)
}

/// What the start of the text says, and the rest.
fn starting<'t>(format: &str, text: &'t str) -> Option<(BrokenDownTime, &'t str)> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parsed, text.get(length..)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        let instant = iso::parse("2026-09-18T18:30:00Z").unwrap();
        for text in [
            "2026-09-18 18:30:00+00:00",
            "2026-09-18 18:30:00 UTC",
            "2026/9/18 18:30",
            "2026年9月18日 18:30:00",
            "18.09.2026 18:30",
            "18/09/2026 18:30:00",
            "9/18/2026, 6:30:00 PM",
            "9/18/2026, 6:30:00\u{202f}PM",
            "09/18/26 06:30 PM",
            "Sep 18, 2026 6:30 PM",
            "18 September 2026 18:30",
            "Fri, 18 Sep 2026 18:30:00 GMT",
            "Sat Sep 19 2026 02:30:00 GMT+0800 (China Standard Time)",
            "46283.7708333333",
            "1789756200",
            "1789756200000",
        ] {
            assert_eq!(read_date(text), Ok(instant), "{text}");
        }
    }

    #[test]
    fn a_date_that_could_be_two_is_refused() {
        assert!(read_date("08/09/2026 06:30").unwrap_err().message.en.contains("day or its month"));
        assert!(read_date("09/09/2026 06:30").is_ok());
        assert!(read_date("yesterday").unwrap_err().message.en.contains("not a date"));
    }
}
