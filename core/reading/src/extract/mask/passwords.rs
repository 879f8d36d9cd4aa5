//! Passwords, which have no form of their own and are known by the words round them.

use std::ops::Range;

use super::MASK;
use super::numbers::REFERENCES;
use super::values::{
    Value, after, before, before_word, is_random, is_word, name_ends, value_after, variable_value,
};

/// Each begins with one of the marks. In a name, only the end counts.
const WORDS: &[&str] = &[
    "password",
    "密码",
    "passwd",
    "passphrase",
    "passcode",
    "pwd",
    "密碼",
    "口令",
    "パスワード",
    "비밀번호",
    "passwort",
    "kennwort",
    "wachtwoord",
    "passe",
    "contraseña",
    "senha",
    "пароль",
    "Пароль",
    "ПАРОЛЬ",
];
/// These also have other meanings, so what follows them must have a password's form.
const SHORT_WORDS: &[&str] = &["pin", "pass", "pw"];
/// Programs that take a password after a short flag, and that flag with any space after it.
const PROGRAMS: [(&str, &str); 6] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("sshpass", "-p "),
    ("docker login", "-p "),
    ("redis-cli", "-a "),
    ("valkey-cli", "-a "),
];
/// After these, a plain word may be the password too, since [`STATES`] are known in this language.
const ENGLISH_LINKS: &[&str] = &["is", "was", "'s"];
const OTHER_LINKS: &[&str] =
    &["to", "as", "will", "ist", "lautet", "es", "est", "é", "è", "-", "—", "|", "это"];
const CJK_LINKS: [char; 8] = ['是', '为', '為', '成', '了', 'は', '는', '은'];
/// These begin the words that say what a password is for.
const PURPOSES: &[&str] =
    &["for", "to", "of", "on", "at", "i", "we", "has", "für", "de", "del", "do", "da", "du", "para", "от"];
/// What people say of a password, where its ending does not show that.
const STATES: &str = "already always anymore awful blank broken complex complicated correct current default different \
    difficult elsewhere empty enough forgotten garbage gibberish hidden identical incorrect insecure invalid known \
    lengthy longer lowercase mandatory necessary numeric obsolete obvious optional plaintext private public random \
    rubbish secret secure shorter similar simple somewhere stolen string strong stronger stupid temporary there \
    unique unknown unsafe unset uppercase useless visible weaker written wrong false null none nil true undefined \
    varchar boolean number weak fine";
const STATE_ENDINGS: &[&str] = &["ed", "ing", "ble", "ly", "ive", "ous", "less", "ful", "ent", "ant"];
/// After a number, these make it a length.
const UNITS: &[&str] = &["char", "digit", "letter", "bit", "byte", "day", "位", "个", "天", "文字", "桁"];

/// The value in `DB_PASS=…` or `**Password:** …`.
pub fn assigned(text: &str, name: &str, sign: &Range<usize>) -> Option<Range<usize>> {
    let is_setting = &text[sign.clone()] != ":" && &text[sign.clone()] != "：";
    if before_word(name, "pin").is_some() {
        return value_after(text, sign.end).filter(|value| is_pin(value.text)).map(|value| value.range);
    }
    // Alone and before a colon, it may be a boarding pass.
    let is_short = ["pass", "pw"].iter().filter_map(|word| before_word(name, word)).any(|rest| {
        is_setting
            || name.ends_with(['"', 'S'])
            || rest.ends_with(|c: char| is_word(c) || ".-\"".contains(c))
            || value_after(text, sign.end).is_some_and(|value| is_mixed(value.text))
    });
    if !is_short && !name_ends(name, WORDS) {
        return None;
    }
    // A form may have the value on the next line.
    let below = text[sign.end..].trim_start_matches([' ', '*', '\r']).strip_prefix('\n');
    if let Some(below) = below.filter(|_| !is_setting).map(str::trim_start) {
        let is_alone = |value: &Value<'_>| value.after.is_empty() || value.after.starts_with(['\n', '\r']);
        let value = value_after(text, text.len() - below.len())?;
        return (is_alone(&value) && is_strong(&value)).then_some(value.range);
    }
    let value = value_after(text, sign.end)?;
    if name_ends(name, &["pwd"]) && value.text.starts_with(['/', '~']) {
        return None;
    }
    let is_tight = is_setting && name.len() == sign.start && value.range.start == sign.end;
    let is_literal = value.is_quoted || is_tight && !value.text.contains(['.', '_']);
    let is_password = is_strong(&value)
        || is_literal && value.text.len() >= 3 && value.text.is_ascii() && !is_ordinary(value.text)
        || is_plain_word(&value)
        || variable_value(text, name, sign)
            .is_some_and(|value| value.text.len() >= 4 && !is_state(value.text));
    is_password.then_some(value.range)
}

