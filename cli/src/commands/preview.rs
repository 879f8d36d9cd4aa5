//! `memferry preview`

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::backup::Record;
use memferry_core::conversation::{Conversation, Role, Transcript};
use memferry_core::job::{Contents, Job, Records, Traces};
use memferry_core::monitor::Monitor;
use memferry_core::ports::Output;
use memferry_core::sources::records::{self, RecordPreview};
use memferry_core::stores::memory_core;
use memferry_core::{Result, text, time};

use super::problems::{require_all_read, require_no_failures, save_failures, show_failures, show_warnings};
use crate::args::{Flags, ReadArgs};
use crate::console::summary::{self, TraceSummary};
use crate::console::{Console, inert, one_line};
use crate::ports::{PortSettings, SystemPorts};

const RECORDS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Print only the summary
    #[arg(long)]
    summary: bool,

    #[command(flatten)]
    read: ReadArgs,
}

pub async fn run(Args { summary, read }: Args, flags: &Flags, console: &Console) -> Result<()> {
    let (spec, monitor) = (flags.over_saved_job(read.spec(read.source.spec()?)), console.monitor());
    read.keep_files_apart(None, flags.job_files().collect())?;
    flags.check_source(&spec.source)?;
    let ports = SystemPorts::new(
        read.port_settings(PortSettings { state_file: flags.saved_state_file(), ..PortSettings::default() }),
    );
    let job = Job::new(spec, Rc::new(ports), monitor.clone());
    flags.check_kind(job.kind().await?)?;
    // The process ends next, and freeing every message first would only keep the user waiting.
    let contents = ManuallyDrop::new(job.read(None).await?);
    show_warnings(&contents, console);
    match &*contents {
        Contents::Traces(traces) => {
            show_traces(traces, summary, console)?;
            show_summary(&contents, console);
            require_all_read(&contents)
        }
        Contents::Records(records) => {
            let failures = &records.preview.failures;
            show_failures(failures, console);
            show_records(records, summary, console, &monitor).await?;
            show_summary(&contents, console);
            if !console.json {
                console.tell(&memory_core::import_note());
            }
            require_no_failures(failures.count, save_failures(failures, &read, &job, &contents).await?)
        }
    }
}

fn show_summary(contents: &Contents, console: &Console) {
    if !console.json {
        summary::lines(contents).iter().chain(&summary::cost(contents)).for_each(|line| console.say(line));
    }
}

fn show_traces(traces: &Traces, only_summary: bool, console: &Console) -> Result<()> {
    let conversations = traces.conversations();
    match (console.json, only_summary) {
        (true, true) => console.results([TraceSummary::of(traces)]),
        (true, false) => console.many_results(conversations, Transcript::from),
        (false, true) => Ok(()),
        (false, false) => console
            .stream(|out| conversations.iter().try_for_each(|each| show_conversation(each, console, out))),
    }
}

async fn show_records(
    Records { source, filter, cleaning, preview }: &Records,
    only_summary: bool,
    console: &Console,
    monitor: &Monitor,
) -> Result<()> {
    match (console.json, only_summary) {
        (true, true) => console.results([RecordPreview { sample: Vec::new(), ..preview.clone() }])?,
        (true, false) => {
            drop(records::clean(source, filter, cleaning, Box::new(Printer(console.clone())), monitor).await?)
        }
        (false, true) => {}
        (false, false) => {
            preview.sample.iter().take(RECORDS_SHOWN).for_each(|each| show_record(each, console))
        }
    }
    Ok(())
}

fn show_conversation(conversation: &Conversation, console: &Console, out: &mut dyn Write) -> io::Result<()> {
    let mut heading = |line: &str| writeln!(out, "{}", inert(&one_line(line)));
    heading(&format!("── {}", conversation.session_id))?;
    let (messages, traces) = (conversation.messages.len(), conversation.trace_ids.len());
    let counts = match traces {
        // A session of a log counts as one too.
        1 => text!("messages: {messages}", "消息：{messages}"),
        _ => text!("messages: {messages} · traces: {traces}", "消息：{messages} · Trace：{traces}"),
    };
    let facts = conversation.thread.iter().chain(&conversation.people).map(String::as_str);
    heading(&format!("   {}", facts.chain([console.words(&counts)]).collect::<Vec<_>>().join(" · ")))?;
    for doubt in &conversation.doubts {
        heading(&format!("   ! {}", console.words(&doubt.label())))?;
    }
    for message in &conversation.messages {
        let speaker = match message.role {
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        writeln!(out, "\n{speaker:9}  {}", time::format(message.timestamp))?;
        // Indented, so that no text can pass for a speaker or a heading.
        message.content.lines().try_for_each(|line| writeln!(out, "  {}", inert(line)))?;
    }
    writeln!(out)
}

fn show_record(record: &Record<'_>, console: &Console) {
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

/// Standard output, as the file that `--out` would write.
struct Printer(Console);

#[async_trait(?Send)]
impl Output for Printer {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.0.json_text(&bytes)
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        Ok(String::new())
    }
}
