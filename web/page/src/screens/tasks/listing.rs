//! Which tasks the list shows. It outlives the screen, so that Back from a task finds the list as it was left.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;
use memferry_web_protocol::TaskView;

use super::phase::{Phase, in_words};
use crate::ui;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    All,
    Export,
    Import,
}

#[derive(Clone, Copy, Default)]
pub struct Listing {
    tab: RwSignal<Tab>,
    /// Empty for all, or else a place in [`Phase::ALL`].
    phase: RwSignal<String>,
    search: RwSignal<String>,
    pub offset: RwSignal<usize>,
}

impl Listing {
    pub fn choices(self) -> (Tab, Option<Phase>, String) {
        let phase = self.phase.read().parse().ok().map(|place: usize| Phase::ALL[place]);
        (self.tab.get(), phase, self.search.read().trim().to_lowercase())
    }

    pub fn is_narrowed(self) -> bool {
        self.choices() != Default::default()
    }

    pub fn shows(self, view: &TaskView) -> bool {
        let (tab, phase, search) = self.choices();
        let card = || format!("{} {}", in_words(view), view.task.id).to_lowercase();
        (tab == Tab::All || (tab == Tab::Export) == (view.task.kind == TaskKind::Export))
            && phase.is_none_or(|phase| phase == Phase::of(view))
            && search.split_whitespace().all(|word| {
                card().contains(word)
                    || view.scopes.items.iter().any(|(_, scope)| scope.user_id.to_lowercase() == word)
            })
    }

    pub fn tabs(self) -> AnyView {
        let tabs = vec![
            (Tab::All, t!("All", "全部")),
            (Tab::Export, t!("Export", "导出")),
            (Tab::Import, t!("Import", "导入")),
        ];
        ui::segments(t!("Kind of task", "任务类型"), self.tab, tabs)
    }

    pub fn filters(self) -> AnyView {
        let phases = Phase::ALL.iter().enumerate().map(|(place, phase)| (place.to_string(), phase.name()));
        let phases = [(String::new(), t!("All", "全部"))].into_iter().chain(phases).collect();
        view! {
            <div class="actions toolbar">
                {ui::search_box(t!("Search tasks", "搜索任务"), self.search)}
                {ui::select(t!("State", "状态"), self.phase, phases)}
            </div>
        }
        .into_any()
    }
}
