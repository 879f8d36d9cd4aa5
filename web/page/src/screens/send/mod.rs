//! From a preview to its destination: the bar with the Import button, and the last look before writing.

mod outline;
mod people;
mod request;

use leptos::prelude::*;
use memferry_core::sync::People;
use memferry_core::{ErrorCode, Result};
use memferry_web_protocol::{Import, ImportPlan, PlanImport, Save};

use self::outline::{has_traces, new_sessions_option, outline};
use self::request::{Purpose, earlier_choices, launch, request};
use crate::app::App;
use crate::places::{scope_name, shared_scope_name};
use crate::ui::{self, Attempt, Icon, button};
use crate::worker;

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
