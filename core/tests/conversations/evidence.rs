//! What several traces show together: examples, templates, and stock phrases that prove nothing.

use memferry_core::conversation::{Doubt, Options, Reason};
use serde_json::{Value, json};

use crate::support::{call, check, collect, preview, said, threadless, told, with};

/// A chat of one turn, in a thread and by a person of its own.
fn own(n: i64, sent: &[&str], reply: &str) -> Value {
    with(
        call(n, sent, reply),
        json!({"thread_id": format!("t{n}"), "metadata": {"user_id": format!("p{n}")}}),
    )
}

fn each(count: i64, chat: impl Fn(i64) -> Value) -> Vec<Value> {
    (0..count).map(chat).collect()
}

const EXAMPLE: [&str; 2] = ["u:I am diabetic. What can I eat?", "a:Try lentils and greens."];

fn after_example(n: i64) -> Value {
    own(n, &["s:Be brief.", "a:Welcome", EXAMPLE[0], EXAMPLE[1], &format!("u:Q{n}")], "A")
}

#[test]
fn an_example_in_the_prompt_is_nobodys_and_a_greeting_stays() {
    let expected: Vec<_> = (0..4).map(|n| format!("a:Welcome | u:Q{n} | a:A")).collect();
    let traces = each(4, after_example);
    assert_eq!(said(&traces), expected);
    assert_eq!(said(&traces.iter().cloned().map(threadless).collect::<Vec<_>>()), expected);
    let kept = collect(&traces, &Options { keep: vec![Reason::SystemPrompt], ..Options::default() }).finish();
    assert!(told(&kept)[0].contains("diabetic"));
}

#[test]
fn a_greeting_of_several_words_is_no_example() {
    for greeting in ["u:Hi, good morning!", "u:你好呀", "u:xin chào"] {
        let chats = said(&each(6, |n| own(n, &[greeting, "a:Welcome", &format!("u:Q{n}")], "A")));
        assert_eq!(chats[0], format!("{greeting} | a:Welcome | u:Q0 | a:A"));
    }
}

#[test]
fn a_threadless_chat_goes_on_past_the_example() {
    let next = own(0, &["a:Welcome", EXAMPLE[0], EXAMPLE[1], "u:Q0", "a:A", "u:More"], "B");
    let next = with(next, json!({"id": "next", "start_time": "2030-01-01T00:00:00Z"}));
    let traces: Vec<_> = each(3, after_example).into_iter().chain([next]).map(threadless).collect();
    assert_eq!(said(&traces)[0], "a:Welcome | u:Q0 | a:A | u:More | a:B");
}

#[test]
fn what_someone_really_asked_is_no_example() {
    let mut traces = each(4, after_example);
    traces.push(own(4, &[EXAMPLE[0]], &EXAMPLE[1][2..]));
    assert!(said(&traces).iter().all(|chat| chat.contains("diabetic")));

    let mut traces = each(4, after_example);
    traces.push(own(4, &[EXAMPLE[0], EXAMPLE[1], EXAMPLE[0]], &EXAMPLE[1][2..]));
    assert_eq!(
        said(&traces).iter().map(|chat| chat.matches("diabetic").count()).collect::<Vec<_>>(),
        [0, 0, 0, 0, 1]
    );

    // Backfilled traces can come in any order, and the one that asked may have failed.
    let mut traces = each(4, after_example);
    traces.push(with(own(9, &[EXAMPLE[0]], ""), json!({"thread_id": "t0"})));
    assert!(said(&traces).iter().all(|chat| chat.contains("diabetic")));

    let replay = |n| with(own(n, &[EXAMPLE[0], EXAMPLE[1], "u:Thanks"], "A"), json!({"metadata": null}));
    assert!(said(&each(12, replay)).iter().all(|chat| chat.contains("diabetic")));

    let branches = each(4, |n| with(after_example(n), json!({"metadata": {"user_id": "ana"}})));
    assert!(preview(&branches).conversations.iter().all(|chat| chat.doubts == [Doubt::Example]));
}

/// In a language and with labels that no rule knows.
fn templated(n: i64, question: &str) -> String {
    format!(
        "u:Yalnızca verilen metni kullan, uydurma.\n\nMetin:\nBelge {n} burada anlatılıyor ve uzayıp gidiyor.\n\nSoru: {question}"
    )
}

#[test]
fn a_later_history_gives_the_plain_question_and_shows_the_template() {
    let traces = [
        call(0, &[templated(0, "One?")], "A"),
        call(1, &["u:One?", "a:A", &templated(1, "Two")], "B"),
        call(2, &["u:One?", "a:A", "u:Two", "a:B", &templated(2, "Three. And: four")], "C"),
    ];
    let expected = "u:One? | a:A | u:Two | a:B | u:Three. And: four | a:C";
    check([(traces.to_vec(), expected), (traces.map(threadless).to_vec(), expected)]);
}

