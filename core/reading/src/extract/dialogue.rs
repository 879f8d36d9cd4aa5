//! Joins a record's input and output into one run of messages.

use memferry_json::Json;

use super::shape::{self, Reader};
use super::{Certainty, Clues, Integration, Options, Reason, Role, Tally, TextId, Texts, Utterance, path};

/// What was said in one trace or span.
#[derive(Default)]
pub struct Dialogue {
    pub utterances: Vec<Utterance>,
    /// How many of the utterances came before the reply.
    pub asked: usize,
    /// System prompts, if they are kept.
    pub system: Vec<TextId>,
    pub clues: Clues,
    pub removed: Tally,
}

impl Dialogue {
    pub fn read(record: &Json<'_>, integration: &Integration, options: &Options, texts: &mut Texts) -> Self {
        let is_span = record.get("trace_id").is_some();
        let mut reader = Reader {
            texts,
            options,
            dialect: integration.dialect,
            utterances: Vec::new(),
            system: Vec::new(),
            removed: Tally::default(),
            clues: Clues::default(),
            after_tool: false,
            after_result: false,
            appended: false,
            hash_system: is_span,
            wrote_call: false,
            prefill: String::new(),
            saw_name: false,
            person_is_unnamed: false,
        };
        let read_pointed = |reader: &mut Reader<'_>, role, path: &Option<String>| {
            path.as_deref()
                .and_then(|path| path::read_at(record, path, |node| shape::read_pointed(reader, role, node)))
                .is_some()
        };
        let input = record.get("input").or_else(|| record.get("first_message"));
        let output = record.get("output").or_else(|| record.get("last_message"));

        if read_pointed(&mut reader, Role::User, &options.mapping.question) {
            reader.clues.question = Certainty::Sure;
        } else if let Some(events) = shape::events(record).filter(|events| !events.items().is_empty()) {
            shape::read_input(&mut reader, &events);
        } else if let Some(input) = input {
            shape::read_input(&mut reader, input);
            // An app's own function may have the same tag, and a list that already ends with the reply.
            if integration.prefills && path::follow(record, "metadata.created_from").is_some() {
                shape::take_prefill(&mut reader, input);
            }
        }
        reader.person_is_unnamed = !reader.saw_name && reader.utterances.len() == 1;
        let asked = reader.utterances.len();
        reader.clues.in_tool_loop = reader.after_tool;
        (reader.clues.answered, reader.clues.calls_tool) = (false, false);

        reader.clues.failed = (integration.failed)(record);
        if read_pointed(&mut reader, Role::Assistant, &options.mapping.answer) {
            reader.clues.answer = Certainty::Sure;
        } else if let Some(output) = output.filter(|_| !reader.clues.failed) {
            shape::read_output(&mut reader, output, input);
        }

