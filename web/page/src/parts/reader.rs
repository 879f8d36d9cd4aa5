//! A list of conversations of any length, beside the one that is open.

use std::ops::Range;
use std::sync::Arc;

use leptos::prelude::*;
use memferry_core::time::Millis;
use memferry_core::{Error, Result};
use memferry_web_protocol::{Span, Window};
use web_sys::KeyboardEvent;

use crate::ui::{self, Icon, VirtualList, derived, live, memo};
use crate::{browser, format};

#[derive(Clone, Default, PartialEq)]
pub struct ListItem {
    pub id: Opened,
    pub title: String,
    /// The bytes of the title that a search found.
    pub marks: Vec<Range<usize>>,
    /// Such as who speaks in it.
    pub detail: String,
    pub time: Millis,
    pub needs_a_look: bool,
    pub ticked: bool,
    /// Only some of it is ticked.
    pub in_part: bool,
    /// It cannot be ticked.
    pub locked: bool,
}

/// Which conversation an entry stands for.
#[derive(Clone, Default, PartialEq)]
pub struct Opened {
    pub key: usize,
    pub session_id: String,
}

/// The entries that were last fetched.
struct Fetched {
    offset: usize,
    window: Window<ListItem>,
}

/// Called with an entry's key and whether it is now ticked.
pub type Ticker = Arc<dyn Fn(usize, bool) + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Reader {
    list: VirtualList,
    fetched: RwSignal<Option<Fetched>>,
    error: RwSignal<Option<Error>>,
    position: RwSignal<usize>,
    /// On a phone, whether the chat is showing in place of the list.
    pub reading: RwSignal<bool>,
    pub total: Memo<usize>,
    pub opened: Memo<Option<Opened>>,
}

impl Reader {
    pub fn new(position: RwSignal<usize>) -> Self {
        let fetched = RwSignal::new(None::<Fetched>);
        let total = memo(move || fetched.read().as_ref().map_or(0, |fetched| fetched.window.total));
        // It stays open when its row is scrolled away.
        let opened = Memo::new(move |before: Option<&Option<Opened>>| {
            let row = position.get().min(total.get().checked_sub(1)?);
            entry_at(fetched, row).map(|entry| entry.id).or_else(|| before?.clone())
        });
        let list = VirtualList::new(position.get_untracked());
        Self {
            list,
            fetched,
            error: RwSignal::new(None),
            position,
            reading: RwSignal::new(false),
            total,
            opened,
        }
    }

    /// The entries to fetch.
    pub fn span(self) -> Span {
        let window = self.list.window.get();
        Span { offset: window.start, limit: window.len() }
    }

    pub fn receive<T>(self, span: Span, reply: Result<Window<T>>, entry: impl Fn(T) -> ListItem) {
        self.error.set(reply.as_ref().err().cloned());
        let Window { items, total } = reply.unwrap_or_default();
        let window = Window { items: items.into_iter().map(entry).collect(), total };
        self.fetched.set(Some(Fetched { offset: span.offset, window }));
    }

