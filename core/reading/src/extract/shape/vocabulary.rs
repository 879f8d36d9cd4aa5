//! The names that SDKs and people give to fields, roles and blocks. Most new formats need only a word here.
//!
//! Names are compared as a [`Word`]. Where several fields fit, the earlier name in a table wins.

use memferry_json::is_same_name;

use crate::extract::Reason;

/// Dify's field for the question, which outranks the variables that an app defines beside it.
pub const BUILT_IN_QUESTION: &str = "sys.query";
/// Fields that hold only what a person said.
pub const QUESTIONS: &[&str] = &[
    "userprompt",
    "usermessage",
    "userinput",
    "userquery",
    "userquestion",
    "usertext",
    "usermsg",
    "userrequest",
    "humaninput",
    "humanmessage",
    "customermessage",
    "question",
    "newmessage",
    "inputmessage",
    "chatinput",
    "message",
    "msg",
    "utterance",
    "querystr",
    "resume",
    "问题",
];
/// Fields that hold the question in a chat, and other things elsewhere.
pub const INPUTS: &[&str] = &[
    "prompt",
    "query",
    "q",
    "inputtext",
    "inputprompt",
    "input",
    "inputs",
    "contents",
    "prompts",
    "messages",
    "task",
    "userpayload",
    "content",
    "text",
    "parts",
    "transcript",
    "request",
    "body",
    "human",
    "user",
    "arguments",
    "args",
    "value",
];

/// Fields that hold the reply, even beside a list of messages.
pub const ANSWERS: &[&str] = &[
    "choices",
    "candidates",
    "generations",
    "responsecontent",
    "finalanswer",
    "finalresponse",
    "finaloutput",
    "finalresult",
    "answer",
    "reply",
    "response",
    "assistantmessage",
    "assistantresponse",
    "assistantreply",
    "airesponse",
    "aimessage",
    "botresponse",
    "botreply",
    "botmessage",
    "agentresponse",
    "responsetext",
    "outputtext",
    "completion",
    "assistant",
    "chatmessage",
    "interrupt",
    "回答",
];
/// So many of the first [`ANSWERS`] are a model's own response.
pub const RESPONSES: usize = 3;
/// Fields that hold the reply when nothing better does.
pub const OUTPUTS: &[&str] = &[
    "output",
    "outputs",
    "lastassistant",
    "content",
    "text",
    "message",
    "parts",
    "blocks",
    "result",
    "raw",
    "final",
    "generation",
    "generatedtext",
    "llmresponse",
    "answers",
    "replies",
    "completions",
    "results",
    "artifacts",
    "ai",
    "bot",
    "body",
    "data",
    "value",
];
/// What an API's envelope has as its `message` when the reply is in its `data`.
pub const RECEIPTS: &[&str] = &["ok", "success", "successful", "成功", "操作成功", "请求成功"];
/// Lists of alternatives, of which the first is the reply.
pub const ALTERNATIVES: &[&str] =
    &["choices", "candidates", "generations", "answers", "replies", "completions"];

/// Fields that hold the earlier turns, without the new one.
pub const HISTORIES: &[&str] = &[
    "history",
    "chathistory",
    "conversationhistory",
    "messagehistory",
    "previousmessages",
    "pastmessages",
    "chatbot",
];
pub const MESSAGE_LISTS: &[&str] =
    &["messages", "allmessages", "inputmessages", "outputmessages", "conversation"];
pub const SYSTEM_PROMPTS: &[&str] = &[
    "system",
    "systemprompt",
    "systemmessage",
    "systeminstruction",
    "systeminstructions",
    "instructions",
    "preamble",
    "persona",
];

/// Fields with no speech anywhere inside, whatever they look like.
pub const MACHINERY: &[&str] = &[
    "tools",
    "functions",
    "toolcalls",
    "toolresults",
    "toolresponse",
    "config",
    "options",
    "settings",
    "metadata",
    "meta",
    "usage",
    "error",
    "errors",
    "examples",
    "demos",
    "template",
    "documents",
    "document",
    "docs",
    "sources",
    "sourcenodes",
    "sourcedocuments",
    "chunks",
    "citations",
    "responseformat",
    "schema",
    "tasksoutput",
    "steps",
    "intermediatesteps",
    "innermessages",
    "agentscratchpad",
    "providerdata",
    "modelrequestparameters",
    "reasoning",
    "rationale",
    "thought",
    "thinking",
    "tracer",
    "headers",
    "logprobs",
];
/// Fields whose own text is never taken on a guess.
pub const LABELS: &[&str] = &[
    "context",
    "status",
    "state",
    "name",
    "username",
    "title",
    "model",
    "type",
    "role",
    "language",
    "lang",
    "locale",
    "path",
    "url",
    "sql",
    "date",
    "label",
    "category",
    "intent",
    "classification",
    "detail",
    "reason",
    "finishreason",
    "stopreason",
    "description",
];

