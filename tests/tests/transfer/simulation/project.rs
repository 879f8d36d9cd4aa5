//! An Opik project that grows from night to night, and the truth about what was said in it.

use fastrand::Rng;
use memferry_core::conversation::{Role, session_id};
use memferry_core::time::{self, Millis};
use memferry_tests::opik::Opik;
use serde_json::{Value, json};

const PROJECT: &str = "019b0000-0000-7000-8000-000000000001";
const REPLY_MS: Millis = 2000;

pub type Said = (Role, String);

#[derive(Default)]
pub struct Thread {
    pub session_id: String,
    pub said: Vec<Said>,
    /// How many of those, from the start, something other than memferry has stored.
    pub stored_by_others: usize,
    name: Option<String>,
    resends_history: bool,
    most_replies: usize,
    is_captured_live: bool,
    ended_at: Millis,
    /// Its last trace as it will be once it finishes, and what it adds then.
    unfinished: Option<(Value, Vec<Said>)>,
}

/// A row that the original importer or MemoryProxy stores: its session, what it says and when.
pub type TheirRow = (String, Said, Millis);

#[derive(Default)]
pub struct Project {
    pub opik: Opik,
    pub threads: Vec<Thread>,
    traces: u64,
}

impl Project {
    /// Adds threads, and turns to some of those that are there, in the hour before `now`.
    pub fn grow(&mut self, rng: &mut Rng, now: Millis) -> Vec<TheirRow> {
        for _ in 0..rng.usize(1..=2) {
            let name = (rng.u8(..5) > 0).then(|| format!("thread-{}", self.threads.len()));
            self.threads.push(Thread {
                resends_history: name.is_none() || rng.bool(),
                most_replies: *rng.choice(&[1, 1, 2, 3]).unwrap(),
                is_captured_live: name.is_some() && rng.u8(..20) == 0,
                name,
                ..Thread::default()
            });
        }
        let mut their_rows = Vec::new();
        for index in 0..self.threads.len() {
            self.opik.add(self.threads[index].finish(now).into_iter().collect());
            let turns = *rng.choice(&[0, 1, 1, 2, 3, 5, 6, 9, 13]).unwrap();
            let is_open_to_the_original =
                self.threads[index].name.is_some() && self.threads[index].said.is_empty();
            let by_the_original =
                if is_open_to_the_original && rng.u8(..6) == 0 { rng.i64(0..=turns) } else { 0 };
            for turn in 0..turns {
                let time = now - 3_600_000 + turn * 10_000 + index as Millis * 100;
                let said_before = self.threads[index].said.len();
                let (trace, rows) = self.add_turn(rng, index, time);
                let thread = &mut self.threads[index];
                if thread.is_captured_live || turn < by_the_original {
                    their_rows.extend(rows);
                    thread.stored_by_others = thread.said.len();
                } else if turn == turns - 1 && rng.u8(..5) == 0 {
                    self.opik.add(thread.leave_unfinished(trace, said_before));
                    continue;
                }
                self.opik.add(trace);
            }
        }
        their_rows
    }

    /// A trace that has just finished, for the caller to add to Opik while it is being read.
    pub fn news(&mut self, rng: &mut Rng, now: Millis) -> Option<Value> {
        let (index, asked_at) = (rng.usize(..self.threads.len()), now - 2 * REPLY_MS);
        let thread = &mut self.threads[index];
        let may_go_on = !thread.is_captured_live && thread.ended_at + 1000 < asked_at;
        thread.finish(now).or_else(|| may_go_on.then(|| self.add_turn(rng, index, asked_at).0))
    }

    /// Returns its trace, and the rows that others would make of that.
    fn add_turn(&mut self, rng: &mut Rng, index: usize, time: Millis) -> (Value, Vec<TheirRow>) {
        self.traces += 1;
        let (thread, serial) = (&mut self.threads[index], self.traces);
        let id = format!("{:08x}-{:04x}-7000-8000-{serial:012x}", time >> 16, time & 0xffff);
        let start = if thread.resends_history { 0 } else { thread.said.len() };
        if thread.said.is_empty() {
            thread.session_id = session_id("opik", PROJECT, thread.name.as_deref().unwrap_or(&id));
            if thread.resends_history && rng.u8(..4) == 0 {
                thread.said.push((Role::Assistant, "How can I help?".into()));
            }
        }
        // The first question is always its own, or two threadless conversations could not be told apart.
        let repeats = thread.said.len() > 1 && rng.u8(..3) == 0;
        thread.said.push((Role::User, if repeats { "yes".into() } else { format!("question {serial}") }));
        let asked = thread.said.len();
        for reply in 0..rng.usize(1..=thread.most_replies) {
            let repeats = reply == 0 && thread.resends_history && rng.u8(..3) == 0;
            thread.said.push((
                Role::Assistant,
                if repeats { "ok".into() } else { format!("reply {serial}.{reply}") },
            ));
        }
        thread.ended_at = time + REPLY_MS;

        let (input, output) = (&thread.said[start..asked], &thread.said[asked..]);
        let messages = |said: &[Said]| -> Value {
            said.iter().map(|(role, content)| json!({ "role": role, "content": content })).collect()
        };
        let mut trace = json!({
            "id": id, "project_id": PROJECT, "project_name": "chat", "thread_id": thread.name,
            "start_time": time::format(time), "end_time": time::format(thread.ended_at),
            "input": { "messages": messages(input) }, "output": { "messages": messages(output) },
        });
        let mut session = thread.session_id.clone();
        if let Some(name) = thread.name.clone().filter(|_| thread.is_captured_live) {
            (trace["thread_id"], trace["tags"]) =
                (Value::Null, json!(["protocol:openai", format!("session:{name}")]));
            session = name;
        }
        let timed = input.iter().zip(time..).chain(output.iter().zip(thread.ended_at..));
        (trace, timed.map(|(said, time)| (session.clone(), said.clone(), time)).collect())
    }
}

impl Thread {
    /// Returns the trace as it is until it finishes.
    fn leave_unfinished(&mut self, trace: Value, said_before: usize) -> Value {
        let mut so_far = trace.clone();
        (so_far["output"], so_far["end_time"]) = (Value::Null, Value::Null);
        self.unfinished = Some((trace, self.said.split_off(said_before)));
        so_far
    }

    fn finish(&mut self, now: Millis) -> Option<Value> {
        let (mut trace, said) = self.unfinished.take()?;
        self.said.extend(said);
        trace["last_updated_at"] = time::format(now).into();
        Some(trace)
    }
}
