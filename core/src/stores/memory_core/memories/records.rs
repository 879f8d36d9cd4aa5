//! Writes what Memory Core holds as records that AgentArts accepts.

use std::borrow::Cow;

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::backup::{LONGEST_CONTENT, session_uuid, short_id};
use crate::scope::Scope;

/// The `extraction_meta` of an exported record: all that AgentArts' import would change or drop.
#[skip_serializing_none]
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Origin<'a> {
    pub layer: &'a str,
    #[serde(rename = "type")]
    pub kind: Option<&'a str>,
    pub id: Option<&'a str>,
    pub path: Option<&'a str>,
    pub background: Option<&'a str>,
    pub user_id: Option<&'a str>,
    pub task_id: Option<&'a str>,
    pub session_id: Option<&'a str>,
    pub created_at: Option<&'a str>,
    pub updated_at: Option<&'a str>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Meta<'a> {
    source: &'static str,
    team_id: &'a str,
    agent_id: &'a str,
    #[serde(flatten)]
    origin: Origin<'a>,
    /// Which piece of how many, of a text that is too long for one record.
    part: Option<[usize; 2]>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Written<'a> {
    content: &'a str,
    strategy_type: &'a str,
    actor_id: Option<Cow<'a, str>>,
    assistant_id: Cow<'a, str>,
    session_id: Option<String>,
    created_at: Option<&'a str>,
    updated_at: Option<&'a str>,
    extraction_meta: Meta<'a>,
}

/// One line, or several for a long text, or none for a blank one.
pub(super) fn lines(content: &str, strategy_type: &str, scope: &Scope, origin: Origin<'_>) -> Vec<String> {
    let pieces: Vec<_> = pieces(content).filter(|piece| !piece.trim().is_empty()).collect();
    let written = pieces.iter().enumerate().map(|(at, content)| Written {
        content,
        strategy_type,
        actor_id: origin.user_id.map(short_id),
        assistant_id: short_id(&scope.agent_id),
        session_id: origin.session_id.map(session_uuid),
        created_at: origin.created_at,
        updated_at: origin.updated_at,
        extraction_meta: Meta {
            source: "memory_core",
            team_id: &scope.team_id,
            agent_id: &scope.agent_id,
            origin,
            part: (pieces.len() > 1).then_some([at + 1, pieces.len()]),
        },
    });
    written.map(|record| serde_json::to_string(&record).expect("a record has only text keys")).collect()
}

/// Cuts after a line where it can, since the long texts are Markdown.
pub(super) fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut units = 0;
        let too_far = rest.char_indices().find(|(_, letter)| {
            units += letter.len_utf16();
            units > LONGEST_CONTENT
        });
        let end = too_far.map_or(rest.len(), |(at, _)| {
            rest[..at].rfind('\n').filter(|newline| *newline > at / 2).map_or(at, |newline| newline + 1)
        });
        let piece;
        (piece, rest) = rest.split_at(end);
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// The AgentArts strategy type that stands for one of Memory Core's types.
pub fn strategy_of(memory_core_type: &str) -> &'static str {
    match memory_core_type {
        "persona" => "user_preference",
        "episodic" | "work_task" => "episodic",
        "instruction" | "work_method" => "procedural",
        "work_fact" | "work_artifact" => "semantic",
        _ => "custom",
    }
}
