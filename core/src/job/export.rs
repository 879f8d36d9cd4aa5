//! Writes a store to the files of a backup.

use std::collections::BTreeMap;

use crate::backup::{
    BackupWriter, Commit, Filter, Manifest, check_name, checked_type_map, conversations_name, manifest_name,
};
use crate::checkpoint::{Task, TaskKind};
use crate::ports::{Clock, Folder};
use crate::sources::records::{RecordSource, StoreSource};
use crate::stores::Context;
use crate::sync::{RecordCounts, Report};
use crate::{Error, ErrorCode, Result, Text, error, text, time};

pub(super) fn task(source: &StoreSource, clock: &dyn Clock) -> Task {
    let (destination, scope) = (source.stores.conversations.destination(), source.scope.clone());
    Task { source: destination.to_string(), destination, scope, ..Task::new(TaskKind::Export, clock) }
}

pub(super) struct Export<'a> {
    pub source: &'a StoreSource,
    pub filter: &'a Filter,
    pub folder: &'a dyn Folder,
    pub name: Option<&'a str>,
    pub type_map: &'a BTreeMap<String, String>,
    pub context: &'a Context,
}

impl Export<'_> {
    /// After a failure, any older backup of the same name restores whole, or else the new one does.
    pub async fn run(&self, task: &Task, report: &mut Report) -> Result<()> {
        let Context { clock, monitor, .. } = self.context;
        let name = self.name.map_or_else(|| format!("memories_{}.jsonl", task.id), str::to_owned);
        check_name(&name)?;
        let prepared = async { Ok(Commit::prepare(self.folder, &name, &**clock).await) };
        let mut commit = monitor.unless_cancelled(prepared).await?;
        let written = monitor.unless_cancelled(self.write(task, &name, &mut commit, report)).await;
        commit.tidy(monitor).await;
        report.count_outcomes(0);
        written
    }

    async fn write(
        &self,
        task: &Task,
        name: &str,
        commit: &mut Commit<'_>,
        report: &mut Report,
    ) -> Result<()> {
        let monitor = &self.context.monitor;
        let type_map = checked_type_map(self.type_map)?;
        let mut writer =
            BackupWriter::create(self.folder, name, self.source.with_conversations, type_map, commit).await?;
        if let Some(warning) = self.folder.warning().await {
            monitor.warn(warning);
        }
        let source = RecordSource::Store(Box::new(self.source.clone()));
        let coverage = source.read(self.filter, monitor, &mut writer).await?;
        let counts = RecordCounts { failures: writer.failures.clone(), ..RecordCounts::default() };
        let (counts, written) = (report.records.insert(counts), writer.records);
        if written == 0 || (!writer.any_owned && self.expects_owned()) {
            coverage.notes.into_iter().for_each(|warning| monitor.warn(warning));
            let users = coverage.users.as_ref().unwrap_or(&self.filter.user_ids);
            return Err(nothing_found(users, coverage.of_store.is_some(), self.source.with_conversations));
        }
        let mut manifest = Manifest {
            task: task.id.clone(),
            created_at: time::format(task.created_at),
            source: task.source.clone(),
            filter: self.filter.clone(),
            users: coverage.users,
            coverage: coverage.of_store,
            notes: coverage.remarks.into_iter().chain(guessed_type(writer.guessed)).collect(),
            warnings: coverage.notes,
            ..Manifest::default()
        };
        monitor.proceed().await?;
        report.paths = writer.finish(&mut manifest, commit).await?;
        (counts.written, report.manifest) = (written, Some(manifest));
        Ok(())
    }

    /// A store that is read by scope gives an agent's summaries for any user id, even a mistyped one, so they alone
    /// prove nothing.
    fn expects_owned(&self) -> bool {
        !self.source.stores.memories.keeps_records_whole()
            && self.filter.matcher().0.strategy_types != ["summary"]
    }
}

pub(super) async fn files_replaced(
    folder: &dyn Folder,
    name: &str,
    with_conversations: bool,
) -> Result<Vec<String>> {
    let conversations = with_conversations.then(|| conversations_name(name));
    let mut replaced = Vec::new();
    for name in [name.to_owned()].into_iter().chain(conversations).chain([manifest_name(name)]) {
        match folder.open(&name).await {
            Ok(None) => {}
            Err(error) if error.code != ErrorCode::Auth => return Err(error),
            _ => replaced.push(name),
        }
    }
    Ok(replaced)
}

fn guessed_type(memories: u64) -> Option<Text> {
    (memories > 0).then(|| {
        text!(
            "{memories} memories have the type procedural, which is memferry's guess at AgentArts' spelling; if AgentArts refuses them, {TypeMap} writes another.",
            "有 {memories} 条记忆的类型为 procedural，这是 memferry 对 AgentArts 写法的推测；如果 AgentArts 拒收，可用 {TypeMap:#} 改写为其他类型。"
        )
    })
}

/// `were_sought` if the store has no list of its users.
fn nothing_found(users: &[String], were_sought: bool, with_conversations: bool) -> Error {
    let names = users.join(", ");
    let Text { en, zh } = match users {
        [] => Text::default(),
        _ => text!(" for user {names}", "用户 {names} 的"),
    };
    let Text { en: hint_en, zh: hint_zh } = match with_conversations {
        false => text!(", or include the conversations.", "，或同时导出对话。"),
        true if were_sought && users.is_empty() => text!(
            ". A user of whom no memory was ever made may not be found, and must be named.",
            "。从未生成过记忆的用户可能无法被发现，需要逐一指定。"
        ),
        true => text!(".", "。"),
    };
    error!(
        NotFound,
        "Nothing was found to export{en}, so no file was written or replaced; check the ids and the filters{hint_en}",
        "没有找到{zh}可导出内容，因此未写入或替换任何文件；请检查各项 ID 和筛选条件{hint_zh}"
    )
}
