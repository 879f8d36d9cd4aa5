//! A task's conversations beside the memories that came from them.

use memferry_core::monitor::Monitor;
use memferry_core::search::shorten;
use memferry_core::sync::MemoriesOfTask;
use memferry_core::{Result, job};
use memferry_web_protocol::ListRemembered;

use crate::app::App;
use crate::tasks;

const MOST_CHARACTERS: usize = 400;

pub async fn remembered(app: &App, ListRemembered { task, span }: ListRemembered) -> Result<MemoriesOfTask> {
    tasks::expect_keys(app, &app.tasks.get(app.storage()?, &task).await?.record())?;
    let mut found =
        job::memories_of_task(&app.ports, &task, (span.offset, span.limit), &Monitor::silent()).await?;
    for (_, text) in found.sessions.iter_mut().flat_map(|session| &mut session.messages) {
        *text = shorten(text, MOST_CHARACTERS);
    }
    Ok(found)
}
