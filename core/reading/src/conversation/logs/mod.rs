//! Makes conversations of transcripts, which need no extraction and no stitching.
//!
//! Each message is cleaned as it arrives, in any order. At the end the entries of each file are put in order and
//! arranged by their format, then [`sessions`] decides what each session says, and [`write`] gives it its times.

mod saved;
mod sessions;
mod write;

use std::sync::Arc;

use foldhash::HashMap;
use hashbrown::HashSet;

use super::{Options, Preview, Reason};
use crate::extract::{Dialect, Texts, id_at, trim};
use crate::formats::{Entry, FORMATS, Format, Log, Message, Order, Origin, Session, Thread};

#[derive(Default)]
pub struct Logs {
    /// By the number of the input.
    files: HashMap<u32, (&'static Format, Log)>,
    /// Stands for an entry's session until the file is in order.
    unknown: Arc<Thread>,
    /// Rows of one session are spread over a table, and share it.
    sessions: HashSet<Arc<Thread>>,
    /// The last session, with its input and batch. Many logs state it on every line.
    latest: Option<(u32, u64, Arc<Thread>)>,
}

impl Logs {
    pub fn add_session(&mut self, origin: Origin<'_>, session: &Session<'_>, options: &Options) {
        let pointed = |path: &str| id_at(origin.raw, path);
        let name = |name: Option<&str>| name.map(trim).filter(|name| !name.is_empty()).map(Arc::from);
        let thread = options.mapping.thread.as_deref().and_then(pointed);
        let session = Thread {
            key: trim(thread.as_deref().unwrap_or(session.key)).into(),
            is_unnamed: session.is_unnamed && thread.is_none(),
            id: name(session.id.filter(|_| thread.is_none())),
            person: match user_path(options) {
                Some(path) => name(pointed(path).as_deref()),
                None => name(session.person),
            },
            project: name(session.project),
            tags: session.tags.iter().map(|&tag| tag.into()).collect(),
            group_chat: session.group_chat,
            lacks_user_column: session.lacks_user_column,
            captured_live: session.captured_live,
            started: session.started,
            current: session.current,
            skip: session.skip,
        };
        let is_latest = |(input, batch, latest): &(u32, u64, Arc<Thread>)| {
            (*input, *batch) == (origin.place.input, origin.batch) && **latest == session
        };
        if origin.format.has_whole_sessions || !self.latest.as_ref().is_some_and(is_latest) {
            let session = self.sessions.get_or_insert(Arc::new(session)).clone();
            self.latest = Some((origin.place.input, origin.batch, session.clone()));
            self.push(origin, Entry { mark: Entry::SESSION, ..Entry::new(session, origin.place) });
        }
    }

    pub fn add_message(
        &mut self,
        origin: Origin<'_>,
        message: &Message<'_>,
        options: &Options,
        texts: &mut Texts,
    ) {
        let Message { role, text, left_out, id, parent, time, person, mark, note, number } = *message;
        let person = person.map(trim).filter(|person| !person.is_empty() && user_path(options).is_none());
        let (person, note) = (person.map(Arc::from), note.map(Arc::from));
        let blank = Entry::new(self.unknown.clone(), origin.place);
        let mut entry = Entry { role, left_out, id, parent, time, person, mark, note, number, ..blank };
        match (role.filter(|_| !trim(text).is_empty()), left_out) {
            (Some(role), None) => {
                // What memferry saved is clean by its source's rules, and those of a plain transcript would take more.
                let is_saved = origin.format.has_whole_sessions
                    && self.latest.as_ref().is_some_and(|(.., session)| session.id.is_some());
                let dialect = if is_saved { Dialect::Verbatim } else { origin.format.dialect };
                (entry.text, entry.removed) = texts.add(text, role, dialect, options);
            }
            (Some(role), Some(reason)) if options.keeps(reason) => {
                let label = match reason {
                    Reason::SystemPrompt => "[system] ",
                    Reason::ToolTraffic => "[tool] ",
                    Reason::Reasoning => "[reasoning] ",
                    _ => "",
                };
                entry.text = texts.add(&[label, trim(text)].concat(), role, Dialect::Verbatim, options).0;
                entry.left_out = None;
            }
            _ => {}
        }
        self.push(origin, entry);
    }

