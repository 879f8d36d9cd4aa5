//! Joins a record's input and output into one run of messages.

use memferry_base::time::Millis;
use memferry_json::Json;

use super::shape::{self, Reader};
use super::{Integration, Options, Reason, Tally, TextId, Texts, path};
use crate::conversation::Role;

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub text: TextId,
    /// The message's own time.
    pub time: Option<Millis>,
    /// The [`path::address`] of where it was read.
    pub node: usize,
}

/// How sure it is that a field holds speech.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certainty {
    /// Words under a name that says nothing.
    Guessed,
    /// Under a name such as `input` or `result`.
    #[default]
    Likely,
    /// A message with a role, a model's response, or under a name such as `question`.
    Sure,
}

/// What merging needs to know about a call, besides its messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub question: Certainty,
    pub answer: Certainty,
    /// The input has a place for history, so the same input again is the same turn again.
    pub listed: bool,
    /// The input ends with a tool's result.
    pub in_tool_loop: bool,
    /// The history ends with this very question and reply: a real repeat, or a list that was logged late.
    pub may_repeat: bool,
    pub has_output: bool,
    /// The reply is a bare number, such as a count or a score.
    pub numeric: bool,
    /// The model responded, if only with a tool call or a silence.
    pub answered: bool,
    pub calls_tool: bool,
    pub failed: bool,
    /// Its last request was the client's own.
    pub chore: bool,
    pub cut_off: bool,
    /// A hash of how the system prompt begins.
    pub job: u64,
}

#[derive(Default)]
pub struct Transcript {
    pub lines: Vec<Line>,
    /// How many of the lines came before the reply.
    pub asked: usize,
    /// System prompts, if they are kept.
    pub system: Vec<TextId>,
    pub traits: Traits,
    pub removed: Tally,
}

impl Transcript {
    pub fn read(record: &Json<'_>, integration: &Integration, options: &Options, texts: &mut Texts) -> Self {
        let is_span = record.get("trace_id").is_some();
        let mut reader = Reader {
            texts,
            options,
            dialect: integration.dialect,
            lines: Vec::new(),
            system: Vec::new(),
            removed: Tally::default(),
            traits: Traits::default(),
            after_tool: false,
            appended: false,
            hash_system: is_span,
            wrote_call: false,
            prefill: String::new(),
            saw_name: false,
            person_is_unnamed: false,
        };
        let pointed = |path: &Option<String>| path::follow(record, path.as_deref()?);
        let input = record.get("input").or_else(|| record.get("first_message"));
        let output = record.get("output").or_else(|| record.get("last_message"));

        if let Some(node) = pointed(&options.mapping.question) {
            reader.pointed(Role::User, node);
            reader.traits.question = Certainty::Sure;
        } else if let Some(events) = shape::events(record).filter(|events| !events.items().is_empty()) {
            reader.input(&events);
        } else if let Some(input) = input {
            reader.input(input);
            // An app's own function may have the same tag, and a list that already ends with the reply.
            if integration.prefills && path::follow(record, "metadata.created_from").is_some() {
                reader.take_prefill(input);
            }
        }
        reader.person_is_unnamed = !reader.saw_name && reader.lines.len() == 1;
        let asked = reader.lines.len();
        reader.traits.in_tool_loop = reader.after_tool;
        (reader.traits.answered, reader.traits.calls_tool) = (false, false);

        reader.traits.failed = (integration.failed)(record);
        if let Some(node) = pointed(&options.mapping.answer) {
            reader.pointed(Role::Assistant, node);
            reader.traits.answer = Certainty::Sure;
        } else if let Some(output) = output.filter(|_| !reader.traits.failed) {
            reader.output(output, input);
        }

        let Reader { lines, system, removed, mut traits, appended, texts, .. } = reader;
        traits.failed |= record.get("error_info").is_some_and(|error| error.fields().next().is_some());
        traits.has_output = output.is_some_and(|output| !is_empty(output));
        traits.answered |= traits.calls_tool || traits.answer == Certainty::Sure;
        traits.listed = traits.listed
            && !integration.new_turn_only
            && record.get("metadata").is_none_or(|metadata| metadata.get("previous_response_id").is_none());
        let mut transcript = Self { lines, asked, system, traits, removed };
        if record.get("first_message").is_some() && !is_single_turn(record) {
            transcript.drop_unrelated_reply(texts);
        }
        transcript.join(appended, texts);
        transcript.drop_chores(texts);
        transcript
    }

