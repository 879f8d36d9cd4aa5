//! What came of a task, and what can be done next.

use leptos::prelude::*;
use memferry_core::checkpoint::{Outcomes, TaskKind};
use memferry_web_protocol::{Download, ResumeTask, TaskView, UndoReport, Verify};

use super::{Phase, read_new, remembered, undo, verify};
use crate::app::App;
use crate::places::Store;
use crate::route::Route;
use crate::screens::Tab;
use crate::ui::{self, Icon, Tone, button};
use crate::{format, parts, worker};

pub fn outcome(app: App, view: &TaskView, phase: Phase) -> AnyView {
    let (icon, (headline, detail)) = match phase {
        Phase::Undone => (Icon::UNDO, (phase.name(), undone(view))),
        Phase::Failed => (Icon::ALERT, (t!("Stopped before the end", "未能完成"), stopped(view.task.kind))),
        Phase::Cancelled => (Icon::CLOSE, (phase.name(), stopped(view.task.kind))),
        Phase::Partial => (Icon::ALERT, finished(view)),
        _ => (Icon::CHECK, finished(view)),
    };
    ui::announce(headline.clone());
    view! {
        <div class="outcome" data-tone=phase.tone().name()>
            {icon.view()}
            <div><h2>{headline}</h2><p>{detail}</p></div>
        </div>
        {view.task.error.as_ref().filter(|_| phase == Phase::Failed).map(ui::failure)}
        {(phase != Phase::Undone).then(|| if view.is_uncounted { uncounted() } else { figures(view.outcomes) })}
        {(phase != Phase::Undone).then(|| parts::excluded(&view.excluded))}
        {view.remembered.filter(|_| view.last_undo.is_none() && phase != Phase::Undone).map(remembered::count)}
        {view.last_undo.as_ref().map(|report| undo_report(view.task.kind, report))}
        <div class="actions">{untrack(|| next_steps(app, view, phase))}</div>
    }
    .into_any()
}

fn undone(view: &TaskView) -> String {
    match &view.last_undo {
        _ if view.task.destination.is_local() => {
            t!("Everything that it wrote has been removed.", "它写入的内容已全部删除。")
        }
        Some(_) => t!("The messages that it wrote have been removed.", "它写入的消息已删除。"),
        None => t!(
            "The messages that it wrote have been removed. Undo again to see which memories remain of them.",
            "它写入的消息已删除。再次撤销可查看由它们生成的记忆还剩哪些。"
        ),
    }
}

fn stopped(kind: TaskKind) -> String {
    match kind {
        TaskKind::Export => t!("The backup is not complete.", "备份尚未完成。"),
        _ => t!(
            "What was finished is kept, and nothing will be doubled.",
            "已完成的部分会保留，重试也不会产生重复。"
        ),
    }
}

fn finished(view: &TaskView) -> (String, String) {
    let amount = match view.task.kind {
        TaskKind::ImportTraces => format::messages,
        _ if view.with_messages => format::records,
        _ => format::memories,
    };
    let Outcomes { written, already_there, left_out, held_back, failed, pending } = view.outcomes;
    let count = amount(written);
    if view.task.kind == TaskKind::Export {
        let advice = t!(
            "Keep the manifest beside the file, so that an import can check it.",
            "请把清单和文件放在一起，导入时可据此校验。"
        );
        return (t!("Exported {count}", "已导出 {count}"), advice);
    }
    let headline = match (written, already_there + left_out) {
        (0, 0) => t!("Nothing was imported", "没有导入任何内容"),
        (0, _) => t!("Nothing new to write", "没有需要写入的新内容"),
        _ => t!("Imported {count}", "已导入 {count}"),
    };
    // memferry 0.1.0, whose tasks have no outcomes, did not read everything back.
    let checked = (written > 0 && view.task.outcomes.is_some())
        .then(|| t!("What it wrote was read back and checked.", "写入的内容均已回读校验。"));
    let rest = (held_back + failed > 0)
        .then(|| t!("Some of the input was not imported; see why below.", "部分输入未能导入，原因见下方。"));
    let limit = (pending > 0)
        .then(|| t!("It stopped at the limit of model calls.", "已达到模型调用次数上限，任务停止。"));
    let [checked, rest, limit] = [checked, rest, limit].map(Option::unwrap_or_default);
    (headline, t!("{checked} {rest} {limit}", "{checked}{rest}{limit}"))
}

