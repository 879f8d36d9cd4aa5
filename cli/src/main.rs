//! The `memferry` binary: it parses arguments, supplies the core's ports and prints what the core reports.

mod args;
mod commands;
mod console;
mod environment;
mod ports;
mod serve;
mod setting_names;
mod signals;
mod snapshot;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use memferry_core::{ErrorCode, Result, Setting};

use args::Flags;
use args::config::{self, Config};
use console::Console;

/// Parsing makes and frees millions of small values, which this does a fifth faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BAD_USAGE: u8 = 2;

/// Carries the conversations in Opik traces, chat exports and agents' logs into agent memory, and backs up and migrates memories.
#[derive(Parser)]
#[command(name = "memferry", version, max_term_width = 110, args_override_self = true, after_help = include_str!("help/main.txt"))]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print results as JSON, one value a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the page, with a relay to Opik, Langfuse and Memory Core
    #[command(after_help = include_str!("help/serve.txt"))]
    Serve(commands::serve::Args),

    /// Show the conversations in files, Opik or Langfuse, without writing anything
    #[command(after_help = include_str!("help/preview.txt"))]
    Preview(commands::preview::Args),

    /// Write conversations or memories to Memory Core, once each, and read them back
    #[command(after_help = include_str!("help/import.txt"))]
    Import(commands::import::Args),

    /// Compare Memory Core with the source: same, missing, doubled or not ours
    #[command(after_help = include_str!("help/verify.txt"))]
    Verify(commands::verify::Args),

    /// Remove what a task wrote, and nothing else
    #[command(after_help = include_str!("help/undo.txt"))]
    Undo(commands::undo::Args),

    /// Erase one person from Memory Core, and keep them out of later imports
    #[command(after_help = include_str!("help/forget.txt"))]
    Forget(commands::forget::Args),

    /// Back up Memory Core's memories as AgentArts JSONL, to a file or a bucket
    #[command(after_help = include_str!("help/export.txt"), mut_args = commands::export::export_help)]
    Export(commands::export::Args),

    /// Put a backup back into Memory Core
    #[command(after_help = include_str!("help/restore.txt"), mut_args = commands::restore::short_help)]
    Restore(commands::restore::Args),

    /// Copy memories, and conversations if asked, from one Memory Core into another
    #[command(after_help = include_str!("help/copy.txt"), mut_args = commands::copy::short_help)]
    Copy(commands::copy::Args),

    /// Ask Memory Core what an agent would recall of a user for some words
    Search(commands::search::Args),

    /// Copy a standalone Gateway's data folder exactly, while it runs, to a file or a bucket
    #[command(after_help = include_str!("help/snapshot.txt"))]
    Snapshot(commands::snapshot::Args),

    /// List the tasks in the state file, newest first
    Tasks(commands::tasks::Args),

    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    Setting::set_names(setting_names::name_of);
    let arguments = args::attach_template(std::env::args_os());
    let config = Config::named_in(&grammar(), &arguments).await;
    let mut grammar = config.iter().flatten().fold(grammar(), |grammar, config| config.set_defaults(grammar));
    let matches = grammar.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let console = Console::new(cli.json);
    let work = async {
        let (name, matches) = matches.subcommand().expect("a command is required");
        let flags = Flags::of(grammar.find_subcommand(name).expect("it was just parsed"), matches, config?)?;
        run(cli.command, &flags, &console).await
    };
    let Err(error) = tokio::task::LocalSet::new().run_until(work).await else {
        return ExitCode::SUCCESS;
    };
    console.fail(&error);
    match error.code {
        ErrorCode::Usage => BAD_USAGE.into(),
        _ => ExitCode::FAILURE,
    }
}

fn grammar() -> clap::Command {
    Cli::command().mut_subcommands(config::offer)
}

async fn run(command: Command, flags: &Flags, console: &Console) -> Result<()> {
    match command {
        Command::Serve(args) => commands::serve::run(args, console).await,
        Command::Preview(args) => commands::preview::run(args, flags, console).await,
        Command::Import(args) => commands::import::run(args, flags, console).await,
        Command::Verify(args) => commands::verify::run(args, flags, console).await,
        Command::Undo(args) => commands::undo::run(args, flags, console).await,
        Command::Forget(args) => commands::forget::run(args, flags, console).await,
        Command::Export(args) => commands::export::run(args, flags, console).await,
        Command::Restore(args) => commands::restore::run(args, flags, console).await,
        Command::Copy(args) => commands::copy::run(args, flags, console).await,
        Command::Search(args) => commands::search::run(args, console).await,
        Command::Snapshot(args) => commands::snapshot::run(args, console).await,
        Command::Tasks(args) => commands::tasks::run(args, console).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar(), "memferry", &mut script);
            console.stream(|out| out.write_all(&script))
        }
    }
}
