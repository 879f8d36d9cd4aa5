//! Backing a store's memories up to a file or a bucket.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_web_protocol::{Export, MeasureStorage, PlanExport};

use crate::app::App;
use crate::parts::memories::FilterForm;
use crate::places::Store;
use crate::route::Route;
use crate::ui::{self, Attempt, Icon, Tone, button, when};
use crate::worker;

pub fn screen(app: App) -> AnyView {
    let (attempt, filter) = (Attempt::new(), FilterForm::default());
    let (conversations, to_bucket) = (RwSignal::new(false), RwSignal::new(false));
    // With only traces imported so far, a backup without the conversations would be empty.
    let local = move || !app.store.chosen.read().is_remote();
    worker::follow(
        move || local().then_some(MeasureStorage),
        move |_, held| {
            if held.is_ok_and(|held| held.memories == 0 && held.messages > 0) {
                conversations.set(true);
            }
        },
    );
    ui::effect(move || {
        let store = app.store.chosen.get();
        filter.users.set(if store.is_remote() { store.scope.user_id } else { String::new() });
    });
    let start = move || {
        let Store { destination, scope } = app.store.chosen.get();
        let export = Export {
            store: destination,
            scope,
            filter: filter.filter(),
            with_conversations: conversations.get(),
            bucket: None,
        };
        attempt.run(ask_or_launch(app, attempt, export, to_bucket.get()));
    };
    let coverage = when(
        move || !local(),
        || {
            let limit = t!(
                "Memory Core cannot list its users. With “User ids” empty, the backup covers those that memferry knows of, and says which. The store's task id does not narrow it.",
                "Memory Core 无法列出全部用户。上方的“用户 ID”留空时，只备份 memferry 已知的用户，并会说明涵盖了哪些人。存储设置中的任务 ID 不会缩小范围。"
            );
            ui::notice(Tone::Plain, limit)
        },
    );
    let also = ui::checkbox(
        t!("Include the conversations", "同时导出对话"),
        Some(t!(
            "In a file of their own, with their original times and session ids.",
            "单独成一个文件，保留原始时间和会话 ID。"
        )),
        conversations,
    );
    let targets = vec![(false, t!("Download", "下载到本机")), (true, t!("Bucket", "对象存储"))];
    let content = view! {
        <section class="card stack">
            <div class="actions spread">
                <h2>{t!("What to export", "导出内容")}</h2>
                {app.store.picker(t!("From", "来源"))}
            </div>
            {ui::hint(t!("Leave a filter empty to take everything.", "筛选条件留空表示全部。"))}
            {filter.fields()}
            {coverage}
            {also}
        </section>
        <section class="card stack">
            <div class="actions spread">
                <h2>{t!("Where to", "保存位置")}</h2>
                {ui::segments(t!("Where to", "保存位置"), to_bucket, targets)}
            </div>
            {when(
                move || to_bucket.get(),
                move || app.export_bucket.fields(t!("Folder", "目录地址"), "obs://bucket/path"),
            )}
        </section>
        {attempt.failure()}
        <div class="actions end">
            {button(t!("Export", "导出"))
                .primary()
                .icon(Icon::DOWNLOAD)
                .disabled(move || attempt.busy())
                .submit()}
        </div>
    };
    let detail = t!(
        "A JSONL backup that memferry and Huawei AgentArts can both import.",
        "生成 JSONL 备份，memferry 和华为云 AgentArts 都能导入。"
    );
    view! {
        <div class="sheet slim">
            {ui::heading(t!("Export memories", "导出记忆"), detail.into_any(), ui::nothing())}
            {ui::form(start, content.into_any())}
        </div>
    }
    .into_any()
}

async fn ask_or_launch(app: App, attempt: Attempt, mut export: Export, to_bucket: bool) -> Result<()> {
    if to_bucket {
        export.bucket = Some(app.export_bucket.unlock().await?);
    }
    let names = worker::call(PlanExport(export.clone())).await?.join(", ");
    if names.is_empty() {
        return launch(app, export).await;
    }
    ui::confirm(
        t!("Replace what is there?", "替换已有的文件？"),
        t!(
            "This export takes the place of {names} in the bucket, and that cannot be taken back.",
            "本次导出将取代存储桶中的 {names}，且无法撤销。"
        ),
        t!("Replace", "替换"),
        move || attempt.run(launch(app, export.clone())),
    );
    Ok(())
}

async fn launch(app: App, export: Export) -> Result<()> {
    let to_bucket = export.bucket.is_some();
    let task = worker::call(export).await?;
    if to_bucket {
        app.export_bucket.remember();
    }
    Route::Task(task).open();
    Ok(())
}
