//! A raw trace as numbered lines, of which only those on screen are made.

use memferry_core::conversation::{embedded, step_to_item};
use memferry_core::json::Json;
use memferry_core::search::shorten;
use memferry_web_protocol::{RawLine, RawTrace, ReadRawTrace, Window};

const LONGEST_VALUE: usize = 2_000;
const LONGEST_HIGHLIGHTED_VALUE: usize = 20_000;

enum Piece<'a> {
    Open(&'static str),
    Close(&'static str),
    Value(&'a Json<'a>),
}

/// Goes through a record, line by line.
#[derive(Default)]
struct Walk {
    unfolds: bool,
    /// The keys and indexes that lead to the line.
    path: Vec<String>,
    /// The same, as a mapping should spell them.
    spelled: Vec<String>,
}

/// `source` leads to the message's text, maybe on into a string that holds JSON.
pub fn show(record: &Json<'_>, source: Option<Vec<String>>, call: &ReadRawTrace) -> RawTrace {
    let ReadRawTrace { offset, limit, unfolds, .. } = *call;
    let lit = |path: &[String], piece: &Piece<'_>| {
        source.as_ref().is_some_and(|source| {
            path.starts_with(source) || (matches!(piece, Piece::Value(_)) && source.starts_with(path))
        })
    };
    let mut walk = Walk { unfolds, ..Walk::default() };
    let (mut total, mut highlight) = (0_usize, None::<usize>);
    walk.through(record, false, &mut |at, _, piece| {
        highlight = highlight.or(lit(&at.path, &piece).then_some(total));
        total += 1;
    });
    let around = highlight.unwrap_or(0).saturating_sub(limit / 2).min(total.saturating_sub(limit));
    let offset = offset.unwrap_or(around);

    let (mut items, mut number) = (Vec::new(), 0);
    walk.through(record, false, &mut |at, named, piece| {
        if number >= offset && items.len() < limit {
            items.push(at.line(named, lit(&at.path, &piece), &piece));
        }
        number += 1;
    });
    let path = source.map(|steps| steps.join("."));
    RawTrace { path, highlight, offset, lines: Window { items, total }, ..RawTrace::default() }
}

impl Walk {
    fn through(&mut self, json: &Json<'_>, named: bool, visit: &mut dyn FnMut(&Self, bool, Piece<'_>)) {
        if let Some(inner) = json.as_str().filter(|_| self.unfolds).and_then(embedded) {
            return self.through(&inner, named, visit);
        }
        let (open, close) = match json {
            Json::Object(fields) if !fields.is_empty() => ("{", "}"),
            Json::Array(items) if !items.is_empty() => ("[", "]"),
            _ => return visit(self, named, Piece::Value(json)),
        };
        visit(self, named, Piece::Open(open));
        let fields = json.fields().map(|(name, value)| (name.to_owned(), name.to_owned(), true, value));
        let item =
            |(index, item): (usize, _)| (index.to_string(), step_to_item(json.items(), index), false, item);
        for (step, spelled, named, value) in fields.chain(json.items().iter().enumerate().map(item)) {
            self.path.push(step);
            self.spelled.push(spelled);
            self.through(value, named, visit);
            self.path.pop();
            self.spelled.pop();
        }
        visit(self, false, Piece::Close(close));
    }

    fn line(&self, named: bool, highlighted: bool, piece: &Piece<'_>) -> RawLine {
        let longest = if highlighted { LONGEST_HIGHLIGHTED_VALUE } else { LONGEST_VALUE };
        let value = match piece {
            Piece::Open(bracket) | Piece::Close(bracket) => (*bracket).to_owned(),
            Piece::Value(value) => shorten(&serde_json::to_string(value).unwrap_or_default(), longest),
        };
        RawLine {
            depth: self.path.len(),
            name: self.path.last().filter(|_| named).cloned(),
            value,
            path: if matches!(piece, Piece::Close(_)) { String::new() } else { self.spelled.join(".") },
            highlighted,
        }
    }
}