/// The password in a sentence, such as "my password is X" or "密码改成了X". A word for one may start at `at`.
pub fn told(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = &text.as_bytes()[at..];
    let first = rest.first()?.to_ascii_lowercase();
    match first {
        b'-' => return flagged(text, at),
        b'b' => return identified(text, at),
        _ => {}
    }
    let starts = |word: &&&str| {
        word.as_bytes()[0] == first
            && rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    let word = WORDS.iter().find(starts).or_else(|| SHORT_WORDS.iter().find(starts))?;
    let end = at + word.len();
    let is_inside = text[..at].ends_with(|c: char| c.is_ascii_alphabetic()) && word.len() <= 4;
    if word.is_ascii() && (is_inside || text[end..].starts_with(|c: char| c.is_ascii_alphabetic())) {
        return None;
    }
    let filler =
        [" code", " number", "码"].iter().find(|filler| *word == "pin" && text[end..].starts_with(**filler));
    let end = end + filler.map_or(0, |filler| filler.len());
    let fits = |value: &Value<'_>, may_be_a_word: bool| match *word {
        "pin" => is_pin(value.text),
        "pass" | "pw" => is_strong(value) && is_mixed(value.text),
        "pwd" if value.text.starts_with(['/', '~']) => false,
        _ => is_strong(value) || may_be_a_word && is_plain_word(value),
    };
    let linked = links(text, end).into_iter().find_map(|(from, may_be_a_word)| {
        let rest = text[from..].trim_start_matches([' ', ':', '：']);
        let rest = ["be ", "now ", "still ", "just "]
            .iter()
            .fold(rest, |rest, word| rest.strip_prefix(word).unwrap_or(rest));
        value_after(text, text.len() - rest.len())
            .filter(|value| fits(value, may_be_a_word) && !is_address(value.text))
    });
    // With no word between them, only what could hardly be anything else.
    let adjacent = || {
        let is_apart = text[end..].starts_with(' ') || !word.is_ascii();
        let near = after(text, end, 64).trim_start_matches(' ');
        let has_digit =
            || near.bytes().take_while(|byte| (b'!'..0xe0).contains(byte)).any(|byte| byte.is_ascii_digit());
        if !is_apart || !(near.starts_with(['"', '\'', '`', '“', '「']) || has_digit()) {
            return None;
        }
        value_after(text, end).filter(|value| {
            value.text.len() >= 6
                && value.text.starts_with(char::is_alphanumeric)
                && value.text.contains(|c: char| c.is_ascii_digit())
                && fits(value, false)
        })
    };
    // "sha256 is the password hash" speaks of something else.
    let leading = || {
        let next = text[end..]
            .strip_prefix(' ')
            .and_then(|rest| rest.split(|c: char| !c.is_ascii_alphabetic()).next());
        let is_whole = next
            .is_none_or(|next| PURPOSES.iter().chain(&["", "and", "but", "now"]).any(|&word| word == next));
        told_first(text, at).filter(|value| is_whole && fits(value, false))
    };
    linked.or_else(adjacent).or_else(leading).map(|value| value.range)
}

/// A whole message that is one word of capitals, small letters, digits and signs, as sent when asked for a password.
pub fn alone(text: &str) -> Option<Range<usize>> {
    let is_sign = |c: char| "!@#$%^&*".contains(c);
    let is_password = (8..=32).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || is_sign(c))
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.contains(is_sign)
        && is_mixed(text)
        && !REFERENCES.iter().any(|word| text.to_ascii_lowercase().starts_with(word));
    is_password.then_some(0..text.len())
}

