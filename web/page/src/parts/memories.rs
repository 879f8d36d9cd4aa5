//! Memories as a list, and the form that filters them.

use leptos::prelude::*;
use memferry_core::backup::{Filter, Record};
use memferry_core::search::Search;

use crate::format::{self, day_bounds};
use crate::ui::{self, Tone, field};

/// The types that people choose between. `event` is another name for `episodic`.
pub const STRATEGIES: [&str; 6] =
    ["summary", "semantic", "user_preference", "episodic", "procedural", "custom"];

pub fn strategy_name(strategy: &str) -> String {
    match strategy {
        "summary" => t!("Summary", "摘要"),
        "semantic" => t!("Semantic", "语义"),
        "user_preference" => t!("User preference", "用户偏好"),
        "episodic" | "event" => t!("Episodic", "情景"),
        "procedural" => t!("Procedural", "程序性"),
        "custom" => t!("Custom", "自定义"),
        unknown => unknown.to_owned(),
    }
}

pub fn list(records: &[Record<'static>]) -> AnyView {
    found(records, &Search::default(), false)
}

/// Marks the words of the search in each. With `says_why`, one that has none of them is labelled.
pub fn found(records: &[Record<'static>], search: &Search, says_why: bool) -> AnyView {
    let row = |record: &Record<'static>| {
        let about = [record.actor_id.as_deref().map(str::to_owned), record.created_at.map(format::day)];
        let marks = search.marks(&record.content);
        let by_meaning = (says_why && search.has_words() && marks.is_empty())
            .then(|| ui::badge(Tone::Good, t!("Found by meaning", "按语义找到")));
        view! {
            <p class="memory-text">{ui::marked(&record.content, &marks)}</p>
            <div class="actions">
                {ui::badge(Tone::Active, strategy_name(&record.strategy_type))}
                {by_meaning}
                <small>{about.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</small>
            </div>
        }
        .into_any()
    };
    ui::rows(records.iter().map(row).collect())
}

/// Those that were typed into a field, between commas. Commas alone give a blank id, which the core refuses, rather
/// than no filter.
pub fn ids(typed: &str) -> Vec<String> {
    let ids = typed.split([',', '，']).map(|id| id.trim().to_owned());
    let named: Vec<_> = ids.clone().filter(|id| !id.is_empty()).collect();
    if named.is_empty() && !typed.trim().is_empty() { ids.collect() } else { named }
}

#[derive(Clone, Copy, Default)]
pub struct FilterForm {
    pub users: RwSignal<String>,
    sessions: RwSignal<String>,
    from: RwSignal<String>,
    until: RwSignal<String>,
    strategies: RwSignal<Vec<String>>,
}

impl FilterForm {
    pub fn show(self, filter: Filter) {
        let day = |at: Option<i64>| {
            at.map(|at| format!("{:.10}", memferry_core::time::format(at))).unwrap_or_default()
        };
        self.users.set(filter.user_ids.join(", "));
        self.sessions.set(filter.session_ids.join(", "));
        self.from.set(day(filter.from));
        self.until.set(day(filter.until));
        self.strategies.set(filter.strategy_types);
    }

    pub fn filter(self) -> Filter {
        Filter {
            user_ids: ids(&self.users.read()),
            session_ids: ids(&self.sessions.read()),
            from: day_bounds(&self.from.read()).map(|day| day.0),
            until: day_bounds(&self.until.read()).map(|day| day.1),
            strategy_types: self.strategies.get(),
        }
    }

    pub fn fields(self) -> AnyView {
        let strategy =
            |strategy: &str| ui::member(strategy_name(strategy), None, strategy.to_owned(), self.strategies);
        let commas = t!("Separated by commas", "多个用逗号分隔");
        view! {
            <div class="fields">
                {field(t!("User ids", "用户 ID"), self.users).placeholder(commas.clone()).view()}
                {field(t!("Session ids", "会话 ID"), self.sessions).placeholder(commas).view()}
            </div>
            <div class="fields narrow">
                {field(t!("Created from", "创建日期起"), self.from).kind("date").view()}
                {field(t!("Created until", "创建日期止"), self.until).kind("date").view()}
            </div>
            <fieldset>
                <legend>{t!("Strategy types", "策略类型")}</legend>
                {STRATEGIES.into_iter().map(strategy).collect_view()}
            </fieldset>
        }
        .into_any()
    }
}
