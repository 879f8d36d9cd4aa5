//! Leaves the Gateway workers for its live traffic.
//!
//! 90 s after its first extraction, each session gets a scenario run (L2). Those go one at a time for each agent, and
//! each one that waits holds one of the Gateway's 60 workers. Once all are held, nobody's messages are extracted. So a
//! new session is started only while the runs that will be waiting in 90 s leave some free.
//!
//! That is judged in two ways, and both must agree: from our own sessions and how long a run takes, which is all
//! there is to go by at first; and from the workers that are held now, which corrects that guess.

use std::collections::{HashMap, HashSet, VecDeque};

use super::cost::Agent;
use super::rules::SCENARIO_DELAY_MS;
use super::status::SHORTEST_CALL_MS;
use crate::scope::Scope;
use crate::time::Millis;

/// Which leaves a wave of extractions its twenty. Far fewer would leave the agent idle between two runs, since each
/// one that waits looks for its turn only every 5 s.
const MOST_WAITING: f64 = 38.0;
/// Beyond the workers, runs queue up ahead of live messages. So many as take this long are allowed.
const LONGEST_QUEUE_MS: f64 = 10_000.0;

/// However little a run has to do, those that wait look for their turn only now and then.
const SHORTEST_TURN_MS: f64 = 250.0;

/// How long the model takes.
#[derive(Clone, Copy)]
pub(super) struct Speed {
    pub extraction_ms: u64,
    pub scenario_ms: u64,
}

impl Speed {
    /// `None` if there is nothing to go by, or the model is too quick for its runs to pile up. The run of a session
    /// that gave no memory waits like any other, and then takes no time.
    pub fn of(
        fastest_extraction_ms: Option<u64>,
        scenario_ms: Option<u64>,
        fruitful_share: f64,
    ) -> Option<Self> {
        let extraction_ms = fastest_extraction_ms.filter(|millis| *millis >= SHORTEST_CALL_MS)?;
        // A scenario run is a call that writes the file, and one that ends it.
        let scenario_ms =
            (scenario_ms.unwrap_or(2 * extraction_ms) as f64 * fruitful_share).max(SHORTEST_TURN_MS) as u64;
        Some(Self { extraction_ms, scenario_ms })
    }

    /// From a session's first write until its scenario run wants a worker.
    fn delay_ms(self) -> Millis {
        SCENARIO_DELAY_MS + self.extraction_ms as Millis
    }
}

#[derive(Default)]
pub(super) struct Room {
    /// For each agent, how many runs will be waiting or under way in 90 s.
    ahead: HashMap<Agent, f64>,
    counted_at: Option<Millis>,
    /// The sessions that were started, oldest first, until their runs are due.
    started: VecDeque<(Millis, Agent)>,
}

impl Room {
    pub fn take(&mut self, scope: &Scope, now: Millis) {
        let agent = (scope.team_id.clone(), scope.agent_id.clone());
        *self.ahead.entry(agent.clone()).or_default() += 1.0;
        self.counted_at.get_or_insert(now);
        self.started.push_back((now, agent));
    }

    /// How many sessions may be started now. `held` is the workers that are held, if the Gateway tells.
    pub fn openings(&mut self, speed: Speed, held: Option<u64>, now: Millis) -> usize {
        let run_ms = speed.scenario_ms as f64;
        let done = self.counted_at.replace(now).map_or(0, |before| now.abs_diff(before)) as f64 / run_ms;
        self.ahead.retain(|_, runs| {
            *runs -= done;
            *runs > 0.0
        });
        while self.started.pop_front_if(|(at, _)| now - *at > speed.delay_ms()).is_some() {}

        let expected: f64 = self.ahead.values().sum();
        let done_meanwhile = self.agents() * speed.delay_ms() as f64 / run_ms;
        let observed = held.map_or(0.0, |held| (held as usize + self.started.len()) as f64 - done_meanwhile);
        (MOST_WAITING + LONGEST_QUEUE_MS / run_ms - expected.max(observed)) as usize
    }

    /// How long it will be until so many more sessions have been started.
    pub fn time_for_ms(&self, sessions: usize, speed: Speed) -> u64 {
        let waiting = self.ahead.values().sum::<f64>() + sessions as f64 - MOST_WAITING;
        (waiting * speed.scenario_ms as f64 / self.agents()) as u64
    }

    /// Those whose runs go side by side.
    fn agents(&self) -> f64 {
        self.started.iter().map(|(_, agent)| agent).collect::<HashSet<_>>().len().max(1) as f64
    }
}
