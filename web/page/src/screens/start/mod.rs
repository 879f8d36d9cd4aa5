//! The first screen: where do the conversations or memories come from?

mod drop;
mod elsewhere;
mod hero;
mod job;
mod opik;

use leptos::prelude::*;
use memferry_core::job::SourceSpec;
use memferry_web_protocol::Service;

pub use drop::accept_drops;
pub use opik::{ProjectChoice, screen as opik};

use super::Step;
use crate::app::App;
use crate::route::Route;
use crate::ui::{self, Attempt, Icon, button, file_button, live};

pub fn screen(app: App) -> AnyView {
    let draft = &app.draft;
    let sample = way(
        Icon::PLAY,
        t!("See how it works", "先看看效果"),
        t!(
            "A small project in English and Chinese, traced through several integrations.",
            "一个中英文混合的小项目，包含多种集成记录的 Trace。"
        ),
        button(t!("Try the sample", "试用示例")).primary().on(|| draft.open(SourceSpec::Sample)),
    );
    let pickers = view! {
        {file_button(t!("Choose files", "选择文件"), false, move |files| job::open_files(app, files))}
        {file_button(t!("Choose a folder", "选择文件夹"), true, move |files| job::open_files(app, files))}
    };
    let files = way(
        Icon::FILE,
        t!("Drop files here", "把文件拖到这里"),
        t!(
            "Opik exports, or a backup of memories. Also Langfuse, ChatGPT, Claude and DeepSeek exports, and coding agents' logs. A zip is fine.",
            "Opik 的导出文件，或记忆的备份。也支持 Langfuse、ChatGPT、Claude、DeepSeek 的导出文件和编程智能体的日志。压缩包可直接拖入。"
        ),
        pickers.into_any(),
    );
    let link = view! {
        <div class="inline-form">{app.opik.link_field()} {button(t!("Connect", "连接")).submit()}</div>
        {app.opik.langfuse_keys()}
    };
    let opik = way(
        Icon::LINK,
        t!("Paste a link", "粘贴链接"),
        t!("Any page of your Opik or Langfuse will do.", "Opik 或 Langfuse 的任意页面均可。"),
        ui::form(move || follow_link(app), link.into_any()),
    );
    view! {
        <div class="sheet start">
            {hero::hero()}
            {unfinished_tasks(app)}
            {held_preview(app)}
            {read_failure(app)}
            <div class="ways">{sample} {files} {opik}</div>
            <div class="actions spread">
                <p class="promise">
                    {Icon::LOCK.view()}
                    {t!(
                        "Everything is read on this device. Nothing is written until you say so.",
                        "所有内容都在本机读取，经你确认后才会写入。"
                    )}
                </p>
                {elsewhere::buttons(app)}
            </div>
        </div>
    }
    .into_any()
}

/// Langfuse's keys pick the project, so there is nothing to choose first.
fn follow_link(app: App) {
    let Some(spec) = app.opik.langfuse() else { return app.draft.go(Step::Opik) };
    Attempt::detached(async move {
        app.opik.keys.send(Service::Langfuse(spec.clone())).await?;
        app.opik.remember();
        app.draft.open(SourceSpec::Langfuse(spec));
        Ok(())
    });
}

fn way(icon: Icon, title: String, detail: String, actions: AnyView) -> AnyView {
    view! {
        <section class="card way">
            {icon.view()}
            <h2>{title}</h2>
            <p>{detail}</p>
            <div class="actions">{actions}</div>
        </section>
    }
    .into_any()
}

fn read_failure(app: App) -> AnyView {
    live(move || app.draft.error.read().as_ref().map_or_else(ui::nothing, ui::failure))
}

fn held_preview(app: App) -> AnyView {
    live(move || {
        let Some(step) = app.draft.held.get() else { return ui::nothing() };
        let words = t!(
            "Your preview is kept until you read something else. Go back to it.",
            "在读取其他内容之前，之前的预览会一直保留。点击返回预览。"
        );
        view! {
            <button type="button" class="notice" data-tone="active" on:click=move |_| app.draft.go(step)>
                {Icon::CHAT.view()}
                {words}
            </button>
        }
        .into_any()
    })
}

fn unfinished_tasks(app: App) -> AnyView {
    ui::when(
        move || app.tasks.active() > 0,
        || {
            view! {
                <a class="notice" data-tone="active" href=Route::Tasks.href()>
                    {Icon::LIST.view()}
                    {t!("There is unfinished work. See your tasks.", "有尚未完成的任务，点击查看。")}
                </a>
            }
            .into_any()
        },
    )
}
