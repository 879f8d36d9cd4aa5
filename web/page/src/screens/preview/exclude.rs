//! The rules that keep conversations and answers out, now and in the runs of a saved job.

use leptos::prelude::*;
use memferry_core::conversation::{Exclusions, ScoreRule};
use memferry_web_protocol::Exclude;

use crate::app::App;
use crate::language::said;
use crate::ui::{self, Attempt, Icon, Tone, live};
use crate::worker;

#[derive(Clone, Copy, Default)]
pub struct ExcludeForm {
    tags: RwSignal<Vec<String>>,
    people: RwSignal<Vec<String>>,
    environments: RwSignal<Vec<String>>,
    scores: RwSignal<Vec<ScoreRule>>,
}

impl ExcludeForm {
    pub fn show(self, exclusions: &Exclusions) {
        self.tags.set(exclusions.tags.clone());
        self.people.set(exclusions.people.clone());
        self.environments.set(exclusions.environments.clone());
        self.scores.set(exclusions.scores.clone());
    }

    fn rules(self) -> Exclusions {
        let [tags, people, environments] = [self.tags, self.people, self.environments].map(|list| list.get());
        Exclusions { tags, people, environments, scores: self.scores.get(), ..Exclusions::default() }
    }
}

/// Tells the worker of each change.
pub fn keep_applied(app: App) {
    let view = &app.draft.view;
    let mut applied = untrack(|| view.exclude.rules());
    ui::effect(move || {
        let rules = view.exclude.rules();
        if std::mem::replace(&mut applied, rules.clone()) != rules {
            let applying = worker::call(Exclude(rules));
            Attempt::detached(async move { applying.await.map(|()| view.ticks.notify()) });
        }
    });
}

pub fn controls(app: App) -> AnyView {
    let (form, traces) = (app.draft.view.exclude, app.draft.traces);
    let lists = live(move || {
        let traces = traces.read();
        let people = traces.summary.people.iter().map(|person| person.id.clone()).collect();
        view! {
            {names(t!("By tag", "按标签"), traces.tags.clone(), form.tags)}
            {names(t!("By person", "按用户"), people, form.people)}
            {names(t!("By environment", "按环境"), traces.environments.clone(), form.environments)}
        }
        .into_any()
    });
    view! { {lists} {scores(app)} }.into_any()
}

/// A saved job may name some that these traces lack.
fn names(title: String, found: Vec<String>, chosen: RwSignal<Vec<String>>) -> AnyView {
    let absent: Vec<_> = chosen.get_untracked().into_iter().filter(|name| !found.contains(name)).collect();
    let boxes: Vec<_> =
        absent.into_iter().chain(found).map(|name| ui::member(name.clone(), None, name, chosen)).collect();
    let content = match boxes.is_empty() {
        true => ui::hint(t!("These traces have none.", "这些 Trace 中没有此项。")),
        false => {
            view! { <div class="choices" role="group" aria-label=title.clone()>{boxes}</div> }.into_any()
        }
    };
    ui::disclosure(title, content)
}

fn scores(app: App) -> AnyView {
    let rules = app.draft.view.exclude.scores;
    let (typed, refusal) = (RwSignal::new(String::new()), RwSignal::new(None));
    let add = move || {
        let rule = typed.get_untracked().parse::<ScoreRule>();
        refusal.set(rule.as_ref().err().map(|error| error.message.clone()));
        if let Ok(rule) = rule {
            rules.write().retain(|other| *other != rule);
            rules.write().push(rule);
            typed.set(String::new());
        }
    };
    let row = move |rule: ScoreRule| {
        let spelled = rule.to_string();
        let remove = ui::icon_button(Icon::CLOSE, t!("Remove “{spelled}”", "移除“{spelled}”"))
            .on(move || rules.write().retain(|other| *other != rule));
        view! { <div class="actions spread"><span>{spelled}</span>{remove}</div> }
    };
    let found = live(move || {
        let names = app.draft.traces.read().scores.join(", ");
        ui::hint(match names.is_empty() {
            true => t!("These traces have no scores.", "这些 Trace 没有评分。"),
            false => t!("Scores found: {names}.", "发现的评分：{names}。"),
        })
    });
    let field = ui::field(t!("Answers rated", "回答的评分条件"), typed).placeholder("correctness < 0.5");
    let content = view! {
        {live(move || rules.get().into_iter().map(row).collect_view().into_any())}
        <div class="inline-form">{field.view()} {ui::button(t!("Exclude", "排除")).submit()}</div>
        {live(move || refusal.get().map_or_else(ui::nothing, |why| ui::notice(Tone::Warning, said(&why))))}
        {found}
    };
    ui::disclosure(t!("By feedback score", "按反馈评分"), ui::form(add, content.into_any()))
}
