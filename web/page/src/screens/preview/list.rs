//! The list of conversations, with its search, filters and ticks.

use std::sync::Arc;

use leptos::prelude::*;
use memferry_core::search::Search;
use memferry_web_protocol::{ConversationRow, ListConversations, Summarize, Tick, TracesOverview, Which};

use super::state::choice;
use super::{Panel, conversation, inspector};
use crate::app::App;
use crate::format::{self, number};
use crate::language::said;
use crate::parts::chat;
use crate::parts::reader::{ListItem, Opened, Reader, Ticker};
use crate::ui::{self, Attempt, Icon, button, derived, field, live, when};
use crate::worker;

/// `ticked` is `None` while the source is still being read, when there is nothing to choose yet.
pub fn reader(app: App, ticked: Option<Signal<u64>>) -> AnyView {
    let (draft, view) = (&app.draft, &app.draft.view);
    let reader = Reader::new(view.position);
    let filter = ui::memo(|| view.filter());
    reader.rewind_on(filter);
    let fetching = worker::follow(
        move || {
            draft.changed.track();
            view.ticks.track();
            Some(ListConversations { filter: filter.get(), span: reader.span() })
        },
        move |asked, reply| {
            let search = Search::new(&asked.filter.search);
            reader.receive(asked.span, reply, |row| entry(row, &search));
        },
    );
    let complete = ticked.is_some();
    let ticker = complete.then(|| Arc::new(move |key, on| tick(app, Which::One(key), on)) as Ticker);
    let chat = live(move || match reader.opened.get() {
        Some(opened) => untrack(|| conversation::pane(app, reader, opened, complete)),
        None => chat::blank(),
    });
    let head = ticked.map(|ticked| view! { {search(app)} {tick_all(app, reader, ticked)} });
    let panes = view! { {chat} {complete.then(|| inspector::pane(app, reader))} };
    reader.view(head.into_any(), fetching, ticker, move || no_conversations(app), panes.into_any())
}

fn entry(row: ConversationRow, search: &Search) -> ListItem {
    let (in_part, all) = (row.ticked && row.excluded > 0, format::messages(row.messages));
    let staying = number(row.messages - row.excluded);
    let size = match row.rule {
        Some(by) => said(&by.label()),
        None if in_part => t!("{staying} of {all}", "{all}中的 {staying} 条"),
        None => all,
    };
    let detail = [size].into_iter().chain(row.people).collect::<Vec<_>>().join(" · ");
    ListItem {
        id: Opened { key: row.key, session_id: row.session_id },
        marks: search.marks(&row.title),
        title: row.title,
        detail,
        time: row.started,
        needs_a_look: row.needs_a_look,
        ticked: row.ticked,
        in_part,
        locked: row.rule.is_some(),
    }
}

pub fn tick(app: App, which: Which, ticked: bool) {
    let ticking = worker::call(Tick { which, ticked });
    Attempt::detached(async move {
        ticking.await?;
        app.draft.view.ticks.notify();
        Ok(())
    });
}

fn tick_all(app: App, reader: Reader, in_all: Signal<u64>) -> AnyView {
    let view = &app.draft.view;
    let listed = worker::query(move || {
        app.draft.changed.track();
        view.ticks.track();
        view.is_filtered().then(|| Summarize(view.filter()))
    });
    let ticked = ui::memo(move || {
        listed.map(|listed| listed.conversations).filter(|_| view.is_filtered()).unwrap_or(in_all.get())
    });
    let all = move || ticked.get() == reader.total.get() as u64;
    let counts = move || {
        let (ticked, total) = (number(ticked.get()), number(reader.total.get()));
        t!("{ticked} of {total} ticked", "已勾选 {ticked} / {total}")
    };
    let clear = move || {
        button(t!("Clear filters", "清除筛选")).quiet().on(|| {
            view.clear_filter();
            crate::browser::focus_soon(".list-pane input");
        })
    };
    let elsewhere = move || if view.is_filtered() { in_all.get().saturating_sub(ticked.get()) } else { 0 };
    let others = move || {
        let count = move || {
            let count = number(elsewhere());
            t!("{count} more ticked, not listed", "另有 {count} 段已勾选，未列出")
        };
        let untick = button(t!("Untick those", "取消勾选这些")).quiet().on(move || {
            tick(app, Which::Others(view.filter()), false);
            crate::browser::focus_soon(".list-bar input");
        });
        view! { <div class="list-bar"><span>{ui::words(count)}</span>{untick}</div> }.into_any()
    };
    view! {
        <div class="list-bar">
            <label class="toggle">
                <input
                    type="checkbox"
                    prop:checked=derived(move || all() && ticked.get() > 0)
                    prop:indeterminate=derived(move || !all() && ticked.get() > 0)
                    on:change=move |event| tick(app, Which::Matching(view.filter()), event_target_checked(&event))
                />
                <span>{ui::words(counts)}</span>
            </label>
            {when(|| view.is_filtered(), clear)}
        </div>
        {when(move || elsewhere() > 0, others)}
    }
    .into_any()
}

