//! Python objects that were logged as their `repr`.

use memferry_json::Json;

/// How the names of classes that wrap a reply end. Any other call is code that the assistant wrote.
const CLASSES: [&str; 8] =
    ["Prediction", "Reply", "Answer", "Result", "Response", "Output", "Message", "Completion"];

/// `<generator object chat at 0x7f3a>`
pub fn is_opaque(text: &str) -> bool {
    text.starts_with('<') && text.ends_with('>') && text.contains(" at 0x") && !text.contains('\n')
}

/// The string fields of `Prediction(reasoning='…', answer='…')`, not those of objects inside it.
pub fn fields(text: &str) -> Option<Json<'_>> {
    let (class, mut rest) = text.strip_suffix(')')?.split_once('(')?;
    if !class.chars().all(char::is_alphanumeric) || !CLASSES.iter().any(|end| class.ends_with(end)) {
        return None;
    }
    let mut fields = Vec::new();
    while let Some((name, value)) = rest.split_once('=') {
        let (text, length) = string(value).unzip();
        let length = length.or_else(|| skip(value))?;
        let number = || value[..length].trim().parse().ok().map(Json::Number);
        let found = text.map(|text| Json::String(text.into())).or_else(number);
        fields.extend(found.map(|found| (name.trim_matches([',', ' ', '\n']).into(), found)));
        rest = &value[length..];
    }
    (!fields.is_empty()).then_some(Json::object(fields))
}

/// The string fields of the `{'role': 'assistant', 'text': '…'}` at the start of `text`, and its length there.
pub fn dict(text: &str) -> Option<(Json<'_>, usize)> {
    text.strip_prefix("{'")?;
    let (mut fields, mut rest) = (Vec::new(), &text[1..]);
    loop {
        let (name, length) = string(rest)?;
        let value = rest[length..].strip_prefix(": ")?;
        let (found, length) = string(value).unzip();
        fields.extend(found.map(|found| (name.into(), Json::String(found.into()))));
        let after = &value[length.or_else(|| skip(value))?..];
        match after.strip_prefix(", ") {
            Some(more) => rest = more,
            None => return Some((Json::object(fields), text.len() - after.strip_prefix('}')?.len())),
        }
    }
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
    let (mut joined, mut rest) = (String::new(), text);
    while let Some(quote) = rest.find(['\'', '"']) {
        let (value, length) = string(&rest[quote..])?;
        if rest[..quote].strip_suffix("content=").is_some_and(|before| !before.ends_with('_')) {
            joined.push_str(&value);
        }
        rest = &rest[quote + length..];
    }
    Some(joined)
}

/// The length of a value that is not a string.
fn skip(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0);
    while let Some(character) =
        text[at..].chars().next().filter(|&next| !matches!(next, ',' | '}') || depth > 0)
    {
        depth += i32::from("([{<".contains(character)) - i32::from(")]}>".contains(character));
        at += if matches!(character, '\'' | '"') { string(&text[at..])?.1 } else { character.len_utf8() };
    }
    Some(at)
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
