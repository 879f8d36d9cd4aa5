//! Downloads that are made from what is loaded.

use std::collections::HashSet;

use memferry_core::Result;
use memferry_core::conversation::Transcript;
use memferry_core::job::{Contents, JobSpec, Records, SavedJob, nothing_to_save};
use memferry_core::monitor::Monitor;
use memferry_core::sources::records;
use memferry_web_protocol::{Save, Work};

use crate::app::App;
use crate::files::Downloads;
use crate::tasks::Submission;

pub async fn save(app: &App, what: Save) -> Result<()> {
    let monitor = app.works.begin(Work::Save);
    monitor.unless_cancelled(write(app, what, &monitor)).await.map(drop)
}

async fn write(app: &App, what: Save, monitor: &Monitor) -> Result<String> {
    let file = |name: &str| Downloads::default().file(name);
    match what {
        Save::Conversations => {
            let picked = app.preview.traces()?.picked()?;
            Transcript::save(picked.conversations(), file("conversations.jsonl")).await
        }
        Save::Job { import, opened } => {
            let loaded = app.preview.get()?;
            let (Submission { spec, bucket, .. }, _) = Submission::of_preview(&loaded, *import)?;
            // A task drops the link's query, which may name the project or the one thread that was read.
            let job = SavedJob::of(&JobSpec { source: loaded.spec.source.clone(), ..spec }, &bucket)?;
            let job = opened.into_iter().fold(job, |job, opened| job.in_place_of(*opened));
            let mut output = file(SavedJob::FILE_NAME);
            output.write(job.to_toml()?.into()).await?;
            output.finish().await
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
            let ids: HashSet<_> = plan
                .held_back
                .iter()
                .filter(|held| !held.reason.is_final())
                .map(|held| &held.session_id)
                .collect();
            let held = traces.conversations().iter().filter(|one| ids.contains(&one.session_id));
            Transcript::save(&held.cloned().collect::<Vec<_>>(), file(&format!("held_back_{id}.jsonl"))).await
        }
    }
}