fn uncounted() -> AnyView {
    let words = t!(
        "It was cut off before it could count what it had written. Verify shows what has arrived.",
        "任务在统计已写入的内容之前就被中断了。可通过校验查看哪些内容已经写入。"
    );
    ui::notice(Tone::Plain, words)
}

/// They add up to the input.
fn figures(Outcomes { written, already_there, left_out, held_back, failed, pending }: Outcomes) -> AnyView {
    let others = [
        (t!("Already there", "已存在"), already_there),
        (t!("Left out", "已跳过"), left_out),
        (t!("Held back", "已暂缓"), held_back),
        (t!("Failed", "失败"), failed),
        (t!("Not reached", "尚未处理"), pending),
    ];
    let shown =
        [(t!("Written", "已写入"), written)].into_iter().chain(others.into_iter().filter(|one| one.1 > 0));
    ui::stats(shown.map(|(name, count)| (name, format::number(count))).collect())
}

fn undo_report(kind: TaskKind, UndoReport { undone, notes }: &UndoReport) -> AnyView {
    let kept = (undone.memories_kept > 0).then(|| {
        let count = format::memories(undone.memories_kept);
        let words = t!(
            "You chose to keep {count} made from those messages. Undo again to remove them.",
            "你选择保留了由这些消息生成的 {count}。再次撤销即可删除。"
        );
        ui::notice(Tone::Warning, words)
    });
    view! { {ui::notice(Tone::Good, undo::what_went(kind, *undone))} {kept} {parts::notes(Tone::Warning, notes)} }
        .into_any()
}

fn next_steps(app: App, view: &TaskView, phase: Phase) -> Vec<AnyView> {
    let (id, services) = (StoredValue::new(view.task.id.clone()), StoredValue::new(view.services.clone()));
    let mut steps = Vec::new();
    let label = match phase {
        Phase::Failed => Some(t!("Try again", "重试")),
        Phase::Cancelled => Some(t!("Resume", "继续")),
        Phase::Partial if view.outcomes.pending > 0 => Some(t!("Import the next part", "导入下一部分")),
        _ => None,
    };
    if let Some(label) = label {
        let again = button(label).primary().icon(Icon::PLAY);
        steps.push(again.on(move || worker::send(ResumeTask(id.get_value()))));
    }
    if view.task.kind != TaskKind::Export && phase != Phase::Undone {
        let (browse, shown) = (button(t!("Browse", "浏览")).icon(Icon::CHAT), view.clone());
        let browse = if steps.is_empty() { browse.primary() } else { browse };
        let check = move || verify::open(app, Verify::Task(id.get_value()), services.get_value());
        steps.push(browse.on(move || show_contents(app, &shown)));
        if view.can_read_new && phase.ran_to_its_end() {
            let again = button(t!("Import what is new", "导入新增内容")).icon(Icon::IMPORT);
            steps.push(again.on(move || read_new::start(app, id.get_value())));
        }
        steps.push(button(t!("Verify", "校验")).icon(Icon::SHIELD).on(check));
    }
    // Also once it is undone, since memories may have been kept, or been made since.
    if view.task.kind != TaskKind::Export {
        steps.push(undo::opener(app, view));
    }
    steps.extend(view.downloads.iter().cloned().map(|name| {
        let again = button(name.clone()).icon(Icon::DOWNLOAD);
        again.on(move || worker::send(Download { task: id.get_value(), name: name.clone() }))
    }));
    steps
}

fn show_contents(app: App, TaskView { task, each_person, with_messages, scopes, .. }: &TaskView) {
    app.viewed.chosen.set(Store { destination: task.destination.clone(), scope: task.scope.clone() });
    // Memory Core is given memories as messages, and makes its own from them later.
    let memories = task.kind == TaskKind::ImportMemories && task.destination.is_local() && !with_messages;
    app.browsing.tab.set(if memories { Tab::Memories } else { Tab::Conversations });
    let mut scope = task.scope.normalized();
    if *each_person {
        scope.user_id.clear();
    }
    app.browsing.scope.set_value(Some(scopes.items.first().map_or(scope, |(_, first)| first.clone())));
    Route::Browse.open();
}
