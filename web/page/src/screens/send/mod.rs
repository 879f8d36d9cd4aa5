//! From a preview to its destination: the bar with the Import button, and the last look before writing.

mod people;

use leptos::prelude::*;
use memferry_core::stores::Scope;
use memferry_core::{ErrorCode, Result};
use memferry_web_protocol::{Import, ImportPlan, People, PlanImport, Save, Site, Verify};

use super::{Step, tasks};
use crate::app::App;
use crate::format::{self, number};
use crate::places::{Store, scope_name, shared_scope_name, site_name};
use crate::route::Route;
use crate::ui::{self, Attempt, Icon, Tone, button};
use crate::{browser, parts, worker};

/// Verifying asks the same questions as importing, since it must look where an import would write.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Import,
    Verify,
}

pub fn start_over(app: App) -> AnyView {
    button(t!("Start over", "重新开始")).on(|| app.draft.start_over())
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
    let extras = view! {
        {action(t!("Download", "下载"), Icon::DOWNLOAD).quiet().on(save)}
        {action(t!("Verify", "校验"), Icon::SHIELD).quiet().on(start(Purpose::Verify))}
    };
    view! {
        <div class="send">
            {attempt.failure()}
            <p role="status">{status}</p>
            <div class="extras">{extras}</div>
            {app.store.picker(t!("Destination", "导入到"))}
            {import}
        </div>
    }
    .into_any()
}

fn request(app: App, people: People) -> Import {
    untrack(|| {
        let Store { site, scope } = app.store.chosen.get();
        let (filter, skip_existing) = (app.draft.view.filter(), app.draft.skip_existing.get());
        Import { site, scope, people, filter, new_sessions: false, skip_existing }
    })
}

/// Goes straight ahead if there is nothing to decide or to warn of, and asks otherwise.
async fn proceed(app: App, purpose: Purpose) -> Result<()> {
    let import = request(app, People::Guard);
    let plan = worker::call(PlanImport(import.clone())).await?;
    let plain = import.site == Site::Browser && plan.notes.is_empty() && plan.held_back.total == 0;
    let outcome = match plan.refusal.clone() {
        Some(refusal) => Err(refusal),
        None if plain || purpose == Purpose::Verify => launch(app, purpose, import).await,
        None => {
            ui::open_dialog(t!("Ready to import", "确认导入"), move || last_look(app, &plan));
            return Ok(());
        }
    };
    ask_if_mixed(app, purpose, outcome)
}

fn ask_if_mixed(app: App, purpose: Purpose, outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.code == ErrorCode::MixedPeople => {
            people::ask(app, purpose);
            Ok(())
        }
        other => other,
    }
}

async fn launch(app: App, purpose: Purpose, import: Import) -> Result<()> {
    if purpose == Purpose::Verify {
        tasks::verify(app, Verify::Loaded(Box::new(import)), Vec::new());
        return Ok(());
    }
    if import.site == Site::Browser {
        // Some browsers ask the person, and the import need not wait for that.
        leptos::task::spawn_local(async {
            browser::keep_storage().await;
        });
    }
    Route::Task(worker::call(import).await?).open();
    Ok(())
}

fn last_look(app: App, plan: &ImportPlan) -> AnyView {
    let (attempt, new_sessions) = (Attempt::new(), RwSignal::new(false));
    let import = button(t!("Import", "导入")).primary().disabled(move || attempt.busy()).on(move || {
        let import = Import { new_sessions: new_sessions.get_untracked(), ..request(app, People::Guard) };
        attempt.run(
            async move { ask_if_mixed(app, Purpose::Import, launch(app, Purpose::Import, import).await) },
        );
    });
    view! {
        {outline(app, plan, if has_traces(app) { scope_name } else { shared_scope_name })}
        {people::held_back(plan)}
        {new_sessions_option(app, new_sessions)}
        {attempt.failure()}
        {ui::dialog_actions(import)}
    }
    .into_any()
}

fn has_traces(app: App) -> bool {
    app.draft.step.get_untracked() == Step::Traces
}

/// What would go where, and what it would cost.
fn outline(app: App, plan: &ImportPlan, scope_name: fn(&Scope) -> String) -> AnyView {
    let store = app.store.chosen.get_untracked();
    let mut rows =
        vec![(t!("What", "内容"), amount(app, plan)), (t!("Destination", "导入到"), site_name(&store.site))];
    if let Site::MemoryCore(gateway) = &store.site {
        let calls = number(plan.chosen.model_calls);
        rows.extend([
            (t!("Service id", "服务 ID"), gateway.service_id.clone()),
            (t!("Scope", "范围"), scope_name(&store.scope)),
            (
                t!("Model calls", "模型调用"),
                t!("About {calls}, which you pay for", "约 {calls} 次，费用由你承担"),
            ),
        ]);
    }
    view! { {ui::facts(rows)} {parts::notes(Tone::Plain, &plan.notes)} }.into_any()
}

fn amount(app: App, plan: &ImportPlan) -> String {
    if has_traces(app) {
        format!(
            "{} · {}",
            format::conversations(plan.chosen.conversations),
            format::messages(plan.chosen.messages)
        )
    } else {
        format::records(plan.chosen.messages)
    }
}

fn new_sessions_option(app: App, wanted: RwSignal<bool>) -> AnyView {
    if !has_traces(app) || !app.store.chosen.read_untracked().is_remote() {
        return ui::nothing();
    }
    let why = t!(
        "Only if this Memory Core has had these conversations under another user or agent. It would not extract the same ids twice.",
        "仅当此 Memory Core 曾在其他用户或智能体下导入过这些对话时才需要：相同的会话 ID 不会被再次提取。"
    );
    ui::disclosure(
        t!("More settings", "更多设置"),
        ui::checkbox(t!("Use new session ids", "使用新的会话 ID"), Some(why), wanted),
    )
}
