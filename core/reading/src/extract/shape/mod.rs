//! Finds the messages in an input or an output, whatever wrote it.

mod answer;
mod content;
mod guess;
mod message;
mod question;
mod repr;
mod script;
mod stream;
mod unfold;
pub(super) mod vocabulary;

use std::hash::BuildHasher;

use memferry_json::Json;

use super::clean::{Dialect, is_side_job};
use super::{Line, Options, Reason, Tally, TextId, Texts, Traits, path};
use crate::conversation::Role;

pub(super) use unfold::events;

/// How far below `input` or `output` messages are looked for.
const MAX_DEPTH: usize = 6;

/// Gathers the cleaned lines of one record.
pub(super) struct Reader<'r> {
    pub texts: &'r mut Texts,
    pub options: &'r Options,
    pub dialect: Dialect,
    pub lines: Vec<Line>,
    pub system: Vec<TextId>,
    pub removed: Tally,
    pub traits: Traits,
    /// The last message read was a tool's result.
    pub after_tool: bool,
    /// The question was given apart from the history, and has been put after it.
    pub appended: bool,
    /// Tells calls with different jobs apart. Only spans need it.
    pub hash_system: bool,
    /// The last text read had a tool call written into it.
    pub wrote_call: bool,
    /// How the reply begins, if the request said so.
    pub prefill: String,
    /// A message under the user's role had a name.
    pub saw_name: bool,
    /// The input has been read, and asks under no name.
    pub person_is_unnamed: bool,
}

impl Reader<'_> {
    /// Returns whether there was any text, before cleaning.
    fn say(&mut self, role: Role, text: &str, node: &Json<'_>) -> bool {
        if is_blank(text) {
            return false;
        }
        if !self.prefill.is_empty() && role == Role::Assistant {
            let whole = std::mem::take(&mut self.prefill) + text;
            return self.say(role, &whole, node);
        }
        // An agent that calls tools in plain text gets their results under the user's role.
        if std::mem::take(&mut self.wrote_call) && role == Role::User && text.starts_with("Observation: ") {
            self.set_aside(Reason::ToolTraffic, node);
            self.after_tool = true;
            return true;
        }
        let (id, removed) = self.texts.add(text, role, self.dialect, self.options);
        if !removed.is_empty() {
            // Credentials are counted where they are written, not each time that they are resent.
            removed
                .iter()
                .filter(|&reason| reason != Reason::Secret)
                .for_each(|reason| self.removed.add(reason, 1));
            self.traits.cut_off |= removed.contains(Reason::CutOff);
            self.wrote_call = removed.contains(Reason::ToolTraffic);
            self.traits.calls_tool |= self.wrote_call;
        }
        self.lines.extend(id.map(|text| Line { text, time: None, node: path::address(node) }));
        true
    }

    fn instruct(&mut self, label: &str, prompt: &str) {
        if is_blank(prompt) {
            return;
        }
        if self.hash_system {
            self.traits.job =
                foldhash::fast::FixedState::default().hash_one(&prompt[..prompt.floor_char_boundary(64)]);
        }
        if !self.options.keeps(Reason::Housekeeping) {
            self.traits.chore |= is_side_job(prompt, self.dialect == Dialect::Harness);
        }
        if self.options.keeps(Reason::SystemPrompt) {
            let text = format!("[{label}] {}", super::trim(prompt));
            self.system.extend(self.texts.add(&text, Role::User, Dialect::Verbatim, self.options).0);
        } else {
            self.removed.add(Reason::SystemPrompt, 1);
        }
    }

    /// Counts a piece that is not speech, or spells it out if the user asked to keep its kind.
    fn aside(&mut self, reason: Reason, node: &Json<'_>) -> Option<String> {
        if !self.options.keeps(reason) || reason == Reason::Attachment {
            self.removed.add(reason, 1);
            return None;
        }
        let label = if reason == Reason::Reasoning { "reasoning" } else { "tool" };
        let text =
            node.as_str().or_else(|| ["thinking", "text", "content"].iter().find_map(|key| node.text(key)));
        let text = text.map(str::to_owned).or_else(|| serde_json::to_string(node).ok())?;
        Some(format!("[{label}] {text}"))
    }

    /// The same for a whole message, which is never the person's.
    fn set_aside(&mut self, reason: Reason, node: &Json<'_>) {
        if let Some(text) = self.aside(reason, node) {
            let (id, _) = self.texts.add(&text, Role::Assistant, Dialect::Verbatim, self.options);
            self.lines.extend(id.map(|text| Line { text, time: None, node: path::address(node) }));
        }
    }

    fn ends_with_user(&self) -> bool {
        self.lines.last().is_some_and(|line| self.texts.is_user(line.text))
    }

    /// Reads the field that the user pointed at.
    pub fn pointed(&mut self, role: Role, node: &Json<'_>) {
        match node {
            _ if message::is_list(node) => self.list(node, false),
            Json::Number(number) => _ = self.say(role, &number.to_string(), node),
            _ if self.content(role, node) => {}
            _ if role == Role::User => self.input(node),
            _ => self.output(node, None),
        }
    }
}

/// The first byte nearly always tells: no space starts with one of these.
fn is_blank(text: &str) -> bool {
    !matches!(text.as_bytes(), [b'!'..=b'~' | 0xe4.., ..]) && text.trim_start().is_empty()
}

/// Words, rather than an id, a date or a path.
pub(crate) fn is_prose(text: &str) -> bool {
    let text = text.trim();
    text.chars().any(char::is_alphabetic)
        && (text.contains(' ') || text.ends_with(['?', '!']) || !text.is_ascii())
        && !text.starts_with(['{', '<'])
}

/// One token with a digit or separator in it, such as `user_7` or a UUID.
fn is_identifier(text: &str) -> bool {
    !is_prose(text) && text.contains(|c: char| c.is_ascii_digit() || "_-/:@".contains(c))
}
