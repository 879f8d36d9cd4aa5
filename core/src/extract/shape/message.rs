//! Reads messages, lists of them, and the blocks inside one.

use std::borrow::Cow;

use super::vocabulary::{self, ANSWERS, INPUTS, OUTPUTS, QUESTIONS, Speaker, Word};
use super::{MAX_DEPTH, Reader};
use crate::conversation::Role;
use crate::extract::Reason;
use crate::json::Json;
use crate::time::{self, Millis};

const ROLE_FIELDS: [&str; 12] = [
    "role",
    "_role",
    "Role",
    "messageType",
    "type",
    "from",
    "sender",
    "speaker",
    "author",
    "source",
    "part_kind",
    "event.name",
];
const CONTENT_FIELDS: [&str; 14] = [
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
/// Where a serializer puts the message itself.
const ENVELOPES: [&str; 5] = ["message", "kwargs", "data", "attributes", "body"];
const BLOCK_TYPE_FIELDS: [&str; 4] = ["type", "block_type", "part_kind", "content_type"];

/// Who speaks in a message, and the object that has its content.
pub fn speaker<'j, 'a>(node: &'j Json<'a>) -> Option<(Speaker, &'j Json<'a>)> {
    if let Some(role) = node.text("role") {
        // A role that nobody knows is an agent's or a tool's name, and no part of the dialogue.
        let unknown = || first_content(node).map(|_| Speaker::ToolResult);
        return Some((vocabulary::speaker(role).or_else(unknown)?, node));
    }
    let body =
        ENVELOPES.iter().find_map(|key| node.get(key).filter(|inner| matches!(inner, Json::Object(_))));
    let role = |node: &Json<'_>| {
        ROLE_FIELDS.iter().filter_map(|key| node.get(key)).find_map(|role| {
            vocabulary::speaker(
                role.as_str()
                    .or_else(|| ["role", "label", "Label", "value"].iter().find_map(|key| role.text(key)))?,
            )
        })
    };
    let found = role(node).or_else(|| role(body?)).or_else(|| implied_speaker(node))?;
    let body = body.unwrap_or(node);
    let speaks = matches!(found, Speaker::User | Speaker::Assistant | Speaker::System);
    (!speaks || first_content(body).is_some()).then_some((found, body))
}

fn implied_speaker(node: &Json<'_>) -> Option<Speaker> {
    match (node.text("type"), node.text("kind"), node.text("name")) {
        // LangChain names the class last in `id`.
        (Some("constructor"), ..) => vocabulary::speaker(node.get("id")?.items().last()?.as_str()?),
        // AutoGen names the agent, unless it is the user.
        (Some("TextMessage" | "MultiModalMessage"), ..) => Some(Speaker::Assistant),
        (_, Some("request"), _) => Some(Speaker::User),
        (_, Some("response"), _) | (.., Some("gen_ai.choice")) => Some(Speaker::Assistant),
        (.., Some(event)) if event.starts_with("gen_ai.") => vocabulary::speaker(event),
        _ => match node.get("is_user").or_else(|| node.get("isUser")) {
            Some(Json::Bool(true)) => Some(Speaker::User),
            Some(Json::Bool(false)) => Some(Speaker::Assistant),
            _ => {
                (node.get("toolCallId").is_some() && node.get("type").is_none()).then_some(Speaker::ToolCall)
            }
        },
    }
}

fn first_content<'j, 'a>(body: &'j Json<'a>) -> Option<&'j Json<'a>> {
    CONTENT_FIELDS.iter().find_map(|key| body.get(key))
}

/// `["user", "Hello"]`
pub fn tuple<'j, 'a>(node: &'j Json<'a>) -> Option<(Speaker, &'j Json<'a>)> {
    let [role, content] = node.items() else { return None };
    Some((vocabulary::speaker(role.as_str()?)?, content))
}

/// Whether this lists messages. A list of blocks does not, though a tool call can be either.
pub fn is_list(node: &Json<'_>) -> bool {
    let mut items = node.items().iter().take(16);
    items.any(|item| match speaker(item).or_else(|| tuple(item)) {
        Some((Speaker::ToolCall | Speaker::Reasoning, _)) => {
            !node.items().iter().any(|block| block.get("text").is_some())
        }
        found => found.is_some(),
    })
}

/// The newest in a list of messages that have lost their roles, as LangChain's TypeScript tracer logs them.
pub fn last_unlabelled<'j, 'a>(list: &'j Json<'a>) -> Option<&'j Json<'a>> {
    // A tuple has become an object with the keys 0 and 1.
    let words = |item: &'j Json<'a>| match item.get("1").unwrap_or(item) {
        Json::Object(fields) if fields.len() == 1 && fields[0].0 == "value" => Some(&fields[0].1),
        blocks @ Json::Array(_) if !is_list(blocks) => Some(blocks),
        _ => None,
    };
    words(list.items().first()?)?;
    words(list.items().last()?)
}

