//! Blocks as a [`MemoryStore`].

use std::rc::Rc;

use async_trait::async_trait;

use super::blocks::{BlockBuilder, BlockStorage, ordered_blocks};
use super::erase;
use crate::backup::{Record, SavedMessage};
use crate::checkpoint::Task;
use crate::scope::Scope;
use crate::stores::memories::{
    Flushed, Held, Layer, LineSink, Listing, MemoryStore, ReadRequest, RecordWriter, Survey, SurveyRequest,
    key_of,
};
use crate::stores::packer::{PackedSession, Packer};
use crate::{Result, error};

pub struct LocalMemories(pub Rc<dyn BlockStorage>);

#[async_trait(?Send)]
impl MemoryStore for LocalMemories {
    fn keeps_records_whole(&self) -> bool {
        true
    }

    async fn survey(&self, _: &SurveyRequest<'_>) -> Result<Survey> {
        Ok(Survey { scopes: erase::scopes(&*self.0).await?, ..Survey::default() })
    }

    async fn read(&self, _: &ReadRequest<'_>, sink: &mut dyn LineSink) -> Result<Listing> {
        for block in ordered_blocks(&*self.0).await? {
            sink.take(self.0.lines(&block).await?.lines().map(str::to_owned).collect()).await?;
        }
        Ok(Listing::default())
    }

    fn mark<'t>(&self, task: &'t Task) -> &'t str {
        &task.id
    }

    fn key(&self, record: &Record<'_>, _: Option<&Scope>, by_text: bool) -> u64 {
        match by_text {
            true => key_of((&record.actor_id, &record.assistant_id, record.content.trim())),
            false => key_of(&*record.json),
        }
    }

    async fn each_held(
        &self,
        _: Option<&Scope>,
        by_text: bool,
        each: &mut dyn FnMut(Held<'_>),
    ) -> Result<()> {
        for block in self.0.blocks().await? {
            let mut add =
                |key| each(Held { key, mark: Some(&block.task), session_id: None, dates: Held::ANY_DATE });
            for line in self.0.lines(&block).await?.lines() {
                match by_text {
                    true => Record::parse(line).iter().for_each(|record| add(self.key(record, None, true))),
                    false => add(key_of(line)),
                }
            }
        }
        Ok(())
    }

    fn writer(&self, task: &Task, _: u64, dry_run: bool) -> Box<dyn RecordWriter> {
        Box::new(Writer {
            storage: self.0.clone(),
            task: task.clone(),
            dry_run,
            block: BlockBuilder::default(),
            next_number: None,
            saved_sessions: Packer::new(),
        })
    }

    async fn count_of(&self, scope: &Scope, layer: Layer) -> Result<u64> {
        erase::count(&*self.0, scope, layer).await
    }

    async fn erase(&self, scope: &Scope, layer: Layer) -> Result<()> {
        erase::erase(&*self.0, scope, layer).await
    }

    async fn count(&self, task_id: Option<&str>) -> Result<u64> {
        let blocks =
            self.0.blocks().await?.into_iter().filter(|block| task_id.is_none_or(|id| id == block.task));
        Ok(blocks.map(|block| u64::from(block.records)).sum())
    }

    async fn remove(&self, task_id: &str) -> Result<()> {
        self.0.remove(task_id).await
    }
}

struct Writer {
    storage: Rc<dyn BlockStorage>,
    task: Task,
    dry_run: bool,
    block: BlockBuilder,
    next_number: Option<u32>,
    saved_sessions: Packer<String>,
}

impl Writer {
    async fn put_block(&mut self) -> Result<u64> {
        let number = match self.next_number {
            Some(number) => number,
            None => {
                let own = self.storage.blocks().await?.into_iter().filter(|block| block.task == self.task.id);
                own.map(|block| block.number + 1).max().unwrap_or(0)
            }
        };
        self.next_number = Some(number + 1);
        let block = std::mem::take(&mut self.block).finish(&self.task.id, self.task.created_at, number);
        let info = block.info.clone();
        if !self.dry_run {
            self.storage.put(block).await?;
            if key_of(self.storage.lines(&info).await?) != info.stamp {
                return Err(error!(
                    Mismatch,
                    "Some memories did not read back as they were stored; undo this task, and import them again.",
                    "部分记忆回读后与写入的内容不一致；请撤销此任务后重新导入。"
                ));
            }
        }
        Ok(info.records.into())
    }
}

#[async_trait(?Send)]
impl RecordWriter for Writer {
    fn push_memory(&mut self, _: Option<Scope>, record: &Record<'_>, _: u32) {
        self.block.push(record);
    }

    fn push_message(&mut self, scope: Scope, message: &SavedMessage<'_>) {
        self.saved_sessions.push_saved((scope, message.session_id.to_string()), message);
    }

    fn is_full(&self) -> bool {
        self.block.is_full() || self.saved_sessions.is_full()
    }

    async fn flush(&mut self, is_end: bool) -> Result<Flushed> {
        let is_due = self.block.is_full() || is_end && !self.block.is_empty();
        let stored = if is_due { self.put_block().await? } else { 0 };
        let sessions = self.saved_sessions.take(is_end).into_iter();
        let sessions =
            sessions.map(|((scope, id), messages)| PackedSession::new(scope, id, messages)).collect();
        Ok(Flushed { stored, sessions })
    }
}
