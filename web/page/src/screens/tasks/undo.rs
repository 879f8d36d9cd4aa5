//! Taking back what a task wrote, after showing what that is.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;
use memferry_core::sync::{UndoMemories, Undone};
use memferry_web_protocol::{PlanUndo, TaskView, Undo, UndoChoice, UndoView, Window, Work};

use super::keys;
use crate::app::App;
use crate::format;
use crate::parts::{self, work};
use crate::ui::{self, Attempt, Icon, Tone, button, live, when};
use crate::worker;

pub fn opener(app: App, view: &TaskView) -> AnyView {
    let view = view.clone();
    button(t!("Undo…", "撤销…")).icon(Icon::UNDO).on(move || {
        let view = view.clone();
        ui::open_dialog(t!("Undo this import?", "撤销这次导入？"), move || dialog(app, &view));
    })
}

pub fn what_went(kind: TaskKind, Undone { rows, memories, .. }: Undone) -> String {
    let written = if kind == TaskKind::ImportTraces { format::messages(rows) } else { format::records(rows) };
    let derived = format::memories(memories);
    match (rows, memories) {
        (_, 0) => t!("The last undo removed {written}.", "上次撤销删除了 {written}。"),
        (0, _) => t!("The last undo removed {derived}.", "上次撤销删除了 {derived}。"),
        _ => t!(
            "The last undo removed {written}, and {derived} made from them.",
            "上次撤销删除了 {written}，以及由它们生成的 {derived}。"
        ),
    }
}

fn dialog(app: App, view: &TaskView) -> AnyView {
    let (task, services) = (StoredValue::new(view.task.id.clone()), view.services.clone());
    // Planning ends a task that is standing still, since it must not write while its rows are counted.
    let cancelled = view.hold.is_some().then(|| {
        ui::hint(t!(
            "To be undone, the task is first cancelled. If you remove nothing, you can resume it.",
            "撤销前会先取消该任务。如果不删除任何内容，之后仍可继续。"
        ))
    });
    let (attempt, retry) = (Attempt::new(), Trigger::new());
    let (only_some, chosen) = (RwSignal::new(false), RwSignal::new(Vec::new()));
    let (memories, shared_too) = (RwSignal::new(true), RwSignal::new(false));
    let fate = move || match (memories.get(), shared_too.get()) {
        (false, _) => UndoMemories::Keep,
        (true, false) => UndoMemories::Remove,
        (true, true) => UndoMemories::RemoveAll,
    };
    let plan = worker::query(move || {
        retry.track();
        Some(PlanUndo { task: task.get_value(), sessions: only_some.get().then(|| chosen.get()) })
    });
    // The first plan is of the whole task, and so lists all that there is to choose from.
    let sessions = Memo::new(move |first: Option<&Option<Vec<UndoChoice>>>| {
        first.cloned().flatten().or_else(|| plan.map(choices_in))
    });
    let choices = live(move || match sessions.get() {
        Some(sessions) if sessions.len() > 1 => choose(sessions, only_some, chosen),
        _ => ui::nothing(),
    });
    let remove = move || {
        let undoing = worker::call(Undo { task: task.get_value(), memories: untrack(fate) });
        attempt.run(async move {
            let undone = undoing.await;
            app.tasks.refresh();
            undone?;
            ui::close_dialog();
            Ok(())
        });
    };
    let has_work = move |plan: &UndoView| {
        plan.rows > 0
            || plan.profiles > 0
            || fate() != UndoMemories::Keep && plan.memories.total > 0
            || fate() == UndoMemories::RemoveAll && plan.shared_memories.total > 0
    };
    let not_ready = move || plan.pending.get() || plan.map(has_work) != Some(true);
    let ending = live(move || match attempt.busy() {
        true => work::watch(app, Work::Undo),
        false => ui::dialog_actions(button(t!("Remove", "删除")).danger().disabled(not_ready).on(remove)),
    });
    let awaits_choice = move || only_some.get() && chosen.read().is_empty();
    let ask = || view! { <p>{t!("Tick the conversations to undo.", "请勾选要撤销的对话。")}</p> }.into_any();
    let explain = move || plan.show(move |plan| consequences(plan, memories, shared_too));
    view! {
        {cancelled}
        {when(awaits_choice, ask)}
        {when(move || !attempt.busy() && !awaits_choice(), explain)}
        {keys::on_refusal(plan.error(), services, retry)}
        {choices}
        {attempt.failure()}
        {ending}
    }
    .into_any()
}

