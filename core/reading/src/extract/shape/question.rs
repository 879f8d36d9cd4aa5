//! Reads an input: a list of messages, a question, or a history and a question.

use memferry_json::Json;

use super::guess;
use super::message::{has_speech, is_list, last_unlabelled, pair, speaker, tuple};
use super::vocabulary::{
    self, BUILT_IN_QUESTION, HISTORIES, INPUTS, LABELS, MACHINERY, MESSAGE_LISTS, OUTPUTS, QUESTIONS,
    SYSTEM_PROMPTS, Speaker, Word,
};
use super::{MAX_DEPTH, Reader, is_identifier, is_prose, unfold};
use crate::conversation::Role;
use crate::extract::{Certainty, Reason};

#[derive(Clone, Copy)]
pub struct List<'j, 'a> {
    pub node: &'j Json<'a>,
    /// It holds the earlier turns only.
    pub history: bool,
    /// The object that it is a field of.
    holder: &'j Json<'a>,
}

impl Reader<'_> {
    pub fn input(&mut self, input: &Json<'_>) {
        if !unfold::with(input, &mut |input| self.unfolded_input(input)) {
            self.traits.cut_off = true;
            self.removed.add(Reason::CutOff, 1);
        }
    }

    fn unfolded_input(&mut self, input: &Json<'_>) {
        let list = find_list(input, input, false, 0);
        let holder = list.map_or(input, |list| list.holder);
        let mut question = None;
        let mut earlier = None;
        for (key, value) in
            holder.fields().filter(|(_, value)| list.is_none_or(|list| !std::ptr::eq(list.node, *value)))
        {
            let word = Word::of(key);
            if word.is_in(SYSTEM_PROMPTS) {
                self.system_prompt("system", value);
            } else if let Some(prompt) = value.get("system_instruction").or(value.get("systemInstruction")) {
                self.system_prompt("system", prompt);
            } else if word.is_in(HISTORIES) {
                earlier = Some(value);
            } else if value.as_str().is_some() && (word.is_in(QUESTIONS) || word.bytes() == b"query") {
                question = question.or(Some((value, word.is_in(QUESTIONS))));
            }
        }
        let Some(list) = list else {
            self.traits.listed = earlier.is_some_and(|history| matches!(history, Json::Array(_)));
            match find_question(input, 0) {
                Some((node, certainty)) => self.question(node, certainty),
                None => _ = guess::question(input).map(|node| self.question(node, Certainty::Guessed)),
            }
            return;
        };

        if let Some(history) =
            earlier.filter(|history| !list.history && history.items().first() != list.node.items().first())
        {
            self.list(history, true);
        }
        self.list(list.node, list.history);
        self.traits.question = Certainty::Sure;
        // With these, the provider keeps the history.
        self.traits.listed =
            holder.get("previous_response_id").or(holder.get("previousResponseId")).is_none();
        if self.after_tool && !list.history {
            return;
        }
        if list.history || !self.ends_with_user() {
            let beside = find_question(input, 0)
                .filter(|&(_, certainty)| list.history || certainty != Certainty::Guessed);
            if let Some(node) =
                beside.map(|(node, _)| node).or_else(|| guess::question(input).filter(|_| list.history))
            {
                self.append_question(node, list.history, true);
            }
        } else if let Some((node, surely_said)) = question {
            self.append_question(node, false, surely_said);
        }
    }

    /// Puts a question after its history, unless that already ends with it, bare or inside a template.
    fn append_question(&mut self, node: &Json<'_>, after_history: bool, even_if_different: bool) {
        let (before, ended_with_user) = (self.lines.len(), self.ends_with_user());
        self.question(node, Certainty::Sure);
        let Some(&question) = self.lines.get(before) else { return };
        let last = self.lines[..before].last().filter(|_| ended_with_user).map(|line| line.text);
        let in_template =
            |last| !after_history && self.texts[last].text.contains(&*self.texts[question.text].text);
        match last {
            Some(last) if last == question.text => self.lines.truncate(before),
            Some(last) if in_template(last) => _ = self.lines.remove(before - 1),
            _ if even_if_different => self.appended = true,
            _ => self.lines.truncate(before),
        }
    }

    fn question(&mut self, node: &Json<'_>, certainty: Certainty) {
        self.traits.question = certainty;
        if self.message(node) {
            self.traits.question = Certainty::Sure;
        } else if let Some((Speaker::User, content)) = tuple(node) {
            self.content(Role::User, content);
        } else if !self.scripted(node) {
            self.content(Role::User, node);
        }
    }
}

