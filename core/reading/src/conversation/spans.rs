//! Fills in from its spans what a trace does not say.

use foldhash::{HashMap, HashSet};

use super::exchange::{Exchange, Origin, Words};
use super::records::{Name, Span, SpanKind, Trace};
use super::similar::similar;
use crate::extract::{Certainty, Clues, Person, is_prose};

/// Deeper spans are left out, which also ends a loop of parents.
const MAX_DEPTH: usize = 64;

/// An empty trace for spans that came without theirs.
pub fn stand_in(trace_id: &Name, spans: &[Span]) -> Option<Trace> {
    let first = spans.iter().min_by_key(|span| order(span))?;
    let ended = spans.iter().map(|span| span.exchange.replied_in.time).max()?;
    let asked_in = first.exchange.asked_in;
    Some(Trace {
        id: trace_id.clone(),
        context: first.context.clone(),
        exchange: Exchange {
            asked_in,
            replied_in: Origin { time: ended, ..asked_in },
            ..Exchange::default()
        },
        nanos: first.nanos,
        wants_spans: true,
        ..Trace::default()
    })
}

pub fn order(span: &Span) -> impl Ord {
    let Exchange { asked_in: Origin { time, place }, .. } = span.exchange;
    (time, span.nanos, &span.id, !span.ended, place)
}

/// Whether a call quotes a reply and gives a verdict on it, such as a score.
fn grades(words: &Words, call: &Exchange, reply: &str) -> bool {
    let is_verdict = |text: &str| !is_prose(text) && !text.ends_with('.');
    is_prose(reply)
        && reply.ends_with(['.', '!', '。', '！'])
        && words.reply_text(call).is_some_and(is_verdict)
        && words.question_text(call).is_some_and(|question| question.contains(reply))
}

/// The spans of one trace that may hold its conversation, oldest first.
pub struct Spans<'w, 'c> {
    words: &'w Words,
    /// Each with its depth.
    spans: Vec<(&'c Span, usize)>,
    all_ended: bool,
}

impl<'w, 'c> Spans<'w, 'c> {
    pub fn new(words: &'w Words, all: &'c [Span]) -> Self {
        let mut all: Vec<&Span> = all.iter().collect();
        all.sort_by_key(|span| order(span));
        all.dedup_by(|a, b| a.id == b.id && !a.id.is_empty());
        let by_id: HashMap<&str, &Span> = all.iter().map(|span| (&*span.id, *span)).collect();
        let depth = |span: &'c Span| {
            let line = std::iter::successors(Some(span), |span| by_id.get(span.parent.as_deref()?).copied());
            let depth = line
                .take(MAX_DEPTH)
                .try_fold(0, |depth, span| (span.kind != SpanKind::Helper).then_some(depth + 1))?;
            (depth < MAX_DEPTH).then_some(depth)
        };
        let mut spans: Vec<_> = all.iter().filter_map(|&span| Some((span, depth(span)?))).collect();
        // A call around other calls may show their tool call as its own output, and would seem to be the last.
        let callers = spans.iter().filter(|(span, _)| span.kind == SpanKind::Model && span.share.is_some());
        let callers: HashSet<&str> = callers.filter_map(|(span, _)| span.parent.as_deref()).collect();
        spans.retain(|(span, _)| {
            let Exchange { clues, replies, .. } = &span.exchange;
            !(span.kind == SpanKind::Model
                && clues.calls_tool
                && replies.is_empty()
                && callers.contains(&*span.id))
        });
        let mut reply = None;
        spans.retain(|(span, _)| {
            let is_call = span.kind == SpanKind::Model;
            let graded = is_call && reply.is_some_and(|reply| grades(words, &span.exchange, reply));
            if is_call && !graded {
                reply = words.reply_text(&span.exchange);
            }
            !graded
        });
        Self { words, spans, all_ended: all.iter().all(|span| span.ended) }
    }

