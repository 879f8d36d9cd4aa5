//! What a store holds, read back from it.

mod conversations;
mod empty;
mod forget;
mod memories;
mod state;
mod storage;

use leptos::prelude::*;
use memferry_core::stores::{Destination, Scope};
use memferry_web_protocol::{ListScopes, MeasureStorage, Service, TestConnection};

pub use self::state::{Browsing, Tab};
use super::tasks::keys;
use crate::app::App;
use crate::places::{Store, scope_name};
use crate::ui::{self, live, memo};
use crate::worker;

pub fn screen(app: App) -> AnyView {
    let remote = memo(move || app.viewed.chosen.read().is_remote());
    let storage = worker::query(move || {
        app.tasks.stores_changed.track();
        (!remote.get()).then_some(MeasureStorage)
    });
    // A store of nothing but memories opens on them.
    let mut is_open = false;
    ui::effect(move || {
        if let Some(has_only_memories) = storage.map(|held| held.conversations == 0 && held.memories > 0)
            && !std::mem::replace(&mut is_open, true)
            && has_only_memories
        {
            app.browsing.tab.set(Tab::Memories);
        }
    });
    let detail = move || match remote.get() {
        true => t!("Read back from Memory Core.", "从 Memory Core 实时读取。"),
        false => storage.map(storage::in_a_line).unwrap_or_default(),
    };
    let actions = view! {
        {forget::opener(app)}
        {ui::when(move || !remote.get(), move || storage::button(app))}
        {app.viewed.picker(t!("Store", "存储"))}
    };
    let mut shown = app.viewed.chosen.get_untracked();
    ui::effect(move || {
        if std::mem::replace(&mut shown, app.viewed.chosen.get()) != shown {
            app.browsing.scope.set_value(None);
        }
    });
    let contents = live(move || {
        let store = app.viewed.chosen.get();
        untrack(|| if store.is_remote() { once_let_in(app, store) } else { contents(app, store) })
    });
    view! {
        <div class="desk">
            {ui::heading(t!("Browse", "浏览"), ui::words(detail), actions.into_any())}
            {contents}
        </div>
    }
    .into_any()
}

/// A task leads here without the store's form, and a reload forgets the key.
fn once_let_in(app: App, store: Store) -> AnyView {
    let (retry, service) = (Trigger::new(), Service::MemoryCore(store.destination.clone()));
    let test = TestConnection { store: store.destination.clone(), scope: store.scope.clone() };
    let tested = worker::query(move || {
        retry.track();
        Some(test.clone())
    });
    view! {
        {tested.show(move |()| contents(app, store.clone()))}
        {keys::on_refusal(tested.error(), vec![service], retry)}
    }
    .into_any()
}

fn contents(app: App, store: Store) -> AnyView {
    let (destination, remote, own) =
        (StoredValue::new(store.destination.clone()), store.is_remote(), store.scope.normalized());
    let listed = worker::query(move || {
        app.tasks.stores_changed.track();
        Some(ListScopes(destination.get_value()))
    });
    listed.show(move |listed| {
        let mut scopes = listed.clone();
        // Memory Core may hold more than memferry knows of; this browser lists all that it has.
        if (remote || scopes.is_empty()) && !scopes.contains(&own) {
            scopes.push(own.clone());
        }
        tabs(app, destination.get_value(), scopes, &own)
    })
}

fn tabs(app: App, destination: Destination, scopes: Vec<Scope>, own: &Scope) -> AnyView {
    let local = destination.is_local();
    let find = |scope: &Scope| scopes.iter().position(|known| known == scope);
    // An import of several people leaves nothing under the scope's own user, so anyone's is better than that.
    let anyone = |scope: &Scope| {
        scopes.iter().position(|known| (&known.team_id, &known.agent_id) == (&scope.team_id, &scope.agent_id))
    };
    let first = match app.browsing.scope.get_value() {
        Some(last) => find(&last).or_else(|| anyone(&last)),
        None => find(own).filter(|_| own.user_id != Scope::default().user_id).or_else(|| anyone(own)),
    };
    let several = scopes.len() > 1;
    let chosen = RwSignal::new(first.unwrap_or(0).to_string());
    let options: Vec<_> =
        scopes.iter().enumerate().map(|(index, scope)| (index.to_string(), scope_name(scope))).collect();
    let store = memo(move || Store {
        destination: destination.clone(),
        scope: scopes[chosen.read().parse().unwrap_or(0)].clone(),
    });
    ui::effect(move || app.browsing.scope.set_value(Some(store.get().scope)));
    let tab = app.browsing.tab;
    let whose = ui::when(
        move || !local || (several && tab.get() == Tab::Conversations),
        move || ui::select(t!("Whose", "归属"), chosen, options.clone()),
    );
    let kinds =
        vec![(Tab::Conversations, t!("Conversations", "对话")), (Tab::Memories, t!("Memories", "记忆"))];
    let shown = live(move || {
        let tab = tab.get();
        untrack(|| match tab {
            Tab::Conversations => conversations::tab(app, store),
            Tab::Memories => memories::tab(app, store),
        })
    });
    view! {
        <div class="actions spread toolbar">
            {ui::segments(t!("What to show", "显示内容"), tab, kinds)}
            {whose}
        </div>
        {shown}
    }
    .into_any()
}
