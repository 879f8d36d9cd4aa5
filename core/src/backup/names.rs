//! The names that tie a backup's files to their manifest.

use std::borrow::Cow;

use itertools::Itertools;

const ENDING: &str = ".manifest.json";
const STAGED_ENDING: &str = ".staged";

pub fn is_manifest(path: &str) -> bool {
    split_manifest_name(path).is_some()
}

/// What its backup is called, and the mark that a download gave it, such as ` (1)` or `-1`.
fn split_manifest_name(path: &str) -> Option<(&str, &str)> {
    let (stem, mark) = file_name(path).strip_suffix(".json")?.rsplit_once(".manifest")?;
    mark.chars().all(|letter| letter.is_ascii_digit() || " -()".contains(letter)).then_some((stem, mark))
}

/// What a listed file is called if it was renamed as its manifest was.
pub(super) fn renamed_like(manifest_path: &str, listed: &str) -> Option<String> {
    let (stem, mark) = split_manifest_name(manifest_path)?;
    let ending = listed.strip_prefix(manifest_name(listed).strip_suffix(ENDING)?)?;
    Some(format!("{stem}{}", with_mark(ending, mark)))
}

pub fn is_staged(name: &str) -> bool {
    name.ends_with(STAGED_ENDING)
}

pub(crate) fn staged_name(name: &str, tag: &str) -> String {
    format!("{name}.{tag}{STAGED_ENDING}")
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The last part of a path or URL, as a manifest would list it.
pub(crate) fn listed_name(path: &str) -> &str {
    let name = file_name(path);
    let original = name.strip_suffix(STAGED_ENDING).and_then(|tagged| Some(tagged.rsplit_once('.')?.0));
    original.or(name.strip_suffix(".gz")).unwrap_or(name)
}

/// Where a name is taken, a browser saves a download as `x (1).jsonl` or `x(1).jsonl`. Gives the name without that
/// mark, and the mark.
pub(super) fn split_copy_mark(name: &str) -> (Cow<'_, str>, &str) {
    let marked = name.rsplit_once('(').and_then(|(before, rest)| {
        let (number, after) = rest.split_once(')')?;
        let start = before.trim_end_matches(' ');
        (number.parse::<u32>().is_ok() && after.starts_with('.'))
            .then(|| (format!("{start}{after}").into(), &name[start.len()..name.len() - after.len()]))
    });
    marked.unwrap_or((name.into(), ""))
}

/// The name of the manifest that an export puts beside any file of a backup.
pub fn manifest_name(path: &str) -> String {
    let stem = stem(listed_name(path));
    let stem = match stem.rsplit_once(".part") {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => stem,
    };
    format!("{}{ENDING}", stem.strip_suffix(".conversations").unwrap_or(stem))
}

/// The names that a file's manifest may have after a download, the likeliest first.
pub(crate) fn manifest_names(path: &str) -> Vec<String> {
    let (plain, mark) = split_copy_mark(listed_name(path));
    let renamed = (!mark.is_empty()).then(|| manifest_name(&plain));
    let renamed = renamed.into_iter().flat_map(|name| [with_mark(&name, mark), name]);
    [manifest_name(path)].into_iter().chain(renamed).chain(numbered_manifest_name(path)).collect()
}

/// Safari saves a download as `x-1.jsonl`, and Finder as `x 2.jsonl`. People name other files so too, so the manifest
/// must have the same number.
fn numbered_manifest_name(path: &str) -> Option<String> {
    let name = stem(listed_name(path));
    let (plain, mark) = name.split_at(name.rfind(['-', ' '])?);
    mark[1..].parse::<u32>().is_ok().then(|| with_mark(&manifest_name(plain), mark))
}

/// The names that a listed file may have beside this manifest, the likeliest first.
pub(crate) fn names_beside(manifest_path: &str, listed: &str) -> Vec<String> {
    let mark = split_copy_mark(file_name(manifest_path)).1;
    let marked = (!mark.is_empty()).then(|| with_mark(listed, mark));
    let names = renamed_like(manifest_path, listed).into_iter().chain(marked).chain([listed.to_owned()]);
    names.unique().flat_map(|name| [name.clone(), name + ".gz"]).collect()
}

fn with_mark(name: &str, mark: &str) -> String {
    let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    format!("{stem}{mark}{ending}")
}

pub(crate) fn conversations_name(name: &str) -> String {
    format!("{}.conversations.jsonl", stem(name))
}

/// Counted from 1. The first file has no number.
pub(crate) fn part_name(name: &str, number: usize) -> String {
    if number == 1 { name.to_owned() } else { format!("{}.part{number}.jsonl", stem(name)) }
}

fn stem(name: &str) -> &str {
    name.strip_suffix(".jsonl").unwrap_or(name)
}
