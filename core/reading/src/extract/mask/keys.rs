//! Keys and tokens, known by their form or by the name that they are assigned to.

use std::ops::Range;

use memferry_base::simd::{BLOCK_BYTES, equal, load, within};
use wide::u8x16;

use super::MASK;
use super::addresses::is_webhook;
use super::values::{after, before, before_word, is_random, name_ends, value_after, variable_value};
use crate::extract::clean::find;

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
    ("HPUA", 16),
    ("AKLT", 30),
    ("dop_v1_", 40),
    ("shpat_", 30),
    ("dckr_pat_", 20),
    ("lin_api_", 30),
    ("ntn_", 30),
    ("nvapi-", 30),
    ("pcsk_", 30),
    ("sbp_", 30),
    ("glsa_", 30),
    ("PMAK-", 40),
    ("ATATT3", 40),
    ("AGE-SECRET-KEY-", 40),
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
    "accesskeyid",
    "secretid",
    "jsessionid",
    "phpsessid",
    "secret",
    "token",
    "authorization",
    "密钥",
    "秘钥",
    "令牌",
];

pub fn private_keys(text: &str) -> Vec<Range<usize>> {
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

pub fn tokens(text: &str, from: usize, found: &mut Vec<Range<usize>>) {
    let mut end = from;
    while let Some(start) = long_word(text.as_bytes(), end) {
        end = start
            + text[start..].bytes().take_while(|&byte| is_token(byte) || b".+/&".contains(&byte)).count();
        if is_introduced(&text[..start])
            && let Some(value) = key_at(text, start)
        {
            end = end.max(value.end);
            found.push(value);
            continue;
        }
        // A webhook's address, written without its scheme.
        let run = text[start..end].trim_end_matches('.');
        if run.split_once('/').is_some_and(|(host, _)| host.contains('.')) && is_webhook(run) {
            found.push(start..start + run.len());
        }
        let mut at = start;
        for word in text[start..end].split(['+', '/', '&']) {
            if word.len() >= SHORTEST_TOKEN {
                by_form(text, at, word.trim_end_matches('.'), found);
            }
            at += word.len() + 1;
        }
    }
}

fn by_form(text: &str, mut start: usize, word: &str, found: &mut Vec<Range<usize>>) {
    let dotted =
        word.len() >= 40 && word.contains('.') && DOTTED.iter().any(|prefix| word.starts_with(prefix));
    if dotted || is_bot_token(&text[..start], word) {
        return found.push(start..start + word.len());
    }
    if let Some(secret) = secret_of_access_key(text, start, word) {
        return found.extend([start..start + word.len(), secret]);
    }
    for part in word.split('.') {
        let end = start + part.len();
        if is_issued(part) {
            // Some issuers' keys are base64, unless this one is part of a path.
            let goes_on = text[end..].starts_with(['+', '/', '=']) && !text[..start].ends_with('/');
            found.push(goes_on.then(|| key_at(text, start)).flatten().unwrap_or(start..end));
        }
        start = end + 1;
    }
}

/// Huawei Cloud's keys have no prefix, but come as a pair: 20 capitals and digits, and then 40 letters and digits.
fn secret_of_access_key(text: &str, start: usize, word: &str) -> Option<Range<usize>> {
    if word.len() != 20 || !word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) {
        return None;
    }
    let near = after(text, start + word.len(), 100);
    let is_secret = |word: &&str| word.len() == 40 && is_random(word) && word.contains(char::is_uppercase);
    let secret = near.split(|c: char| !c.is_ascii_alphanumeric()).find(is_secret)?;
    let at = start + word.len() + near.find(secret)?;
    word.contains(char::is_alphabetic).then_some(at..at + secret.len())
}

/// Where the first stretch with no space begins that is as long as the shortest token. Most talk has none.
pub fn first_long_stretch(text: &str) -> Option<usize> {
    long_run(text.as_bytes(), 0, |block| within(block, b'!', b'~'))
}

