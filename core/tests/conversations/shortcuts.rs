//! What is done only in large jobs gives what small jobs do.

use memferry_core::conversation::Preview;
use serde_json::{Value, json};

use crate::support::{call, preview, said, with};

/// Two turns, whose texts differ from other threads' only far from their ends and their middle.
fn thread(number: i64) -> [Value; 2] {
    let text = |role| format!("{role}{0}{number:05}{0}{0}{0}", "so long ".repeat(8));
    let secret = if number % 3 == 0 { "u:It is sk-abcdefghij0123456789abcd" } else { "u:Go on" };
    let calls = [
        call(2 * number, &[text("u:")], &text("")),
        call(2 * number + 1, &[&text("u:"), &text("a:"), &secret.to_owned()], "Done"),
    ];
    calls.map(|call| with(call, json!({"thread_id": number.to_string()})))
}

#[test]
fn many_threads_at_once_give_what_each_gives_alone() {
    let threads: Vec<_> = (0..1100).map(thread).collect();
    let outline = |preview: Preview| {
        let said =
            preview.conversations.into_iter().map(|found| (found.session_id, found.messages, found.doubts));
        (said.collect::<Vec<_>>(), preview.traces.into_iter().map(|note| note.removed).collect::<Vec<_>>())
    };
    let (conversations, notes): (Vec<_>, Vec<_>) =
        threads.iter().map(|thread| outline(preview(thread))).unzip();
    assert!(outline(preview(threads.as_flattened())) == (conversations.concat(), notes.concat()));
}

#[test]
fn a_key_is_masked_wherever_it_lies_in_a_text() {
    for length in 0..40 {
        for filler in ["x", "订"] {
            let before = filler.repeat(length);
            let asked = format!("u:<{before} Bearer abcdefgh12345678 or Bearer abcdefgh1234567");
            let expected = format!("u:<{before} Bearer [REDACTED] or Bearer abcdefgh1234567 | a:Yes");
            assert_eq!(said(&[call(0, &[asked], "Yes")]), [expected]);
        }
    }
}
