//! Reads an output: a model's response, a function's result, or a whole state.

use memferry_json::Json;

use super::content::read_content;
use super::find::find_list;
use super::guess::{self, is_echo, may_be_speech};
use super::message::{is_list, last_unlabelled, pair, read_list, read_message, speaker};
use super::reader::{MAX_DEPTH, Reader};
use super::vocabulary::{
    self, ALTERNATIVES, ANSWERS, HISTORIES, LABELS, MACHINERY, OUTPUTS, RECEIPTS, RESPONSES, Speaker, Word,
};
use super::{is_prose, pieces, repr, stream, unfold};
use crate::extract::{Certainty, Reason, Role, path};

pub fn read_output(reader: &mut Reader<'_>, output: &Json<'_>, input: Option<&Json<'_>>) {
    unfold::with(reader, output, |reader, output| {
        reader.clues.failed |= is_failure(output);
        if is_failure(output) || read_answer(reader, output, input, 0) {
            return;
        }
        if let Some(list) = find_list(output, output, false, 0) {
            read_list(reader, list.node, list.history);
        } else if let Some(node) = guess::answer(output, input) {
            read_content(reader, Role::Assistant, node);
            reader.clues.answer = Certainty::Guessed;
        } else if let Some((text, node)) =
            output.fields().find_map(|(_, node)| Some((pieces::one_text(&strings(node)?)?, node)))
        {
            reader.say(Role::Assistant, &text, node);
        } else if let Some(calls) = output.get("toolCalls").or(output.get("tool_calls")) {
            reader.clues.calls_tool |= !calls.items().is_empty();
        }
    });
}

/// Returns whether this is the reply, even one with no words in it.
fn read_answer(reader: &mut Reader<'_>, node: &Json<'_>, input: Option<&Json<'_>>, depth: usize) -> bool {
    match node {
        _ if depth > MAX_DEPTH => false,
        Json::String(text) if repr::is_opaque(text) => false,
        Json::String(text) if depth <= 1 => {
            if let Some(joined) = stream::joined(text) {
                reader.say(Role::Assistant, &joined, node)
            } else if let Some(object) = repr::parse(text).filter(|object| is_response(text, object)) {
                read_answer(reader, &object, None, depth + 1) || read_last_field(reader, &object)
            } else if let Some(reply) = text.strip_prefix("assistant: ") {
                // How LlamaIndex prints a response.
                reader.say(Role::Assistant, reply, node)
            } else {
                read_content(reader, Role::Assistant, node)
            }
        }
        Json::String(_) => read_content(reader, Role::Assistant, node),
        Json::Number(_) => {
            reader.clues.numeric = true;
            read_content(reader, Role::Assistant, node)
        }
        Json::Array(items) => read_array(reader, node, items, input, depth),
        Json::Object(_) => read_object(reader, node, input, depth),
        _ => false,
    }
}

/// An object of a class is one, but a plain dict may be what the person asked for.
fn is_response(text: &str, object: &Json<'_>) -> bool {
    let first = object.items().first().unwrap_or(object);
    let has_class = first.get("type").is_some() && !text.trim_start_matches('[').starts_with('{');
    has_class || ["role", "choices", "candidates"].iter().any(|key| first.get(key).is_some())
}

fn read_last_field(reader: &mut Reader<'_>, fields: &Json<'_>) -> bool {
    let last = fields.fields().rfind(|(key, value)| {
        may_be_speech(key) && (value.as_str().is_some() || matches!(value, Json::Number(_)))
    });
    last.is_some_and(|(_, value)| read_content(reader, Role::Assistant, value))
}

