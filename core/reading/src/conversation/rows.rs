//! Traces that are only the rows with one trace id, as in Langfuse and OpenTelemetry.
//!
//! No row is the trace's own record. Any of them may name its thread or its user, and there may be one root, several
//! or none.

use std::sync::Arc;

use super::Score;
use super::exchange::Words;
use super::records::{Context, Name, Span, Trace};
use super::spans::{order, stand_in};
use crate::extract::Reason;

/// What such a row says of its trace.
pub struct Share {
    /// The row as a trace, if it is a root. The span's exchange stands for this one's.
    pub root: Option<Box<Trace>>,
    pub skip: Option<Reason>,
    pub tags: Vec<Name>,
    pub scores: Box<[Score]>,
}

/// The trace of spans that came without one. A lone root speaks for it; several are steps, and only their spans tell.
pub fn trace_of(words: &Words, id: &Name, spans: &[Span]) -> Option<Trace> {
    let blank = stand_in(id, spans)?;
    let roots = || spans.iter().filter_map(|span| Some((span, span.share.as_ref()?.root.as_deref()?)));
    let mut trace = match roots().min_by_key(|(span, _)| order(span)) {
        Some((span, root)) if roots().all(|(other, _)| other.id == span.id) => {
            let mut trace = Trace { exchange: span.exchange.clone(), ..root.clone() };
            trace.await_reply(words);
            trace
        }
        Some((_, root)) => Trace { exchange: blank.exchange, open: None, wants_spans: true, ..root.clone() },
        None => {
            let first = spans.iter().min_by_key(|span| order(span))?;
            Trace { skip: first.share.as_ref().and_then(|share| share.skip), ..blank }
        }
    };
    fill_in(&mut trace, spans);
    Some(trace)
}

/// Gives a trace the first thread and user that its rows state, unless it states its own.
pub fn fill_in(trace: &mut Trace, spans: &[Span]) {
    let first = |states: fn(&Context) -> bool| {
        let stating = spans.iter().filter(|span| states(&span.context) && !states(&trace.context));
        stating.min_by_key(|span| order(span)).map(|span| &*span.context)
    };
    let (threaded, personal) =
        (first(|context| context.states_thread), first(|context| context.states_person));
    if let Some(row) = threaded {
        let context = Arc::make_mut(&mut trace.context);
        (context.thread, context.likely_thread, context.states_thread) = (row.thread.clone(), None, true);
    }
    if let Some(row) = personal {
        let context = Arc::make_mut(&mut trace.context);
        (context.person, context.states_person) = (row.person.clone(), true);
    }
    for share in spans.iter().filter_map(|span| span.share.as_ref()) {
        trace.add_labels(&share.tags, &share.scores);
    }
}

impl Trace {
    /// Some frameworks give a root the tool call as its output, and only a later call the reply.
    pub(super) fn await_reply(&mut self, words: &Words) {
        if self.exchange.clues.calls_tool && self.exchange.replies.is_empty() {
            self.exchange.clues.answered = false;
        }
        self.wants_spans |= self.skip.is_none() && words.is_incomplete(&self.exchange);
    }
}
