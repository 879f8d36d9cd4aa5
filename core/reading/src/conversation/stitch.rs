//! Joins traces with no thread id into conversations, where one's history continues another's.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use memferry_base::time::Millis;

use super::align::DISTINCTIVE_BYTES;
use super::exchange::{Exchange, Words};
use super::history::Said;
use super::similar::similar;
use crate::extract::TextId;

/// The same first question after longer than this is someone else's, not a retry.
const RETRY_WINDOW: Millis = 10 * 60 * 1000;
/// How many traces with the same last message are compared. A canned reply can end thousands.
const CANDIDATES: usize = 8;

/// Where an earlier trace left its conversation.
struct End<'e> {
    exchange: &'e Exchange,
    conversation: usize,
    /// A later trace has gone on from here. Chats that begin alike each have an end of their own.
    continued: bool,
    /// The previous end with the same whole text, the same last message, and the same history and question.
    same_text: Option<usize>,
    same_last: Option<usize>,
    same_asked: Option<usize>,
}

/// What all the traces show of an exchange that opens a chat.
#[derive(Default)]
struct Opening {
    /// Those in which it took place.
    traces: usize,
    second_questions: HashSet<TextId>,
}

impl Opening {
    /// A second question may have been edited once.
    fn is_common(&self) -> bool {
        self.traces > 1 || self.second_questions.len() > 2
    }
}

/// Traces are stitched only within a group: one project, end user and pool.
pub struct Stitcher<'e> {
    words: &'e Words,
    /// Whether any trace has a history. If none has, only a question with no reply can be continued.
    any_history: bool,
    ends: Vec<End<'e>>,
    /// The newest end with this whole text, and the newest that may not have been continued.
    by_text: HashMap<u64, (usize, Option<usize>)>,
    by_last: HashMap<(usize, TextId), usize>,
    by_asked: HashMap<u64, usize>,
    /// By the hash of a first question and its reply.
    openings: HashMap<u64, Opening>,
    said: Vec<Said>,
    /// For each message in `said`, a hash of the group and of the messages up to it.
    hashes: Vec<u64>,
}

impl<'e> Stitcher<'e> {
    pub fn new(words: &'e Words, mut exchanges: impl Iterator<Item = &'e Exchange>) -> Self {
        let any_history = exchanges.any(|exchange| exchange.asked.len() > 1);
        let (by_text, by_last, by_asked) = Default::default();
        Self {
            words,
            any_history,
            ends: Vec::new(),
            by_text,
            by_last,
            by_asked,
            openings: HashMap::default(),
            said: Vec::new(),
            hashes: Vec::new(),
        }
    }

    /// Takes every trace's first exchange before any is placed, so that a greeting is known from its first use.
    pub fn survey(&mut self, group: impl FnOnce() -> usize, exchange: &Exchange) {
        if !self.any_history || !matches!(exchange.asked.len(), 1 | 3) {
            return;
        }
        self.load(group(), exchange);
        let Some(opening) = self.hashes.get(1).map(|hash| self.openings.entry(*hash).or_default()) else {
            return;
        };
        match exchange.asked.len() {
            1 => opening.traces += 1,
            _ => drop(opening.second_questions.insert(self.said[2].text)),
        }
    }

