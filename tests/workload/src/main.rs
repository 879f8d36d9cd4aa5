//! Writes the benchmark's seeded traces and memories as JSONL, and prints what a correct reading finds in them.

mod memories;
mod payload;
mod prose;
mod traces;

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};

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

Kept out of tuning, like every seed from 1000 on:
  anthropic    content blocks, thinking and tool results
  langgraph    graph state, with text escaped to ASCII as Python writes it";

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
    let shape = if shape == "memories" { None } else { Some(Shape::named(shape).ok_or(USAGE)?) };

    let mut out = BufWriter::with_capacity(1 << 20, File::create(file)?);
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