pub fn has_speech(list: &Json<'_>) -> bool {
    let mut speakers = list.items().iter().filter_map(|item| speaker(item).or_else(|| tuple(item)));
    speakers.any(|(speaker, _)| matches!(speaker, Speaker::User | Speaker::Assistant))
}

/// One earlier turn as `[question, answer]` or `{question, answer}`.
pub fn pair<'j, 'a>(node: &'j Json<'a>) -> Option<(&'j Json<'a>, &'j Json<'a>)> {
    if let [question @ (Json::String(_) | Json::Null), answer @ (Json::String(_) | Json::Null)] = node.items()
    {
        return Some((question, answer));
    }
    let named = |node: &'j Json<'a>, table| {
        node.fields().find(|(key, _)| Word::of(key).is_in(table)).map(|field| field.1)
    };
    let side = |[first, second]: [&'static [&'static str]; 2], other: Option<&Json<'_>>| {
        let value = named(node, first).or_else(|| named(node, second))?;
        let value = named(value, first).or_else(|| named(value, second)).unwrap_or(value);
        other.is_none_or(|other| !std::ptr::addr_eq(other, value)).then_some(value)
    };
    let question = side([QUESTIONS, INPUTS], None)?;
    Some((question, side([ANSWERS, OUTPUTS], Some(question))?))
}

/// An ISO time, or seconds or milliseconds since the epoch.
fn time_of(node: &Json<'_>) -> Option<Millis> {
    /// From 2001 to 2286. Any other number is a counter or an offset.
    const PLAUSIBLE: std::ops::Range<f64> = 1e12..1e13;
    match node {
        Json::String(text) => time::parse(text),
        Json::Number(number) => {
            let number = number.as_f64()?;
            [number, number * 1e3]
                .into_iter()
                .find(|millis| PLAUSIBLE.contains(millis))
                .map(|millis| millis as Millis)
        }
        _ => None,
    }
}

