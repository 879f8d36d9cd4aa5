//! Holds the trees to `serde_json`, on sound and on damaged text.

use bytes::Bytes;
use fastrand::Rng;
use serde_json::Value;

use crate::{Invalid, Json, Series};

const SCALARS: &[&str] =
    &["null", "true", "false", "0", "-0", "17", "-3", "2400.0", "1e-7", "1E+2", "9007199254740993"];
const PIECES: &[&str] = &[
    "a",
    "plain words of some length ",
    "订单",
    "😊",
    r"\n",
    r#"\""#,
    r"\\",
    r"\/\b\f\r\t",
    r"\u0000",
    r"\u00e9",
    r"\u4E2D",
    r"\ud83d\ude0a",
];
const DAMAGE: &[&str] = &[
    "", "\"", "\\", ",", ":", "{", "}", "[", "]", "\n", " ", "x", "0", "-", ".", r"\ud83d", r"\ude0a",
    r"\u12",
];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn string(random: &mut Rng) -> String {
    format!("\"{}\"", (0..random.usize(..8)).map(|_| pick(random, PIECES)).collect::<String>())
}

fn object(random: &mut Rng, depth: usize) -> String {
    let fields = (0..random.usize(..4)).map(|_| format!("{}: {}", string(random), value(random, depth + 1)));
    format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
}

fn value(random: &mut Rng, depth: usize) -> String {
    match random.u8(..if depth < 3 { 4 } else { 2 }) {
        0 => pick(random, SCALARS).to_owned(),
        1 => string(random),
        2 => object(random, depth),
        _ => {
            let items: Vec<_> = (0..random.usize(..4)).map(|_| value(random, depth + 1)).collect();
            format!("[{}]", items.join(" ,\n"))
        }
    }
}

fn damaged(random: &mut Rng, text: &str) -> String {
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    let end = text.floor_char_boundary(start + random.usize(..3));
    [&text[..start], pick(random, DAMAGE), &text[end..]].concat()
}

fn as_value(json: Json<'_>) -> Value {
    serde_json::to_value(json).unwrap()
}

#[test]
fn it_reads_and_refuses_what_serde_json_does() {
    let mut random = Rng::with_seed(1);
    for _ in 0..5_000 {
        let sound = value(&mut random, 0);
        for text in [damaged(&mut random, &sound), sound] {
            assert_eq!(Json::parse(&text).ok().map(as_value), serde_json::from_str(&text).ok(), "{text}");
        }
    }
}

#[test]
fn values_in_a_row_are_those_that_serde_json_finds() {
    let mut random = Rng::with_seed(3);
    for _ in 0..2_000 {
        let text: String =
            (0..3).map(|_| value(&mut random, 2) + pick(&mut random, &["", " ", "\n"])).collect();
        let mut ours = Vec::new();
        _ = Json::parse_several(&text, |value| ours.push(as_value(value)));
        let theirs = serde_json::Deserializer::from_str(&text).into_iter::<Value>().map_while(Result::ok);
        assert!(theirs.eq(ours), "{text}");
    }
}

fn assert_reads_as_alone(series: &mut Series, text: Vec<u8>) {
    let text = Bytes::from(text);
    let alone = str::from_utf8(&text).ok().and_then(|text| Json::parse(text).ok()).map(as_value);
    series.read(&text, |parse| assert_eq!(parse(0..text.len(), None).ok().map(as_value), alone, "{text:?}"));
}

#[test]
fn a_repeat_reads_as_it_would_alone_even_when_damaged() {
    let (mut random, mut series) = (Rng::with_seed(5), Series::default());
    for _ in 0..40 {
        let history: Vec<_> = (0..12).map(|_| object(&mut random, 1)).collect();
        for _ in 0..30 {
            let sound = format!("[{}]", history[random.usize(..2)..random.usize(2..12)].join(","));
            let mut not_text = sound.clone().into_bytes();
            not_text[random.usize(..sound.len())] = random.u8(0x80..);
            for text in [damaged(&mut random, &sound).into(), not_text, sound.into()] {
                assert_reads_as_alone(&mut series, text);
            }
        }
    }
}

#[test]
fn a_repeat_is_shared_but_never_past_the_limit_on_nesting() {
    let nested = |inner: &str, depth| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    let (item, mut series) = (format!(r#"{{"deep":{}}}"#, nested("", 125)), Series::default());
    let (text, deeper) = (nested(&item, 1), nested(&item, 2));
    assert!(serde_json::from_str::<Value>(&text).is_ok() && serde_json::from_str::<Value>(&deeper).is_err());

    let length = text.len();
    let all = Bytes::from([text.as_str(), &text, &deeper].concat());
    series.read(&all, |parse| {
        let [first, again] = [0..length, length..2 * length].map(|range| parse(range, None).unwrap());
        let [first, again] = [&first, &again].map(|list| list.items()[0].get("deep").unwrap());
        assert!(std::ptr::eq(first, again));
        assert_eq!(parse(2 * length..all.len(), None), Err(Invalid::TooDeep));
    });
}

#[test]
fn bulk_is_null_and_a_text_that_ends_inside_it_is_broken() {
    let text = r#"{"a":[{"bulk":"}\\\"]\\\\","b":1}],"bulk":{"c":["{",{}]},"d":{"bulk":2}}"#;
    let is_bulk: crate::IsBulk = |name, depth| name == "bulk" && depth != 2;
    Series::default().read(&Bytes::from(text), |parse| {
        let without =
            serde_json::json!({ "a": [{ "bulk": null, "b": 1 }], "bulk": null, "d": { "bulk": 2 } });
        assert_eq!(parse(0..text.len(), Some(is_bulk)).map(as_value), Ok(without));
        assert_eq!(parse(0..text.len(), None), Json::parse(text));
        for end in 0..text.len() {
            assert_eq!(parse(0..end, Some(is_bulk)), Err(Invalid::Broken), "{end}");
        }
    });
}

#[test]
fn an_integer_of_over_64_bits_keeps_its_digits() {
    for digits in ["18446744073709551616", "-9223372036854775809", "123456789012345678901234"] {
        assert_eq!(Json::parse(digits).unwrap().as_str(), Some(digits));
    }
    assert_eq!(Json::parse("18446744073709551615"), Ok(Json::Number(u64::MAX.into())));
    assert!(matches!(Json::parse("0.12345678901234567890"), Ok(Json::Number(_))));
}