    /// A row of the thread table has the first question and the last answer. They belong together only when
    /// the answer brings the whole history.
    fn drop_unrelated_reply(&mut self, texts: &Texts) {
        let (input, output) = self.lines.split_at(self.asked);
        let questions = output.iter().filter(|line| texts.is_user(line.text)).count();
        if questions < 2 || input.first().map(|line| line.text) != output.first().map(|line| line.text) {
            self.lines.truncate(self.asked);
            self.removed.add(Reason::ThreadSummary, 1);
            self.traits.cut_off = true;
        }
    }

    /// Removes what the input and the output have in common.
    fn join(&mut self, appended: bool, texts: &Texts) {
        let last_question = |lines: &[Line]| lines.iter().rposition(|line| texts.is_user(line.text));
        let (input, output) = self.lines.split_at(self.asked);
        let Some(question) = last_question(input) else {
            self.asked += last_question(output).map_or(0, |at| at + 1);
            return;
        };
        let same = |a: &[Line], b: &[Line]| a.iter().map(|line| line.text).eq(b.iter().map(|line| line.text));

        if let Some(last) = last_question(output) {
            // The output holds the input, perhaps with its quotes or spacing tidied.
            let letters = |line: &Line| texts[line.text].text.chars().filter(|c| c.is_alphanumeric());
            let tidied = || {
                letters(&output[last]).next().is_some()
                    && letters(&output[last]).eq(letters(&input[question]))
            };
            let echo = output.iter().rposition(|line| line.text == input[question].text);
            let echo = echo.or_else(|| tidied().then_some(last));
            let unwanted = match echo {
                Some(echo) if echo >= question => 0..self.asked,
                Some(echo) => question + 1..self.asked + echo + 1,
                // The prompt that a function built from its question.
                None if !self.traits.listed => self.asked..self.asked + last + 1,
                None => 0..0,
            };
            self.removed.add(Reason::ResentHistory, unwanted.len() as u64);
            self.lines.drain(unwanted);
            self.asked = last_question(&self.lines).map_or(0, |at| at + 1);
        } else if question + 1 < input.len() && !self.traits.in_tool_loop {
            // The input holds the output.
            let overlap = (1..=output.len().min(input.len() - question - 1))
                .rev()
                .find(|&length| same(&input[input.len() - length..], &output[..length]));
            // A list that is logged very late has the next turns in it too.
            let held = |line: &Line| input[..question].iter().any(|earlier| earlier.text == line.text);
            let overlap = overlap.or(matches!(output, [reply] if held(reply)).then_some(1));
            if overlap.is_some() || output.is_empty() {
                self.lines.drain(self.asked..self.asked + overlap.unwrap_or(0));
                self.asked = question + 1;
                self.traits.answered = true;
            }
        } else if appended
            && let Some(earlier) = last_question(&input[..question])
            && !output.is_empty()
            && same(&input[earlier..question], &self.lines[question..])
        {
            self.lines.truncate(question);
            self.asked = earlier + 1;
            self.traits.may_repeat = true;
        }
    }

    fn drop_chores(&mut self, texts: &Texts) {
        if self.traits.chore {
            self.removed.add(Reason::Housekeeping, self.lines.len() as u64);
            (self.lines, self.asked, self.system) = Default::default();
            return;
        }
        let (mut in_chore, mut at, asked) = (false, 0, self.asked);
        self.lines.retain(|line| {
            in_chore = line.text == TextId::CHORE || (in_chore && !texts.is_user(line.text));
            if in_chore {
                self.asked -= usize::from(at < asked);
                self.removed.add(Reason::Housekeeping, u64::from(line.text != TextId::CHORE));
            }
            at += 1;
            !in_chore
        });
        self.traits.chore = in_chore;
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