        let Reader { utterances, system, removed, mut clues, appended, texts, .. } = reader;
        clues.failed |= record.get("error_info").is_some_and(|error| error.fields().next().is_some());
        clues.has_output = output.is_some_and(|output| !is_empty(output));
        clues.answered |= clues.calls_tool || clues.answer == Certainty::Sure;
        clues.listed = clues.listed
            && !integration.new_turn_only
            && record.get("metadata").is_none_or(|metadata| metadata.get("previous_response_id").is_none());
        let mut dialogue = Self { utterances, asked, system, clues, removed };
        if record.get("first_message").is_some() && !is_single_turn(record) {
            dialogue.drop_unrelated_reply(texts);
        }
        dialogue.note_unread(input, output, texts);
        dialogue.join(appended, texts);
        dialogue.drop_housekeeping(texts);
        dialogue
    }

    /// A field with a vague name, such as `text`, may have been taken in place of one that no table knows.
    fn note_unread(&mut self, input: Option<&Json<'_>>, output: Option<&Json<'_>>, texts: &Texts) {
        let is_unread = |side: Option<&Json<'_>>, echoed, certainty, own: &[Utterance]| {
            let text = |utterance: &Utterance| &*texts[utterance.text].text;
            side.filter(|_| certainty == Certainty::Likely).zip(own.last()).is_some_and(|(side, last)| {
                let read: Vec<_> = self.utterances.iter().rev().take(8).map(text).collect();
                shape::longest_unread(side, echoed, &read) > 2 * text(last).len()
            })
        };
        let (asked, replies) = self.utterances.split_at(self.asked);
        (self.clues.unread_input, self.clues.unread_output) = (
            is_unread(input, None, self.clues.question, asked),
            is_unread(output, input, self.clues.answer, replies),
        );
    }

    /// A row of the thread table has the first question and the last answer. They belong together only when
    /// the answer brings the whole history.
    fn drop_unrelated_reply(&mut self, texts: &Texts) {
        let (input, output) = self.utterances.split_at(self.asked);
        let questions = output.iter().filter(|utterance| texts.is_user(utterance.text)).count();
        if questions < 2
            || input.first().map(|utterance| utterance.text) != output.first().map(|utterance| utterance.text)
        {
            self.utterances.truncate(self.asked);
            self.removed.add(Reason::ThreadSummary, 1);
            self.clues.cut_off = true;
        }
    }

    /// Removes what the input and the output have in common.
    fn join(&mut self, appended: bool, texts: &Texts) {
        let last_question =
            |utterances: &[Utterance]| utterances.iter().rposition(|utterance| texts.is_user(utterance.text));
        let (input, output) = self.utterances.split_at(self.asked);
        let Some(question) = last_question(input) else {
            self.asked += last_question(output).map_or(0, |at| at + 1);
            return;
        };
        let same = |a: &[Utterance], b: &[Utterance]| {
            a.iter().map(|utterance| utterance.text).eq(b.iter().map(|utterance| utterance.text))
        };

        if let Some(last) = last_question(output) {
            // The output holds the input, perhaps with its quotes or spacing tidied.
            let letters =
                |utterance: &Utterance| texts[utterance.text].text.chars().filter(|c| c.is_alphanumeric());
            let tidied = || {
                letters(&output[last]).next().is_some()
                    && letters(&output[last]).eq(letters(&input[question]))
            };
            let echo = output.iter().rposition(|utterance| utterance.text == input[question].text);
            let echo = echo.or_else(|| tidied().then_some(last));
            let unwanted = match echo {
                Some(echo) if echo >= question => 0..self.asked,
                Some(echo) => question + 1..self.asked + echo + 1,
                // The prompt that a function built from its question.
                None if !self.clues.listed => self.asked..self.asked + last + 1,
                None => 0..0,
            };
            self.removed.add(Reason::ResentHistory, unwanted.len() as u64);
            self.utterances.drain(unwanted);
            self.asked = last_question(&self.utterances).map_or(0, |at| at + 1);
        } else if question + 1 < input.len() && !self.clues.in_tool_loop {
            // The input holds the output.
            let overlap = (1..=output.len().min(input.len() - question - 1))
                .rev()
                .find(|&length| same(&input[input.len() - length..], &output[..length]));
            // A list that is logged very late has the next turns in it too.
            let held = |utterance: &Utterance| {
                input[..question].iter().any(|earlier| earlier.text == utterance.text)
            };
            let overlap = overlap.or(matches!(output, [reply] if held(reply)).then_some(1));
            if overlap.is_some() || output.is_empty() {
                self.utterances.drain(self.asked..self.asked + overlap.unwrap_or(0));
                self.asked = question + 1;
                self.clues.answered = true;
            }
        } else if appended
            && let Some(earlier) = last_question(&input[..question])
            && !output.is_empty()
            && same(&input[earlier..question], &self.utterances[question..])
        {
            self.utterances.truncate(question);
            self.asked = earlier + 1;
            self.clues.may_repeat = true;
        }
    }

    fn drop_housekeeping(&mut self, texts: &Texts) {
        if self.clues.housekeeping {
            self.removed.add(Reason::Housekeeping, self.utterances.len() as u64);
            (self.utterances, self.asked, self.system) = Default::default();
            return;
        }
        let (mut in_housekeeping, mut at, asked) = (false, 0, self.asked);
        self.utterances.retain(|utterance| {
            in_housekeeping =
                utterance.text == TextId::HOUSEKEEPING || (in_housekeeping && !texts.is_user(utterance.text));
            if in_housekeeping {
                self.asked -= usize::from(at < asked);
                self.removed.add(Reason::Housekeeping, u64::from(utterance.text != TextId::HOUSEKEEPING));
            }
            at += 1;
            !in_housekeeping
        });
        self.clues.housekeeping = in_housekeeping;
    }
}

fn is_empty(node: &Json<'_>) -> bool {
    node.as_str() == Some("")
        || matches!(node, Json::Object(fields) if fields.iter().all(|(_, value)| value.is_null()))
}

fn is_single_turn(row: &Json<'_>) -> bool {
    match row.get("number_of_messages") {
        Some(Json::Number(count)) => count.as_u64().is_some_and(|count| count <= 2),
        count => count.and_then(Json::as_str) == Some("2"),
    }
}