fn read_array(
    reader: &mut Reader<'_>,
    node: &Json<'_>,
    items: &[Json<'_>],
    input: Option<&Json<'_>>,
    depth: usize,
) -> bool {
    // A stream of events may end with the whole response, which also has its tool calls.
    if let [_, .., last] = items
        && let Some(response) =
            last.get("response").filter(|response| response.get("output").is_some_and(is_list))
    {
        return read_answer(reader, response, None, depth + 1);
    }
    if items.len() > 1
        && let Some(text) =
            stream::of_chunks(items).filter(|text| !text.is_empty() || !items.iter().any(stream::starts_call))
    {
        reader.clues.answer = Certainty::Sure;
        return reader.say(Role::Assistant, &text, node);
    }
    if items.len() > 1 && items.iter().any(stream::starts_call) {
        reader.set_aside(Reason::ToolTraffic, node);
        reader.clues.calls_tool = true;
        return true;
    }
    if is_list(node) {
        read_list(reader, node, false);
        reader.clues.answer = Certainty::Sure;
        return true;
    }
    if let Some(strings) = strings(node) {
        // What a search returns is a list of sentences too.
        let is_search = input.is_some_and(|input| input.get("query").or(input.get("q")).is_some());
        let is_asked = !is_search && reader.clues.question != Certainty::Guessed && reader.ends_with_user();
        if let Some(text) =
            pieces::one_text(&strings).or_else(|| pieces::sentences(&strings).filter(|_| is_asked))
        {
            return reader.say(Role::Assistant, &text, node);
        }
    }
    match items {
        [first, ..]
            if first.get("type").or(first.get("block_type")).is_some() && first.get("score").is_none() =>
        {
            read_content(reader, Role::Assistant, node) || read_answer(reader, first, input, depth + 1)
        }
        // Many strings are search results or a batch, where words with other things are a returned tuple.
        [Json::String(first), Json::String(second), ..] if !is_prose(first) || is_prose(second) => false,
        [.., Json::Array(last)] if last.len() == 2 && pair(&items[items.len() - 1]).is_some() => {
            read_list(reader, node, true);
            true
        }
        [first @ Json::String(_), rest @ ..] => {
            read_answer(reader, first, input, depth + 1)
                || rest
                    .iter()
                    .any(|item| matches!(item, Json::Array(_)) && read_answer(reader, item, input, depth + 1))
        }
        [only] if only.get("score").is_none() && !matches!(only, Json::Number(_)) => {
            read_answer(reader, only, input, depth + 1)
        }
        // A stream of updates, each with its own messages.
        _ => {
            let lists: Vec<_> =
                items.iter().filter_map(|item| find_list(item, item, false, depth + 1)).collect();
            for (at, list) in lists.iter().enumerate() {
                if lists.get(at + 1).is_none_or(|next| !is_outgrown(list.node.items(), next.node.items())) {
                    read_list(reader, list.node, list.history);
                }
            }
            !lists.is_empty()
        }
    }
}

/// Whether the next update holds all of this one, as when each is the whole state so far.
fn is_outgrown(list: &[Json<'_>], next: &[Json<'_>]) -> bool {
    let Some((last, earlier)) = list.split_last() else { return true };
    let has_grown = |later: &Json<'_>| {
        later.text("content").zip(last.text("content")).is_some_and(|(later, text)| later.starts_with(text))
    };
    next.starts_with(earlier)
        && next.get(earlier.len()).is_some_and(|later| later == last || has_grown(later))
}

/// Its items, if it is a list of several strings and nothing else.
fn strings<'j>(node: &'j Json<'_>) -> Option<Vec<&'j str>> {
    let [Json::String(_), _, ..] = node.items() else { return None };
    node.items().iter().map(Json::as_str).collect()
}