/// Where a password may begin in the rest of the clause, and whether it may be a plain word there.
fn links(text: &str, from: usize) -> Vec<(usize, bool)> {
    let near = after(text, from, 64);
    let spaced =
        near.strip_prefix('，').filter(|rest| rest.starts_with('是')).unwrap_or(near).trim_start_matches(' ');
    // Kana, Han and Hangul.
    let count = spaced.chars().take(8).take_while(|c| ('\u{3041}'..'\u{d7b0}').contains(c)).count();
    let (between, rest) = spaced.split_at(count * '密'.len_utf8());
    if count > 0 {
        let is_link = count < 8
            && between.ends_with(CJK_LINKS)
            && !between.contains(['不', '器'])
            && (!between.ends_with('了') || between.contains(['改', '换', '设', '成', '用']));
        return Vec::from_iter(is_link.then_some((from + near.len() - rest.len(), true)));
    }
    // Most mentions go on with some other word, or end their sentence.
    let (first, rest) = spaced.split_at(spaced.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_listed = || {
        [ENGLISH_LINKS, OTHER_LINKS, PURPOSES]
            .iter()
            .any(|words| words.iter().any(|word| word.eq_ignore_ascii_case(first)))
    };
    if rest.starts_with([' ', '.', '\n', '。']) && !is_listed() {
        return Vec::new();
    }
    let (mut found, mut end) = (Vec::new(), from);
    let mut is_first = true;
    for whole in near.split_inclusive(' ') {
        let spaced = whole.split(['\n', ',', '?', '，', '。', '？']).next().unwrap_or_default();
        end += spaced.len();
        let word = spaced.trim_end_matches([' ', ':']).trim_start_matches(['*', '`']).to_lowercase();
        let is_english = ENGLISH_LINKS.contains(&&*word);
        if is_english || OTHER_LINKS.contains(&&*word) || !is_first && spaced.ends_with(": ") {
            found.push((end, is_english));
        } else if is_first && !word.is_empty() && !PURPOSES.contains(&&*word) {
            break;
        }
        is_first &= word.is_empty();
        if spaced.ends_with(". ") || spaced.len() < whole.len() {
            break;
        }
    }
    found
}

/// The password in `mysql -pX` or `sshpass -p X`. Other programs take a port or a path so.
fn flagged(text: &str, at: usize) -> Option<Range<usize>> {
    let command = before(text, at, 160).strip_suffix(' ')?.rsplit(['\n', '|', ';']).next()?;
    let (_, flag) = PROGRAMS.iter().find(|(program, _)| command.contains(program))?;
    let rest = text[at..].strip_prefix(flag).filter(|rest| !rest.starts_with([' ', '-']))?;
    let value = value_after(text, text.len() - rest.len())?;
    // A later command may take a port with the same flag.
    let is_port = value.text.split(':').all(|part| part.parse::<u16>().is_ok());
    (is_strong(&value) && !is_port).then_some(value.range)
}

/// The password in SQL's `CREATE USER … IDENTIFIED BY 'X'`. `at` is the `BY`.
fn identified(text: &str, at: usize) -> Option<Range<usize>> {
    let statement = before(text, at, 200).rsplit(';').next()?.to_ascii_lowercase();
    let (start, _) = statement.rsplit_once("identified ")?;
    let is_sql = ["create user", "alter user", "grant "].iter().any(|words| start.contains(words));
    let value = value_after(text, at + "by ".len())?;
    (is_sql && !is_ordinary(value.text)).then_some(value.range)
}

/// The second of the pair in `auth=("name", "X")`, as Python's HTTP clients take a login.
pub fn paired(text: &str, name: &str, sign: &Range<usize>) -> Option<Range<usize>> {
    if !name_ends(name, &["auth"]) {
        return None;
    }
    let near = after(text, sign.end, 96);
    let (call, pair) = near.trim_start_matches(' ').split_once('(')?;
    let (user, rest) = pair.split_once(',')?;
    let is_pair = call.chars().all(|c| is_word(c) || c == '.') && !user.contains([')', '\n']);
    let value = value_after(text, sign.end + near.len() - rest.len())?;
    (is_pair && value.is_quoted && !is_ordinary(value.text)).then_some(value.range)
}

/// "X is my password"
fn told_first(text: &str, at: usize) -> Option<Value<'_>> {
    if !text[..at].ends_with([' ', '的', '新']) {
        return None;
    }
    let links =
        [" is my ", " is the ", " is my new ", " as my ", " as the ", " as my new ", "是我的", "是新"];
    let rest = links.iter().find_map(|link| text[..at].strip_suffix(link))?.trim_end_matches(' ');
    let near = before(rest, rest.len(), 64);
    let start = rest.len() - (near.len() - near.trim_end_matches(|c: char| c.is_ascii_graphic()).len());
    value_after(text, start)
        .filter(|value| value.range.end <= at && value.text.contains(|c: char| c.is_ascii_digit()))
}

