//! Cuts a conversation into turns: a question, and the replies to it.

use std::ops::Range;

use memferry_base::time::Millis;

use crate::conversation::{Conversation, MAX_MESSAGE_UNITS, Message, Role};

pub struct Turn<'c> {
    /// Its positions in the conversation.
    pub at: Range<usize>,
    /// The pieces of one message; none if the assistant speaks first.
    pub question: &'c [Message],
    pub replies: &'c [Message],
    /// The traces that hold it as their own, with those that added no message, as in a tool loop.
    pub traces: Vec<u32>,
    /// It is known only because a later trace resent it.
    pub is_history: bool,
    /// In a ready transcript one id stands for all the turns, so its time tells them apart.
    pub time_in_transcript: Option<Millis>,
}

/// The position of each turn's first message.
pub fn turn_starts(messages: &[Message]) -> impl Iterator<Item = usize> {
    let is_piece = |before: &Message, message: &Message| {
        (before.role, before.trace) == (Role::User, message.trace)
            && before.content.len() >= MAX_MESSAGE_UNITS - 1
    };
    (0..messages.len()).filter(move |&at| {
        at == 0 || messages[at].role == Role::User && !is_piece(&messages[at - 1], &messages[at])
    })
}

pub fn turns(
    &Conversation { ref messages, ref trace_ids, is_transcript, .. }: &Conversation,
) -> Vec<Turn<'_>> {
    let mut is_silent = vec![true; trace_ids.len()];
    for message in messages {
        is_silent.get_mut(message.trace as usize).into_iter().for_each(|silent| *silent = false);
    }
    let silent_from =
        |first: u32| (first..).take_while(|&trace| is_silent.get(trace as usize) == Some(&true));
    let ends = turn_starts(messages).skip(1).chain([messages.len()]);
    let turn = |(start, end): (usize, usize)| {
        let said = &messages[start..end];
        let (question, replies) = said.split_at(said.iter().take_while(|it| it.role == Role::User).count());
        let is_history = !is_transcript && messages.get(end).is_some_and(|next| next.trace <= said[0].trace);
        let mut traces: Vec<u32> = said.iter().map(|message| message.trace).collect();
        traces.dedup();
        // A reply that only the next turn's history has is no reason to name that turn's trace.
        traces.retain(|&trace| {
            is_history || is_transcript || messages.get(end).is_none_or(|next| next.trace != trace)
        });
        traces.extend(
            traces
                .iter()
                .max()
                .filter(|_| !is_history)
                .map(|last| last + 1)
                .into_iter()
                .flat_map(silent_from),
        );
        traces.extend(silent_from(0).take_while(|_| start == 0));
        let time_in_transcript = is_transcript.then_some(said[0].timestamp);
        Turn { at: start..end, question, replies, traces, is_history, time_in_transcript }
    };
    turn_starts(messages).zip(ends).map(turn).collect()
}
