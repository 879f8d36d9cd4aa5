//! Credentials in what is sent over HTTP: addresses, cookies and `curl` commands.

use std::ops::Range;

use super::MASK;
use super::values::{after, before, is_random, is_word, name_ends, value_after};

/// In the host or as a step of the path, these mark an address that anyone who knows it can post to.
const HOOKS: &[&str] = &["hook", "hooks", "webhook", "webhooks", "webhookb2", "incomingwebhook", "robot"];

/// The password in an address, or the whole of a webhook's. `at` is its `://`, and `end` is set to its end.
pub fn secret(text: &str, at: usize, end: &mut usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let rest = &text.as_bytes()[start..];
    let ends = |&at: &usize| {
        !rest[at].is_ascii_graphic() || b"\"'`<>\\".contains(&rest[at]) || rest[at..].starts_with(b"://")
    };
    let address = &text[start..start + (0..rest.len()).find(ends).unwrap_or(rest.len())];
    *end = start + address.len();
    if is_webhook(address) {
        let scheme = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        return Some(scheme..start + address.trim_end_matches(['.', ',', ';', ')']).len());
    }
    password(address).map(|found| start + found.start..start + found.end)
}

pub fn is_webhook(address: &str) -> bool {
    let is_hook = |step: &str| HOOKS.iter().any(|hook| hook.eq_ignore_ascii_case(step));
    let Some((host, path)) = address.split_once('/').filter(|(host, _)| *host != "github.com") else {
        return false;
    };
    let mut steps = path.split(['/', '?', '=', '&', '@', '.', ')', ',']);
    let is_secret = |step: &str| {
        let is_uuid = step.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        is_uuid || step == MASK || step.split(['-', '_']).any(|part| part.len() >= 16 && is_random(part))
    };
    (host.split('.').any(is_hook) || steps.any(is_hook)) && steps.any(is_secret)
}

/// In `user:password@host`. A password may hold a `/` or an `@` that nobody escaped.
fn password(address: &str) -> Option<Range<usize>> {
    let (user, rest) = address.split_once(':').filter(|(user, _)| !user.contains(['/', '[']))?;
    let first = rest.find('@')?;
    let host_end = rest[first..].find('/').map_or(rest.len(), |length| first + length);
    let password = &rest[..rest[..host_end].rfind('@')?];
    let is_port = password.starts_with(|c: char| c.is_ascii_digit())
        && password.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['/', '?', ',']);
    let is_stand_in =
        password.starts_with(['$', '{', '*']) || matches!(password, "" | "password" | "pass" | MASK);
    (!is_port && !is_stand_in).then_some(user.len() + 1..user.len() + 1 + password.len())
}

/// All the pairs in `Cookie: a=1; b=2` or `--cookie "a=1"`.
pub fn cookies(text: &str, name: &str, sign: &Range<usize>) -> Option<Range<usize>> {
    let start = if name_ends(name, &["cookie", "cookies"]) {
        text.len() - text[sign.end..].trim_start_matches([' ', '"', '\'', '`', '\\', '*']).len()
    } else {
        let near = before(name, name.len(), 64);
        let rest = near.trim_end_matches(|c: char| is_word(c) || ".-".contains(c));
        let flag = rest.trim_end_matches(['"', '\'']);
        let is_flagged =
            flag.ends_with("--cookie ") || flag.ends_with(" -b ") && is_in_curl(text, sign.start);
        is_flagged.then_some(name.len() - (near.len() - rest.len()))?
    };
    let mut end = start + pair_length(&text[start..])?;
    while let Some(rest) = text[end..].strip_prefix(';').map(|rest| rest.trim_start_matches(' '))
        && let Some(length) = pair_length(rest)
    {
        end = text.len() - rest.len() + length;
    }
    (end - start >= 8).then_some(start..end)
}

fn pair_length(text: &str) -> Option<usize> {
    let name =
        text.bytes().take(64).take_while(|&byte| is_word(byte.into()) || b".-".contains(&byte)).count();
    let value = text[name..].strip_prefix('=').filter(|value| name > 0 && !value.starts_with(['$', '{']))?;
    let length =
        value.bytes().take_while(|byte| byte.is_ascii_graphic() && !b";\"'`\\<".contains(byte)).count();
    (length > 0).then_some(name + 1 + length)
}

/// The password in `curl -u user:password`.
pub fn login(text: &str, sign: &Range<usize>) -> Option<Range<usize>> {
    if &text[sign.clone()] != ":" || after(text, sign.end, 1).trim().is_empty() {
        return None;
    }
    let near = before(text, sign.start, 96);
    let rest = near.trim_end_matches(|c: char| c.is_ascii_graphic() && c != '=');
    let user = &text[sign.start - (near.len() - rest.len())..sign.start];
    let is_flagged = user.len() > 2 && user.starts_with("-u")
        || [" -u ", "--user ", "--user=", "--proxy-user "].iter().any(|flag| rest.ends_with(flag));
    let value = (is_flagged && is_in_curl(text, sign.start)).then(|| value_after(text, sign.end))??;
    (!matches!(value.text, "password" | "pass")).then_some(value.range)
}

fn is_in_curl(text: &str, at: usize) -> bool {
    before(text, at, 512).contains("curl")
}
