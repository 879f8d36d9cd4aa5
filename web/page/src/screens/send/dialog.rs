//! The last look before writing: the questions, and then the core's plan for the answers as they stand.

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_core::job::SavedJob;
use memferry_web_protocol::{ImportPlan, PlanImport};

use super::answers::{Answers, Situation, is_question, is_refused};
use super::cost::Spending;
use super::outline::outline;
use super::questions;
use super::request::{Purpose, launch};
use crate::app::App;
use crate::ui::{self, Attempt, button, when};
use crate::worker;

pub fn open(app: App, purpose: Purpose, situation: Situation) {
    let title = match purpose {
        Purpose::Import => t!("Before importing", "导入前确认"),
        Purpose::Verify => t!("Where to look", "在哪里校验"),
        Purpose::Save => t!("Save as a job", "保存为作业"),
    };
    ui::open_dialog(title, move || content(app, purpose, &situation));
}

fn about_saving(situation: &Situation) -> AnyView {
    let what = t!(
        "The file holds the source, the rules, the ticks and the answers below, and no key. Put it beside the files that it reads, and run:",
        "该文件包含数据源、规则、勾选结果和下面的选择，不含任何密钥。请把它和要读取的文件放在一起，然后运行："
    );
    let no_store = situation.import.store.is_local().then(|| {
        ui::hint(t!(
            "The command line cannot write to this browser. Choose a Memory Core as the destination first, or give it one when you run the job.",
            "命令行无法写入本浏览器。请先把导入目标设为 Memory Core，或在运行作业时再指定。"
        ))
    });
    let command = format!("memferry import --config {}", SavedJob::FILE_NAME);
    view! { <div class="stack tight"><p>{what}</p>{ui::copyable(t!("Copy the command", "复制命令"), command)}{no_store}</div> }
        .into_any()
}

fn content(app: App, purpose: Purpose, situation: &Situation) -> AnyView {
    let (attempt, answers, has_traces) = (Attempt::new(), Answers::new(situation), situation.has_traces);
    let unanswered = StoredValue::new(situation.import.clone());
    let import = move || answers.applied_to(unanswered.get_value());
    let plan = worker::query(move || Some(PlanImport(import())));
    let spending = Spending::new(&situation.import);
    let plan_is = move |test: fn(&ImportPlan) -> bool| plan.map(test).unwrap_or(false);

    let asks_which_agent = situation.asks_which_agent();
    let lacks_agent = move || asks_which_agent && answers.keeps_agents.get().is_none();
    let asks_about_profile = move || {
        let is_needed = plan_is(|plan| is_refused(plan, ErrorCode::SharedProfile)) && !lacks_agent();
        !answers.is_one_user() && (is_needed || answers.agent_per_person.get().is_some())
    };
    let offers_merge = move || {
        answers.separate.get() == Some(true)
            && (plan_is(|plan| plan.would_merge) || answers.merge_people.get())
    };
    // While the next plan is awaited, the last may still refuse what has just been answered.
    let is_open =
        move |last: &ImportPlan| answers.are_awaited_by(last) || plan.pending.get() && is_question(last);
    let is_answered = move || !lacks_agent() && plan.map(is_open) == Some(false);
    let result = move || plan.show(move |plan| outline(&unanswered.read_value(), plan, has_traces, purpose));
    let has_cost = purpose != Purpose::Verify && !situation.import.store.is_local();
    let cost = move || spending.view(import, move || plan.map(|plan| plan.estimate).unwrap_or_default());
    let is_possible =
        move || is_answered() && plan_is(|plan| plan.refusal.is_none() && plan.estimate.messages > 0);
    let start = move || {
        attempt.run(async move { launch(app, purpose, untrack(|| spending.applied_to(import()))?).await })
    };
    let other_profiles = Memo::new(move |_| {
        let agents = plan.map(|plan| plan.other_profiles.clone()).filter(|agents| agents.total > 0);
        agents.filter(|_| purpose == Purpose::Import && !lacks_agent())
    });
    let replacement = move || other_profiles.get().map(|agents| questions::replace_profile(&agents, answers));
    let is_ready = move || {
        !plan.pending.get()
            && (other_profiles.read().is_none() || answers.keeps_profile.get().is_some())
            && is_possible()
    };
    let verb = match purpose {
        Purpose::Import => t!("Import", "导入"),
        Purpose::Verify => t!("Verify", "校验"),
        Purpose::Save => t!("Save", "保存"),
    };
    let go = button(verb).primary().disabled(move || attempt.busy() || !is_ready());
    view! {
        {(purpose == Purpose::Save).then(|| about_saving(situation))}
        {situation.asks_whose().then(|| questions::whose(situation, answers, attempt))}
        {when(offers_merge, move || questions::merge(answers))}
        {situation.plan.passes_over_user.then(|| questions::one_user(situation, answers))}
        {asks_which_agent.then(|| questions::which_agent(situation, answers))}
        {when(asks_about_profile, move || questions::profile(answers))}
        {replacement}
        {when(move || is_answered() || plan.map(|_| ()).is_none(), result)}
        {when(move || has_cost && is_possible(), cost)}
        {(purpose == Purpose::Import).then(|| questions::more_settings(situation, answers))}
        {attempt.failure()}
        {ui::dialog_actions(go.on(start))}
    }
    .into_any()
}
