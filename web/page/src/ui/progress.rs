//! Progress bars.

use leptos::prelude::*;

use super::{derived, ferry};

/// `fraction` is `None` while the total is unknown.
pub fn meter(label: String, fraction: Signal<Option<f64>>) -> AnyView {
    bar("meter", label, fraction, super::nothing())
}

/// The large bar, with the ferry on its way across.
pub fn voyage(label: String, fraction: Signal<Option<f64>>) -> AnyView {
    bar("meter voyage", label, fraction, ferry())
}

fn bar(class: &'static str, label: String, fraction: Signal<Option<f64>>, marker: AnyView) -> AnyView {
    let percent = move || fraction.get().map(|fraction| (fraction.clamp(0.0, 1.0) * 100.0) as u32);
    view! {
        <div
            class=class
            role="progressbar"
            aria-label=label
            aria-valuenow=derived(move || percent().map(|n| n.to_string()))
        >
            <div style:width=derived(move || format!("{}%", percent().unwrap_or(100)))>{marker}</div>
        </div>
    }
    .into_any()
}
