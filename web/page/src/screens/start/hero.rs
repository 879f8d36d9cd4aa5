//! What memferry is, in a sentence and a picture.

use leptos::prelude::*;

use crate::ui;

pub fn hero() -> AnyView {
    view! {
        <div class="hero">
            <div>
                <h1 tabindex="-1">
                    {t!("Turn Opik traces into agent memory", "把 Opik 里的对话，变成智能体的记忆")}
                </h1>
                <p>
                    {t!(
                        "Every turn arrives once, in order, for the right person. You see it before it is written, and can take it back.",
                        "每一轮对话只写入一次，顺序不乱，归属不错。写入前先过目，写入后可撤销。"
                    )}
                </p>
            </div>
            {crossing()}
        </div>
    }
    .into_any()
}

/// A pile of traces on one shore, a tidy conversation on the other, and the ferry between.
fn crossing() -> AnyView {
    let layers = [
        ("paper", "M28 14h66a8 8 0 0 1 8 8v70a8 8 0 0 1-8 8H28a8 8 0 0 1-8-8V22a8 8 0 0 1 8-8Z"),
        ("paper", "M19 23h66a8 8 0 0 1 8 8v70a8 8 0 0 1-8 8H19a8 8 0 0 1-8-8V31a8 8 0 0 1 8-8Z"),
        ("paper", "M10 32h66a8 8 0 0 1 8 8v70a8 8 0 0 1-8 8H10a8 8 0 0 1-8-8V40a8 8 0 0 1 8-8Z"),
        ("paper", "M274 32h76a8 8 0 0 1 8 8v70a8 8 0 0 1-8 8h-76a8 8 0 0 1-8-8V40a8 8 0 0 1 8-8Z"),
        (
            "ink",
            "M15 47h22M23 58h14m8 0h22M23 69h10M23 80h30m8 0h8M23 91h8M15 102h14M280 66h46M280 75h30M280 103h40",
        ),
        ("speech", "M41 69h28M39 91h22M312 51h32M320 89h24"),
        (
            "water",
            "M60 134q10-7 20 0t20 0 20 0 20 0 20 0 20 0 20 0 20 0 20 0 20 0 20 0 20 0M120 148q10-7 20 0t20 0 20 0 20 0 20 0 20 0",
        ),
    ];
    view! {
        <div class="crossing">
            <svg class="shores" viewBox="0 0 360 160" aria-hidden="true">
                {layers
                    .into_iter()
                    .map(|(class, outline)| view! { <path class=class d=outline /> })
                    .collect_view()}
            </svg>
            {ui::ferry()}
        </div>
    }
    .into_any()
}
