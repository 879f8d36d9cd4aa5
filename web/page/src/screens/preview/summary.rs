//! The figures above the preview, and the plot of conversations over time.

use leptos::prelude::*;
use memferry_core::conversation::{Period, Summary};
use memferry_core::job::Estimate;
use memferry_core::time::Millis;
use memferry_web_protocol::TracesOverview;

use super::Panel;
use crate::app::App;
use crate::format::{self, number};
use crate::parts;
use crate::ui::{self, Icon, Tone, live};

/// The plot is at least this many bars wide, so that a few periods do not become slabs.
const FEWEST_BARS: usize = 24;
const DAY: Millis = 86_400_000;

pub fn card(app: App, traces: &TracesOverview, chosen: Memo<Option<Estimate>>) -> AnyView {
    let summary = &traces.summary;
    let read = match summary.has_only_sessions() {
        true => t!("Sessions read", "读取的会话"),
        false => t!("Traces read", "读取的 Trace"),
    };
    let figures = vec![
        (read, number(summary.traces)),
        (t!("Conversations", "对话"), number(summary.conversations)),
        (t!("Messages", "消息"), number(summary.messages)),
        (t!("Repeats removed", "去除的重复"), number(summary.repeats_removed)),
        (t!("People", "用户"), number(traces.people)),
    ];
    let figures = live(move || {
        let calls = chosen
            .get()
            .map_or_else(|| "…".to_owned(), |chosen| format!("≈ {}", number(chosen.cost.model_calls)));
        ui::stats(
            [figures.clone(), vec![(t!("Model calls in Memory Core", "Memory Core 模型调用"), calls)]]
                .concat(),
        )
    });
    view! {
        <section class="card summary" aria-label=t!("Summary", "概览")>{figures} {plot(summary)}</section>
        {unreadable(app, traces.problems.total)}
        {parts::notes(Tone::Warning, &traces.warnings)}
    }
    .into_any()
}

fn unreadable(app: App, count: usize) -> AnyView {
    if count == 0 {
        return ui::nothing();
    }
    let count = number(count);
    view! {
        <button
            type="button"
            class="notice"
            data-tone="warning"
            on:click=move |_| app.draft.view.open(Panel::LeftOut)
        >
            {Icon::ALERT.view()}
            {t!(
                "Some input could not be read ({count}); the rest is here. See what and why.",
                "有 {count} 处内容无法读取，其余已读入。点击查看原因。"
            )}
        </button>
    }
    .into_any()
}

fn plot(summary: &Summary) -> AnyView {
    let periods = &summary.timeline;
    let [first, .., last] = &periods[..] else { return ui::nothing() };
    let most = periods.iter().map(|period| period.conversations).max().unwrap_or(0);
    let slot = 100.0 / periods.len() as f64;
    let width = 75.0 / periods.len().max(FEWEST_BARS) as f64;
    // By its noon, since summer time moves a day's start into the day before.
    let has_days = summary.period_ms >= DAY;
    let day = |period: &Period| format::day(period.start + if has_days { DAY / 2 } else { 0 });
    let bar = |(index, period): (usize, &Period)| {
        let height = (100.0 * period.conversations as f64 / most.max(2) as f64).max(6.0);
        let left = slot * (index as f64 + 0.5) - width / 2.0;
        let when = if has_days { day(period) } else { format::moment(period.start) };
        let title = format!("{when} · {}", format::conversations(period.conversations));
        leptos::svg::path()
            .attr("d", format!("M{left:.2} 100v-{height:.0}h{width:.2}V100Z"))
            .child(leptos::svg::title().child(title))
    };
    let (from, until, peak) = (day(first), day(last), number(most));
    let label = t!(
        "Conversations over time, from {from} to {until}; at most {peak} in one period",
        "对话的时间分布：从 {from} 到 {until}，单个时段最多 {peak} 段"
    );
    view! {
        <figure class="plot">
            <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=label>
                {periods
                    .iter()
                    .enumerate()
                    .filter(|(_, period)| period.conversations > 0)
                    .map(bar)
                    .collect_view()}
            </svg>
            <figcaption>
                <span>{from}</span>
                <span>{t!("Conversations over time", "对话的时间分布")}</span>
                <span>{until}</span>
            </figcaption>
        </figure>
    }
    .into_any()
}
