//! Takes what a source yields, and makes a preview of it.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::Text;
use crate::conversation::{Collector, Conversation, Options, Preview, session_id};
use crate::monitor::{Monitor, Stage};
use crate::source::{Place, Problems, Record, RecordKind};

/// Enough to fill a screen and scroll, and few enough to merge again at no cost.
const EARLY_TRACES: usize = 2_000;
const TRACES_A_REPORT: u64 = 50;

/// Is shown the first conversations a few times while the rest is read. They may yet grow or merge.
pub type Early<'a> = &'a dyn Fn(Vec<Conversation>);

pub struct Intake<'a> {
    pub options: &'a Options,
    pub monitor: &'a Monitor,
    pub problems: Problems,
    pub warnings: Vec<Text>,
    /// How many traces the source means to yield, for the progress report.
    pub expected_traces: u64,
    pub(super) collector: Collector,
    pub(super) traces_read: u64,
    /// For each input, whether it is a table without the column that names people.
    pub(super) lack_people: Vec<bool>,
    /// For each input that is an entry of a zip, the zip's own number and its [`Place::entry`].
    pub(super) zipped: HashMap<u32, (u32, u32)>,
    namespace: &'a str,
    transcripts: Vec<Conversation>,
    /// For each project that was read in part, the ids of its traces that had changed.
    changed: HashMap<String, HashSet<String>>,
    early: Option<Early<'a>>,
    traces_shown: usize,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        namespace: &'a str,
        options: &'a Options,
        monitor: &'a Monitor,
        early: Option<Early<'a>>,
    ) -> Self {
        Self {
            options,
            monitor,
            problems: Problems::default(),
            warnings: Vec::new(),
            expected_traces: 0,
            collector: Collector::new(namespace, options),
            traces_read: 0,
            lack_people: Vec::new(),
            zipped: HashMap::default(),
            namespace,
            transcripts: Vec::new(),
            changed: HashMap::default(),
            early,
            traces_shown: 0,
        }
    }

    /// Takes a trace, a span or a project's name, in any order.
    pub fn add_record(&mut self, record: &Record<'_>) {
        self.collector.add(record);
        if record.kind == RecordKind::Trace {
            self.count_trace();
        }
    }

    pub(super) fn count_trace(&mut self) {
        self.traces_read += 1;
        if self.traces_read.is_multiple_of(TRACES_A_REPORT) {
            self.report_progress();
            self.show_early();
        }
    }

    /// Takes a conversation that needs no cleaning or merging; give the oldest first. One with no session id gets
    /// it from its thread or its first trace.
    pub fn add_transcript(&mut self, mut conversation: Conversation) {
        let Conversation { project_id, thread, trace_ids, session_id: id, .. } = &mut conversation;
        if id.is_empty() {
            *id = session_id(
                self.namespace,
                project_id,
                thread.as_ref().or(trace_ids.first()).map_or("", |id| id),
            );
        }
        self.transcripts.push(conversation);
    }

    /// Drops the project's conversations that hold none of these traces. They came, perhaps in part, only while
    /// the source was looking for others.
    pub fn keep_only_changed(&mut self, project_id: &str, trace_ids: impl IntoIterator<Item = String>) {
        self.changed.entry(project_id.to_owned()).or_default().extend(trace_ids);
    }

    pub(super) fn keeps_only_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(super) fn report_progress(&self) {
        self.monitor.progress(
            Stage::Reading,
            self.traces_read,
            Some(self.expected_traces.max(self.traces_read)),
        );
    }

    /// Shows the first conversations whenever the traces have grown fourfold.
    pub(super) fn show_early(&mut self) {
        if let Some(show) = self.early
            && self.traces_shown < EARLY_TRACES
            && self.collector.traces() > self.traces_shown * 4
        {
            self.traces_shown = self.collector.traces();
            show(self.collector.early(EARLY_TRACES));
        }
    }

    pub(super) fn finish(self) -> (Preview, Problems, Vec<Text>) {
        let mut preview = self.collector.finish();
        let lacks_people = |place: &Place| self.lack_people.get(place.input as usize) == Some(&true);
        for conversation in preview.conversations.iter_mut().filter(|one| one.people.is_empty()) {
            conversation.lacks_user_column |= conversation.places.iter().any(lacks_people);
        }
        if !self.zipped.is_empty() {
            let places = preview.conversations.iter_mut().flat_map(|conversation| &mut conversation.places);
            for place in places.chain(preview.traces.iter_mut().map(|note| &mut note.place)) {
                (place.input, place.entry) =
                    self.zipped.get(&place.input).copied().unwrap_or((place.input, 0));
            }
        }
        self.transcripts.into_iter().for_each(|conversation| preview.push(conversation));
        if !self.changed.is_empty() {
            let is_wanted = |conversation: &Conversation| {
                let changed = self.changed.get(&conversation.project_id);
                changed.is_none_or(|changed| conversation.trace_ids.iter().any(|id| changed.contains(id)))
            };
            preview.keep(preview.conversations.iter().positions(is_wanted).collect());
        }
        (preview, self.problems, self.warnings)
    }
}
