//! The parts that both dialogs before an import show.

use leptos::prelude::*;
use memferry_core::stores::Scope;
use memferry_web_protocol::ImportPlan;

use crate::app::App;
use crate::format::{self, number};
use crate::parts;
use crate::places::store_name;
use crate::screens::Step;
use crate::ui::{self, Tone};

pub fn has_traces(app: App) -> bool {
    app.draft.step.get_untracked() == Step::Traces
}

/// What would go where, and what it would cost.
pub fn outline(app: App, plan: &ImportPlan, scope_name: fn(&Scope) -> String) -> AnyView {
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

pub fn new_sessions_option(app: App, wanted: RwSignal<bool>) -> AnyView {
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
