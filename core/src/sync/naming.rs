//! Session ids and their suffixes: `stem`, `stem:2` once the store will take no more in `stem`, and
//! `stem:p2` once `stem` is full.
//!
//! A pack, which several conversations share, is `namespace:project:@packed:hash`. What one of them has in it is a
//! part, `stem:in-hash`. That is the id of no session in the store.

use crate::conversation::is_stand_in_project;

/// Shorter than the hash that ends a stem, which may be all digits too.
const MOST_DIGITS: usize = 7;
const HASH_DIGITS: usize = 12;
/// No name that is made from a thread holds an `@`.
const PACKED: &str = ":@packed:";
const IN_PACK: &str = ":in-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Suffix {
    pub generation: u32,
    pub part: u32,
}

impl Suffix {
    pub const NONE: Self = Self { generation: 1, part: 1 };

    /// What `id` adds to `stem`, if it is one of its sessions.
    pub fn of(id: &str, stem: &str) -> Option<Self> {
        let (rest, suffix) = split(id.strip_prefix(stem)?);
        rest.is_empty().then_some(suffix)
    }

    pub fn after(self, stem: &str) -> String {
        let generation = if self.generation > 1 { format!(":{}", self.generation) } else { String::new() };
        let part = if self.part > 1 { format!(":p{}", self.part) } else { String::new() };
        format!("{stem}{generation}{part}")
    }
}

/// Only for ids that were made from a thread or a trace, since any other may end in a number of its own.
pub(super) fn stem(id: &str) -> &str {
    if let Some((stem, _)) = split_part(id) {
        return stem;
    }
    // The original importer keeps the tail of a long thread under `stem:t40000:hash`.
    let snapshot =
        id.rsplit_once(':').filter(|(_, hash)| hash.len() == 8).and_then(|(rest, _)| number(rest, ":t"));
    snapshot.map_or(split(id).0, |(stem, _)| stem)
}

/// The project in a stem, and the rest of it, which is the same whatever project a file was read as.
pub(super) fn project_and_name(stem: &str) -> Option<(&str, (&str, &str))> {
    let (namespace, rest) = stem.split_once(':')?;
    let (end, _) = rest.rmatch_indices(':').nth(1)?;
    Some((&rest[..end], (namespace, &rest[end..])))
}

/// As [`project_and_name`], for any session that an import named after a thread or a trace. A bot names its own.
pub(super) fn origin(id: &str) -> Option<(&str, (&str, &str))> {
    project_and_name(stem(id)).filter(|(_, (_, name))| {
        let hash = name.rsplit(':').next().unwrap_or_default();
        hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

pub(super) fn is_imported(id: &str) -> bool {
    origin(id).is_some()
}

/// Whether it was probably named after a trace, whose id is a UUID of version 7, and so had no thread.
pub(super) fn is_threadless(id: &str) -> bool {
    let name = origin(id).and_then(|(_, (_, name))| name.split(':').nth(1)).unwrap_or_default();
    name.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && name.as_bytes()[14] == b'7'
}

/// An imported session's namespace and project, which a pack has in common with its conversations.
pub(super) fn project_prefix(id: &str) -> Option<&str> {
    origin(id).map(|(project, (namespace, _))| &id[..namespace.len() + 1 + project.len()])
}

pub(super) fn pack(project_prefix: &str, hash: u64) -> String {
    format!("{project_prefix}{PACKED}{:012x}", hash >> 16)
}

pub(super) fn is_pack(id: &str) -> bool {
    id.contains('@') && origin(id).is_some_and(|(_, (_, name))| name.starts_with(PACKED))
}

/// What the ids of a conversation's parts start with.
pub(super) fn part_prefix(stem: &str) -> String {
    format!("{stem}{IN_PACK}")
}

pub(super) fn part(stem: &str, pack: &str) -> String {
    part_prefix(stem) + pack.rsplit(':').next().unwrap_or_default()
}

pub(super) fn is_part(id: &str) -> bool {
    split_part(id).is_some()
}

pub(super) fn pack_of(part: &str) -> Option<String> {
    let (stem, hash) = split_part(part)?;
    Some(format!("{}{PACKED}{hash}", project_prefix(stem)?))
}

/// The id under which the store has this session or part.
pub(super) fn in_store(id: &str) -> String {
    pack_of(id).unwrap_or_else(|| id.to_owned())
}

fn split_part(id: &str) -> Option<(&str, &str)> {
    let (rest, hash) = id.split_at_checked(id.len().checked_sub(HASH_DIGITS)?)?;
    Some((rest.strip_suffix(IN_PACK).filter(|stem| is_imported(stem))?, hash))
}

/// Whether two ids may stand for one project.
pub(super) fn may_be_one_project(one: &str, other: &str) -> bool {
    one == other || is_stand_in_project(one) || is_stand_in_project(other)
}

fn split(id: &str) -> (&str, Suffix) {
    let (id, part) = number(id, ":p").filter(|(_, part)| *part > 1).unwrap_or((id, 1));
    let (id, generation) = number(id, ":").filter(|(_, generation)| *generation > 1).unwrap_or((id, 1));
    (id, Suffix { generation, part })
}

fn number<'a>(id: &'a str, lead: &str) -> Option<(&'a str, u32)> {
    let (rest, digits) = id.rsplit_once(lead).filter(|(_, digits)| digits.len() <= MOST_DIGITS)?;
    Some((rest, digits.parse().ok()?))
}
