//! Lays a saved job under the flags that were typed.

use memferry_core::job::{JobSpec, SavedJob, SourceSpec};
use memferry_core::stores::Profile;
use memferry_core::sync::People;

use super::flags::Flags;

/// `typed` is the job as the flags and their defaults give it, which already has the saved job's source and store.
pub fn under_flags(job: &SavedJob, mut typed: JobSpec, flags: &Flags) -> JobSpec {
    let saved = job.spec();
    macro_rules! unless_typed {
        ($($($flag:literal)|+ => $($field:ident).+,)*) => {$(
            if !($(flags.has($flag))||+) {
                typed.$($field).+ = saved.$($field).+;
            }
        )*};
    }
    unless_typed! {
        "include-system" => reading.include_system,
        "keep-secrets" => reading.keep_secrets,
        "no-stitch" => reading.no_stitch,
        "keep" => reading.keep,
        "question-from" => reading.mapping.question,
        "answer-from" => reading.mapping.answer,
        "thread-from" => reading.mapping.thread,
        "user-from" => reading.mapping.user,
        "project" => reading.project_id,
        "search" => filter.search,
        "person" => filter.people,
        "tag" => filter.tags,
        "from" => filter.from,
        "until" => filter.until,
        "needs-a-look" => filter.needs_a_look,
        "session-id" => memories.session_ids,
        "strategy-type" => memories.strategy_types,
    }
    // A flag that keeps something out must not let in what the job keeps out.
    typed.reading.mask.splice(..0, saved.reading.mask);
    typed.filter.exclude.add(saved.filter.exclude);
    if let SourceSpec::Opik(opik) = &mut typed.source {
        opik.auth_scheme = job.source.auth_scheme.clone().or(opik.auth_scheme.take());
        opik.query.whole_projects = job.source.whole_projects && !flags.has("opik-url");
    }
    if typed.target.is_none() || flags.has("out") {
        return typed;
    }

    unless_typed! {
        "skip-existing" | "again" => memories.skip_existing,
        "one-agent" => memories.one_agent,
        "extract-history" | "no-extract-history" => memories.extract_history,
        "merge-people" | "one-user" => merge_people,
        "user-map" | "one-user" => mapped_agents,
        "pack" => writing.pack,
        "max-model-calls" => writing.max_model_calls,
        "new-sessions" => writing.new_sessions,
        "max-session-messages" => writing.max_session_messages,
        "large-session-strategy" => writing.large_session,
        "wait-every" => writing.wait_every,
        "no-final-wait" => writing.final_wait,
        "poll-ms" => writing.poll_ms,
    }
    match (&mut typed.people, saved.people) {
        (people @ People::Unsaid, saved)
        | (people @ People::EachTheirOwn { ids: None }, saved @ People::EachTheirOwn { .. }) => {
            *people = saved;
        }
        _ => {}
    }
    match (&mut typed.profile, saved.profile) {
        (profile @ Profile::Unsaid, mut saved) if !flags.has("one-user") => {
            if let Profile::AgentPerPerson { agents, .. } = &mut saved {
                // They are in `mapped_agents`, unless a typed id map has replaced them.
                agents.clear();
            }
            *profile = saved;
        }
        (
            Profile::AgentPerPerson { template: typed @ None, .. },
            Profile::AgentPerPerson { template, .. },
        ) => {
            *typed = template;
        }
        _ => {}
    }
    typed
}