fn search(app: App) -> AnyView {
    let open = RwSignal::new(false);
    let toggle = ui::icon_button(Icon::FILTER, t!("Filters", "筛选")).expanded(move || open.get());
    view! {
        <div class="pane-head">
            {ui::search_box(t!("Search conversations", "搜索对话"), app.draft.view.search)}
            {toggle.on(move || open.set(!open.get_untracked()))}
        </div>
        {when(move || open.get(), move || live(move || filters(app, &app.draft.traces.read())))}
    }
    .into_any()
}

fn filters(app: App, traces: &TracesOverview) -> AnyView {
    let (view, summary) = (&app.draft.view, &traces.summary);
    let menu = |label, value, options: Vec<(String, String)>| {
        let all = vec![(String::new(), t!("All", "全部"))];
        (!options.is_empty()).then(|| ui::select(label, value, [all, options].concat()))
    };
    let projects = traces.projects.iter().map(|project| (choice(&project.id), project.name.clone()));
    let nobody = (summary.without_person > 0).then(|| (choice(""), t!("Nobody named", "未标明用户")));
    let people = summary.people.iter().map(|person| (choice(&person.id), person.id.clone())).chain(nobody);
    let tags = traces.tags.iter().map(|tag| (choice(tag), tag.clone()));
    let doubtful = number(summary.needs_a_look);
    view! {
        <div class="filters stack tight">
            <div class="fields">
                {menu(t!("Project", "项目"), view.project, projects.collect())}
                {menu(t!("Person", "用户"), view.person, people.collect())}
                {menu(t!("Tag", "标签"), view.tag, tags.collect())}
            </div>
            <div class="fields narrow">
                {field(t!("From", "开始日期"), view.from).kind("date").view()}
                {field(t!("Until", "结束日期"), view.until).kind("date").view()}
            </div>
            {ui::checkbox(t!("Needs a look ({doubtful})", "需要检查（{doubtful}）"), None, view.needs_a_look)}
        </div>
    }
    .into_any()
}

fn no_conversations(app: App) -> AnyView {
    let view = &app.draft.view;
    if view.is_filtered() {
        let advice = t!("Try other words, or fewer filters.", "换个关键词，或减少筛选条件。");
        return ui::empty(Icon::SEARCH, t!("Nothing matches", "没有匹配的对话"), advice, ui::nothing());
    }
    if app.draft.traces.read().summary.traces == 0 {
        let advice = t!(
            "There are no traces here. Start over, and choose another project or file.",
            "这里没有任何 Trace。请重新开始，选择其他项目或文件。"
        );
        return ui::empty(Icon::CHAT, t!("The source is empty", "数据源是空的"), advice, ui::nothing());
    }
    let advice = t!(
        "If the traces are in a format of your own, show memferry where the question and the answer are.",
        "如果 Trace 使用的是自定义格式，请指出提问和回答所在的字段。"
    );
    let point = button(t!("Point at the fields", "指定字段"))
        .icon(Icon::TARGET)
        .on(move || app.draft.view.open(Panel::Fields));
    ui::empty(Icon::CHAT, t!("No conversations found", "没有找到对话"), advice, point)
}
