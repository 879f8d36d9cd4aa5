//! What the columns of a CSV export mean, and the object that a row stands for.

use foldhash::HashSet;
use memferry_base::time::read_date;
use memferry_json::Json;

use crate::formats::fields::snake_case;
use crate::formats::nest::{container, nest, path};
use crate::formats::ui_table::Table;
use crate::formats::{FORMATS, Flaw, Format};

/// A header names at least one of these.
const PAYLOADS: &[&str] = &["input", "output", "first_message", "last_message", "conversation_history"];
/// The fields that Opik's command line flattens with `_`.
const FLATTENED: &[&str] = &["input", "output", "metadata", "error_info", "usage"];
/// The keys that mark an object as a message, where the same `_` may also lie within one key.
const MESSAGE_MARKS: &[&str] = &["_role", "_parts"];

pub struct Columns {
    /// None for Opik's tables.
    pub format: Option<&'static Format>,
    names: Vec<String>,
    paths: Vec<Vec<String>>,
    from_command_line: bool,
    /// Lists have a column for each item, so no cell below the top is one.
    lists_are_flat: bool,
    /// A space follows every separator.
    is_spaced: bool,
}

impl Columns {
    /// None unless this is the header of an export.
    pub fn of(header: &[&str]) -> Option<Self> {
        let names: Vec<String> = header.iter().map(|name| name.trim().to_owned()).collect();
        let plain: Vec<String> = names.iter().map(|name| snake_case(name)).collect();
        let from_command_line = plain.iter().any(|name| name == "trace_start_time");
        let paths: Vec<Vec<String>> = if from_command_line {
            let marked =
                plain.iter().flat_map(|name| MESSAGE_MARKS.iter().filter_map(|mark| name.strip_suffix(mark)));
            let messages: HashSet<&str> = marked.collect();
            plain.iter().map(|name| underscored_path(name, &messages)).collect()
        } else {
            names.iter().map(|name| dotted_path(name)).collect()
        };
        let has_payload = paths.iter().any(|path| PAYLOADS.contains(&path[0].as_str()));
        let lists_are_flat = paths.iter().flatten().any(|key| is_index(key));
        let format = FORMATS.iter().copied().find(|format| !from_command_line && (format.columns)(&plain));
        let is_header = names.len() > 1 && (from_command_line || has_payload || format.is_some());
        let is_spaced = header.iter().skip(1).all(|name| name.starts_with(' '));
        is_header.then_some(Self { format, names, paths, from_command_line, lists_are_flat, is_spaced })
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Opik's command line writes every column.
    pub fn table(&self) -> Table {
        if self.from_command_line {
            return Table::default();
        }
        let keys = self.paths.iter().map(|path| path[0].as_str());
        Table::of_header(keys, self.paths.iter().any(|path| path.len() > 1))
    }

    /// Files that were joined repeat their header.
    fn is_header(&self, cells: &[&str]) -> bool {
        self.names.iter().eq(cells.iter().map(|cell| cell.trim_start_matches('\u{feff}').trim()))
    }

    /// None for an empty row, a total or a note under the table, which have neither words nor a time.
    pub fn record<'a>(&'a self, cells: &[&'a str]) -> Result<Option<Json<'a>>, Flaw> {
        let is_filled = |cell: &&str| !cell.trim().is_empty();
        if cells.iter().skip(self.len()).any(is_filled) {
            return Err(Flaw::ExtraCells);
        }
        if self.format.is_some() {
            let is_record = cells.iter().any(is_filled) && !self.is_header(cells);
            return Ok(is_record.then(|| self.flat_object(cells)));
        }
        let object = self.object(cells);
        let is_record = PAYLOADS.iter().chain(&["trace"]).any(|key| object.get(key).is_some())
            || object.text("start_time").is_some_and(|start| read_date(start).is_ok());
        Ok((is_record && !self.is_header(cells) && cells.iter().any(is_filled)).then_some(object))
    }

    fn unspaced<'a>(&self, cell: &'a str) -> &'a str {
        cell.strip_prefix(' ').filter(|_| self.is_spaced).unwrap_or(cell)
    }

