//! A store's memories.

use leptos::prelude::*;
use memferry_core::backup::Filter;
use memferry_core::search::Search;
use memferry_web_protocol::{ListMemories, Span, VectorState};

use super::empty::nothing_here;
use crate::app::App;
use crate::language::said;
use crate::parts::memories::{self, STRATEGIES, ids, strategy_name};
use crate::places::Store;
use crate::screens::tasks::vectors;
use crate::ui::{self, Tone, field};
use crate::{format, worker};

const PAGE: usize = 50;

pub fn tab(app: App, store: Memo<Store>) -> AnyView {
    let [search, user, strategy] = [(); 3].map(|()| RwSignal::new(String::new()));
    let offset = RwSignal::new(0);
    let listed = ui::memo(move || {
        let filter = Filter {
            user_ids: ids(&user.read()),
            strategy_types: ids(&strategy.read()),
            ..Filter::default()
        };
        (store.get(), filter, search.read().trim().to_owned())
    });
    ui::effect(move || {
        listed.track();
        if offset.get_untracked() > 0 {
            offset.set(0);
        }
    });
    let is_local = !store.read_untracked().is_remote();
    // A search is made again when the vectors are ready or gone, and not at each step of their progress.
    let vectors_ready =
        ui::memo(move || app.tasks.vectors.read().as_ref().map(|task| task.state == VectorState::Complete));
    let memories = worker::query(move || {
        vectors_ready.track();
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
    let whose_search = || {
        let words = t!(
            "Found by Memory Core's own search, which is what this agent would recall for this user.",
            "结果来自 Memory Core 自己的搜索，即该智能体会为该用户召回的内容。"
        );
        ui::notice(Tone::Plain, words)
    };
    let results = memories.show(move |found| {
        let list = match found.total {
            0 => ui::live(move || nothing_here(narrowed(), t!("No memories yet", "还没有记忆"))),
            _ => memories::found(&found.items, &Search::new(&found.search), is_local),
        };
        view! { {(!is_local && !found.search.is_empty()).then(whose_search)} {found.note.as_ref().map(|note| ui::notice(Tone::Warning, said(note)))} {list} }.into_any()
    });
    let strategies = STRATEGIES.map(|strategy| (strategy.to_owned(), strategy_name(strategy)));
    let strategies = [(String::new(), t!("All", "全部"))].into_iter().chain(strategies).collect();
    // In Memory Core the scope already says whose they are.
    let by_user =
        is_local.then(|| field(t!("User id", "用户 ID"), user).placeholder(t!("All", "全部")).view());
    view! {
        <div class="card reader">
            <div class="pane whole" aria-busy=ui::spelled(memories.pending.into())>
                <div class="pane-head toolbar">
                    {ui::search_box(t!("Search memories", "搜索记忆"), search)}
                    {by_user}
                    {ui::select(t!("Type", "类型"), strategy, strategies)}
                </div>
                <div class="list-bar">
                    <span role="status">{ui::words(move || format::memories(total.get()))}</span>
                    {is_local.then(|| vectors::opener(app))}
                </div>
                <section class="pane-body" tabindex="0" aria-label=t!("Memories", "记忆")>{results}</section>
                {ui::pager(offset, PAGE, total)}
            </div>
        </div>
    }
    .into_any()
}
