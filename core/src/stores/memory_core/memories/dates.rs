//! What a carrier's id remembers of its memories' dates.
//!
//! No two rows of a session may share a time, while memories of one extraction often do. So rows are moved back by a
//! few milliseconds, and the id says by how many.

use std::fmt::Write;

use crate::time::Millis;

/// Its memories have an `updated_at` that equals their `created_at`.
const UPDATED: &str = "u";
/// A row is known by the last six hexadecimal digits of its time.
const TIME_DIGITS: usize = 6;
const TIME_MASK: Millis = 0xff_ffff;

/// What follows the hash in a carrier's group: `.u` and, for each run of neighbouring rows that were moved, a dot,
/// the time of the first, and a digit for each. `rows` gives each row's time and its memory's date, oldest first.
pub(super) fn note(rows: impl Iterator<Item = (Millis, Millis)>, is_updated: bool) -> String {
    let mut note = if is_updated { format!(".{UPDATED}") } else { String::new() };
    let mut previous = None;
    for (time, date) in rows.filter(|(time, date)| (1..10).contains(&(date - time))) {
        if previous.replace(time) != Some(time - 1) {
            let _ = write!(note, ".{:0TIME_DIGITS$x}", time & TIME_MASK);
        }
        let _ = write!(note, "{}", date - time);
    }
    note
}

pub(super) fn is_updated(group: &str) -> bool {
    group.split('.').any(|part| part == UPDATED)
}

/// The date of the memory that a row of this time carries.
pub(super) fn date_of(group: &str, time: Millis) -> Millis {
    let moved_by = |run: &str| {
        let (first, digits) = run.split_at_checked(TIME_DIGITS)?;
        let at = time.wrapping_sub(Millis::from_str_radix(first, 16).ok()?) & TIME_MASK;
        digits.chars().nth(at as usize)?.to_digit(10)
    };
    time + group.split('.').skip(1).find_map(moved_by).map_or(0, Millis::from)
}
