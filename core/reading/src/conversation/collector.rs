//! Takes records in any order and gives the conversations in them.

use foldhash::HashMap;

use super::assemble::{Gathered, assemble};
use super::exchange::Words;
use super::logs::Logs;
use super::projects::Projects;
use super::records::{Context, Name, Names, Reducer, Span, Trace};
use super::{Conversation, Options, Preview, Reason, spans};
use crate::formats::{Found, Record, RecordKind};
use crate::index::{Hash, Index};

/// A trace that holds no conversation, or lacks its reply, and none of whose spans has been seen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpansWanted {
    pub project_id: String,
    pub trace_id: String,
}

/// Its memory grows with the distinct text and the number of traces, not with the size of the records.
#[derive(Default)]
pub struct Collector {
    /// Starts the session ids.
    namespace: String,
    options: Options,
    words: Words,
    names: Names,
    /// In order of arrival, each with the hash of its id. Boxed, they are never copied as the list grows.
    traces: Vec<(Hash, Box<Trace>)>,
    index: Index,
    spans: HashMap<Name, Vec<Span>>,
    projects: Projects,
    logs: Logs,
}

impl Collector {
    pub fn new(namespace: &str, options: &Options) -> Self {
        Self { namespace: namespace.to_owned(), options: options.clone(), ..Self::default() }
    }

    /// Has the same namespace and options, so that this one can absorb it later.
    pub fn empty_copy(&self) -> Self {
        Self::new(&self.namespace, &self.options)
    }

    pub fn take(&mut self, found: Found<'_>) {
        match found {
            Found::Record(record) => self.add(record),
            Found::Session(origin, session) => self.logs.add_session(origin, session, &self.options),
            Found::Message(origin, message) => {
                self.logs.add_message(origin, message, &self.options, &mut self.words.texts);
            }
        }
    }

    pub fn add(&mut self, record: &Record<'_>) {
        let json = &record.json;
        let is_wanted = |trace_id: &str| {
            self.find(Hash::of(trace_id), trace_id).is_none_or(|at| self.traces[at].1.wants_spans)
        };
        let trace_id = json.text("trace_id").filter(|&id| record.kind == RecordKind::Span && is_wanted(id));
        let mut reducer = Reducer { options: &self.options, words: &mut self.words, names: &mut self.names };
        match (record.kind, json.text("id"), trace_id, json.text("name")) {
            (RecordKind::Trace, Some(id), ..) => {
                let trace = reducer.trace(record, id);
                self.keep(Hash::of(id), Box::new(trace));
            }
            (RecordKind::Span, _, Some(trace_id), _) => {
                let span = reducer.span(record);
                self.spans.entry(trace_id.into()).or_insert_with(|| Vec::with_capacity(1)).push(span);
            }
            (RecordKind::Project, Some(id), _, Some(name)) => self.projects.add(id.into(), name.into()),
            _ => {}
        }
    }

    fn find(&self, hash: Hash, id: &str) -> Option<usize> {
        self.index.find(hash, |at| *self.traces[at].1.id == *id)
    }

    fn each(&self) -> impl Iterator<Item = &Trace> {
        self.traces.iter().map(|(_, trace)| &**trace)
    }

    fn keep(&mut self, hash: Hash, mut trace: Box<Trace>) {
        if let Context { project_id: Some(id), project_name: Some(name), .. } = &*trace.context {
            self.projects.add(id.clone(), name.clone());
        }
        match self.find(hash, &trace.id) {
            None => {
                self.index.insert(hash, self.traces.len());
                self.traces.push((hash, trace));
            }
            Some(at) => {
                let kept = &mut self.traces[at].1;
                if trace.preference() > kept.preference() {
                    std::mem::swap(kept, &mut trace);
                }
                kept.add_labels_of(&trace);
                kept.removed.add(Reason::Duplicate, 1 + trace.removed.get(Reason::Duplicate));
            }
        }
    }

    /// Takes in what another collector, with the same options, has been given.
    pub fn absorb(&mut self, other: Self) {
        let Self { words, mut traces, mut spans, projects, mut logs, .. } = other;
        let exchanges = traces.iter_mut().map(|(_, trace)| &mut trace.exchange);
        let exchanges = exchanges.chain(spans.values_mut().flatten().map(|span| &mut span.exchange));
        exchanges.for_each(self.words.absorb(words, &mut logs));
        self.logs.absorb(logs);
        traces.into_iter().for_each(|(hash, trace)| self.keep(hash, trace));
        for (trace_id, spans) in spans {
            self.spans.entry(trace_id).or_default().extend(spans);
        }
        self.projects.absorb(projects);
    }

    /// Drops all that came from one of the inputs.
    pub fn forget(&mut self, input: u32) {
        self.logs.forget(input);
        self.traces.retain(|(_, trace)| trace.exchange.asked_in.place.input != input);
        self.spans
            .values_mut()
            .for_each(|spans| spans.retain(|span| span.exchange.asked_in.place.input != input));
        self.spans.retain(|_, spans| !spans.is_empty());
        self.index = Index::default();
        self.traces.iter().enumerate().for_each(|(at, (hash, _))| self.index.insert(*hash, at));
    }

    /// How many different traces have been seen.
    pub fn traces(&self) -> usize {
        self.traces.len()
    }

    /// Sorted by project, then trace id.
    pub fn spans_wanted(&self) -> Vec<SpansWanted> {
        let lacking = self.each().filter(|trace| trace.wants_spans && !self.spans.contains_key(&trace.id));
        let mut wanted: Vec<SpansWanted> = lacking
            .map(|trace| SpansWanted {
                project_id: self.projects.id_of(&trace.context, &self.options).to_string(),
                trace_id: trace.id.to_string(),
            })
            .collect();
        wanted.sort();
        wanted
    }

    /// The conversations in the first few traces seen, to show while the rest is read.
    pub fn early(&mut self, traces: usize) -> Vec<Conversation> {
        self.assemble(traces, &[]).conversations
    }

    pub fn finish(mut self) -> Preview {
        let orphans =
            self.spans.iter().filter(|(trace_id, _)| self.find(Hash::of(trace_id), trace_id).is_none());
        let orphans: Vec<Trace> =
            orphans.filter_map(|(trace_id, found)| spans::stand_in(trace_id, found)).collect();
        let mut preview = Preview { projects: self.projects.list(), ..self.assemble(usize::MAX, &orphans) };
        std::mem::take(&mut self.logs).finish(&self.words.texts, &self.options, &mut preview);
        // Many traces take long to free, and nobody should wait for that.
        #[cfg(not(target_family = "wasm"))]
        rayon::spawn(move || drop(self));
        preview
    }

    fn assemble(&mut self, most: usize, others: &[Trace]) -> Preview {
        let Self { namespace, options, words, traces, spans, projects, .. } = self;
        let traces = traces.iter().take(most).map(|(_, trace)| &**trace).chain(others).collect();
        assemble(&Gathered { namespace, options, spans, projects }, words, traces)
    }
}
