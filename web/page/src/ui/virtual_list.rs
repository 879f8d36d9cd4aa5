//! A list of any length that draws only the rows on screen.

use std::ops::Range;

use leptos::html;
use leptos::prelude::*;

use super::{derived, effect, memo};
use crate::browser;

/// Matches `.virtual-row` in the stylesheet.
const ROW_HEIGHT: i32 = 64;
/// The window moves by this many rows at a time, so that most scroll events change nothing.
const STEP: usize = 10;

#[derive(Clone, Copy)]
pub struct VirtualList {
    element: NodeRef<html::Div>,
    /// The first row on screen, and how many fit.
    screen: RwSignal<(usize, usize)>,
    /// The rows to fetch and draw: those on screen and a few either side.
    pub window: Memo<Range<usize>>,
}

impl VirtualList {
    /// It opens scrolled to `row`.
    pub fn new(row: usize) -> Self {
        let screen = RwSignal::new((row, 2 * STEP));
        let window = memo(move || {
            let (first, count) = screen.get();
            (first / STEP).saturating_sub(1) * STEP..((first + count) / STEP + 2) * STEP
        });
        Self { element: NodeRef::new(), screen, window }
    }

    pub fn rewind(self) {
        if let Some(element) = self.element.get_untracked() {
            element.set_scroll_top(0);
            self.screen.update(|screen| screen.0 = 0);
        }
    }

    /// The row that Tab enters the list at: `current` if it is drawn, else the first on screen.
    pub fn tab_stop(self, current: usize) -> usize {
        if self.window.get().contains(&current) { current } else { self.screen.get().0 }
    }

    /// The row that an arrow, page, Home or End key leads to from `row`. It is scrolled into view and focused.
    pub fn step(self, key: &str, row: usize, total: usize) -> Option<usize> {
        let page = self.screen.get_untracked().1.saturating_sub(1).max(1);
        let last = total.checked_sub(1)?;
        let next = match key {
            "ArrowDown" => row + 1,
            "ArrowUp" => row.saturating_sub(1),
            "PageDown" => row + page,
            "PageUp" => row.saturating_sub(page),
            "Home" => 0,
            "End" => last,
            _ => return None,
        }
        .min(last);
        let element = self.element.get_untracked()?;
        let top = next as i32 * ROW_HEIGHT;
        element.set_scroll_top(element.scroll_top().max(top + ROW_HEIGHT - element.client_height()).min(top));
        self.measure();
        browser::focus_soon(format!(".virtual-row[aria-posinset='{}'] button", next + 1));
        Some(next)
    }

    fn settle(self) {
        if let Some(element) = self.element.try_get_untracked().flatten() {
            if element.scroll_top() == 0 {
                element.set_scroll_top(self.screen.get_untracked().0 as i32 * ROW_HEIGHT);
            }
            self.measure();
        }
    }

    fn measure(self) {
        if let Some(element) =
            self.element.try_get_untracked().flatten().filter(|element| element.client_height() > 0)
        {
            let rows = |pixels: i32| (pixels.max(0) / ROW_HEIGHT) as usize;
            self.screen.set((rows(element.scroll_top()), rows(element.client_height()) + 1));
        }
    }

    pub fn view(
        self,
        label: String,
        total: Signal<usize>,
        row: impl Fn(usize) -> AnyView + Clone + Send + 'static,
    ) -> AnyView {
        // Until there are rows, there is nothing to scroll through.
        let filled = memo(move || total.get() > 0);
        effect(move || {
            if filled.get() {
                request_animation_frame(move || self.settle());
            }
        });
        let resizing = window_event_listener(leptos::ev::resize, move |_| self.measure());
        on_cleanup(move || resizing.remove());
        let pixels = |rows: usize| format!("{}px", rows as i32 * ROW_HEIGHT);
        let drawn = move || self.window.get().start..self.window.get().end.min(total.get());
        let place = move |index: usize| {
            view! {
                <div
                    class="virtual-row"
                    role="listitem"
                    aria-posinset=index + 1
                    aria-setsize=total
                    style:top=pixels(index)
                >
                    {row(index)}
                </div>
            }
        };
        view! {
            <div
                class="virtual"
                hidden=derived(move || !filled.get())
                node_ref=self.element
                on:scroll=move |_| self.measure()
            >
                <div role="list" aria-label=label style:height=derived(move || pixels(total.get()))>
                    <For each=drawn key=|index| *index children=place />
                </div>
            </div>
        }
        .into_any()
    }
}
