//! Finds the name before a sign such as `=`, and where the value after it begins and ends.

use std::ops::Range;

use super::MASK;

const LONGEST_VALUE: usize = 4096;
const QUOTES: [(&str, &str); 8] = [
    ("\\\\\\\"", "\\\\\\\""),
    ("\\\"", "\\\""),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("「", "」"),
    ("<![CDATA[", "]]>"),
];

pub struct Value<'t> {
    pub range: Range<usize>,
    pub text: &'t str,
    pub is_quoted: bool,
    /// All that follows it.
    pub after: &'t str,
}

/// The text up to the end of the name, without the quotes or emphasis round that.
pub fn name_before<'t>(text: &'t str, sign: &Range<usize>) -> Option<&'t str> {
    let name = text[..sign.start].trim_end_matches([' ', '"', '\'', '`', '*', '\\', ']']);
    if &text[sign.clone()] == ">" {
        let (_, tag) = before(name, name.len(), 64).rsplit_once('<')?;
        let attributes = tag.trim_start_matches(|c: char| is_word(c) || "-:.".contains(c));
        let is_tag = attributes.is_empty()
            || attributes.starts_with(' ') && attributes.contains("=\"") && !attributes.contains('>');
        return is_tag.then_some(&name[..name.len() - attributes.len()]);
    }
    // `<add key="Password" value="…"/>`, or `name: DB_PASSWORD` and then `value: …`.
    let setting = name.strip_suffix("value").map(|rest| rest.trim_end_matches([' ', '"', ',', '\n', '\r']));
    let is_named = |setting: &&str| {
        let near = before(setting, setting.len(), 64).to_ascii_lowercase();
        setting.len() + "value".len() < name.len() && (near.contains("name") || near.contains("key"))
    };
    Some(setting.filter(is_named).unwrap_or(name))
}

/// The value in `DB_PASSWORD=…` or `DB_PASSWORD: …`, which is never code, however like a name it looks.
pub fn variable_value<'t>(text: &'t str, name: &str, sign: &Range<usize>) -> Option<Value<'t>> {
    let is_capitals = |word: &str| word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let variable = before(name, name.len(), 64).rsplit(|c: char| !is_word(c)).next()?;
    let is_variable = variable.contains('_') && is_capitals(variable) && name.len() == sign.start;
    let value = value_after(text, sign.end).filter(|_| is_variable)?;
    let rest = value.after.trim_start_matches(' ');
    let ends_line = rest.is_empty() || rest.starts_with(['\n', '\r', '#', '\\']);
    (ends_line && !is_capitals(value.text) && !value.text.contains(['.', '/'])).then_some(value)
}

/// The value that follows `from`, unless it is code or only stands for one.
pub fn value_after(text: &str, from: usize) -> Option<Value<'_>> {
    let mut rest =
        text[from..].strip_prefix(['>', '=']).unwrap_or(&text[from..]).trim_start_matches([' ', '\t']);
    for _ in 0..2 {
        rest = rest.strip_prefix("**").unwrap_or(rest).trim_start_matches([' ', '\t']);
    }
    let quote = QUOTES.iter().find(|(open, _)| rest.starts_with(open));
    let start = text.len() - rest.len() + quote.map_or(0, |(open, _)| open.len());
    let rest = after(text, start, LONGEST_VALUE);
    let quoted = quote.and_then(|(_, close)| quoted_length(rest, close));
    let length = quoted.or_else(|| bare_length(rest))?;
    let closing = quote.filter(|_| quoted.is_some()).map_or(0, |(_, close)| close.len());
    let value = &rest[..length];
    (!is_stand_in(value)).then(|| Value {
        range: start..start + length,
        text: value,
        is_quoted: quoted.is_some(),
        after: text[start + length + closing..].trim_start_matches('*'),
    })
}

fn quoted_length(rest: &str, close: &str) -> Option<usize> {
    let mut characters = rest.char_indices();
    while let Some((at, next)) = characters.next() {
        match next {
            _ if rest[at..].starts_with(close) => return Some(at),
            '\n' => break,
            '\\' => _ = characters.next(),
            _ => {}
        }
    }
    None
}

