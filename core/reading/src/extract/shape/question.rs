//! Reads an input: a list of messages, a question, or a history and a question.

use memferry_json::Json;

use super::content::{read_content, read_system_prompt};
use super::find::{find_list, find_question};
use super::message::{read_list, read_message, tuple};
use super::script::read_script;
use super::vocabulary::{HISTORIES, QUESTIONS, SYSTEM_PROMPTS, Speaker, Word};
use super::{Reader, guess, unfold};
use crate::extract::{Certainty, Role};

pub fn read_input(reader: &mut Reader<'_>, input: &Json<'_>) {
    unfold::with(reader, input, read_unfolded);
}

fn read_unfolded(reader: &mut Reader<'_>, input: &Json<'_>) {
    let list = find_list(input, input, false, 0);
    let holder = list.map_or(input, |list| list.holder);
    let mut question = None;
    let mut earlier = None;
    for (key, value) in
        holder.fields().filter(|(_, value)| list.is_none_or(|list| !std::ptr::eq(list.node, *value)))
    {
        let word = Word::of(key);
        if word.is_in(SYSTEM_PROMPTS) {
            read_system_prompt(reader, "system", value);
        } else if let Some(prompt) = value.get("system_instruction").or(value.get("systemInstruction")) {
            read_system_prompt(reader, "system", prompt);
        } else if word.is_in(HISTORIES) {
            earlier = Some(value);
        } else if value.as_str().is_some() && (word.is_in(QUESTIONS) || word.bytes() == b"query") {
            question = question.or(Some((value, word.is_in(QUESTIONS))));
        }
    }
    let Some(list) = list else {
        reader.clues.listed = earlier.is_some_and(|history| matches!(history, Json::Array(_)));
        match find_question(input, 0) {
            Some((node, certainty)) => read_question(reader, node, certainty),
            None => _ = guess::question(input).map(|node| read_question(reader, node, Certainty::Guessed)),
        }
        return;
    };

    if let Some(history) =
        earlier.filter(|history| !list.history && history.items().first() != list.node.items().first())
    {
        read_list(reader, history, true);
    }
    read_list(reader, list.node, list.history);
    reader.clues.question = Certainty::Sure;
    // With these, the provider keeps the history.
    reader.clues.listed = holder.get("previous_response_id").or(holder.get("previousResponseId")).is_none();
    if reader.after_tool && !list.history {
        return;
    }
    if list.history || !reader.ends_with_user() {
        let beside =
            find_question(input, 0).filter(|&(_, certainty)| list.history || certainty != Certainty::Guessed);
        if let Some(node) =
            beside.map(|(node, _)| node).or_else(|| guess::question(input).filter(|_| list.history))
        {
            append_question(reader, node, list.history, true);
        }
    } else if let Some((node, surely_said)) = question {
        append_question(reader, node, false, surely_said);
    }
}

/// Puts a question after its history, unless that already ends with it, bare or inside a template.
fn append_question(reader: &mut Reader<'_>, node: &Json<'_>, after_history: bool, even_if_different: bool) {
    let (before, ended_with_user) = (reader.utterances.len(), reader.ends_with_user());
    read_question(reader, node, Certainty::Sure);
    let Some(&question) = reader.utterances.get(before) else { return };
    let last = reader.utterances[..before].last().filter(|_| ended_with_user).map(|utterance| utterance.text);
    let in_template =
        |last| !after_history && reader.texts[last].text.contains(&*reader.texts[question.text].text);
    match last {
        Some(last) if last == question.text => reader.utterances.truncate(before),
        Some(last) if in_template(last) => _ = reader.utterances.remove(before - 1),
        _ if even_if_different => reader.appended = true,
        _ => reader.utterances.truncate(before),
    }
}

fn read_question(reader: &mut Reader<'_>, node: &Json<'_>, certainty: Certainty) {
    reader.clues.question = certainty;
    if read_message(reader, node) {
        reader.clues.question = Certainty::Sure;
    } else if let Some((Speaker::User, content)) = tuple(node) {
        read_content(reader, Role::User, content);
    } else if !read_script(reader, node) {
        read_content(reader, Role::User, node);
    }
}