/// It has something that a word has not: a digit, a sign, or a capital inside.
fn is_strong(value: &Value<'_>) -> bool {
    let Value { text, after, is_quoted, .. } = *value;
    let bare = text.trim_end_matches('!');
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let has_sign = bare.contains(|c: char| c.is_ascii_punctuation() && !"-_./'()".contains(c));
    let has_capital =
        text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_phrase = text.split('-').count() > 2 && text.split('-').all(|word| word.len() > 2);
    let unit =
        |rest: &str| UNITS.iter().any(|unit| rest.trim_start_matches([' ', '-', '+']).starts_with(unit));
    let is_length = text.starts_with(|c: char| c.is_ascii_digit())
        && (text.len() <= 5 && unit(after) || unit(text.trim_start_matches(|c: char| c.is_ascii_digit())));
    let is_name = !has_digit && !has_sign && (names_a_password(text) || text.contains('.'));
    let is_sentence = is_quoted && text.contains(' ') && names_a_password(text);
    text.len() >= 4
        && (has_digit || has_sign || has_capital || is_phrase || text.starts_with(MASK))
        && !(is_length || is_name || is_sentence)
}

/// A word that ends its clause, and is not one that describes a password.
fn is_plain_word(value: &Value<'_>) -> bool {
    let word = value.text.trim_end_matches('!');
    let rest = value.after.trim_start_matches(' ');
    let ends_clause = !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '?')
        || ["and ", "but ", "so "].iter().any(|word| rest.starts_with(word));
    let is_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ');
    // Any word can be among the several of a passphrase.
    let is_phrase =
        value.is_quoted && word.split(' ').count() > 3 && word.split(' ').all(|word| word.len() > 3);
    is_phrase && is_word && !names_a_password(word)
        || word.len() >= 6
            && is_word
            && (ends_clause || value.is_quoted)
            && !is_ordinary(word)
            && !describes(word)
}

fn is_ordinary(word: &str) -> bool {
    names_a_password(word) || word.split(' ').any(is_state)
}

fn is_state(word: &str) -> bool {
    STATES.split(' ').any(|state| state.eq_ignore_ascii_case(word))
}

fn describes(word: &str) -> bool {
    STATE_ENDINGS.iter().any(|ending| word.to_ascii_lowercase().ends_with(ending))
}

/// As a variable that holds one does.
fn names_a_password(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["passw", "pwd"].iter().any(|word| text.contains(word)) || text.ends_with("pass")
}

/// It has a digit and letters of both cases.
fn is_mixed(text: &str) -> bool {
    is_random(text) && text.contains(char::is_uppercase) && text.contains(char::is_lowercase)
}

/// As in "send the password to ann@example.com".
fn is_address(text: &str) -> bool {
    let ending = text.split_once('@').and_then(|(_, host)| host.rsplit_once('.'));
    ending.is_some_and(|(_, ending)| ending.bytes().all(|byte| byte.is_ascii_lowercase()))
        && !text.contains(char::is_uppercase)
}

fn is_pin(text: &str) -> bool {
    (4..=8).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}
