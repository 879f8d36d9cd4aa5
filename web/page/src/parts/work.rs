//! The progress of work that is not a task: reading, verifying, undoing.

use leptos::prelude::*;
use memferry_core::monitor::{Progress, Stage};
use memferry_web_protocol::{Cancel, Work};

use crate::app::App;
use crate::format::number;
use crate::language::said;
use crate::ui::{self, Tone, button};
use crate::worker;

pub fn stage_name(stage: Stage) -> String {
    match stage {
        Stage::Reading => t!("Reading", "正在读取"),
        Stage::Comparing => t!("Checking what is already there", "正在核对已有内容"),
        Stage::Writing => t!("Writing", "正在写入"),
        Stage::Extracting => t!("Waiting for Memory Core to extract", "等待 Memory Core 提取记忆"),
        Stage::Verifying => t!("Reading back", "正在回读校验"),
        Stage::Removing => t!("Removing", "正在删除"),
    }
}

pub fn fraction(progress: Progress) -> Option<f64> {
    progress.total.filter(|total| *total > 0).map(|total| progress.done as f64 / total as f64)
}

/// A bar, and a button that cancels the work.
pub fn watch(app: App, work: Work) -> AnyView {
    let progress =
        ui::memo(move || app.progress.get().filter(|(of, _)| *of == work).map(|(_, progress)| progress));
    app.progress.set(None);
    app.delay.set(None);
    let delay = ui::live(move || match app.delay.get() {
        Some((of, why)) if of == work => ui::notice(Tone::Warning, said(&why)),
        _ => ui::nothing(),
    });
    let stage = move || {
        progress.get().map_or_else(|| t!("Starting", "正在开始"), |progress| stage_name(progress.stage))
    };
    let amount = move || match progress.get().map(|progress| (progress.done, fraction(progress))) {
        Some((_, Some(fraction))) => format!("{:.0}%", (fraction * 100.0).floor()),
        Some((done @ 1.., None)) => number(done),
        _ => String::new(),
    };
    view! {
        <div class="working">
            <div class="stack tight">
                {ui::voyage(t!("Progress", "进度"), ui::derived(move || progress.get().and_then(fraction)))}
                <div class="figures">
                    <span role="status">{ui::memo(stage)}</span>
                    <span>{ui::words(amount)}</span>
                </div>
                {delay}
            </div>
            {button(t!("Stop", "停止")).on(move || worker::send(Cancel(work)))}
        </div>
    }
    .into_any()
}
