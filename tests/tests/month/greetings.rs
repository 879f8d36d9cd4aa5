//! Many chats with no thread that all open alike, in daily files that come in any order. A month leaves out the steps
//! in which an opening cannot be told from another; here none is left out, and the openings are only counted.

use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use memferry_core::job::{FileSpec, Job, JobSpec, SourceSpec, Target};
use memferry_core::monitor::Monitor;
use memferry_core::source::BytesInput;
use memferry_core::stores::WriteOptions;
use memferry_core::time;
use memferry_tests::simulated::START;
use serde_json::{Value, json};

use crate::machine::Machine;
use crate::team::{DAY_MS, OPENING, REPLY_MS, WHOLE_HISTORY};

const CHATS: usize = 30;
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// A file for each of three days, and how often each question was asked.
fn days(rng: &mut Rng, window: usize) -> ([String; 3], BTreeMap<String, usize>) {
    let (mut files, mut asked) = (<[String; 3]>::default(), BTreeMap::new());
    let slots = [(); 3].map(|()| {
        let mut slots: Vec<_> = (0..CHATS as i64).collect();
        rng.shuffle(&mut slots);
        slots
    });
    for (chat, slots) in (0..CHATS).map(|chat| (chat, slots.each_ref().map(|slots| slots[chat]))) {
        let mut days: Vec<_> = (0..rng.usize(1..=6)).map(|_| rng.usize(..3)).collect();
        days.sort();
        let mut history: Vec<Value> = Vec::new();
        for (turn, day) in days.into_iter().enumerate() {
            let [question, reply] = match turn {
                0 => OPENING.map(String::from),
                2.. if window == WHOLE_HISTORY && rng.bool() => ["yes", "Done."].map(String::from),
                _ => ["question", "answer"].map(|half| format!("{half} {chat}.{turn}")),
            };
            history.push(json!({ "role": "user", "content": question }));
            let start = START + (day as i64 - 7) * DAY_MS + (slots[day] * 10 + turn as i64) * 60_000;
            let trace = json!({
                "id": format!("{:08x}-{:04x}-7000-8000-{chat:012x}", start >> 16, start & 0xffff),
                "start_time": time::format(start), "end_time": time::format(start + REPLY_MS),
                "input": { "messages": history[2 * turn.saturating_sub(window)..] }, "output": { "answer": reply },
            });
            files[day] += &format!("{trace}\n");
            history.push(json!({ "role": "assistant", "content": reply }));
            *asked.entry(question).or_default() += 1;
        }
    }
    (files, asked)
}

#[tokio::test(start_paused = true)]
async fn chats_that_open_alike_keep_every_turn_and_double_at_most_an_opening() {
    let cases = ORDERS.into_iter().flat_map(|order| [WHOLE_HISTORY, 2].map(|window| (order, window)));
    for (seed, (order, window)) in (0..).zip(cases.flat_map(|case| [case; 2])) {
        let rng = &mut Rng::with_seed(seed);
        let (machine, (files, mut asked)) = (Machine::new(rng), days(rng, window));
        for day in order {
            let mut ports = machine.ports().await;
            ports.files = vec![Rc::new(BytesInput::new("day.jsonl", files[day].clone()))];
            let spec = JobSpec {
                source: SourceSpec::Files(FileSpec {
                    paths: vec!["day.jsonl".into()],
                    ..FileSpec::default()
                }),
                target: Some(Target::Store(machine.destination(rng, 0))),
                allow_blank_ids: true,
                writing: WriteOptions { pack: seed % 2 == 1, ..machine.options() },
                ..JobSpec::default()
            };
            Job::new(spec, Rc::new(ports), Monitor::silent()).run(async |_| Ok(())).await.unwrap();
        }
        let mut held = BTreeMap::<_, usize>::new();
        for row in machine.gateways[0].rows().into_iter().filter(|row| row.role == "user") {
            *held.entry(row.content).or_default() += 1;
        }
        let openings = asked.remove(OPENING[0]).and(held.remove(OPENING[0])).unwrap();
        assert!((CHATS..=CHATS + 2).contains(&openings), "seed {seed}: {openings} openings");
        assert_eq!(held, asked, "seed {seed}");
    }
}
