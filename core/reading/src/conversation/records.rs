//! What is kept of a trace or span once its JSON is gone.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashSet;
use memferry_base::time::{self, Millis, Written};
use memferry_json::Json;

use super::exchange::{Exchange, Words};
use super::exclusion::scores_of;
use super::rows::Share;
use super::{Options, Reason, Score, Tally};
use crate::extract::{Dialogue, Ending, Facts, Integration, Person, environment, tags, tasks_in};
use crate::formats::{Record, RecordKind};

pub type Name = Arc<str>;

/// Ids, tags and contexts, which many traces share.
#[derive(Default)]
pub struct Names {
    names: HashSet<Name>,
    contexts: HashSet<Arc<Context>>,
}

impl Names {
    fn get(&mut self, name: &str) -> Name {
        self.names.get_or_insert_with(name, |name| name.into()).clone()
    }
}

/// Where and whose a trace or span is.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Context {
    pub namespace: Option<&'static str>,
    pub project_id: Option<Name>,
    pub project_name: Option<Name>,
    pub thread: Option<Name>,
    pub pool: Option<Name>,
    pub likely_thread: Option<Name>,
    pub person: Option<Person<Name>>,
    pub environment: Option<Name>,
    /// They are from the fields meant for them, and so hold for every row of the trace.
    pub states_thread: bool,
    pub states_person: bool,
    /// Its table has no column for the user, whom the trace's own record may name.
    pub lacks_user_column: bool,
    pub group_chat: bool,
    pub captured_live: bool,
}

#[derive(Clone, Default)]
pub struct Trace {
    pub id: Name,
    pub context: Arc<Context>,
    pub exchange: Exchange,
    /// The digits of the start time below a millisecond, which still order a tool loop's calls.
    pub nanos: i32,
    pub updated: Option<Millis>,
    /// None if it has an end, an output or an error.
    pub open: Option<Ending>,
    pub skip: Option<Reason>,
    pub wants_spans: bool,
    pub several_turns: bool,
    /// It is a row of the thread table, which real traces of that thread replace.
    pub thread_row: bool,
    /// Which of the mapping's paths it has.
    pub has_paths: [bool; 4],
    /// The hashes of the tasks that it gave to other agents, if it ended with a tool call.
    pub handed_on: Box<[u64]>,
    pub tags: Vec<Name>,
    pub scores: Box<[Score]>,
    pub removed: Tally,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpanKind {
    Model,
    /// A tool or guardrail. Model calls below one are not the conversation.
    Helper,
    /// A retriever, which may show the bare question but answers nobody.
    Lookup,
    Other,
}

pub struct Span {
    pub id: Box<str>,
    pub parent: Option<Box<str>>,
    pub name: Name,
    pub kind: SpanKind,
    pub context: Arc<Context>,
    pub exchange: Exchange,
    pub nanos: i32,
    pub ended: bool,
    pub share: Option<Box<Share>>,
}

/// Turns records into [`Trace`]s and [`Span`]s.
pub struct Reducer<'c> {
    pub options: &'c Options,
    pub words: &'c mut Words,
    pub names: &'c mut Names,
}

