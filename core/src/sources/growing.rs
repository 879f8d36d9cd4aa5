//! Reads files and folders that grow: those files that have changed, and the others only where a conversation needs them.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::last_line::{self, LastLine};
use super::load::{Loaded, load};
use super::source::Cursor;
use crate::conversation::{Conversation, Options, Preview};
use crate::monitor::Monitor;
use crate::ports::Input;
use crate::source::{Problem, is_companion};
use crate::time::Millis;
use crate::{ErrorCode, Result, digest, text};

/// A file with no trace may name the projects or people of those beside it. A larger one is taken not to.
const LARGEST_EXPLAINING_BYTES: u64 = 1 << 20;
/// In these, a line that was cut short looks like a whole one.
const PLAIN_ENDINGS: [&str; 4] = [".csv", ".tsv", ".txt", ".md"];

/// What was read of one file. The cursor is a hash of all the stamps, a space, and a JSON list of these.
#[derive(Clone, Default, Serialize, Deserialize)]
struct FileMark {
    name: u64,
    /// `None` if it must be read again even if it does not change.
    stamp: Option<u64>,
    /// Short hashes of its sessions' ids, and of the ids of its traces that gave no conversation.
    holds: Vec<u32>,
}

pub(crate) struct Growing<'a> {
    pub inputs: &'a [Rc<dyn Input>],
    pub options: &'a Options,
    pub monitor: &'a Monitor,
    /// A file that last changed within this time may still be being written.
    pub recently: Range<Millis>,
}

pub(crate) struct Growth {
    /// Those that were read, which the places in `loaded` count by.
    pub files: Files,
    pub loaded: Loaded,
    /// A file was caught in the middle of a write, so even an old conversation may lack something.
    pub is_unsettled: bool,
}

impl Growing<'_> {
    /// The conversations of the files that have changed since the cursor, each of them whole.
    pub async fn read(&self, since: Option<&Cursor>) -> Result<Growth> {
        let stamps: Vec<_> = self.inputs.iter().map(|input| stamp_of(&**input)).collect();
        let (listing, earlier) = since.and_then(|cursor| cursor.0.split_once(' ')).unwrap_or_default();
        if listing_of(stamps.iter().copied()).is_some_and(|now| now == listing) {
            let loaded = Loaded { cursor: since.cloned(), only_changed: true, ..Loaded::default() };
            return Ok(Growth { files: Files(Vec::new()), loaded, is_unsettled: false });
        }
        let mut marks = self.marks(earlier);
        let has_changed = |at: &usize| stamps[*at].is_none() || stamps[*at] != marks[*at].stamp;
        let changed: Vec<usize> = (0..marks.len()).filter(has_changed).collect();
        for &at in &changed {
            (marks[at].stamp, marks[at].holds) = (stamps[at], Vec::new());
        }
        let mut growth = self.read_changed(&changed, &mut marks).await?;
        let listing = listing_of(marks.iter().map(|mark| mark.stamp)).unwrap_or_default();
        growth.loaded.cursor = Some(Cursor(format!("{listing} {}", serde_json::json!(marks))));
        growth.loaded.only_changed = since.is_some() || growth.loaded.preview.conversations.is_empty();
        Ok(growth)
    }

    /// One for each input. With a cursor that cannot be read, every file is new.
    fn marks(&self, earlier: &str) -> Vec<FileMark> {
        let earlier: Vec<FileMark> = serde_json::from_str(earlier).unwrap_or_default();
        let earlier: HashMap<_, _> = earlier.into_iter().map(|mark| (mark.name, mark)).collect();
        let mark = |name| earlier.get(&name).cloned().unwrap_or(FileMark { name, ..FileMark::default() });
        self.inputs.iter().map(|input| mark(digest::of_id(input.name()))).collect()
    }

    async fn read_changed(&self, changed: &[usize], marks: &mut [FileMark]) -> Result<Growth> {
        let is_changed = |at: usize| changed.binary_search(&at).is_ok();
        let folders: HashSet<_> = changed.iter().flat_map(|&at| self.path(at).ancestors().skip(1)).collect();
        let may_explain = |at: usize| {
            marks[at].holds.is_empty()
                && self.inputs[at].size().is_some_and(|size| size <= LARGEST_EXPLAINING_BYTES)
                && self.path(at).parent().is_some_and(|folder| folders.contains(folder))
        };
        let mut to_add: Vec<usize> =
            (0..marks.len()).filter(|&at| is_changed(at) || may_explain(at)).collect();
        let is_never_read = is_companion(self.inputs);
        to_add.retain(|&at| !is_never_read(self.inputs[at].name()));
        let mut chosen: Vec<Option<Finished>> = marks.iter().map(|_| None).collect();
        let (mut files, mut loaded, mut touched) = (Files(Vec::new()), Loaded::default(), HashSet::default());
        while !to_add.is_empty() {
            for at in to_add {
                chosen[at] = Some(self.finished_part(&self.inputs[at]).await?);
            }
            let parts = chosen.iter().enumerate().filter_map(|(at, part)| Some((at, &part.as_ref()?.input)));
            let parts = parts.filter(|(_, input)| input.size() != Some(0));
            let (numbers, inputs): (Vec<_>, Vec<_>) = parts.map(|(at, input)| (at, input.clone())).unzip();
            files = Files(inputs);
            loaded = self.load(&files).await?;
            for (input, held, trace_ids) in holdings(&loaded.preview) {
                if let Some(&at) = numbers.get(input as usize).filter(|at| is_changed(**at)) {
                    marks[at].holds.push(held);
                    if touched.insert(held) {
                        // Spans may come in a later file than their trace.
                        touched.extend(trace_ids.iter().map(|id| tag(id)));
                    }
                }
            }
            let is_needed = |mark: &FileMark| mark.holds.iter().any(|held| touched.contains(held));
            to_add = (0..marks.len()).filter(|&at| chosen[at].is_none() && is_needed(&marks[at])).collect();
        }
        // The others came only with a file that was needed, and may be parts.
        let preview = &mut loaded.preview;
        let is_touched = |one: &Conversation| touched.contains(&tag(&one.session_id));
        preview.keep(preview.conversations.iter().positions(is_touched).collect());

        let mut is_unsettled = false;
        for (at, part) in chosen.iter().enumerate().filter_map(|(at, part)| Some((at, part.as_ref()?))) {
            let (mark, name) = (&mut marks[at], part.input.name());
            mark.holds.sort();
            mark.holds.dedup();
            if part.is_being_written {
                (mark.stamp, is_unsettled) = (None, true);
            } else if part.input.size() != self.inputs[at].size() {
                loaded.warnings.push(text!(
                    "{name} ends in a half-written line, which waits until it is whole.",
                    "{name} 的最后一行尚未写完，写完后才会读取。"
                ));
            }
            // They are told once the file has settled, or has changed.
            if part.is_being_written && part.input.size() == self.inputs[at].size() || !is_changed(at) {
                let listed = &mut loaded.problems.listed;
                loaded.problems.count -= listed.extract_if(.., |one| one.source == name).count() as u64;
            }
        }
        Ok(Growth { files, loaded, is_unsettled })
    }

    /// New files may all be of no use, which is no reason to stop waiting for others.
    async fn load(&self, files: &Files) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        let Some(first) = files.0.first() else { return Ok(loaded) };
        match load(files, self.options, None, self.monitor, None).await {
            Err(error) if error.code == ErrorCode::BadInput => {
                let mut names = files.0.iter().map(|input| input.name());
                let name = names.find(|name| error.message.en.contains(name)).unwrap_or(first.name());
                loaded.problems.add(|| Problem::whole(name, error.into_message()));
                Ok(loaded)
            }
            other => other,
        }
    }

    async fn finished_part(&self, input: &Rc<dyn Input>) -> Result<Finished> {
        let is_recent = input.changed_at().is_some_and(|at| self.recently.contains(&at));
        let is_plain = PLAIN_ENDINGS.iter().any(|ending| input.name().to_lowercase().ends_with(ending));
        let (input, is_open) = match last_line::of(&**input).await {
            Ok(LastLine::Whole) => (input.clone(), false),
            Ok(LastLine::HalfJson { start }) => (last_line::up_to(input, start), true),
            Ok(LastLine::Unended { start }) if is_recent && is_plain => {
                (last_line::up_to(input, start), true)
            }
            Ok(LastLine::Unended { .. }) => (input.clone(), true),
            // Reading it reports that.
            Err(error) if error.code == ErrorCode::BadInput => (input.clone(), false),
            Err(error) => return Err(error),
        };
        Ok(Finished { input, is_being_written: is_open && is_recent })
    }

    fn path(&self, at: usize) -> &Path {
        Path::new(self.inputs[at].name())
    }
}

