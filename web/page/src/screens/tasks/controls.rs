//! Pausing a task, and carrying it on.

use leptos::prelude::*;
use memferry_web_protocol::{Hold, PauseTask, ResumeTask, TaskView};

use super::{Phase, keys};
use crate::ui::{self, Icon, button};
use crate::{browser, worker};

pub fn controls(view: &TaskView, phase: Phase) -> AnyView {
    let id = view.task.id.clone();
    if let Some(Hold::Keys(services)) = &view.hold {
        let refused = view.task.error.as_ref().map(ui::failure);
        let carry_on = move || worker::send(ResumeTask(id.clone()));
        return view! { {refused} {keys::form(services, carry_on)} }.into_any();
    }
    let hint = match phase {
        Phase::OtherTab => t!(
            "Another tab is running tasks. This one takes over when that one ends.",
            "另一个标签页正在运行任务，它结束后将由本页接手。"
        ),
        Phase::Waiting => {
            t!("It starts when the tasks ahead of it have ended.", "前面的任务结束后即会开始。")
        }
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
    view! { <div class="actions spread">{ui::hint(hint)} {toggle}</div> }.into_any()
}

thread_local! {
    /// Pause and Resume replace each other, and the new one takes over the focus.
    static PRESSED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}
