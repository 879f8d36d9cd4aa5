//! Masks credentials, known by their form or by the name that they are assigned to.

use std::ops::Range;

use memferry_base::simd::{BLOCK_BYTES, equal, load, within};
use wide::u8x16;

use super::search::find;

const MASK: &str = "[REDACTED]";

/// Issuers' prefixes, and how many characters at least follow each.
const PREFIXES: &[(&str, usize)] = &[
    ("sk-", 20),
    ("sk_live_", 16),
    ("sk_test_", 16),
    ("rk_live_", 16),
    ("whsec_", 20),
    ("ghp_", 20),
    ("gho_", 20),
    ("ghu_", 20),
    ("ghs_", 20),
    ("ghr_", 20),
    ("github_pat_", 20),
    ("glpat-", 20),
    ("xoxb-", 15),
    ("xoxp-", 15),
    ("xoxa-", 15),
    ("xapp-", 15),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AKID", 28),
    ("LTAI", 16),
    ("AIza", 30),
    ("GOCSPX-", 20),
    ("hf_", 30),
    ("gsk_", 30),
    ("xai-", 30),
    ("pplx-", 30),
    ("r8_", 30),
    ("npm_", 30),
    ("pypi-", 40),
    ("lsv2_", 30),
    ("tvly-", 20),
];
/// Prefixes of tokens that have dots in them; `eyJ` is a JSON Web Token.
const DOTTED: &[&str] = &["eyJ", "ya29.", "SG."];
const SHORTEST_TOKEN: usize = 16;

/// How the names of credentials end, without case, `_` or `-`.
const KEY_NAMES: &[&str] = &[
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
    "appkey",
    "accountkey",
    "secret",
    "token",
    "authorization",
    "密钥",
    "令牌",
];
const PASSWORD_NAMES: &[&str] = &["password", "passwd", "密码"];

/// The masked text, if it holds any credential.
pub fn mask(text: &str) -> Option<String> {
    let mut found = private_keys(text);
    found.extend(tokens(text));
    let mut read_to = 0;
    for at in memchr::memchr3_iter(b':', b'=', "：".as_bytes()[0], text.as_bytes()) {
        found.extend(address_password(text, at).or_else(|| assigned(text, at, &mut read_to)));
    }
    if found.is_empty() {
        return None;
    }
    found.sort_by_key(|range| range.start);
    let (mut masked, mut from) = (String::new(), 0);
    for range in found {
        if range.start >= from {
            masked.extend([&text[from..range.start], MASK]);
        }
        from = from.max(range.end);
    }
    masked.push_str(&text[from..]);
    Some(masked)
}

fn private_keys(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = find(text, from, "-----BEGIN ") {
        let Some(body) = find(text, start + 5, "-----").map(|at| at + 5) else { break };
        from = body;
        if !text[start..body].contains("PRIVATE KEY") {
            continue;
        }
        let next = find(text, body, "-----").filter(|&at| text[at..].starts_with("-----END"));
        from = next.and_then(|at| Some(find(text, at + 5, "-----")? + 5)).unwrap_or_else(|| {
            // A paste that stops short still gives most of the key away.
            let encoded =
                |line: &&str| line.trim().bytes().all(|byte| is_token(byte) || b"+/=".contains(&byte));
            body + text[body..].split_inclusive('\n').take_while(encoded).map(str::len).sum::<usize>()
        });
        if from > body + SHORTEST_TOKEN {
            found.push(start..from);
        }
    }
    found
}

fn tokens(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut end) = (Vec::new(), 0);
    while let Some(mut start) = long_word(text.as_bytes(), end) {
        end = start + text[start..].bytes().take_while(|&byte| is_token(byte) || byte == b'.').count();
        let word = text[start..end].trim_end_matches('.');
        let dotted =
            word.len() >= 40 && word.contains('.') && DOTTED.iter().any(|prefix| word.starts_with(prefix));
        if dotted || is_placed(&text[..start], word) || (is_introduced(&text[..start]) && is_random(word)) {
            found.push(start..start + word.len());
        } else {
            for part in word.split('.') {
                found.extend(is_issued(part).then_some(start..start + part.len()));
                start += part.len() + 1;
            }
        }
    }
    found
}

