//! The summary that is shown before anything is written.

use memferry_core::conversation::{Preview, Summary, Tally};
use memferry_core::{Text, text, time, transfer};
use serde::Serialize;

use crate::console::one_line;

const PEOPLE_NAMED: usize = 10;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Serialize)]
pub struct Outlook {
    #[serde(flatten)]
    summary: Summary,
    model_calls: u64,
}

impl Outlook {
    pub fn of(preview: &Preview) -> Self {
        let options = transfer::Options::default();
        let batches =
            preview.conversations.iter().flat_map(|each| transfer::outline(each, &options, true)).flatten();
        let model_calls = batches.map(|batch| batch.model_calls as u64).sum();
        Self { summary: preview.summary(), model_calls }
    }

    pub fn lines(&self) -> Vec<Text> {
        let Self { summary, model_calls } = self;
        let Summary { traces, skipped_traces, conversations, messages, repeats_removed, .. } = summary;
        let mut lines = vec![text!("Traces in        {traces}", "读入 Trace       {traces}")];
        if *skipped_traces > 0 {
            lines.push(text!("Traces skipped   {skipped_traces}", "跳过的 Trace     {skipped_traces}"));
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
        lines.push(self.people());
        lines.extend(self.timeline());
        if let unsure @ 1.. = summary.needs_a_look {
            lines.push(text!(
                "Needs a look     {unsure} (--needs-a-look)",
                "需要查看         {unsure}（--needs-a-look）"
            ));
        }
        lines.push(text!("Model calls      about {model_calls}", "模型调用         约 {model_calls} 次"));
        lines
    }

    fn people(&self) -> Text {
        let people = &self.summary.people;
        let count = people.len();
        let mut ids: Vec<_> = people.iter().take(PEOPLE_NAMED).map(|person| one_line(&person.id)).collect();
        if count > PEOPLE_NAMED {
            ids.push("…".into());
        }
        let ids = if ids.is_empty() { String::new() } else { format!(" ({})", ids.join(", ")) };
        text!("People found     {count}{ids}", "发现的用户       {count}{ids}")
    }

    fn timeline(&self) -> Option<Text> {
        let periods = &self.summary.timeline;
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
}

fn reasons(tally: &Tally) -> impl Iterator<Item = Text> {
    tally.iter().map(|(reason, count)| {
        let Text { en, zh } = reason.label();
        text!("{count:>15}  {en}", "{count:>15}  {zh}")
    })
}
