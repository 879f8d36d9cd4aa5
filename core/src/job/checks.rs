//! Refuses a job that lacks an id, or has a setting that would be ignored.

use super::contents::Kind;
use super::spec::{JobSpec, SourceSpec, Target};
use crate::stores::{Destination, LargeSession, Scope};
use crate::sync::People;
use crate::{Result, Setting, error};

/// A setting that is silently ignored would let through what the user meant to keep out.
pub(super) fn settings_fit(spec: &JobSpec, kind: Kind) -> Result<()> {
    let JobSpec { reading, filter, memories, .. } = spec;
    let has_projects = matches!(&spec.source, SourceSpec::Files(files) if !files.projects.is_empty());
    let for_memories = [
        (Setting::StrategyTypes, !memories.strategy_types.is_empty()),
        (Setting::SessionIds, !memories.session_ids.is_empty()),
        (Setting::SkipExisting, memories.skip_existing),
        (Setting::OneAgent, memories.one_agent),
        (Setting::Again, memories.again),
        (Setting::ReplaceProfile, memories.replace_profile.is_some()),
        (Setting::ExtractHistory, memories.extract_history.is_some()),
    ];
    let for_traces = [
        (Setting::Search, !filter.search.is_empty()),
        (Setting::Tags, !filter.tags.is_empty()),
        (Setting::Exclusions, !filter.exclude.is_empty()),
        (Setting::NeedsALook, filter.needs_a_look),
        (Setting::Projects, has_projects || !filter.projects.is_empty()),
        (Setting::MaxTraces, reading.max_traces > 0),
        (Setting::IncludeSystem, reading.include_system),
        (Setting::NoStitch, reading.no_stitch),
        (Setting::Mask, !reading.mask.is_empty()),
        (Setting::Keep, !reading.keep.is_empty()),
        (Setting::QuestionField, reading.mapping.question.is_some()),
        (Setting::AnswerField, reading.mapping.answer.is_some()),
        (Setting::ThreadField, reading.mapping.thread.is_some()),
        (Setting::LargeSession, spec.writing.large_session == LargeSession::Tail),
        (Setting::Pack, spec.writing.pack),
    ];
    if !memories.type_map.is_empty() && !matches!(spec.target, Some(Target::Backup { .. })) {
        return Err(error!(
            Usage,
            "{TypeMap} would be ignored: it is for an export; leave it out.",
            "{TypeMap:#} 不会生效：它只适用于导出；请去掉它。"
        ));
    }
    if kind == Kind::Traces {
        return first(&for_memories).map_or(Ok(()), |setting| {
            Err(error!(
                Usage,
                "{setting} would be ignored: it is for memories, and this input holds none; leave it out.",
                "{setting:#} 不会生效：它只适用于记忆，而输入中没有记忆；请去掉它。"
            ))
        });
    }
    if let Some(setting) = first(&for_traces) {
        return Err(error!(
            Usage,
            "{setting} would be ignored: it is for traces, and memories are chosen by person, session, strategy type and date; leave it out.",
            "{setting:#} 不会生效：它只适用于 Trace，记忆请按用户、会话、策略类型和日期筛选；请去掉它。"
        ));
    }
    spec.record_filter().check()?;
    if memories.again && memories.skip_existing {
        return Err(error!(
            Usage,
            "{Again} writes what {SkipExisting} leaves out; choose one of them.",
            "{Again:#} 会写入 {SkipExisting:#} 要跳过的内容；请二选一。"
        ));
    }
    if reading.mapping.user.as_ref().is_some_and(|field| field != "actor_id" && field != "auto") {
        return Err(error!(
            Usage,
            "A memory's user is its actor_id, and no other field; name that one, or none.",
            "记忆的用户只由 actor_id 决定；请填写该字段，或不指定字段。"
        ));
    }
    Ok(())
}

