//! `memferry preview`

use std::io::{self, Write};
use std::mem::ManuallyDrop;

use memferry_core::conversation::{Conversation, Role, Transcript};
use memferry_core::{Result, text, time};

use super::traces::{self, ReadArgs};
use super::{memories, summary};
use crate::args::Flags;
use crate::console::{Console, inert, one_line};
use crate::ports;

#[derive(clap::Args)]
pub struct Args {
    /// Print only the summary
    #[arg(long)]
    summary: bool,

    #[command(flatten)]
    read: ReadArgs,
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    let (host, monitor) = (ports::host(), console.monitor());
    let source = args.read.open(flags, &host, &monitor).await?;
    if let Some(files) = memories::memory_files(&args.read, flags, &source, &host, console).await? {
        return memories::preview(&args.read, &files, args.summary, console, &monitor).await;
    }
    // The process ends next, and freeing every message first would only keep the user waiting.
    let loaded = ManuallyDrop::new(traces::load(&args.read, &source, None, console, &monitor).await?);
    let conversations = &loaded.preview.conversations;
    match (console.json, args.summary) {
        (true, false) => console.many_results(conversations, Transcript::from)?,
        (true, true) => console.results([summary::Outlook::of(&loaded.preview)])?,
        (false, only_summary) => {
            if !only_summary {
                console.stream(|out| conversations.iter().try_for_each(|each| show(each, console, out)))?;
            }
            summary::Outlook::of(&loaded.preview).lines().iter().for_each(|line| console.say(line));
        }
    }
    traces::require_all_read(&loaded.problems)
}

fn show(conversation: &Conversation, console: &Console, out: &mut dyn Write) -> io::Result<()> {
    let mut heading = |line: &str| writeln!(out, "{}", inert(&one_line(line)));
    heading(&format!("── {}", conversation.session_id))?;
    let (messages, traces) = (conversation.messages.len(), conversation.trace_ids.len());
    let counts = text!("messages: {messages} · traces: {traces}", "消息：{messages} · Trace：{traces}");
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
