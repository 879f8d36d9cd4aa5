//! Erasing one person from a store, and from the copies that this browser's tasks keep.

use memferry_core::Result;
use memferry_core::checkpoint::Forgotten;
use memferry_core::job::{self, Access, ForgetSpec};
use memferry_core::stores::WriteOptions;
use memferry_core::sync::{Erased, ForgetPlan, ForgetSelection};
use memferry_web_protocol::{Forget, PlanForget, Work};

use crate::app::App;
use crate::tasks;

pub async fn plan(app: &App, PlanForget { store, selection }: PlanForget) -> Result<ForgetPlan> {
    let spec =
        ForgetSpec { store, selection, writing: WriteOptions { dry_run: true, ..WriteOptions::default() } };
    job::Forget::open(spec, &app.ports, &app.works.begin(Work::Forget)).await?.plan().await
}

pub async fn forget(app: &App, Forget { store, plan, with_shared }: Forget) -> Result<Erased> {
    let (monitor, storage) = (app.works.begin(Work::Forget), app.storage()?);
    let _lock = storage.lock_now().await?;
    tasks::expect_none_running(app)?;
    let _turn =
        app.tasks.queue.turn(Access { writes: Some(store.clone()), reads: None, records: true }).await;
    let selection = ForgetSelection { person: plan.person.clone(), ..ForgetSelection::default() };
    let spec = ForgetSpec { store, selection, ..ForgetSpec::default() };
    let erased = job::Forget::open(spec, &app.ports, &monitor).await?.run(&plan, with_shared).await;
    app.lists.forget();
    app.review.verified.take();
    app.review.undo_plan.take();
    let discarded = if erased.is_ok() { tasks::discard_copies(app).await } else { Ok(()) };
    app.tasks.announce(storage).await?;
    discarded.and(erased)
}

pub async fn list(app: &App, person: Option<String>) -> Result<Vec<Forgotten>> {
    Ok(job::forgotten(&app.storage()?.checkpoint().await?, person.as_deref()))
}

pub async fn lift(app: &App, record: &str) -> Result<()> {
    let storage = app.storage()?;
    let _lock = storage.lock_now().await?;
    job::lift(&storage.checkpoint().await?, record).await.map(drop)
}
