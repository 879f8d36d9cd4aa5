//! What an import into Memory Core would cost, and two ways to spend less: packing, and a limit.

use leptos::prelude::*;
use memferry_core::job::Estimate;
use memferry_core::stores::Cost;
use memferry_core::{Result, error};
use memferry_web_protocol::{Cancel, Import, Price, PriceImport, Work};

use crate::format::{self, number};
use crate::ui::{self, field, live};
use crate::worker;

#[derive(Clone, Copy)]
pub struct Spending {
    pack: RwSignal<bool>,
    limit: RwSignal<String>,
}

impl Spending {
    pub fn new(import: &Import) -> Self {
        let limit = import.max_model_calls.map(|calls| calls.to_string()).unwrap_or_default();
        Self { pack: RwSignal::new(import.pack), limit: RwSignal::new(limit) }
    }

    pub fn applied_to(self, import: Import) -> Result<Import> {
        let limit = self.limit.read().trim().to_owned();
        let max_model_calls = match limit.parse() {
            Ok(calls @ 1..) => Some(calls),
            _ if limit.is_empty() => None,
            _ => {
                return Err(error!(
                    Usage,
                    "The limit of model calls must be a whole number above 0; mend it, or leave it empty.",
                    "模型调用次数上限必须是大于 0 的整数；请修改，或留空。"
                ));
            }
        };
        Ok(Import { pack: self.pack.get(), max_model_calls, ..import })
    }

    /// `of_everything` stands in until the store has said what it lacks, so that nobody has to wait for that.
    pub fn view(
        self,
        import: impl Fn() -> Import + 'static,
        of_everything: impl Fn() -> Estimate + Send + Sync + 'static,
    ) -> AnyView {
        let asked = worker::query(move || Some(PriceImport(import())));
        on_cleanup(|| worker::send(Cancel(Work::Price)));
        let exact = ui::memo(move || asked.map(|price| *price).filter(|_| !asked.pending.get()));
        let price = ui::memo(move || {
            let Estimate { cost: plain, packed, .. } = of_everything();
            exact.get().unwrap_or(Price { already_there: 0, plain, packed })
        });
        let estimate = live(move || {
            let Price { already_there, plain, packed } = price.get();
            let count = number(already_there);
            let basis = match exact.get() {
                Some(_) if already_there == 0 => None,
                Some(_) => {
                    Some(t!("Already there, and not counted: {count}.", "已存在且未计入：{count} 条。"))
                }
                None if asked.pending.get() => {
                    Some(t!("Checking what is already there…", "正在核对已有内容…"))
                }
                None => Some(t!(
                    "Memory Core did not say what it already has, so this counts everything.",
                    "未能得知 Memory Core 已有哪些内容，因此按全部内容估算。"
                )),
            };
            figures(packed.filter(|_| self.pack.get()).unwrap_or(plain), basis)
        });
        let offer = live(move || {
            let Price { plain, packed, .. } = price.get();
            let saving = packed.map(|packed| saving(plain, packed));
            (saving.is_some() || self.pack.get_untracked()).then(|| self.pack_choice(saving)).into_any()
        });
        let limit = field(t!("Limit of model calls", "模型调用次数上限"), self.limit)
            .placeholder(t!("None", "不限"))
            .hint(t!(
                "It stops between conversations, and can go on later.",
                "会在两段对话之间停下，之后可以继续。"
            ));
        view! { <div class="stack tight"><h3>{t!("Cost", "成本")}</h3>{estimate}</div> {offer} {limit.view()} }.into_any()
    }

    fn pack_choice(self, saving: Option<String>) -> AnyView {
        let saving = saving.unwrap_or_default();
        let detail = t!(
            "{saving} One person's short conversations then share sessions, under new session ids.",
            "{saving}同一用户的短对话将共用会话，并使用新的会话 ID。"
        );
        ui::checkbox(t!("Pack short conversations", "合并短对话"), Some(detail), self.pack)
    }
}

fn saving(plain: Cost, packed: Cost) -> String {
    let [calls, plain_calls] = [packed, plain].map(|cost| number(cost.model_calls));
    let [time, plain_time] = [packed, plain].map(|cost| format::duration(cost.model_seconds));
    t!(
        "About {calls} calls and {time}, in place of {plain_calls} and {plain_time}.",
        "约需 {calls} 次调用、{time}，不合并则需 {plain_calls} 次、{plain_time}。"
    )
}

fn figures(cost: Cost, basis: Option<String>) -> AnyView {
    let [calls, memories, scenarios, profiles, tokens] = [
        cost.model_calls,
        cost.extraction_calls,
        cost.scenario_calls,
        cost.profile_calls,
        cost.tokens.div_ceil(1000) * 1000,
    ]
    .map(number);
    let (time, speed) = (format::duration(cost.model_seconds), Cost::SECONDS_A_CALL);
    let rows = vec![
        (
            t!("Model calls", "模型调用"),
            t!("About {calls}, which you pay for", "约 {calls} 次，费用由你承担"),
        ),
        (
            t!("What for", "用途"),
            t!(
                "Memories {memories} · scenarios {scenarios} · profiles {profiles}",
                "记忆 {memories} · 场景 {scenarios} · 画像 {profiles}"
            ),
        ),
        (t!("Tokens", "Token 数"), t!("About {tokens}", "约 {tokens}")),
        (t!("Time", "耗时"), t!("About {time}, at {speed} s a call", "约 {time}（按每次调用 {speed} 秒计）")),
    ];
    view! { {ui::facts(rows)} {basis.map(ui::hint)} }.into_any()
}
