//! Where a trace belongs, whose it is, and whether to read it at all.

use std::borrow::Cow;

use memferry_json::Json;

use super::shape::vocabulary::{self, Word};
use super::{Options, Reason, path, trim};
use crate::formats::USER_FIELDS;

/// Names for the end user, best first. Dify's `user_id` is the app's owner, so `end_user_id` leads.
const USER_IDS: &[&str] = &["enduserid", "fromenduserid", "userapikeyenduserid", "userid", "senderid"];
/// In an input these may hold the question, or someone who is being asked about.
const METADATA_USER_IDS: &[&str] = &["user", "safetyidentifier", "customerid", "username", "useremail"];
/// Names in the metadata for the thread, best first.
const THREAD_IDS: &[&str] = &["threadid", "conversationid", "chatid", "sessionid"];
/// What an app gives as the thread when it has none.
const NO_THREADS: &[&str] = &["default", "none", "null", "undefined", "unknown", "0"];
/// Another field with one of these in its name may hold the thread.
const THREAD_WORDS: &[&str] = &["thread", "conv", "chat", "session", "dialog", "room", "channel", "ticket"];
/// Objects that those names are also looked for in.
const HOLDERS: &[&str] = &[
    "metadata",
    "modelparameters",
    "configurable",
    "config",
    "request",
    "req",
    "payload",
    "body",
    "kwargs",
    "arguments",
    "input",
    "state",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Person<S> {
    pub id: S,
    /// It may be left over from an earlier call.
    pub sticky: bool,
}

#[derive(Default)]
pub struct Facts<'j> {
    pub thread: Option<Cow<'j, str>>,
    /// Traces with no thread are stitched only within one pool.
    pub pool: Option<Cow<'j, str>>,
    /// With no thread, the value of a field that looks as if it held one.
    pub likely_thread: Option<Cow<'j, str>>,
    pub person: Option<Person<Cow<'j, str>>>,
    /// They are from the fields meant for them, and not found in a payload or the metadata.
    pub states_thread: bool,
    pub states_person: bool,
    pub group_chat: bool,
    /// Memory Core may already hold it, under its thread's id.
    pub captured_live: bool,
    pub skip: Option<Reason>,
}

/// Corrects the facts with what only one integration knows.
pub type Refine = for<'j> fn(&'j Json<'_>, &mut Facts<'j>);

impl<'j> Facts<'j> {
    pub fn read(record: &'j Json<'_>, refine: Refine, options: &Options) -> Self {
        let metadata = record.get("metadata");
        let in_metadata = || id_in(metadata?, &[USER_IDS, METADATA_USER_IDS], 0);
        let user = in_metadata()
            .or_else(|| own_user(record))
            .or_else(|| id_in(record.get("input")?, &[USER_IDS], 0));
        let mut facts = Self {
            thread: record.get("thread_id").and_then(id),
            pool: metadata.and_then(|metadata| id(metadata.get("threadId").or(metadata.get("thread_id"))?)),
            person: user.map(|id| Person { id, sticky: false }),
            ..Self::default()
        };
        refine(record, &mut facts);

        let pointed = |path: &str| id_at(record, path);
        facts.thread = options.mapping.thread.as_deref().and_then(pointed).or(facts.thread);
        if facts.thread.is_none() {
            let is_real = |id: &Cow<'_, str>| !NO_THREADS.iter().any(|none| none.eq_ignore_ascii_case(id));
            facts.thread = metadata.and_then(|metadata| id_in(metadata, &[THREAD_IDS], 0)).filter(is_real);
        }
        if facts.thread.is_none() {
            facts.likely_thread =
                [metadata, record.get("input")].into_iter().flatten().find_map(likely_thread);
        }
        if let Some(path) = options.mapping.user.as_deref().filter(|&path| path != "auto") {
            facts.person = pointed(path).map(|id| Person { id, sticky: false });
        }
        let reasons = [origin(record), facts.skip, is_lookup(record).then_some(Reason::NoConversation)];
        facts.skip = reasons.into_iter().flatten().find(|&reason| !options.keeps(reason));
        facts
    }

    /// For a record of a tracer that has fields for the thread and the end user.
    pub fn prefer_own_fields(&mut self, record: &'j Json<'_>, options: &Options) {
        let own = |key| record.get(key).and_then(id);
        self.states_thread =
            self.thread.is_some() && (own("thread_id").is_some() || options.mapping.thread.is_some());
        if options.mapping.user.as_deref().is_some_and(|path| path != "auto") {
            self.states_person = self.person.is_some();
        } else if let Some(id) = own("user_id") {
            (self.person, self.states_person) = (Some(Person { id, sticky: false }), true);
        }
        let is_running = record.get("is_running").is_some() && !options.keeps(Reason::Unfinished);
        self.skip = self.skip.or(is_running.then_some(Reason::Unfinished));
    }
}

