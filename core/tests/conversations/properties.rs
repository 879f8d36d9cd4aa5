//! What holds for any conversation and any input. Each failure names its seed.

use fastrand::Rng;
use memferry_core::conversation::{Collector, MAX_MESSAGE_UNITS, Options, Reason, locate, split};
use memferry_core::json::Json;
use serde_json::{Value, json};

use crate::support::{add, call, collect, lines, messages, preview, proxied, said, threadless, trace, with};

/// Alternating turns from a few words, so that questions, replies and whole turns repeat.
fn conversation(rng: &mut Rng, name: &str) -> Vec<String> {
    let words = rng.usize(1..6);
    let turn = |n| {
        [
            format!("u:{name} asks {}", if n == 0 { words } else { rng.usize(..words) }),
            format!("a:{name} hears {}", rng.usize(..words)),
        ]
    };
    (0..12).flat_map(turn).collect()
}

/// One trace for each turn, with up to `window` earlier messages.
fn cut(lines: &[String], window: usize, first: i64) -> Vec<Value> {
    let turns = (first..).step_by(4).zip((0..lines.len()).step_by(2));
    turns.map(|(n, at)| call(n, &lines[at.saturating_sub(window)..=at], &lines[at + 1][2..])).collect()
}

#[test]
fn a_conversation_comes_back_however_it_was_cut() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let whole = conversation(rng, "Ana");
        let turns = || (0..).zip((0..whole.len()).step_by(2));
        let question = |at: usize| json!({"message": whole[at][2..]});
        let beside = |at: usize| with(question(at), json!({"history": messages(&whole[..at])}));
        let ways: [Vec<Value>; 6] = [
            cut(&whole, usize::MAX, 0),
            cut(&whole, rng.usize(1..8), 0),
            cut(&whole, 0, 0),
            turns().map(|(n, at)| trace(n, question(at), json!(whole[at + 1][2..]))).collect(),
            turns().map(|(n, at)| trace(n, beside(at), json!(whole[at + 1][2..]))).collect(),
            turns()
                .map(|(n, at)| trace(n, question(at), json!({"messages": messages(&whole[..at + 2])})))
                .collect(),
        ];
        for (way, mut traces) in ways.into_iter().enumerate() {
            rng.shuffle(&mut traces);
            assert_eq!(said(&traces), [whole.join(" | ")], "seed {seed}, way {way}");
        }
    }
}

#[test]
fn interleaved_chats_with_no_thread_come_apart() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let chats = ["Ana", "Bob", "Cai"].map(|name| conversation(rng, name));
        let mut traces = Vec::new();
        for (first, chat) in (0..).zip(&chats) {
            traces.extend(
                cut(chat, if rng.bool() { usize::MAX } else { rng.usize(2..8) }, first)
                    .into_iter()
                    .map(threadless),
            );
        }
        rng.shuffle(&mut traces);
        assert_eq!(said(&traces), chats.map(|chat| chat.join(" | ")), "seed {seed}");
    }
}

#[test]
fn a_thread_that_grows_keeps_its_earlier_messages_and_times() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let traces = cut(&conversation(rng, "Ana"), rng.usize(..30), 0);
        let before = &preview(&traces[..rng.usize(1..traces.len())]).conversations[0];
        assert!(preview(&traces).conversations[0].messages.starts_with(&before.messages), "seed {seed}");
    }
}

#[test]
fn the_pieces_of_a_split_join_to_the_text() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let text: String =
            (0..rng.usize(..20_000)).map(|_| ['a', 'é', '長', '😀', '\n'][rng.usize(..5)]).collect();
        let units: Vec<usize> = split(&text).map(|piece| piece.encode_utf16().count()).collect();
        assert_eq!(split(&text).collect::<String>(), text, "seed {seed}");
        assert!(units.iter().all(|length| (1..=MAX_MESSAGE_UNITS).contains(length)), "seed {seed}");
        assert!(units.iter().rev().skip(1).all(|&length| length >= MAX_MESSAGE_UNITS - 1), "seed {seed}");
    }
}

fn pick<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    rng.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
}

