//! Buttons.

use leptos::prelude::*;

use super::{Icon, spelled};

#[must_use]
pub struct Button {
    label: String,
    icon: Option<Icon>,
    class: &'static str,
    icon_only: bool,
    disabled: Signal<bool>,
    expanded: Option<Signal<bool>>,
}

pub fn button(label: String) -> Button {
    Button { label, icon: None, class: "button", icon_only: false, disabled: false.into(), expanded: None }
}

/// The label becomes its tooltip and accessible name.
pub fn icon_button(icon: Icon, label: String) -> Button {
    Button { icon: Some(icon), class: "button quiet square", icon_only: true, ..button(label) }
}

impl Button {
    pub fn primary(self) -> Self {
        Self { class: "button primary", ..self }
    }

    pub fn danger(self) -> Self {
        Self { class: "button danger", ..self }
    }

    pub fn quiet(self) -> Self {
        Self { class: "button quiet", ..self }
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn disabled(self, when: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { disabled: super::derived(when), ..self }
    }

    /// For a button that shows and hides something.
    pub fn expanded(self, when: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { expanded: Some(super::derived(when)), ..self }
    }

    pub fn on(self, action: impl Fn() + 'static) -> AnyView {
        self.render("button", Box::new(action))
    }

    /// Submits the [`form`](super::form) that it is in.
    pub fn submit(self) -> AnyView {
        self.render("submit", Box::new(|| {}))
    }

    fn render(self, kind: &'static str, action: Box<dyn Fn()>) -> AnyView {
        let Self { label, icon, class, icon_only, disabled, expanded } = self;
        let name = icon_only.then(|| label.clone());
        // Not `disabled`, which would drop the keyboard's focus whenever a button is busy.
        let click = move |event: web_sys::MouseEvent| {
            if disabled.get_untracked() { event.prevent_default() } else { action() }
        };
        view! {
            <button
                type=kind
                class=class
                title=name.clone()
                aria-label=name
                aria-disabled=spelled(disabled)
                aria-expanded=expanded.map(spelled)
                on:click=click
            >
                {icon.map(Icon::view)}
                {(!icon_only).then_some(label)}
            </button>
        }
        .into_any()
    }
}