    fn flat_object<'a>(&'a self, cells: &[&'a str]) -> Json<'a> {
        let cells = self.names.iter().zip(cells.iter().map(|cell| self.unspaced(cell)));
        // Null reads as absent, and still tells an empty cell from a column that the table lacks.
        let value = |cell: &'a str| if cell.is_empty() { Json::Null } else { Json::String(cell.into()) };
        Json::object(cells.map(|(name, cell)| (name.into(), value(cell))).collect())
    }

    fn object<'a>(&self, cells: &[&'a str]) -> Json<'a> {
        let cells = cells.iter().map(|cell| self.unspaced(cell));
        let present = self.paths.iter().zip(cells).filter(|(path, cell)| !self.is_absent(path, cell));
        nest(present.map(|(path, cell)| (path.as_slice(), self.value(path, cell))).collect())
    }

    fn is_absent(&self, path: &[String], cell: &str) -> bool {
        match cell {
            // An empty type is how the trace panel marks the trace among its spans.
            "" => path != ["type"],
            "undefined" | "null" | "[null]" => !self.from_command_line,
            _ => path[0].is_empty(),
        }
    }

    /// Types are lost in a table, and a reply of `30` or `true` must stay text.
    fn value<'a>(&self, path: &[String], cell: &'a str) -> Json<'a> {
        let path = &path[usize::from(self.from_command_line && path.len() > 1)..];
        let key = path[path.len() - 1].as_str();
        let may_be_speech = PAYLOADS.contains(&path[0].as_str())
            && key != "opik_truncated"
            && (!path.iter().any(|key| is_index(key)) || is_index(key) || matches!(key, "content" | "text"));
        let typed = match cell {
            "true" | "True" | "TRUE" if !may_be_speech => Some(Json::Bool(true)),
            "false" | "False" | "FALSE" if !may_be_speech => Some(Json::Bool(false)),
            _ if path.len() == 1 || cell == "{}" || cell == "[]" => container(cell),
            _ if self.lists_are_flat || !cell.starts_with('[') => None,
            _ => container(cell)
                .filter(|list| !list.items().iter().all(|item| matches!(item, Json::Number(_)))),
        };
        typed.unwrap_or(Json::String(cell.into()))
    }
}

fn is_index(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit())
}

/// Keys within a payload keep their letter case, unless the whole header was recased.
fn dotted_path(name: &str) -> Vec<String> {
    let recased = name.starts_with(|first: char| first.is_ascii_uppercase());
    let mut keys = path(name);
    keys.iter_mut().take(if recased { usize::MAX } else { 1 }).for_each(|key| *key = snake_case(key));
    keys
}

/// `trace_input_user_input` is `trace.input.user_input`, but `trace_output_message_role` is
/// `trace.output.message.role`.
fn underscored_path(name: &str, messages: &HashSet<&str>) -> Vec<String> {
    let Some((record, field)) = name.split_once('_') else { return vec![String::new()] };
    let record_key = if record == "span" { "spans" } else { record };
    let within = |outer: &&'static str| Some((*outer, field.strip_prefix(outer)?.strip_prefix('_')?));
    let Some((outer, inner)) = FLATTENED.iter().find_map(within) else {
        return vec![record_key.into(), field.into()];
    };
    let start = name.len() - inner.len();
    let cut = inner.rmatch_indices('_').map(|(at, _)| at).find(|at| messages.contains(&name[..start + at]));
    let mut keys = vec![record_key, outer];
    match cut {
        Some(at) => {
            let message = &inner[..at];
            keys.extend(message.strip_prefix("output_").map_or(vec![message], |rest| vec!["output", rest]));
            keys.push(&inner[at + 1..]);
        }
        None => keys.push(inner),
    }
    keys.into_iter().map(str::to_owned).collect()
}
