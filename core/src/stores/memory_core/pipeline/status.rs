//! Asks the Gateway what its pipeline is doing, and notes how long that takes.

use std::collections::HashMap;

use serde::Deserialize;

use crate::Result;
use crate::monitor::{Event, Layer, Pipeline};
use crate::stores::context::Context;
use crate::stores::memory_core::client::{Client, unless_absent};
use crate::time::Millis;

/// An extraction that has no rows to read is over long before this, and one that calls a real model is not.
pub(super) const SHORTEST_CALL_MS: u64 = 500;
/// Looks that are further apart than this do not tell how long a run took.
const LONGEST_GAP_MS: u64 = 2500;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    l1: LayerReply,
    l2: LayerReply,
    l3: LayerReply,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LayerReply {
    #[serde(flatten)]
    layer: Layer,
    queued_sessions: Vec<String>,
    running_sessions: Vec<String>,
}

/// What was seen of a session's extraction since its last write.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    sent_at: Millis,
    stored_at: Millis,
    /// It was still running when any call of a model would be.
    pub took_long: bool,
    /// The session was no longer listed this long after the write was sent.
    pub over_in_ms: Option<u64>,
}

pub(super) struct Status {
    client: Client,
    context: Context,
    /// False once the route has been found missing, as it is in service mode.
    pub is_there: bool,
    /// The sessions whose extractions were queued or running at the last look.
    pub extracting: Vec<String>,
    timings: HashMap<String, Timing>,
    looked_at: Millis,
    /// When each scenario run that is under way was first seen.
    scenario_runs: HashMap<String, Millis>,
    /// How many have been timed, and their sum.
    scenario_times: (u64, u64),
    /// When a scenario or profile run was last seen, or may have been missed.
    summing_up_at: Millis,
}

impl Status {
    pub fn new(client: Client, context: Context) -> Self {
        Self {
            client,
            context,
            is_there: true,
            extracting: Vec::new(),
            timings: HashMap::new(),
            looked_at: 0,
            scenario_runs: HashMap::new(),
            scenario_times: (0, 0),
            summing_up_at: 0,
        }
    }

    /// `None` if there is no such route.
    pub async fn ask(&mut self) -> Result<Option<Pipeline>> {
        if !self.is_there {
            return Ok(None);
        }
        let (body, asked_at) = (serde_json::json!({}), self.context.clock.now());
        let call = self.client.call::<Reply>("/v2/pipeline/status", &body);
        let Some(reply) = unless_absent(self.context.monitor.unless_cancelled(call).await)? else {
            self.is_there = false;
            return Ok(None);
        };
        let now = self.context.clock.now();
        for (session, timing) in &mut self.timings {
            let is_running = reply.l1.running_sessions.contains(session);
            timing.took_long |= is_running && asked_at.abs_diff(timing.stored_at) >= SHORTEST_CALL_MS;
            timing.over_in_ms = match is_running || reply.l1.queued_sessions.contains(session) {
                true => None,
                false => timing.over_in_ms.or(Some(now.abs_diff(timing.sent_at))),
            };
        }
        self.extracting = [reply.l1.queued_sessions, reply.l1.running_sessions].concat();
        let pipeline = Pipeline { l1: reply.l1.layer, l2: reply.l2.layer, l3: reply.l3.layer };
        self.time_scenarios(&pipeline, reply.l2.running_sessions, now);
        self.context.monitor.report(Event::Pipeline(pipeline));
        Ok(Some(pipeline))
    }

    /// Starts to time a session that has just been written to.
    pub fn follow(&mut self, session_id: &str, sent_at: Millis) {
        let timing = Timing { sent_at, stored_at: self.context.clock.now(), ..Timing::default() };
        self.timings.insert(session_id.to_owned(), timing);
    }

    /// Gives the timing up, unless the session may still be queued or running.
    pub fn take_if_over(&mut self, session_id: &str) -> Option<Timing> {
        match self.timings.get(session_id) {
            Some(timing) if self.is_there && timing.over_in_ms.is_none() => None,
            _ => Some(self.timings.remove(session_id).unwrap_or_default()),
        }
    }

    /// The mean of those that were seen from start to end.
    pub fn scenario_ms(&self) -> Option<u64> {
        let (runs, total_ms) = self.scenario_times;
        total_ms.checked_div(runs)
    }

    /// For how long every look has found no scenario or profile run.
    pub fn no_summing_up_for_ms(&self) -> u64 {
        self.looked_at.abs_diff(self.summing_up_at)
    }

    fn time_scenarios(&mut self, pipeline: &Pipeline, running: Vec<String>, now: Millis) {
        let has_gap = now.abs_diff(std::mem::replace(&mut self.looked_at, now)) > LONGEST_GAP_MS;
        if has_gap || !pipeline.l2.idle || !pipeline.l3.idle {
            self.summing_up_at = now;
        }
        for (_, since) in self.scenario_runs.extract_if(|session, _| !running.contains(session)) {
            if !has_gap {
                self.scenario_times =
                    (self.scenario_times.0 + 1, self.scenario_times.1 + now.abs_diff(since));
            }
        }
        for session in running {
            self.scenario_runs.entry(session).or_insert(now);
        }
    }
}
