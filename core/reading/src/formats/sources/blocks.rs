//! A message's content as most apps write it: a string, or a list of typed blocks.

use memferry_json::Json;

use crate::extract::{Reason, Role, aside, runs_on};
use crate::formats::{Message, Out};

/// Content that is no list is its own only block.
pub fn of<'j, 'a>(content: &'j Json<'a>) -> &'j [Json<'a>] {
    match content {
        Json::Array(blocks) => blocks,
        Json::Null => &[],
        other => std::slice::from_ref(other),
    }
}

/// A block's words, or why it is no speech.
pub fn text<'j>(block: &'j Json<'_>) -> Result<&'j str, Reason> {
    if let Some(text) = block.as_str() {
        return Ok(text);
    }
    match block.text("type").unwrap_or_default() {
        "text" | "Text" | "input_text" | "output_text" => Ok(block.text("text").unwrap_or_default()),
        kind => Err(reason_for(kind)),
    }
}

/// Why a block, line or fragment of this type is left out.
pub fn reason_for(kind: &str) -> Reason {
    aside(kind).unwrap_or(Reason::Wrapper)
}

/// The texts of a message. A question is one. A reply is one for each stretch between its tool calls, as it was shown.
pub fn texts(content: &Json<'_>, role: Role, out: &mut Out<'_>) -> Vec<String> {
    let (mut texts, mut is_open) = (Vec::<String>::new(), false);
    for block in of(content) {
        match (text(block), texts.last_mut()) {
            (Ok(text), _) if text.trim().is_empty() => {}
            // A citation begins a block in the middle of a sentence.
            (Ok(text), Some(last)) if is_open && role == Role::Assistant && runs_on(last, text) => {
                last.push_str(text)
            }
            (Ok(text), Some(last)) if is_open => last.extend(["\n", text]),
            (Ok(text), _) => {
                texts.push(text.to_owned());
                is_open = true;
            }
            (Err(reason), _) => {
                out.left_out(reason);
                is_open &= role == Role::User || reason != Reason::ToolTraffic;
            }
        }
    }
    texts
}

/// Gives each text as a message like `link`. With none, the link alone keeps the node's place in its tree.
pub fn say(raw: &Json<'_>, link: Message<'_>, role: Role, texts: &[String], out: &mut Out<'_>) {
    if texts.is_empty() {
        out.message(raw, link);
    }
    for text in texts {
        out.message(raw, Message { role: Some(role), text, ..link });
    }
}

pub fn role(name: Option<&str>) -> Option<Role> {
    let name = name?.trim();
    let roles = [("user", Role::User), ("human", Role::User), ("assistant", Role::Assistant)];
    roles.into_iter().find_map(|(known, role)| name.eq_ignore_ascii_case(known).then_some(role))
}

/// A field, or null.
pub fn field<'j, 'a>(json: &'j Json<'a>, name: &str) -> &'j Json<'a> {
    json.get(name).unwrap_or(&Json::Null)
}

pub fn is_set(json: &Json<'_>, name: &str) -> bool {
    matches!(json.get(name), Some(Json::Bool(true)))
}
