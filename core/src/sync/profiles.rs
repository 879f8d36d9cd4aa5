//! Writes back the profile that all the users of an agent share. It is one text that a write replaces whole, so a
//! different one stays unless the user has agreed to lose it.

use super::engine::Engine;
use super::gate::Gate;
use super::people::some_of;
use super::report::RecordCounts;
use super::verify::Verification;
use crate::backup::SavedProfile;
use crate::checkpoint::{Entry, Failure};
use crate::sources::records::RecordPreview;
use crate::stores::Scope;
use crate::{Result, Text, error, text};

#[derive(Clone, Copy, PartialEq, Eq)]
enum ProfileStanding {
    Absent,
    Same,
    Different,
}

/// The profiles of a source that have an agent to go to, and how each stood before anything was written.
pub(crate) struct Profiles<'a> {
    engine: &'a Engine,
    found: Vec<(Scope, &'a SavedProfile, ProfileStanding)>,
    are_written: bool,
}

impl<'a> Profiles<'a> {
    pub async fn compare(engine: &'a Engine, gate: &Gate<'_>, preview: &'a RecordPreview) -> Result<Self> {
        let (options, mut found) = (&engine.context.options, Vec::new());
        let touched = agents_with_something_taken_back(engine, gate, preview);
        for (agent, saved) in preview.profiles.iter().filter(|(_, saved)| saved.is_whole()) {
            let Some(scope) = gate.scope_of_profile(agent, preview) else { continue };
            let standing = match options.dry_run && options.offline {
                true => Ok(Some(ProfileStanding::Absent)),
                false => engine.context.monitor.unless_cancelled(standing(engine, &scope, &saved.text)).await,
            };
            // A dry run goes on without the store, and says so.
            let standing = standing.or_else(|error| if options.dry_run { Ok(None) } else { Err(error) })?;
            // It may speak of what was taken back.
            let stays_out =
                |standing: &_| *standing != ProfileStanding::Same && touched.contains(&scope.agent_id);
            found.extend(
                standing.filter(|standing| !stays_out(standing)).map(|standing| (scope, saved, standing)),
            );
        }
        Ok(Self { engine, found, are_written: false })
    }

    /// The agents whose present profile would be lost.
    pub fn in_the_way(&self) -> Vec<String> {
        let different = self.found.iter().filter(|(.., standing)| *standing == ProfileStanding::Different);
        different.map(|(scope, ..)| scope.agent_id.clone()).collect()
    }

    pub fn keep_different_ones(&mut self, warns: bool) {
        let agents = self.in_the_way().join(", ");
        if warns && !agents.is_empty() {
            self.engine.context.monitor.warn(text!(
                "Agent(s) {agents} have another profile than the backup's, and keep it; {ReplaceProfile} replaces it.",
                "智能体 {agents} 现有的画像与备份中的不同，已保留现有画像；使用 {ReplaceProfile:#} 可替换。"
            ));
        }
        self.found.retain(|(.., standing)| *standing != ProfileStanding::Different);
    }

    /// Writes them, and reads them back. Call it before the memories, so that the store builds on the profile, and
    /// after them, in case it has made another of the first few.
    pub async fn write(&mut self, task_id: &str) -> Result<()> {
        let Engine { stores, context } = self.engine;
        let due = self.found.iter().filter(|(.., before)| *before != ProfileStanding::Same);
        for (scope, saved, _) in due.filter(|_| !context.options.dry_run) {
            context.monitor.proceed().await?;
            if standing(self.engine, scope, &saved.text).await? == Some(ProfileStanding::Same) {
                continue;
            }
            stores.conversations.expect_writable(scope).await?;
            let (place, text) = (self.engine.place(scope), stores.memories.profile_hash(&saved.text));
            context.checkpoint.record(vec![Entry::Profile { place, task: task_id.to_owned(), text }]).await?;
            write(self.engine, scope, &saved.text).await?;
        }
        self.are_written = true;
        Ok(())
    }

    /// Their records were counted as shared when they passed the gate.
    pub fn recount(&self, counts: &mut RecordCounts, task_id: &str) {
        let ledger = self.engine.context.checkpoint.ledger();
        let is_own = |scope: &Scope| {
            let mut written = ledger.profiles.iter().filter(|(_, task, _)| task == task_id);
            written.any(|(place, ..)| ledger.scope(*place).is_some_and(|at| at.agent_id == scope.agent_id))
        };
        for (scope, saved, standing) in &self.found {
            let records = counts.shared.min(saved.records as u64);
            counts.shared -= records;
            match standing {
                ProfileStanding::Same => {
                    counts.already_there += records;
                    counts.written_earlier += if is_own(scope) { records } else { 0 };
                }
                _ if self.are_written => counts.written += records,
                _ => {}
            }
        }
    }

