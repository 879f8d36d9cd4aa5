//! One call: what was sent, and what came back.

use memferry_base::time::Millis;

use super::history::{Histories, History, Said};
use crate::extract::{Certainty, TextId, Texts, Traits, Transcript, is_prose};
use crate::formats::Place;

#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub place: Place,
    pub time: Millis,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    /// The history and the question.
    pub asked: History,
    pub replies: History,
    pub system: Vec<TextId>,
    pub traits: Traits,
    pub asked_in: Origin,
    pub replied_in: Origin,
}

/// What the ids in exchanges stand for.
#[derive(Default)]
pub struct Words {
    pub texts: Texts,
    pub histories: Histories,
}

impl Words {
    pub fn store(&mut self, transcript: &Transcript, place: Place, start: Millis, end: Millis) -> Exchange {
        let said = transcript.lines.iter().map(|line| Said { text: line.text, time: line.time });
        let (asked, replies) = self.split(said, transcript.lines.len() - transcript.asked);
        Exchange {
            asked,
            replies,
            system: transcript.system.clone(),
            traits: transcript.traits,
            asked_in: Origin { place, time: start },
            replied_in: Origin { place, time: end },
        }
    }

    /// Stores one list, so that the next call's history shares it, and returns its two parts.
    fn split(&mut self, said: impl Iterator<Item = Said>, replies: usize) -> (History, History) {
        let whole = self.histories.add(said);
        (self.histories.without_last(whole, replies), whole.tail(replies))
    }

    /// Takes in another's words, and returns what moves an exchange over.
    pub fn absorb(&mut self, other: Self) -> impl FnMut(&mut Exchange) {
        let ids = self.texts.absorb(other.texts);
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
        let traits = exchange.traits;
        let no_question = self.question(exchange).is_none() && !traits.in_tool_loop;
        let no_reply = exchange.replies.is_empty() && !traits.answered && !traits.failed;
        let guessed = traits.question == Certainty::Guessed || traits.answer == Certainty::Guessed;
        !traits.chore && (no_question || no_reply || guessed)
    }

    /// Tells talk from indexing, scoring and other jobs that also take text. A thread id speaks for talk.
    pub fn is_conversation(&self, exchange: &Exchange, threaded: bool) -> bool {
        let Traits { question, answer, .. } = exchange.traits;
        let traits = exchange.traits;
        if question == Certainty::Sure && !exchange.asked.is_empty() {
            return true;
        }
        match (exchange.asked.is_empty(), self.reply_text(exchange)) {
            (true, None) => false,
            (true, Some(reply)) => {
                let expected = question == Certainty::Sure || traits.cut_off || (threaded && is_prose(reply));
                answer == Certainty::Sure || (answer == Certainty::Likely && expected)
            }
            (false, Some(reply)) => {
                let words = self.question_text(exchange).is_some_and(is_prose);
                let doubtful = (question == Certainty::Guessed && (answer == Certainty::Guessed || !words))
                    || (answer == Certainty::Guessed && !is_prose(reply));
                let asks = self.question_text(exchange).is_some_and(|text| text.contains(['?', '？']));
                threaded || asks || !(doubtful || traits.numeric)
            }
            (false, None) if question == Certainty::Guessed => {
                threaded && traits.failed && self.question_text(exchange).is_some_and(is_prose)
            }
            (false, None) => {
                threaded || traits.failed || traits.answered || traits.cut_off || !traits.has_output
            }
        }
    }
}