fn read_object(reader: &mut Reader<'_>, node: &Json<'_>, input: Option<&Json<'_>>, depth: usize) -> bool {
    match speaker(node) {
        Some((Speaker::User | Speaker::System, _)) | None => {}
        // As in `{source: "tool", answer}`.
        Some((Speaker::ToolCall | Speaker::ToolResult, _)) if names_an_answer(node) => {}
        Some(_) => {
            let before = (reader.utterances.len(), reader.clues.answer);
            read_message(reader, node);
            reader.clues.answer = Certainty::Sure;
            if reader.utterances.len() > before.0 || reader.clues.answered || reader.clues.calls_tool {
                return true;
            }
            reader.clues.answer = before.1;
        }
    }
    let mut named: Vec<(usize, Word, &Json<'_>)> = Vec::new();
    for (key, value) in
        node.fields().filter(|(key, value)| !value.is_null() && !is_echo(key, value, node, input))
    {
        let word = Word::of(key);
        let rank = vocabulary::rank_in(ANSWERS, OUTPUTS, &word);
        let rank = if matches!(word.bytes(), b"messages" | b"outputmessages") {
            Some(list_rank(value, node))
        } else if word.is_in(HISTORIES) {
            Some(list_rank(value, node)).filter(|&rank| rank == RESPONSES)
        } else if word.bytes() == b"message"
            && value.as_str().is_some_and(|text| Word::of(text).is_in(RECEIPTS))
        {
            Some(usize::MAX)
        } else {
            rank
        };
        named.extend(rank.map(|rank| (rank, word, value)));
    }
    named.sort_by_key(|(rank, ..)| *rank);
    for (rank, word, value) in named {
        // Under this name, each string is a message of its own.
        let parts = strings(value).filter(|_| word.bytes() != b"messages");
        let whole = parts.and_then(|parts| pieces::one_text(&parts)).unwrap_or_default();
        let found = match value.items() {
            _ if !whole.is_empty() => reader.say(Role::Assistant, &whole, value),
            [first, others @ ..] if word.is_in(ALTERNATIVES) => {
                reader.removed.add(Reason::OtherChoice, others.len() as u64);
                let first = first.items().first().unwrap_or(first);
                read_answer(reader, first.get("delta").unwrap_or(first), None, depth + 1)
            }
            [_, ..] if matches!(word.bytes(), b"content" | b"parts" | b"blocks") && !is_list(value) => {
                reader.clues.answer = Certainty::Sure;
                read_content(reader, Role::Assistant, value)
            }
            [Json::String(_), .., last @ Json::String(_)] if word.bytes() == b"messages" => {
                read_content(reader, Role::Assistant, last)
            }
            [_, _, ..] if word.bytes() == b"messages" && last_unlabelled(value).is_some() => {
                last_unlabelled(value).is_some_and(|last| read_content(reader, Role::Assistant, last))
            }
            _ => read_answer(reader, value, input, depth + 1),
        };
        // A model's response is the reply even when it is empty.
        if rank < RESPONSES
            && matches!(value, Json::Array(_))
            && value.items().iter().all(|item| item.as_str().is_none())
        {
            reader.clues.answer = Certainty::Sure;
            return true;
        }
        if found {
            return true;
        }
    }
    let ignored = |key: &str| [MACHINERY, HISTORIES, LABELS].iter().any(|table| Word::of(key).is_in(table));
    let mut nested =
        node.fields().rev().filter(|(key, value)| matches!(value, Json::Object(_)) && !ignored(key));
    nested.any(|(key, value)| {
        !is_echo(key, value, node, input)
            && Word::of(key).bytes() != b"input"
            && read_answer(reader, value, input, depth + 2)
    })
}

/// A list of messages comes after a field that names the answer, unless it ends with that same answer.
fn list_rank(list: &Json<'_>, holder: &Json<'_>) -> usize {
    let last = list.items().last();
    let text = last.and_then(|last| last.text("content"));
    match last.and_then(speaker) {
        _ if text.is_some() && holder.fields().any(|(_, value)| value.as_str() == text) => RESPONSES,
        Some((Speaker::Assistant, _)) => ANSWERS.len() - 1,
        _ => usize::MAX,
    }
}

fn is_failure(output: &Json<'_>) -> bool {
    let error = output.get("error").is_some_and(|error| {
        matches!(error, Json::Object(_)) || error.as_str().is_some_and(|text| !text.is_empty())
    });
    let status = matches!(output.text("status"), Some("error" | "failed"));
    let blocked =
        path::follow(output, "prompt_feedback.block_reason").is_some_and(|reason| !reason.is_null());
    // An apology that the app showed is still a reply.
    (error || status || blocked) && !names_an_answer(output) && output.get("messages").is_none()
}

fn names_an_answer(node: &Json<'_>) -> bool {
    node.fields().any(|(key, value)| value.as_str().is_some() && Word::of(key).is_in(ANSWERS))
}
