//! Gives each request to the part that answers it.

use std::future::ready;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use memferry_core::Result;
use memferry_core::job::{Ports, SavedJob};
use memferry_core::sync::IdTable;
use memferry_web_ports::BlobInput;
use memferry_web_protocol::{Call, Request, TestConnection, Work};
use serde::Serialize;
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Blob;

use crate::app::App;
use crate::tasks::TaskRecord;
use crate::{browse, forgetting, preview, review, save, tasks, vectors};

/// The reply as JSON.
type Answer<'a> = LocalBoxFuture<'a, Result<String>>;

/// Ties the reply's type to the call's.
fn reply<'a, C: Call + 'a>(call: Box<C>, answer: impl AsyncFnOnce(C) -> Result<C::Reply> + 'a) -> Answer<'a> {
    Box::pin(async { Ok(encode(&answer(*call).await?)) })
}

/// For a call that waits for nothing.
fn at_once<C: Call>(call: C, answer: impl FnOnce(C) -> Result<C::Reply>) -> Answer<'static> {
    Box::pin(ready(answer(call).map(|reply| encode(&reply))))
}

/// For a call that cannot fail and has nothing to say.
fn done(action: impl FnOnce()) -> Answer<'static> {
    action();
    Box::pin(ready(Ok(encode(&()))))
}

fn encode(reply: &impl Serialize) -> String {
    serde_json::to_string(reply).expect_throw("replies have only strings for keys")
}

pub fn answer(app: &Rc<App>, request: Request, mut files: Vec<Blob>) -> Answer<'_> {
    match request {
        Request::Start(call) => at_once(*call, |_| Ok(app.started.clone())),
        Request::SetKey(call) => {
            app.lists.forget();
            // Records are read again with the client that first read them, which holds the old key.
            app.tasks.release_inputs(TaskRecord::reads_from_service);
            done(|| app.ports.services.set_key(*call))
        }
        Request::TestConnection(call) => {
            let test = async move |TestConnection { store, scope }| {
                app.ports.store(&store).await?.conversations.check(&scope.normalized()).await
            };
            reply(call, test)
        }
        Request::Cancel(call) => done(|| app.works.cancel(call.0)),
        Request::MeasureStorage(call) => reply(call, async move |_| app.storage()?.measure().await),
        Request::ClearStorage(call) => reply(call, async move |_| clear_storage(app).await),

        Request::ListProjects(call) => {
            reply(call, async move |call| preview::list_projects(app, &call.0).await)
        }
        Request::Load(call) => reply(call, async move |call| preview::load(app, call, files).await),
        Request::Reload(call) => reply(call, async move |call| preview::reload(app, call).await),
        Request::Unload(_) => {
            app.works.cancel(Work::Load);
            done(|| app.unload())
        }
        Request::ListConversations(call) => at_once(*call, |call| Ok(app.preview.traces()?.list(&call))),
        Request::Tick(call) => at_once(*call, |call| app.preview.traces()?.tick(call)),
        Request::Exclude(call) => at_once(*call, |call| app.preview.traces()?.exclude(call.0)),
        Request::CountExcluded(call) => at_once(*call, |_| Ok(app.preview.traces()?.excluded())),
        Request::Summarize(call) => at_once(*call, |call| Ok(app.preview.traces()?.estimate(&call.0))),
        Request::ReadConversation(call) => at_once(*call, |call| app.preview.traces()?.read(call)),
        Request::ReadTurns(call) => at_once(*call, |call| app.preview.traces()?.turns(call.0)),
        Request::ListTraces(call) => at_once(*call, |call| Ok(app.preview.traces()?.list_traces(&call))),
        Request::ReadRawTrace(call) => reply(call, async move |call| app.preview.traces()?.raw(call).await),

        Request::ReadJob(call) => {
            let file = files.pop().expect_throw("the file comes with the request");
            reply(call, async move |call| SavedJob::read(&BlobInput::new(file, call.name)).await)
        }
        Request::ReadPeopleMap(call) => {
            let file = files.pop().expect_throw("the file comes with the request");
            reply(call, async move |call| IdTable::read(&BlobInput::new(file, call.name)).await)
        }
        Request::PlanImport(call) => reply(call, async move |call| tasks::plan_import(app, call.0).await),
        Request::PriceImport(call) => reply(call, async move |call| tasks::price_import(app, call.0).await),
        Request::Import(call) => reply(call, async move |call| tasks::import(app, call).await),
        Request::PlanExport(call) => reply(call, async move |call| tasks::plan_export(app, call.0).await),
        Request::Export(call) => reply(call, async move |call| tasks::export(app, call).await),
        Request::Save(call) => reply(call, async move |call| save::save(app, call).await),
        Request::ListTasks(call) => reply(call, async move |_| tasks::list(app).await),
        Request::ListRemembered(call) => reply(call, async move |call| review::remembered(app, call).await),
        Request::DescribeJob(call) => reply(call, async move |call| tasks::describe_job(app, &call.0).await),
        Request::PauseTask(call) => reply(call, async move |call| tasks::pause(app, &call.0).await),
        Request::ResumeTask(call) => reply(call, async move |call| tasks::resume(app, &call.0).await),
        Request::CancelTask(call) => reply(call, async move |call| tasks::cancel(app, &call.0).await),
        Request::DeleteTask(call) => reply(call, async move |call| tasks::delete(app, &call.0).await),
        Request::Download(call) => reply(call, async move |call| tasks::download(app, call).await),

        Request::Verify(call) => reply(call, async move |call| review::verify(app, call).await),
        Request::Redo(call) => reply(call, async move |_| review::redo(app).await),
        Request::Repair(call) => reply(call, async move |_| review::repair(app).await),
        Request::BringBack(call) => reply(call, async move |_| review::bring_back(app).await),
        Request::Replace(call) => reply(call, async move |call| review::replace(app, call.sessions).await),
        Request::SaveVerification(call) => reply(call, async move |_| review::save_verification(app).await),
        Request::PlanUndo(call) => reply(call, async move |call| review::plan_undo(app, call).await),
        Request::Undo(call) => reply(call, async move |call| review::undo(app, call).await),

        Request::ListScopes(call) => reply(call, async move |call| browse::scopes(app, &call.0).await),
        Request::ListSessions(call) => reply(call, async move |call| browse::sessions(app, call).await),
        Request::ReadSession(call) => reply(call, async move |call| browse::session(app, call).await),
        Request::ListMemories(call) => reply(call, async move |call| browse::memories(app, call).await),

        Request::PlanForget(call) => reply(call, async move |call| forgetting::plan(app, call).await),
        Request::Forget(call) => reply(call, async move |call| forgetting::forget(app, call).await),
        Request::ListForgotten(call) => reply(call, async move |call| forgetting::list(app, call.0).await),
        Request::Lift(call) => reply(call, async move |call| forgetting::lift(app, &call.0).await),

        Request::DescribeVectors(call) => reply(call, async move |_| vectors::describe(app).await),
        Request::MakeVectors(call) => reply(call, async move |call| vectors::make(app, call.0).await),
        Request::PauseVectors(call) => reply(call, async move |_| vectors::pause(app).await),
        Request::RemoveVectors(call) => reply(call, async move |_| vectors::remove(app).await),
    }
}

async fn clear_storage(app: &App) -> Result<()> {
    app.storage()?.clear().await?;
    app.vectors.stop();
    app.lists.forget();
    app.tasks.announce(app.storage()?).await
}
