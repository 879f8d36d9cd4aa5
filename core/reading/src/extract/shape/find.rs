//! Searches a JSON tree for the list of messages, or for the question.

use memferry_json::Json;

use super::guess;
use super::message::{has_speech, is_list, last_unlabelled, pair, speaker};
use super::prose::{is_identifier, is_prose};
use super::reader::MAX_DEPTH;
use super::vocabulary::{
    self, BUILT_IN_QUESTION, HISTORIES, INPUTS, LABELS, MACHINERY, MESSAGE_LISTS, OUTPUTS, QUESTIONS,
    SYSTEM_PROMPTS, Speaker, Word,
};
use crate::extract::Certainty;

#[derive(Clone, Copy)]
pub struct List<'j, 'a> {
    pub node: &'j Json<'a>,
    /// It holds the earlier turns only.
    pub history: bool,
    /// The object that it is a field of.
    pub holder: &'j Json<'a>,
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
