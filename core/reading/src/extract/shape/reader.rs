//! Gathers and cleans the messages that the other modules find.

use std::hash::BuildHasher;

use memferry_base::time::Millis;
use memferry_json::Json;

use super::prose::is_blank;
use crate::extract::clean::{Dialect, is_side_job, spelled_history};
use crate::extract::{Clues, Options, Reason, Role, Tally, TextId, Texts, path, trim};

/// How far below `input` or `output` messages are looked for.
pub const MAX_DEPTH: usize = 6;

/// One message of a record, cleaned.
#[derive(Clone, Copy, Debug)]
pub struct Utterance {
    pub text: TextId,
    /// The message's own time.
    pub time: Option<Millis>,
    /// The [`path::address`] of where it was read.
    pub node: usize,
}

/// What has been found in one record so far.
pub struct Reader<'r> {
    pub texts: &'r mut Texts,
    pub options: &'r Options,
    pub dialect: Dialect,
    pub utterances: Vec<Utterance>,
    pub system: Vec<TextId>,
    pub removed: Tally,
    pub clues: Clues,
    /// The last message read was a tool's result.
    pub after_tool: bool,
    /// That result was a message of its own, and no part of a reply whose provider ran the tool.
    pub after_result: bool,
    /// The question was given apart from the history, and has been put after it.
    pub appended: bool,
    /// Whether to hash the system prompt, which tells spans with different jobs apart.
    pub hash_system: bool,
    /// The last text read had a tool call written into it.
    pub wrote_call: bool,
    /// How the reply begins, if the request said so.
    pub prefill: String,
    /// A message under the user's role had a name.
    pub saw_name: bool,
    /// The input's one question had no name, so a named message in the output is an agent's.
    pub person_is_unnamed: bool,
}

impl Reader<'_> {
    /// Returns whether there was any text, before cleaning.
    pub fn say(&mut self, role: Role, text: &str, node: &Json<'_>) -> bool {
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
            if removed.contains(Reason::ResentHistory) && self.utterances.is_empty() {
                for (role, text) in spelled_history(trim(text)) {
                    let id = self.texts.add(text, role, self.dialect, self.options).0;
                    self.utterances.extend(id.map(|text| Utterance {
                        text,
                        time: None,
                        node: path::address(node),
                    }));
                }
            }
            // These are counted when the conversation is merged, not each time that they are resent.
            (removed - Reason::Secret - Reason::Personal - Reason::ResentHistory)
                .iter()
                .for_each(|reason| self.removed.add(reason, 1));
            self.clues.cut_off |= removed.contains(Reason::CutOff);
            self.wrote_call = removed.contains(Reason::ToolTraffic);
            self.clues.calls_tool |= self.wrote_call;
            // The prompt goes on with the agent's steps so far.
            self.after_tool |= self.wrote_call && role == Role::User && self.dialect == Dialect::Plain;
        }
        self.utterances.extend(id.map(|text| Utterance { text, time: None, node: path::address(node) }));
        true
    }

    pub fn add_system_prompt(&mut self, label: &str, prompt: &str) {
        if is_blank(prompt) {
            return;
        }
        if self.hash_system {
            self.clues.system_hash =
                foldhash::fast::FixedState::default().hash_one(&prompt[..prompt.floor_char_boundary(64)]);
        }
        if !self.options.keeps(Reason::Housekeeping) {
            self.clues.housekeeping |= is_side_job(prompt, self.dialect == Dialect::Harness);
        }
        if self.options.keeps(Reason::SystemPrompt) {
            let text = format!("[{label}] {}", trim(prompt));
            self.system.extend(self.texts.add(&text, Role::User, Dialect::Verbatim, self.options).0);
        } else {
            self.removed.add(Reason::SystemPrompt, 1);
        }
    }

    /// Counts a piece that is not speech, or spells it out if the user asked to keep its kind.
    pub fn count_or_spell_out(&mut self, reason: Reason, node: &Json<'_>) -> Option<String> {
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
    pub fn set_aside(&mut self, reason: Reason, node: &Json<'_>) {
        if let Some(text) = self.count_or_spell_out(reason, node) {
            let (id, _) = self.texts.add(&text, Role::Assistant, Dialect::Verbatim, self.options);
            self.utterances.extend(id.map(|text| Utterance { text, time: None, node: path::address(node) }));
        }
    }

    pub fn ends_with_user(&self) -> bool {
        self.utterances.last().is_some_and(|utterance| self.texts.is_user(utterance.text))
    }
}
