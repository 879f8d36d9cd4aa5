//! Search by meaning: turning it on and off, and the task that makes its vectors.

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_core::search::EmbeddingService;
use memferry_core::stores::local::Coverage;
use memferry_web_protocol::{MakeVectors, PauseVectors, RemoveVectors, Service, VectorState};

use super::keys;
use crate::app::App;
use crate::format::{self, number};
use crate::ui::{self, Attempt, Icon, Tone, button, live, memo};
use crate::worker;

fn title() -> String {
    t!("Search by meaning", "语义搜索")
}

/// A button for the dialog, beside a word on how things stand.
pub fn opener(app: App) -> AnyView {
    let open = button(title()).quiet().icon(Icon::SLIDERS).on(move || open(app));
    view! { <div class="actions">{badge(app)} {open}</div> }.into_any()
}

/// For the list of tasks.
pub fn card(app: App) -> AnyView {
    let draw = move || {
        let change = ui::icon_button(Icon::SLIDERS, t!("Change search by meaning", "更改语义搜索设置"));
        view! {
            <section class="card stack tight vectors" aria-label=title()>
                <div class="actions"><h2>{title()}</h2> {badge(app)} {change.on(move || open(app))}</div>
                {progress(app)}
                {controls(app)}
            </section>
        }
        .into_any()
    };
    ui::when(move || app.tasks.vectors.read().is_some(), draw)
}

fn open(app: App) {
    app.tasks.vectors.read_untracked().iter().for_each(|task| app.embeddings.show(&task.service));
    ui::open_dialog(title(), move || dialog(app));
}

fn dialog(app: App) -> AnyView {
    let (is_on, is_changing) = (memo(move || app.tasks.vectors.read().is_some()), RwSignal::new(false));
    let shows_form = memo(move || !is_on.get() || is_changing.get());
    live(move || {
        if shows_form.get() {
            return untrack(|| form(app, is_changing));
        }
        let change = button(t!("Use another service…", "更换服务…")).on(move || is_changing.set(true));
        let turn_off = button(t!("Turn off…", "关闭语义搜索…")).on(turn_off);
        untrack(|| {
            view! { {progress(app)} {controls(app)} <div class="actions end">{change} {turn_off}</div> }
                .into_any()
        })
    })
}

fn form(app: App, is_changing: RwSignal<bool>) -> AnyView {
    let attempt = Attempt::new();
    let start = move || {
        attempt.run(async move {
            app.embeddings.connect().await?;
            is_changing.try_set(false);
            Ok(())
        });
    };
    let submit = button(t!("Make vectors", "生成向量")).primary().disabled(move || attempt.busy()).submit();
    let content = view! {
        <p>{t!(
            "With an embedding model, a search also finds memories that say the same in other words. Any OpenAI-compatible service will do, such as Ollama.",
            "有了向量模型，搜索还能找到意思相同、用词不同的记忆。任何兼容 OpenAI 的服务都可以，例如 Ollama。"
        )}</p>
        {app.embeddings.fields()}
        {ui::notice(Tone::Warning, t!(
            "The text of every memory in this browser, now or imported later, is sent to this address. So is each search of them.",
            "本浏览器中每条记忆（包括以后导入的）的文本都会发送到该地址，每次搜索记忆的内容也是如此。"
        ))}
        {attempt.failure()}
        {ui::dialog_actions(submit)}
    };
    ui::form(start, content.into_any())
}

fn turn_off() {
    let consequence = t!(
        "The vectors are deleted, and nothing more is sent. The memories stay, and can still be found by their words.",
        "向量将被删除，也不再发送任何内容。记忆会保留，仍可按关键词搜索。"
    );
    let question = t!("Turn off search by meaning?", "关闭语义搜索？");
    ui::confirm(question, consequence, t!("Turn off", "关闭语义搜索"), || worker::send(RemoveVectors));
}

/// All of the task but its progress.
fn standing(app: App) -> Memo<Option<(EmbeddingService, VectorState)>> {
    memo(move || app.tasks.vectors.get().map(|task| (task.service, task.state)))
}

fn badge(app: App) -> AnyView {
    let standing = standing(app);
    live(move || match standing.get().map(|(_, state)| state) {
        None => ui::nothing(),
        Some(VectorState::Running) => ui::badge(Tone::Active, t!("Making vectors", "正在生成向量")),
        Some(VectorState::Paused) => ui::badge(Tone::Warning, t!("Paused", "已暂停")),
        Some(VectorState::NeedsKey) => ui::badge(Tone::Warning, t!("Needs a key", "需要密钥")),
        Some(VectorState::Failed(_)) => ui::badge(Tone::Bad, t!("Stopped", "已停止")),
        Some(VectorState::Complete) => ui::badge(Tone::Good, t!("On", "已开启")),
    })
}

fn progress(app: App) -> AnyView {
    let coverage = move || app.tasks.vectors.read().as_ref().map(|task| task.coverage).unwrap_or_default();
    let fraction = move || match coverage() {
        Coverage { total: 0, .. } => Some(1.0),
        Coverage { done, total } => Some(done as f64 / total as f64),
    };
    let service = move || {
        let task = app.tasks.vectors.read();
        task.as_ref().map(|task| format!("{} · {}", task.service.model, task.service.url)).unwrap_or_default()
    };
    let count = move || {
        let (done, total) = (number(coverage().done), format::memories(coverage().total));
        t!("Vectors for {done} of {total}", "共 {total}，{done} 条已有向量")
    };
    view! {
        <div class="stack tight">
            <p class="hint">{ui::words(service)}</p>
            {ui::meter(t!("Progress of the vectors", "向量生成进度"), ui::derived(fraction))}
            <p class="figures">{ui::words(count)}</p>
        </div>
    }
    .into_any()
}

fn controls(app: App) -> AnyView {
    let (standing, attempt) = (standing(app), Attempt::new());
    let draw = move || {
        let Some((service, state)) = standing.get() else { return ui::nothing() };
        let needs = [Service::Embeddings(service.clone())];
        let make = move || attempt.run(worker::call(MakeVectors(service.clone())));
        let row = |button: AnyView| view! { <div class="actions">{button}</div> }.into_any();
        let resume =
            |label, make| row(button(label).icon(Icon::PLAY).disabled(move || attempt.busy()).on(make));
        untrack(|| match state {
            VectorState::Complete => ui::nothing(),
            VectorState::Running => {
                row(button(t!("Pause", "暂停")).icon(Icon::PAUSE).on(|| worker::send(PauseVectors)))
            }
            VectorState::Paused => resume(t!("Resume", "继续"), make),
            VectorState::NeedsKey => keys::form(&needs, make),
            VectorState::Failed(error) => {
                let next = match error.code {
                    ErrorCode::Auth => keys::form(&needs, make),
                    ErrorCode::Mismatch => resume(t!("Make them again", "重新生成"), make),
                    _ => resume(t!("Resume", "继续"), make),
                };
                view! { {ui::failure(&error)} {next} }.into_any()
            }
        })
    };
    view! { {live(draw)} {attempt.failure()} }.into_any()
}
