//! Reading a destination back, and mending what is wrong with it.

use leptos::prelude::*;
use memferry_core::sync::Counts;
use memferry_web_protocol::{
    BringBack, Cancel, Redo, Repair, Replace, SaveVerification, Service, SessionCounts, VerificationView,
    Verify, Work,
};

use super::{keys, remembered};
use crate::app::App;
use crate::format::{self, number};
use crate::parts::{people, work};
use crate::route::Route;
use crate::ui::{self, Attempt, Icon, Tone, button, live};
use crate::worker;

/// `services` are those whose keys may have to be asked for.
pub fn open(app: App, what: Verify, services: Vec<Service>) {
    ui::open_dialog(t!("Verify", "校验"), move || {
        let (what, retry) = (what.clone(), Trigger::new());
        let (redoing, redone) = (Attempt::new(), RwSignal::new(None));
        let redo = move || {
            redoing.run(async move {
                redone.try_set(Some(worker::call(Redo).await?));
                Ok(())
            })
        };
        let verdict = worker::query(move || {
            retry.track();
            Some(what.clone())
        });
        on_cleanup(|| worker::send(Cancel(Work::Verify)));
        let (pending, progress) = (ui::memo(move || verdict.pending.get() || redoing.busy()), move || {
            work::watch(app, Work::Verify)
        });
        view! {
            {live(move || match (pending.get(), redone.get()) {
                (true, _) => untrack(progress),
                (_, Some(verdict)) => untrack(|| report(&verdict, redo)),
                (_, None) => verdict.show(move |verdict| report(verdict, redo)),
            })}
            {redoing.failure()}
            {keys::on_refusal(verdict.error(), services.clone(), retry)}
        }
        .into_any()
    });
}

fn named(counts: Counts) -> [(String, u64); 4] {
    [
        (t!("Same", "一致"), counts.same),
        (t!("Missing", "缺失"), counts.missing),
        (t!("Doubled", "重复"), counts.doubled),
        (t!("Not ours", "非本工具写入"), counts.not_ours),
    ]
}

fn report(verdict: &VerificationView, redo: impl Fn() + 'static) -> AnyView {
    let (attempt, counts) = (Attempt::new(), verdict.counts);
    let finding = match (counts.missing, counts.doubled) {
        (0, 0) if verdict.unmasked > 0 => ui::notice(
            Tone::Bad,
            t!(
                "Some stored messages show a secret. Replacing masks it.",
                "部分已存储的消息含有未遮盖的密钥。替换可将其遮盖。"
            ),
        ),
        (0, 0) if verdict.passed_over.total > 0 => ui::notice(
            Tone::Good,
            t!("Everything that was looked for is there, exactly once.", "已校验的内容都在，且没有重复。"),
        ),
        (0, 0) => {
            ui::notice(Tone::Good, t!("Everything is there, exactly once.", "全部内容都在，且没有重复。"))
        }
        (_, 0) => ui::notice(
            Tone::Bad,
            t!("Some of it is missing. Repairing writes only that.", "有内容缺失。修复只会补写缺失的部分。"),
        ),
        _ => ui::notice(Tone::Bad, t!("Some of it is stored more than once.", "有内容被重复保存。")),
    };
    let repair = (counts.missing > 0).then(|| {
        button(t!("Repair", "修复"))
            .primary()
            .disabled(move || attempt.busy())
            .on(move || attempt.run(follow(worker::call(Repair))))
    });
    let bring_back = (verdict.taken_back > 0).then(|| {
        button(t!("Bring back what was undone", "恢复已撤销的内容"))
            .disabled(move || attempt.busy())
            .on(move || attempt.run(follow(worker::call(BringBack))))
    });
    let passed_over = (verdict.passed_over.total > 0).then(|| {
        let count = format::conversations(verdict.passed_over.total);
        let title = t!("Not looked for: {count}", "未校验：{count}");
        view! { <div><h3>{title.clone()}</h3>{people::held_back(title, &verdict.passed_over)}</div> }
    });
    let redo = verdict.remembered.filter(|count| count.to_redo > 0 && !count.is_unobserved).map(|count| {
        let count = format::conversations(count.to_redo);
        let why = t!(
            "In {count}, some messages were never seen to give a memory. Only those are sent to the model again.",
            "{count}中有消息从未生成过记忆。只有这些消息会被再次发送给模型。"
        );
        view! { <div class="actions spread">{ui::hint(why)} {button(t!("Extract again", "重新提取")).on(redo)}</div> }
    });
    let replaceable = verdict.replaceable;
    let replace =
        (replaceable > 0).then(|| button(t!("Replace…", "替换…")).on(move || confirm_replacing(replaceable)));
    let title = t!("Session by session", "各会话明细");
    let sessions = view! {
        {ui::scroller(title.clone(), ui::rows(verdict.sessions.items.iter().map(session).collect()))}
        {crate::parts::more(verdict.sessions.items.len(), verdict.sessions.total)}
    };
    view! {
        {finding}
        {ui::stats(named(counts).map(|(name, count)| (name, number(count))).to_vec())}
        {verdict.remembered.map(remembered::count)}
        {redo}
        {passed_over}
        {(verdict.sessions.total > 0).then(|| ui::disclosure(title, sessions.into_any()))}
        {attempt.failure()}
        <div class="actions end">
            {button(t!("Save the report", "保存报告"))
                .icon(Icon::DOWNLOAD)
                .on(move || attempt.run(worker::call(SaveVerification)))}
            {bring_back}
            {replace}
            {repair}
        </div>
    }
    .into_any()
}

fn session(session: &SessionCounts) -> AnyView {
    let tones = [Tone::Good, Tone::Bad, Tone::Bad, Tone::Plain];
    let counts = named(session.counts).into_iter().zip(tones).filter(|((_, count), _)| *count > 0);
    view! {
        {(!session.title.is_empty()).then(|| view! { <strong class="clip">{session.title.clone()}</strong> })}
        <small class="clip">{format!("{} · {}", session.user_id, session.session_id)}</small>
        <div class="actions">
            {counts
                .map(|((name, count), tone)| ui::badge(tone, format!("{name} {}", number(count))))
                .collect_view()}
        </div>
    }
    .into_any()
}

fn confirm_replacing(sessions: usize) {
    let sessions = format::conversations(sessions);
    let consequence = t!(
        "In {sessions}, the rows that another session holds too are deleted. A session that repeats itself loses every row, whoever wrote it, and gets a clean copy. A row that shows a secret is written again, masked. The old rows are downloaded first.",
        "将删除 {sessions}中与其他会话重复的记录；自身含有重复的会话会被整个清空（无论由谁写入），再写入一份干净的副本；含有密钥的记录会被遮盖后重写。删除前会先下载旧记录。"
    );
    ui::confirm(
        t!("Replace the sessions with repeats?", "替换含有重复的会话？"),
        consequence,
        t!("Replace", "替换"),
        || {
            Attempt::detached(follow(worker::call(Replace { sessions: None })));
        },
    );
}

async fn follow(task: impl Future<Output = memferry_core::Result<String>>) -> memferry_core::Result<()> {
    let task = task.await?;
    ui::close_dialog();
    Route::Task(task).open();
    Ok(())
}
