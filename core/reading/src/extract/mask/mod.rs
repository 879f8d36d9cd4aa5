//! Finds what must not be remembered: credentials, card and id numbers, and whatever else the user names.

mod addresses;
mod choice;
mod contacts;
mod full_width;
mod keys;
mod marks;
mod numbers;
mod passwords;
mod values;

use std::ops::Range;

pub use choice::Mask;
use full_width::Narrowed;
use marks::Mark;

use super::{Options, Reason, Reasons};

/// What stands in for anything that is masked.
pub const MASK: &str = "[REDACTED]";

/// How many of each a text holds, whether or not they are masked.
#[derive(Clone, Copy, Default)]
pub struct Contacts {
    pub emails: u16,
    pub phones: u16,
}

#[derive(Default)]
struct Found {
    secrets: Vec<Range<usize>>,
    emails: Vec<Range<usize>>,
    phones: Vec<Range<usize>>,
}

/// The masked text and the reasons for it, if the options mask anything in it.
pub fn mask(text: &str, options: &Options) -> (Option<(String, Reasons)>, Contacts) {
    let Found { mut secrets, emails, phones } = find(text);
    let count = |found: &[Range<usize>]| u16::try_from(found.len()).unwrap_or(u16::MAX);
    let contacts = Contacts { emails: count(&emails), phones: count(&phones) };
    if options.keeps(Reason::Secret) {
        secrets.clear();
    }
    let mut chosen = Vec::new();
    for mask in &options.mask {
        match mask {
            Mask::Email => chosen.extend_from_slice(&emails),
            Mask::Phone => chosen.extend_from_slice(&phones),
            Mask::Pattern(pattern) => chosen.extend(pattern.find_in(text)),
        }
    }
    let mut reasons = Reasons::default();
    reasons.extend((!secrets.is_empty()).then_some(Reason::Secret));
    reasons.extend((!chosen.is_empty()).then_some(Reason::Personal));
    secrets.append(&mut chosen);
    ((!secrets.is_empty()).then(|| (replace(text, secrets), reasons)), contacts)
}

fn find(text: &str) -> Found {
    let mut found = Found::default();
    if let Some(start) = keys::first_long_stretch(text) {
        found.secrets = keys::private_keys(text);
        keys::tokens(text, start, &mut found.secrets);
    }
    found.secrets.extend(passwords::alone(text));
    let mut has_wide_digits = false;
    // Values, addresses and numbers are each read once, however many marks lie inside them.
    let (mut value_end, mut address_end, mut number_end) = (0, 0, 0);
    marks::each(text, |mark, at| match mark {
        Mark::Number if at >= number_end => {
            let number = numbers::Number::at(text, at);
            let secret = number.secret();
            let phone = secret.is_none().then(|| contacts::phone(&number)).flatten();
            // After a space, another number may begin.
            let first_end = text[at..number.end].find(' ').map_or(number.end, |length| at + length);
            number_end = secret.as_ref().or(phone.as_ref()).map_or(first_end, |found| found.end);
            found.secrets.extend(secret);
            found.phones.extend(phone);
        }
        Mark::Number => {}
        Mark::WideDigit => has_wide_digits = true,
        Mark::Sign(_) if text[at..].starts_with('@') => found.emails.extend(contacts::email(text, at)),
        Mark::Sign(_) if text[at..].starts_with("://") => {
            if at >= address_end {
                found.secrets.extend(addresses::secret(text, at, &mut address_end));
            }
        }
        _ if at < value_end => {}
        _ => {
            let value = match mark {
                Mark::Sign(length) => assigned(text, at..at + length),
                _ => passwords::told(text, at),
            };
            value_end = value.as_ref().map_or(value_end, |value| value.end);
            found.secrets.extend(value);
        }
    });
    if has_wide_digits { find_narrowed(text) } else { found }
}

fn find_narrowed(text: &str) -> Found {
    let narrowed = Narrowed::of(text);
    let mut found = find(&narrowed.text);
    for range in found.secrets.iter_mut().chain(&mut found.emails).chain(&mut found.phones) {
        *range = narrowed.original(range);
    }
    found
}

/// The value after the sign in `API_KEY=…`, `"password": "…"` or `<token>…`.
fn assigned(text: &str, sign: Range<usize>) -> Option<Range<usize>> {
    let name = values::name_before(text, &sign)?;
    keys::assigned(text, name, &sign)
        .or_else(|| passwords::assigned(text, name, &sign))
        .or_else(|| passwords::paired(text, name, &sign))
        .or_else(|| addresses::cookies(text, name, &sign))
        .or_else(|| addresses::login(text, &sign))
}

fn replace(text: &str, mut found: Vec<Range<usize>>) -> String {
    found.sort_by_key(|range| range.start);
    let (mut masked, mut from) = (String::new(), 0);
    for range in found {
        if range.start >= from {
            masked.extend([&text[from..range.start], MASK]);
        }
        from = from.max(range.end);
    }
    masked + &text[from..]
}
