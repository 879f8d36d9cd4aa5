//! Gives each request to the part that answers it.

use std::rc::Rc;

use memferry_core::Result;
use memferry_core::transfer::IdMap;
use memferry_web_ports::BlobInput;
use memferry_web_protocol::{Call, Request, TestConnection, Work};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Blob;

use crate::app::App;
use crate::{browse, preview, review, save, tasks};

/// Ties the reply's type to the call's.
async fn reply<C: Call>(call: Box<C>, answer: impl AsyncFnOnce(C) -> Result<C::Reply>) -> Result<String> {
    Ok(serde_json::to_string(&answer(*call).await?).expect_throw("replies have only strings for keys"))
}

/// For a call that cannot fail and has nothing to say.
fn done(action: impl FnOnce()) -> Result<String> {
    action();
    Ok("null".to_owned())
}

pub async fn answer(app: &Rc<App>, request: Request, mut files: Vec<Blob>) -> Result<String> {
    match request {
        Request::Start(call) => reply(call, async |_| Ok(app.started.clone())).await,
        Request::SetKey(call) => {
            app.browser.forget();
            done(|| app.services.set_key(*call))
        }
        Request::TestConnection(call) => {
            let test = async |TestConnection { site, scope }| {
                app.store(&site).await?.check(&scope.normalized()).await
            };
            reply(call, test).await
        }
        Request::Cancel(call) => done(|| app.works.cancel(call.0)),
        Request::MeasureStorage(call) => reply(call, async |_| app.storage()?.measure().await).await,
        Request::ClearStorage(call) => reply(call, async |_| clear_storage(app).await).await,

        Request::ListProjects(call) => {
            reply(call, async |call| preview::list_projects(app, &call.0).await).await
        }
        Request::Load(call) => reply(call, async |call| preview::load(app, call, files).await).await,
        Request::Reload(call) => reply(call, async |call| preview::reload(app, call.0).await).await,
        Request::Unload(_) => {
            app.works.cancel(Work::Load);
            done(|| app.unload())
        }
        Request::ListConversations(call) => {
            reply(call, async |call| Ok(app.desk.traces()?.list(&call))).await
        }
        Request::Tick(call) => reply(call, async |call| app.desk.traces().map(|view| view.tick(call))).await,
        Request::Summarize(call) => {
            reply(call, async |call| Ok(tasks::chosen_counts(app.desk.traces()?.chosen(&call.0).into_iter())))
                .await
        }
        Request::ReadConversation(call) => reply(call, async |call| app.desk.traces()?.read(call)).await,
        Request::ListTraces(call) => {
            reply(call, async |call| Ok(app.desk.traces()?.list_traces(&call))).await
        }
        Request::ReadRawTrace(call) => reply(call, async |call| app.desk.traces()?.raw(call).await).await,

        Request::ReadPeopleMap(call) => {
            let file = files.pop().expect_throw("the file comes with the request");
            let read = async |name: String| {
                Ok(IdMap::read(&BlobInput::new(file, name)).await?.0.into_iter().collect())
            };
            reply(call, async |call| read(call.name).await).await
        }
        Request::PlanImport(call) => reply(call, async |call| tasks::plan_import(app, call.0).await).await,
        Request::Import(call) => reply(call, async |call| tasks::import(app, call).await).await,
        Request::Export(call) => reply(call, async |call| tasks::export(app, call).await).await,
        Request::Save(call) => reply(call, async |call| save::save(app, call).await).await,
        Request::ListTasks(call) => reply(call, async |_| tasks::list(app).await).await,
        Request::PauseTask(call) => reply(call, async |call| tasks::pause(app, &call.0).await).await,
        Request::ResumeTask(call) => reply(call, async |call| tasks::resume(app, &call.0).await).await,
        Request::DeleteTask(call) => reply(call, async |call| tasks::delete(app, &call.0).await).await,
        Request::Download(call) => reply(call, async |call| tasks::download(app, call).await).await,

        Request::Verify(call) => reply(call, async |call| review::verify(app, call).await).await,
        Request::Repair(call) => reply(call, async |_| review::repair(app).await).await,
        Request::Replace(call) => reply(call, async |call| review::replace(app, call.sessions).await).await,
        Request::SaveVerdict(call) => reply(call, async |_| review::save_verdict(app).await).await,
        Request::PlanUndo(call) => reply(call, async |call| review::plan_undo(app, call).await).await,
        Request::Undo(call) => reply(call, async |call| review::undo(app, call).await).await,

        Request::ListScopes(call) => reply(call, async |call| browse::scopes(app, &call.0).await).await,
        Request::ListSessions(call) => reply(call, async |call| browse::sessions(app, call).await).await,
        Request::ReadSession(call) => reply(call, async |call| browse::session(app, call).await).await,
        Request::ListMemories(call) => reply(call, async |call| browse::memories(app, call).await).await,
    }
}

async fn clear_storage(app: &App) -> Result<()> {
    app.storage()?.clear().await?;
    app.browser.forget();
    tasks::announce(app).await
}