impl Reader<'_> {
    /// In a `history`, items may also be pairs.
    pub(super) fn list(&mut self, list: &Json<'_>, history: bool) {
        self.lines.reserve(list.items().len() + 1);
        let is_chunk = |item: &Json<'_>| item.get("parts").is_some() && item.text("role") == Some("model");
        for run in list.items().chunk_by(|a, b| is_chunk(a) && is_chunk(b)) {
            let [item] = run else {
                self.chunks(run);
                continue;
            };
            if self.message(item) {
                continue;
            }
            if let Some((speaker, content)) = tuple(item) {
                self.speak(speaker, content);
            } else if let Some((question, answer)) = pair(item).filter(|_| history) {
                self.speak(Speaker::User, question);
                self.speak(Speaker::Assistant, answer);
            } else if let Some(reason) = item.text("type").and_then(vocabulary::aside) {
                self.set_aside(reason, item);
            } else if item.as_str().is_some() && !history {
                self.speak(Speaker::User, item);
            }
        }
    }

    /// A Gemini chat keeps each chunk of a streamed reply as a message of its own.
    fn chunks(&mut self, run: &[Json<'_>]) {
        let mut text = String::new();
        self.after_tool = false;
        for part in run.iter().filter_map(|chunk| chunk.get("parts")).flat_map(Json::items) {
            match part.text("text").filter(|_| not_speech(part).is_none()) {
                Some(more) => text.push_str(more),
                None => _ = self.content(Role::Assistant, part),
            }
        }
        self.traits.answered |= self.say(Role::Assistant, &text, &run[0]);
    }

    /// Returns whether it is a message.
    pub(super) fn message(&mut self, node: &Json<'_>) -> bool {
        // Nearly every message of a resent history is just this.
        if let Json::Object(fields) = node
            && let [(role_key, Json::String(role)), (content_key, content @ Json::String(_))] =
                fields.as_slice()
            && (&**role_key, &**content_key) == ("role", "content")
            && let Some(speaker) = vocabulary::speaker(role)
        {
            self.speak(speaker, content);
            return true;
        }
        let Some((speaker, body)) = speaker(node) else { return false };
        let example = body.text("name").is_some_and(|name| name.starts_with("example_"));
        if example || body.get("example") == Some(&Json::Bool(true)) {
            self.removed.add(Reason::SystemPrompt, 1);
            return true;
        }
        if body.get("response_metadata").is_some_and(|notes| notes.get("__is_handoff_back").is_some()) {
            self.set_aside(Reason::ToolTraffic, body);
            return true;
        }
        // How Gradio marks a thought.
        if speaker == Speaker::Assistant
            && body.get("metadata").is_some_and(|notes| notes.text("title").is_some())
            && body.fields().any(|(key, _)| key == "options")
        {
            self.set_aside(Reason::Reasoning, body);
            return true;
        }
        // In a graph of agents, each signs its reply and hands it on as a human's message.
        let signed = speaker == Speaker::User && body.text("name").is_some_and(|name| !name.is_empty());
        let by_agent = signed && self.person_is_unnamed && body.text("type") == Some("human");
        let speaker = if by_agent { Speaker::Assistant } else { speaker };
        self.saw_name |= signed;
        let first = self.lines.len();
        let mut contents = CONTENT_FIELDS.iter().filter_map(|key| body.get(key)).chain(body.get("audio"));
        match speaker {
            Speaker::ToolCall | Speaker::ToolResult | Speaker::Reasoning => _ = self.speak(speaker, body),
            _ => _ = contents.any(|content| self.speak(speaker, content)),
        }
        let mut own_time = None;
        for (key, value) in body.fields() {
            match (key, value) {
                ("timestamp" | "created_at" | "createdAt", _) => {
                    own_time = own_time.or_else(|| time_of(value))
                }
                ("tool_calls" | "toolCalls", Json::Array(calls)) => {
                    calls.iter().for_each(|call| _ = self.speak(Speaker::ToolCall, call));
                }
                ("function_call", Json::Object(_)) => _ = self.speak(Speaker::ToolCall, value),
                ("reasoning_content" | "reasoning" | "thinking", Json::String(text)) if !text.is_empty() => {
                    self.set_aside(Reason::Reasoning, value);
                }
                _ => {}
            }
        }
        let own_time = own_time.or_else(|| time_of(node.get("timestamp")?));
        self.lines[first..].iter_mut().for_each(|line| line.time = own_time);
        true
    }

    /// Returns whether there was anything in it.
    fn speak(&mut self, speaker: Speaker, content: &Json<'_>) -> bool {
        match speaker {
            Speaker::User => return self.content(Role::User, content),
            Speaker::Assistant => return self.content(Role::Assistant, content),
            Speaker::System => self.system_prompt("system", content),
            Speaker::Developer => self.system_prompt("developer", content),
            Speaker::Reasoning => self.set_aside(Reason::Reasoning, content),
            Speaker::ToolCall | Speaker::ToolResult => {
                self.set_aside(Reason::ToolTraffic, content);
                self.traits.calls_tool = true;
                self.after_tool = true;
            }
        }
        true
    }

    /// Takes back the few words with which a request began the reply, to put them before the rest of it.
    pub fn take_prefill(&mut self, input: &Json<'_>) -> Option<()> {
        const LONGEST: usize = 200;
        let last = input.get("body").unwrap_or(input).get("messages")?.items().last()?;
        let content = last.get("content").filter(|_| last.text("role") == Some("assistant"))?;
        let text = if let [block] = content.items() { block.text("text") } else { content.as_str() };
        self.prefill = text.filter(|text| text.len() <= LONGEST)?.to_owned();
        self.lines.pop_if(|line| !self.texts.is_user(line.text)).map(drop)
    }

    pub(super) fn system_prompt(&mut self, label: &str, content: &Json<'_>) {
        let mut text = Cow::Borrowed("");
        self.gather(content, &mut text, 0);
        self.instruct(label, &text);
    }

    /// Reads a string or blocks as one message. Returns whether there was anything in it.
    pub(super) fn content(&mut self, role: Role, content: &Json<'_>) -> bool {
        self.after_tool = false;
        let found = match content {
            Json::String(text) => self.say(role, text, content),
            Json::Number(number) => self.say(role, &number.to_string(), content),
            _ => {
                let mut text = Cow::Borrowed("");
                let asides = self.gather(content, &mut text, 0);
                self.say(role, &text, content) || asides
            }
        };
        self.traits.answered |= found;
        found
    }

    /// Joins the blocks that are speech. Returns whether there were others.
    fn gather<'j>(&mut self, block: &'j Json<'_>, text: &mut Cow<'j, str>, depth: usize) -> bool {
        let mut append = |more: Cow<'j, str>| match () {
            () if more.trim_start().is_empty() => {}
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
                blocks.iter().fold(false, |any, block| self.gather(block, text, depth + 1) | any)
            }
            _ if block.text("part_kind") == Some("system-prompt") => {
                self.instruct("system", block.text("content").unwrap_or_default());
                false
            }
            _ => match not_speech(block) {
                Some(reason) => {
                    self.traits.calls_tool |= reason == Reason::ToolTraffic;
                    self.after_tool |= reason == Reason::ToolTraffic;
                    if let Some(kept) = self.aside(reason, block) {
                        append(kept.into());
                    }
                    true
                }
                None => {
                    let inner = block
                        .get("text")
                        .or_else(|| first_content(block))
                        .or_else(|| BLOCK_FIELDS.iter().find_map(|key| block.get(key)));
                    inner.is_some_and(|inner| self.gather(inner, text, depth + 1))
                }
            },
        }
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
