//! Erasing one person, after showing what that is; and letting them in again.

use leptos::prelude::*;
use memferry_core::checkpoint::Forgotten;
use memferry_core::stores::Scope;
use memferry_core::sync::{Erased, ForgetPlan, ForgetSelection, PersonScope};
use memferry_web_protocol::{Forget, Lift, ListForgotten, PlanForget, Work};

use crate::app::App;
use crate::format::{self, number};
use crate::language::said;
use crate::parts::{self, work};
use crate::places::{Store, one_id_only, scope_name, store_name};
use crate::ui::{self, Attempt, Icon, Tone, button, field, live, when};
use crate::worker;

pub fn opener(app: App) -> AnyView {
    let open = move || ui::open_dialog(t!("Forget a person", "遗忘某位用户"), move || ask_who(app));
    button(t!("Forget a person…", "遗忘用户…")).quiet().icon(Icon::HIDDEN).on(open)
}

fn ask_who(app: App) -> AnyView {
    let shown = app.browsing.scope.get_value().map(|scope| scope.user_id);
    let person = RwSignal::new(shown.filter(|user| *user != Scope::default().user_id).unwrap_or_default());
    let find = move || {
        let person = person.read_untracked().trim().to_owned();
        ui::open_dialog(t!("Forget {person}?", "遗忘 {person}？"), move || confirm(app, person.clone()));
    };
    let hint = t!(
        "Or the name that the traces give them. Nothing is removed until you have seen what was found.",
        "也可以填写 Trace 中的用户名。在你确认查找结果之前，不会删除任何内容。"
    );
    let content = view! {
        {field(t!("User id", "用户 ID"), person).required().hint(hint).view()}
        {one_id_only(person)}
        {ui::dialog_actions(button(t!("Find", "查找")).primary().submit())}
    };
    view! { {ui::form(find, content.into_any())} {records(person)} }.into_any()
}

/// Those who are kept out. A record has no name, so it is marked when its person's id is typed.
fn records(person: RwSignal<String>) -> AnyView {
    let lifted = Trigger::new();
    let listed = move |person| {
        lifted.track();
        Some(ListForgotten(person))
    };
    let (all, theirs) =
        (worker::query(move || listed(None)), worker::query(move || listed(Some(person.get()))));
    let row = move |record: &Forgotten| {
        let (id, day, own) = (record.id.clone(), format::day(record.at), record.clone());
        let label = t!("Record {id}, since {day}", "记录 {id}，自 {day} 起");
        let is_theirs = move || theirs.map(|found| found.contains(&own)) == Some(true);
        let lift = move || {
            let lifting = worker::call(Lift(id.clone()));
            Attempt::detached(async move {
                lifting.await?;
                lifted.notify();
                ui::toast(t!("Later imports bring them in again.", "之后的导入会重新包含该用户。"));
                Ok(())
            });
        };
        view! {
            <div class="actions spread">
                <span>{label}" "{when(is_theirs, || ui::badge(Tone::Warning, t!("This person", "该用户")))}</span>
                {button(t!("Lift", "解除")).quiet().on(lift)}
            </div>
        }
        .into_any()
    };
    all.show(move |records| match records.len() {
        0 => ui::nothing(),
        count => {
            let title = t!("Kept out of imports: {count}", "不再导入的用户：{count}");
            ui::disclosure(title, ui::rows(records.iter().map(row).collect()))
        }
    })
}

