//! Reads the words of one message out of its blocks or pieces.

use std::borrow::Cow;

use memferry_json::Json;

use super::prose::is_blank;
use super::reader::{MAX_DEPTH, Reader};
use super::{pieces, vocabulary};
use crate::extract::clean::has;
use crate::extract::{Reason, Role, path};

pub const CONTENT_FIELDS: [&str; 14] = [
    "content",
    "_content",
    "parts",
    "blocks",
    "items",
    "contents",
    "text",
    "message",
    "value",
    "refusal",
    "transcript",
    "Content",
    "Items",
    "Text",
];
/// Where else a block may have its words.
const BLOCK_FIELDS: [&str; 7] = [
    "message_content",
    "guardContent",
    "citationsContent",
    "responseContent",
    "answer",
    "response",
    "completion",
];
const BLOCK_TYPE_FIELDS: [&str; 4] = ["type", "block_type", "part_kind", "content_type"];

pub fn first_content<'j, 'a>(body: &'j Json<'a>) -> Option<&'j Json<'a>> {
    CONTENT_FIELDS.iter().find_map(|key| body.get(key))
}

/// A Gemini chat keeps each chunk of a streamed reply as a message of its own.
pub fn read_chunks(reader: &mut Reader<'_>, run: &[Json<'_>]) {
    let mut text = String::new();
    reader.after_tool = false;
    for part in run.iter().filter_map(|chunk| chunk.get("parts")).flat_map(Json::items) {
        match part.text("text").filter(|_| not_speech(part).is_none()) {
            Some(more) => text.push_str(more),
            None => _ = read_content(reader, Role::Assistant, part),
        }
    }
    reader.clues.answered |= reader.say(Role::Assistant, &text, &run[0]);
}

/// Takes back the few words with which a request began the reply, to put them before the rest of it.
pub fn take_prefill(reader: &mut Reader<'_>, input: &Json<'_>) -> Option<()> {
    const LONGEST: usize = 200;
    let last = input.get("body").unwrap_or(input).get("messages")?.items().last()?;
    let content = last.get("content").filter(|_| last.text("role") == Some("assistant"))?;
    let text = if let [block] = content.items() { block.text("text") } else { content.as_str() };
    reader.prefill = text.filter(|text| text.len() <= LONGEST)?.to_owned();
    reader.utterances.pop_if(|utterance| !reader.texts.is_user(utterance.text)).map(drop)
}

pub fn read_system_prompt(reader: &mut Reader<'_>, label: &str, content: &Json<'_>) {
    let mut text = Cow::Borrowed("");
    join_blocks(reader, content, &mut text, 0);
    reader.add_system_prompt(label, &text);
}

/// Reads a string or blocks as one message. Returns whether there was anything in it.
pub fn read_content(reader: &mut Reader<'_>, role: Role, content: &Json<'_>) -> bool {
    let follows_tool = std::mem::take(&mut reader.after_tool) && role == Role::User;
    let (before, follows_result) = (reader.utterances.len(), std::mem::take(&mut reader.after_result));
    let found = match content {
        Json::String(text) if follows_tool && is_caption(text, false) => set_caption_aside(reader, content),
        Json::String(text) => reader.say(role, text, content),
        Json::Number(number) => reader.say(role, &number.to_string(), content),
        _ => {
            let mut text = Cow::Borrowed("");
            let attachments = if follows_tool { reader.removed.get(Reason::Attachment) } else { 0 };
            let asides = if role == Role::Assistant && is_cut_mid_sentence(content.items()) {
                join_running_text(reader, content.items(), &mut text)
            } else {
                join_blocks(reader, content, &mut text, 0)
            };
            if follows_tool && is_caption(&text, reader.removed.get(Reason::Attachment) > attachments) {
                set_caption_aside(reader, content)
            } else {
                reader.say(role, &text, content) || asides
            }
        }
    };
    reader.clues.answered |= found;
    reader.clues.interjected |= follows_result && reader.utterances.len() > before && reader.ends_with_user();
    reader.after_result = role == Role::User && reader.after_tool;
    found
}

/// Many APIs take no image in a tool's result, so an agent sends it next under the user's role, with a few words.
fn is_caption(text: &str, has_attachment: bool) -> bool {
    const LONGEST: usize = 240;
    // A file that is text follows in tags.
    let text = text.split("\n<").next().unwrap_or_default();
    if text.len() > LONGEST || text.contains(['?', '？']) {
        return false;
    }
    let text = text.trim().to_lowercase();
    let introduces = text.ends_with([':', '：']) || text.starts_with('[');
    let names_a_tool = has(&text, "tool function 工具");
    let names_media = has(&text, "image images screenshot media file attachment attachments 图片 图像 截图");
    let is_personal = has(&text, "i my me please 我 请");
    if has_attachment {
        introduces || !is_personal && (names_a_tool || names_media)
    } else {
        introduces && names_a_tool && names_media
    }
}

