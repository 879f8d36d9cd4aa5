//! From a preview to its destination: the bar with the Import button, and the last look before writing.

mod people;

use leptos::prelude::*;
use memferry_core::stores::Scope;
use memferry_core::sync::People;
use memferry_core::{ErrorCode, Result};
use memferry_web_protocol::{Import, ImportPlan, PlanImport, Save, Verify};

use super::{Step, tasks};
use crate::app::App;
use crate::format::{self, number};
use crate::places::{Store, scope_name, shared_scope_name, store_name};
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

/// The people and the new session ids of the job that is being repeated. They hold only for its own destination.
fn earlier_choices(app: App) -> (People, bool) {
    let Store { destination, scope } = app.store.chosen.get_untracked();
    let job = app.draft.repeated.get_value();
    let job = job.filter(|job| job.destination() == Some(&destination) && job.scope == scope);
    job.map(|job| (job.people, job.writing.new_sessions)).unwrap_or_default()
}

fn request(app: App, people: People) -> Import {
    untrack(|| {
        let Store { destination, scope } = app.store.chosen.get();
        let (filter, skip_existing) = (app.draft.view.filter(), app.draft.skip_existing.get());
        Import {
            store: destination,
            scope,
            people,
            filter,
            new_sessions: earlier_choices(app).1,
            skip_existing,
        }
    })
}

/// Goes straight ahead if there is nothing to decide or to warn of, and asks otherwise.
async fn proceed(app: App, purpose: Purpose) -> Result<()> {
    let import = request(app, earlier_choices(app).0);
    let plan = worker::call(PlanImport(import.clone())).await?;
    let plain = import.store.is_local() && plan.notes.is_empty() && plan.held_back.total == 0;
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
    if import.store.is_local() {
        // Some browsers ask the person, and the import need not wait for that.
        leptos::task::spawn_local(async {
            browser::keep_storage().await;
        });
    }
    Route::Task(worker::call(import).await?).open();
    Ok(())
}

fn last_look(app: App, plan: &ImportPlan) -> AnyView {
    let (people, new_sessions) = earlier_choices(app);
    let (attempt, new_sessions, one_user) =
        (Attempt::new(), RwSignal::new(new_sessions), RwSignal::new(false));
    let is_one_scope = has_traces(app) && !matches!(people, People::EachTheirOwn { .. });
    let one_user_option = plan.passes_over_user.then(|| {
        ui::checkbox(
            t!("Treat them as one person", "视为同一个人"),
            Some(people::one_user_warning(app)),
            one_user,
        )
    });
    let import = button(t!("Import", "导入")).primary().disabled(move || attempt.busy()).on(move || {
        let people = if one_user.get_untracked() { People::OneUser } else { people.clone() };
        let import = Import { new_sessions: new_sessions.get_untracked(), ..request(app, people) };
        attempt.run(
            async move { ask_if_mixed(app, Purpose::Import, launch(app, Purpose::Import, import).await) },
        );
    });
    view! {
        {outline(app, plan, if is_one_scope { scope_name } else { shared_scope_name })}
        {one_user_option}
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
    let mut rows = vec![
        (t!("What", "内容"), amount(app, plan)),
        (t!("Destination", "导入到"), store_name(&store.destination)),
    ];
    if store.is_remote() {
        let calls = number(plan.estimate.model_calls);
        rows.extend([
            (t!("Service id", "服务 ID"), store.destination.service_id.clone()),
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
            format::conversations(plan.estimate.conversations),
            format::messages(plan.estimate.messages)
        )
    } else {
        format::records(plan.estimate.messages)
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