/// A write with a missing id would be filed under `default`, without a word.
pub(super) fn target_fits(spec: &JobSpec, kind: Kind) -> Result<()> {
    let ids_are_given = |store, scope: &Scope, needs_agent, needs_user| {
        let scope = if spec.allow_blank_ids { scope.normalized() } else { scope.clone() };
        ids_are_given(store, &scope, needs_agent, needs_user)
    };
    match (&spec.source, &spec.target) {
        (_, Some(Target::Store(store))) if !spec.writing.dry_run => {
            let needs_user = match spec.people {
                People::Unsaid => kind == Kind::Traces,
                People::OneUser => true,
                People::EachTheirOwn { .. } => false,
            };
            ids_are_given(store, &spec.scope, true, needs_user)
        }
        (SourceSpec::Store(source), Some(Target::Backup { .. })) => {
            ids_are_given(&source.store, &source.scope, false, false)?;
            for_writing_to_a_store(spec, kind).map_or(Ok(()), |setting| {
                Err(error!(
                    Usage,
                    "{setting} would be ignored: an export saves the records as they are; leave it out.",
                    "{setting:#} 不会生效：导出会原样保存记录；请去掉它。"
                ))
            })
        }
        (SourceSpec::Store(_), Some(Target::File { .. })) | (_, Some(Target::Backup { .. })) => Err(error!(
            Usage,
            "A store is saved with an export, and only a store is; choose another source or target.",
            "存储只能通过导出来保存，导出也只适用于存储；请更换数据源或目标。"
        )),
        (_, Some(Target::File { .. })) => for_writing_to_a_store(spec, kind).map_or(Ok(()), |setting| {
            Err(error!(
                Usage,
                "{setting} would be ignored: saving to a file only cleans and filters; leave it out.",
                "{setting:#} 不会生效：保存到文件只做清理和筛选；请去掉它。"
            ))
        }),
        _ => Ok(()),
    }
}

fn for_writing_to_a_store(spec: &JobSpec, kind: Kind) -> Option<Setting> {
    first(&[
        (Setting::SkipExisting, spec.memories.skip_existing),
        (Setting::OneAgent, spec.memories.one_agent),
        (Setting::Again, spec.memories.again),
        (Setting::ReplaceProfile, spec.memories.replace_profile.is_some()),
        (Setting::ExtractHistory, spec.memories.extract_history.is_some()),
        (Setting::AgentPerPerson, spec.agent_per_person().is_some()),
        (Setting::MaxModelCalls, spec.writing.max_model_calls.is_some()),
        (Setting::Pack, spec.writing.pack),
        (Setting::MergePeople, spec.merge_people),
        (Setting::IncludeUndone, spec.writing.include_undone),
        (Setting::OneUser, kind == Kind::Records && spec.people == People::OneUser),
    ])
}

pub(super) fn ids_are_given(
    store: &Destination,
    scope: &Scope,
    needs_agent: bool,
    needs_user: bool,
) -> Result<()> {
    let is_blank = |id: &str| !store.is_local() && id.trim().is_empty();
    let missing = [
        (Setting::ServiceId, is_blank(&store.service_id)),
        (Setting::TeamId, is_blank(&scope.team_id)),
        (Setting::AgentId, needs_agent && is_blank(&scope.agent_id)),
        (Setting::UserId, needs_user && is_blank(&scope.user_id)),
    ];
    first(&missing).map_or(Ok(()), |setting| {
        Err(error!(Usage, "An id is missing; give {setting}.", "缺少必需的 ID；请指定 {setting:#}。"))
    })
}

fn first(settings: &[(Setting, bool)]) -> Option<Setting> {
    settings.iter().find_map(|&(setting, applies)| applies.then_some(setting))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::{MemorySettings, StoreSpec};

    #[test]
    fn an_export_refuses_the_settings_of_an_import() {
        let store = Destination { address: "http://gateway.test".into(), service_id: "default".into() };
        let export = |memories| {
            let source = SourceSpec::Store(StoreSpec { store: store.clone(), ..StoreSpec::default() });
            let target = Some(Target::backup_at("backup"));
            target_fits(&JobSpec { source, target, memories, ..JobSpec::default() }, Kind::Records)
        };
        assert_eq!(export(MemorySettings::default()), Ok(()));
        for memories in [
            MemorySettings { skip_existing: true, ..MemorySettings::default() },
            MemorySettings { one_agent: true, ..MemorySettings::default() },
            MemorySettings { again: true, ..MemorySettings::default() },
        ] {
            assert!(export(memories).unwrap_err().message.en.contains("would be ignored"));
        }
    }
}
