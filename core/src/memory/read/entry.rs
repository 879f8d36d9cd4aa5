//! Checks lines and applies the filter, on several cores where the host has them.

use super::LONGEST_LINE_BYTES;
use crate::memory::Record;
use crate::memory::filter::Matcher;
use crate::memory::message::SavedMessage;
use crate::source::Line;
use crate::{Text, text};

pub(in crate::memory) enum Item<'a> {
    Memory(Record<'a>),
    Message(SavedMessage<'a>),
}

pub(in crate::memory) struct Entry<'a> {
    /// The file's name, where there are several.
    pub file: Option<&'a str>,
    pub line: u64,
    pub raw: &'a [u8],
    pub item: Result<Item<'a>, Text>,
}

impl Entry<'_> {
    /// The line as it should be written.
    pub fn clean_line(&self) -> &[u8] {
        match &self.item {
            Ok(Item::Memory(record)) => record.json.as_bytes(),
            _ => self.raw,
        }
    }
}

/// Those that pass the filter and those that are bad, in order.
pub(super) fn entries<'a>(file: Option<&'a str>, lines: &'a [Line], matcher: &Matcher) -> Vec<Entry<'a>> {
    let check = |line: &'a Line| {
        let item = parse(line).and_then(|item| Ok(takes(matcher, &item)?.then_some(item)));
        Some(Entry { file, line: line.number, raw: &line.text, item: item.transpose()? })
    };
    #[cfg(not(target_family = "wasm"))]
    {
        use rayon::prelude::*;
        // Fewer lines take less time to check than to hand to another thread.
        lines.par_iter().with_min_len(256).filter_map(check).collect()
    }
    #[cfg(target_family = "wasm")]
    lines.iter().filter_map(check).collect()
}

/// A record whose date cannot be read fails when the filter needs it, rather than vanish.
fn takes(matcher: &Matcher, item: &Item<'_>) -> Result<bool, Text> {
    match item {
        Item::Memory(record) => match &record.date_problem {
            Some(problem) if matcher.has_dates() => Err(Text::clone(problem)),
            _ => Ok(matcher.takes(record)),
        },
        Item::Message(message) => Ok(matcher.takes_message(message)),
    }
}

fn parse(line: &Line) -> Result<Item<'_>, Text> {
    if line.too_long {
        let megabytes = LONGEST_LINE_BYTES >> 20;
        return Err(text!(
            "The line is longer than {megabytes} MB; write one record a line.",
            "该行超过 {megabytes} MB；请每行写一条记录。"
        ));
    }
    let json = simdutf8::basic::from_utf8(&line.text).map_err(|_| {
        text!("The line is not UTF-8; save the file as UTF-8.", "该行不是 UTF-8 编码；请把文件另存为 UTF-8。")
    })?;
    Record::parse(json)
        .map(Item::Memory)
        .or_else(|reason| SavedMessage::parse(json).unwrap_or(Err(reason)).map(Item::Message))
}
