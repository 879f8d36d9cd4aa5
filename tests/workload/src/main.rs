//! Writes the benchmark's seeded traces, logs and memories, and prints what a correct reading finds in them.

mod agent_logs;
mod chatgpt;
mod memories;
mod payload;
mod prose;
mod traces;

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};

use crate::agent_logs::Agent;
use crate::prose::{Language, Prose};
use crate::traces::Shape;

const USAGE: &str = "\
Usage: workload SHAPE COUNT FILE [mixed|en|zh] [SEED]

  history      OpenAI chat that resends its history, about 10 KB a trace
  single       one question and one answer
  tools        an agent that calls tools and resends their results
  threadless   resent history with no thread id
  one-thread   a single thread of 2 x COUNT messages, in a sliding window
  memories     AgentArts records, about 1 KB each
  claude-code  COUNT turns of about 30 KB, as a folder of sessions
  chatgpt      COUNT turns of about 9 KB, as an export on one line

Kept out of tuning, like every seed from 1000 on:
  anthropic    content blocks, thinking and tool results
  langgraph    graph state, with text escaped to ASCII as Python writes it
  codex        another coding agent's folder of sessions";

/// What is in logs or an export.
#[derive(Default)]
struct Truth {
    /// Lines, or items of the list.
    records: usize,
    conversations: usize,
    messages: usize,
    bytes: u64,
}

fn main() {
    if let Err(error) = run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        eprintln!("{error}");
        std::process::exit(2);
    }
}

fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [shape, count, file, rest @ ..] = arguments else { return Err(USAGE.into()) };
    let count: usize = count.parse()?;
    let language = Language::named(rest.first().map_or("mixed", String::as_str)).ok_or(USAGE)?;
    let mut prose = Prose::new(language, rest.get(1).map_or(Ok(1), |seed| seed.parse())?);
    let create = || File::create(file).map(|file| BufWriter::with_capacity(1 << 20, file));
    let shape = match shape.as_str() {
        "claude-code" => {
            return report(agent_logs::write(Agent::ClaudeCode, count, &mut prose, file.as_ref())?);
        }
        "codex" => return report(agent_logs::write(Agent::Codex, count, &mut prose, file.as_ref())?),
        "chatgpt" => {
            let mut out = create()?;
            let truth = chatgpt::write(count, &mut prose, &mut out)?;
            return report(Truth { bytes: out.into_inner()?.metadata()?.len(), ..truth });
        }
        "memories" => None,
        traces => Some(Shape::named(traces).ok_or(USAGE)?),
    };

    let mut out = create()?;
    let truth = match shape {
        Some(shape) => {
            let conversations = traces::write(shape, count, &mut prose, &mut out)?;
            format!(r#""traces":{count},"conversations":{conversations},"messages":{}"#, 2 * count)
        }
        None => format!(r#""memories":{count},"semantic":{}"#, memories::write(count, &mut prose, &mut out)?),
    };
    out.flush()?;
    println!(r#"{{{truth},"bytes":{}}}"#, out.get_ref().metadata()?.len());
    Ok(())
}

fn report(Truth { records, conversations, messages, bytes }: Truth) -> Result<(), Box<dyn Error>> {
    let mut out = std::io::stdout();
    Ok(writeln!(
        out,
        r#"{{"records":{records},"conversations":{conversations},"messages":{messages},"bytes":{bytes}}}"#
    )?)
}
