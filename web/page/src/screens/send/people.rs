//! The stop before one person's words could become another's memory.

use leptos::prelude::*;
use memferry_core::sync::{IdMap, People};
use memferry_web_protocol::{Import, ImportPlan, PlanImport, ReadPeopleMap};
use web_sys::File;

use super::outline::{new_sessions_option, outline};
use super::request::{Purpose, earlier_choices, launch, request};
use crate::app::App;
use crate::format::{self, number};
use crate::language::said;
use crate::places::shared_scope_name;
use crate::ui::{self, Attempt, Icon, Tone, live};
use crate::{parts, worker};

/// How many people are named before the list is cut short.
const NAMED: usize = 12;

pub(super) fn ask(app: App, purpose: Purpose) {
    ui::open_dialog(t!("Whose memory is this?", "这些记忆属于谁？"), move || dialog(app, purpose));
}

fn dialog(app: App, purpose: Purpose) -> AnyView {
    let (attempt, new_sessions) = (Attempt::new(), RwSignal::new(earlier_choices(app).1));
    let map = RwSignal::new(None);
    let separately =
        worker::query(move || Some(PlanImport(request(app, People::EachTheirOwn { ids: map.get() }))));
    let together = worker::query(move || Some(PlanImport(request(app, People::OneUser))));
    let go = move |people| {
        if !attempt.busy() {
            let import = Import { new_sessions: new_sessions.get_untracked(), ..request(app, people) };
            attempt.run(launch(app, purpose, import));
        }
    };
    let each = separately.show(move |plan| {
        let mut detail = t!(
            "Everyone gets their own memory, under their own id.",
            "每位用户各有一份记忆，存放在各自的 ID 下。"
        );
        if plan.held_back.total > 0 {
            let held = format::conversations(plan.held_back.total);
            detail = t!(
                "{detail} {held} with no single owner will be held back.",
                "{detail}其中 {held}无法确定归属，将暂不导入。"
            );
        }
        let title = t!("Keep each person separate", "按用户分开保存");
        let choice = ui::option_button(Icon::PEOPLE, title, detail, move || {
            go(People::EachTheirOwn { ids: map.get_untracked() })
        });
        plan.refusal.as_ref().map_or(choice, |refusal| ui::notice(Tone::Warning, said(&refusal.message)))
    });
    let one = ui::option_button(
        Icon::PERSON,
        t!("Treat them as one person", "视为同一个人"),
        one_user_warning(app),
        move || go(People::OneUser),
    );
    let importing = purpose == Purpose::Import;
    view! {
        {together.show(found)}
        <div class="stack tight">{each} {one}</div>
        {attempt.failure()}
        {importing.then(|| together.show(move |plan| outline(app, plan, shared_scope_name)))}
        {live(move || separately.map(held_back).into_any())}
        {map_option(attempt, map)}
        {importing.then(|| new_sessions_option(app, new_sessions))}
    }
    .into_any()
}

pub fn one_user_warning(app: App) -> String {
    let user = app.store.chosen.read_untracked().scope.normalized().user_id;
    t!(
        "All of it is stored under user “{user}”, and an agent may repeat any of it to that user.",
        "全部存放在用户“{user}”名下，智能体可能向该用户提及其中任何内容。"
    )
}

fn found(plan: &ImportPlan) -> AnyView {
    let people = &plan.people;
    let count = format::people(people.total);
    let lead = match people.total {
        0 | 1 => t!(
            "This would put different people's words under one user id.",
            "这样做会把不同用户的内容存放在同一个用户 ID 下。"
        ),
        _ => t!("{count} speak in these conversations.", "这些对话来自 {count}。"),
    };
    let person = |(id, count): &(String, u64)| ui::badge(Tone::Plain, format!("{id} · {}", number(*count)));
    view! {
        <div class="stack tight">
            <p>{lead}</p>
            <div class="actions">
                {people.items.iter().take(NAMED).map(person).collect_view()}
                {parts::more(NAMED, people.total)}
            </div>
        </div>
    }
    .into_any()
}

pub fn held_back(plan: &ImportPlan) -> AnyView {
    let held = &plan.held_back;
    if held.total == 0 {
        return ui::nothing();
    }
    let rows = held
        .items
        .iter()
        .map(|(id, why)| view! { <code>{id.clone()}</code><small>{said(why)}</small> }.into_any());
    let count = number(held.total);
    let title = t!("Held back ({count})", "暂不导入（{count}）");
    let list = view! {
        {ui::scroller(title.clone(), ui::rows(rows.collect()))}
        {parts::more(held.items.len(), held.total)}
    };
    ui::disclosure(title, list.into_any())
}

fn map_option(attempt: Attempt, map: RwSignal<Option<IdMap>>) -> AnyView {
    let read = move |files: Vec<File>| {
        let reading = worker::call_with(ReadPeopleMap { name: files[0].name() }, &files[..1]);
        attempt.run(async move {
            map.try_set(Some(reading.await?));
            Ok(())
        });
    };
    let loaded = move || match map.read().as_ref().map_or(0, |map| map.0.len()) {
        0 => String::new(),
        count => t!("Ids mapped: {count}", "已映射 {count} 个 ID"),
    };
    let content = view! {
        {ui::hint(t!(
            "A CSV file with two columns: each person's id in Opik, and their id in the destination.",
            "CSV 文件，共两列：用户在 Opik 中的 ID，以及在目标存储中的 ID。"
        ))}
        <div class="actions">
            {ui::file_button(t!("Choose a CSV file", "选择 CSV 文件"), false, read)}
            <span role="status">{ui::words(loaded)}</span>
        </div>
    };
    ui::disclosure(
        t!("People have other ids in the destination", "用户在目标存储中使用其他 ID"),
        content.into_any(),
    )
}
