//! Finds what still counts in one file. Tools and progress lines fork its tree too, so no single path can be followed.

use hashbrown::{HashMap, HashSet};

use super::{DEQUEUED, NOT_TYPED, PROMPT, QUEUED, REPLY};
use crate::extract::Reason;
use crate::formats::sources::agents::leave_out;
use crate::formats::{Entry, Key};

/// Afterwards only messages, and what was left out, remain.
pub fn keep_live(entries: &mut Vec<Entry>) {
    place_dequeued(entries);
    let parents = parents_without_replays(entries);
    drop_rewound(entries, &parents);
    drop_repeated_blocks(entries);
    entries.retain(|entry| entry.text.is_some() || entry.left_out.is_some());
    entries.shrink_to_fit();
}

/// Words from the queue count only if no other line has them before the next prompt is over. They are in no tree,
/// so they are hung from the line before.
fn place_dequeued(entries: &mut [Entry]) {
    // For each text, the lines of this turn that have it and are not yet paired. They are all of one kind.
    let mut unpaired = HashMap::<Key, Vec<usize>>::new();
    let mut last = None;
    for at in 0..entries.len() {
        let Entry { mark, text, time, id, .. } = entries[at];
        if mark == DEQUEUED {
            (entries[at].id, entries[at].parent) = (Some(Key::of((last, time, text))), last);
        }
        last = id.or(last);
        if matches!(mark, DEQUEUED | QUEUED | NOT_TYPED | PROMPT) {
            let waiting = unpaired.entry(Key::of(text)).or_default();
            match waiting.pop_if(|other| (entries[*other].mark == DEQUEUED) != (mark == DEQUEUED)) {
                Some(other) => {
                    leave_out(&mut entries[if mark == DEQUEUED { at } else { other }], Reason::ResentHistory)
                }
                None => waiting.push(at),
            }
        }
        if mark == PROMPT {
            unpaired = HashMap::new();
        }
    }
    for entry in entries.iter_mut().filter(|entry| entry.mark == NOT_TYPED) {
        leave_out(entry, Reason::Wrapper);
        entry.mark = "";
    }
}

/// Leaves out lines that were written again under new ids. What follows such a line follows the first.
fn parents_without_replays(entries: &mut [Entry]) -> Vec<Option<usize>> {
    let mut places = HashMap::<Key, usize>::with_capacity(entries.len());
    let mut first_sayings = HashMap::<Key, usize>::new();
    for at in 0..entries.len() {
        let entry = &entries[at];
        let Some(id) = entry.id else { continue };
        let mut first = at;
        if entry.role.is_some() && entry.time.is_some() {
            first = *first_sayings.entry(Key::of((entry.time, entry.text, entry.mark))).or_insert(at);
        }
        // A line can also be written again under its own id.
        let known = *places.entry(id).or_insert(first);
        if first != at || entries[known].place.offset != entry.place.offset {
            leave_out(&mut entries[at], Reason::ResentHistory);
            entries[at].mark = "";
        }
    }
    entries.iter().map(|entry| places.get(&entry.parent?).copied()).collect()
}

/// Of two prompts that follow the same message, the earlier was taken back, with all that came of it.
fn drop_rewound(entries: &mut [Entry], parents: &[Option<usize>]) {
    // A line's parent may be missing from the file, and still tells what it followed.
    let messages = entries.iter().zip(parents).map(|(entry, parent)| match (entry.mark, parent) {
        ("", Some(_)) => None,
        ("", None) => entry.parent.or(entry.id),
        _ => entry.id,
    });
    let messages = inherit(messages.collect(), parents);
    let mut prompts = HashMap::<Key, usize>::new();
    let mut rewound = vec![None; entries.len()];
    for (at, parent) in parents.iter().enumerate() {
        let entry = &entries[at];
        if entry.mark != PROMPT {
            continue;
        }
        let follows = parent.and_then(|parent| messages[parent]).or(entry.parent);
        let latest = prompts.entry(follows.unwrap_or_else(|| Key::of(&entry.note))).or_insert(at);
        if *latest != at && entry.time.is_some() && entries[*latest].time == entry.time {
            leave_out(&mut entries[at], Reason::ResentHistory);
        } else if *latest != at {
            rewound[*latest] = entries[*latest].id;
            *latest = at;
        }
    }
    for (entry, rewound) in entries.iter_mut().zip(inherit(rewound, parents)) {
        if rewound.is_some() {
            leave_out(entry, Reason::OtherChoice);
        }
    }
}

/// Gives each line with no value that of its nearest ancestor that has one. A parent may come later, or in a circle.
fn inherit(mut values: Vec<Option<Key>>, parents: &[Option<usize>]) -> Vec<Option<Key>> {
    let (mut is_visited, mut path) = (vec![false; values.len()], Vec::new());
    for start in 0..values.len() {
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| values[at].is_none() && !is_visited[at]) {
            is_visited[at] = true;
            path.push(at);
            next = parents[at];
        }
        let value = next.and_then(|at| values[at]);
        path.drain(..).for_each(|at| values[at] = value);
    }
    values
}

/// A line of a reply may repeat the blocks so far.
fn drop_repeated_blocks(entries: &mut [Entry]) {
    let mut blocks = HashSet::new();
    for entry in entries.iter_mut().filter(|entry| entry.is_spoken()) {
        if entry.mark == PROMPT {
            blocks = HashSet::new();
        } else if entry.mark == REPLY
            && entry.number != 0
            && !blocks.insert(Key::of((entry.number, entry.text)))
        {
            leave_out(entry, Reason::ResentHistory);
        }
    }
}
