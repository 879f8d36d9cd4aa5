//! Pausing a task, carrying it on, and giving it up.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;
use memferry_web_protocol::{CancelTask, Hold, PauseTask, ResumeTask, TaskView};

use super::{Phase, keys, undo};
use crate::app::App;
use crate::ui::{self, Icon, button};
use crate::{browser, worker};

pub fn controls(app: App, view: &TaskView, phase: Phase) -> AnyView {
    let id = view.task.id.clone();
    if let Some(Hold::Keys(services)) = &view.hold {
        let refused = view.task.error.as_ref().map(ui::failure);
        let carry_on = move || worker::send(ResumeTask(id.clone()));
        return view! { {refused} {keys::form(services, carry_on)} <div class="actions">{ways_out(app, view, phase)}</div> }.into_any();
    }
    let hint = match phase {
        Phase::OtherTab => t!(
            "Another tab is running tasks. This one takes over when that one ends.",
            "另一个标签页正在运行任务，它结束后将由本页接手。"
        ),
        Phase::Waiting => t!(
            "It starts when the tasks ahead of it have ended. A paused one keeps its place until it is cancelled.",
            "前面的任务结束后即会开始。已暂停的任务在取消之前仍会占着位置。"
        ),
        Phase::Paused => t!(
            "Other tasks on this store wait until it is resumed or cancelled.",
            "在继续或取消之前，同一存储上的其他任务都会等待。"
        ),
        _ => {
            t!("You can close this tab. It carries on when you are back.", "可以关闭此标签页，回来后会继续。")
        }
    };
    let toggle = (phase != Phase::OtherTab).then(|| {
        let paused = phase == Phase::Paused;
        let toggle = if paused {
            button(t!("Resume", "继续")).primary().icon(Icon::PLAY)
        } else {
            button(t!("Pause", "暂停")).icon(Icon::PAUSE)
        };
        toggle.on(move || {
            if paused {
                worker::send(ResumeTask(id.clone()))
            } else {
                worker::send(PauseTask(id.clone()))
            }
            PRESSED.set(true);
        })
    });
    if PRESSED.take() {
        browser::focus_soon(".status button");
    }
    view! {
        <div class="actions spread">{ui::hint(hint)} <div class="actions">{toggle} {ways_out(app, view, phase)}</div></div>
    }
    .into_any()
}

fn ways_out(app: App, view: &TaskView, phase: Phase) -> AnyView {
    let id = view.task.id.clone();
    let cancel = (phase != Phase::OtherTab).then(|| {
        button(t!("Cancel task", "取消任务"))
            .icon(Icon::CLOSE)
            .on(move || worker::send(CancelTask(id.clone())))
    });
    let can_undo = matches!(phase, Phase::Paused | Phase::NeedsKey) && view.task.kind != TaskKind::Export;
    view! { {cancel} {can_undo.then(|| undo::opener(app, view))} }.into_any()
}

thread_local! {
    /// Pause and Resume replace each other, and the new one takes over the focus.
    static PRESSED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}