    fn push(&mut self, origin: Origin<'_>, mut entry: Entry) {
        let new = || (origin.format, Log { name: origin.file.into(), entries: Vec::new() });
        let entries = &mut self.files.entry(origin.place.input).or_insert_with(new).1.entries;
        // A row states its own session, which then needs no entry of its own.
        let is_this_rows = |last: &mut Entry| {
            origin.format.order == Order::Time
                && !origin.format.has_whole_sessions
                && (last.mark, last.place) == (Entry::SESSION, entry.place)
                && entry.mark != Entry::SESSION
                && !last.session.key.is_empty()
        };
        entries.pop_if(is_this_rows).into_iter().for_each(|last| entry.session = last.session);
        entries.push(entry);
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.files.values_mut().flat_map(|(_, log)| &mut log.entries)
    }

    /// Takes in another's entries, whose texts have this one's ids.
    pub fn absorb(&mut self, other: Self) {
        for (input, (format, mut log)) in other.files {
            match self.files.get_mut(&input) {
                Some((_, own)) => own.entries.append(&mut log.entries),
                None => _ = self.files.insert(input, (format, log)),
            }
        }
    }

    pub fn forget(&mut self, input: u32) {
        self.files.remove(&input);
    }

    /// Adds its conversations after those that are there.
    pub fn finish(mut self, texts: &Texts, options: &Options, preview: &mut Preview) {
        let mut inputs: Vec<u32> = self.files.keys().copied().collect();
        inputs.sort();
        let mut written = Vec::new();
        for &format in FORMATS {
            let mut logs = Vec::new();
            for input in &inputs {
                if self.files.get(input).is_some_and(|file| std::ptr::eq(file.0, format)) {
                    logs.extend(self.files.remove(input).map(|file| in_order(file.1)));
                }
            }
            if logs.is_empty() {
                continue;
            }
            (format.arrange)(&mut logs);
            let sessions = sessions::of(logs, format, options);
            for one in sessions {
                let is_saved = one.entries[0].session.id.is_some();
                written.extend(write::session(&one, format, texts, options).map(|found| (found, is_saved)));
            }
        }
        written.sort_by_key(|((note, _), _)| note.start);
        if options.max_traces > 0 {
            let room = options.max_traces.saturating_sub(preview.traces.len() as u64);
            written.truncate(usize::try_from(room).unwrap_or(usize::MAX));
        }
        let mut saved = HashMap::default();
        for ((mut note, conversation), is_saved) in written {
            if is_saved && conversation.is_some() {
                saved.insert(preview.conversations.len(), preview.traces.len());
            }
            note.conversation = conversation.is_some().then_some(preview.conversations.len() as u32);
            preview.conversations.extend(conversation);
            preview.traces.push(note);
        }
        if !saved.is_empty() {
            saved::join(preview, &saved);
        }
    }
}

fn user_path(options: &Options) -> Option<&str> {
    options.mapping.user.as_deref().filter(|&path| path != "auto")
}

/// Also gives each entry the session that was last stated before it.
fn in_order(mut log: Log) -> Log {
    log.entries.sort_by_key(|entry| entry.place);
    let name = log.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem: Arc<str> = name.split('.').next().unwrap_or_default().into();
    let mut session = Arc::new(Thread { key: stem.clone(), ..Thread::default() });
    for entry in &mut log.entries {
        if entry.mark == Entry::SESSION || !entry.session.key.is_empty() {
            session = entry.session.clone();
            if session.key.is_empty() {
                Arc::make_mut(&mut session).key = stem.clone();
            }
        }
        entry.session = session.clone();
    }
    log
}
