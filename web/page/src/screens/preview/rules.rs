//! The cleaning rules, each of which can be switched off.

use leptos::prelude::*;
use memferry_core::conversation::{Mask, Reason};

use super::exclude;
use super::fields::flags;
use super::left_out::section;
use crate::app::App;
use crate::format::number;
use crate::language::said;
use crate::ui::{self, Tone, live};

pub fn panel(app: App) -> AnyView {
    let draft = &app.draft;
    let rule = |label: String, reason: Reason| {
        let set = move |on: bool| {
            draft.reread(|options| {
                options.keep.retain(|kept| *kept != reason);
                options.keep.extend((!on).then_some(reason));
            });
        };
        ui::switch(label, None, move || !draft.options.read().keeps(reason), set)
    };
    let rules = |wanted: fn(&Reason) -> bool| {
        let reasons = Reason::SWITCHABLE.into_iter().filter(wanted);
        reasons.map(|reason| rule(said(&reason.label()), reason)).collect_view().into_any()
    };
    let stitch = ui::switch(
        t!("Join traces that have no thread id", "拼接没有 thread ID 的 Trace"),
        Some(t!("When one's history continues another's.", "当一条的历史消息接续另一条时。")),
        || !draft.options.read().no_stitch,
        |on| draft.reread(|options| options.no_stitch = !on),
    );
    let secrets = rule(
        t!("Mask keys, passwords, cards and id numbers", "遮盖密钥、密码、银行卡号和证件号"),
        Reason::Secret,
    );
    let general = view! { {secrets} {stitch} };
    view! {
        {section(t!("General", "通用"), general.into_any())}
        {section(t!("Exclude", "排除"), exclude::controls(app))}
        {section(t!("Personal data", "个人信息"), personal_data(app))}
        {section(
            t!("Leave out of conversations", "从对话中略去"),
            rules(|reason| *reason != Reason::Secret && !is_whole_trace(reason)),
        )}
        {section(t!("Skip whole traces", "跳过整条 Trace"), rules(is_whole_trace))}
        {project_id(app)}
        {flags(app)}
    }
    .into_any()
}

fn personal_data(app: App) -> AnyView {
    let draft = &app.draft;
    let switch = |label: String, mask: fn() -> Mask| {
        let set = move |on: bool| {
            draft.reread(|options| {
                options.mask.retain(|chosen| *chosen != mask());
                options.mask.extend(on.then(mask));
            });
        };
        ui::switch(label, None, move || draft.options.read().mask.contains(&mask()), set)
    };
    let found = live(move || {
        let summary = &draft.traces.read().summary;
        let (emails, phones) = (number(summary.emails), number(summary.phones));
        ui::hint(t!(
            "E-mail addresses found: {emails}. Phone numbers found: {phones}.",
            "发现邮箱地址 {emails} 个，电话号码 {phones} 个。"
        ))
    });
    view! {
        {switch(t!("Mask e-mail addresses", "遮盖邮箱地址"), || Mask::Email)}
        {switch(t!("Mask phone numbers", "遮盖电话号码"), || Mask::Phone)}
        {found}
        {own_pattern(app)}
    }
    .into_any()
}

fn own_pattern(app: App) -> AnyView {
    let is_pattern = |mask: &Mask| matches!(mask, Mask::Pattern(_));
    let current = app.draft.options.read().mask.iter().find(|mask| is_pattern(mask)).cloned();
    let (typed, refusal) =
        (RwSignal::new(current.map(String::from).unwrap_or_default()), RwSignal::new(None));
    let apply = move || {
        let pattern = Some(typed.get_untracked()).filter(|pattern| !pattern.trim().is_empty());
        let mask = pattern.map(|pattern| pattern.parse::<Mask>()).transpose();
        refusal.set(mask.as_ref().err().map(|error| error.message.clone()));
        if let Ok(mask) = mask {
            app.draft.reread(|options| {
                options.mask.retain(|chosen| !is_pattern(chosen));
                options.mask.extend(mask);
            });
        }
    };
    let field = ui::field(t!("Regular expression", "正则表达式"), typed).placeholder(r"EMP-\d{6}");
    let content = view! {
        <div class="inline-form">{field.view()} {ui::button(t!("Mask", "遮盖")).submit()}</div>
        {live(move || refusal.get().map_or_else(ui::nothing, |why| ui::notice(Tone::Warning, said(&why))))}
    };
    ui::disclosure(t!("Mask a pattern of your own", "按自定义模式遮盖"), ui::form(apply, content.into_any()))
}

/// Session ids hold the project's id, which some exports lack.
fn project_id(app: App) -> AnyView {
    let typed = RwSignal::new(app.draft.options.read().project_id.clone().unwrap_or_default());
    let apply = move || {
        let id = Some(typed.read().trim().to_owned()).filter(|id| !id.is_empty());
        app.draft.reread(|options| options.project_id = id);
    };
    let field = ui::field(t!("Project id", "项目 ID"), typed);
    let content = view! {
        <div class="inline-form">{field.view()} {ui::button(t!("Apply", "应用")).submit()}</div>
        {ui::hint(t!(
            "With Opik's id for the project, session ids match those of an import straight from Opik.",
            "填入该项目在 Opik 中的 ID 后，会话 ID 将与直接从 Opik 导入时一致。"
        ))}
    };
    ui::disclosure(
        t!("If the file names no project", "如果文件中没有项目信息"),
        ui::form(apply, content.into_any()),
    )
}

/// [`Reason`] lists the pieces of a trace first.
fn is_whole_trace(reason: &Reason) -> bool {
    *reason >= Reason::Experiment
}
