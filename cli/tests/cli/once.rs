//! A turn is stored once, in whatever form, grouping or order it comes again.

use memferry_tests::gateway::Row;
use serde_json::{Value, json};

use crate::support::{ALL_COLUMNS, Harbour, memory, table, trace, turns};

const DAY: u32 = 24 * 60;

#[test]
fn a_table_and_the_apis_export_of_the_same_traces() {
    let (traces, texts) = turns(6, 2);
    let without_ids = &ALL_COLUMNS[2..];
    for columns in [&ALL_COLUMNS[..], without_ids] {
        for files in [["t.csv", "traces.jsonl"], ["traces.jsonl", "t.csv"]] {
            let harbour = Harbour::new(&traces);
            harbour.sandbox.write("t.csv", table(&traces, columns));
            harbour.run(&["import", files[0]]).succeeded();
            let second = harbour.run(&["import", files[1], "--json"]).succeeded();
            assert_eq!((second.outcomes(), harbour.stored()), ([0, 12, 0, 0, 0], texts.clone()), "{files:?}");
            harbour.run(&["verify", files[1]]).succeeded();
        }
    }
}

#[test]
fn a_table_without_ids_and_the_apis_export_in_one_command() {
    let (traces, texts) = turns(6, 2);
    let harbour = Harbour::new(&traces[..4]);
    harbour.sandbox.write("t.csv", table(&traces[2..], &ALL_COLUMNS[2..]));
    harbour.run_line("import t.csv traces.jsonl").succeeded();
    assert_eq!(harbour.stored(), texts);
    for files in ["t.csv", "traces.jsonl", "t.csv traces.jsonl"] {
        harbour.run_line(&format!("verify {files}")).succeeded();
    }
}

#[test]
fn a_threads_row_and_then_its_traces() {
    let say = |role, content| json!({ "role": role, "content": content });
    let messages = [say("user", "Translate this"), say("assistant", "Voila"), say("user", "And this")];
    let mut traces = [trace(0, "t", "Translate this", "Voila"), trace(3, "t", "", "Encore")];
    traces[1]["input"] = json!({ "messages": messages });
    let harbour = Harbour::new(&traces);
    let row = json!({
        "id": "t",
        "start_time": traces[0]["start_time"],
        "end_time": traces[1]["end_time"],
        "number_of_messages": 2,
        "first_message": traces[1]["input"],
        "last_message": traces[1]["output"],
    });
    harbour.sandbox.write_lines("threads.jsonl", &[row]);
    for line in ["import threads.jsonl --one-user", "import"] {
        harbour.run_line(line).succeeded();
        assert_eq!(harbour.stored(), ["Translate this", "Voila", "And this", "Encore"]);
    }
}

#[test]
fn the_same_traces_grouped_another_way_or_under_a_task() {
    let (mut traces, texts) = turns(6, 2);
    (0..).zip(&mut traces).for_each(|(at, trace)| trace["metadata"] = json!({ "ticket": at / 2 }));
    let harbour = Harbour::new(&traces);
    traces.iter_mut().for_each(|trace| trace["thread_id"] = Value::Null);
    harbour.sandbox.write_lines("threadless.jsonl", &traces);
    for line in
        ["import threadless.jsonl", "import", "import --thread-from metadata.ticket", "import --task-id trip"]
    {
        harbour.run_line(line).succeeded();
        assert_eq!(harbour.stored(), texts, "{line}");
    }
}

#[test]
fn a_thread_that_resends_its_history_and_is_then_cut_into_several() {
    let (mut traces, texts) = turns(4, 1);
    let roles = ["user", "assistant"].iter().cycle();
    let said = Vec::from_iter(roles.zip(&texts).map(|(role, text)| json!({ "role": role, "content": text })));
    for (at, trace) in traces.iter_mut().enumerate() {
        trace["input"] = json!({ "messages": said[..=2 * at] });
        trace["metadata"] = json!({ "ticket": at / 2, "shift": at % 2 });
    }
    let harbour = Harbour::new(&traces);
    harbour.run_line("import").succeeded();
    for path in ["metadata.ticket", "metadata.shift", "id"] {
        harbour.run_line(&format!("import --thread-from {path}")).succeeded();
        assert_eq!(harbour.stored(), texts, "{path}");
        harbour.run_line(&format!("verify --thread-from {path}")).succeeded();
    }
}

#[test]
fn the_same_words_on_another_day_stay() {
    let harbour = Harbour::new(&[trace(0, "monday", "Good morning", "Hello")]);
    harbour.run_line("import").succeeded();
    harbour.sandbox.write_lines("later.jsonl", &[trace(DAY, "tuesday", "Good morning", "Hello")]);
    harbour.run_line("import later.jsonl").succeeded();
    assert_eq!(harbour.stored().len(), 4);
    harbour.run_line("verify traces.jsonl later.jsonl").succeeded();
}

