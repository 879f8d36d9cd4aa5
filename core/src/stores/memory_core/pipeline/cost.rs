//! Estimates the model calls, tokens and time of every layer.
//!
//! Ten rows take one extraction (L1), and extractions run side by side. 90 s later each session takes a scenario run
//! (L2), and every 50 memories a profile run (L3). Those go one at a time for each agent, so sessions are the cost.
//!
//! A profile run also writes the first profile of every other agent that lacks one, even while another run is writing
//! it. So agents that are new together cost about the square of their number.

use std::collections::{HashMap, HashSet};

use super::rules::{EXTRACTION_ROWS, SCENARIO_DELAY_MS};
use crate::stores::extraction::{Cost, SessionLoad};

/// A scenario or profile run takes one call if the model answers at once, and two if it first uses a tool. This many
/// tenths of a call are as far from either.
const USUAL_TENTHS_A_RUN: u64 = 14;
const MOST_TENTHS_A_RUN: u64 = 20;
const MEMORIES_A_PROFILE_RUN: u64 = 50;
const MOST_MEMORIES_AN_EXTRACTION: u64 = 2;
const EXTRACTIONS_AT_ONCE: u64 = 20;
/// The Gateway's workers.
const RUNS_AT_ONCE: u64 = 60;
// The Gateway's instructions, and a usual answer.
const TOKENS_AN_EXTRACTION: u64 = 3000;
const TOKENS_A_SCENARIO_CALL: u64 = 6000;
const TOKENS_A_PROFILE_CALL: u64 = 4000;
/// English has about four bytes to a token, and Chinese three.
const BYTES_TEN_TOKENS: u64 = 35;

/// A team id and an agent id.
pub(super) type Agent = (String, String);

#[derive(Clone, Copy, Default)]
struct AgentLoad {
    sessions: u64,
    memories: u64,
}

impl AgentLoad {
    fn profile_runs(self) -> u64 {
        self.sessions.min(1 + self.memories / MEMORIES_A_PROFILE_RUN)
    }

    fn runs(self) -> u64 {
        self.sessions + self.profile_runs()
    }

    fn with(self, session: &SessionLoad<'_>) -> Self {
        let memories = (session.questions as u64).min(MOST_MEMORIES_AN_EXTRACTION * extractions(session));
        Self { sessions: self.sessions + 1, memories: self.memories + memories }
    }
}

/// The sessions that the model is given.
#[derive(Default)]
pub(super) struct Load {
    agents: HashMap<Agent, AgentLoad>,
    /// Those that earlier runs have written to, so they have a profile.
    known_agents: HashSet<Agent>,
    new_agents: u64,
    /// How often a first profile is usually written again. At worst it is twice as often.
    repeated_runs: u64,
    extractions: u64,
    most_extractions_a_session: u64,
    bytes: u64,
}

impl Load {
    pub fn beside(known_agents: HashSet<Agent>) -> Self {
        Self { known_agents, ..Self::default() }
    }

    pub fn add(&mut self, session: &SessionLoad<'_>) {
        if let Some(runs) = self.repeats_if_new(session) {
            (self.new_agents, self.repeated_runs) = (self.new_agents + 1, self.repeated_runs + runs);
        }
        let agent = self.agents.entry(key(session)).or_default();
        *agent = agent.with(session);
        self.extractions += extractions(session);
        self.most_extractions_a_session = self.most_extractions_a_session.max(extractions(session));
        self.bytes += session.bytes as u64;
    }

    /// What adding this session may cost, with a model that uses a tool in every run.
    pub fn most_calls_for(&self, session: &SessionLoad<'_>) -> u64 {
        let agent = self.agents.get(&key(session)).copied().unwrap_or_default();
        let runs = agent.with(session).runs() - agent.runs() + 2 * self.repeats_if_new(session).unwrap_or(0);
        extractions(session) + runs * MOST_TENTHS_A_RUN / 10
    }

    fn repeats_if_new(&self, session: &SessionLoad<'_>) -> Option<u64> {
        let agent = key(session);
        let is_new = !self.agents.contains_key(&agent) && !self.known_agents.contains(&agent);
        is_new.then(|| self.new_agents.min(RUNS_AT_ONCE - 1))
    }

    pub fn cost(&self) -> Cost {
        let calls = |runs: u64| (runs * USUAL_TENTHS_A_RUN + 5) / 10;
        let agents = || self.agents.values().copied();
        let scenario_calls = calls(agents().map(|agent| agent.sessions).sum());
        let profile_calls = calls(agents().map(AgentLoad::profile_runs).sum::<u64>() + self.repeated_runs);
        let waves = self.extractions.div_ceil(EXTRACTIONS_AT_ONCE).max(self.most_extractions_a_session);
        let longest_queue = calls(agents().map(AgentLoad::runs).fold(self.new_agents, u64::max));
        let delay = if waves > 0 { SCENARIO_DELAY_MS as u64 / 1000 } else { 0 };
        Cost {
            model_calls: self.extractions + scenario_calls + profile_calls,
            extraction_calls: self.extractions,
            scenario_calls,
            profile_calls,
            tokens: self.bytes * 10 / BYTES_TEN_TOKENS
                + self.extractions * TOKENS_AN_EXTRACTION
                + scenario_calls * TOKENS_A_SCENARIO_CALL
                + profile_calls * TOKENS_A_PROFILE_CALL,
            model_seconds: delay + waves.max(longest_queue) * Cost::SECONDS_A_CALL,
        }
    }
}

/// For sessions that the Gateway holds nothing of yet.
pub fn cost(sessions: &mut dyn Iterator<Item = SessionLoad<'_>>) -> Cost {
    let mut load = Load::default();
    sessions.for_each(|session| load.add(&session));
    load.cost()
}

fn extractions(session: &SessionLoad<'_>) -> u64 {
    session.rows.div_ceil(EXTRACTION_ROWS) as u64
}

fn key(SessionLoad { agent: (team, agent), .. }: &SessionLoad<'_>) -> Agent {
    ((*team).to_owned(), (*agent).to_owned())
}