fn set_caption_aside(reader: &mut Reader<'_>, content: &Json<'_>) -> bool {
    reader.set_aside(Reason::ToolTraffic, content);
    reader.after_tool = true;
    true
}

pub fn words_of<'j>(block: &'j Json<'_>) -> Option<&'j str> {
    let cited = || path::follow(block, "citationsContent.content.0.text")?.as_str();
    // A citation may also be a block of its own, in the middle of a sentence.
    let mark = || block.get("reference_ids").map(|_| "");
    block
        .as_str()
        .or_else(|| block.text("text"))
        .or_else(cited)
        .or_else(mark)
        .filter(|_| not_speech(block).is_none())
}

/// A provider starts a block wherever a citation does, and a stream wherever a chunk does.
fn is_cut_mid_sentence(blocks: &[Json<'_>]) -> bool {
    let cites = |block: &Json<'_>| {
        block.get("citationsContent").or(block.get("reference_ids")).is_some()
            || block.get("citations").is_some_and(|all| !all.items().is_empty())
    };
    blocks.array_windows().any(|[one, next]| {
        words_of(one)
            .zip(words_of(next))
            .is_some_and(|(a, b)| cites(one) || cites(next) || pieces::runs_on(a, b))
    })
}

/// As [`join_blocks`], with nothing between neighbouring blocks of text.
fn join_running_text<'j>(reader: &mut Reader<'_>, blocks: &'j [Json<'_>], text: &mut Cow<'j, str>) -> bool {
    let mut asides = false;
    for run in blocks.chunk_by(|one, next| words_of(one).is_some() && words_of(next).is_some()) {
        if let [only] = run {
            asides |= join_blocks(reader, only, text, 1);
        } else {
            let gap = if text.is_empty() { "" } else { "\n" };
            text.to_mut().extend([gap].into_iter().chain(run.iter().filter_map(words_of)));
        }
    }
    asides
}

/// Joins the blocks that are speech. Returns whether there were others.
fn join_blocks<'j>(
    reader: &mut Reader<'_>,
    block: &'j Json<'_>,
    text: &mut Cow<'j, str>,
    depth: usize,
) -> bool {
    let mut append = |more: Cow<'j, str>| match () {
        () if is_blank(&more) => {}
        () if text.is_empty() => *text = more,
        () => text.to_mut().extend(["\n", &more]),
    };
    match block {
        _ if depth > MAX_DEPTH => false,
        Json::String(more) => {
            append(Cow::Borrowed(more));
            false
        }
        Json::Array(blocks) => {
            blocks.iter().fold(false, |any, block| join_blocks(reader, block, text, depth + 1) | any)
        }
        _ if block.text("part_kind") == Some("system-prompt") => {
            reader.add_system_prompt("system", block.text("content").unwrap_or_default());
            false
        }
        _ => match not_speech(block) {
            Some(reason) => {
                reader.clues.calls_tool |= reason == Reason::ToolTraffic;
                reader.after_tool |= reason == Reason::ToolTraffic;
                if let Some(kept) = reader.count_or_spell_out(reason, block) {
                    append(kept.into());
                }
                true
            }
            None => {
                let inner = block
                    .get("text")
                    .or_else(|| first_content(block))
                    .or_else(|| BLOCK_FIELDS.iter().find_map(|key| block.get(key)));
                inner.is_some_and(|inner| join_blocks(reader, inner, text, depth + 1))
            }
        },
    }
}

fn not_speech(block: &Json<'_>) -> Option<Reason> {
    if block.get("thought") == Some(&Json::Bool(true)) {
        return Some(Reason::Reasoning);
    }
    match BLOCK_TYPE_FIELDS.iter().find_map(|key| block.text(key)) {
        Some("retry-prompt") => Some(Reason::ToolTraffic),
        Some(kind) => vocabulary::aside(kind),
        None if first_content(block).is_some() => None,
        // Bedrock and Gemini name a block's kind by its one field.
        None => block
            .fields()
            .filter(|(_, value)| matches!(value, Json::Object(_)))
            .find_map(|(key, _)| vocabulary::aside(key)),
    }
}
