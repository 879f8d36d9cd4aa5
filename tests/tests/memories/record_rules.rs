//! What counts as a memory record.

use memferry_core::backup::Record;
use serde_json::{Value, json};

fn with(field: &str, value: Value) -> String {
    let mut record = json!({ "content": "Likes tea.", "strategy_type": "semantic" });
    record[field] = value;
    record.to_string()
}

#[test]
fn a_clean_line_is_kept_byte_for_byte() {
    let line = r#"{"n": 1.10, "big": 12345678901234567890123, "content": "caf\u00e9", "strategy_type": "new_kind", "session_id": "", "created_at": "2026-01-05T08:00:00.123456+08:00"}"#;
    let record = Record::parse(line).unwrap();
    assert_eq!((&*record.json, &*record.content, record.session_id), (line, "café", None));
    assert_eq!(record.created_at, Some(1_767_571_200_123));
}

#[test]
fn what_has_one_meaning_is_mended_and_the_rest_kept() {
    let line = r#"{"Content":"x","strategyType":"User Preference","ACTOR_ID":42,"session_id":"C7F4E5C4-4C95-7E2A-9877-9A0508B2CD06","extraction_meta":"{\"a\":\n1}","created_at":"2026/1/5 08:00","n":1.10}"#;
    assert_eq!(
        Record::parse(line).unwrap().json,
        r#"{"content":"x","strategy_type":"user_preference","actor_id":"42","session_id":"c7f4e5c4-4c95-7e2a-9877-9a0508b2cd06","extraction_meta":{"a": 1},"created_at":"2026-01-05T08:00:00.000Z","n":1.10}"#
    );
}

#[test]
fn limits_count_utf16_units() {
    assert!(Record::parse(&with("content", "记".repeat(10_000).into())).is_ok());
    assert!(Record::parse(&with("content", "😀".repeat(5_000).into())).is_ok());
    assert!(Record::parse(&with("content", ("😀".repeat(5_000) + ".").into())).is_err());
    assert!(Record::parse(&with("actor_id", "张".repeat(64).into())).is_ok());
}

#[test]
fn each_fault_is_named() {
    for (line, cause) in [
        (with("content", " \n".into()), "content is missing"),
        (with("content", json!(["x"])), "content is not a string"),
        (with("strategy_type", Value::Null), "strategy_type is missing"),
        (with("assistant_id", "a".repeat(65).into()), "assistant_id is longer"),
        (with("session_id", "thread-7".into()), "not a UUID"),
        (with("extraction_meta", json!([1])), "not a JSON object"),
        (r#"{"content":"a","content":"b","strategy_type":"summary"}"#.into(), "twice"),
        (r#"{"content":"\ud83d","strategy_type":"summary"}"#.into(), "half of a character"),
        (r#"{"content":"a"#.into(), "cut short"),
        (r#"{"content":"a"} x"#.into(), "column 17"),
        ("[]".into(), "not a JSON object"),
    ] {
        let reason = Record::parse(&line).unwrap_err().en;
        assert!(reason.contains(cause), "{line}: {reason}");
    }
}

#[test]
fn a_damaged_line_is_refused_or_gives_a_line_that_is_clean() {
    let line = r#"{"Content":"茶 \"x\"","strategy_type":"Event","actor_id":7,"extraction_meta":"{}","created_at":1767571200}"#;
    let letters: Vec<char> = line.chars().collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..5_000 {
        let mut damaged = letters.clone();
        for _ in 0..random.usize(1..4) {
            damaged[random.usize(..letters.len())] = letters[random.usize(..letters.len())];
        }
        if let Ok(record) = Record::parse(&String::from_iter(damaged)) {
            assert_eq!(Record::parse(&record.json).as_ref(), Ok(&record));
        }
    }
}
