//! The stops before one person's words could become another's memory.

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_web_protocol::{ReadPeopleMap, Window};
use web_sys::File;

use super::answers::{Answers, Situation};
use crate::language::said;
use crate::ui::{self, Attempt, field, when};
use crate::worker;

/// How many of a backup's agents are named before the list is cut short.
const AGENTS_NAMED: usize = 5;

pub fn whose(situation: &Situation, answers: Answers, attempt: Attempt) -> AnyView {
    let reason = match &situation.plan.refusal {
        Some(refusal) if refusal.code == ErrorCode::MixedPeople => said(&refusal.message),
        _ => t!("This is how the last import here assigned people.", "已沿用上次导入到这里时的选择。"),
    };
    let separate = (
        t!("Keep each person separate", "按用户分开保存"),
        t!(
            "Everyone gets their own memory, under their own id.",
            "每位用户各有一份记忆，存放在各自的 ID 下。"
        ),
    );
    let together = (t!("Treat them as one person", "视为同一个人"), one_user_warning(situation));
    let question = t!("Whose memory is this?", "这些记忆属于谁？");
    view! {
        {ui::choice(question, Some(reason), answers.separate, [separate, together])}
        {when(move || answers.separate.get() == Some(true), move || id_map(answers, attempt))}
    }
    .into_any()
}

pub fn one_user(situation: &Situation, answers: Answers) -> AnyView {
    ui::checkbox(
        t!("Treat them as one person", "视为同一个人"),
        Some(one_user_warning(situation)),
        answers.one_user,
    )
}

fn one_user_warning(situation: &Situation) -> String {
    let user = situation.import.scope.normalized().user_id;
    t!(
        "All of it is stored under user “{user}”, and an agent may repeat any of it to that user.",
        "全部存放在用户“{user}”名下，智能体可能向该用户提及其中任何内容。"
    )
}

fn id_map(Answers { ids, agents, merge_people, .. }: Answers, attempt: Attempt) -> AnyView {
    let read = move |files: Vec<File>| {
        let reading = worker::call_with(ReadPeopleMap { name: files[0].name() }, &files[..1]);
        attempt.run(async move {
            let table = reading.await?;
            ids.try_set(Some(table.ids));
            agents.try_set(table.agents);
            merge_people.try_set(false);
            Ok(())
        });
    };
    let loaded = move || match ids.read().as_ref().map_or(0, |ids| ids.0.len()) {
        0 => String::new(),
        count => t!("Ids mapped: {count}", "已映射 {count} 个 ID"),
    };
    let forget = move || {
        ui::button(t!("Use no map", "不使用对照表")).quiet().on(move || {
            ids.set(None);
            agents.write().clear();
        })
    };
    let content = view! {
        {ui::hint(t!(
            "A CSV file with two columns: each person's id in the source, and their id in the destination. A third, headed “agent”, names their agent if each gets one.",
            "CSV 文件，共两列：用户在数据源中的 ID，以及在目标存储中的 ID。如果每人一个智能体，可再加一列，表头为“agent”。"
        ))}
        <div class="actions">
            {ui::file_button(t!("Choose a CSV file", "选择 CSV 文件"), false, read)}
            <span role="status">{ui::words(loaded)}</span>
            {when(move || ids.read().is_some(), forget)}
        </div>
    };
    ui::disclosure(
        t!("People have other ids in the destination", "用户在目标存储中使用其他 ID"),
        content.into_any(),
    )
}

pub fn merge(answers: Answers) -> AnyView {
    let consequence = t!(
        "Some of these people would get the same user id, and so one memory. Allow it only if they are one person.",
        "其中有些用户会得到相同的用户 ID，从而共用一份记忆。仅当他们确实是同一个人时才应允许。"
    );
    ui::checkbox(t!("Let people share an id", "允许多人共用一个 ID"), Some(consequence), answers.merge_people)
}

