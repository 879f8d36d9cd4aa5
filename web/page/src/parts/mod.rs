//! Pieces that several screens share.

pub mod chat;
pub mod memories;
pub mod people;
pub mod reader;
pub mod work;

use leptos::prelude::*;
use memferry_core::Text;
use memferry_core::checkpoint::Failure;
use memferry_core::conversation::Excluded;

use crate::format::{Count, number};
use crate::language::said;
use crate::ui::{self, Tone};

/// More than this many scroll, so as not to push everything else off the screen.
const FEW_NOTES: usize = 3;

/// What the core wants a person to know.
pub fn notes(tone: Tone, notes: &[Text]) -> AnyView {
    let notices = notes.iter().map(|note| ui::notice(tone, said(note))).collect_view().into_any();
    if notes.len() <= FEW_NOTES {
        return notices;
    }
    let count = notes.len();
    ui::scroller(
        t!("{count} notes", "{count} 条提示"),
        view! { <div class="stack tight">{notices}</div> }.into_any(),
    )
}

/// Closes a list of which only the first items are shown.
pub fn more(shown: usize, total: impl Count) -> AnyView {
    match total.wide().saturating_sub(shown as u64) {
        0 => ui::nothing(),
        rest => {
            let rest = number(rest);
            ui::hint(t!("…and {rest} more", "……另有 {rest} 项"))
        }
    }
}

/// For records that came from a file, which can be mended and imported again.
pub fn save_failures(save: impl Fn() + 'static) -> AnyView {
    ui::button(t!("Save them to mend", "保存以便修正")).icon(ui::Icon::DOWNLOAD).on(save)
}

/// Records that were skipped.
pub fn failures(listed: &[Failure], total: u64, action: AnyView) -> AnyView {
    if total == 0 {
        return ui::nothing();
    }
    let row = |failure: &Failure| {
        let line = failure.line;
        (t!("Line {line}", "第 {line} 行"), said(&failure.reason))
    };
    let count = number(total);
    view! {
        <section class="card stack tight">
            <div class="actions spread">
                <h2>{t!("Skipped records: {count}", "跳过的记录：{count} 条")}</h2>
                {action}
            </div>
            {ui::scroller(t!("Skipped records", "跳过的记录"), ui::facts(listed.iter().map(row).collect()))}
            {more(listed.len(), total)}
        </section>
    }
    .into_any()
}

/// The places in a source of traces that could not be read. Each reason names its file and line.
pub fn unreadable(listed: &[Failure], total: u64) -> AnyView {
    if total == 0 {
        return ui::nothing();
    }
    let (count, rows) = (number(total), listed.iter().map(|failure| said(&failure.reason).into_any()));
    let title = t!("Could not be read: {count}", "无法读取：{count} 处");
    view! {
        <section class="card stack tight">
            <h2>{title.clone()}</h2>
            {ui::scroller(title, ui::rows(rows.collect()))}
            {more(listed.len(), total)}
        </section>
    }
    .into_any()
}

/// How many messages ticks and rules keep out, for each reason.
pub fn excluded(excluded: &Excluded) -> AnyView {
    if excluded.is_empty() {
        return ui::nothing();
    }
    let rows = excluded.iter().map(|(by, count)| (said(&by.label()), crate::format::messages(*count)));
    view! { <div class="stack tight"><h3>{t!("Unticked or excluded", "未勾选或已排除")}</h3>{ui::facts(rows.collect())}</div> }
        .into_any()
}
