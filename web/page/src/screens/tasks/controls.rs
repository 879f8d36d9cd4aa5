//! Pausing a task, and carrying it on.

use leptos::prelude::*;
use memferry_web_protocol::{Hold, PauseTask, ResumeTask, Service, TaskView};

use super::Phase;
use crate::places::Keys;
use crate::ui::{self, Attempt, Icon, Tone, button};
use crate::{browser, worker};

pub fn controls(view: &TaskView, phase: Phase) -> AnyView {
    let id = view.task.id.clone();
    if let Some(Hold::Keys(services)) = &view.hold {
        let why =
            t!("Keys are never stored, so enter them again to carry on.", "密钥从不保存，请重新输入后继续。");
        return view! { {ui::notice(Tone::Warning, why)} {unlock(id, services.clone())} }.into_any();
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

/// Asks for the keys of these services, and carries the task on.
pub fn unlock(id: String, services: Vec<Service>) -> AnyView {
    let attempt = Attempt::new();
    let locks: Vec<_> = services.into_iter().map(|service| (service, Keys::default())).collect();
    let fields = |(service, keys): &(Service, Keys)| {
        let address = match service {
            Service::Opik(opik) => &opik.url,
            Service::MemoryCore(gateway) => &gateway.url,
            Service::Bucket(bucket) => &bucket.url,
        };
        view! { <fieldset class="stack"><legend>{address.clone()}</legend>{keys.fields(service)}</fieldset> }
    };
    let content = view! {
        {locks.iter().map(fields).collect_view()}
        {attempt.failure()}
        <div class="actions">{button(t!("Carry on", "继续")).primary().icon(Icon::PLAY).disabled(move || attempt.busy()).submit()}</div>
    };
    let carry_on = move || {
        let sent: Vec<_> = locks.iter().map(|(service, keys)| keys.send(service.clone())).collect();
        let id = id.clone();
        attempt.run(async move {
            for key in sent {
                key.await?;
            }
            worker::call(ResumeTask(id)).await
        });
    };
    ui::form(carry_on, content.into_any())
}