    /// The store rewrites a profile as it learns more, so any at all counts.
    pub fn verify(&self, verification: &mut Verification) {
        for (scope, saved, standing) in &self.found {
            let (agent, records) = (scope.agent_id.escape_debug(), saved.records as u64);
            if *standing != ProfileStanding::Absent {
                verification.counts.same += records;
                continue;
            }
            let reason = text!("Agent {agent} has no profile.", "智能体 {agent} 没有画像。");
            verification.counts.missing += records;
            verification.missing.count += records;
            verification.missing.first.push(Failure { line: saved.line, reason });
        }
    }
}

/// `None` if the store keeps no profiles.
async fn standing(engine: &Engine, scope: &Scope, text: &str) -> Result<Option<ProfileStanding>> {
    let store = &engine.stores.memories;
    Ok(store.profile(scope).await?.map(|stored| match stored {
        _ if stored == store.profile_hash(text) => ProfileStanding::Same,
        _ if stored == store.profile_hash("") => ProfileStanding::Absent,
        _ => ProfileStanding::Different,
    }))
}

async fn write(engine: &Engine, scope: &Scope, text: &str) -> Result<()> {
    engine.stores.memories.write_profile(scope, text).await?;
    if standing(engine, scope, text).await? == Some(ProfileStanding::Same) {
        return Ok(());
    }
    let agent = scope.agent_id.escape_debug();
    Err(error!(
        Mismatch,
        "The profile of agent {agent} did not read back as it was written; look at the store's log, then run this again.",
        "智能体 {agent} 的画像回读后与写入的内容不一致；请查看存储的日志后再次运行。"
    ))
}

/// The agents that still have a profile after a task wrote one.
#[derive(Default)]
pub(super) struct Restored {
    pub unchanged: Vec<Scope>,
    rewritten: Vec<Scope>,
}

impl Restored {
    pub async fn by(engine: &Engine, task_id: &str) -> Result<Self> {
        let mut written = engine.context.checkpoint.ledger().profiles.clone();
        written.retain(|(_, task, _)| task == task_id);
        let (store, mut restored) = (&engine.stores.memories, Self::default());
        while let Some((place, _, text)) = written.pop() {
            written.retain(|(other, ..)| *other != place);
            let scope = engine.scope_of(place);
            match store.profile(&scope).await? {
                Some(stored) if stored == store.profile_hash("") => {}
                Some(stored) if stored == text => restored.unchanged.push(scope),
                _ => restored.rewritten.push(scope),
            }
        }
        Ok(restored)
    }

    /// What an undo does with them.
    pub fn notes(&self, whole_task: bool) -> Vec<Text> {
        let agents = |scopes: &[Scope]| {
            Some(some_of(scopes.iter().map(|at| &*at.agent_id).collect())).filter(|_| !scopes.is_empty())
        };
        let unchanged = agents(&self.unchanged).map(|agents| match whole_task {
            true => text!(
                "The profile that this task restored for agent(s) {agents} is removed too. One that it replaced does not come back.",
                "本任务为智能体 {agents} 恢复的画像也会一并删除；被它替换掉的画像无法找回。"
            ),
            false => text!(
                "The profile that this task restored for agent(s) {agents} stays, until the whole task is undone.",
                "本任务为智能体 {agents} 恢复的画像会保留，直到撤销整个任务。"
            ),
        });
        let rewritten = agents(&self.rewritten).map(|agents| {
            text!(
                "The profile that this task restored for agent(s) {agents} has been rewritten since, and so stays.",
                "本任务为智能体 {agents} 恢复的画像此后已被改写，因此会保留。"
            )
        });
        unchanged.into_iter().chain(rewritten).collect()
    }

    /// Empties those of the `shown` that are still as the task wrote them.
    pub async fn take_back(&self, engine: &Engine, shown: &[Scope]) -> Result<()> {
        for scope in self.unchanged.iter().filter(|scope| shown.contains(scope)) {
            write(engine, scope, "").await?;
        }
        Ok(())
    }
}

fn agents_with_something_taken_back(
    engine: &Engine,
    gate: &Gate<'_>,
    preview: &RecordPreview,
) -> Vec<String> {
    if engine.context.options.include_undone || preview.profiles.is_empty() {
        return Vec::new();
    }
    let scopes = gate.scopes_of_records(preview).into_iter().map(|(_, scope)| scope);
    let (ledger, store) = (engine.context.checkpoint.ledger(), engine.destination());
    let is_touched = |scope: &Scope| {
        ledger.task_variants(&store, scope).iter().any(|place| ledger.taken_back(*place).next().is_some())
    };
    scopes.filter(is_touched).map(|scope| scope.agent_id).collect()
}
