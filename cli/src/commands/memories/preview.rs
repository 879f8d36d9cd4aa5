//! `memferry preview` of memories, and the summary and failures that the other commands show too.

use std::collections::BTreeMap;
use std::path::Path;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::memory::{self, Preview, Record, Source};
use memferry_core::ports::Output;
use memferry_core::task::{Failure, Monitor};
use memferry_core::{Result, Text, error, text, time};

use super::args::filter;
use crate::commands::traces::ReadArgs;
use crate::console::{Console, inert, one_line};
use crate::ports::FileOutput;

const RECORDS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 10;

pub async fn preview(
    read: &ReadArgs,
    source: &Source,
    only_summary: bool,
    console: &Console,
    monitor: &Monitor,
) -> Result<()> {
    let filter = filter(read)?;
    let mut preview = memory::preview(source, &filter, monitor).await?;
    console.clear_progress();
    let sample = std::mem::take(&mut preview.sample);
    preview.notes.iter().for_each(|note| console.warn(note));
    show_failures(preview.failures.count, &preview.failures.first, console);
    match (console.json, only_summary) {
        (true, true) => console.results([&preview])?,
        (true, false) => {
            drop(memory::clean(source, &filter, Box::new(Printer(console.clone())), monitor).await?)
        }
        (false, _) => {
            sample
                .iter()
                .take(if only_summary { 0 } else { RECORDS_SHOWN })
                .for_each(|record| show(record, console));
            summary(&preview).iter().for_each(|line| console.say(line));
            console.aside(console.words(&Preview::memory_core_note()));
        }
    }
    let saved = match failures_file(read, preview.failures.count)? {
        Some(file) => Some(memory::save_failures(source, &filter, file, monitor).await?),
        None => None,
    };
    require_no_failures(preview.failures.count, saved)
}

/// Standard output, as the file that `--out` would write.
struct Printer(Console);

#[async_trait(?Send)]
impl Output for Printer {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        use std::io::IsTerminal;
        match std::io::stdout().is_terminal() {
            true => self.0.stream(|out| out.write_all(inert(&String::from_utf8_lossy(&bytes)).as_bytes())),
            false => self.0.stream(|out| out.write_all(&bytes)),
        }
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        Ok(String::new())
    }
}

fn show(record: &Record<'_>, console: &Console) {
    let created_at = record.created_at.map(time::format);
    let facts = [
        Some(&*record.strategy_type),
        record.actor_id.as_deref(),
        record.assistant_id.as_deref(),
        created_at.as_deref(),
    ];
    console.line(&one_line(&format!("── {}", facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))));
    // Indented, so that no text can pass for a heading.
    record.content.lines().for_each(|line| console.line(&format!("   {line}")));
    console.line("");
}

pub(super) fn summary(preview: &Preview) -> Vec<Text> {
    let Preview { memories, messages, filtered_out, unowned, .. } = *preview;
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

pub(super) fn show_failures(count: u64, first: &[Failure], console: &Console) {
    console.clear_progress();
    for Failure { line, reason: Text { en, zh } } in first {
        console.warn(&text!("line {line}: {en}", "第 {line} 行：{zh}"));
    }
    if let more @ 1.. = count - first.len() as u64 {
        console.warn(&text!("… and {more} more.", "……另有 {more} 条。"));
    }
}

/// Where to save the failures, if there are any and it was asked for.
pub(super) fn failures_file(read: &ReadArgs, count: u64) -> Result<Option<Box<dyn Output>>> {
    let create = |path: &Path| FileOutput::create(path).map(|file| Box::new(file) as Box<dyn Output>);
    read.memories.failures.as_deref().filter(|_| count > 0).map(create).transpose()
}

/// A command that skipped records has not done all that it was asked.
pub(super) fn require_no_failures(count: u64, saved: Option<String>) -> Result<()> {
    match (count, saved) {
        (0, _) => Ok(()),
        (_, Some(path)) => Err(error!(
            BadInput,
            "{count} record(s) were skipped and the rest were used; mend them in {path} and import that file.",
            "已跳过 {count} 条记录，其余均已处理；请在 {path} 中修正后导入该文件。"
        )),
        (_, None) => Err(error!(
            BadInput,
            "{count} record(s) were skipped and the rest were used; add --dry-run --failures FILE to the import to save them, then mend and import that file.",
            "已跳过 {count} 条记录，其余均已处理；在导入命令后加上 --dry-run --failures FILE 可保存它们，修正后再导入该文件。"
        )),
    }
}
