//! Takes records in any order and gives the conversations in them.

use foldhash::HashMap;

use super::assemble::{Gathered, assemble};
use super::exchange::Words;
use super::exclusion::scores_of;
use super::logs::Logs;
use super::projects::Projects;
use super::records::{Context, Name, Names, Reducer, Span, Trace};
use super::{Conversation, Options, Preview, Reason, Score, rows};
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
    /// How many of the spans could stand for their trace.
    roots: usize,
    /// Those that came apart from their trace, each with its id and its input.
    scores: Vec<(Name, u32, Score)>,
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
            // Outside Opik, a span may be all that names the thread.
            record.namespace.is_some()
                || self.find(Hash::of(trace_id), trace_id).is_none_or(|at| self.traces[at].1.wants_spans)
        };
        let trace_id = json.text("trace_id").filter(|&id| record.kind == RecordKind::Span && is_wanted(id));
        let mut reducer = Reducer { options: &self.options, words: &mut self.words, names: &mut self.names };
        match (record.kind, json.text("id"), trace_id, json.text("name")) {
            (RecordKind::Trace, Some(id), ..) => {
                let trace = reducer.trace(record, id);
                self.keep(Hash::of(id), Box::new(trace));
            }
            (RecordKind::Span, _, Some(trace_id), _) => {
                let span = reducer.span(record, trace_id);
                self.roots += usize::from(span.share.as_ref().is_some_and(|share| share.root.is_some()));
                self.spans.entry(trace_id.into()).or_insert_with(|| Vec::with_capacity(1)).push(span);
            }
            (RecordKind::Score, ..) => {
                if let Some(trace_id) = json.text("trace_id") {
                    self.scores.extend(
                        scores_of(json).into_iter().map(|score| (trace_id.into(), record.place.input, score)),
                    );
                }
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
                kept.add_labels(&trace.tags, &trace.scores);
                kept.removed.add(Reason::Duplicate, 1 + trace.removed.get(Reason::Duplicate));
            }
        }
    }

    /// Takes in what another collector, with the same options, has been given.
    pub fn absorb(&mut self, other: Self) {
        let Self { words, mut traces, mut spans, roots, scores, projects, mut logs, .. } = other;
        let exchanges = traces.iter_mut().map(|(_, trace)| &mut trace.exchange);
        let exchanges = exchanges.chain(spans.values_mut().flatten().map(|span| &mut span.exchange));
        exchanges.for_each(self.words.absorb(words, &mut logs));
        self.logs.absorb(logs);
        traces.into_iter().for_each(|(hash, trace)| self.keep(hash, trace));
        for (trace_id, spans) in spans {
            self.spans.entry(trace_id).or_default().extend(spans);
        }
        self.roots += roots;
        self.scores.extend(scores);
        self.projects.absorb(projects);
    }

    /// Drops all that came from one of the inputs.
    pub fn forget(&mut self, input: u32) {
        self.logs.forget(input);
        self.scores.retain(|(_, from, _)| *from != input);
        self.traces.retain(|(_, trace)| trace.exchange.asked_in.place.input != input);
        self.spans
            .values_mut()
            .for_each(|spans| spans.retain(|span| span.exchange.asked_in.place.input != input));
        self.spans.retain(|_, spans| !spans.is_empty());
        self.index = Index::default();
        self.traces.iter().enumerate().for_each(|(at, (hash, _))| self.index.insert(*hash, at));
    }

    /// About how many different traces have been seen.
    pub fn traces(&self) -> usize {
        self.traces.len().max(self.roots)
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
        let has_rows = |spans: &[Span]| spans.iter().any(|span| span.share.is_some());
        let orphans = self.orphans(traces.saturating_sub(self.traces.len()), &has_rows);
        self.assemble(traces, &orphans).conversations
    }

    pub fn finish(mut self) -> Preview {
        let mut orphans = self.orphans(usize::MAX, &|_| true);
        let mut scores: HashMap<Name, Vec<Score>> = HashMap::default();
        self.scores
            .drain(..)
            .for_each(|(trace_id, _, score)| scores.entry(trace_id).or_default().push(score));
        if !scores.is_empty() {
            for trace in self.traces.iter_mut().map(|(_, trace)| &mut **trace).chain(&mut orphans) {
                trace.add_labels(&[], scores.get(&trace.id).map_or(&[], Vec::as_slice));
            }
        }
        let mut preview = Preview { projects: self.projects.list(), ..self.assemble(usize::MAX, &orphans) };
        std::mem::take(&mut self.logs).finish(&self.words.texts, &self.options, &mut preview);
        // Many traces take long to free, and nobody should wait for that.
        #[cfg(not(target_family = "wasm"))]
        rayon::spawn(move || drop(self));
        preview
    }

    /// The traces of spans that came without one.
    fn orphans(&self, most: usize, wants: &dyn Fn(&[Span]) -> bool) -> Vec<Trace> {
        let orphans =
            self.spans.iter().filter(|(id, spans)| wants(spans) && self.find(Hash::of(id), id).is_none());
        orphans.filter_map(|(id, spans)| rows::trace_of(&self.words, id, spans)).take(most).collect()
    }

    fn assemble(&mut self, most: usize, others: &[Trace]) -> Preview {
        let Self { namespace, options, words, traces, spans, projects, .. } = self;
        for (_, trace) in traces.iter_mut().take(most).filter(|(_, trace)| trace.context.namespace.is_some())
        {
            rows::fill_in(trace, spans.get(&trace.id).map_or(&[], Vec::as_slice));
        }
        let traces = traces.iter().take(most).map(|(_, trace)| &**trace).chain(others).collect();
        assemble(&Gathered { namespace, options, spans, projects }, words, traces)
    }
}
