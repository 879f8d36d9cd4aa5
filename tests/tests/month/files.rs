//! The files that the team exports, and what each of them holds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use memferry_core::time;
use serde_json::{Value, json};

use crate::model::Offer;
use crate::team::{AGENTS, SayingId, Team};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// A table from Opik's UI, which does not name the project.
    Csv,
    /// JSONL from its API.
    Api,
}

/// Some of one agent's traces.
#[derive(Clone, Debug)]
pub struct Slice {
    pub agent: &'static str,
    pub days: RangeInclusive<usize>,
    /// With none, also the traces that name nobody.
    pub people: Option<Vec<&'static str>>,
    pub form: Form,
}

#[derive(Clone)]
pub struct File {
    pub name: &'static str,
    pub text: String,
    pub offers: Vec<Offer>,
}

pub fn thread_id(chat: usize) -> String {
    format!("thread-{chat}")
}

pub fn ticket(chat: usize) -> String {
    format!("T-{chat}")
}

pub fn traces(team: &Team, slice: &Slice, today: usize) -> File {
    let (mut traces, mut offers, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    let project = AGENTS.iter().position(|agent| *agent == slice.agent).unwrap();
    for (number, chat) in team.chats.iter().enumerate().filter(|(_, chat)| chat.agent == slice.agent) {
        if slice
            .people
            .as_ref()
            .is_some_and(|people| chat.person.is_none_or(|person| !people.contains(&person)))
        {
            continue;
        }
        for (at, turn) in chat.turns.iter().enumerate().filter(|(_, turn)| slice.days.contains(&turn.day)) {
            let history = chat.turns[at.saturating_sub(chat.window)..at].iter();
            let input: Vec<_> =
                history.flat_map(|turn| [turn.question, turn.reply]).chain([turn.question]).collect();
            let (question, reply) = (&team.sayings[turn.question], &team.sayings[turn.reply]);
            let new: Vec<_> = input.iter().copied().filter(|saying| seen.insert(*saying)).collect();
            let dated = new.into_iter().zip(question.said_at..).chain([(turn.reply, reply.said_at)]);
            offers.extend(dated.map(|(saying, dated)| Offer { saying, dated, part: turn.trace_id.clone() }));
            seen.insert(turn.reply);

            let message =
                |id: &SayingId| json!({ "role": team.sayings[*id].role, "content": team.sayings[*id].text });
            let input = match chat.window {
                0 => json!({ "question": question.text }),
                _ => json!({ "messages": input.iter().map(message).collect::<Value>() }),
            };
            traces.push(json!({
                "id": turn.trace_id, "project_id": format!("019b0000-0000-7000-8000-00000000000{project}"),
                "thread_id": chat.has_thread_from.filter(|day| *day <= today).map(|_| thread_id(number)),
                "start_time": time::format(question.said_at), "end_time": time::format(reply.said_at),
                "input": input, "output": { "answer": reply.text },
                "metadata": { "user_id": chat.person, "ticket": chat.has_ticket.then(|| ticket(number)) },
            }));
        }
    }
    match slice.form {
        Form::Api => File { name: "traces.jsonl", text: lines(&traces), offers },
        Form::Csv => File { name: "traces.csv", text: table(&traces), offers },
    }
}

/// `broken` is the position of a line that cannot be read.
pub fn memories(team: &Team, facts: &[SayingId], broken: Option<usize>) -> File {
    let (mut records, mut offers) = (Vec::new(), Vec::new());
    for (at, &saying) in facts.iter().enumerate() {
        let fact = &team.sayings[saying];
        let content = if broken == Some(at) { "" } else { &fact.text };
        records.push(json!({
            "content": content, "strategy_type": "semantic", "actor_id": team.chat_of(saying).person,
            "created_at": time::format(fact.said_at),
        }));
        offers.extend((broken != Some(at)).then(|| Offer {
            saying,
            dated: fact.said_at,
            part: String::new(),
        }));
    }
    File { name: "memories.jsonl", text: lines(&records), offers }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn table(traces: &[Value]) -> String {
    fn flatten(path: String, value: &Value, cells: &mut BTreeMap<String, String>) {
        let below = |key: &str| format!("{path}{}{key}", if path.is_empty() { "" } else { "." });
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, field)| flatten(below(key), field, cells)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| flatten(below(&at.to_string()), item, cells))
            }
            _ => drop(cells.insert(path, value.as_str().unwrap_or_default().to_owned())),
        }
    }
    let mut rows = vec![BTreeMap::new(); traces.len()];
    traces.iter().zip(&mut rows).for_each(|(trace, cells)| flatten(String::new(), trace, cells));
    let columns: BTreeSet<_> =
        rows.iter().flat_map(BTreeMap::keys).filter(|name| *name != "project_id").collect();
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(&columns).unwrap();
    for cells in &rows {
        table.write_record(columns.iter().map(|name| cells.get(*name).map_or("", String::as_str))).unwrap();
    }
    String::from_utf8(table.into_inner().unwrap()).unwrap()
}
