//! An Opik project that grows from night to night, and the truth about what was said in it.

use fastrand::Rng;
use memferry_core::conversation::session_id;
use memferry_core::time::{self, Millis};
use memferry_tests::opik::Opik;
use serde_json::{Value, json};

const PROJECT: &str = "019b0000-0000-7000-8000-000000000001";

pub struct Thread {
    pub session_id: String,
    /// Role and text.
    pub said: Vec<(&'static str, String)>,
    name: Option<String>,
    resends_history: bool,
    most_replies: usize,
}

#[derive(Default)]
pub struct Project {
    pub opik: Opik,
    pub threads: Vec<Thread>,
    traces: u64,
}

impl Project {
    /// Adds threads, and turns to some of those that are there, in the hour before `now`.
    pub fn grow(&mut self, rng: &mut Rng, now: Millis) {
        for _ in 0..rng.usize(1..=2) {
            let name = (rng.u8(..5) > 0).then(|| format!("thread-{}", self.threads.len()));
            let (resends_history, most_replies) =
                (name.is_none() || rng.bool(), *rng.choice(&[1, 1, 2, 3]).unwrap());
            self.threads.push(Thread {
                session_id: String::new(),
                said: Vec::new(),
                name,
                resends_history,
                most_replies,
            });
        }
        for index in 0..self.threads.len() {
            let turns = *rng.choice(&[0, 1, 1, 2, 3, 5, 6, 9, 13]).unwrap();
            for turn in 0..turns {
                self.add_turn(rng, index, now - 3_600_000 + turn * 10_000 + index as Millis * 100);
            }
        }
    }

    fn add_turn(&mut self, rng: &mut Rng, index: usize, time: Millis) {
        self.traces += 1;
        let (thread, serial) = (&mut self.threads[index], self.traces);
        let id = format!("{:08x}-{:04x}-7000-8000-{serial:012x}", time >> 16, time & 0xffff);
        let mut start = if thread.resends_history { 0 } else { thread.said.len() };
        if thread.said.is_empty() {
            thread.session_id = session_id(PROJECT, thread.name.as_deref().unwrap_or(&id));
            if thread.resends_history && rng.u8(..4) == 0 {
                thread.said.push(("assistant", "How can I help?".into()));
            }
            start = 0;
        }
        // The first question is always its own, or two threadless conversations could not be told apart.
        let repeats = thread.said.len() > 1 && rng.u8(..3) == 0;
        thread.said.push(("user", if repeats { "yes".into() } else { format!("question {serial}") }));
        let asked = thread.said.len();
        for reply in 0..rng.usize(1..=thread.most_replies) {
            let repeats = reply == 0 && thread.resends_history && rng.u8(..3) == 0;
            thread
                .said
                .push(("assistant", if repeats { "ok".into() } else { format!("reply {serial}.{reply}") }));
        }
        let messages = |said: &[(&str, String)]| -> Value {
            said.iter().map(|(role, content)| json!({ "role": role, "content": content })).collect()
        };
        self.opik.add(json!({
            "id": id, "project_id": PROJECT, "project_name": "chat", "thread_id": thread.name,
            "start_time": time::format(time), "end_time": time::format(time + 2000),
            "created_at": time::format(time), "last_updated_at": time::format(time + 2000),
            "input": { "messages": messages(&thread.said[start..asked]) },
            "output": { "messages": messages(&thread.said[asked..]) },
        }));
    }
}