impl Reducer<'_> {
    pub fn trace(&mut self, record: &Record<'_>, id: &str) -> Trace {
        let json = &record.json;
        let integration = Integration::of(json);
        let facts = self.facts(record, integration);
        let dialogue = self.dialogue(json, integration, facts.skip.is_none());
        let (exchange, nanos, ended) = self.exchange(record, &dialogue);
        let count = |key| {
            json.get(key)
                .and_then(|count| if let Json::Number(count) = count { count.as_u64() } else { None })
        };
        let several_turns =
            integration.several_turns && count("llm_span_count").is_none_or(|calls| calls > 1);
        let closed =
            ended || exchange.clues.has_output || exchange.clues.failed || !exchange.replies.is_empty();
        let is_foreign = record.namespace.is_some();
        // Only Opik gives a trace an end.
        let ending = if is_foreign && record.kind == RecordKind::Trace {
            Ending::NeverLogged
        } else {
            integration.ending
        };
        let mut trace = Trace {
            id: id.into(),
            context: self.context(record, &facts),
            nanos,
            updated: time_at(json, "last_updated_at"),
            open: (!closed).then_some(ending),
            skip: facts.skip,
            wants_spans: facts.skip.is_none() && (several_turns || self.words.is_incomplete(&exchange)),
            several_turns,
            thread_row: json.get("first_message").is_some(),
            has_paths: self.options.mapping.found_in(json),
            handed_on: json
                .get("output")
                .filter(|_| exchange.clues.calls_tool)
                .map(tasks_in)
                .unwrap_or_default(),
            tags: tags(json).map(|tag| self.names.get(tag)).collect(),
            scores: scores_of(json).into(),
            removed: dialogue.removed,
            exchange,
        };
        if is_foreign {
            trace.await_reply(self.words);
        }
        trace
    }

    pub fn span(&mut self, record: &Record<'_>, trace_id: &str) -> Span {
        let json = &record.json;
        let name = json.text("name").unwrap_or_default();
        let kind = match json.text("type") {
            _ if name.starts_with("[internal]") => SpanKind::Helper,
            Some("tool" | "guardrail") => SpanKind::Helper,
            Some("retriever") if record.namespace.is_some() => SpanKind::Lookup,
            Some("llm") => SpanKind::Model,
            _ => SpanKind::Other,
        };
        let integration = Integration::of_span(json);
        let facts = self.facts(record, integration);
        let kind = if facts.skip.is_some() { SpanKind::Helper } else { kind };
        let dialogue = self.dialogue(json, integration, kind != SpanKind::Helper);
        let (exchange, nanos, ended) = self.exchange(record, &dialogue);
        let is_root = json.get("is_root") == Some(&Json::Bool(true))
            && matches!(kind, SpanKind::Model | SpanKind::Other);
        let share = record.namespace.map(|_| Share {
            root: is_root.then(|| Box::new(self.trace(record, trace_id))),
            skip: facts.skip,
            scores: scores_of(json).into(),
            tags: tags(json).map(|tag| self.names.get(tag)).collect(),
        });
        Span {
            share: share.map(Box::new),
            id: json.text("id").unwrap_or_default().into(),
            parent: json.text("parent_span_id").map(Box::from),
            name: self.names.get(name),
            kind,
            context: self.context(record, &facts),
            ended: ended || exchange.clues.has_output || exchange.clues.failed,
            exchange,
            nanos,
        }
    }

    fn facts<'j>(&self, record: &'j Record<'_>, integration: &Integration) -> Facts<'j> {
        let mut facts = Facts::read(&record.json, integration.refine, self.options);
        if record.namespace.is_some() {
            facts.prefer_own_fields(&record.json, self.options);
        }
        facts
    }

    fn dialogue(&mut self, json: &Json<'_>, integration: &Integration, wanted: bool) -> Dialogue {
        if wanted {
            Dialogue::read(json, integration, self.options, &mut self.words.texts)
        } else {
            Dialogue::default()
        }
    }

    fn exchange(&mut self, record: &Record<'_>, dialogue: &Dialogue) -> (Exchange, i32, bool) {
        let json = &record.json;
        let end = time_at(json, "end_time");
        let exact = json.text("start_time").and_then(|start| Written::parse(start.trim()));
        let nanos = exact.as_ref().map_or(0, |start| start.nanos % 1_000_000);
        let start = exact.map(|start| start.millis()).or_else(|| time_at(json, "created_at"));
        let start = start.or(end).unwrap_or_default();
        (self.words.store(dialogue, record.place, start, end.unwrap_or(start)), nanos, end.is_some())
    }

    fn context(&mut self, record: &Record<'_>, facts: &Facts<'_>) -> Arc<Context> {
        let json = &record.json;
        let mut name =
            |text: Option<&str>| text.filter(|text| !text.is_empty()).map(|text| self.names.get(text));
        let context = Context {
            namespace: record.namespace,
            project_id: name(json.text("project_id")),
            project_name: name(json.text("project_name")),
            thread: name(facts.thread.as_deref()),
            pool: name(facts.pool.as_deref()),
            likely_thread: name(facts.likely_thread.as_deref()),
            person: facts
                .person
                .as_ref()
                .and_then(|Person { id, sticky }| Some(Person { id: name(Some(id))?, sticky: *sticky })),
            environment: name(environment(json)),
            states_thread: facts.states_thread,
            states_person: facts.states_person,
            lacks_user_column: record.namespace.is_some() && json.get("lacks_user_column").is_some(),
            group_chat: facts.group_chat,
            captured_live: facts.captured_live,
        };
        self.names.contexts.get_or_insert(Arc::new(context)).clone()
    }
}

impl Trace {
    /// Tags and scores are added later without changing a trace's dates, so either copy may be the one that has them.
    pub fn add_labels(&mut self, tags: &[Name], scores: &[Score]) {
        let tags = tags.iter().filter(|tag| !self.tags.contains(tag));
        self.tags.extend(tags.cloned().collect::<Vec<_>>());
        let is_new = |score: &&Score| self.scores.iter().all(|own| own.name != score.name);
        self.scores = self.scores.iter().chain(scores.iter().filter(is_new)).cloned().collect();
    }

    pub fn start(&self) -> Millis {
        self.exchange.asked_in.time
    }

    /// Of two copies, the greater is kept: the more complete, then the later, then the first given.
    pub fn preference(&self) -> impl Ord + use<> {
        let Context { project_id, thread, person, .. } = &*self.context;
        let complete =
            (self.skip.is_some(), self.open.is_none(), !self.wants_spans, !self.exchange.clues.cut_off);
        let placed = (thread.is_some(), person.is_some(), project_id.is_some());
        (
            complete,
            placed,
            self.updated,
            self.exchange.asked.len() + self.exchange.replies.len(),
            Reverse(self.exchange.asked_in.place),
        )
    }
}

fn time_at(json: &Json<'_>, key: &str) -> Option<Millis> {
    time::parse(json.text(key)?)
}
