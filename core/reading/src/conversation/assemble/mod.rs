//! From reduced traces to the preview: completes each one, groups them, and merges each group.

mod shares;
mod write;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::exchange::Exchange;
use super::merge::Merger;
use super::records::{Name, Trace};
use super::spans::Spans;
use super::stitch::Stitcher;
use super::{Collector, Conversation, Preview, Reason, TraceNote, Unfinished};
use crate::extract::{Ending, Person};

/// Where MemoryProxy files failed requests for its own developers.
const SERVICE_PROJECTS: [&str; 1] = ["context-proxy-badcases"];

/// A trace that is part of a conversation.
struct Turn<'c> {
    trace: &'c Trace,
    /// Its index in [`Preview::traces`].
    note: u32,
    project: Name,
    person: Option<&'c Person<Name>>,
    /// The person's id was really sent with this call.
    person_is_sure: bool,
    /// Its reply may yet come.
    waiting: bool,
    /// At least one.
    exchanges: Cow<'c, [Exchange]>,
}

pub fn assemble<'c>(collector: &'c Collector, mut traces: Vec<&'c Trace>) -> Preview {
    // Backfilled traces can share a start time, and then the shorter history came first.
    let order = |trace: &'c Trace| (trace.nanos, trace.exchange.asked.len(), &trace.id);
    let mut timed: Vec<_> = traces.iter().map(|&trace| (trace.start(), trace)).collect();
    timed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| order(a.1).cmp(&order(b.1))));
    traces = timed.into_iter().map(|(_, trace)| trace).collect();
    if collector.options.max_traces > 0 {
        traces.truncate(usize::try_from(collector.options.max_traces).unwrap_or(usize::MAX));
    }
    let mut preview = Preview { traces: Vec::with_capacity(traces.len()), ..Preview::default() };
    let turns = turns(collector, &traces, &mut preview);

    let grouped = group(collector, &turns);
    let groups: Vec<_> = grouped.chunk_by(|a, b| a.0 == b.0).collect();
    preview.conversations.resize_with(groups.len(), Conversation::default);
    let removed = shares::in_shares(&groups, &mut preview.conversations, |groups, conversations| {
        let (mut merger, mut members, mut removed) = (Merger::new(&collector.words), Vec::new(), Vec::new());
        for (group, conversation) in groups.iter().zip(conversations) {
            members.clear();
            members.extend(group.iter().map(|&(_, turn)| &turns[turn]));
            *conversation = write::conversation(&members, &mut merger, collector, &mut removed);
        }
        removed
    });
    for &write::Removed { note, reason, count } in removed.iter().flatten() {
        preview.traces[note as usize].removed.add(reason, count.into());
    }
    for (index, group) in (0..).zip(groups) {
        let members = group.iter().map(|&(_, turn)| &turns[turn]);
        members.clone().for_each(|turn| preview.traces[turn.note as usize].conversation = Some(index));
        let waiting = members.clone().next_back().filter(|turn| turn.waiting);
        preview.unfinished.extend(waiting.map(|turn| unfinished(turn.trace, &turn.project)));
    }
    preview.unfinished.sort_by(|a, b| (a.start, &a.trace_id).cmp(&(b.start, &b.trace_id)));
    preview
}

fn unfinished(trace: &Trace, project: &str) -> Unfinished {
    Unfinished { project_id: project.to_owned(), trace_id: trace.id.to_string(), start: trace.start() }
}