#[test]
fn words_that_many_questions_share_are_a_template() {
    let templates: [fn(i64, &str) -> String; 4] = [
        templated,
        |_, question| format!("u:You are a travel agent. Answer briefly. {question}"),
        |_, question| format!("u:{question}\n\nAlways reply in one short sentence."),
        |n, question| format!("u:Context: fact {n}\nQuestion: {question}\nKeep it short and do not guess."),
    ];
    let expected: Vec<_> = (0..6).map(|n| format!("u:Is {n} open? | a:A")).collect();
    for template in templates {
        assert_eq!(said(&each(6, |n| own(n, &[&template(n, &format!("Is {n} open?"))], "A"))), expected);
    }
}

#[test]
fn phrases_that_people_share_are_not() {
    let texts: [fn(i64) -> String; 4] = [
        |n| format!("u:Hello, I would like to know the status of my order {n}. Thank you."),
        |n| format!("u:Please remember this about me: my locker is {n}"),
        |n| format!("u:Hi,\nis {n} open?\nThanks"),
        |n| format!("u:Traceback (most recent call last):\n  File a{n}.py\n    run({n})\nKeyError {n}"),
    ];
    for text in texts {
        let expected: Vec<_> = (0..20).map(|n| format!("{} | a:A", text(n))).collect();
        assert_eq!(said(&each(20, |n| own(n, &[&text(n)], "A"))), expected);
    }
}

#[test]
fn a_small_run_agrees_with_the_first_by_its_hashes() {
    let chat = |n| own(n, &[EXAMPLE[0], EXAMPLE[1], &templated(n, &format!("Is {n} open?"))], "A");
    let saved = serde_json::to_string(&preview(&each(6, chat)).patterns).unwrap();
    assert!(!saved.contains("diabetic") && !saved.contains("Soru"));
    let options = Options { known: serde_json::from_str(&saved).unwrap(), ..Options::default() };
    let night = collect(&[chat(9)], &options).finish();
    assert_eq!(told(&night), ["u:Is 9 open? | a:A"]);
    assert!(night.patterns.is_empty());
}

#[test]
fn the_same_order_after_a_greeting_is_a_turn_each_day() {
    let order = |n, reply| call(n, &["a:Welcome", "u:My usual latte"], reply);
    check([
        (
            vec![order(0, "Done"), order(1440, "Done"), order(2880, "Coming")],
            "a:Welcome | u:My usual latte | a:Done | u:My usual latte | a:Done | u:My usual latte | a:Coming",
        ),
        (
            vec![order(0, ""), order(1, "Done"), order(2, "Coming")],
            "a:Welcome | u:My usual latte | a:Done | a:Coming",
        ),
    ]);
}

#[test]
fn a_stock_refusal_does_not_join_strangers() {
    let refusal = "I am sorry, but I cannot help with that request.";
    let in_history = format!("a:{refusal}");
    for question in ["u:Pick a lock", "u:Guess a PIN"] {
        let later = call(1, &["u:Hello there", "a:Hi", question, &in_history, "u:Fine"], "OK");
        let chats = preview(&[call(0, &["u:Pick a lock"], refusal), later].map(threadless)).conversations;
        assert_eq!(chats.iter().map(|chat| chat.messages.len()).collect::<Vec<_>>(), [2, 6], "{question}");
    }
}

#[test]
fn a_piece_of_data_in_a_template_is_not_taken_for_the_question() {
    let prompt = |n| {
        format!(
            "Answer from the values below, as JSON.\n\"steps\": [\n] {n}\nRespond with the fields of the schema."
        )
    };
    let calls: Vec<_> = (0..6).map(|n| threadless(call(n, &[format!("u:{}", prompt(n))], "Done"))).collect();
    let found = preview(&calls).conversations;
    assert!(
        found.iter().zip(0..).all(|(one, n)| *one.messages[0].content == prompt(n) && !one.doubts.is_empty())
    );
}

#[test]
fn a_lone_greeting_stays_in_any_language() {
    for greeting in ["¡Hola!", "Привет", "Good morning", "こんにちは"] {
        let sent = |n| [format!("u:{greeting}"), "a:Welcome".to_owned(), format!("u:Q{n}")];
        let calls: Vec<_> = (0..4).map(|n| with(call(n, &sent(n), "A"), json!({"thread_id": n}))).collect();
        assert_eq!(said(&calls)[3], format!("u:{greeting} | a:Welcome | u:Q3 | a:A"));
    }
}
