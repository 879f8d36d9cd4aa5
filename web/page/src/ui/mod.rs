//! The design system: components that know nothing about traces or memories.

mod attempt;
mod button;
mod dialog;
mod field;
mod icon;
mod message;
mod navigation;
mod progress;
mod text;
mod virtual_list;

use leptos::either::Either;
use leptos::prelude::*;
use leptos::tachys::reactive_graph::OwnedView;

pub use attempt::Attempt;
pub use button::{button, icon_button};
pub use dialog::{close_dialog, confirm, dialog_actions, dialog_host, open_dialog};
pub use field::{
    checkbox, choice, field, file_button, file_picker, form, member, search_box, select, switch,
};
pub use icon::{Icon, ferry};
pub use message::{
    Tone, announce, badge, empty, failure, loading, message_host, notice, toast, toast_failure,
};
pub use navigation::{pager, segments};
pub use progress::{meter, voyage};
pub use text::{copyable, disclosure, facts, heading, hint, marked, rows, scroller, stats};
pub use virtual_list::VirtualList;

/// A region that is drawn afresh whenever a signal that `draw` read changes.
pub fn live(draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    redrawn(Box::new(draw))
}

fn redrawn(draw: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
    let parent = Owner::current().unwrap_or_default();
    let mut shown: Option<Owner> = None;
    let mut left = false;
    let region = move || {
        let owner = parent.child();
        if let Some(old) = shown.replace(owner.clone()) {
            // An effect of the old view may already be queued, and must not run once its signals are gone.
            old.pause();
            old.cleanup();
        }
        let view = OwnedView::new_with_owner(owner.with(&draw), owner);
        // With erased types Leptos would patch the old elements into the new view, and focus, scroll position and
        // typed text would leak between them. Changing sides makes it replace them.
        left = !left;
        if left { Either::Left(view) } else { Either::Right(view) }
    };
    region.into_any()
}

/// Shows `draw` while `condition` holds, and leaves it alone for as long as it does.
pub fn when(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    draw: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let shown = memo(condition);
    live(move || if shown.get() { untrack(&draw) } else { nothing() })
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// Text that follows the signals it reads.
pub fn words(read: impl Fn() -> String + Send + Sync + 'static) -> AnyView {
    derived(read).into_any()
}

/// For an ARIA attribute, which must say `false` where an HTML one would be absent.
pub fn spelled(state: Signal<bool>) -> Signal<String> {
    derived(move || state.get().to_string())
}

// The two below box their closure first, so that Leptos's machinery is compiled once per value type rather
// than once per closure. It makes a large difference to the size of the wasm.

pub fn derived<T: Send + Sync + 'static>(read: impl Fn() -> T + Send + Sync + 'static) -> Signal<T> {
    Signal::derive(Box::new(read) as Box<dyn Fn() -> T + Send + Sync>)
}

pub fn memo<T: PartialEq + Send + Sync + 'static>(read: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    Memo::new(Box::new(move |_: Option<&T>| read()) as Box<dyn Fn(Option<&T>) -> T + Send + Sync>)
}

/// Runs `act` once the view is mounted, and again whenever a signal that it read changes.
pub fn effect(act: impl FnMut() + 'static) {
    Effect::new(Box::new(act) as Box<dyn FnMut()>);
}

/// An element id that no other element has.
fn unique_id() -> String {
    use std::sync::atomic::{AtomicU32, Ordering};
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("ui-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