    /// Goes back to the first entry whenever `what_is_listed` changes.
    pub fn rewind_on<T: PartialEq + Send + Sync + 'static>(self, what_is_listed: Memo<T>) {
        let mut first = true;
        ui::effect(move || {
            what_is_listed.track();
            if !std::mem::take(&mut first) {
                self.position.set(0);
                self.list.rewind();
            }
        });
    }

    /// Leads from the chat back to the list, on a phone.
    pub fn back_button(self) -> AnyView {
        let back = ui::icon_button(Icon::BACK, t!("Back to the list", "返回列表")).on(move || {
            self.reading.set(false);
            browser::focus_soon(".entry [aria-current='true']");
        });
        view! { <div class="back">{back}</div> }.into_any()
    }

    /// `head` goes above the list, and `panes` beside it.
    pub fn view(
        self,
        head: AnyView,
        fetching: ReadSignal<bool>,
        ticker: Option<Ticker>,
        empty: impl Fn() -> AnyView + Send + Sync + 'static,
        panes: AnyView,
    ) -> AnyView {
        let loaded = memo(move || self.fetched.read().is_some());
        let instead = live(move || match (self.error.get(), loaded.get(), self.total.get()) {
            (Some(error), ..) => view! { <div class="pane-body">{ui::failure(&error)}</div> }.into_any(),
            (_, false, _) => ui::loading(),
            (_, _, 0) => empty(),
            _ => ui::nothing(),
        });
        let label = t!("Conversations", "对话列表");
        let rows = self.list.view(label.clone(), self.total.into(), move |row| self.row(row, ticker.clone()));
        let class =
            derived(move || format!("reader card{}", if self.reading.get() { " reading" } else { "" }));
        view! {
            <div class=class>
                <section class="pane list-pane" aria-label=label aria-busy=ui::spelled(fetching.into())>
                    {head}
                    {instead}
                    {rows}
                </section>
                {panes}
            </div>
        }
        .into_any()
    }

    fn row(self, row: usize, ticker: Option<Ticker>) -> AnyView {
        let entry = memo(move || entry_at(self.fetched, row));
        let text = move |read: fn(&ListItem) -> String| {
            derived(move || entry.read().as_ref().map(read).unwrap_or_default())
        };
        let current = move || self.position.get().min(self.total.get().saturating_sub(1));
        let tab_index =
            derived(move || if self.list.tab_stop(current()) == row { "0" } else { "-1" }.to_owned());
        let tick_box = ticker.map(|ticker| {
            let changed = move |event| {
                if let Some(entry) = entry.get_untracked() {
                    ticker(entry.id.key, event_target_checked(&event));
                }
            };
            view! {
                <label>
                    <input
                        type="checkbox"
                        tabindex=tab_index
                        aria-label=text(|ListItem { title, .. }| t!("Import “{title}”", "导入“{title}”"))
                        prop:checked=derived(move || entry.read().as_ref().is_some_and(|entry| entry.ticked))
                        prop:indeterminate=derived(move || entry.read().as_ref().is_some_and(|entry| entry.in_part))
                        prop:disabled=derived(move || entry.read().as_ref().is_some_and(|entry| entry.locked))
                        on:change=changed
                    />
                </label>
            }
        });
        let flag = ui::when(
            move || entry.read().as_ref().is_some_and(|entry| entry.needs_a_look),
            || {
                view! {
                    <span class="flag" role="img" aria-label=t!("Needs a look", "需要检查")>
                        {Icon::ALERT.view()}
                    </span>
                }
                .into_any()
            },
        );
        let open = move |_| {
            self.position.set(row);
            self.reading.set(true);
            // Only on a phone is that button shown, and so able to take the focus from the hidden list.
            browser::focus_soon(".back button");
        };
        let key_pressed = move |event: KeyboardEvent| {
            if let Some(next) = self.list.step(&event.key(), row, self.total.get_untracked()) {
                event.prevent_default();
                self.position.set(next);
            }
        };
        view! {
            <div class="entry" on:keydown=key_pressed>
                {tick_box}
                <button
                    type="button"
                    tabindex=tab_index
                    aria-current=derived(move || (current() == row).to_string())
                    on:click=open
                >
                    <strong class="clip">
                        {live(move || match entry.get() {
                            Some(entry) => ui::marked(&entry.title, &entry.marks),
                            None => "…".into_any(),
                        })}
                    </strong>
                    <small>
                        {flag}
                        <span class="clip">{text(|entry| entry.detail.clone())}</span>
                        {text(|entry| format::day(entry.time))}
                    </small>
                </button>
            </div>
        }
        .into_any()
    }
}

fn entry_at(fetched: RwSignal<Option<Fetched>>, row: usize) -> Option<ListItem> {
    let fetched = fetched.read();
    let Fetched { offset, window } = fetched.as_ref()?;
    window.items.get(row.checked_sub(*offset)?).cloned()
}
