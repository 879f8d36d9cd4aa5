//! The less usual ways in: a bucket, another store, and a saved job.

use leptos::prelude::*;
use memferry_core::job::{SourceSpec, StoreSpec};

use crate::app::App;
use crate::places::Store;
use crate::ui::{self, Attempt, Icon, button};

pub fn buttons(app: App) -> AnyView {
    let opener = move |icon, title: String, body: fn(App) -> AnyView| {
        button(title.clone()).quiet().icon(icon).on(move || ui::open_dialog(title.clone(), move || body(app)))
    };
    view! {
        <div class="actions">
            {opener(Icon::CLOUD, t!("Import from a bucket", "从对象存储导入"), bucket)}
            {opener(Icon::STORE, t!("Copy from another store", "从其他存储复制"), store)}
            {super::job::opener(app)}
        </div>
    }
    .into_any()
}

fn bucket(app: App) -> AnyView {
    let attempt = Attempt::new();
    let read = move || {
        attempt.run(async move {
            let address = app.source_bucket.unlock().await?;
            ui::close_dialog();
            app.draft.open_bucket(address, || app.source_bucket.remember());
            Ok(())
        });
    };
    let fields = app.source_bucket.fields(t!("File", "文件地址"), "obs://bucket/path/memories.jsonl");
    ui::form(read, view! { {fields} {ending(attempt)} }.into_any())
}

fn store(app: App) -> AnyView {
    let attempt = Attempt::new();
    let conversations = RwSignal::new(false);
    // It starts as the other kind of store than the destination, since none can be copied into itself.
    app.source_store.remote.set(!app.store.chosen.read_untracked().is_remote());
    // This browser extracts nothing, so its conversations are not yet among its memories.
    ui::effect(move || conversations.set(!app.source_store.remote.get()));
    let read = move || {
        let with_conversations = conversations.get_untracked();
        attempt.run(async move {
            let Store { destination, scope } = app.source_store.connect().await?;
            if !conversations.is_disposed() {
                ui::close_dialog();
                app.draft.open(SourceSpec::Store(StoreSpec {
                    store: destination,
                    scope,
                    with_conversations,
                }));
            }
            Ok(())
        });
    };
    let also = ui::checkbox(
        t!("Copy the conversations too", "同时复制对话"),
        Some(t!("With their original times and session ids.", "保留原始时间和会话 ID。")),
        conversations,
    );
    ui::form(read, view! { {app.source_store.fields()} {also} {ending(attempt)} }.into_any())
}

fn ending(attempt: Attempt) -> AnyView {
    let preview = button(t!("Preview", "预览")).primary().disabled(move || attempt.busy()).submit();
    view! { {attempt.failure()} {ui::dialog_actions(preview)} }.into_any()
}
