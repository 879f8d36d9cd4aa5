//! What an import reads: in memory when it starts, and from IndexedDB after a reload.

use std::rc::Rc;

use memferry_core::conversation::Conversation;
use memferry_core::monitor::Monitor;
use memferry_core::source::{Decoded, Lines};
use memferry_core::{Error, Result, error, memory};
use memferry_web_ports::BlobInput;
use memferry_web_protocol::Origin;
use web_sys::Blob;

use super::job::{Job, Order};
use crate::app::App;
use crate::files::json_lines;
use crate::preview::memory_source;
use crate::storage::decode;

#[derive(Clone)]
pub enum Material {
    Conversations(Rc<[Conversation]>),
    Memories {
        files: Vec<Blob>,
        preview: Rc<memory::Preview>,
    },
    /// An export reads its store.
    None,
}

impl Material {
    pub fn of(chosen: &[&Conversation]) -> Self {
        let bare = |one: &&Conversation| Conversation { places: Vec::new(), ..Conversation::clone(one) };
        Self::Conversations(chosen.iter().map(bare).collect())
    }

    pub async fn save(&self, app: &App, task: &str) -> Result<()> {
        let files = match self {
            Self::Conversations(conversations) => vec![json_lines(conversations.iter()).await],
            Self::Memories { files, .. } => files.clone(),
            Self::None => return Ok(()),
        };
        app.storage()?.jobs.save_inputs(task, &files).await
    }

    pub async fn of_job(app: &App, job: &Job, monitor: &Monitor) -> Result<Self> {
        if let Some(in_memory) =
            app.tasks.find(&job.task.id).and_then(|entry| entry.state.borrow().material.clone())
        {
            return Ok(in_memory);
        }
        let files = app.storage()?.jobs.inputs(&job.task.id).await?;
        match &job.order {
            Order::Conversations { .. } => read_conversations(files.first().ok_or_else(not_kept)?).await,
            Order::Memories { origin: Origin::Files(_), .. } if files.is_empty() => Err(not_kept()),
            Order::Memories { origin, filter, .. } => {
                let source = memory_source(app, origin, &files).await?;
                Ok(Self::Memories {
                    preview: Rc::new(memory::preview(&source, filter, monitor).await?),
                    files,
                })
            }
            Order::Export(_) => Ok(Self::None),
        }
    }
}

async fn read_conversations(file: &Blob) -> Result<Material> {
    let mut lines =
        Lines::new(Decoded::open(&BlobInput::new(file.clone(), "conversations")).await?, usize::MAX);
    let mut conversations = Vec::new();
    while let Some(some) = lines.next().await? {
        for line in some {
            conversations.push(decode(&line.text)?);
        }
    }
    Ok(Material::Conversations(conversations.into()))
}

pub fn not_kept() -> Error {
    error!(
        NotFound,
        "This browser has no copy of what the task read; open the source and import it again, which writes only what is missing.",
        "此浏览器没有保存该任务读取的内容；请重新打开数据源并再次导入，只会写入缺少的部分。"
    )
}
