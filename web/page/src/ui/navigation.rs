//! Controls that choose what is shown.

use std::rc::Rc;

use leptos::prelude::*;

use super::{Icon, derived, icon_button, when, words};
use crate::format::number;

/// A row of buttons, of which one is pressed.
pub fn segments<T>(label: String, chosen: RwSignal<T>, options: Vec<(T, String)>) -> AnyView
where
    T: Copy + PartialEq + Send + Sync + 'static,
{
    let (values, names): (Vec<T>, _) = options.into_iter().unzip();
    let known = values.clone();
    let position = derived(move || known.iter().position(|value| *value == chosen.get()));
    segment_row(label, names, position, Rc::new(move |index| chosen.set(values[index])))
}

fn segment_row(
    label: String,
    names: Vec<String>,
    chosen: Signal<Option<usize>>,
    choose: Rc<dyn Fn(usize)>,
) -> AnyView {
    let segment = |(index, name)| {
        let choose = choose.clone();
        let pressed = derived(move || (chosen.get() == Some(index)).to_string());
        view! { <button type="button" aria-pressed=pressed on:click=move |_| choose(index)>{name}</button> }
    };
    view! {
        <div class="segments" role="group" aria-label=label>
            {names.into_iter().enumerate().map(segment).collect_view()}
        </div>
    }
    .into_any()
}

/// Steps `offset` through `total` items, `size` at a time. Hidden while they all fit.
pub fn pager(offset: RwSignal<usize>, size: usize, total: Signal<usize>) -> AnyView {
    let range = move || {
        let (offset, total) = (offset.get(), total.get());
        let (first, last, total) = (number(offset + 1), number(total.min(offset + size)), number(total));
        t!("{first}–{last} of {total}", "第 {first}–{last} 条，共 {total} 条")
    };
    let draw = move || {
        let back = icon_button(Icon::BACK, t!("Previous page", "上一页"))
            .disabled(move || offset.get() == 0)
            .on(move || offset.set(offset.get_untracked().saturating_sub(size)));
        let forward = icon_button(Icon::FORWARD, t!("Next page", "下一页"))
            .disabled(move || offset.get() + size >= total.get())
            .on(move || offset.set(offset.get_untracked() + size));
        view! { <div class="pager">{back}<span aria-live="polite">{words(range)}</span>{forward}</div> }
            .into_any()
    };
    when(move || total.get() > size || offset.get() > 0, draw)
}
