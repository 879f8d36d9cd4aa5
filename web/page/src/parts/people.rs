//! Who goes where, and the conversations that go nowhere.

use leptos::prelude::*;
use memferry_core::stores::Scope;
use memferry_web_protocol::{HeldBackRow, Window};

use super::more;
use crate::format;
use crate::language::said;
use crate::ui;

pub fn scopes(label: String, scopes: &Window<(String, Scope)>) -> AnyView {
    let row = |(person, Scope { user_id, agent_id, .. }): &(String, Scope)| {
        let person =
            if person.is_empty() { t!("(nobody named)", "（未标明用户）") } else { person.clone() };
        (person, t!("→ user {user_id}, agent {agent_id}", "→ 用户 {user_id}，智能体 {agent_id}"))
    };
    view! {
        <div class="routes">{ui::scroller(label, ui::facts(scopes.items.iter().map(row).collect()))}</div>
        {more(scopes.items.len(), scopes.total)}
    }
    .into_any()
}

pub fn held_back(label: String, held: &Window<HeldBackRow>) -> AnyView {
    let row = |HeldBackRow { title, session_id, people, messages, why, .. }: &HeldBackRow| {
        let about =
            people.iter().cloned().chain([format::messages(*messages)]).collect::<Vec<_>>().join(" · ");
        view! {
            {(!title.is_empty()).then(|| view! { <strong class="clip">{title.clone()}</strong> })}
            <small><code>{session_id.clone()}</code>" · "{about}</small>
            <small>{said(why)}</small>
        }
        .into_any()
    };
    view! {
        {ui::scroller(label, ui::rows(held.items.iter().map(row).collect()))}
        {more(held.items.len(), held.total)}
    }
    .into_any()
}
