//! What a person is looking at in the preview.

use leptos::prelude::*;
use memferry_core::conversation::{Filter, Summary};
use memferry_web_protocol::{RawOf, TracesOverview};

use super::exclude::ExcludeForm;
use crate::browser;
use crate::format::day_bounds;

/// What the pane beside the chat shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Panel {
    Trace,
    LeftOut,
    Rules,
    Fields,
}

#[derive(Default)]
pub struct ViewState {
    pub search: RwSignal<String>,
    /// Each of these three is empty for all, or else a [`choice`].
    pub project: RwSignal<String>,
    pub person: RwSignal<String>,
    pub tag: RwSignal<String>,
    pub from: RwSignal<String>,
    pub until: RwSignal<String>,
    pub needs_a_look: RwSignal<bool>,
    pub exclude: ExcludeForm,
    /// Fires when the worker's ticks have changed.
    pub ticks: Trigger,
    /// Of the open conversation, in the list.
    pub position: RwSignal<usize>,
    pub panel: RwSignal<Option<Panel>>,
    pub raw: RwSignal<Option<RawOf>>,
}

/// The value of a menu's option. The mark keeps the empty id, which stands for nobody, apart from "all".
pub fn choice(id: &str) -> String {
    format!("={id}")
}

impl ViewState {
    /// It chooses what is listed. The ticks alone choose what is imported.
    pub fn filter(&self) -> Filter {
        let chosen =
            |menu: RwSignal<String>| menu.read().strip_prefix('=').map(str::to_owned).into_iter().collect();
        Filter {
            search: self.search.read().trim().to_owned(),
            projects: chosen(self.project),
            people: chosen(self.person),
            tags: chosen(self.tag),
            from: day_bounds(&self.from.read()).map(|day| day.0),
            until: day_bounds(&self.until.read()).map(|day| day.1),
            needs_a_look: self.needs_a_look.get(),
            ..Filter::default()
        }
    }

    pub fn is_filtered(&self) -> bool {
        self.filter() != Filter::default()
    }

    pub fn clear_filter(&self) {
        for typed in [self.search, self.project, self.person, self.tag, self.from, self.until] {
            typed.set(String::new());
        }
        self.needs_a_look.set(false);
    }

    /// Clears the menus whose choice is not among these traces, since they would show "All" and let nothing through.
    pub fn forget_absent(&self, traces: &TracesOverview) {
        let keep_if = |menu: RwSignal<String>, is_there: &dyn Fn(&str) -> bool| {
            if menu.get_untracked().strip_prefix('=').is_some_and(|id| !is_there(id)) {
                menu.set(String::new());
            }
        };
        let Summary { people, without_person, .. } = &traces.summary;
        keep_if(self.project, &|id| traces.projects.iter().any(|project| project.id == id));
        keep_if(self.person, &|id| {
            people.iter().any(|person| person.id == id) || id.is_empty() && *without_person > 0
        });
        keep_if(self.tag, &|id| traces.tags.iter().any(|tag| tag == id));
    }

    pub fn reset(&self) {
        self.clear_filter();
        self.position.set(0);
        self.panel.set(None);
        self.raw.set(None);
    }

    pub fn open(&self, panel: Panel) {
        self.panel.set(Some(panel));
        browser::focus_soon(".inspector h2");
    }

    /// Shows a raw trace, where the person is pointing at fields if they are.
    pub fn inspect(&self, of: RawOf) {
        self.raw.set(Some(of));
        if self.panel.get_untracked() != Some(Panel::Fields) {
            self.panel.set(Some(Panel::Trace));
        }
        browser::focus_if_lost(".inspector h2");
    }
}
