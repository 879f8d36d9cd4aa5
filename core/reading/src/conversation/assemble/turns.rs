//! Completes each trace from its spans, and decides whether it is part of a conversation.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use memferry_base::time::Millis;

use crate::conversation::exchange::{Exchange, Words};
use crate::conversation::projects::Projects;
use crate::conversation::records::{Name, Span, Trace};
use crate::conversation::spans::Spans;
use crate::conversation::{Doubt, Preview, TraceNote};
use crate::extract::{Ending, Options, Person, Reason, task_hash};
use crate::formats::is_derived_id;

/// Where MemoryProxy files failed requests for its own developers.
const SERVICE_PROJECTS: [&str; 1] = ["context-proxy-badcases"];
/// How many traces with the same start a row is compared with.
const CANDIDATES: usize = 64;
/// How long after a task was handed on an agent may still be at work on it.
const LONGEST_TASK: Millis = 60 * 60 * 1000;

/// What a collector holds besides its traces and their words.
pub struct Gathered<'c> {
    pub namespace: &'c str,
    pub options: &'c Options,
    pub spans: &'c HashMap<Name, Vec<Span>>,
    pub projects: &'c Projects,
}

/// A trace that is part of a conversation.
pub struct Turn<'c> {
    pub trace: &'c Trace,
    /// Its index in [`Preview::traces`].
    pub note: u32,
    pub project: Name,
    pub person: Option<&'c Person<Name>>,
    /// The person's id was really sent with this call.
    pub person_is_sure: bool,
    /// At least one.
    pub exchanges: Cow<'c, [Exchange]>,
    /// What other traces suggest about it, and do not prove.
    pub doubt: Option<Doubt>,
}

/// Notes every trace, and returns those that are not skipped.
pub fn turns<'c>(
    gathered: &Gathered<'c>,
    words: &Words,
    traces: &[&'c Trace],
    preview: &mut Preview,
) -> Vec<Turn<'c>> {
    let Gathered { options, spans, projects, .. } = *gathered;
    let mut full_threads = HashSet::default();
    if traces.iter().any(|trace| trace.thread_row) {
        full_threads.extend(
            traces.iter().filter(|trace| !trace.thread_row).filter_map(|trace| trace.context.thread.as_ref()),
        );
    }
    let mut last_sticky: HashMap<Name, &Name> = HashMap::default();
    // The last trace to hand on each task.
    let mut handed_on: HashMap<u64, &Trace> = HashMap::default();
    let mut turns = Vec::with_capacity(traces.len());
    for &trace in traces {
        let project = projects.id_of(&trace.context, options);
        let spans = spans.get(&trace.id).filter(|_| trace.wants_spans).map(|spans| Spans::new(words, spans));
        let mut exchanges = Cow::Borrowed(std::slice::from_ref(&trace.exchange));
        if let Some(spans) = &spans {
            exchanges = spans.complete(trace).into();
        }
        let running = !trace.exchange.clues.housekeeping
            && match (trace.open, &spans) {
                (Some(Ending::StillRunning | Ending::UsuallyFailed), Some(spans)) => !spans.close(trace),
                (open, _) => open == Some(Ending::StillRunning),
            };
        let thread = trace.context.thread.as_ref();
        let service = projects.name_of(&project).is_some_and(|name| SERVICE_PROJECTS.contains(&name));
        let task = || words.question_text(&trace.exchange).and_then(task_hash);
        let is_subagents = !handed_on.is_empty()
            && task().and_then(|task| handed_on.get(&task)).is_some_and(|giver| {
                trace.start() - giver.start() <= LONGEST_TASK && giver.context.person == trace.context.person
            });
        // The person's own question may be handed on word for word.
        handed_on
            .extend(trace.handed_on.iter().filter(|&&hash| Some(hash) != task()).map(|&hash| (hash, trace)));
        let skipped = match () {
            () if trace.skip.is_some() => trace.skip,
            () if service && !options.keeps(Reason::Service) => Some(Reason::Service),
            () if trace.thread_row && thread.is_some_and(|thread| full_threads.contains(thread)) => {
                Some(Reason::ThreadSummary)
            }
            () if is_derived_id(&trace.id) && has_original(words, traces, trace) => Some(Reason::Duplicate),
            () if is_subagents && !options.keeps(Reason::ToolTraffic) => Some(Reason::ToolTraffic),
            () if running && !options.keeps(Reason::Unfinished) => Some(Reason::Unfinished),
            () if exchanges.iter().any(|exchange| words.is_conversation(exchange, thread.is_some())) => None,
            () if trace.exchange.clues.housekeeping => Some(Reason::Housekeeping),
            () if trace.exchange.clues.cut_off => Some(Reason::CutOff),
            () => Some(Reason::NoConversation),
        };

        // Some SDKs repeat the last user id on calls that send none, so such an id counts only when it changes.
        let person = trace.context.person.as_ref().or_else(|| spans.as_ref()?.person());
        let person_is_sure = person.is_some_and(|person| {
            !person.sticky || last_sticky.insert(project.clone(), &person.id) != Some(&person.id)
        });
        if skipped.is_none() {
            let note = preview.traces.len() as u32;
            turns.push(Turn {
                trace,
                note,
                project: project.clone(),
                person,
                person_is_sure,
                exchanges,
                doubt: None,
            });
        }
        preview.traces.push(TraceNote {
            id: trace.id.to_string(),
            project_id: project,
            place: trace.exchange.asked_in.place,
            start: trace.start(),
            is_session: false,
            conversation: None,
            skipped,
            removed: trace.removed.clone(),
        });
    }
    turns
}

/// Whether a row that was exported without its id is also here with it. `traces` are in the order of their starts.
fn has_original(words: &Words, traces: &[&Trace], row: &Trace) -> bool {
    let said = |trace: &Trace| (words.question_text(&trace.exchange), words.reply_text(&trace.exchange));
    let later = traces[traces.partition_point(|trace| trace.start() < row.start())..].iter();
    // Traces with no time all start at 0.
    let mut same_time =
        later.take(CANDIDATES).take_while(|trace| trace.start() == row.start() && row.start() > 0);
    same_time.any(|trace| {
        let threads = trace.context.thread.as_ref().zip(row.context.thread.as_ref());
        !is_derived_id(&trace.id)
            && said(trace) == said(row)
            && threads.is_none_or(|(one, other)| one == other)
    })
}