/// The call for one turn, which resends so many of the earlier ones.
fn call(turn: u32, resent: u32, thread: Option<&str>) -> Value {
    let say = |role, turn: u32| json!({ "role": role, "content": format!("{role} {turn}") });
    let history =
        (turn.saturating_sub(resent)..turn).flat_map(|turn| [say("user", turn), say("assistant", turn)]);
    let mut call = trace(turn / 3 * DAY + turn, "", "", "");
    call["thread_id"] = json!(thread);
    call["input"] = json!({ "messages": Vec::from_iter(history.chain([say("user", turn)])) });
    call["output"] = json!({ "choices": [{ "message": say("assistant", turn) }] });
    call
}

#[test]
fn an_older_daily_file_after_a_newer_one() {
    for (resent, thread) in [(9, None), (2, None), (9, Some("t")), (1, Some("t"))] {
        let harbour = Harbour::new(&[]);
        for (file, day) in [("tuesday.jsonl", 3..6), ("monday.jsonl", 0..3)] {
            harbour.sandbox.write_lines(file, &Vec::from_iter(day.map(|turn| call(turn, resent, thread))));
            harbour.run(&["import", file]).succeeded();
        }
        let texts =
            Vec::from_iter((0..6).flat_map(|turn| [format!("user {turn}"), format!("assistant {turn}")]));
        assert_eq!(harbour.stored(), texts, "{resent} {thread:?}");
        harbour.run_line("verify monday.jsonl tuesday.jsonl").succeeded();
    }
}

/// Writes a file for each day of chats that have no thread and open alike. Each chat is given as the day of each
/// of its turns. All but the first six also share a later turn. Returns all that was said, sorted.
fn greeted_chats(harbour: &Harbour, chats: &[[u32; 4]]) -> Vec<String> {
    let (mut days, mut said) = ([const { Vec::new() }; 3], Vec::new());
    for (chat, days_of_turns) in (0..).zip(chats) {
        let mut messages = Vec::new();
        for (turn, &day) in (0..).zip(days_of_turns) {
            let [question, answer] = match turn {
                0 => ["Hi", "Hello! I am your assistant. What can I do for you today?"].map(String::from),
                2 if chat > 5 => ["yes", "Done."].map(String::from),
                _ => [format!("question {chat}.{turn}"), format!("answer {chat}.{turn}")],
            };
            let reply = json!({ "role": "assistant", "content": answer });
            messages.push(json!({ "role": "user", "content": question }));
            let mut call = trace(day * DAY + chat * 10 + turn, "", "", "");
            call["input"] = json!({ "messages": messages });
            call["output"] = json!({ "choices": [{ "message": reply }] });
            messages.push(reply);
            days[day as usize].push(call);
            said.extend([question, answer]);
        }
    }
    for (file, calls) in ["mon.jsonl", "tue.jsonl", "wed.jsonl"].iter().zip(&days) {
        harbour.sandbox.write_lines(file, calls);
    }
    said.sort();
    said
}

fn sorted_texts(harbour: &Harbour) -> Vec<String> {
    let mut texts = harbour.stored();
    texts.sort();
    texts
}

#[test]
fn chats_that_open_with_the_same_greeting_each_keep_theirs() {
    let chats = [[0, 0, 1, 2], [0, 1, 2, 2], [0, 1, 1, 2], [0, 0, 0, 1], [0, 1, 1, 1], [0, 2, 2, 2]];
    let chats = [&chats[..], &[[0, 0, 1, 2], [0, 0, 0, 2], [0, 1, 1, 2]].repeat(10)].concat();
    for days in [["tue", "mon", "wed"], ["wed", "mon", "tue"]] {
        let harbour = Harbour::new(&[]);
        let said = greeted_chats(&harbour, &chats);
        for day in days {
            harbour.run_line(&format!("import {day}.jsonl")).succeeded();
            harbour.run_line(&format!("verify {day}.jsonl")).succeeded();
        }
        assert_eq!(sorted_texts(&harbour), said, "{days:?}");
        for files in
            ["mon.jsonl tue.jsonl wed.jsonl", "mon.jsonl tue.jsonl", "mon.jsonl wed.jsonl", "mon.jsonl"]
        {
            harbour.run_line(&format!("verify {files} --replace --yes")).succeeded();
            assert_eq!(sorted_texts(&harbour), said, "{days:?}, then {files}");
        }
    }
}

#[test]
fn a_chat_that_began_yesterday_does_not_continue_the_greeting_of_one_that_began_today() {
    let harbour = Harbour::new(&[]);
    let said = greeted_chats(&harbour, &[[1, 1, 1, 1], [1, 2, 2, 2], [0, 0, 1, 1], [0, 0, 0, 1]]);
    for day in ["mon", "tue", "wed"] {
        harbour.run_line(&format!("import {day}.jsonl")).succeeded();
    }
    assert_eq!(sorted_texts(&harbour), said);
}

/// Stores the turns as a bot does, so many milliseconds after their traces.
fn write_live(harbour: &Harbour, session: &str, traces: &[Value], delay: i64) {
    let elsewhere = Harbour::new(traces);
    elsewhere.run_line("import --keep-secrets").succeeded();
    for row in elsewhere.gateway.rows() {
        let (timestamp, recorded_at) = (row.timestamp + delay, row.recorded_at + delay);
        harbour.gateway.insert(Row { session_id: session.into(), timestamp, recorded_at, ..row });
    }
}

