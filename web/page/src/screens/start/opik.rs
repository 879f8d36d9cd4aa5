//! Connecting to Opik, and choosing what to read from it.

use leptos::prelude::*;
use memferry_core::job::{OpikSpec, SourceSpec};
use memferry_core::sources::opik::Query;
use memferry_web_protocol::{ListProjects, ProjectRow, Projects, Service};

use crate::app::App;
use crate::language::said;
use crate::screens::Step;
use crate::ui::{self, Attempt, Icon, Tone, button, field, live};
use crate::{format, worker};

/// With more projects than this, a search box is offered.
const FEW_PROJECTS: usize = 8;
/// The rest are reached by searching.
const MOST_LISTED: usize = 200;

/// It outlives the screen, so that a failed read or a switch of language does not clear it.
#[derive(Default)]
pub struct ProjectChoice {
    /// The Opik that these projects are in.
    of: StoredValue<Option<OpikSpec>>,
    projects: RwSignal<Vec<String>>,
    limit: RwSignal<String>,
}

pub fn screen(app: App) -> AnyView {
    let attempt = Attempt::new();
    let found = RwSignal::new(None::<(OpikSpec, Projects)>);
    let connect = move || {
        // The link has been changed here, and the first screen has the fields for its keys.
        if untrack(|| app.opik.langfuse()).is_some() {
            return app.draft.go(Step::Start);
        }
        let opik = app.opik.address();
        found.set(None);
        attempt.run(async move {
            app.opik.keys.send(Service::Opik(opik.clone())).await?;
            let projects = worker::call(ListProjects(opik.clone())).await?;
            app.opik.remember();
            ui::announce(t!("Connected. Choose the projects.", "已连接，请选择项目。"));
            found.try_set(Some((opik, projects)));
            Ok(())
        });
    };
    connect();
    let reconnect = move || {
        app.draft.error.set(None);
        connect();
    };
    let connection = view! {
        {app.opik.fields()}
        {attempt.failure()}
        <div class="actions end">{button(t!("Connect", "连接")).disabled(move || attempt.busy()).submit()}</div>
    };
    let projects = live(move || match found.get() {
        Some((opik, _)) if opik != app.opik.address() => ui::notice(
            Tone::Plain,
            t!(
                "The link or its settings have changed. Connect again to choose from its projects.",
                "链接或其设置已更改。请重新连接，再选择项目。"
            ),
        ),
        Some((opik, projects)) => untrack(|| {
            let note = projects.note.as_ref().map(|note| ui::notice(Tone::Warning, said(note)));
            view! { {note} {choose_projects(app, opik, projects)} }.into_any()
        }),
        None => ui::when(move || attempt.busy(), ui::loading),
    });
    let back = button(t!("Back", "返回")).quiet().icon(Icon::BACK).on(|| app.draft.go(Step::Start));
    let detail = t!(
        "memferry only reads from Opik, and changes nothing there.",
        "memferry 只读取 Opik，不会做任何改动。"
    );
    view! {
        <div class="sheet slim">
            {ui::heading(t!("Read from Opik", "从 Opik 读取"), detail.into_any(), back)}
            {super::read_failure(app)}
            <div class="card">{ui::form(reconnect, connection.into_any())}</div>
            {projects}
        </div>
    }
    .into_any()
}

fn choose_projects(app: App, opik: OpikSpec, Projects { projects, linked, .. }: Projects) -> AnyView {
    if projects.is_empty() {
        let advice = t!("Check the workspace under “More settings”.", "请检查“更多设置”中的工作区。");
        return ui::empty(
            Icon::SEARCH,
            t!("This workspace has no projects", "此工作区没有项目"),
            advice,
            ui::nothing(),
        );
    }
    let only = (projects.len() == 1).then(|| projects[0].id.clone());
    let ProjectChoice { of, projects: chosen, limit } = app.draft.opik;
    if of.get_value().as_ref() != Some(&opik) {
        of.set_value(Some(opik.clone()));
        chosen.set(Vec::from_iter(linked.or(only)));
        limit.set(String::new());
    }
    // Another key may see other projects.
    chosen.write().retain(|id| projects.iter().any(|project| project.id == *id));
    let search = RwSignal::new(String::new());
    let search_box =
        (projects.len() > FEW_PROJECTS).then(|| ui::search_box(t!("Search projects", "搜索项目"), search));
    let list = live(move || {
        let search = search.read().trim().to_lowercase();
        let mut matching: Vec<_> =
            projects.iter().filter(|project| project.name.to_lowercase().contains(&search)).collect();
        matching.sort_by_key(|project| !chosen.read_untracked().contains(&project.id));
        let tick_box = |project: &&ProjectRow| {
            ui::member(project.name.clone(), project.traces.map(format::traces), project.id.clone(), chosen)
        };
        let listed = matching.iter().take(MOST_LISTED).map(tick_box).collect_view();
        view! { {listed} {crate::parts::more(MOST_LISTED, matching.len())} }.into_any()
    });
    let read = move || {
        let max_traces = limit.read().parse::<f64>().map_or(0, |limit| limit as u64);
        let query = Query { projects: chosen.get(), max_traces, ..Query::default() };
        app.draft.open(SourceSpec::Opik(OpikSpec { query, ..opik.clone() }));
    };
    let content = view! {
        <h2>{t!("Projects", "项目")}</h2>
        {search_box}
        <div class="choices" role="group" aria-label=t!("Projects", "项目")>{list}</div>
        <div class="inline-form">
            {field(t!("Trace limit (the oldest are read)", "Trace 数量上限（从最早的读起）"), limit)
                .kind("number")
                .placeholder(t!("No limit", "不限"))
                .view()}
            {button(t!("Preview", "预览")).primary().disabled(move || chosen.read().is_empty()).submit()}
        </div>
    };
    view! { <div class="card">{ui::form(read, content.into_any())}</div> }.into_any()
}
