//! From reduced traces to the preview: completes each one, groups them, and merges each group.

mod shares;
mod turns;
mod write;

use foldhash::HashMap;
use turns::{Turn, turns};

use super::merge::Merger;
use super::records::Trace;
use super::stitch::Stitcher;
use super::{Conversation, Preview};

pub use turns::Gathered;

pub fn assemble<'c>(gathered: &Gathered<'c>, mut traces: Vec<&'c Trace>) -> Preview {
    // Backfilled traces can share a start time, and then the shorter history came first.
    let order = |trace: &'c Trace| (trace.nanos, trace.exchange.asked.len(), &trace.id);
    let mut timed: Vec<_> = traces.iter().map(|&trace| (trace.start(), trace)).collect();
    timed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| order(a.1).cmp(&order(b.1))));
    traces = timed.into_iter().map(|(_, trace)| trace).collect();
    if gathered.options.max_traces > 0 {
        traces.truncate(usize::try_from(gathered.options.max_traces).unwrap_or(usize::MAX));
    }
    let mut preview = Preview { traces: Vec::with_capacity(traces.len()), ..Preview::default() };
    let turns = turns(gathered, &traces, &mut preview);

    let grouped = group(gathered, &turns);
    let groups: Vec<_> = grouped.chunk_by(|a, b| a.0 == b.0).collect();
    preview.conversations.resize_with(groups.len(), Conversation::default);
    let removed = shares::in_shares(&groups, &mut preview.conversations, |groups, conversations| {
        let (mut merger, mut members, mut removed) = (Merger::new(gathered.words), Vec::new(), Vec::new());
        for (group, conversation) in groups.iter().zip(conversations) {
            members.clear();
            members.extend(group.iter().map(|&(_, turn)| &turns[turn]));
            *conversation = write::conversation(&members, &mut merger, gathered, &mut removed);
        }
        removed
    });
    for &write::Removed { note, reason, count } in removed.iter().flatten() {
        preview.traces[note as usize].removed.add(reason, count.into());
    }
    for (index, group) in (0..).zip(groups) {
        for &(_, turn) in group {
            preview.traces[turns[turn].note as usize].conversation = Some(index);
        }
    }
    preview
}

/// For each turn, the first turn of its conversation and itself, sorted.
fn group(gathered: &Gathered<'_>, turns: &[Turn<'_>]) -> Vec<(usize, usize)> {
    let mut threads: HashMap<(&str, &str), usize> = HashMap::default();
    let mut groups: HashMap<(&str, Option<&str>, Option<&str>), usize> = HashMap::default();
    let loose = turns.iter().filter(|turn| turn.trace.context.thread.is_none());
    let mut stitcher = Stitcher::new(gathered.words, loose.filter_map(|turn| turn.exchanges.first()));
    let mut group_of = |index: usize| {
        let Turn { project, person, trace, .. } = &turns[index];
        let group = (&**project, person.map(|person| &*person.id), trace.context.pool.as_deref());
        *groups.entry(group).or_insert(index)
    };
    for (index, turn) in turns.iter().enumerate().filter(|(_, turn)| turn.trace.context.thread.is_none()) {
        turn.exchanges.first().into_iter().for_each(|first| stitcher.survey(|| group_of(index), first));
    }
    let mut grouped = Vec::with_capacity(turns.len());
    for (index, turn) in turns.iter().enumerate() {
        let context = &turn.trace.context;
        let first = match (&context.thread, turn.exchanges.first().zip(turn.exchanges.last())) {
            (Some(thread), _) => *threads.entry((&turn.project, thread)).or_insert(index),
            (None, Some((first, last))) if !gathered.options.no_stitch => {
                stitcher.place(group_of(index), first, last, index)
            }
            (None, _) => index,
        };
        grouped.push((first, index));
    }
    grouped.sort();
    grouped
}
