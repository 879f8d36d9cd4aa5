//! Small pieces of typography.

use std::ops::Range;

use leptos::prelude::*;

use super::{Icon, icon_button};
use crate::browser;

/// A screen's title, which takes the focus when the screen opens.
pub fn heading(title: String, detail: AnyView, actions: AnyView) -> AnyView {
    view! {
        <div class="heading">
            <div><h1 tabindex="-1">{title}</h1><p>{detail}</p></div>
            <div class="actions">{actions}</div>
        </div>
    }
    .into_any()
}

pub fn hint(text: String) -> AnyView {
    view! { <p class="hint">{text}</p> }.into_any()
}

/// `marks` are bytes of the text, in order and apart.
pub fn marked(text: &str, marks: &[Range<usize>]) -> AnyView {
    let (mut pieces, mut end) = (Vec::new(), 0);
    for mark in marks {
        pieces.extend((end < mark.start).then(|| text[end..mark.start].to_owned().into_any()));
        pieces.push(view! { <mark>{text[mark.clone()].to_owned()}</mark> }.into_any());
        end = mark.end;
    }
    pieces.extend((end < text.len()).then(|| text[end..].to_owned().into_any()));
    pieces.into_any()
}

/// Large figures, each under its name.
pub fn stats(figures: Vec<(String, String)>) -> AnyView {
    pairs("stats", figures)
}

/// A table of names and values.
pub fn facts(rows: Vec<(String, String)>) -> AnyView {
    pairs("facts", rows)
}

fn pairs(class: &'static str, pairs: Vec<(String, String)>) -> AnyView {
    let pair = |(name, value): (String, String)| view! { <div><dt>{name}</dt><dd>{value}</dd></div> };
    view! { <dl class=class>{pairs.into_iter().map(pair).collect_view()}</dl> }.into_any()
}

/// A list with a rule between its items.
pub fn rows(items: Vec<AnyView>) -> AnyView {
    view! { <ul class="rows">{items.into_iter().map(|item| view! { <li>{item}</li> }).collect_view()}</ul> }
        .into_any()
}

/// Something that most people will not need, folded away.
pub fn disclosure(title: String, content: AnyView) -> AnyView {
    view! { <details><summary>{title}</summary><div class="stack">{content}</div></details> }.into_any()
}

/// An id, path or command, with a button that copies it.
pub fn copyable(label: String, text: String) -> AnyView {
    let copied = text.clone();
    let copy = icon_button(Icon::COPY, label).on(move || browser::copy(&copied));
    view! { <div class="copyable"><code>{text}</code>{copy}</div> }.into_any()
}

/// Keeps a long list from pushing the buttons below it out of sight.
pub fn scroller(label: String, content: AnyView) -> AnyView {
    view! { <div class="scroller" role="group" aria-label=label tabindex="0">{content}</div> }.into_any()
}
