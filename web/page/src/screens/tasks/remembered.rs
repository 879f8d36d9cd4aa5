//! What Memory Core made of a task: how many memories, and which came from each conversation.

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_core::checkpoint::Remembered;
use memferry_core::conversation::Role;
use memferry_core::sync::SessionMemories;
use memferry_web_protocol::{ListRemembered, Span, TaskView};

use super::{Phase, keys};
use crate::format::{self, number};
use crate::language::said;
use crate::ui::{self, Tone, live};
use crate::worker;

/// Each session takes requests of its own.
const PAGE: usize = 5;

pub fn count(count: Remembered) -> AnyView {
    if count.conversations == 0 {
        return ui::nothing();
    }
    if count.is_unobserved {
        return ui::notice(Tone::Warning, said(&count.describe()));
    }
    let (memories, some) = (format::memories(count.memories), number(count.with_memories));
    let all = format::conversations(count.conversations);
    let mut sentences =
        vec![t!("{memories} from {some} of {all}.", "{all}中有 {some} 段生成了记忆，共 {memories}。")];
    let [pending, missed, not_sent] = [count.pending, count.missed, count.not_sent].map(number);
    let further = [
        (count.pending, t!(" Still pending: {pending}.", "{pending} 段仍在等待提取。")),
        (count.missed, t!(" Missed by the model: {missed}.", "{missed} 段未能提取。")),
        (
            count.not_sent,
            t!(
                " Not sent for extraction from here, and not counted: {not_sent}.",
                "另有 {not_sent} 段不是从这里送去提取的，未计入。"
            ),
        ),
    ];
    sentences.extend(further.into_iter().filter(|(count, _)| *count > 0).map(|(_, sentence)| sentence));
    let tone = match count {
        Remembered { missed: 1.., .. } => Tone::Warning,
        Remembered { memories: 1.., pending: 0, .. } => Tone::Good,
        _ => Tone::Plain,
    };
    ui::notice(tone, sentences.concat())
}

/// It is read again when the count changes, and after an undo.
pub fn card(task: Memo<Option<TaskView>>) -> AnyView {
    let shown = ui::memo(move || {
        let task = task.read();
        let view = task.as_ref().filter(|view| Phase::of(view).has_ended() && !view.task.undone)?;
        let count = view.remembered.filter(|count| count.conversations > 0 && !count.is_unobserved)?;
        (view.outcomes.written > 0).then(|| (count, view.last_undo.clone()))
    });
    live(move || shown.get().and_then(|_| untrack(|| task.read().as_ref().map(sessions))).into_any())
}

fn sessions(view: &TaskView) -> AnyView {
    let (id, services) = (view.task.id.clone(), view.services.clone());
    let (offset, retry, asks_for_key) = (RwSignal::new(0), Trigger::new(), RwSignal::new(false));
    let found = worker::query(move || {
        retry.track();
        Some(ListRemembered { task: id.clone(), span: Span { offset: offset.get(), limit: PAGE } })
    });
    let (total, error) = (ui::derived(move || found.map(|found| found.total).unwrap_or(0)), found.error());
    let list = live(move || match error.get() {
        // The task itself has not failed, so neither of these is an alert.
        Some(error) if error.code != ErrorCode::Auth => ui::notice(Tone::Warning, said(&error.message)),
        Some(_) if asks_for_key.get() => untrack(|| keys::form(&services, move || retry.notify())),
        Some(_) => {
            let ask = ui::button(t!("Enter the key to see them", "输入密钥以查看"))
                .on(move || asks_for_key.set(true));
            view! { <div class="actions">{ask}</div> }.into_any()
        }
        None => found
            .map(|found| ui::rows(found.sessions.iter().map(session).collect()))
            .unwrap_or_else(ui::loading),
    });
    let title = t!("What was remembered", "生成的记忆");
    view! {
        <section class="card stack tight" aria-label=title.clone() aria-busy=ui::spelled(found.pending.into())>
            <h2>{title.clone()}</h2>
            {list}
            {ui::pager(offset, PAGE, total)}
        </section>
    }
    .into_any()
}

fn session(session: &SessionMemories) -> AnyView {
    let message = |(role, text): &(Role, String)| {
        let speaker = if *role == Role::User { t!("User", "用户") } else { t!("Assistant", "助手") };
        view! { <p><small>{speaker}</small> " " {text.clone()}</p> }
    };
    let memories =
        session.memories.iter().map(|memory| view! { <p class="made">{memory.content.clone()}</p> });
    let state = match session {
        SessionMemories { is_missed: true, .. } => {
            Some((Tone::Warning, t!("Missed by the model", "未能提取")))
        }
        SessionMemories { is_pending: true, .. } => Some((Tone::Active, t!("Pending", "等待提取"))),
        _ => session.memories.is_empty().then(|| (Tone::Plain, t!("No memory", "没有记忆"))),
    };
    let made = view! { {memories.collect_view()} {state.map(|(tone, words)| view! { <div>{ui::badge(tone, words)}</div> })} };
    view! {
        <small class="clip">{format!("{} · {}", session.scope.user_id, session.session_id)}</small>
        <div class="beside">
            {ui::scroller(t!("What was said", "对话内容"), session.messages.iter().map(message).collect_view().into_any())}
            {ui::scroller(t!("Its memories", "它生成的记忆"), made.into_any())}
        </div>
    }
    .into_any()
}
