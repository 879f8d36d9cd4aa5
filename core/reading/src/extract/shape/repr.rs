//! Python objects that were logged as their `repr`.

use std::borrow::Cow;

use memferry_json::Json;

use super::pieces;

/// How the names of classes that hold a message end. Any other call is code that somebody wrote.
const CLASSES: [&str; 14] = [
    "Prediction",
    "Reply",
    "Answer",
    "Result",
    "Response",
    "Output",
    "Message",
    "Completion",
    "Content",
    "Block",
    "Part",
    "Generation",
    "Request",
    "Msg",
];
const MAX_DEPTH: usize = 32;
const MOST_FIELDS: usize = 1 << 16;
/// Longer text is left as it is, since its tree would be many times its size.
const MOST_BYTES: usize = 4 << 20;

/// `<generator object chat at 0x7f3a>`
pub fn is_opaque(text: &str) -> bool {
    text.starts_with('<') && text.ends_with('>') && text.contains(" at 0x") && !text.contains('\n')
}

/// The value that a whole text spells: a dict, a message's class with its fields, those fields alone, or a list of such.
pub fn parse(text: &str) -> Option<Json<'_>> {
    let inner = text.strip_prefix('[').unwrap_or(text);
    let (name, rest) = split_name(inner);
    let mut rest = match rest.as_bytes().first()? {
        _ if text.len() > MOST_BYTES => return None,
        b'{' if inner.starts_with("{'") => text,
        b'(' if CLASSES.iter().any(|end| name.ends_with(end))
            && split_name(rest[1..].trim_start()).1.starts_with('=') =>
        {
            text
        }
        // Pydantic prints an object's fields with no class.
        b'=' if !name.is_empty() && !text.contains('\n') => {
            let mut rest = text;
            let fields = fields(&mut rest, None, 0).filter(|fields| fields.len() > 1)?;
            return Some(Json::object(fields));
        }
        _ => return None,
    };
    value(&mut rest, 0).filter(|_| rest.is_empty())
}

/// The dict at the start of `text`, and its length there.
pub fn dict(text: &str) -> Option<(Json<'_>, usize)> {
    let mut rest = Some(text).filter(|text| text.starts_with("{'"))?;
    Some((value(&mut rest, 0)?, text.len() - rest.len()))
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count(),
    )
}

/// Reads one value off the start of `rest`. What has no like in JSON is null.
fn value<'t>(rest: &mut &'t str, depth: usize) -> Option<Json<'t>> {
    let text = *rest;
    let first = text.chars().next().filter(|_| depth < MAX_DEPTH)?;
    *rest = &text[first.len_utf8()..];
    match first {
        '\'' | '"' => {
            let (value, length) = string(text)?;
            *rest = &text[length..];
            Some(value.into())
        }
        '[' | '(' => {
            let items = fields(rest, Some(if first == '[' { ']' } else { ')' }), depth)?;
            Some(Json::array(items.into_iter().map(|(_, item)| item).collect()))
        }
        '{' => fields(rest, Some('}'), depth).map(Json::object),
        // `<Role.USER: 'user'>`
        '<' => {
            let (inside, after) = rest.split_once('>')?;
            *rest = after;
            Some(
                inside
                    .split_once(": ")
                    .and_then(|(_, value)| string(value))
                    .map_or(Json::Null, |(value, _)| value.into()),
            )
        }
        _ => {
            let length = text
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte))
                .count();
            let name = Some(&text[..length]).filter(|name| !name.is_empty())?;
            *rest = &text[length..];
            if let Some(inside) = rest.strip_prefix('(') {
                *rest = inside;
                let mut fields = fields(rest, Some(')'), depth)?;
                fields.push(("type".into(), Json::String(name.into())));
                return Some(Json::object(fields));
            }
            // Bytes.
            if name == "b" && rest.starts_with(['\'', '"']) {
                return value(rest, depth + 1).map(|_| Json::Null);
            }
            Some(match name {
                "True" | "False" => Json::Bool(name == "True"),
                _ => name.parse().map_or(Json::Null, Json::Number),
            })
        }
    }
}

/// Values, each with its name if it has one, up to `close`. With none, they are named and run to the end.
fn fields<'t>(
    rest: &mut &'t str,
    close: Option<char>,
    depth: usize,
) -> Option<Vec<(Cow<'t, str>, Json<'t>)>> {
    let mut found = Vec::new();
    while found.len() < MOST_FIELDS {
        *rest = rest.trim_start();
        if let Some(after) = close.map_or(rest.is_empty().then_some(""), |close| rest.strip_prefix(close)) {
            *rest = after;
            return Some(found);
        }
        let (name, after) = split_name(rest);
        let named = after.strip_prefix('=');
        close.or(named.and(Some(' ')))?;
        *rest = named.unwrap_or(rest);
        let mut field = (Cow::Borrowed(if named.is_some() { name } else { "" }), value(rest, depth + 1)?);
        if let Some(after) = rest.strip_prefix(": ").filter(|_| close == Some('}')) {
            *rest = after;
            field = (field.1.as_str().unwrap_or_default().to_owned().into(), value(rest, depth + 1)?);
        }
        found.push(field);
        match rest.strip_prefix(if close.is_some() { ',' } else { ' ' }) {
            Some(after) => *rest = after,
            None if rest.trim_start().chars().next() == close => {}
            None => return None,
        }
    }
    None
}

/// The text in chunks that a generator yielded, which are logged as their `repr`s run together.
pub fn streamed(text: &str) -> Option<String> {
    let class = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let is_chunk = text[class..].starts_with('(') && text[..class].ends_with("Chunk");
    // LangChain's messages print their fields without the class.
    let is_message = text.starts_with("content=") && text.contains(" additional_kwargs=");
    if !is_chunk && !is_message {
        return None;
    }
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some(quote) = rest.find(['\'', '"']) {
        let (value, length) = string(&rest[quote..])?;
        if rest[..quote].strip_suffix("content=").is_some_and(|before| !before.ends_with('_')) {
            found.push(value);
        }
        rest = &rest[quote + length..];
    }
    Some(pieces::join(&found))
}

/// The string literal at the start of `text`, and its length there.
fn string(text: &str) -> Option<(String, usize)> {
    let mut characters = text.chars();
    let quote = characters.next().filter(|first| matches!(first, '\'' | '"'))?;
    let mut value = String::new();
    loop {
        value.push(match characters.next()? {
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                kind @ ('x' | 'u' | 'U') => {
                    let length = if kind == 'x' { 2 } else { 4 << usize::from(kind == 'U') };
                    let digits: String = characters.by_ref().take(length).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
                        .unwrap_or(char::REPLACEMENT_CHARACTER)
                }
                other => other,
            },
            end if end == quote => return Some((value, text.len() - characters.as_str().len())),
            other => other,
        });
    }
}
