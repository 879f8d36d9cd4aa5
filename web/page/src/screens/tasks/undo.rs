//! Taking back what a task wrote, after showing what that is.

use leptos::prelude::*;
use memferry_web_protocol::{PlanUndo, Service, Undo, UndoView, Work};

use super::keys;
use crate::app::App;
use crate::format::{self, number};
use crate::parts::{self, work};
use crate::ui::{self, Attempt, Tone, button, live, when};
use crate::worker;

pub fn open(app: App, task: String, services: Vec<Service>) {
    ui::open_dialog(t!("Undo this import?", "撤销这次导入？"), move || {
        dialog(app, StoredValue::new(task.clone()), services.clone())
    });
}

fn dialog(app: App, task: StoredValue<String>, services: Vec<Service>) -> AnyView {
    let (attempt, retry) = (Attempt::new(), Trigger::new());
    let (only_some, chosen, memories) =
        (RwSignal::new(false), RwSignal::new(Vec::new()), RwSignal::new(false));
    let plan = worker::query(move || {
        retry.track();
        Some(PlanUndo { task: task.get_value(), sessions: only_some.get().then(|| chosen.get()) })
    });
    // The first plan is of the whole task, and so lists all that there is to choose from.
    let sessions = Memo::new(move |first: Option<&Option<Vec<(String, u64)>>>| {
        first.cloned().flatten().or_else(|| plan.map(|plan| plan.sessions.items.clone()))
    });
    let choices = live(move || match sessions.get() {
        Some(sessions) if sessions.len() > 1 => choose(sessions, only_some, chosen),
        _ => ui::nothing(),
    });
    let remove = move || {
        let undoing = worker::call(Undo { task: task.get_value(), memories: memories.get_untracked() });
        attempt.run(async move {
            let undone = undoing.await;
            app.tasks.refresh();
            let removed = number(undone?.rows);
            ui::close_dialog();
            ui::toast(t!("Removed {removed} in all.", "共删除 {removed} 条。"));
            Ok(())
        });
    };
    let not_ready = move || plan.pending.get() || plan.map(|plan| plan.rows).unwrap_or(0) == 0;
    let ending = live(move || match attempt.busy() {
        true => work::watch(app, Work::Undo),
        false => ui::dialog_actions(button(t!("Remove", "删除")).danger().disabled(not_ready).on(remove)),
    });
    view! {
        {when(move || !attempt.busy(), move || plan.show(move |plan| consequences(plan, memories)))}
        {keys::on_refusal(plan.error(), services, retry)}
        {choices}
        {attempt.failure()}
        {ending}
    }
    .into_any()
}

fn choose(sessions: Vec<(String, u64)>, only_some: RwSignal<bool>, chosen: RwSignal<Vec<String>>) -> AnyView {
    let list = move || {
        let session = |(id, rows): &(String, u64)| {
            ui::member(id.clone(), Some(format::messages(*rows)), id.clone(), chosen)
        };
        view! {
            <div class="choices" role="group" aria-label=t!("Conversations", "对话")>
                {sessions.iter().map(session).collect_view()}
            </div>
        }
        .into_any()
    };
    view! {
        {ui::checkbox(t!("Only some conversations", "只撤销部分对话"), None, only_some)}
        {when(move || only_some.get(), list)}
    }
    .into_any()
}

fn consequences(plan: &UndoView, memories: RwSignal<bool>) -> AnyView {
    let (rows, sessions) = (format::messages(plan.rows), format::conversations(plan.sessions.total));
    let records = format::records(plan.rows);
    let what = match (plan.rows, plan.sessions.total) {
        (0, _) => t!("There is nothing to remove.", "没有可删除的内容。"),
        (_, 0) => t!(
            "This removes the {records} that this task wrote, and nothing else.",
            "将删除此任务写入的 {records}，其他内容不受影响。"
        ),
        _ => t!(
            "This removes the {rows} that this task wrote to {sessions}, and nothing else.",
            "将删除此任务写入 {sessions}的 {rows}，其他内容不受影响。"
        ),
    };
    let derived = (plan.memories.total > 0).then(|| {
        let count = format::memories(plan.memories.total);
        let title = t!("Which memories", "查看这些记忆");
        let list = ui::rows(plan.memories.items.iter().map(|memory| memory.clone().into_any()).collect());
        let list = view! {
            {ui::scroller(title.clone(), list)}
            {parts::more(plan.memories.items.len(), plan.memories.total)}
        };
        view! {
            {ui::checkbox(
                t!("Also remove the {count} made only from them", "同时删除仅由它们生成的 {count}"),
                None,
                memories,
            )}
            {ui::disclosure(title, list.into_any())}
        }
    });
    view! { <p role="status">{what}</p> {derived} {parts::notes(Tone::Warning, &plan.notes)} }.into_any()
}