fn confirm(app: App, person: String) -> AnyView {
    let Store { destination, scope: Scope { team_id, agent_id, .. } } = app.viewed.chosen.get_untracked();
    let selection = ForgetSelection { person, team_id, agent_id, ..ForgetSelection::default() };
    let place = store_name(&destination);
    let (store, attempt, with_shared) = (StoredValue::new(destination), Attempt::new(), RwSignal::new(false));
    let plan =
        worker::query(move || Some(PlanForget { store: store.get_value(), selection: selection.clone() }));
    let erase = move || {
        let Some(plan) = untrack(|| plan.map(Clone::clone)) else { return };
        let with_shared = with_shared.get_untracked();
        let erasing = worker::call(Forget { store: store.get_value(), plan, with_shared });
        attempt.run(async move {
            let erased = erasing.await;
            app.tasks.refresh();
            app.tasks.stores_changed.notify();
            let erased = erased?;
            ui::open_dialog(t!("Forgotten", "已遗忘"), move || result(&erased));
            Ok(())
        });
    };
    let not_ready = move || plan.map(|_| ()).is_none();
    let ending = live(move || match attempt.busy() {
        true => work::watch(app, Work::Forget),
        false => ui::dialog_actions(button(t!("Erase", "删除")).danger().disabled(not_ready).on(erase)),
    });
    view! {
        {ui::hint(t!("Store: {place}", "存储：{place}"))}
        {when(move || !attempt.busy(), move || plan.show(move |plan| consequences(plan, with_shared)))}
        {attempt.failure()}
        {ending}
    }
    .into_any()
}

fn amounts(messages: u64, memories: u64, summaries: u64) -> String {
    let count = number(summaries);
    let summaries = match summaries {
        0 => None,
        1 => Some(t!("1 summary", "1 份摘要")),
        _ => Some(t!("{count} summaries", "{count} 份摘要")),
    };
    let all = [format::messages(messages), format::memories(memories)].into_iter().chain(summaries);
    all.collect::<Vec<_>>().join(" · ")
}

fn consequences(plan: &ForgetPlan, with_shared: RwSignal<bool>) -> AnyView {
    let row = |PersonScope { scope, messages, memories, summaries, is_own_agent }: &PersonScope| {
        // This browser's memories have no team.
        (
            scope_name(&scope.normalized()),
            amounts(*messages, *memories, if *is_own_agent { *summaries } else { 0 }),
        )
    };
    let what = t!(
        "This erases them for good, whoever wrote them, and keeps the person out of later imports from this browser. The copies that earlier tasks keep of their sources go too.",
        "将永久删除这些内容（无论由谁写入），之后从本浏览器导入时也会跳过该用户。此前的任务所保存的数据源副本也会一并删除。"
    );
    let shared = (plan.shared_summaries > 0).then(|| {
        let count = number(plan.shared_summaries);
        let label = t!(
            "Also erase the scenario files and profiles that others share ({count})",
            "同时删除与他人共用的场景文件和画像（{count} 份）"
        );
        let loss = t!(
            "They may speak of this person. Every user of those agents loses them.",
            "其中可能提到该用户。这些智能体的所有用户都会失去它们。"
        );
        ui::checkbox(label, Some(loss), with_shared)
    });
    view! {
        <p role="status">{amounts(plan.messages, plan.memories, plan.own_summaries)}</p>
        {ui::facts(plan.scopes.iter().map(row).collect())}
        {ui::hint(what)}
        {shared}
        {parts::notes(Tone::Warning, &plan.notes)}
    }
    .into_any()
}

fn result(erased: &Erased) -> AnyView {
    let (gone, kept) =
        (amounts(erased.messages, erased.memories, erased.summaries), number(erased.summaries_kept));
    let kept = (erased.summaries_kept > 0).then(|| {
        let words = t!(
            "Shared scenario files and profiles stay ({kept}), and may still speak of this person.",
            "共用的场景文件和画像仍然保留（{kept} 份），其中可能还会提到该用户。"
        );
        ui::notice(Tone::Warning, words)
    });
    view! {
        {ui::notice(Tone::Good, t!("Erased and read back: {gone}", "已删除并回读确认：{gone}"))}
        {kept}
        {parts::notes(Tone::Warning, &erased.warnings)}
        <p>{t!("Out of memferry's reach:", "以下内容 memferry 无法删除：")}</p>
        {ui::rows(erased.out_of_reach.iter().map(|place| said(place).into_any()).collect())}
        <div class="actions end">{button(t!("Done", "完成")).primary().on(ui::close_dialog)}</div>
    }
    .into_any()
}