fn choices_in(plan: &UndoView) -> Vec<UndoChoice> {
    // Their words were taken back, and are kept nowhere.
    let emptied = |id: &String| UndoChoice {
        id: id.clone(),
        title: t!("Undone already", "已撤销的对话"),
        ..UndoChoice::default()
    };
    plan.sessions.items.iter().cloned().chain(plan.emptied.iter().map(emptied)).collect()
}

fn choose(sessions: Vec<UndoChoice>, only_some: RwSignal<bool>, chosen: RwSignal<Vec<String>>) -> AnyView {
    let stays_out = t!(
        "They then stay out of later imports and repairs, until you bring them back.",
        "此后的导入和修复都不会再写入它们，除非你主动恢复。"
    );
    let list = move || {
        let session = |UndoChoice { id, title, user_id, rows }: &UndoChoice| {
            let about = if *rows == 0 {
                id.clone()
            } else {
                format!("{user_id} · {} · {id}", format::messages(*rows))
            };
            ui::member(title.clone(), Some(about), id.clone(), chosen)
        };
        view! {
            <div class="choices" role="group" aria-label=t!("Conversations", "对话")>
                {sessions.iter().map(session).collect_view()}
            </div>
        }
        .into_any()
    };
    view! {
        {ui::checkbox(t!("Only some conversations", "只撤销部分对话"), Some(stays_out), only_some)}
        {when(move || only_some.get(), list)}
    }
    .into_any()
}

fn consequences(plan: &UndoView, memories: RwSignal<bool>, shared_too: RwSignal<bool>) -> AnyView {
    let (rows, sessions) = (format::messages(plan.rows), format::conversations(plan.sessions.total));
    let records = format::records(plan.rows);
    let what = match (plan.rows, plan.sessions.total) {
        (0, _) if plan.memories.total + plan.shared_memories.total + plan.profiles > 0 => {
            t!("The messages are gone already.", "消息此前已删除。")
        }
        (0, _) => t!("There is nothing to remove.", "没有可删除的内容。"),
        (_, 0) => t!(
            "This removes the {records} that this task wrote, and nothing else.",
            "将删除此任务写入的 {records}，其他内容不受影响。"
        ),
        _ => t!(
            "This removes the {rows} that this task wrote to {sessions}, and no other message.",
            "将删除此任务写入 {sessions}的 {rows}，其他消息不受影响。"
        ),
    };
    let has_own = plan.memories.total > 0;
    // Its box is not drawn then, and must not keep the other one hidden.
    if !has_own {
        memories.set(true);
    }
    let derived = has_own.then(|| {
        let count = format::memories(plan.memories.total);
        let label = t!("Also remove the {count} made only from them", "同时删除仅由它们生成的 {count}");
        let otherwise = t!(
            "Otherwise the agent still recalls them, until you undo again.",
            "否则智能体仍会记得这些内容，直到你再次撤销。"
        );
        view! {
            {ui::checkbox(label, Some(otherwise), memories)}
            {memory_list(t!("Which memories", "查看这些记忆"), &plan.memories)}
        }
    });
    let shared = (plan.shared_memories.total > 0).then(|| {
        let count = format::memories(plan.shared_memories.total);
        let label = t!("Remove even the {count} that may have other sources", "可能还有其他来源的 {count}也一并删除");
        let loss = t!("What they hold from other messages is then lost too.", "其中来自其他消息的内容也会随之丢失。");
        view! {
            {when(move || memories.get(), move || ui::checkbox(label.clone(), Some(loss.clone()), shared_too))}
            {memory_list(t!("Which may have other sources", "查看可能还有其他来源的记忆"), &plan.shared_memories)}
        }
    });
    view! { <p role="status">{what}</p> {derived} {shared} {parts::notes(Tone::Warning, &plan.notes)} }
        .into_any()
}

fn memory_list(title: String, memories: &Window<String>) -> AnyView {
    let rows = ui::rows(memories.items.iter().map(|memory| memory.clone().into_any()).collect());
    let list =
        view! { {ui::scroller(title.clone(), rows)} {parts::more(memories.items.len(), memories.total)} };
    ui::disclosure(title, list.into_any())
}
