//! A task's live figures.

use leptos::prelude::*;
use memferry_core::monitor::{Layer, Pipeline};
use memferry_web_protocol::TaskView;

use super::Phase;
use crate::format::{self, number};
use crate::language::said;
use crate::parts::work::{self, stage_name};
use crate::ui::{self, Tone, words};

type Watched = Memo<Option<TaskView>>;

/// Follows whatever `read` says of the task.
pub fn text(task: Watched, read: fn(&TaskView) -> String) -> AnyView {
    words(move || task.read().as_ref().map(read).unwrap_or_default())
}

pub fn fraction(task: Watched) -> Signal<Option<f64>> {
    ui::derived(move || {
        let task = task.read();
        let view = task.as_ref()?;
        match (Phase::of(view), view.progress) {
            (Phase::Succeeded | Phase::Partial, _) => Some(1.0),
            (Phase::Running, Some(progress)) => work::fraction(progress),
            _ => Some(view.task.total.map_or(0.0, |total| view.task.done as f64 / total.max(1) as f64)),
        }
    })
}

/// Done out of total: of the current stage while it runs, and of the whole task otherwise.
pub fn count(view: &TaskView) -> String {
    let running = view.progress.filter(|_| Phase::of(view) == Phase::Running);
    let (done, total) =
        running.map_or((view.task.done, view.task.total), |progress| (progress.done, progress.total));
    match (done, total) {
        (0, None | Some(0)) => String::new(),
        (_, Some(total)) => format!("{} / {}", number(done), number(total)),
        (_, None) => number(done),
    }
}

pub fn activity(view: &TaskView) -> String {
    match (Phase::of(view), view.progress) {
        (Phase::Running, Some(progress)) => stage_name(progress.stage),
        (phase, _) => phase.name(),
    }
}

fn pace(view: &TaskView) -> String {
    if Phase::of(view) != Phase::Running {
        return String::new();
    }
    let rate = view.per_second.map(|rate| format::decimal(if rate < 10.0 { rate } else { rate.round() }));
    let rate = rate.map(|rate| t!("{rate} a second", "每秒 {rate}"));
    let left = view.seconds_left.map(format::duration).map(|left| t!("about {left} left", "约剩 {left}"));
    rate.into_iter().chain(left).collect::<Vec<_>>().join(" · ")
}

fn cost(view: &TaskView) -> String {
    let calls = view.cost.map(|cost| format::model_calls(cost.model_calls));
    calls.map(|calls| t!("This run takes about {calls}.", "本次运行约需 {calls}。")).unwrap_or_default()
}

/// The large bar, with the stage, the pace and Memory Core's pipeline.
pub fn full(task: Watched) -> AnyView {
    let fraction = fraction(task);
    // A screen reader hears each stage and each quarter, rather than every step.
    let milestone = ui::memo(move || {
        let quarters = (fraction.get().unwrap_or(0.0) * 4.0) as u32;
        task.read().as_ref().map(|view| format!("{} {}%", activity(view), quarters * 25)).unwrap_or_default()
    });
    ui::effect(move || ui::announce(milestone.get()));
    let pipeline = ui::memo(move || task.read().as_ref().and_then(|view| view.pipeline));
    let setback = ui::memo(move || task.read().as_ref()?.setback.as_ref().map(said));
    view! {
        <div class="stack tight">
            <div class="actions spread">
                <h2>{text(task, activity)}</h2>
                <strong class="count">{text(task, count)}</strong>
            </div>
            {ui::voyage(t!("Progress", "进度"), fraction)}
            <p class="figures">{text(task, pace)}</p>
            <p class="hint">{text(task, cost)}</p>
        </div>
        {ui::live(move || setback.get().map(|why| ui::notice(Tone::Warning, why)).into_any())}
        {ui::live(move || pipeline.get().map_or_else(ui::nothing, layers))}
    }
    .into_any()
}

fn layers(pipeline: Pipeline) -> AnyView {
    let state = |Layer { queued, running, idle }| match idle {
        true => t!("Idle", "空闲"),
        false => t!("{running} running, {queued} queued", "{running} 个运行中，{queued} 个排队中"),
    };
    ui::facts(vec![
        (t!("Extracting memories (L1)", "提取记忆（L1）"), state(pipeline.l1)),
        (t!("Building scenarios (L2)", "整理场景（L2）"), state(pipeline.l2)),
        (t!("Updating the profile (L3)", "更新画像（L3）"), state(pipeline.l3)),
    ])
}