#[test]
fn what_the_bot_wrote_live_on_another_day_was_said_again() {
    let routine = |day: u32| {
        let dose =
            trace(day * DAY, "wa", "Please log my morning dose of insulin for me", "Logged. Anything else?");
        [dose, trace(day * DAY + 1, "wa", "No thanks", "Have a good day!")]
    };
    for (live_day, day) in [(0, 2), (20, 0)] {
        let harbour = Harbour::new(&routine(day));
        write_live(&harbour, "wa", &routine(live_day), 2500);
        for line in ["import", "verify --replace --yes"] {
            harbour.run_line(line).succeeded();
            assert_eq!(harbour.stored().len(), 8, "{line}");
        }
    }
}

#[test]
fn a_short_turn_that_the_bot_wrote_under_another_name_counts_only_with_its_neighbour() {
    let traces = [trace(0, "a", "yes", "Done."), trace(1, "a", "thanks", "Bye.")];
    for (live_turns, rows) in [(1, 6), (2, 4)] {
        let harbour = Harbour::new(&traces);
        write_live(&harbour, "b", &traces[..live_turns], 30_000);
        harbour.run_line("import").succeeded();
        assert_eq!(harbour.stored().len(), rows);
    }
}

#[test]
fn the_same_short_turn_in_two_threads_at_once_is_kept_in_both() {
    let thread = |name, question| [trace(0, name, question, "Shall I?"), trace(1, name, "yes", "ok")];
    let harbour = Harbour::new(&thread("a", "Book a table"));
    write_live(&harbour, "b", &thread("b", "Cancel my order"), 100);
    assert_eq!(harbour.run_line("import --json").succeeded().outcomes(), [4, 0, 0, 0, 0]);
}

#[test]
fn a_live_turn_is_known_though_it_holds_a_key() {
    let traces =
        [trace(0, "t", "my key is sk-proj-abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGH ok", "Noted")];
    let harbour = Harbour::new(&traces);
    write_live(&harbour, "t", &traces, 2500);
    assert_eq!(harbour.run_line("import --json").succeeded().outcomes(), [0, 2, 0, 0, 0]);
}

#[test]
fn a_thread_that_the_bot_also_wrote_live() {
    let (traces, texts) = turns(3, 1);
    let harbour = Harbour::new(&traces);
    write_live(&harbour, "t0", &traces[..2], 2500);
    harbour.run_line("import").succeeded();
    assert_eq!(harbour.stored(), texts);
    harbour.run_line("verify").succeeded();
}

#[test]
fn verify_finds_doubles_across_sessions_and_a_replacement_mends_them() {
    let (traces, texts) = turns(4, 2);
    let harbour = Harbour::new(&traces);
    harbour.run_line("import").succeeded();
    for row in harbour.gateway.rows() {
        let session_id = format!("opik:file:{}", row.session_id.splitn(3, ':').last().unwrap());
        harbour.gateway.insert(Row { session_id, ..row });
    }
    let run = harbour.run_line("verify").failed(1, "--replace");
    assert!(run.last_line().ends_with("same=8 missing=0 doubled=8 not_ours=0"), "{run:#?}");
    harbour.run_line("verify --replace").failed(1, "8 row(s) that another session holds too");
    harbour.run_line("verify --replace --yes").succeeded();
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn a_memory_file_run_again_after_a_bad_record_or_once_that_is_mended() {
    let harbour = Harbour::new(&[]);
    let mut records =
        [memory("ann", "Tea"), memory("ann", "Tea"), memory("ann", ""), memory("ann", "Coffee")];
    harbour.sandbox.write_lines("m.jsonl", &records);
    assert_eq!(harbour.run_line("import m.jsonl --json").failed(1, "line 3").outcomes(), [3, 0, 0, 0, 1]);
    assert_eq!(harbour.run_line("import m.jsonl --json").failed(1, "line 3").outcomes(), [0, 3, 0, 0, 1]);
    records[2] = memory("ann", "Milk");
    harbour.sandbox.write_lines("m.jsonl", &records);
    assert_eq!(harbour.run_line("import m.jsonl --json").succeeded().outcomes(), [1, 3, 0, 0, 0]);

    records[3]["created_at"] = json!("2026-01-01T00:00:00Z");
    harbour.sandbox.write_lines("m.jsonl", &records);
    assert_eq!(harbour.run_line("import m.jsonl --json").succeeded().outcomes(), [1, 3, 0, 0, 0]);
    assert_eq!(harbour.run_line("import m.jsonl --json --again").succeeded().outcomes(), [4, 0, 0, 0, 0]);
    assert_eq!(harbour.stored().len(), 9);
}

#[test]
fn a_store_is_not_copied_into_itself() {
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.run_line("import").succeeded();
    for url in [harbour.gateway_server.url.clone(), harbour.respelt_url()] {
        harbour.run(&["import", "--source-url", &url]).failed(2, "into itself");
    }
    assert_eq!(harbour.stored().len(), 2);
}
