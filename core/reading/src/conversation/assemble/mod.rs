//! From reduced traces to the preview: completes each one, groups them, and merges each group.

mod doubts;
mod shares;
mod turns;
mod write;

use foldhash::HashMap;
use turns::turns;

use super::exchange::Words;
use super::merge::Merger;
use super::records::Trace;
use super::stitch::Stitcher;
use super::{Conversation, PathMatches, Preview, evidence};

pub use turns::{Gathered, Turn};
pub use write::{distinct, write_messages};

pub fn assemble<'c>(gathered: &Gathered<'c>, words: &mut Words, mut traces: Vec<&'c Trace>) -> Preview {
    // Backfilled traces can share a start time, and then the shorter history came first.
    let order = |trace: &'c Trace| (trace.nanos, trace.exchange.asked.len(), &trace.id);
    let mut timed: Vec<_> = traces.iter().map(|&trace| (trace.start(), trace)).collect();
    timed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| order(a.1).cmp(&order(b.1))));
    traces = timed.into_iter().map(|(_, trace)| trace).collect();
    if gathered.options.max_traces > 0 {
        traces.truncate(usize::try_from(gathered.options.max_traces).unwrap_or(usize::MAX));
    }
    let mut preview = Preview { traces: Vec::with_capacity(traces.len()), ..Preview::default() };
    preview.path_matches = PathMatches::count(&traces);
    let mut turns = turns(gathered, words, &traces, &mut preview);
    let mut firsts = group(gathered, words, &turns);
    // A template can hide that one trace continues another, and only whole conversations show an example.
    for rule in [evidence::remove_templates, evidence::remove_examples] {
        if rule(&mut turns, &firsts, words, gathered.options, &mut preview) {
            firsts = group(gathered, words, &turns);
        }
    }
    let words = &*words;

    let mut grouped: Vec<(usize, usize)> = firsts.into_iter().zip(0..).collect();
    grouped.sort();
    let groups: Vec<_> = grouped.chunk_by(|a, b| a.0 == b.0).collect();
    preview.conversations.resize_with(groups.len(), Conversation::default);
    let removed = shares::in_shares(&groups, &mut preview.conversations, |groups, conversations| {
        let (mut merger, mut members, mut removed) = (Merger::new(words), Vec::new(), Vec::new());
        for (group, conversation) in groups.iter().zip(conversations) {
            members.clear();
            members.extend(group.iter().map(|&(_, turn)| &turns[turn]));
            *conversation =
                write::conversation(&members, &mut merger, gathered.namespace, words, &mut removed);
        }
        removed
    });
    for &write::Removed { note, reason, count } in removed.iter().flatten() {
        preview.traces[note as usize].removed.add(reason, count.into());
    }
    let openings = groups.iter().map(|group| (&turns[group[0].1], group.len()));
    doubts::mark_split_threads(openings, &mut preview.conversations);
    let members = groups.iter().map(|group| group.iter().map(|&(_, turn)| &turns[turn]));
    doubts::mark_unjoined(members, words, &mut preview.conversations);
    for (index, group) in (0..).zip(groups) {
        for &(_, turn) in group {
            preview.traces[turns[turn].note as usize].conversation = Some(index);
        }
    }
    preview
}

/// For each turn, the first turn of its conversation.
fn group(gathered: &Gathered<'_>, words: &Words, turns: &[Turn<'_>]) -> Vec<usize> {
    let mut threads: HashMap<(&str, &str), usize> = HashMap::default();
    let mut groups: HashMap<(&str, Option<&str>, Option<&str>), usize> = HashMap::default();
    let loose = turns.iter().filter(|turn| turn.trace.context.thread.is_none());
    let mut stitcher = Stitcher::new(words, loose.filter_map(|turn| turn.exchanges.first()));
    let mut group_of = |index: usize| {
        let Turn { project, person, trace, .. } = &turns[index];
        let group = (&**project, person.map(|person| &*person.id), trace.context.pool.as_deref());
        *groups.entry(group).or_insert(index)
    };
    for (index, turn) in turns.iter().enumerate().filter(|(_, turn)| turn.trace.context.thread.is_none()) {
        turn.exchanges.first().into_iter().for_each(|first| stitcher.survey(|| group_of(index), first));
    }
    let mut firsts = Vec::with_capacity(turns.len());
    for (index, turn) in turns.iter().enumerate() {
        let context = &turn.trace.context;
        let first = match (&context.thread, turn.exchanges.first().zip(turn.exchanges.last())) {
            (Some(thread), _) => *threads.entry((&turn.project, thread)).or_insert(index),
            (None, Some((first, last))) if !gathered.options.no_stitch => {
                stitcher.place(group_of(index), first, last, index)
            }
            (None, _) => index,
        };
        firsts.push(first);
    }
    firsts
}
