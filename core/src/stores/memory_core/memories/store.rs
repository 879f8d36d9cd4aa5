//! The Gateway as a [`MemoryStore`].

use std::rc::Rc;

use async_trait::async_trait;
use itertools::Itertools;

use super::carried::{Carried, CarriedScan};
use super::carrier::shortened;
use super::layers::Layers;
use super::writer::{LONG_SESSION, Writer};
use crate::backup::Record;
use crate::checkpoint::Task;
use crate::scope::Scope;
use crate::stores::memories::{
    Held, LineSink, Listing, MemoryStore, ReadRequest, RecordWriter, Stores, key_of,
};
use crate::stores::memory_core::atoms::Atoms;
use crate::stores::memory_core::conversations::MemoryCore;
use crate::stores::packer::without_nuls;
use crate::stores::pager::Pager;
use crate::time::Millis;
use crate::{Result, Text, text};

const NAMES_SHOWN: usize = 20;

/// Both halves of one Gateway.
pub fn stores(gateway: MemoryCore) -> Stores {
    Stores { conversations: Rc::new(gateway.clone()), memories: Rc::new(Memories(gateway)) }
}

/// What to tell anyone who is about to import memories into Memory Core.
pub fn import_note() -> Text {
    text!(
        "Memory Core cannot be given finished memories, so each goes in as a user message: it is searchable at once, and Memory Core's model then distils it again, at about one call for every ten.",
        "Memory Core 无法直接写入成品记忆，因此每条记忆会作为用户消息写入：写入后即可搜索，随后由 Memory Core 的模型重新提炼，大约每十条调用一次模型。"
    )
}

struct Memories(MemoryCore);

#[async_trait(?Send)]
impl MemoryStore for Memories {
    fn keeps_records_whole(&self) -> bool {
        false
    }

    fn import_note(&self) -> Option<Text> {
        Some(import_note())
    }

    async fn read(&self, request: &ReadRequest<'_>, sink: &mut dyn LineSink) -> Result<Listing> {
        let (mut layers, mut sessions) = (Layers::new(&self.0, request, sink), Vec::new());
        for scope in request.scopes {
            sessions.push(layers.read(scope).await?);
        }
        let shared = layers.found_shared().then(|| {
            text!(
                "The scenario files (L2) and the profile (L3) are included, since this covers all of their agent's known users. They have no actor_id, and may speak of users that memferry does not know.",
                "场景文件（L2）和画像（L3）已包含在内，因为本次涵盖了该智能体的所有已知用户。它们没有 actor_id，内容也可能涉及 memferry 不知道的用户。"
            )
        });
        let notes = layers.notes.into_iter().chain([coverage_note(request.scopes)]).chain(shared).collect();
        Ok(Listing { notes, sessions: Some(sessions) })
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
        let mut carried = CarriedScan::new(&self.0, &all_tasks);
        while let Some(found) = carried.next().await? {
            for Carried { import, session_id, strategy_type, content, recorded_at, is_recorded_late } in found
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
        let mut extracted = Pager::new(Atoms { client: &self.0.client, scope: &all_tasks }, None);
        while by_text && let Some(found) = extracted.next().await? {
            found.iter().for_each(|one| {
                each(Held {
                    key: key(scope, &one.content, None),
                    mark: None,
                    session_id: None,
                    dates: Held::ANY_DATE,
                })
            });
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

fn coverage_note(scopes: &[Scope]) -> Text {
    let list = |id: fn(&Scope) -> &str| {
        let names: Vec<_> = scopes.iter().map(id).sorted().dedup().collect();
        let shown = names.iter().take(NAMES_SHOWN).join(", ");
        if names.len() > NAMES_SHOWN { format!("{shown}, … ({})", names.len()) } else { shown }
    };
    let (team, agents, users) = (list(|at| &at.team_id), list(|at| &at.agent_id), list(|at| &at.user_id));
    text!(
        "Memory Core cannot list its users, so this covers only team {team}, agent {agents} and user {users}; name any other users to include them.",
        "Memory Core 无法列出其用户，因此本次仅涵盖团队 {team}、智能体 {agents}、用户 {users}；如有其他用户，请逐一指定。"
    )
}