pub fn tags<'j>(record: &'j Json<'_>) -> impl Iterator<Item = &'j str> {
    record.get("tags").map_or(&[][..], Json::items).iter().filter_map(Json::as_str)
}

/// Older SDKs have no field for it, so apps put it in the metadata.
pub fn environment<'j>(record: &'j Json<'_>) -> Option<&'j str> {
    let in_metadata = |key| record.get("metadata")?.text(key);
    record.text("environment").or_else(|| in_metadata("environment")).or_else(|| in_metadata("env"))
}

fn origin(record: &Json<'_>) -> Option<Reason> {
    match record.text("source") {
        Some("experiment" | "optimization" | "optimizer") => Some(Reason::Experiment),
        Some("playground") => Some(Reason::Playground),
        Some("evaluator") => Some(Reason::Evaluator),
        // Servers from before `source` mark only these.
        _ if record.get("experiment").is_some_and(|experiment| experiment.get("id").is_some()) => {
            Some(Reason::Experiment)
        }
        _ if record.text("name") == Some("evaluation_task") => Some(Reason::Experiment),
        _ => (record.text("visibility_mode") == Some("hidden")).then_some(Reason::Hidden),
    }
}

/// Embedders and retrievers take a question too, but nobody is answered.
fn is_lookup(record: &Json<'_>) -> bool {
    // As a span, one still shows what the bare question was.
    let output = record.get("output").filter(|_| record.get("trace_id").is_none());
    let output = output.map(|output| output.get("output").unwrap_or(output));
    let Some(output @ Json::Object(fields)) = output else { return false };
    matches!(&fields[..], [(key, _)] if matches!(&**key, "documents" | "nodes" | "embedding" | "embeddings"))
        || output.get("data").and_then(|data| data.items().first()?.get("embedding")).is_some()
}

/// The id at a path that the user gave.
pub(crate) fn id_at(record: &Json<'_>, path: &str) -> Option<Cow<'static, str>> {
    path::read_at(record, path, |node| Some(id(node)?.into_owned().into()))?
}

pub(crate) fn id<'j>(node: &'j Json<'_>) -> Option<Cow<'j, str>> {
    match node {
        Json::Number(number) => Some(number.to_string().into()),
        _ => node.as_str().map(trim).filter(|id| !id.is_empty()).map(Cow::Borrowed),
    }
}

/// The end user that a row of a chat log names, under any of the usual names.
pub fn end_user<'j>(row: &'j Json<'_>) -> Option<Cow<'j, str>> {
    id_in(row, &[USER_IDS, METADATA_USER_IDS], 0)
}

fn likely_thread<'j>(node: &'j Json<'_>) -> Option<Cow<'j, str>> {
    let may_be_id = |key: &str| key.len() > 5 && key.ends_with(['d', 'D', 'y', 'Y', 'n', 'N']);
    node.fields().filter(|(key, _)| may_be_id(key)).find_map(|(key, value)| {
        let word = Word::of(key);
        let is_id =
            ["id", "key", "session", "thread"].iter().any(|end| word.bytes().ends_with(end.as_bytes()));
        (is_id && word.has_any(THREAD_WORDS)).then(|| id(value))?
    })
}

/// In a record with no input, `user` may hold the question.
fn own_user<'j>(record: &'j Json<'_>) -> Option<Cow<'j, str>> {
    USER_FIELDS.iter().filter(|&&name| name != "user" || record.get("input").is_some()).find_map(|name| {
        let user = record.get(name)?;
        id(user.get("id").unwrap_or(user))
    })
}

fn id_in<'j>(node: &'j Json<'_>, tables: &[&[&str]], depth: usize) -> Option<Cow<'j, str>> {
    let node = node.items().first().unwrap_or(node);
    let named =
        node.fields().filter(|(key, value)| key.len() >= 4 && !value.is_null()).filter_map(|(key, value)| {
            let word = Word::of(key);
            let rank = tables
                .iter()
                .enumerate()
                .find_map(|(table, names)| Some((table, vocabulary::rank(names, &word)?)));
            let nested = || (depth < 2 && word.is_in(HOLDERS)).then(|| id_in(value, tables, depth + 1))?;
            match rank {
                Some(rank) => Some((rank, id(value.get("id").unwrap_or(value))?)),
                None if value.as_str().is_some() => None,
                None => Some(((tables.len(), 0), nested()?)),
            }
        });
    named.min_by_key(|(rank, _)| *rank).map(|(_, id)| id)
}
