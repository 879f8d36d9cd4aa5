//! One call: what was sent, and what came back.

use memferry_base::time::Millis;

use super::history::{Histories, History, Said};
use super::logs::Logs;
use crate::extract::{Certainty, Clues, Dialogue, TextId, Texts, is_prose};
use crate::formats::Place;

#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub place: Place,
    pub time: Millis,
}

#[derive(Clone, Debug, Default)]
pub struct Exchange {
    /// The history and the question.
    pub asked: History,
    pub replies: History,
    pub system: Vec<TextId>,
    pub clues: Clues,
    pub asked_in: Origin,
    pub replied_in: Origin,
}

/// The texts and lists of messages of all exchanges, which hold only their ids.
#[derive(Default)]
pub struct Words {
    pub texts: Texts,
    pub histories: Histories,
}

impl Words {
    pub fn store(&mut self, dialogue: &Dialogue, place: Place, start: Millis, end: Millis) -> Exchange {
        let said =
            dialogue.utterances.iter().map(|utterance| Said { text: utterance.text, time: utterance.time });
        let (asked, replies) = self.split(said, dialogue.utterances.len() - dialogue.asked);
        Exchange {
            asked,
            replies,
            system: dialogue.system.clone(),
            clues: dialogue.clues,
            asked_in: Origin { place, time: start },
            replied_in: Origin { place, time: end },
        }
    }

    /// Stores one list, so that the next call's history shares it, and returns its two parts.
    fn split(&mut self, said: impl Iterator<Item = Said>, replies: usize) -> (History, History) {
        let whole = self.histories.add(said);
        (self.histories.without_last(whole, replies), whole.tail(replies))
    }

    /// Takes in another's texts, and returns a function that rewrites an exchange's ids to match. Those of the
    /// logs are rewritten at once.
    pub fn absorb<'w>(&'w mut self, other: Self, logs: &mut Logs) -> impl FnMut(&mut Exchange) + use<'w> {
        let ids = self.texts.absorb(other.texts);
        logs.entries_mut().for_each(|entry| entry.text = entry.text.map(|text| ids[text.index()]));
        let mut said = Vec::new();
        move |exchange| {
            said.clear();
            other.histories.read(exchange.asked, &mut said);
            other.histories.read(exchange.replies, &mut said);
            let moved = said.iter().map(|said| Said { text: ids[said.text.index()], ..*said });
            (exchange.asked, exchange.replies) = self.split(moved, exchange.replies.len());
            exchange.system.iter_mut().for_each(|text| *text = ids[text.index()]);
        }
    }

    /// The last thing that the person said, and how many messages follow it.
    pub fn question(&self, exchange: &Exchange) -> Option<(TextId, usize)> {
        let mut backwards = self.histories.backwards(exchange.asked).map(|said| said.text).zip(0..);
        backwards.find(|&(text, _)| self.texts.is_user(text))
    }

    pub fn question_text(&self, exchange: &Exchange) -> Option<&str> {
        self.question(exchange).map(|(text, _)| &*self.texts[text].text)
    }

    pub fn reply_text(&self, exchange: &Exchange) -> Option<&str> {
        self.histories.backwards(exchange.replies).next().map(|said| &*self.texts[said.text].text)
    }

    /// Whether the record leaves open what was asked or what was answered.
    pub fn is_incomplete(&self, exchange: &Exchange) -> bool {
        let clues = exchange.clues;
        let no_question = self.question(exchange).is_none() && !clues.in_tool_loop;
        let no_reply = exchange.replies.is_empty() && !clues.answered && !clues.failed;
        let guessed = clues.question == Certainty::Guessed || clues.answer == Certainty::Guessed;
        !clues.housekeeping && (no_question || no_reply || guessed)
    }

    /// Tells talk from indexing, scoring and other jobs that also take text. A thread id makes talk likelier.
    pub fn is_conversation(&self, exchange: &Exchange, threaded: bool) -> bool {
        let Clues { question, answer, .. } = exchange.clues;
        let clues = exchange.clues;
        if question == Certainty::Sure && !exchange.asked.is_empty() {
            return true;
        }
        match (exchange.asked.is_empty(), self.reply_text(exchange)) {
            (true, None) => false,
            (true, Some(reply)) => {
                let expected = question == Certainty::Sure || clues.cut_off || (threaded && is_prose(reply));
                answer == Certainty::Sure || (answer == Certainty::Likely && expected)
            }
            (false, Some(reply)) => {
                let words = self.question_text(exchange).is_some_and(is_prose);
                let doubtful = (question == Certainty::Guessed && (answer == Certainty::Guessed || !words))
                    || (answer == Certainty::Guessed && !is_prose(reply));
                let asks = self.question_text(exchange).is_some_and(|text| text.contains(['?', '？']));
                threaded || asks || !(doubtful || clues.numeric)
            }
            (false, None) if question == Certainty::Guessed => {
                threaded && clues.failed && self.question_text(exchange).is_some_and(is_prose)
            }
            (false, None) => threaded || clues.failed || clues.answered || clues.cut_off || !clues.has_output,
        }
    }
}
