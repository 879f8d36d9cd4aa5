//! What our own exports keep in a record's `extraction_meta`, because AgentArts' fields cannot hold it.

use std::borrow::Cow;

use serde::Deserialize;

use super::ids::short_id;
use super::record::Record;

/// No id that had to be shortened comes out shorter than this.
const SHORTEST_SHORTENED: usize = 60;
const SOURCE: &str = "memory_core";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    source: String,
    layer: String,
    user_id: String,
    agent_id: String,
    task_id: Option<String>,
    part: Option<[usize; 2]>,
}

impl Origin {
    /// The record's user and agent, with the long ids that an export had to shorten put back.
    pub fn user_and_agent<'r>(record: &'r Record<'_>) -> [Option<Cow<'r, str>>; 2] {
        let whole = |id: &'r Option<Cow<'_, str>>, original: fn(Self) -> String| {
            let id = id.as_deref()?;
            let original = (id.len() >= SHORTEST_SHORTENED).then(|| original(Self::of(record)));
            Some(original.filter(|original| short_id(original) == id).map_or(Cow::Borrowed(id), Cow::Owned))
        };
        [whole(&record.actor_id, |meta| meta.user_id), whole(&record.assistant_id, |meta| meta.agent_id)]
    }

    /// Whether it is a summary that a store drew from all the users of an agent.
    pub fn is_shared(record: &Record<'_>) -> bool {
        let Self { source, layer, .. } = Self::of(record);
        source == SOURCE && matches!(layer.as_str(), "l2" | "l3")
    }

    pub fn is_profile(record: &Record<'_>) -> bool {
        let Self { source, layer, .. } = Self::of(record);
        source == SOURCE && layer == "l3"
    }

    /// Which piece of how many it is, of a text that was too long for one record.
    pub fn part_of(record: &Record<'_>) -> [usize; 2] {
        Self::of(record).part.unwrap_or([1, 1])
    }

    pub fn task_of(record: &Record<'_>) -> Option<String> {
        let origin = record.json.contains("task_id").then(|| Self::of(record))?;
        origin.task_id.filter(|id| origin.source == SOURCE && !id.trim().is_empty())
    }

    pub fn is_our_export(record: &Record<'_>) -> bool {
        record.json.contains(SOURCE) && Self::of(record).source == SOURCE
    }

    fn of(record: &Record<'_>) -> Self {
        #[derive(Deserialize)]
        struct Meta {
            extraction_meta: Origin,
        }
        serde_json::from_str(&record.json).map(|Meta { extraction_meta }| extraction_meta).unwrap_or_default()
    }
}
