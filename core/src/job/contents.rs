//! What a source holds, once it has been read and filtered.

use std::rc::Rc;

use super::cursor::CursorSlot;
use crate::checkpoint::Failure;
use crate::conversation::{Conversation, Exclusions, Filter, Options, Patterns, Preview, Verdicts};
use crate::monitor::Monitor;
use crate::source::Problem;
use crate::sources::records::{RecordPreview, RecordSource};
use crate::sources::{self, Cursor, Early, Loaded, Source};
use crate::sync::Report;
use crate::{Result, backup, error, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Traces,
    /// Memories and saved messages.
    Records,
}

#[derive(Clone)]
pub enum Contents {
    Traces(Rc<Traces>),
    Records(Rc<Records>),
}

impl Contents {
    pub fn kind(&self) -> Kind {
        if let Self::Traces(_) = self { Kind::Traces } else { Kind::Records }
    }
}

pub struct Traces {
    /// In words for the task list.
    pub label: String,
    pub source: Rc<dyn Source>,
    pub loaded: Loaded,
    /// Where the cursor is kept that they were read from, if only what is new was read.
    pub(super) since: Option<CursorSlot>,
    /// The filters that they have passed.
    pub(super) narrowed_by: Vec<Filter>,
    pub(super) is_hand_picked: bool,
    /// What earlier runs had found when these were read.
    known: Patterns,
}

/// The records themselves are read again when they are needed, since they may not fit in memory.
pub struct Records {
    pub source: RecordSource,
    pub filter: backup::Filter,
    /// For saved messages that are not from a backup of ours.
    pub cleaning: Options,
    pub preview: RecordPreview,
}

impl Traces {
    pub(super) fn new(source: Rc<dyn Source>, loaded: Loaded, options: &Options) -> Self {
        let (label, known) = (source.label(), options.known.clone());
        Self { label, source, loaded, known, since: None, narrowed_by: Vec::new(), is_hand_picked: false }
    }

    pub fn conversations(&self) -> &[Conversation] {
        &self.loaded.preview.conversations
    }

    /// Whether these are only the conversations that have changed since the last import.
    pub fn are_only_new(&self) -> bool {
        self.loaded.only_changed
    }

    /// Those that a person has picked from among these. Another choice is another job, and so another task.
    pub fn picked(&self, chosen: &[&Conversation]) -> Self {
        let bare = |one: &&Conversation| Conversation { places: Vec::new(), ..Conversation::clone(one) };
        let patterns = self.loaded.preview.patterns.clone();
        let preview =
            Preview { conversations: chosen.iter().map(bare).collect(), patterns, ..Preview::default() };
        let Loaded { problems, cursor, .. } = &self.loaded;
        let cursor = cursor.clone().filter(|_| chosen.len() == self.conversations().len());
        Self {
            label: self.label.clone(),
            source: self.source.clone(),
            loaded: Loaded {
                preview,
                problems: problems.clone(),
                warnings: Vec::new(),
                cursor,
                ..self.loaded
            },
            since: self.since.clone(),
            narrowed_by: self.narrowed_by.clone(),
            is_hand_picked: true,
            known: self.known.clone(),
        }
    }

    /// What these exclusions would take out.
    pub fn judge(&self, exclusions: &Exclusions) -> Verdicts {
        exclusions.judge(self.conversations(), &self.known)
    }

    /// What a person's ticks leave of these. The rest is counted as left out.
    pub fn without(&self, verdicts: &Verdicts) -> Self {
        let all = || self.conversations().iter().enumerate();
        let staying = || all().filter(|(index, _)| !verdicts.exclude_all_of(*index));
        let mut picked = self.picked(&Vec::from_iter(staying().map(|(_, one)| one)));
        let preview = &mut picked.loaded.preview;
        staying().zip(&mut preview.conversations).for_each(|((index, _), one)| verdicts.apply(index, one));
        preview.excluded = verdicts.count(all().map(|(index, _)| index));
        preview.patterns.add(&verdicts.patterns);
        picked.loaded.cursor.take_if(|_| !preview.excluded.is_empty());
        picked
    }

    pub(super) fn count_excluded(&self, report: &mut Report) {
        report.excluded.clone_from(&self.loaded.preview.excluded);
        report.outcomes.left_out += report.excluded.iter().map(|(_, count)| count).sum::<u64>();
    }

    pub(super) fn count_unreadable(&self, report: &mut Report) {
        let failure =
            |problem: &Problem| Failure { line: problem.line.unwrap_or(0), reason: problem.message.clone() };
        report.unreadable = self.loaded.problems.listed.iter().map(failure).collect();
        report.outcomes.failed = self.loaded.problems.count;
    }

    /// Fails on a project that has no conversation, since that is likely a typo.
    pub(super) fn retain_projects(&mut self, names: &[String]) -> Result<()> {
        let only = |names: &[String]| Filter { projects: names.to_vec(), ..Filter::default() };
        if let Some([name]) = names.chunks(1).find(|name| self.loaded.preview.select(&only(name)).is_empty())
            && !self.are_only_new()
        {
            return Err(error!(
                NotFound,
                "These files hold no conversation of project {name}; give the project's UUID, or leave {Projects} out.",
                "这些文件中没有项目 {name} 的对话；请填写项目的 UUID，或去掉 {Projects:#}。"
            ));
        }
        self.retain(&only(names));
        Ok(())
    }

    pub(super) fn retain(&mut self, filter: &Filter) {
        if *filter == Filter::default() {
            return;
        }
        // Among only the changed conversations, most exclusions and people rightly meet nothing.
        if !self.are_only_new() && !filter.exclude.is_empty() {
            self.loaded.warnings.extend(filter.exclude.unmet(&self.loaded.preview.conversations));
        }
        self.loaded.preview.retain(filter, &self.known);
        self.narrowed_by.push(filter.clone());
        if self.are_only_new() {
            return;
        }
        for user in filter.people.iter().filter(|user| !user.is_empty()) {
            if !self.conversations().iter().any(|one| one.people.contains(user)) {
                self.loaded.warnings.push(text!(
                    "No conversation was found for user {user}; check the spelling and the other filters.",
                    "没有找到用户 {user} 的任何对话；请检查拼写和其他筛选条件。"
                ));
            }
        }
    }
}

/// Reads a source whole. It needs no ports, so a host that only previews links no store and no network.
pub async fn read_traces(
    source: Rc<dyn Source>,
    options: &Options,
    filter: &Filter,
    monitor: &Monitor,
    early: Option<Early<'_>>,
) -> Result<Traces> {
    let mut traces = read_traces_since(source, options, None, monitor, early).await?;
    traces.retain(filter);
    Ok(traces)
}

pub(super) async fn read_traces_since(
    source: Rc<dyn Source>,
    options: &Options,
    since: Option<(CursorSlot, Cursor)>,
    monitor: &Monitor,
    early: Option<Early<'_>>,
) -> Result<Traces> {
    let (since, cursor) = since.unzip();
    let loaded = sources::load(&*source, options, cursor.as_ref(), monitor, early).await?;
    Ok(Traces { since, ..Traces::new(source, loaded, options) })
}
