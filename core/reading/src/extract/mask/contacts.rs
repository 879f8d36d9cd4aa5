//! E-mail addresses and phone numbers.

use std::ops::Range;

use super::numbers::Number;
use super::values::{after, before, is_word};

const PHONE_WORDS: &[&str] =
    &["phone", "tel:", "tel.", "mobile", "call me", "whatsapp", "电话", "手机", "電話"];

/// The address round the `@` at `at`.
pub fn email(text: &str, at: usize) -> Option<Range<usize>> {
    let near = before(text, at, 96);
    let rest = near.trim_end_matches(|c: char| is_word(c) || ".%+-".contains(c));
    let local = near[rest.len()..].trim_start_matches(['.', '-']);
    let near = after(text, at + 1, 255);
    let domain = near.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c)).next()?;
    let domain = domain.trim_end_matches(['.', '-']);
    let (_, ending) = domain.rsplit_once('.')?;
    let is_in_address =
        rest.rsplit(|c: char| !c.is_ascii_graphic()).next().is_some_and(|word| word.contains("://"));
    let is_email = !matches!(local, "" | "git")
        && ending.len() >= 2
        && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
        // As in `logo@2x.png`.
        && !matches!(ending, "png" | "jpg" | "webp" | "svg")
        && !is_in_address;
    is_email.then_some(at - local.len()..at + 1 + domain.len())
}

pub fn phone(number: &Number<'_>) -> Option<Range<usize>> {
    let (text, lead) = (number.text, &number.text[..number.start]);
    let is_named = || {
        let near = before(text, number.start, 24).to_ascii_lowercase();
        PHONE_WORDS.iter().any(|word| near.contains(word))
    };
    let (_, found) = number.beginnings().find(|(digits, range)| {
        let written = &text[range.clone()];
        let groups =
            || written.split(|c: char| !c.is_ascii_digit()).map(str::len).filter(|&length| length > 0);
        let has_form = match digits {
            _ if lead.ends_with('+') => (10..=15).contains(&digits.len()),
            // A Chinese mobile.
            [b'1', b'3'..=b'9', ..] if groups().eq([11]) || groups().eq([3, 4, 4]) => true,
            // With the trunk prefix of most countries.
            [b'0', b'1'..=b'9', ..] if (10..=12).contains(&digits.len()) => {
                groups().all(|length| length >= 2)
            }
            _ => groups().eq([3, 3, 4]) || groups().eq([1, 3, 3, 4]),
        };
        let is_date =
            !lead.ends_with('+') && [[4, 2, 2], [2, 2, 4]].iter().any(|date| groups().take(3).eq(*date));
        !text[range.end..].starts_with(is_word) && !is_date && (has_form || digits.len() <= 13 && is_named())
    })?;
    let has_sign = lead.ends_with('+') || lead.ends_with('(') && text[found.clone()].contains(')');
    (!number.is_reference()).then(|| found.start - usize::from(has_sign)..found.end)
}
