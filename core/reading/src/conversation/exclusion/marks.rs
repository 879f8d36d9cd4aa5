//! Hashes by which a turn is known without its trace. Saved jobs and checkpoints hold them, so they must never change.

use std::fmt::Write;

use super::turns::Turn;
use crate::conversation::evidence::digest;
use crate::conversation::{Conversation, Message};

/// A shorter question, such as "yes", says too little without its reply.
const TELLING_BYTES: usize = 12;
const DIGITS: usize = 12;

impl Turn<'_> {
    fn asked(&self) -> Option<&str> {
        self.question.first().map(|message| &*message.content)
    }

    /// The marks under which an excluded turn may have left word that this copy of it is not wanted.
    pub fn marks_sought(&self) -> Vec<u64> {
        let Some(asked) = self.asked() else { return self.replies.iter().map(of_reply).collect() };
        let pairs = self.replies.iter().map(|reply| of_pair(asked, &reply.content));
        [of_question(asked), of_pair(asked, "")]
            .into_iter()
            .take(1 + usize::from(self.replies.is_empty()))
            .chain(pairs)
            .collect()
    }

    /// The marks by which to know copies of these replies. Someone who picks a turn by hand means its question with any
    /// reply; a rule may meet a test's question, which real people ask too. A greeting leaves none, since all share it.
    pub fn marks_left(&self, replies: &[&Message], is_by_hand: bool) -> Vec<u64> {
        let Some(asked) = self.asked() else { return Vec::new() };
        let mut marks = match replies {
            _ if is_by_hand && asked.len() >= TELLING_BYTES => vec![of_question(asked)],
            [] => vec![of_pair(asked, "")],
            _ => replies.iter().map(|reply| of_pair(asked, &reply.content)).collect(),
        };
        // A window of history may begin with a reply.
        marks.extend(replies.iter().copied().map(of_reply));
        marks
    }

    /// The marks that tell it from the other turns of its trace.
    pub fn names(&self) -> Vec<u64> {
        self.names_around(self.marks_sought())
    }

    /// The surest first.
    fn names_around(&self, of_words: Vec<u64>) -> Vec<u64> {
        let Some(asked) = self.asked() else { return vec![digest(&["opening"])] };
        let Some(time) = self.time_in_transcript.map(|time| time.to_string()) else { return of_words };
        [vec![digest(&["time", &time, asked])], of_words, vec![digest(&["time", &time])]].concat()
    }

    /// What follows a trace's id in an entry of [`Exclusions::turns`](super::Exclusions::turns).
    pub fn suffix(&self) -> String {
        let marks = self.marks_left(&Vec::from_iter(self.replies.last()), true);
        let mut suffix = String::new();
        for mark in self.names_around(marks) {
            write!(suffix, "#{mark:0DIGITS$x}").expect("a string takes any text");
        }
        suffix
    }
}

/// The trace's id in an entry, and the marks after it.
pub fn read_entry(entry: &str) -> (&str, Vec<u64>) {
    let (mut id, mut marks) = (entry.trim(), Vec::new());
    while let Some((rest, digits)) = id.rsplit_once('#').filter(|(_, digits)| digits.len() == DIGITS)
        && let Ok(mark) = u64::from_str_radix(digits, 16)
    {
        marks.insert(0, mark);
        id = rest;
    }
    (id, marks)
}

/// 0 unless the conversation is one known person's.
pub fn speaker(conversation: &Conversation) -> u64 {
    if let [person] = &conversation.people[..] { digest(&["person", person]) } else { 0 }
}

fn of_question(asked: &str) -> u64 {
    digest(&["question", asked])
}

fn of_pair(asked: &str, reply: &str) -> u64 {
    digest(&["turn", asked, reply])
}

fn of_reply(reply: &Message) -> u64 {
    digest(&["reply", &reply.content])
}
