//! Rebuilds the nesting that a table flattened into column names.

use foldhash::HashMap;
use memferry_json::{Json, MAX_DEPTH};

pub type Cell<'p, 'a> = (&'p [String], Json<'a>);

/// Splits `input.messages.0.content` at its dots. `\.` is a dot within a key.
pub fn path(name: &str) -> Vec<String> {
    let name = name.replace("\\.", "\0");
    name.splitn(MAX_DEPTH / 2, '.').map(|key| key.replace('\0', ".")).collect()
}

/// Builds the value that the cells, of which there is at least one, were cut from.
pub fn nest<'a>(cells: Vec<Cell<'_, 'a>>) -> Json<'a> {
    let mut whole = None;
    let mut groups: Vec<(&String, Vec<Cell<'_, 'a>>)> = Vec::new();
    let mut known = HashMap::default();
    for (path, value) in cells {
        let Some((key, rest)) = path.split_first() else {
            whole = whole.or(Some(value));
            continue;
        };
        let group = *known.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[group].1.push((rest, value));
    }
    // Where a value is given both whole and in parts, the whole has kept its types and its nulls.
    match whole {
        Some(whole) if groups.is_empty() || !matches!(whole, Json::String(_)) => return whole,
        Some(whole) => {
            if let Some(parsed) = whole.as_str().and_then(container) {
                return parsed.into_owned();
            }
        }
        None => {}
    }
    let index = |key: &str| key.parse::<u32>().ok();
    if !groups.is_empty() && groups.iter().all(|(key, _)| index(key).is_some()) {
        groups.sort_by_key(|(key, _)| index(key));
        return Json::array(groups.into_iter().map(|(_, cells)| nest(cells)).collect());
    }
    Json::object(groups.into_iter().map(|(key, cells)| (key.clone().into(), nest(cells))).collect())
}

/// The list or object that a cell spells out, in JSON or as a Python literal.
pub fn container(cell: &str) -> Option<Json<'_>> {
    cell.starts_with(['[', '{']).then(|| Json::parse_lenient(cell).ok()).flatten()
}
