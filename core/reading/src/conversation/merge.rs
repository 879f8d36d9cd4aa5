//! Merges the exchanges of one conversation by position: resent history arrives once, a real repeat twice.

use foldhash::HashMap;
use memferry_base::time::Millis;

use super::align::{Fit, Spoken, Tree};
use super::exchange::{Exchange, Origin, Words};
use super::history::Said;
use super::similar::similar;
use crate::extract::{Clues, TextId};

const REGENERATION_WINDOW: Millis = 10 * 60 * 1000;
/// A question that got no reply and comes again within this time is a retry. Any later, it was asked again.
pub const RETRY_WINDOW: Millis = 60 * 60 * 1000;

pub struct Merger<'c> {
    words: &'c Words,
    tree: Tree,
    thread: Thread,
    /// The exchange being added: its history, question and replies, and what each is matched by.
    said: Vec<Said>,
    keys: Vec<TextId>,
}

/// What is known of the conversation being merged.
#[derive(Default)]
struct Thread {
    /// The app sends no history, so every question is a new turn.
    new_turns_only: bool,
    /// The app has been seen to drop the oldest messages.
    slides: bool,
    last_question: Option<usize>,
    /// The last exchange, and whether it got no reply.
    previous: Option<(Clues, bool)>,
    replied_at: Millis,
    /// Replies as the history spells them, and as they were first seen.
    spellings: HashMap<TextId, TextId>,
}

impl<'c> Merger<'c> {
    pub fn new(words: &'c Words) -> Self {
        Self { words, tree: Tree::default(), thread: Thread::default(), said: Vec::new(), keys: Vec::new() }
    }

