//! Downloads that are made from what is loaded.

use std::collections::HashSet;

use memferry_core::Result;
use memferry_core::conversation::Transcript;
use memferry_core::job::{Contents, Records, nothing_to_save};
use memferry_core::monitor::Monitor;
use memferry_core::sources::records;
use memferry_web_protocol::{Save, Work};

use crate::app::App;
use crate::files::Downloads;

pub async fn save(app: &App, what: Save) -> Result<()> {
    let monitor = app.works.begin(Work::Save);
    monitor.unless_cancelled(write(app, what, &monitor)).await.map(drop)
}

async fn write(app: &App, what: Save, monitor: &Monitor) -> Result<String> {
    let file = |name: &str| Downloads::default().file(name);
    match what {
        Save::Conversations(filter) => {
            let picked = app.preview.traces()?.picked(&filter)?;
            Transcript::save(picked.conversations(), file("conversations.jsonl")).await
        }
        Save::Memories => {
            let Records { source, filter, cleaning, .. } = &*app.preview.records()?;
            records::clean(source, filter, cleaning, file("memories.jsonl"), monitor)
                .await
                .map(|(_, path)| path)
        }
        Save::Failures => {
            let (loaded, contents) = (app.preview.get()?, Contents::Records(app.preview.records()?));
            loaded.ports.job(&loaded.spec, monitor).save_failures(&contents, file("failures.jsonl")).await
        }
        Save::TaskFailures(id) => {
            let tracked = app.tasks.get(app.storage()?, &id).await?;
            let contents = tracked.input(&app.ports, monitor).await?.contents;
            let job = app.ports.job(&tracked.record().spec, monitor);
            job.save_failures(&contents, file(&format!("failures_{id}.jsonl"))).await
        }
        Save::TaskHeldBack(id) => {
            let tracked = app.tasks.get(app.storage()?, &id).await?;
            let contents = tracked.input(&app.ports, monitor).await?.contents;
            let Contents::Traces(traces) = &contents else { return Err(nothing_to_save()) };
            let plan = app.ports.job(&tracked.record().spec, monitor).plan(&contents).await?;
            let ids: HashSet<_> = plan.held_back.iter().map(|held| &held.session_id).collect();
            let held = traces.conversations().iter().filter(|one| ids.contains(&one.session_id));
            Transcript::save(&held.cloned().collect::<Vec<_>>(), file(&format!("held_back_{id}.jsonl"))).await
        }
    }
}