/// The list of messages under the likeliest name, or else the longest.
pub fn find_list<'j, 'a>(
    node: &'j Json<'a>,
    holder: &'j Json<'a>,
    history: bool,
    depth: usize,
) -> Option<List<'j, 'a>> {
    match node {
        _ if depth > MAX_DEPTH => None,
        Json::Array(items) => {
            // Positional arguments, such as a question and then its history, are not themselves the list.
            if is_list(node) || (history && items.first().is_some_and(|item| pair(item).is_some())) {
                return Some(List { node, history, holder });
            }
            let positional = items.iter().any(|item| item.as_str().is_some());
            items.iter().take(16).find_map(|item| find_list(item, holder, history || positional, depth + 1))
        }
        _ => {
            let inner = node.fields().filter(|(_, value)| matches!(value, Json::Array(_) | Json::Object(_)));
            let lists = inner.rev().filter_map(|(key, value)| {
                let word = Word::of(key);
                let (named, earlier) = (word.is_in(MESSAGE_LISTS), word.is_in(HISTORIES));
                if !named && word.is_in(MACHINERY) {
                    return None;
                }
                let list = find_list(value, node, history || earlier, depth + 1)?;
                // Tool definitions have the same `type` as tool messages.
                let expected = named || list.history || word.is_in(INPUTS) || word.is_in(OUTPUTS);
                if !expected && !has_speech(list.node) {
                    return None;
                }
                Some(((named, earlier, list.node.items().len()), list))
            });
            lists.max_by_key(|(order, _)| *order).map(|(_, list)| list)
        }
    }
}

pub fn find_question<'j, 'a>(node: &'j Json<'a>, depth: usize) -> Option<(&'j Json<'a>, Certainty)> {
    match node {
        _ if depth > MAX_DEPTH => None,
        Json::String(text) => (!text.trim_start().is_empty()).then_some((node, Certainty::Likely)),
        Json::Array(_) if is_list(node) => None,
        Json::Array(items) => {
            let named = items
                .iter()
                .take(16)
                .filter(|item| item.as_str().is_none())
                .find_map(|item| find_question(item, depth + 1));
            let words = || items.iter().find(|item| item.as_str().is_some_and(is_prose));
            let word = || items.iter().rfind(|item| item.as_str().is_some_and(|text| !is_identifier(text)));
            let likely = |item| (item, Certainty::Likely);
            let token =
                || items.last().filter(|last| last.as_str().is_some()).map(|item| (item, Certainty::Guessed));
            words().map(likely).or(named).or_else(|| word().map(likely)).or_else(token)
        }
        _ if speaker(node).is_some_and(|(speaker, _)| speaker == Speaker::User) => {
            Some((node, Certainty::Sure))
        }
        _ => {
            let mut best: Option<(usize, (&Json<'_>, Certainty))> = None;
            for (key, value) in node
                .fields()
                .filter(|(_, value)| matches!(value, Json::String(_) | Json::Array(_) | Json::Object(_)))
            {
                let word = Word::of(key);
                let rank = if key == BUILT_IN_QUESTION {
                    Some(0)
                } else {
                    vocabulary::rank_in(QUESTIONS, INPUTS, &word)
                };
                let order = rank.unwrap_or(usize::MAX);
                if best.is_some_and(|(best, _)| best <= order) {
                    continue;
                }
                let found = match (rank, value) {
                    _ if matches!(key, "messages" | "values") && last_unlabelled(value).is_some() => {
                        last_unlabelled(value).map(|last| (last, Certainty::Likely))
                    }
                    (Some(_), Json::Array(_))
                        if !matches!(word.bytes(), b"arguments" | b"args") && is_blocks(value) =>
                    {
                        Some((value, Certainty::Likely))
                    }
                    (Some(_), _) => find_question(value, depth + 1),
                    (None, Json::Object(_))
                        if ![MACHINERY, HISTORIES, SYSTEM_PROMPTS, LABELS]
                            .iter()
                            .any(|table| word.is_in(table)) =>
                    {
                        find_question(value, depth + 1)
                    }
                    (None, Json::String(_)) if word.has_any(&["question"]) => find_question(value, depth + 1),
                    (None, _) => None,
                };
                // `user` may as well hold a name, so any other words win.
                let name = word.bytes() == b"user" && !value.as_str().is_some_and(is_prose);
                let stands = || !name || guess::question(node).is_none_or(|other| std::ptr::eq(other, value));
                let Some((found, certainty)) = found.filter(|_| stands()) else { continue };
                let certainty = if name { Certainty::Guessed } else { certainty };
                best =
                    Some((order, (found, if order < QUESTIONS.len() { Certainty::Sure } else { certainty })));
            }
            best.map(|(_, found)| found)
        }
    }
}

/// Strings and blocks that make one message together.
fn is_blocks(node: &Json<'_>) -> bool {
    !is_list(node) && node.items().iter().any(|item| item.as_str().is_some() || item.get("text").is_some())
}
