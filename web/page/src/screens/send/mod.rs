//! From a preview to its destination: the bar with the Import button, and the last look before writing.

mod answers;
mod cost;
mod dialog;
mod outline;
mod questions;
mod request;

use leptos::prelude::*;
use memferry_core::Result;
use memferry_web_protocol::{PlanImport, Save};

use self::answers::Situation;
use self::request::{Purpose, launch, request};
use super::Step;
use crate::app::App;
use crate::ui::{self, Attempt, Icon, button};
use crate::worker;

/// The buttons that change what is previewed.
pub fn source_buttons(app: App) -> AnyView {
    let add = || ui::file_button(t!("Add files", "添加文件"), false, |files| app.draft.add_files(files));
    let start_over = button(t!("Start over", "重新开始")).on(|| app.draft.start_over());
    view! { {app.draft.has_files().then(add)} {start_over} }.into_any()
}

/// `download` says what the Download button saves, and `blocked` that there is nothing to send.
pub fn bar(
    app: App,
    status: AnyView,
    download: impl Fn() -> Save + 'static,
    blocked: Signal<bool>,
) -> AnyView {
    let attempt = Attempt::new();
    let action = |label, icon| button(label).icon(icon).disabled(move || blocked.get() || attempt.busy());
    let save = move || attempt.run(worker::call(download()));
    let start = |purpose| move || attempt.run(proceed(app, purpose));
    let import = action(t!("Import", "导入"), Icon::IMPORT).primary().on(start(Purpose::Import));
    // A Gateway can be copied to other ids in itself, but this browser cannot.
    let is_the_source = move || app.draft.reads_this_browser.get() && !app.store.chosen.read().is_remote();
    let has_traces = app.draft.step.get_untracked() == Step::Traces;
    let extras = view! {
        {action(t!("Download", "下载"), Icon::DOWNLOAD).quiet().on(save)}
        {has_traces.then(|| action(t!("Save as a job", "保存为作业"), Icon::FILE).quiet().on(start(Purpose::Save)))}
        {action(t!("Verify", "校验"), Icon::SHIELD).quiet().on(start(Purpose::Verify))}
    };
    view! {
        <div class="send">
            {attempt.failure()}
            <p role="status">{status}</p>
            <div class="extras">{extras}</div>
            {app.store.picker_unless(t!("Destination", "导入到"), ui::derived(is_the_source))}
            {import}
        </div>
    }
    .into_any()
}

/// Goes straight ahead if there is nothing to decide or to warn of, and asks otherwise.
async fn proceed(app: App, purpose: Purpose) -> Result<()> {
    let import = request(app);
    let plan = worker::call(PlanImport(import.clone())).await?;
    let situation = Situation::new(app, import, plan);
    let asks = purpose == Purpose::Save
        || situation.has_open_question()
        || purpose == Purpose::Import && situation.asks_whose();
    match &situation.plan.refusal {
        Some(refusal) if !asks => return Err(refusal.clone()),
        None if !asks && (purpose == Purpose::Verify || situation.is_plain()) => {
            return launch(app, purpose, situation.import).await;
        }
        _ => dialog::open(app, purpose, situation),
    }
    Ok(())
}