    pub fn person(&self) -> Option<&'c Person<Name>> {
        let people = self.spans.iter().filter_map(|(span, _)| span.context.person.as_ref());
        people.min_by_key(|person| person.sticky)
    }

    fn calls(&self) -> impl DoubleEndedIterator<Item = &'c Exchange> {
        let models = self
            .spans
            .iter()
            .filter(|(span, _)| span.kind == SpanKind::Model)
            .map(|(span, _)| &span.exchange);
        models.filter(|call| {
            !call.clues.housekeeping
                && (!call.asked.is_empty() || !call.replies.is_empty() || call.clues.failed)
        })
    }

    /// The call that ended last; of two that nest, the outer.
    fn last_call(&self) -> Option<&'c Exchange> {
        self.calls().max_by_key(|call| call.replied_in.time)
    }

    /// Whether they show that a trace which was never closed is over.
    pub fn close(&self, trace: &Trace) -> bool {
        let Some(last) = self.last_call().filter(|_| self.all_ended) else { return false };
        let question = self.words.question_text(&trace.exchange);
        let on_topic = question.is_none() || question == self.words.question_text(last);
        last.clues.failed || (on_topic && !last.clues.calls_tool && !last.replies.is_empty())
    }

    /// The trace's exchanges, oldest first.
    pub fn complete(&self, trace: &Trace) -> Vec<Exchange> {
        let root = &trace.exchange;
        if trace.several_turns
            && let Some(turns) = self.separate_turns()
        {
            return turns;
        }
        if !self.words.is_incomplete(root) {
            return vec![root.clone()];
        }
        let quoted = |question: &str| {
            self.calls().any(|call| {
                self.words
                    .question_text(call)
                    .is_some_and(|text| text == question || (is_prose(question) && text.contains(question)))
            })
        };
        let trusted = |question: &&str| {
            root.clues.question != Certainty::Guessed || self.last_call().is_none() || quoted(question)
        };
        if self.words.question_text(root).filter(trusted).is_some() {
            return vec![self.with_reply(root)];
        }

        let mut found = self.turn_spans().unwrap_or_else(|| self.main_calls());
        let Some(last) = found.last_mut() else {
            // The list held nothing that a person wrote, such as only a summary, but was still replied to.
            return vec![if root.clues.listed { self.with_reply(root) } else { root.clone() }];
        };
        let shown = self.words.reply_text(root).filter(|&reply| {
            root.clues.answer == Certainty::Sure
                || self.words.reply_text(last).is_none_or(|text| similar(text, reply))
        });
        if shown.is_some() && !last.clues.failed {
            (last.replies, last.replied_in) = (root.replies, root.replied_in);
        }
        if trace.open.is_none() {
            last.replied_in.time = root.replied_in.time;
        }
        found[0].asked_in.time = root.asked_in.time;
        found
    }

    fn with_reply(&self, asked: &Exchange) -> Exchange {
        let mut exchange = asked.clone();
        let same_question =
            |other: &&Exchange| self.words.question_text(other) == self.words.question_text(asked);
        let others = self.spans.iter().filter(|(span, _)| span.kind != SpanKind::Lookup);
        let others = others.map(|(span, _)| &span.exchange).filter(|other| !other.replies.is_empty());
        let source = self
            .last_call()
            .or_else(|| others.filter(same_question).max_by_key(|other| other.replied_in.time));
        let Some(source) = source.filter(|_| !asked.clues.failed) else { return exchange };
        if let Some(own) = self.words.reply_text(asked) {
            let confirmed =
                self.words.reply_text(source).is_none_or(|text| is_prose(own) && text.contains(own));
            if asked.clues.answer != Certainty::Guessed || confirmed {
                return exchange;
            }
        }
        exchange.replies = source.replies;
        exchange.replied_in =
            Origin { time: source.replied_in.time.max(asked.replied_in.time), ..source.replied_in };
        let Clues { answer, answered, calls_tool, failed, has_output, unread_output, .. } = source.clues;
        exchange.clues = Clues {
            answer,
            answered,
            calls_tool,
            failed,
            has_output,
            unread_output,
            numeric: false,
            ..asked.clues
        };
        exchange
    }

    /// The outermost spans that take a question and give a reply, such as an agent's or a chat function's.
    fn turn_spans(&self) -> Option<Vec<Exchange>> {
        let last_call = self.last_call();
        let asks = self.spans.iter().filter(|(span, _)| {
            let exchange = &span.exchange;
            span.kind == SpanKind::Other
                && exchange.clues.question != Certainty::Guessed
                && self.words.question(exchange).is_some()
        });
        // A retriever takes the question too, but is over before the model's last call.
        let encloses = |span: &Span| {
            last_call.is_none_or(|call| {
                span.exchange.asked_in.time <= call.asked_in.time
                    && span.exchange.replied_in.time >= call.replied_in.time
            })
        };
        let &(outer, depth) =
            asks.clone().rev().filter(|(span, _)| encloses(span)).min_by_key(|(_, depth)| *depth)?;
        let siblings = asks.filter(|(span, level)| *level == depth && span.name == outer.name);
        let mut turns: Vec<Exchange> = siblings.map(|(span, _)| span.exchange.clone()).collect();
        let last = turns.last_mut()?;
        if self.words.is_incomplete(last) {
            *last = self.with_reply(last);
        }
        // The model was sent the earlier turns, which tie this trace to the one before it.
        if let [only] = turns.as_mut_slice()
            && only.asked.len() == 1
            && let Some(call) =
                self.calls().find(|call| self.words.question_text(call) == self.words.question_text(only))
            && let Some((_, after)) = self.words.question(call)
        {
            only.asked = self.words.histories.without_last(call.asked, after);
            only.asked_in.place = call.asked_in.place;
        }
        Some(turns)
    }

    /// The model calls that have the same job as the last one: not those that rewrite, route or grade.
    fn main_calls(&self) -> Vec<Exchange> {
        let Some(last) =
            self.calls().filter(|call| !call.asked.is_empty()).max_by_key(|call| call.replied_in.time)
        else {
            return Vec::new();
        };
        // Without a system prompt to go by, only the last call is known to be for the person.
        let same_job = |call: &&Exchange| {
            std::ptr::eq(*call, last)
                || (last.clues.system_hash != 0 && call.clues.system_hash == last.clues.system_hash)
        };
        let mut calls: Vec<Exchange> = self.calls().filter(same_job).cloned().collect();
        // A prompt stuffed with documents quotes a question that an earlier step was given bare.
        if let [call] = calls.as_mut_slice()
            && let Some(prompt) = self.words.question_text(call)
            && let Some(bare) = self.spans.iter().map(|(span, _)| &span.exchange).find(|other| {
                let quoted = |text: &str| text.len() * 2 < prompt.len() && prompt.contains(text);
                other.asked.len() == 1
                    && other.clues.question != Certainty::Guessed
                    && self.words.question_text(other).is_some_and(quoted)
            })
        {
            (call.asked, call.asked_in) = (bare.asked, bare.asked_in);
        }
        calls
    }

    /// All model calls, if the person spoke more than once.
    fn separate_turns(&self) -> Option<Vec<Exchange>> {
        let mut calls: Vec<Exchange> = Vec::new();
        let mut turns = 0;
        for call in self.calls() {
            let question = self.words.question_text(call);
            let previous = calls.last();
            // One agent's reply, handed to the next as its question, makes a pipeline and not a chat.
            let handed_on = previous.and_then(|previous| self.words.reply_text(previous)).zip(question);
            if handed_on.is_some_and(|(reply, question)| question.contains(reply)) {
                return None;
            }
            let continues = call.clues.in_tool_loop
                || question.is_none()
                || previous.is_some_and(|previous| {
                    previous.asked.len() == call.asked.len() && self.words.question_text(previous) == question
                });
            turns += usize::from(!continues);
            calls.push(call.clone());
        }
        (turns > 1).then_some(calls)
    }
}