/// Notes every trace, and returns those that are not skipped.
fn turns<'c>(collector: &'c Collector, traces: &[&'c Trace], preview: &mut Preview) -> Vec<Turn<'c>> {
    let Collector { options, words, .. } = collector;
    let mut full_threads = HashSet::default();
    if traces.iter().any(|trace| trace.thread_row) {
        full_threads.extend(
            traces.iter().filter(|trace| !trace.thread_row).filter_map(|trace| trace.setting.thread.as_ref()),
        );
    }
    let mut last_sticky: HashMap<Name, &Name> = HashMap::default();
    let mut turns = Vec::with_capacity(traces.len());
    for &trace in traces {
        let project = collector.project_id(&trace.setting);
        let spans = collector
            .spans
            .get(&trace.id)
            .filter(|_| trace.wants_spans)
            .map(|spans| Spans::new(words, spans));
        let mut exchanges = Cow::Borrowed(std::slice::from_ref(&trace.exchange));
        if let Some(spans) = &spans {
            exchanges = spans.complete(trace).into();
        }
        let waiting = trace.open.is_some()
            && trace.skip.is_none()
            && !trace.exchange.traits.chore
            && !spans.as_ref().is_some_and(|spans| spans.close(trace));
        let running = waiting
            && (trace.open == Some(Ending::StillRunning)
                || (trace.open == Some(Ending::UsuallyFailed) && spans.is_some()));
        let thread = trace.setting.thread.as_ref();
        let service = collector.project_name(&project).is_some_and(|name| SERVICE_PROJECTS.contains(&name));
        let skipped = match () {
            () if trace.skip.is_some() => trace.skip,
            () if service && !options.keeps(Reason::Service) => Some(Reason::Service),
            () if trace.thread_row && thread.is_some_and(|thread| full_threads.contains(thread)) => {
                Some(Reason::ThreadSummary)
            }
            () if running && !options.keeps(Reason::Unfinished) => Some(Reason::Unfinished),
            () if exchanges.iter().any(|exchange| words.is_conversation(exchange, thread.is_some())) => None,
            () if trace.exchange.traits.chore => Some(Reason::Housekeeping),
            () if trace.exchange.traits.cut_off => Some(Reason::CutOff),
            () => Some(Reason::NoConversation),
        };

        // A sticky id is known to have been sent only where it differs from the one before.
        let person = trace.setting.person.as_ref().or_else(|| spans.as_ref()?.person());
        let person_is_sure = person.is_some_and(|person| {
            !person.sticky || last_sticky.insert(project.clone(), &person.id) != Some(&person.id)
        });
        if running {
            preview.unfinished.push(unfinished(trace, &project));
        }
        if skipped.is_none() {
            let (note, waiting) = (preview.traces.len() as u32, waiting && !running);
            turns.push(Turn {
                trace,
                note,
                project: project.clone(),
                person,
                person_is_sure,
                waiting,
                exchanges,
            });
        }
        preview.traces.push(TraceNote {
            id: trace.id.to_string(),
            project_id: project,
            place: trace.exchange.asked_in.place,
            start: trace.start(),
            conversation: None,
            skipped,
            removed: trace.removed.clone(),
        });
    }
    turns
}

/// For each turn, the first turn of its conversation and itself, sorted.
fn group(collector: &Collector, turns: &[Turn<'_>]) -> Vec<(usize, usize)> {
    let mut threads: HashMap<(&str, &str), usize> = HashMap::default();
    let mut groups: HashMap<(&str, Option<&str>, Option<&str>), usize> = HashMap::default();
    let loose = turns.iter().filter(|turn| turn.trace.setting.thread.is_none());
    let mut stitcher = Stitcher::new(&collector.words, loose.filter_map(|turn| turn.exchanges.first()));
    let mut grouped = Vec::with_capacity(turns.len());
    for (index, turn) in turns.iter().enumerate() {
        let setting = &turn.trace.setting;
        let first = match (&setting.thread, turn.exchanges.first().zip(turn.exchanges.last())) {
            (Some(thread), _) => *threads.entry((&turn.project, thread)).or_insert(index),
            (None, Some((first, last))) if !collector.options.no_stitch => {
                let group = (&*turn.project, turn.person.map(|person| &*person.id), setting.pool.as_deref());
                stitcher.place(*groups.entry(group).or_insert(index), first, last, index)
            }
            (None, _) => index,
        };
        grouped.push((first, index));
    }
    grouped.sort();
    grouped
}
