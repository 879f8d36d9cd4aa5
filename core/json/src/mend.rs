//! Rewrites what Python and JavaScript write for JSON into the real thing.

use std::fmt::Write;
use std::str::Chars;

/// For a service's reply, where half a surrogate pair in one text must not fail the rest.
pub fn from_str_lenient<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| serde_json::from_str(&mend(text)).or(Err(error)))
}

/// Turns Python literals, `NaN`, lone surrogates, raw control characters and trailing commas into strict
/// JSON. Anything else is left for the parser to refuse.
pub fn mend(text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    let mut chars = text.chars();
    loop {
        let rest = chars.as_str();
        match chars.next() {
            None => return strict,
            Some(quote @ ('"' | '\'')) => mend_string(&mut chars, quote, &mut strict),
            Some(',') if chars.as_str().trim_start().starts_with([']', '}']) => {}
            Some('(') => strict.push('['),
            Some(')') => strict.push(']'),
            Some(other) => match WORDS.iter().find(|(word, _)| rest.starts_with(word)) {
                Some((word, meaning)) => {
                    strict.push_str(meaning);
                    chars = rest[word.len()..].chars();
                }
                None => strict.push(other),
            },
        }
    }
}

const WORDS: &[(&str, &str)] = &[
    ("None", "null"),
    ("True", "true"),
    ("False", "false"),
    ("NaN", "null"),
    ("nan", "null"),
    ("Infinity", "null"),
    ("-Infinity", "null"),
    ("inf", "null"),
    ("-inf", "null"),
];

fn mend_string(chars: &mut Chars<'_>, quote: char, strict: &mut String) {
    strict.push('"');
    while let Some(next) = chars.next() {
        if next == quote {
            return strict.push('"');
        }
        match if next == '\\' { unescape(chars) } else { next } {
            '"' => strict.push_str("\\\""),
            '\\' => strict.push_str("\\\\"),
            control @ ..' ' => _ = write!(strict, "\\u{:04x}", control as u32),
            plain => strict.push(plain),
        }
    }
}

/// Reads what follows a backslash. As in Python, one that starts no escape stands for itself.
fn unescape(chars: &mut Chars<'_>) -> char {
    let mut ahead = chars.clone();
    let code = match ahead.next() {
        Some('n') => Some(0x0a),
        Some('r') => Some(0x0d),
        Some('t') => Some(0x09),
        Some('b') => Some(0x08),
        Some('f') => Some(0x0c),
        Some(same @ ('"' | '\'' | '\\' | '/')) => Some(same as u32),
        Some('x') => hex(&mut ahead, 2),
        Some('U') => hex(&mut ahead, 8),
        Some('u') => hex(&mut ahead, 4).map(|unit| paired(unit, &mut ahead).unwrap_or(unit)),
        _ => None,
    };
    let Some(code) = code else { return '\\' };
    *chars = ahead;
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn paired(high: u32, chars: &mut Chars<'_>) -> Option<u32> {
    let mut ahead = chars.as_str().strip_prefix("\\u").filter(|_| (0xd800..0xdc00).contains(&high))?.chars();
    let low = hex(&mut ahead, 4).filter(|low| (0xdc00..0xe000).contains(low))?;
    *chars = ahead;
    Some(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00))
}

fn hex(chars: &mut Chars<'_>, digits: usize) -> Option<u32> {
    (0..digits).try_fold(0, |code, _| Some(code << 4 | chars.next()?.to_digit(16)?))
}

#[cfg(test)]
mod tests {
    use super::mend;

    #[test]
    fn python_literals_become_json() {
        let python =
            r#"[{'a': 'I\'m "here"\u200d\U0001f4bb\xa0', "b": None, 'c': (True, -inf), 'd': "it's None",}]"#;
        let json = "[{\"a\": \"I'm \\\"here\\\"\u{200d}💻\u{a0}\", \"b\": null, \"c\": [true, null], \"d\": \"it's None\"}]";
        assert_eq!(mend(python), json);
    }

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        assert_eq!(mend(r#"["\ud83d\ude0a\ud83d\u0041\ude0a", NaN]"#), "[\"😊\u{fffd}A\u{fffd}\", null]");
    }
}
