//! A plan in words: who goes where, what is held back, and how much there is.

use leptos::prelude::*;
use memferry_web_protocol::{Import, ImportPlan};

use super::request::Purpose;
use crate::format;
use crate::parts::{self, people};
use crate::places::{store_name, team_name};
use crate::ui::{self, Tone};

pub fn outline(import: &Import, plan: &ImportPlan, has_traces: bool, purpose: Purpose) -> AnyView {
    if let Some(refusal) = &plan.refusal {
        return ui::failure(refusal);
    }
    // This browser keeps each memory with the ids that it has.
    let scopes = (plan.scopes.total > 0 && (has_traces || !import.store.is_local())).then(|| {
        let title = t!("Who goes where", "各用户的去向");
        view! { <div><h3>{title.clone()}</h3>{people::scopes(title, &plan.scopes)}</div> }
    });
    let costs = (purpose == Purpose::Import).then(|| {
        view! { {ui::facts(facts(import, plan, has_traces))} {parts::notes(Tone::Plain, &plan.notes)} }
    });
    view! { {scopes} {held_back(plan)} {costs} }.into_any()
}

fn held_back(plan: &ImportPlan) -> AnyView {
    if plan.held_back.total == 0 {
        return ui::nothing();
    }
    let count = format::conversations(plan.held_back.total);
    let warning = match plan.estimate.messages {
        0 => t!(
            "Every conversation is held back, so there is nothing to write.",
            "全部对话都被暂缓，没有可写入的内容。"
        ),
        _ => t!("{count} with no clear owner will be held back.", "有 {count}无法确定归属，将暂不导入。"),
    };
    let title = t!("Which, and why", "查看对话和原因");
    view! {
        {ui::notice(Tone::Warning, warning)}
        {ui::disclosure(title.clone(), people::held_back(title, &plan.held_back))}
    }
    .into_any()
}

fn facts(
    import: &Import,
    ImportPlan { estimate, .. }: &ImportPlan,
    has_traces: bool,
) -> Vec<(String, String)> {
    let amount = match has_traces {
        true => format!(
            "{} · {}",
            format::conversations(estimate.conversations),
            format::messages(estimate.messages)
        ),
        false => format::records(estimate.messages),
    };
    let mut rows =
        vec![(t!("What", "内容"), amount), (t!("Destination", "导入到"), store_name(&import.store))];
    if !import.store.is_local() {
        rows.extend([
            (t!("Service id", "服务 ID"), import.store.service_id.clone()),
            (t!("Scope", "范围"), team_name(&import.scope)),
        ]);
    }
    rows
}