pub fn profile(Answers { agent_per_person, template, .. }: Answers) -> AnyView {
    let reason = t!(
        "Memory Core sums up all the users of an agent in one profile, and gives it to each of them.",
        "Memory Core 会把同一智能体的所有用户汇总成一份画像，并提供给其中每个人。"
    );
    let each = (
        t!("An agent for each person", "每人一个智能体"),
        t!(
            "For customers: nobody learns of another. Your bot must then use each person's agent id.",
            "适合客户：彼此的信息互不可见。之后你的机器人须使用每个人各自的智能体 ID。"
        ),
    );
    let shared = (
        t!("One agent, with a shared profile", "同一个智能体，共用画像"),
        t!(
            "For colleagues: what one said may reach the others.",
            "适合同事：一个人说过的内容可能被其他人得知。"
        ),
    );
    let pattern = move || {
        field(t!("Template for their agent ids", "智能体 ID 模板"), template)
            .placeholder("{agent}-{user}")
            .hint(t!(
                "Optional. {{user}} stands for the person's user id, and {{agent}} for the agent id that was given.",
                "选填。{{user}} 代表该用户的 ID，{{agent}} 代表所填的智能体 ID。"
            ))
            .view()
    };
    let question = t!("May these people share a profile?", "这些用户可以共用一份画像吗？");
    view! {
        {ui::choice(question, Some(reason), agent_per_person, [each, shared])}
        {when(move || agent_per_person.get() == Some(true), pattern)}
    }
    .into_any()
}

pub fn which_agent(situation: &Situation, answers: Answers) -> AnyView {
    // An answer about the profile was for the agent that was chosen then.
    ui::effect(move || {
        answers.keeps_agents.track();
        answers.agent_per_person.set(None);
    });
    let (names, given) = (some_of(&situation.plan.named_agents), situation.import.scope.agent_id.trim());
    let own = (
        t!("The agents that the records name", "记录中原有的智能体"),
        t!("Each stays with its own: {names}.", "各条记录仍归原来的智能体：{names}。"),
    );
    let one = (
        t!("The agent that was given", "所填的智能体"),
        t!("All of them go to “{given}”.", "全部写入“{given}”。"),
    );
    ui::choice(t!("Which agent gets them?", "写入哪个智能体？"), None, answers.keeps_agents, [own, one])
}

fn some_of(agents: &Window<String>) -> String {
    let names = agents.items[..agents.items.len().min(AGENTS_NAMED)].join(", ");
    match agents.total.saturating_sub(AGENTS_NAMED) {
        0 => names,
        rest => t!("{names} and {rest} more", "{names} 及另外 {rest} 个"),
    }
}

pub fn replace_profile(agents: &Window<String>, answers: Answers) -> AnyView {
    let names = some_of(agents);
    let reason = t!(
        "The backup's profile differs from the one in Memory Core, for agent {names}.",
        "备份中的画像与 Memory Core 中现有的不同，涉及智能体 {names}。"
    );
    let keep = (
        t!("Keep the present profile", "保留现有画像"),
        t!("Everything else is restored.", "其余内容照常恢复。"),
    );
    let replace = (
        t!("Replace it with the backup's", "替换为备份中的画像"),
        t!("Undo cannot bring the present one back.", "现有画像无法通过撤销找回。"),
    );
    ui::choice(t!("Which profile?", "使用哪份画像？"), Some(reason), answers.keeps_profile, [keep, replace])
}

pub fn more_settings(situation: &Situation, answers: Answers) -> AnyView {
    let include_undone = ui::checkbox(
        t!("Bring back what was undone", "恢复已撤销的内容"),
        Some(t!(
            "Otherwise, conversations that were undone one by one stay out.",
            "否则，此前单独撤销过的对话不会再被导入。"
        )),
        answers.include_undone,
    );
    let new_sessions = (situation.has_traces && !situation.import.store.is_local()).then(|| {
        let why = t!(
            "Only if this Memory Core has had these conversations under another user or agent. It would not extract the same ids twice.",
            "仅当此 Memory Core 曾在其他用户或智能体下导入过这些对话时才需要：相同的会话 ID 不会被再次提取。"
        );
        ui::checkbox(t!("Use new session ids", "使用新的会话 ID"), Some(why), answers.new_sessions)
    });
    let extract_history = (situation.plan.has_history && !situation.import.store.is_local()).then(|| {
        let why = t!(
            "Also of those that come with their memories. The agent then holds most facts twice.",
            "即使对话已附带其记忆，也再次提取。这样智能体会把大部分事实记两遍。"
        );
        ui::checkbox(
            t!("Make memories of the conversations", "从对话中提取记忆"),
            Some(why),
            answers.extract_history,
        )
    });
    ui::disclosure(
        t!("More settings", "更多设置"),
        view! { {include_undone} {new_sessions} {extract_history} }.into_any(),
    )
}
