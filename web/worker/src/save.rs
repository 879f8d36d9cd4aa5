//! Downloads that are made from what is loaded.

use memferry_core::conversation::Transcript;
use memferry_core::monitor::Monitor;
use memferry_core::{Result, error, memory};
use memferry_web_protocol::{Save, Work};

use crate::app::App;
use crate::files::{Downloads, deliver, json_lines};
use crate::tasks::{self, Doing, Material};

pub async fn save(app: &App, what: Save) -> Result<()> {
    let monitor = app.works.begin(Work::Save);
    monitor.unless_cancelled(write(app, what, &monitor)).await
}

async fn write(app: &App, what: Save, monitor: &Monitor) -> Result<()> {
    let downloads = Downloads::default();
    match what {
        Save::Conversations(filter) => {
            let view = app.desk.traces()?;
            let file = json_lines(view.settled(&filter)?.into_iter().map(Transcript::from)).await;
            deliver("conversations.jsonl", &file).await
        }
        Save::Memories => {
            let view = app.desk.memories()?;
            memory::clean(&view.source, &view.filter, downloads.file("memories.jsonl"), monitor)
                .await
                .map(drop)
        }
        Save::Failures => {
            let (view, file) = (app.desk.memories()?, downloads.file("failures.jsonl"));
            memory::save_failures(&view.source, &view.filter, file, monitor).await.map(drop)
        }
        Save::TaskFailures(id) => {
            let (_, job) = tasks::find(app, &id).await?;
            let material = Material::of_job(app, &job, monitor).await?;
            let Doing::Memories { import, preview } =
                tasks::prepare(app, &job.order, &material, monitor).await?
            else {
                return Err(error!(
                    Usage,
                    "Only an import of memories has failures to save.",
                    "只有导入记忆的任务才有可保存的失败记录。"
                ));
            };
            import.save_failures(&preview, downloads.file(&format!("failures_{id}.jsonl"))).await.map(drop)
        }
    }
}
