//! A store's memories.

use leptos::prelude::*;
use memferry_core::backup::Filter;
use memferry_web_protocol::{ListMemories, Span};

use super::empty::nothing_here;
use crate::app::App;
use crate::parts::memories::{STRATEGIES, list, strategy_name};
use crate::places::Store;
use crate::ui::{self, field};
use crate::{format, worker};

const PAGE: usize = 50;

pub fn tab(app: App, store: Memo<Store>) -> AnyView {
    let [search, user, strategy] = [(); 3].map(|()| RwSignal::new(String::new()));
    let offset = RwSignal::new(0);
    let any = |typed: RwSignal<String>| {
        Vec::from_iter(Some(typed.read().trim().to_owned()).filter(|text| !text.is_empty()))
    };
    let listed = ui::memo(move || {
        let filter = Filter { user_ids: any(user), strategy_types: any(strategy), ..Filter::default() };
        (store.get(), filter, search.read().trim().to_owned())
    });
    ui::effect(move || {
        listed.track();
        if offset.get_untracked() > 0 {
            offset.set(0);
        }
    });
    let memories = worker::query(move || {
        app.tasks.stores_changed.track();
        let (Store { destination, scope }, filter, search) = listed.get();
        Some(ListMemories {
            store: destination,
            scope,
            filter,
            search,
            span: Span { offset: offset.get(), limit: PAGE },
        })
    });
    let total = ui::derived(move || memories.map(|found| found.total).unwrap_or(0));
    let narrowed = move || [search, user, strategy].iter().any(|typed| !typed.read().is_empty());
    let results = memories.show(move |found| match found.total {
        0 => ui::live(move || nothing_here(narrowed(), t!("No memories yet", "还没有记忆"))),
        _ => list(&found.items),
    });
    let strategies = STRATEGIES.map(|strategy| (strategy.to_owned(), strategy_name(strategy)));
    let strategies = [(String::new(), t!("All", "全部"))].into_iter().chain(strategies).collect();
    // In Memory Core the scope already says whose they are.
    let by_user = (!store.read().is_remote())
        .then(|| field(t!("User id", "用户 ID"), user).placeholder(t!("All", "全部")).view());
    view! {
        <div class="card reader">
            <div class="pane whole" aria-busy=ui::spelled(memories.pending.into())>
                <div class="pane-head toolbar">
                    {ui::search_box(t!("Search memories", "搜索记忆"), search)}
                    {by_user}
                    {ui::select(t!("Type", "类型"), strategy, strategies)}
                </div>
                <p class="list-bar" role="status">{ui::words(move || format::memories(total.get()))}</p>
                <section class="pane-body" tabindex="0" aria-label=t!("Memories", "记忆")>{results}</section>
                {ui::pager(offset, PAGE, total)}
            </div>
        </div>
    }
    .into_any()
}
