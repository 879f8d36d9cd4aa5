//! Form controls, each with its label.

use leptos::html;
use leptos::prelude::*;
use web_sys::File;

use super::button::Button;
use super::{Icon, button, derived, hint, unique_id};

#[must_use]
pub struct Field {
    label: String,
    value: RwSignal<String>,
    kind: &'static str,
    placeholder: String,
    hint: Option<String>,
    required: bool,
}

pub fn field(label: String, value: RwSignal<String>) -> Field {
    Field { label, value, kind: "text", placeholder: String::new(), hint: None, required: false }
}

impl Field {
    /// The input's `type`.
    pub fn kind(self, kind: &'static str) -> Self {
        Self { kind, ..self }
    }

    pub fn placeholder(self, placeholder: impl Into<String>) -> Self {
        Self { placeholder: placeholder.into(), ..self }
    }

    pub fn hint(self, hint: String) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn view(self) -> AnyView {
        let Self { label, value, kind, placeholder, hint, required } = self;
        let id = unique_id();
        let hint_id = hint.is_some().then(unique_id);
        view! {
            <div class="field">
                <label for=id.clone()>{label}</label>
                <input
                    id=id
                    type=kind
                    min=(kind == "number").then_some("0")
                    placeholder=placeholder
                    required=required
                    autocomplete="off"
                    autocapitalize="off"
                    spellcheck="false"
                    aria-describedby=hint_id.clone()
                    prop:value=value
                    on:input=move |event| value.set(event_target_value(&event))
                />
                {hint.map(|hint| view! { <small id=hint_id>{hint}</small> })}
            </div>
        }
        .into_any()
    }
}

pub fn search_box(label: String, value: RwSignal<String>) -> AnyView {
    view! {
        <div class="search">
            {Icon::SEARCH.view()}
            <input
                type="search"
                aria-label=label.clone()
                placeholder=label
                prop:value=value
                on:input=move |event| value.set(event_target_value(&event))
            />
        </div>
    }
    .into_any()
}

/// `options` are pairs of a value and its name.
pub fn select(label: String, value: RwSignal<String>, options: Vec<(String, String)>) -> AnyView {
    let id = unique_id();
    let option = |(option, name): (String, String)| {
        let chosen = option.clone();
        view! { <option value=option prop:selected=derived(move || value.get() == chosen)>{name}</option> }
    };
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <select id=id on:change=move |event| value.set(event_target_value(&event))>
                {options.into_iter().map(option).collect_view()}
            </select>
        </div>
    }
    .into_any()
}

pub fn checkbox(label: String, detail: Option<String>, on: RwSignal<bool>) -> AnyView {
    toggle(None, label, detail, on.into(), Box::new(move |ticked| on.set(ticked)))
}

/// A checkbox that puts `item` into `chosen`, or takes it out.
pub fn member(label: String, detail: Option<String>, item: String, chosen: RwSignal<Vec<String>>) -> AnyView {
    let sought = item.clone();
    let set = move |ticked: bool| {
        let mut chosen = chosen.write();
        chosen.retain(|other| *other != item);
        chosen.extend(ticked.then(|| item.clone()));
    };
    toggle(None, label, detail, derived(move || chosen.read().contains(&sought)), Box::new(set))
}

/// A checkbox that takes effect at once.
pub fn switch(
    label: String,
    detail: Option<String>,
    on: impl Fn() -> bool + Send + Sync + 'static,
    set: impl Fn(bool) + 'static,
) -> AnyView {
    toggle(Some("switch"), label, detail, derived(on), Box::new(set))
}

fn toggle(
    role: Option<&'static str>,
    label: String,
    detail: Option<String>,
    on: Signal<bool>,
    set: Box<dyn Fn(bool)>,
) -> AnyView {
    view! {
        <label class="toggle">
            <input
                type="checkbox"
                role=role
                prop:checked=on
                on:change=move |event| set(event_target_checked(&event))
            />
            <span>{label} {detail.map(|detail| view! { <small>{detail}</small> })}</span>
        </label>
    }
    .into_any()
}

/// A question with two answers, `true` and then `false`. Each is a name and what choosing it does.
pub fn choice(
    question: String,
    reason: Option<String>,
    chosen: RwSignal<Option<bool>>,
    answers: [(String, String); 2],
) -> AnyView {
    let group = unique_id();
    let answer = |(value, (name, detail)): (bool, (String, String))| {
        view! {
            <label class="option">
                <input
                    type="radio"
                    name=group.clone()
                    prop:checked=derived(move || chosen.get() == Some(value))
                    on:change=move |_| chosen.set(Some(value))
                />
                <span><strong>{name}</strong><small>{detail}</small></span>
            </label>
        }
    };
    view! {
        <fieldset class="choice">
            <legend>{question}</legend>
            {reason.map(hint)}
            {[true, false].into_iter().zip(answers).map(answer).collect_view()}
        </fieldset>
    }
    .into_any()
}

/// Opens the browser's picker for files, or for a whole folder.
pub fn file_button(label: String, folder: bool, chosen: impl Fn(Vec<File>) + 'static) -> AnyView {
    file_picker(button(label), folder, Box::new(chosen))
}

/// The same for a button of any look.
pub fn file_picker(button: Button, folder: bool, chosen: Box<dyn Fn(Vec<File>)>) -> AnyView {
    let picker = NodeRef::<html::Input>::new();
    let changed = move |_| {
        let Some(picker) = picker.get_untracked() else { return };
        let files: Vec<_> =
            picker.files().iter().flat_map(|list| (0..list.length()).filter_map(|i| list.get(i))).collect();
        // Otherwise choosing the same file again, once it is mended, would not count as a change.
        picker.set_value("");
        if !files.is_empty() {
            chosen(files);
        }
    };
    let open = button.on(move || {
        if let Some(picker) = picker.get_untracked() {
            picker.set_webkitdirectory(folder);
            picker.click();
        }
    });
    view! { {open} <input node_ref=picker type="file" multiple hidden on:change=changed /> }.into_any()
}

/// Runs `submit` on Enter or on a submit button, once the required fields are filled.
pub fn form(submit: impl Fn() + 'static, content: AnyView) -> AnyView {
    let submit: Box<dyn Fn()> = Box::new(submit);
    let submitted = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        submit();
    };
    view! { <form class="stack" on:submit=submitted>{content}</form> }.into_any()
}
