//! The L0 routes.

use memferry_core::time::{self, Millis};
use serde_json::{Value, json};

use super::pipeline::Event;
use super::routes::{Answer, Call, Reply};
use super::{Fault, Row, State};

const A_DAY_MS: u64 = 86_400_000;

impl State {
    pub(super) fn add(&mut self, call: &Call) -> Answer {
        if self.settings.strict_isolation && call.text("user_id").and(call.text("agent_id")).is_none() {
            return Answer::of(Err((422, "Tenancy isolation required: missing user_id, agent_id.".into())));
        }
        let mut rows = match self.validate(call) {
            Ok(rows) => rows,
            Err(message) => return Answer::of(Err((400, message))),
        };
        let is_full =
            self.settings.most_rows.is_some_and(|most| self.rows.oldest_first().count() + rows.len() > most);
        let fault = if is_full { Fault::Quota } else { self.faults.pop_front().unwrap_or(Fault::None) };
        match fault {
            Fault::Unreachable => return Answer::broken(),
            Fault::Hang => return Answer { delay_ms: A_DAY_MS, ..Answer::broken() },
            Fault::Status(status) => return Answer::of(Err((status, "The write failed".into()))),
            Fault::Quota => return Answer::of(Err((4291, "Memory limit exceeded".into()))),
            Fault::RateLimit(seconds) => {
                let answer = Answer::of(Err((429, "Too many requests".into())));
                return seconds
                    .into_iter()
                    .fold(answer, |answer, wait| answer.with_header("retry-after", &wait.to_string()));
            }
            Fault::FailAfter(count) | Fault::AcceptOnly(count) => rows.truncate(count.min(rows.len() - 1)),
            _ => {}
        }
        let (count, now) = (rows.len(), self.now());
        let delay_of = |rows: usize| match fault {
            Fault::Slow(millis) => millis * rows as u64,
            Fault::Late(millis) => millis,
            _ => 0,
        };
        let ids: Vec<_> = rows.iter().map(|row| row.id.clone()).collect();
        let users = rows.iter().filter(|row| row.role == "user").count();
        for (index, row) in rows.into_iter().enumerate() {
            if !matches!(fault, Fault::DropRow(position) if position % count == index) {
                self.pipeline.schedule(now + delay_of(index + 1) as Millis, Event::Store(Box::new(row)));
            }
        }
        if let Fault::FailAfter(_) = fault {
            return Answer::of(Err((500, "The write broke off".into())));
        }
        let session = (call.service_id.clone(), call.id_or_default("session_id").to_owned());
        self.pipeline.schedule(now + delay_of(count) as Millis, Event::Notify { session, users });
        let data =
            json!({ "accepted_ids": ids, "accepted_versions": vec!["v1"; count], "total_count": count });
        Answer {
            delay_ms: delay_of(count),
            ..if fault == Fault::LoseReply { Answer::broken() } else { Answer::of(Ok(data)) }
        }
    }

    fn validate(&mut self, call: &Call) -> Result<Vec<Row>, String> {
        let messages =
            call.body["messages"].as_array().filter(|messages| (1..=100).contains(&messages.len()));
        let messages = messages.ok_or("messages: expected 1 to 100 items")?;
        let row = |(index, message): (usize, &Value)| {
            let refuse = |field, problem| format!("messages.{index}.{field}: {problem}");
            let role = message["role"].as_str().filter(|role| ["user", "assistant"].contains(role));
            let role =
                role.ok_or_else(|| refuse("role", "Invalid option: expected one of \"user\"|\"assistant\""))?;
            let content = message["content"].as_str().unwrap_or_default();
            match content.encode_utf16().count() {
                0 => return Err(refuse("content", "Too small: expected string to have >=1 characters")),
                8193.. => {
                    return Err(refuse("content", "Too big: expected string to have <=8192 characters"));
                }
                _ => {}
            }
            let time = |field, default| match message[field].as_str() {
                None => Ok(default),
                Some(text) => time::parse(text)
                    .filter(|_| text.ends_with('Z'))
                    .ok_or_else(|| refuse(field, "Invalid ISO datetime")),
            };
            let recorded_at = time("recorded_at", self.now() + index as Millis)?;
            Ok(Row {
                id: self.rows.new_id(),
                service_id: call.service_id.clone(),
                team_id: call.id_or_default("team_id").into(),
                agent_id: call.id_or_default("agent_id").into(),
                user_id: call.id_or_default("user_id").into(),
                task_id: call.text("task_id").unwrap_or_default().into(),
                session_id: call.id_or_default("session_id").into(),
                role: role.into(),
                content: content.split('\0').next().unwrap_or_default().into(),
                timestamp: time("timestamp", recorded_at)?,
                recorded_at,
                extracted: false,
            })
        };
        messages.iter().enumerate().map(row).collect()
    }

    pub(super) fn query(&self, call: &Call) -> Reply {
        let bound = |field, default| call.text(field).map_or(Some(default), time::parse);
        // A time that makes no sense matches nothing.
        let (from, to) =
            bound("time_start", Millis::MIN).zip(bound("time_end", Millis::MAX)).unwrap_or((1, 0));
        let all = (Millis::MIN, Millis::MAX);
        let (said, recorded) =
            if self.settings.windows_by_recorded_at { (all, (from, to)) } else { ((from, to), all) };
        let (mut rows, sees) =
            (self.rows.newest_first(call.text("session_id"), said.0, said.1), call.scope());
        rows.retain(|row| sees(ids_of(row)) && (recorded.0..=recorded.1).contains(&row.recorded_at));
        let total = rows.len();
        let message = |row: &Row| {
            json!({
                "id": row.id, "session_id": row.session_id, "team_id": row.team_id, "user_id": row.user_id,
                "agent_id": row.agent_id, "task_id": row.task_id, "role": row.role, "content": row.content,
                "timestamp": time::format(row.recorded_at),
            })
        };
        Ok(json!({ "messages": call.page(rows)?.map(message).collect::<Vec<_>>(), "total": total }))
    }

    pub(super) fn delete(&mut self, call: &Call) -> Reply {
        let sessions: Vec<_> = call.list("session_ids").chain(call.text("session_id")).collect();
        let mut ids: Vec<_> = call.list("message_ids").map(str::to_owned).collect();
        if ids.len() > 5000 || sessions.len() > 100 || ids.len() + sessions.len() == 0 {
            return Err((400, "expected up to 5000 message_ids or up to 100 session_ids".into()));
        }
        let rows = sessions.iter().flat_map(|id| self.rows.newest_first(Some(id), Millis::MIN, Millis::MAX));
        ids.extend(rows.map(|row| row.id.clone()));
        let sees = call.scope();
        ids.retain(|id| self.rows.get_mut(id).is_some_and(|row| sees(ids_of(row))));
        Ok(json!({ "deleted_count": ids.iter().filter_map(|id| self.rows.remove(id)).count() }))
    }
}

fn ids_of(row: &Row) -> [&str; 5] {
    [&row.service_id, &row.team_id, &row.agent_id, &row.user_id, &row.task_id]
}
