//! The summary that is shown before anything is written.

use std::collections::BTreeMap;

use memferry_core::checkpoint::Outcomes;
use memferry_core::conversation::{Excluded, Summary, Tally};
use memferry_core::job::{Contents, Estimate, Plan, Traces};
use memferry_core::sources::records::RecordPreview;
use memferry_core::stores::{Cost, Scope};
use memferry_core::sync::People;
use memferry_core::{Text, text, time};
use serde::Serialize;

use super::inert::one_line;

const NAMES_SHOWN: usize = 10;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn lines(contents: &Contents) -> Vec<Text> {
    match contents {
        Contents::Traces(traces) => trace_lines(&traces.loaded.preview.summary()),
        Contents::Records(records) => record_lines(&records.preview),
    }
}

/// What importing traces would cost a Gateway that holds none of them.
pub fn cost(contents: &Contents) -> Vec<Text> {
    let Contents::Traces(traces) = contents else { return Vec::new() };
    let Estimate { cost, packed, .. } = Estimate::of(traces.conversations());
    let Text { en, zh } = cost.describe();
    let packed = packed.map(|packed| {
        let Text { en, zh } = packed.describe();
        text!("With --pack      {en}", "使用 --pack      {zh}")
    });
    [text!("Model calls      {en}", "模型调用         {zh}")].into_iter().chain(packed).collect()
}

#[derive(Serialize)]
pub struct TraceSummary {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    cost: Cost,
    packed: Option<Cost>,
}

impl TraceSummary {
    pub fn of(traces: &Traces) -> Self {
        let Estimate { cost, packed, .. } = Estimate::of(traces.conversations());
        Self { summary: traces.loaded.preview.summary(), cost, packed }
    }
}

fn trace_lines(summary: &Summary) -> Vec<Text> {
    let Summary { traces, skipped_traces, conversations, messages, repeats_removed, .. } = summary;
    let (read, skipped) = if summary.has_only_sessions() {
        (
            text!("Sessions in      {traces}", "读入会话         {traces}"),
            text!("Sessions skipped {skipped_traces}", "跳过的会话       {skipped_traces}"),
        )
    } else {
        (
            text!("Traces in        {traces}", "读入 Trace       {traces}"),
            text!("Traces skipped   {skipped_traces}", "跳过的 Trace     {skipped_traces}"),
        )
    };
    let mut lines = vec![read];
    if *skipped_traces > 0 {
        lines.push(skipped);
        lines.extend(reasons(&summary.skipped));
    }
    lines.extend([
        text!("Conversations    {conversations}", "对话             {conversations}"),
        text!("Messages out     {messages}", "输出消息         {messages}"),
        text!("Repeats removed  {repeats_removed}", "去除的重复       {repeats_removed}"),
    ]);
    let left_out: u64 = summary.removed.iter().map(|(_, count)| count).sum();
    if left_out > 0 {
        lines.push(text!("Pieces left out  {left_out}", "略去的片段       {left_out}"));
        lines.extend(reasons(&summary.removed));
    }
    lines.extend(excluded(&summary.excluded));
    lines.push(people(summary));
    let Summary { emails, phones, .. } = summary;
    if emails + phones > 0 {
        lines.push(text!(
            "Personal data    e-mail addresses: {emails}, phone numbers: {phones} (--mask)",
            "个人信息         邮箱地址 {emails} 个，电话号码 {phones} 个（--mask）"
        ));
    }
    lines.extend(timeline(summary));
    if let unsure @ 1.. = summary.needs_a_look {
        lines.push(text!(
            "Needs a look     {unsure} (--needs-a-look)",
            "需要查看         {unsure}（--needs-a-look）"
        ));
    }
    lines
}

fn people(summary: &Summary) -> Text {
    let people = &summary.people;
    let count = people.len();
    let mut ids: Vec<_> = people.iter().take(NAMES_SHOWN).map(|person| one_line(&person.id)).collect();
    if count > NAMES_SHOWN {
        ids.push("…".into());
    }
    let ids = if ids.is_empty() { String::new() } else { format!(" ({})", ids.join(", ")) };
    text!("People found     {count}{ids}", "发现的用户       {count}{ids}")
}