pub fn rank(table: &[&str], word: &Word) -> Option<usize> {
    table.iter().position(|name| is_same_name(name.as_bytes(), word.bytes()))
}

/// The rank in two tables, one after the other.
pub fn rank_in(first: &[&str], second: &[&str], word: &Word) -> Option<usize> {
    rank(first, word).or_else(|| Some(first.len() + rank(second, word)?))
}

/// A name without its case, separators or namespace: `sys.userId` is `userid`.
pub struct Word {
    letters: [u8; 32],
    length: usize,
}

impl Word {
    pub fn of(name: &str) -> Self {
        let mut word = Self { letters: [0; 32], length: 0 };
        if word.spell(name.as_bytes()) {
            // These two say nothing alone: `input.value`, `user.id`.
            let name = name.strip_suffix(".value").unwrap_or(name);
            let stem = name.strip_suffix(".id").unwrap_or(name);
            let start = stem.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1);
            word = Self { letters: [0; 32], length: 0 };
            word.spell(&name.as_bytes()[start..]);
        }
        word
    }

    /// Returns whether the name may have a namespace.
    #[inline(always)]
    fn spell(&mut self, name: &[u8]) -> bool {
        let (mut length, mut is_dotted) = (0, false);
        for &byte in name {
            let Some(place) = self.letters.get_mut(length) else {
                is_dotted = true;
                break;
            };
            match byte {
                b'a'.. => *place = byte,
                b'_' | b'-' | b'.' | b' ' => {
                    is_dotted |= byte == b'.';
                    continue;
                }
                _ => *place = byte.to_ascii_lowercase(),
            }
            length += 1;
        }
        self.length = length;
        is_dotted
    }

    pub fn bytes(&self) -> &[u8] {
        &self.letters[..self.length]
    }

    pub fn is_in(&self, table: &[&str]) -> bool {
        rank(table, self).is_some()
    }

    pub fn has_any(&self, parts: &[&str]) -> bool {
        parts
            .iter()
            .any(|part| self.bytes().windows(part.len()).any(|window| is_same_name(window, part.as_bytes())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
    System,
    Developer,
    ToolCall,
    ToolResult,
    Reasoning,
}

/// Reads a role, or a message's class such as `HumanMessage`.
pub fn speaker(name: &str) -> Option<Speaker> {
    match name {
        "user" | "human" => return Some(Speaker::User),
        "assistant" | "ai" => return Some(Speaker::Assistant),
        "system" => return Some(Speaker::System),
        "tool" => return Some(Speaker::ToolResult),
        _ => {}
    }
    let word = Word::of(name.strip_suffix(".message").unwrap_or(name));
    let name = word.bytes();
    let name = name.strip_suffix(b"chunk").unwrap_or(name);
    Some(match name.strip_suffix(b"message").unwrap_or(name) {
        b"user" | b"human" | b"customer" | b"userprompt" => Speaker::User,
        b"assistant" | b"ai" | b"model" | b"bot" | b"chatbot" | b"agent" | b"support" | b"gpt" => {
            Speaker::Assistant
        }
        b"system" | b"systemprompt" => Speaker::System,
        b"developer" => Speaker::Developer,
        b"reasoning" | b"thoughtevent" => Speaker::Reasoning,
        b"toolcall" | b"functioncall" | b"toolcallrequestevent" | b"handoff" => Speaker::ToolCall,
        b"tool"
        | b"function"
        | b"ipython"
        | b"observation"
        | b"toolresult"
        | b"toolresponse"
        | b"toolreturn"
        | b"retryprompt"
        | b"toolcallexecutionevent"
        | b"toolcallsummary"
        | b"functionexecutionresult" => Speaker::ToolResult,
        other if other.ends_with(b"calloutput") => Speaker::ToolResult,
        _ => return None,
    })
}

/// Why a block of this type, or with this field, is not speech.
pub fn aside(name: &str) -> Option<Reason> {
    match name {
        "text" | "input_text" | "output_text" => return None,
        "thinking" => return Some(Reason::Reasoning),
        "tool_use" | "tool_result" => return Some(Reason::ToolTraffic),
        _ => {}
    }
    let word = Word::of(name);
    if word.has_any(&["think", "reasoning", "thought"]) {
        Some(Reason::Reasoning)
    } else if word.has_any(&["tool", "function", "call", "result", "executable"]) {
        Some(Reason::ToolTraffic)
    } else {
        let media =
            ["image", "audio", "video", "file", "document", "blob", "binary", "inlinedata", "media", "uri"];
        word.has_any(&media).then_some(Reason::Attachment)
    }
}
