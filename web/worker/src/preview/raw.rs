//! A raw trace as numbered lines, of which only those on screen are made.

use memferry_core::json::Json;
use memferry_core::search::shorten;
use memferry_web_protocol::{RawLine, RawTrace, Window};

const LONGEST_VALUE: usize = 2_000;
const LONGEST_HIGHLIGHTED_VALUE: usize = 20_000;

enum Piece<'a> {
    Open(&'static str),
    Close(&'static str),
    Value(&'a Json<'a>),
}

/// `source` leads to the message's text, maybe on into a string that holds JSON.
pub fn show(record: &Json<'_>, source: Option<Vec<String>>, offset: Option<usize>, limit: usize) -> RawTrace {
    let lit = |path: &[String], piece: &Piece<'_>| {
        source.as_ref().is_some_and(|source| {
            path.starts_with(source) || (matches!(piece, Piece::Value(_)) && source.starts_with(path))
        })
    };
    let (mut total, mut highlight) = (0_usize, None::<usize>);
    walk(record, false, &mut Vec::new(), &mut |path, _, piece| {
        highlight = highlight.or(lit(path, &piece).then_some(total));
        total += 1;
    });
    let around = highlight.unwrap_or(0).saturating_sub(limit / 2).min(total.saturating_sub(limit));
    let offset = offset.unwrap_or(around);

    let (mut items, mut number) = (Vec::new(), 0);
    walk(record, false, &mut Vec::new(), &mut |path, named, piece| {
        if number >= offset && items.len() < limit {
            items.push(line(path, named, lit(path, &piece), &piece));
        }
        number += 1;
    });
    let path = source.map(|steps| steps.join("."));
    RawTrace { path, highlight, offset, lines: Window { items, total }, ..RawTrace::default() }
}

fn walk(
    json: &Json<'_>,
    named: bool,
    path: &mut Vec<String>,
    visit: &mut dyn FnMut(&[String], bool, Piece<'_>),
) {
    let (open, close) = match json {
        Json::Object(fields) if !fields.is_empty() => ("{", "}"),
        Json::Array(items) if !items.is_empty() => ("[", "]"),
        _ => return visit(path, named, Piece::Value(json)),
    };
    visit(path, named, Piece::Open(open));
    let fields = json.fields().map(|(name, value)| (name.to_owned(), true, value));
    let items = json.items().iter().enumerate().map(|(index, item)| (index.to_string(), false, item));
    for (step, named, value) in fields.chain(items) {
        path.push(step);
        walk(value, named, path, visit);
        path.pop();
    }
    visit(path, false, Piece::Close(close));
}

fn line(path: &[String], named: bool, highlighted: bool, piece: &Piece<'_>) -> RawLine {
    let longest = if highlighted { LONGEST_HIGHLIGHTED_VALUE } else { LONGEST_VALUE };
    let value = match piece {
        Piece::Open(bracket) | Piece::Close(bracket) => (*bracket).to_owned(),
        Piece::Value(value) => shorten(&serde_json::to_string(value).unwrap_or_default(), longest),
    };
    RawLine {
        depth: path.len(),
        name: path.last().filter(|_| named).cloned(),
        value,
        path: if matches!(piece, Piece::Close(_)) { String::new() } else { path.join(".") },
        highlighted,
    }
}
