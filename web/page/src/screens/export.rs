//! Backing a store's memories up to a file or a bucket.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_web_protocol::{Export, PlanExport};

use crate::app::App;
use crate::parts::memories::FilterForm;
use crate::places::{Store, StoreForm};
use crate::route::Route;
use crate::ui::{self, Attempt, Icon, Tone, button, when};
use crate::worker;

/// It outlives the screen, so that Back from a task finds it as it was left.
#[derive(Clone, Copy, Default)]
pub struct ExportForm {
    filter: FilterForm,
    conversations: RwSignal<bool>,
    to_bucket: RwSignal<bool>,
    only_agent: RwSignal<bool>,
    procedural_as: RwSignal<String>,
}

impl ExportForm {
    pub fn new(from: StoreForm) -> Self {
        let form = Self { conversations: RwSignal::new(true), ..Self::default() };
        ui::effect(move || {
            let store = from.chosen.get();
            form.filter.users.set(if store.is_remote() { store.scope.user_id } else { String::new() });
        });
        form
    }
}

pub fn screen(app: App) -> AnyView {
    let ExportForm { filter, conversations, to_bucket, only_agent, procedural_as } = app.export;
    let attempt = Attempt::new();
    let local = move || !app.viewed.chosen.read().is_remote();
    let start = move || {
        let Store { destination, scope } = app.viewed.chosen.get();
        let other_type = Some(procedural_as.read().trim().to_owned()).filter(|name| !name.is_empty());
        let export = Export {
            store: destination,
            scope,
            filter: filter.filter(),
            with_conversations: conversations.get(),
            type_map: other_type.map(|name| ("procedural".to_owned(), name)).into_iter().collect(),
            only_agent: only_agent.get(),
            bucket: None,
        };
        attempt.run(ask_or_launch(app, attempt, export, to_bucket.get()));
    };
    let coverage = when(
        move || !local(),
        move || {
            let limit = t!(
                "With “User ids” empty, the backup covers every user of the team who can be found, and says who they are. It holds no prompts, skills or knowledge: for an exact copy, use memferry snapshot.",
                "上方的“用户 ID”留空时，会备份团队中所有能找到的用户，并说明涵盖了哪些人。备份不含提示词、技能和知识；如需精确副本，请使用 memferry snapshot。"
            );
            let narrow = ui::checkbox(
                t!("Only the agent in the store's settings", "仅限存储设置中的智能体"),
                Some(t!(
                    "With each person's own agent that was made of it. Otherwise, all the team's agents.",
                    "包括由它派生的每人专属智能体。不勾选则包含团队的全部智能体。"
                )),
                only_agent,
            );
            view! { {ui::notice(Tone::Plain, limit)} {narrow} }.into_any()
        },
    );
    let spelling = ui::field(t!("Write procedural memories as", "程序性记忆的类型写为"), procedural_as)
        .placeholder("procedural")
        .hint(t!(
            "“procedural” is a guess at AgentArts' spelling. If it refuses that type, give another, such as semantic.",
            "“procedural”是对 AgentArts 写法的推测。如果它拒收该类型，可改用其他类型，如 semantic。"
        ))
        .view();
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
                {app.viewed.picker(t!("From", "来源"))}
            </div>
            {ui::hint(t!("Leave a filter empty to take everything.", "筛选条件留空表示全部。"))}
            {filter.fields()}
            {coverage}
            {also}
            {ui::disclosure(t!("More settings", "更多设置"), spelling)}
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