/// A separator ends a value only where something else begins, since a password can hold one too.
fn bare_length(rest: &str) -> Option<usize> {
    let (mut depth, mut length) = (0, rest.len());
    for (at, next) in rest.char_indices() {
        let following = &rest[at + next.len_utf8()..];
        let ends = match next {
            '\'' => at == 0 || !following.starts_with(|c: char| c.is_ascii_alphanumeric()),
            '"' | '`' | '<' => true,
            '\\' => following.starts_with(['n', 'r', '"', '\\']),
            ';' | '&' | ',' => starts_setting(following),
            '(' | '[' | '{' => {
                depth += 1;
                false
            }
            ')' | ']' | '}' => {
                depth -= 1;
                depth < 0
            }
            _ => !(next.is_ascii_graphic() || next.is_alphabetic() && next < '\u{2000}'),
        };
        if ends {
            length = at;
            break;
        }
    }
    let value = rest[..length].trim_end_matches(['.', ',', ';', ':', '?']);
    let value = value.strip_suffix("**").unwrap_or(value);
    let callee = value.split_once(['(', '[']).map(|(callee, _)| callee).filter(|callee| callee.len() > 2);
    let is_code = callee.is_some_and(|callee| callee.chars().all(|c| is_word(c) || c == '.'))
        && (depth > 0 || value.ends_with([')', ']']));
    (!is_code).then_some(value.len())
}

/// `user=…`, as in a query or a connection string, but not the padding of base64.
fn starts_setting(text: &str) -> bool {
    let text = after(text, 0, 40);
    let rest = text.trim_start_matches(|c: char| is_word(c) || " -".contains(c));
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && rest
            .strip_prefix('=')
            .is_some_and(|value| !value.starts_with(['=', ' ', '\n']) && !value.is_empty())
}

/// Such as `${TOKEN}`, `********` or `your_key_here`.
fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.starts_with(['{', '('])
            || name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            || name.contains('_') && name.chars().all(is_word)
    };
    value == MASK
        || value.chars().all(|c| "*xX.•-_".contains(c))
        || value.starts_with([' ', ')', ',', '<'])
        || value.starts_with(['{', '[']) && value.ends_with(['}', ']'])
        || value.strip_prefix('$').is_some_and(is_variable)
        || value.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("your"))
            && !value.contains(['!', '@', '#'])
        || value.contains("://")
}

/// Whether a name ends as one of these does, whatever its letter case, `_` and `-`.
pub fn name_ends(text: &str, names: &[&str]) -> bool {
    let Some(last) = text.bytes().next_back().map(|byte| byte.to_ascii_lowercase()) else { return false };
    names.iter().filter(|name| name.as_bytes().last() == Some(&last)).any(|name| {
        let mut letters = text.bytes().rev().take(40).filter(|byte| !b"_- ".contains(byte));
        name.bytes()
            .rev()
            .all(|wanted| letters.next().is_some_and(|byte| byte.to_ascii_lowercase() == wanted))
    })
}

/// What comes before the last word of a name, if that word is this one.
pub fn before_word<'t>(name: &'t str, word: &str) -> Option<&'t str> {
    let (rest, last) = name.split_at_checked(name.len().checked_sub(word.len())?)?;
    let is_camel = rest.ends_with(|c: char| c.is_ascii_lowercase()) && last.starts_with(char::is_uppercase);
    let is_apart = is_camel || !rest.ends_with(|c: char| c.is_ascii_alphabetic());
    (is_apart && last.eq_ignore_ascii_case(word)).then_some(rest)
}

/// Up to so many bytes before an offset.
pub fn before(text: &str, at: usize, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(bytes))..at]
}

/// Up to so many bytes from an offset on.
pub fn after(text: &str, at: usize, bytes: usize) -> &str {
    &text[at..text.floor_char_boundary(at + bytes)]
}

pub fn is_random(word: &str) -> bool {
    word.len() >= 8
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