    /// The conversation of a trace with these exchanges, which is `fresh` if it continues none. Traces must
    /// come oldest first.
    pub fn place(&mut self, group: usize, first: &'e Exchange, last: &'e Exchange, fresh: usize) -> usize {
        let may_be_continued = self.any_history || last.replies.is_empty();
        if self.ends.is_empty() && !may_be_continued {
            return fresh;
        }
        self.load(group, first);
        if let Some(opening) =
            (first.asked.len() > 3).then(|| self.openings.get_mut(&self.hashes[1])).flatten()
        {
            opening.second_questions.insert(self.said[2].text);
        }
        let continued = (0..first.asked.len()).rev().find_map(|at| {
            self.after_whole(first, at)
                .or_else(|| self.after_window(group, at))
                .or_else(|| self.after_reworded(at))
                .or_else(|| self.after_omitted(first, at))
                .filter(|&end| !self.is_anothers_greeting(end, first, at))
        });
        let conversation = continued.map_or(fresh, |end| {
            self.ends[end].continued = true;
            self.ends[end].conversation
        });

        if !may_be_continued {
            return conversation;
        }
        if !std::ptr::eq(first, last) {
            self.load(group, last);
        }
        if let (Some(&whole), Some(final_message)) = (self.hashes.last(), self.said.last()) {
            let end = self.ends.len();
            let same_text = self.by_text.insert(whole, (end, Some(end))).and_then(|(_, open)| open);
            let same_last = self.by_last.insert((group, final_message.text), end);
            let asked = last.asked.len().checked_sub(1).filter(|_| !last.replies.is_empty());
            let same_asked = asked.and_then(|at| self.by_asked.insert(self.hashes[at], end));
            self.ends.push(End {
                exchange: last,
                conversation,
                continued: false,
                same_text,
                same_last,
                same_asked,
            });
        }
        conversation
    }

    /// An exchange that opens several chats ties a trace only to one that awaits its second turn, and only if the
    /// trace is that turn. Any other began in an earlier file. So did one that is past a second turn which is not the
    /// chat's own.
    fn is_anothers_greeting(&self, end: usize, exchange: &Exchange, at: usize) -> bool {
        let (is_continued, is_further_on) = (self.ends[end].continued, exchange.asked.len() > at + 2);
        let opening = (at == 1).then(|| self.openings.get(&self.hashes[at])).flatten();
        opening.is_some_and(|opening| match opening.is_common() {
            true => is_continued || is_further_on,
            false => is_continued && is_further_on,
        })
    }

    fn load(&mut self, group: usize, exchange: &Exchange) {
        self.said.clear();
        self.words.histories.read(exchange.asked, &mut self.said);
        self.words.histories.read(exchange.replies, &mut self.said);
        self.hashes.clear();
        self.hashes.extend(self.said.iter().scan(group as u64, |hash, said| {
            *hash = FixedState::default().hash_one((*hash, said.text));
            Some(*hash)
        }));
    }

    /// The history up to `at` is all that an earlier trace held.
    fn after_whole(&mut self, exchange: &Exchange, at: usize) -> Option<usize> {
        let (newest, open) = self.by_text.get_mut(&self.hashes[at])?;
        while let Some(end) = open.filter(|&end| self.ends[end].continued) {
            *open = self.ends[end].same_text;
        }
        if !self.said[..=at].iter().all(|said| self.words.texts.is_user(said.text)) {
            // With every such end continued, this is an edit or a regeneration.
            return Some(open.unwrap_or(*newest));
        }
        // Anyone may open with the same words, so these tie two traces only if the first awaits its reply.
        let earlier = self.ends[(*open)?].exchange;
        let retry = !earlier.clues.answered && exchange.asked_in.time - earlier.asked_in.time <= RETRY_WINDOW;
        open.filter(|_| retry || exchange.clues.in_tool_loop || at + 1 < exchange.asked.len())
    }

