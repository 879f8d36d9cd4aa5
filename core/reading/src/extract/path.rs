//! Paths into a record, in both directions.

use memferry_json::Json;

use crate::formats::snake_case;

/// Follows a dotted path. A key may itself have dots in it, as `sys.query` has.
pub fn follow<'j, 'a>(node: &'j Json<'a>, path: &str) -> Option<&'j Json<'a>> {
    if path.is_empty() {
        return Some(node).filter(|node| !node.is_null());
    }
    if let Json::Array(items) = node {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        let index: isize = step.parse().ok()?;
        let index = if index < 0 { items.len().checked_add_signed(index)? } else { index.unsigned_abs() };
        return follow(items.get(index)?, rest);
    }
    node.fields().find_map(|(key, value)| {
        let rest = path.strip_prefix(key)?;
        follow(value, if rest.is_empty() { rest } else { rest.strip_prefix('.')? })
    })
}

/// Follows a path as the user sees it in their file, where the first key is not yet in snake case.
fn follow_typed<'j, 'a>(record: &'j Json<'a>, path: &str) -> Option<&'j Json<'a>> {
    follow(record, path).or_else(|| {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        follow(record.get(&snake_case(first))?, rest)
    })
}

/// Reads what is at a path that the user gave, which may lead on into a string that holds JSON.
pub fn read_at<T>(record: &Json<'_>, path: &str, read: impl FnOnce(&Json<'_>) -> T) -> Option<T> {
    if let Some(node) = follow_typed(record, path) {
        return Some(read(node));
    }
    let (text, rest) = path
        .match_indices('.')
        .find_map(|(at, _)| Some((follow_typed(record, &path[..at])?.as_str()?, &path[at + 1..])))?;
    read_at(&embedded(text)?, rest, read)
}

/// The object or list that a string holds, if it does.
pub fn embedded(text: &str) -> Option<Json<'_>> {
    text.trim_start().starts_with(['{', '[']).then(|| Json::parse(text).ok())?
}

/// The step of a path that finds this item's like in other traces. A history grows, and its newest turn stays at the end.
pub fn step_to_item(items: &[Json<'_>], index: usize) -> String {
    match items.len() - index {
        1 => "-1".to_owned(),
        2 if items[index].fields().next().is_some() => "-2".to_owned(),
        _ => index.to_string(),
    }
}

/// Identifies a node for as long as its tree lives.
pub fn address(node: &Json<'_>) -> usize {
    std::ptr::from_ref(node).addr()
}

/// The last node that is `wanted`, and the keys and indexes that lead to it.
pub fn search<'j, 'a>(
    node: &'j Json<'a>,
    wanted: &dyn Fn(&Json<'_>) -> bool,
) -> Option<(Vec<String>, &'j Json<'a>)> {
    if wanted(node) {
        return Some((Vec::new(), node));
    }
    let in_items = || {
        node.items()
            .iter()
            .enumerate()
            .rev()
            .find_map(|(at, item)| Some((search(item, wanted)?, at.to_string())))
    };
    let in_fields =
        node.fields().rev().find_map(|(key, value)| Some((search(value, wanted)?, key.to_owned())));
    let ((mut steps, found), step) = in_fields.or_else(in_items)?;
    steps.insert(0, step);
    Some((steps, found))
}