/// Where the next run of token characters and dots begins that is as long as the shortest token.
fn long_word(bytes: &[u8], mut at: usize) -> Option<usize> {
    // Such a run cannot lie in the middle of a block, so only the ends of each are looked at.
    const _: () = assert!(SHORTEST_TOKEN == BLOCK_BYTES);
    let mut run = 0;
    while at < bytes.len() {
        let block = load(bytes, at);
        let letters = within(block | u8x16::splat(0x20), b'a', b'z');
        let inside = letters | within(block, b'0', b'9') | within(block, b'-', b'.') | equal(block, b'_');
        let gaps = !inside.to_bitmask();
        if run + gaps.trailing_zeros() as usize >= SHORTEST_TOKEN {
            return Some(at - run);
        }
        run = (gaps << BLOCK_BYTES).leading_zeros() as usize;
        at += BLOCK_BYTES;
    }
    None
}

fn is_issued(word: &str) -> bool {
    PREFIXES.iter().any(|(prefix, least)| {
        // Rules out `sk-learn-compatible-estimators`.
        let unlike_words =
            |rest: &str| rest.split(['-', '_']).any(|part| part.len() >= 16 || is_random(part));
        word.strip_prefix(prefix).is_some_and(|rest| rest.len() >= *least && unlike_words(rest))
    })
}

/// After `Bearer ` or `my API key is `.
fn is_introduced(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '`', '"', '\'']);
    let named = before.strip_suffix(" is").or_else(|| before.strip_suffix('是'));
    named.map_or_else(
        || {
            name_ends(
                before,
                &["bearer", "authorization:basic", "authorization:token", "apikey", "accesstoken"],
            )
        },
        is_key_name,
    )
}

fn is_key_name(name: &str) -> bool {
    (name_ends(name, KEY_NAMES) && !name_ends(name, &["pagetoken", "nexttoken", "continuationtoken"]))
        // A variable of the environment, unlike `cache_key`.
        || (name.ends_with("_KEY") && !name_ends(name, &["publickey", "publishablekey", "cachekey", "objectkey"]))
}

/// A Telegram bot's number and then its token, or the last part of a Slack webhook's address.
fn is_placed(before: &str, word: &str) -> bool {
    let bot = before.strip_suffix(':').is_some_and(|id| id.ends_with(|c: char| c.is_ascii_digit()));
    let hook =
        || before.rsplitn(4, '/').nth(3).is_some_and(|host| host.ends_with("hooks.slack.com/services"));
    (bot && word.len() == 35 && word.starts_with("AA")) || (before.ends_with('/') && hook())
}

/// The password in `postgres://user:password@host`.
fn address_password(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix("://")?;
    let authority = &rest[..rest.find(|c: char| c.is_whitespace() || c == '/').unwrap_or(rest.len())];
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = at + 3 + user.len() + 1;
    let placeholder =
        password.starts_with(['$', '<', '{', '*']) || matches!(password, "" | "password" | "pass");
    (!placeholder).then_some(start..start + password.len())
}

/// The value in `API_KEY=…` or `"password": "…"`. Nothing before `read_to` is read again.
fn assigned(text: &str, at: usize, read_to: &mut usize) -> Option<Range<usize>> {
    if at < *read_to {
        return None;
    }
    let padding = [' ', '"', '\'', '`'];
    let rest = text[at..].strip_prefix([':', '=', '：'])?.trim_start_matches(padding);
    let name = text[..at].trim_end_matches(padding);
    let shortest = match () {
        () if is_key_name(name) => SHORTEST_TOKEN,
        () if name_ends(name, PASSWORD_NAMES) => 8,
        () => return None,
    };
    let length =
        rest.bytes().take_while(|byte| byte.is_ascii_graphic() && !b"\"'`,;&()[]<>{}".contains(byte));
    let (value, after) = rest.split_at(length.count());
    let value = value.trim_end_matches('.');
    let code = after.starts_with(['(', '[']) || value.starts_with('$') || value.contains("://");
    let start = text.len() - rest.len();
    *read_to = start + value.len();
    (value.len() >= shortest && is_random(value) && !code).then_some(start..start + value.len())
}

fn name_ends(text: &str, names: &[&str]) -> bool {
    names.iter().any(|name| {
        let mut letters = text.bytes().rev().take(32).filter(|byte| !b"_- ".contains(byte));
        name.bytes()
            .rev()
            .all(|wanted| letters.next().is_some_and(|byte| byte.to_ascii_lowercase() == wanted))
    })
}

fn is_random(word: &str) -> bool {
    word.len() >= 8
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}