    /// The history up to `at` is how an earlier trace ended.
    fn after_window(&self, group: usize, at: usize) -> Option<usize> {
        let text = self.said[at].text;
        // A trace ends with a question when it failed.
        let is_reply = !self.words.texts.is_user(text);
        let after_reply = || at > 0 && !self.words.texts.is_user(self.said[at - 1].text);
        let newest = *self.by_last.get(&(group, text)).filter(|_| is_reply || after_reply())?;
        let unique = is_reply && self.ends[newest].same_last.is_none();
        let is_distinctive = self.words.texts[text].text.len() >= DISTINCTIVE_BYTES;
        if unique && (at == 0 || is_distinctive && self.answers_the_same(self.ends[newest].exchange, at)) {
            // A greeting that opens many chats is continued only once.
            return Some(newest).filter(|_| at > 0 || !self.ends[newest].continued);
        }
        let candidates =
            std::iter::successors(Some(newest), |&end| self.ends[end].same_last).take(CANDIDATES);
        let overlapping = candidates.filter(|&end| {
            let (exchange, histories) = (self.ends[end].exchange, &self.words.histories);
            let mut earlier =
                histories.backwards(exchange.replies).chain(histories.backwards(exchange.asked));
            let mut agreed = 0;
            let whole = earlier.all(|known| {
                let same = agreed <= at && self.said[at - agreed].text == known.text;
                agreed += usize::from(same);
                // A history may leave out what was said before a tool call.
                same || (agreed <= at
                    && !self.words.texts.is_user(known.text)
                    && self.words.texts.is_user(self.said[at - agreed].text))
            });
            // The history may open with a summary. Where more of it differs, "yes" and "ok" prove nothing.
            let bytes = self.said[(at + 1 - agreed).min(at)..at]
                .iter()
                .map(|said| self.words.texts[said.text].text.len());
            let is_telling = unique && (agreed == at || bytes.sum::<usize>() >= DISTINCTIVE_BYTES);
            // One short exchange after others of this history is a stock one, which anyone may have had.
            let whole = whole && (agreed > 2 || at < 3 || !is_reply);
            agreed >= 2 && (is_reply || !self.ends[end].continued) && (whole || agreed > at || is_telling)
        });
        overlapping.min_by_key(|&end| self.ends[end].continued)
    }

    /// Whether the reply at `at` is to the earlier trace's question, or to a summary of it. A stock reply, such as a
    /// refusal, is given to many.
    fn answers_the_same(&self, earlier: &Exchange, at: usize) -> bool {
        let texts = &self.words.texts;
        let question = self.said[..at].iter().rev().take(16).find(|said| texts.is_user(said.text));
        let Some((ours, theirs)) =
            question.map(|said| &*texts[said.text].text).zip(self.words.question_text(earlier))
        else {
            return true;
        };
        // The same words deep in a longer history are someone else's, if the earlier trace had no history.
        let is_deeper =
            earlier.clues.listed && earlier.asked.len() == 1 && at >= 3 && theirs.len() < DISTINCTIVE_BYTES;
        !is_deeper && (ours.contains(theirs) || theirs.contains(ours) || similar(ours, theirs))
    }

    /// The history up to `at` is an earlier trace's, whose reply it leaves out, as when another agent gave it.
    fn after_omitted(&self, exchange: &Exchange, at: usize) -> Option<usize> {
        let pair = self.said[..exchange.asked.len()].get(at..at + 2)?;
        let omitted = pair.iter().all(|said| self.words.texts.is_user(said.text));
        self.by_asked
            .get(omitted.then_some(&self.hashes[at])?)
            .copied()
            .filter(|&end| !self.ends[end].continued)
    }

    /// The history up to `at` is an earlier trace's, with its reply reworded.
    fn after_reworded(&self, at: usize) -> Option<usize> {
        let reply = Some(self.said[at].text).filter(|&text| !self.words.texts.is_user(text))?;
        let question =
            self.said[..at].iter().rev().take(16).position(|said| self.words.texts.is_user(said.text))?;
        let newest =
            [at - 1, at - 1 - question].iter().find_map(|&asked| self.by_asked.get(&self.hashes[asked]));
        let candidates =
            std::iter::successors(newest.copied(), |&end| self.ends[end].same_asked).take(CANDIDATES);
        let alike = |text: &str| similar(text, &self.words.texts[reply].text);
        candidates
            .filter(|&end| self.words.reply_text(self.ends[end].exchange).is_some_and(alike))
            .min_by_key(|&end| self.ends[end].continued)
    }
}