    /// Starts a conversation that will be given these exchanges.
    pub fn begin<'e>(&mut self, mut exchanges: impl Iterator<Item = &'e Exchange> + Clone) {
        let has_history = |exchange: &Exchange| {
            self.words.question(exchange).is_some_and(|(_, after)| exchange.asked.len() > after + 1)
        };
        let mut questions =
            exchanges.clone().filter_map(|exchange| self.words.question(exchange)).map(|(text, _)| text);
        let first = questions.next();
        let mut pairs = exchanges.clone().zip(exchanges.clone().skip(1));
        let new_turns_only = !exchanges.any(has_history)
            && (questions.any(|text| Some(text) != first)
                || pairs.any(|(earlier, later)| self.is_said_again(earlier, later)));
        self.tree.clear();
        self.thread = Thread { new_turns_only, ..Thread::default() };
    }

    /// A regeneration comes soon after the reply, and gives another one.
    fn is_said_again(&self, earlier: &Exchange, later: &Exchange) -> bool {
        let Some(reply) = self.words.reply_text(earlier) else { return false };
        let pause = later.asked_in.time - earlier.replied_in.time;
        pause > REGENERATION_WINDOW || pause > 0 && self.words.reply_text(later) == Some(reply)
    }

    pub fn spoken(&self) -> Vec<Spoken> {
        self.tree.spoken()
    }

    /// Returns how many of its messages were already known.
    pub fn add(&mut self, exchange: &Exchange, trace: u32, new_speaker: bool) -> usize {
        for &text in &exchange.system {
            if self.tree.latest(text).is_none() {
                self.tree.write_aside(spoken(Said { text, time: None }, exchange.asked_in, trace));
            }
        }
        let asked = self.load(exchange);
        let before = self.tree.nodes.len();
        let fit = match &self.keys[..asked] {
            [] => Fit { length: 0, node: self.tree.tip },
            [key] if self.words.texts.is_user(*key) => self.fit_lone_question(exchange, new_speaker),
            _ if self.is_asked_again_after_greeting(exchange, asked) => {
                self.tree.fit_from_start(&self.keys[..asked - 1])
            }
            _ => {
                let fit = self.fit_history(asked, exchange.asked_in, trace);
                self.fit_last_question(fit, asked)
            }
        };
        let origin = |at| if at < asked { exchange.asked_in } else { exchange.replied_in };
        let mut node = if fit.length == 0 { self.tree.tip } else { fit.node };
        for at in fit.length..self.keys.len() {
            let known =
                self.tree.child(node, self.keys[at]).filter(|_| at >= asked && asked > 0 && node.is_some());
            node = Some(known.unwrap_or_else(|| self.append(node, at, origin(at), trace)));
        }
        if exchange.clues.may_repeat && self.tree.nodes.len() == before && asked > 0 {
            for at in asked - 1..self.keys.len() {
                node = Some(self.append(node, at, origin(at), trace));
            }
        }

        let added = self.tree.nodes.len() - before;
        // A side request brings the history along, but does not move the conversation.
        if added > 0 || !exchange.clues.housekeeping {
            self.tree.tip = node;
            let clues = exchange.clues;
            let unanswered =
                clues.failed || (exchange.replies.is_empty() && !clues.has_output && !clues.answered);
            self.thread.previous = Some((clues, unanswered));
            self.thread.replied_at = exchange.replied_in.time;
        }
        (exchange.asked.len() + exchange.replies.len()).saturating_sub(added)
    }

    /// Returns how many of the messages come before the reply.
    fn load(&mut self, exchange: &Exchange) -> usize {
        self.said.clear();
        self.words.histories.read(exchange.asked, &mut self.said);
        if self.thread.previous.is_some_and(|(clues, _)| clues.has_output) && self.words.texts.any_unsure() {
            // The reply is known from its own trace, so a copy with part of a thought stuck to it adds nothing.
            self.said.retain(|said| {
                !self.words.texts[said.text].notes.unsure || self.tree.latest(said.text).is_some()
            });
        }
        let asked = self.said.len();
        self.words.histories.read(exchange.replies, &mut self.said);
        self.keys.clear();
        self.keys.extend(self.said.iter().map(|said| said.text));
        if !self.thread.spellings.is_empty() {
            self.keys.iter_mut().for_each(|key| *key = *self.thread.spellings.get(key).unwrap_or(key));
        }
        asked
    }

    fn append(&mut self, parent: Option<usize>, at: usize, origin: Origin, trace: u32) -> usize {
        let repeated = self.unanswered_opening(self.keys[at]).unwrap_or(0);
        let node = self.tree.append(
            parent,
            self.keys[at],
            Spoken { repeated, ..spoken(self.said[at], origin, trace) },
        );
        if at == 0 {
            self.tree.mark_as_start(node);
        }
        if self.words.texts.is_user(self.keys[at]) {
            self.thread.last_question = Some(node);
        }
        node
    }

    /// Where roles must alternate, a client joins a question that got no reply to the next one.
    fn unanswered_opening(&self, key: TextId) -> Option<u32> {
        let question = self.thread.last_question.filter(|&node| node + 1 == self.tree.nodes.len())?;
        let texts = &self.words.texts;
        let text = Some(&texts[key].text).filter(|_| texts.is_user(key))?;
        let rest = text.strip_prefix(&*texts[self.tree.nodes[question].key].text)?.strip_prefix('\n')?;
        u32::try_from(text.len() - rest.trim_start().len()).ok()
    }

    /// The same question again, with no history: a retry, a tool loop, a regeneration, or else a real repeat.
    fn fit_lone_question(&self, exchange: &Exchange, new_speaker: bool) -> Fit {
        let (key, clues) = (self.keys[0], exchange.clues);
        let node = self.thread.last_question.filter(|&node| self.tree.nodes[node].key == key && !new_speaker);
        let retry = self.thread.previous.is_some_and(|(_, unanswered)| unanswered)
            && exchange.asked_in.time - self.thread.replied_at <= RETRY_WINDOW;
        let regeneration = clues.listed && !self.thread.new_turns_only && self.tree.child(None, key) == node;
        if node.is_some() && (retry || clues.in_tool_loop || regeneration) {
            Fit { length: 1, node }
        } else if let Some(start) = self.tree.child(None, key).filter(|_| clues.in_tool_loop && !new_speaker)
        {
            // The tool was another agent, whose own calls came in between.
            Fit { length: 1, node: Some(start) }
        } else {
            Fit::default()
        }
    }

    /// An app that sends a fixed greeting and the new question has sent no history, so a known question is a new turn
    /// unless it is a retry or a regeneration.
    fn is_asked_again_after_greeting(&self, exchange: &Exchange, asked: usize) -> bool {
        let (keys, texts) = (&self.keys[..asked], &self.words.texts);
        if exchange.clues.in_tool_loop || keys.iter().position(|&key| texts.is_user(key)) != Some(asked - 1) {
            return false;
        }
        let fit = self.tree.fit_from_start(keys);
        let pause = exchange.asked_in.time - self.thread.replied_at;
        let same_reply =
            self.keys.get(asked).is_some_and(|&reply| self.tree.child(fit.node, reply).is_some());
        let was_answered = self.thread.previous.is_some_and(|(_, unanswered)| !unanswered);
        fit.length == asked
            && (fit.node != self.thread.last_question
                || was_answered && (pause > REGENERATION_WINDOW || pause > 0 && same_reply))
    }

    fn fit_history(&mut self, asked: usize, origin: Origin, trace: u32) -> Fit {
        let (keys, texts) = (&self.keys[..asked], &self.words.texts);
        let body = asked - usize::from(texts.is_user(keys[asked - 1]));
        let whole = self.tree.fit_from_start(keys);
        if whole.length >= body && whole.node == self.tree.tip {
            return whole;
        }
        // When the turns repeat, the same history again can also be a window that has moved on.
        let new_reply =
            self.keys.get(asked).is_none_or(|&reply| self.tree.child(whole.node, reply).is_none());
        if whole.length == asked
            && whole.node == self.thread.last_question
            && new_reply
            && !self.thread.slides
        {
            return whole;
        }
        let (at_tip, longest) = self.tree.fit_window(keys);
        if at_tip.length >= body {
            self.thread.slides |= at_tip.length > whole.length;
            return at_tip;
        }
        let exact = if longest.length > whole.length { longest } else { whole };
        if exact.length >= body || (exact.length > 0 && exact.node == self.tree.tip) {
            return exact;
        }
        let mut fit =
            self.tree.fit_loosely(keys, body, exact, self.thread.last_question, texts).unwrap_or(exact);
        self.fill_gaps(fit, origin, trace);
        if fit.length == 0 {
            // A window may begin with the last reply, reworded.
            fit.node = self.tree.tip.and_then(|tip| self.tree.nodes[tip].parent);
        }
        self.skip_reworded(fit, body, asked)
    }

    /// Recognises the last question when the history leaves out the replies before it, or has it twice
    /// because the first try failed.
    fn fit_last_question(&self, fit: Fit, asked: usize) -> Fit {
        let nodes = &self.tree.nodes;
        let same = |&node: &usize| {
            fit.length + 1 == asked && fit.length > 0 && nodes[node].key == self.keys[fit.length]
        };
        let Some(question) = self.thread.last_question.filter(same) else { return fit };
        if fit.node == Some(question) && self.thread.previous.is_some_and(|(clues, _)| clues.failed) {
            return Fit { length: asked, ..fit };
        }
        let mut earlier = std::iter::successors(nodes[question].parent, |&node| nodes[node].parent).take(16);
        let met = earlier.find(|&node| Some(node) == fit.node || self.words.texts.is_user(nodes[node].key));
        if met == fit.node { Fit { length: asked, node: Some(question) } } else { fit }
    }

    /// Inserts messages that the history has between two known neighbours, such as words before a tool call.
    fn fill_gaps(&mut self, fit: Fit, origin: Origin, trace: u32) {
        let (Some(mut next), mut end) = (fit.node, fit.length.saturating_sub(1)) else { return };
        loop {
            let start = self.keys[..end]
                .iter()
                .rposition(|&key| self.tree.latest(key).is_some())
                .map_or(0, |at| at + 1);
            let parent = self.tree.nodes[next].parent;
            if parent.map(|parent| self.tree.nodes[parent].key)
                != start.checked_sub(1).map(|at| self.keys[at])
            {
                return;
            }
            for at in start..end {
                // An app that logs all that it showed as one reply keeps the pieces apart in its history.
                let [whole, piece] =
                    [self.tree.nodes[next].key, self.keys[at]].map(|key| &self.words.texts[key]);
                if whole.role != piece.role || !whole.text.contains(&*piece.text) {
                    let spoken = Spoken { time: self.said[at].time, ..spoken(self.said[at], origin, trace) };
                    self.tree.insert_before(next, self.keys[at], spoken);
                }
            }
            let Some(parent) = parent else { return };
            (next, end) = (parent, start - 1);
        }
    }

    /// Passes over replies that stand where a known one does, and say the same in other words.
    fn skip_reworded(&mut self, mut fit: Fit, body: usize, asked: usize) -> Fit {
        let texts = &self.words.texts;
        let mut reworded = None;
        while fit.length < asked {
            let key = self.keys[fit.length];
            let alike = |&node: &usize| {
                let known = self.tree.nodes[node].key;
                fit.length < body
                    && !texts.is_user(key)
                    && !texts.is_user(known)
                    && similar(&texts[known].text, &texts[key].text)
            };
            // Skipping replies that the history left out, such as words before a tool call.
            let later = std::iter::successors(fit.node, |&node| self.tree.nodes[node].newest_child).skip(1);
            let mut replies = later.take(16).take_while(|&node| !texts.is_user(self.tree.nodes[node].key));
            let exact = fit.node.and_then(|node| self.tree.child(Some(node), key));
            let Some(node) = exact.or_else(|| replies.find(alike)).or(reworded.filter(alike)) else { break };
            if exact.is_none() && reworded != Some(node) && self.tree.latest(key).is_none() {
                self.thread.spellings.insert(key, self.tree.nodes[node].key);
            }
            reworded = exact.is_none().then_some(node);
            fit = Fit { length: fit.length + 1, node: Some(node) };
        }
        fit
    }
}

fn spoken(said: Said, origin: Origin, trace: u32) -> Spoken {
    Spoken { text: said.text, repeated: 0, time: said.time.or(Some(origin.time)), place: origin.place, trace }
}
