//! Finds the exclusion that a conversation or a turn meets.

use foldhash::HashMap;
use memferry_base::{Text, text};

use super::marks::read_entry;
use super::turns::Turn;
use super::{ExcludedBy, Exclusions};
use crate::conversation::evidence::digest;
use crate::conversation::{Conversation, is_stand_in_project, session_id};

const HASH_DIGITS: usize = 12;

/// One exclusion. The hash lets a checkpoint say which one left a mark, so that lifting it lifts the mark too.
#[derive(Clone, Copy)]
pub struct Rule {
    pub by: ExcludedBy,
    pub hash: u64,
}

impl Rule {
    pub fn new(by: ExcludedBy, value: &str) -> Self {
        Self { by, hash: digest(&[&format!("{by:?}"), value]) }
    }
}

/// The lists that the page can make long, ready to be looked up. Each holds positions in its list.
pub struct Rules<'e> {
    all: &'e Exclusions,
    /// By the entry as it is, and by the hash in one that is a session id.
    sessions: HashMap<&'e str, Vec<usize>>,
    has_session_ids: bool,
    /// By the trace's id.
    turns: HashMap<&'e str, Vec<usize>>,
}

impl<'e> Rules<'e> {
    pub fn of(all: &'e Exclusions) -> Self {
        let mut rules =
            Self { all, sessions: HashMap::default(), has_session_ids: false, turns: HashMap::default() };
        for (at, entry) in all.sessions.iter().enumerate() {
            let hash = project_and_hash(entry).map(|(_, hash)| hash);
            rules.has_session_ids |= hash.is_some();
            hash.into_iter()
                .chain([entry.trim()])
                .for_each(|key| rules.sessions.entry(key).or_default().push(at));
        }
        for (at, entry) in all.turns.iter().enumerate() {
            rules.turns.entry(read_entry(entry).0).or_default().push(at);
        }
        rules
    }

    /// The first that takes all of it out.
    pub fn on_conversation(&self, conversation: &Conversation) -> Option<Rule> {
        let Exclusions { tags, people, environments, sessions, .. } = self.all;
        let rule = |by, value: Option<&String>| Some(Rule::new(by, value?));
        rule(ExcludedBy::Person, people.iter().find(|id| may_speak(id, conversation)))
            .or_else(|| rule(ExcludedBy::Tag, tags.iter().find(|tag| has(&conversation.tags, tag))))
            .or_else(|| {
                rule(
                    ExcludedBy::Environment,
                    environments.iter().find(|it| has(&conversation.environments, it)),
                )
            })
            .or_else(|| {
                rule(ExcludedBy::Session, self.sessions_of(conversation).first().map(|&at| &sessions[at]))
            })
    }

    /// The entries of `sessions` that name it. A session id holds on where a file that names no project is read under
    /// one, and where the trace that it was named after is no longer the first.
    pub fn sessions_of(&self, conversation: &Conversation) -> Vec<usize> {
        let Conversation { thread, session_id: own, trace_ids, project_id, .. } = conversation;
        let listed = |key: &str| self.sessions.get(key).into_iter().flatten().copied();
        let mut found: Vec<_> =
            [own].into_iter().chain(thread).chain(trace_ids).flat_map(|id| listed(id)).collect();
        let later = trace_ids.iter().skip(1).filter(|_| self.has_session_ids && thread.is_none());
        for id in later.map(|trace| session_id("", "", trace)).chain([own.clone()]) {
            found.extend(project_and_hash(&id).into_iter().flat_map(|(_, hash)| listed(hash)).filter(
                |&at| {
                    project_and_hash(&self.all.sessions[at]).is_some_and(|(project, _)| {
                        project == project_id
                            || is_stand_in_project(project)
                            || is_stand_in_project(project_id)
                    })
                },
            ));
        }
        found
    }

    /// The entries of `turns` that name one of its traces, each with that trace.
    pub fn entries_of(&self, conversation: &Conversation) -> Vec<(u32, usize)> {
        let traces = (0..).zip(&conversation.trace_ids);
        traces
            .flat_map(|(trace, id)| self.turns.get(&**id).into_iter().flatten().map(move |&at| (trace, at)))
            .collect()
    }