/// Where the next such run of token characters, `.`, `+`, `/` and `&` begins.
fn long_word(bytes: &[u8], at: usize) -> Option<usize> {
    long_run(bytes, at, |block| {
        within(block | u8x16::splat(0x20), b'a', b'z')
            | within(block, b'-', b'9')
            | equal(block, b'_')
            | equal(block, b'+')
            | equal(block, b'&')
    })
}

fn long_run(bytes: &[u8], mut at: usize, inside: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    // Such a run cannot lie in the middle of a block, so only the ends of each are looked at.
    const _: () = assert!(SHORTEST_TOKEN == BLOCK_BYTES);
    let mut run = 0;
    while at < bytes.len() {
        let gaps = !inside(load(bytes, at)).to_bitmask();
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
fn is_introduced(text: &str) -> bool {
    let padding = [' ', '`', '"', '\'', '*', ':', '：'];
    let text = before(text, text.len(), 64).trim_end_matches(padding);
    match text.strip_suffix(" is").or_else(|| text.strip_suffix(['是', '为'])) {
        Some(name) => is_key_name(name.trim_end_matches(padding)),
        None => {
            let schemes = ["bearer", "authorization:basic", "authorization:token", "apikey", "accesstoken"];
            name_ends(text, &schemes) || is_short_name(text)
        }
    }
}

fn is_key_name(name: &str) -> bool {
    (name_ends(name, KEY_NAMES) && !name_ends(name, &["pagetoken", "nexttoken", "continuationtoken"]))
        // A variable of the environment, unlike `cache_key`.
        || (name.ends_with("_KEY") && !name_ends(name, &["publickey", "publishablekey", "cachekey", "objectkey"]))
        || is_short_name(name)
        // What signs an address lets anyone use it.
        || ["&sig", "?sig", "&Signature", "-Signature"].iter().any(|end| name.ends_with(end))
}

/// What Huawei Cloud and others call an access key and its secret.
fn is_short_name(name: &str) -> bool {
    before_word(name, "ak").or_else(|| before_word(name, "sk")).is_some()
}

/// A Telegram bot's number and then its token.
fn is_bot_token(before: &str, word: &str) -> bool {
    let is_after_id = before.strip_suffix(':').is_some_and(|id| id.ends_with(|c: char| c.is_ascii_digit()));
    is_after_id && word.len() == 35 && word.starts_with("AA")
}

/// The value in `API_KEY=…` or `"token": "…"`.
pub fn assigned(text: &str, name: &str, sign: &Range<usize>) -> Option<Range<usize>> {
    if !is_key_name(name) {
        return None;
    }
    // These two are secrets at any length.
    let login = || {
        let rest = text[sign.end..].trim_start_matches([' ', '"', '\'']).strip_prefix("Basic ")?;
        value_after(text, text.len() - rest.len()).filter(|value| value.text.contains(char::is_uppercase))
    };
    let variable = || variable_value(text, name, sign).filter(|_| name_ends(name, KEY_NAMES));
    key_at(text, sign.end)
        .or_else(|| Some(login().or_else(variable).filter(|value| value.text.len() >= 8)?.range))
}

fn key_at(text: &str, from: usize) -> Option<Range<usize>> {
    let value = value_after(text, from)?;
    let shortest = if value.text.contains(['+', '&', '!', '@', '#']) { 10 } else { SHORTEST_TOKEN };
    // A name in camel case has fewer capitals, and a constant has more.
    let capitals = value.text.bytes().filter(u8::is_ascii_uppercase).count();
    let is_shuffled = (value.text.len()..=2 * value.text.len()).contains(&(3 * capitals))
        && value.text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_key =
        value.text.len() >= shortest && (is_random(value.text) || is_shuffled) && !value.text.contains(' ');
    let is_path = value.text.starts_with(['/', '~', '.']) && value.text.contains('.');
    (is_key && !is_path || value.text.starts_with(MASK)).then_some(value.range)
}

fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}
