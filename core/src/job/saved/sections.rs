//! The tables of a saved job. Their keys are the command line's flags, where those are plain enough.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::conversation::{Mask, Reason};
use crate::stores::LargeSession;
use crate::time;

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Gives each table the same manners: an unknown key is an error, and a default is not written.
macro_rules! tables {
    ($($table:item)*) => {$(
        #[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        $table
    )*};
}

tables! {
    pub struct SavedSource {
        pub paths: Vec<String>,
        pub opik_url: Option<String>,
        pub langfuse_url: Option<String>,
        pub workspace: Option<String>,
        pub auth_scheme: Option<String>,
        pub projects: Vec<String>,
        pub whole_projects: bool,
        pub max_traces: u64,
        pub page_size: Option<NonZeroU32>,
        pub region: Option<String>,
        pub endpoint: Option<String>,
    }

    pub struct SavedDestination {
        pub memory_url: Option<String>,
        pub service_id: Option<String>,
        pub team_id: Option<String>,
        pub agent_id: Option<String>,
        pub user_id: Option<String>,
        pub task_id: Option<String>,
    }

    pub(super) struct People {
        pub mode: Option<Mode>,
        pub user_from: Option<String>,
        pub id_map: Option<String>,
        pub merge_people: bool,
        pub profile: Option<Profile>,
        pub agent_template: Option<String>,
        pub ids: BTreeMap<String, String>,
        pub agents: BTreeMap<String, String>,
    }

    pub(super) struct Cleaning {
        pub include_system: bool,
        pub keep_secrets: bool,
        pub mask: Vec<Mask>,
        pub no_stitch: bool,
        pub keep: Vec<Reason>,
        pub question_from: Option<String>,
        pub answer_from: Option<String>,
        pub thread_from: Option<String>,
        pub project_id: Option<String>,
    }

    pub(super) struct Filter {
        pub search: String,
        pub people: Vec<String>,
        pub tags: Vec<String>,
        pub from: Option<Date>,
        pub until: Option<Date>,
        pub needs_a_look: bool,
    }

    pub(super) struct Memories {
        pub session_ids: Vec<String>,
        pub strategy_types: Vec<String>,
        pub skip_existing: bool,
        pub one_agent: bool,
        pub extract_history: Option<bool>,
    }

    pub(super) struct Writing {
        pub pack: bool,
        pub max_model_calls: Option<NonZeroU64>,
        pub new_sessions: bool,
        pub max_session_messages: Option<usize>,
        pub large_session: LargeSession,
        pub wait_every: Option<usize>,
        pub no_final_wait: bool,
        pub poll_ms: Option<NonZeroU64>,
    }

    pub struct SavedNetwork {
        pub timeout_ms: Option<NonZeroU64>,
        pub retries: Option<u32>,
        pub max_wait_ms: Option<NonZeroU64>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    EachTheirOwn,
    OneUser,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Profile {
    AgentPerPerson,
    Shared,
}

/// A date or time that can be read. It stays text, since the last day of a range counts whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Date(pub String);

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a date, such as 2026-09-08")]
        enum Written {
            Quoted(String),
            Bare(toml::value::Datetime),
        }
        let text = match Written::deserialize(deserializer)? {
            Written::Quoted(text) => text,
            Written::Bare(date) => date.to_string(),
        };
        time::read_date(&text).map(|_| Self(text)).map_err(D::Error::custom)
    }
}