    /// The turns that those entries mean. If other cleaning has changed the words, that is all that the trace brought.
    pub fn on_turns(&self, conversation: &Conversation, turns: &[Turn<'_>]) -> Vec<(usize, Rule)> {
        let (entries, mut found) = (self.entries_of(conversation), Vec::new());
        let (mut by_trace, mut by_name) = <(HashMap<u64, Vec<usize>>, HashMap<u64, Vec<usize>>)>::default();
        for (at, turn) in turns.iter().enumerate().filter(|_| !entries.is_empty()) {
            turn.traces.iter().for_each(|&trace| by_trace.entry(trace.into()).or_default().push(at));
            turn.names().into_iter().for_each(|name| by_name.entry(name).or_default().push(at));
        }
        for (trace, entry) in entries {
            let entry = &self.all.turns[entry];
            let names = read_entry(entry).1;
            let own = by_trace.get(&u64::from(trace)).map_or(&[][..], Vec::as_slice);
            let named = names.iter().find_map(|name| by_name.get(name)).map_or(&[][..], Vec::as_slice);
            // A transcript may have lost the turn to a rewind, and its id is that of all the others too.
            if named.is_empty()
                && !names.is_empty()
                && turns.iter().any(|turn| turn.time_in_transcript.is_some())
            {
                continue;
            }
            let (few, many) = if own.len() < named.len() { (own, named) } else { (named, own) };
            let both: Vec<_> = few.iter().copied().filter(|at| many.binary_search(at).is_ok()).collect();
            let meant =
                [&both[..], named, own].into_iter().find(|meant| !meant.is_empty()).unwrap_or_default();
            found.extend(meant.iter().map(|&at| (at, Rule::new(ExcludedBy::Turn, entry))));
        }
        found
    }
}

impl Exclusions {
    /// Every one of them.
    pub(super) fn rules(&self) -> impl Iterator<Item = Rule> {
        let lists = [
            (ExcludedBy::Tag, &self.tags),
            (ExcludedBy::Person, &self.people),
            (ExcludedBy::Environment, &self.environments),
            (ExcludedBy::Session, &self.sessions),
            (ExcludedBy::Turn, &self.turns),
        ];
        let scores = self.scores.iter().map(|rule| Rule::new(ExcludedBy::Score, &rule.to_string()));
        lists
            .into_iter()
            .flat_map(|(by, values)| values.iter().map(move |value| Rule::new(by, value)))
            .chain(scores)
    }

    /// Names those that meet nothing, since a typo would let through what was meant to stay out. Ticks that the page
    /// saved are not among them: a later file rightly lacks those turns.
    pub fn unmet(&self, conversations: &[Conversation]) -> Option<Text> {
        let none = |meets: &dyn Fn(&Conversation) -> bool| !conversations.iter().any(meets);
        let mut unmet: Vec<String> = Vec::new();
        unmet.extend(self.tags.iter().filter(|tag| none(&|one| has(&one.tags, tag))).cloned());
        unmet.extend(self.people.iter().filter(|id| none(&|one| may_speak(id, one))).cloned());
        unmet.extend(self.environments.iter().filter(|it| none(&|one| has(&one.environments, it))).cloned());
        let unrated =
            self.scores.iter().filter(|rule| none(&|one| one.scores.iter().any(|it| rule.is_about(&it.1))));
        unmet.extend(unrated.map(ToString::to_string));
        if self.turns.iter().all(|entry| read_entry(entry).1.is_empty()) {
            let (rules, mut entries) =
                (Rules::of(self), Vec::from_iter(self.sessions.iter().chain(&self.turns).map(Some)));
            for one in conversations {
                let turns = rules.entries_of(one).into_iter().map(|(_, at)| self.sessions.len() + at);
                rules.sessions_of(one).into_iter().chain(turns).for_each(|at| entries[at] = None);
            }
            unmet.extend(entries.into_iter().flatten().cloned());
        }
        unmet.truncate(10);
        (!unmet.is_empty()).then(|| {
            text!(
                "Nothing that was read has what these exclusions name: {unmet:?}; check their spelling, and that the export has that field.",
                "读取的内容中没有以下排除项所指的对象：{unmet:?}；请检查拼写，并确认导出的数据包含该字段。"
            )
        })
    }
}

fn has(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase())
}

/// An id that is too unsure to make a conversation someone's is still enough to leave it out.
fn may_speak(person: &str, conversation: &Conversation) -> bool {
    conversation.people.iter().chain(&conversation.unsure_people).any(|id| id == person.trim())
}

/// Of `namespace:project:readable:hash`, with or without the suffix that a store's session may have.
fn project_and_hash(id: &str) -> Option<(&str, &str)> {
    let (_, mut rest) = id.trim().split_once(':')?;
    loop {
        let (before, last) = rest.rsplit_once(':')?;
        if last.len() == HASH_DIGITS && last.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Some((before.rsplit_once(':')?.0, last));
        }
        rest = before;
    }
}
