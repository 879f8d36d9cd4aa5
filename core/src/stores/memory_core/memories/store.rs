//! The Gateway as a [`MemoryStore`].

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;

use super::carried::{Carried, CarriedScan};
use super::carrier::shortened;
use super::layers::Layers;
use super::records::pieces;
use super::survey::{self, Sources};
use super::writer::{LONG_SESSION, Writer};
use super::{erase, profile};
use crate::backup::Record;
use crate::checkpoint::Task;
use crate::scope::Scope;
use crate::stores::context::Context;
use crate::stores::memories::{
    Held, Layer, LineSink, Listing, MemoryStore, ReadRequest, RecordWriter, Stores, Survey, SurveyRequest,
    key_of,
};
use crate::stores::memory_core::atoms::Atoms;
use crate::stores::memory_core::conversations::MemoryCore;
use crate::stores::memory_core::pipeline;
use crate::stores::packer::without_nuls;
use crate::stores::pager::Pager;
use crate::time::{self, Millis};
use crate::{Result, Text, digest, text};

/// Both halves of one Gateway.
pub fn stores(gateway: MemoryCore) -> Stores {
    Stores {
        conversations: Rc::new(gateway.clone()),
        memories: Rc::new(Memories { gateway, sources: RefCell::default() }),
    }
}

/// What to tell anyone who is about to import memories into Memory Core.
pub fn import_note() -> Text {
    text!(
        "Memory Core cannot be given finished memories, so each goes in as a user message: it is searchable at once, and Memory Core's model then distils it again, at about one call for every ten. Of a memory it keeps the text, type, owner and date, and no other field.",
        "Memory Core 无法直接写入成品记忆，因此每条记忆会作为用户消息写入：写入后即可搜索，随后由 Memory Core 的模型重新提炼，大约每十条调用一次模型。每条记忆只保留文本、类型、归属和日期，其他字段不会保留。"
    )
}

struct Memories {
    gateway: MemoryCore,
    /// What the last survey learnt, which saves a request for each memory.
    sources: RefCell<Rc<Sources>>,
}

#[async_trait(?Send)]
impl MemoryStore for Memories {
    fn keeps_records_whole(&self) -> bool {
        false
    }

    fn import_note(&self) -> Option<Text> {
        Some(import_note())
    }

    fn history_note(&self) -> Option<Text> {
        Some(text!(
            "The conversations are stored without being extracted again, so that the agent holds each fact once and no deleted memory comes back; {ExtractHistory} has them extracted.",
            "对话只会保存，不会再次提取，这样每条事实只有一份，已删除的记忆也不会重现；如需提取，请使用 {ExtractHistory:#}。"
        ))
    }

    async fn survey(&self, request: &SurveyRequest<'_>) -> Result<Survey> {
        let (survey, sources) = request.monitor.unless_cancelled(survey::run(&self.gateway, request)).await?;
        self.sources.replace(Rc::new(sources));
        Ok(survey)
    }

    async fn read(&self, request: &ReadRequest<'_>, sink: &mut dyn LineSink) -> Result<Listing> {
        let sources = self.sources.borrow().clone();
        let mut layers = Layers::new(&self.gateway, &sources, request, sink);
        for scope in request.scopes {
            layers.read(scope).await?;
        }
        Ok(layers.finish())
    }

    async fn profile(&self, scope: &Scope) -> Result<Option<u64>> {
        Ok(profile::read(&self.gateway.client, scope).await?.map(|text| self.profile_hash(&text)))
    }

    fn profile_hash(&self, text: &str) -> u64 {
        digest::of_id(profile::without_index(text))
    }

    async fn write_profile(&self, scope: &Scope, text: &str) -> Result<()> {
        profile::write(&self.gateway.client, scope, text).await
    }

    async fn count_of(&self, scope: &Scope, layer: Layer) -> Result<u64> {
        erase::count(&self.gateway.client, scope, layer).await
    }

    async fn erase(&self, scope: &Scope, layer: Layer) -> Result<()> {
        erase::erase(&self.gateway.client, scope, layer).await
    }

    async fn until_idle(&self, context: &Context) -> Result<bool> {
        pipeline::is_soon_idle(&self.gateway.client, context).await
    }

    fn out_of_reach(&self) -> Vec<Text> {
        erase::out_of_reach()
    }

    /// Not the task's id, since it must outlive the checkpoint.
    fn mark<'t>(&self, task: &'t Task) -> &'t str {
        &task.job
    }

    fn key(&self, record: &Record<'_>, scope: Option<&Scope>, by_text: bool) -> u64 {
        key(scope, &record.content, (!by_text).then_some(&record.strategy_type))
    }

    async fn each_held(
        &self,
        scope: Option<&Scope>,
        by_text: bool,
        each: &mut dyn FnMut(Held<'_>),
    ) -> Result<()> {
        let Some(own) = scope else { return Ok(()) };
        let all_tasks = own.of_all_tasks();
        let mut carried = CarriedScan::new(&self.gateway, &all_tasks);
        while let Some(found) = carried.next().await? {
            for Carried {
                import, session_id, strategy_type, content, recorded_at, is_recorded_late, ..
            } in found
            {
                let key = key(scope, &content, (!by_text).then_some(&strategy_type));
                // A row is dated a little early where that keeps the times in its session apart, and a little
                // late where it takes the place of one that was lost.
                let earliest =
                    if is_recorded_late { Millis::MIN } else { recorded_at - LONG_SESSION as Millis };
                each(Held {
                    key,
                    mark: Some(&import),
                    session_id: Some(&session_id),
                    dates: (earliest, recorded_at + LONG_SESSION as Millis),
                });
            }
        }
        let mut extracted = Pager::new(Atoms { client: &self.gateway.client, scope: &all_tasks }, None);
        while let Some(found) = extracted.next().await? {
            for atom in found {
                let date = atom.created_at.as_deref().and_then(time::parse).unwrap_or(Millis::MIN);
                for piece in pieces(&atom.content) {
                    each(Held {
                        key: key(scope, piece, None),
                        mark: None,
                        session_id: None,
                        dates: (date, date),
                    });
                }
            }
        }
        Ok(())
    }

    fn writer(&self, task: &Task, memories: u64, _: bool) -> Box<dyn RecordWriter> {
        Box::new(Writer::new(self.mark(task), task.created_at, memories))
    }
}

/// Of a record, only its text, type and date are kept.
fn key(scope: Option<&Scope>, content: &str, strategy_type: Option<&str>) -> u64 {
    let owner = scope.map(|scope| (&scope.team_id, &scope.agent_id, &scope.user_id));
    key_of((owner, without_nuls(content).trim(), strategy_type.map(shortened)))
}