/// As much of a file as is safe to read now.
struct Finished {
    input: Rc<dyn Input>,
    is_being_written: bool,
}

/// Each input's number with something that it holds, and that conversation's traces if it is one.
fn holdings(preview: &Preview) -> impl Iterator<Item = (u32, u32, &[String])> {
    let of_traces = preview.traces.iter().map(|note| {
        let conversation = note.conversation.and_then(|index| preview.conversations.get(index as usize));
        let (id, trace_ids) =
            conversation.map_or((&note.id, &[][..]), |one| (&one.session_id, &one.trace_ids));
        (note.place.input, tag(id), trace_ids)
    });
    let of_messages = preview.conversations.iter().flat_map(|one| {
        one.places
            .iter()
            .map(|place| place.input)
            .dedup()
            .map(move |input| (input, tag(&one.session_id), &one.trace_ids[..]))
    });
    of_traces.chain(of_messages)
}

/// Two ids with one tag cost only a needless read.
fn tag(id: &str) -> u32 {
    digest::of_id(id) as u32
}

/// `None` if nothing tells when it changes.
fn stamp_of(input: &dyn Input) -> Option<u64> {
    let (size, changed_at, tag) = (input.size(), input.changed_at(), input.tag());
    let texts = input.name().bytes().chain(tag.unwrap_or_default().bytes()).map(u64::from);
    let facts = texts.chain(size).chain(changed_at.map(Millis::cast_unsigned));
    (size.is_some() || changed_at.is_some() || tag.is_some()).then(|| facts.fold(0, digest::then))
}

fn listing_of(mut stamps: impl Iterator<Item = Option<u64>>) -> Option<String> {
    stamps.try_fold(0, |all, stamp| Some(digest::then(all, stamp?))).map(|all| format!("{all:x}"))
}