fn timeline(summary: &Summary) -> Option<Text> {
    let periods = &summary.timeline;
    let busiest = periods.iter().map(|period| period.conversations).max()?;
    let bar = |count: u64| match count {
        0 => ' ',
        _ => BARS[(count * BARS.len() as u64).div_ceil(busiest) as usize - 1],
    };
    let bars: String = periods.iter().map(|period| bar(period.conversations)).collect();
    let (first, last) = (time::format(periods.first()?.start), time::format(periods.last()?.start));
    Some(text!(
        "Over time        {first:.10} {bars} {last:.10}",
        "时间分布         {first:.10} {bars} {last:.10}"
    ))
}

/// Who goes where, if each person gets ids of their own.
pub fn destinations(plan: &Plan) -> Vec<Text> {
    let (People::EachTheirOwn { .. }, _) = plan.choices else { return Vec::new() };
    let line = |(person, Scope { user_id, agent_id, .. }): &(String, Scope)| {
        let person = if person.is_empty() { "-" } else { person };
        let [person, user, agent] = [person, user_id, agent_id].map(|id| one_line(id));
        text!(
            "Goes to          {person} → user {user}, agent {agent}",
            "写入             {person} → 用户 {user}，Agent {agent}"
        )
    };
    let more = plan.scopes.len().saturating_sub(NAMES_SHOWN);
    let rest =
        (more > 0).then(|| text!("                 … and {more} more", "                 ……另有 {more} 人"));
    plan.scopes.iter().take(NAMES_SHOWN).map(line).chain(rest).collect()
}

/// What became of a task's input, over all its runs.
pub fn outcomes(outcomes: Outcomes) -> Text {
    let Outcomes { written, already_there, left_out, held_back, failed, pending } = outcomes;
    let total = outcomes.total();
    let Text { en, zh } = match pending {
        0 => Text::default(),
        _ => text!(", {pending} still to write", "，待写入 {pending}"),
    };
    text!(
        "Of {total}: {written} written, {already_there} already there, {left_out} left out, {held_back} held back, {failed} failed{en}.",
        "共 {total}：已写入 {written}，原已存在 {already_there}，已跳过 {left_out}，已暂缓 {held_back}，失败 {failed}{zh}。"
    )
}

fn reasons(tally: &Tally) -> impl Iterator<Item = Text> {
    tally.iter().map(|(reason, count)| counted(count, reason.label()))
}

pub fn excluded(excluded: &Excluded) -> Vec<Text> {
    let total: u64 = excluded.iter().map(|(_, count)| count).sum();
    let heading =
        (total > 0).then(|| text!("Excluded         {total} message(s)", "已排除           {total} 条消息"));
    heading.into_iter().chain(excluded.iter().map(|(by, count)| counted(*count, by.label()))).collect()
}

fn counted(count: u64, Text { en, zh }: Text) -> Text {
    text!("{count:>15}  {en}", "{count:>15}  {zh}")
}

fn record_lines(preview: &RecordPreview) -> Vec<Text> {
    let RecordPreview { memories, messages, filtered_out, unowned, .. } = *preview;
    let (types, people, failed) =
        (tally(&preview.strategy_types), tally(&preview.people), preview.failures.count);
    let found = preview.people.len();
    let lines = [
        (true, text!("Memories         {memories}{types}", "记忆             {memories}{types}")),
        (messages > 0, text!("Messages         {messages}", "对话消息         {messages}")),
        (true, text!("People found     {found}{people}", "发现的用户       {found}{people}")),
        (unowned > 0, text!("No actor_id      {unowned}", "没有 actor_id    {unowned}")),
        (filtered_out > 0, text!("Filtered out     {filtered_out}", "已筛除           {filtered_out}")),
        (failed > 0, text!("Bad records      {failed}", "无效记录         {failed}")),
    ];
    lines.into_iter().filter_map(|(is_shown, line)| is_shown.then_some(line)).collect()
}

fn tally(counts: &BTreeMap<String, u64>) -> String {
    let mut shown: Vec<_> =
        counts.iter().take(NAMES_SHOWN).map(|(name, count)| format!("{name:.64}: {count}")).collect();
    shown.extend((counts.len() > NAMES_SHOWN).then(|| "…".to_owned()));
    if shown.is_empty() { String::new() } else { one_line(&format!(" ({})", shown.join(", "))).to_string() }
}
