//! What a person unticks stays out, however the traces are grouped or cleaned afterwards.

use memferry_core::conversation::{Conversation, Exclusions, Filter, Mask, Options, Patterns, Preview};
use serde_json::{Value, json};

use crate::support::{collect, lines, messages, preview, threadless, trace, with};

const SAID: [&str; 8] = [
    "u:Which train goes to Leeds?",
    "a:The 9:03.",
    "u:Write to my doctor at dr@example.com",
    "a:I have told her about your knee.",
    "u:yes",
    "a:Booked.",
    "u:yes",
    "a:Booked the return too.",
];

/// Each trace resends the last `window` messages before its question.
fn chat(window: usize) -> Vec<Value> {
    let turn = |at: usize| {
        let input = json!({ "messages": messages(&SAID[(2 * at).saturating_sub(window)..=2 * at]) });
        trace(at as i64, input, json!({ "answer": SAID[2 * at + 1][2..] }))
    };
    (0..4).map(turn).collect()
}

fn unticked(conversation: &Conversation, message: Option<usize>) -> Exclusions {
    let mut exclusions = Exclusions::default();
    exclusions.tick(&[conversation], message, false);
    exclusions
}

fn left(mut preview: Preview, exclude: &Exclusions) -> Vec<String> {
    let before = preview.summary().messages;
    preview.retain(&Filter { exclude: exclude.clone(), ..Filter::default() }, &Patterns::default());
    assert_eq!(preview.summary().messages + preview.excluded.iter().map(|one| one.1).sum::<u64>(), before);
    preview.conversations.iter().flat_map(lines).collect()
}

fn regroupings() -> [Options; 5] {
    let mut by_trace = Options::default();
    by_trace.mapping.thread = Some("id".into());
    [
        Options::default(),
        by_trace,
        Options { no_stitch: true, ..Options::default() },
        Options { project_id: Some("other".into()), ..Options::default() },
        Options { no_stitch: true, mask: vec![Mask::Email], ..Options::default() },
    ]
}

#[test]
fn a_turn_or_a_conversation_stays_out_under_every_grouping() {
    for window in [0, 1, 2, 8] {
        let bare = |trace| with(threadless(trace), json!({ "project_id": null }));
        for traces in [chat(window), chat(window).into_iter().map(bare).collect()] {
            let first = preview(&traces);
            let holder = first.conversations.iter().find(|one| lines(one).contains(&SAID[2].into())).unwrap();
            let turn = unticked(holder, lines(holder).iter().position(|line| line == SAID[2]));
            let mut all = Exclusions::default();
            all.tick(&Vec::from_iter(&first.conversations), None, false);
            for options in regroupings() {
                let read = || collect(&traces, &options).finish();
                let left_of_turn = left(read(), &turn);
                let is_private = |line: &String| line.contains("doctor") || line.contains("knee");
                assert!(!left_of_turn.iter().any(is_private), "{window} {options:?} {left_of_turn:?}");
                assert!(
                    SAID[4..].iter().all(|said| left_of_turn.contains(&(*said).into())),
                    "{left_of_turn:?}"
                );
                assert_eq!(left(read(), &all), [""; 0], "{window} {options:?}");
            }
        }
    }
}

#[test]
fn a_later_file_needs_only_the_ticks() {
    let (monday, tuesday) = (preview(&chat(8)[..2]), || preview(&chat(8)[2..]));
    assert_eq!(
        left(tuesday(), &unticked(&monday.conversations[0], Some(2))),
        [&SAID[..2], &SAID[4..]].concat()
    );

    let whole = unticked(&monday.conversations[0], None);
    let verdicts = whole.judge(&monday.conversations, &Patterns::default());
    let mut saved = whole.for_later_runs(&monday.conversations, &verdicts);
    assert_eq!(left(tuesday(), &saved), [""; 0]);

    saved.tick(&[&monday.conversations[0]], Some(0), true);
    assert_eq!(left(monday.clone(), &saved), SAID[..2]);
    saved.tick(&[&monday.conversations[0]], None, true);
    assert!(saved.is_empty());
}

#[test]
fn one_turn_of_a_history_goes_alone() {
    let only_last = preview(&chat(8)[3..]);
    let exclusions = unticked(&only_last.conversations[0], Some(4));
    assert_eq!(left(only_last, &exclusions), [&SAID[..4], &SAID[6..]].concat());
    assert_eq!(left(preview(&chat(8)), &exclusions), [&SAID[..4], &SAID[6..]].concat());
}

#[test]
fn a_transcripts_equal_turns_are_told_apart_and_a_lost_one_takes_no_other() {
    let mut transcript = preview(&chat(8)).conversations.remove(0);
    transcript.messages[7].content = transcript.messages[5].content.clone();
    transcript.messages.iter_mut().for_each(|message| message.trace = 0);
    (transcript.trace_ids, transcript.is_transcript) = (vec!["chat".into()], true);
    let of = |conversation: &Conversation| Preview {
        conversations: vec![conversation.clone()],
        ..Preview::default()
    };
    assert_eq!(left(of(&transcript), &unticked(&transcript, Some(6))), SAID[..6]);

    let exclusions = unticked(&transcript, Some(2));
    transcript.messages.drain(2..4);
    assert_eq!(left(of(&transcript), &exclusions).len(), 6);
}