fn noise(rng: &mut Rng) -> String {
    const PIECES: &str = "<|>|</|think|<think>|</think>|<user_query>|</user_query>|<session>|</session>|```|```json|\n|\n\n| |[|]|]]|{|}|\"|'|\\|\0|長|😀|：|，|:|=|.|@|://|-----|-----BEGIN |PRIVATE KEY|sk-|a1b2c3d4e5f6g7h8i9|token|[thinking] |[[reply_to|;base64,|data:|[Sat 2027-01-02 07:20|x (untrusted):\n|System: [|#|Prediction(|)|[[ ## | ## ]]|{\"tool_call_id\"|This session is being continued|Pre-compaction memory flush|Human: |AI:|[input-attachment-1-2.png]|¥¥[|]¥¥";
    (0..rng.usize(..9)).map(|_| pick(rng, PIECES)).collect()
}

fn anything(rng: &mut Rng, depth: u32) -> Value {
    const KEYS: &str = "role|type|content|text|parts|messages|history|message|question|choices|output|input.value|a.0.role|a.0.content|arguments|timestamp|tool_calls|user|x";
    match rng.u32(..if depth == 0 { 4 } else { 10 }) {
        0 => json!(rng.i64(..)),
        1 => json!(pick(rng, "user|assistant|tool|system|text|yes|no")),
        2 | 3 => json!(noise(rng)),
        4 => json!(anything(rng, depth - 1).to_string()),
        5 => (0..rng.usize(..4)).map(|_| anything(rng, depth - 1)).collect(),
        6 | 7 => messages(
            &(0..rng.usize(..6))
                .map(|_| {
                    format!(
                        "{}:{}",
                        pick(rng, "u|u|a|a|t"),
                        if rng.bool() { noise(rng) } else { pick(rng, "yes|no").into() }
                    )
                })
                .collect::<Vec<_>>(),
        ),
        _ => Value::Object(
            (0..rng.usize(..4)).map(|_| (pick(rng, KEYS).to_owned(), anything(rng, depth - 1))).collect(),
        ),
    }
}

fn any_record(rng: &mut Rng) -> Value {
    let record = trace(rng.i64(0..10), anything(rng, 3), anything(rng, 3));
    match rng.u32(..6) {
        0 => threadless(record),
        1 | 2 => proxied(record),
        3 => with(record, json!({"tags": [pick(rng, "dspy|openclaw|openai-agents")]})),
        4 => {
            let [trace, parent] = [(); 2].map(|()| format!("trace-{}", rng.u32(..10)));
            with(
                record,
                json!({"trace_id": trace, "parent_span_id": parent, "type": pick(rng, "llm|general")}),
            )
        }
        _ => record,
    }
}

#[test]
fn any_input_gives_valid_messages_and_the_same_in_any_order() {
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let records: Vec<Value> = (0..12).map(|_| any_record(rng)).collect();
        let options = Options {
            keep: Reason::SWITCHABLE.into_iter().filter(|_| rng.u32(..8) == 0).collect(),
            ..Options::default()
        };
        let found = collect(&records, &options).finish();
        for conversation in &found.conversations {
            assert!(!lines(conversation).is_empty(), "seed {seed}");
            assert!(conversation.messages.is_sorted_by(|a, b| a.timestamp < b.timestamp), "seed {seed}");
            for (message, place) in conversation.messages.iter().zip(&conversation.places) {
                assert!(!message.content.is_empty() && !message.content.contains('\0'), "seed {seed}");
                let record = records[place.offset as usize].to_string();
                assert!(locate(&Json::parse(&record).unwrap(), message, &options).is_some(), "seed {seed}");
            }
        }

        let mut shuffled: Vec<_> = records.iter().enumerate().collect();
        rng.shuffle(&mut shuffled);
        let mut halves = [Collector::new("opik", &options), Collector::new("opik", &options)];
        shuffled.into_iter().for_each(|(offset, record)| add(&mut halves[rng.usize(..2)], record, offset));
        let [mut first, second] = halves;
        first.absorb(second);
        assert_eq!(first.finish(), found, "seed {seed}");
    }
}
