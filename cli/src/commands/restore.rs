//! `memferry restore`: the job of `import`, with a help that shows only what a backup needs.

use std::path::PathBuf;

use clap::Arg;
use memferry_core::Result;
use memferry_core::job::Kind;

use super::{import, snapshot};
use crate::args::{Flags, JobArgs, for_records};
use crate::console::Console;

#[derive(clap::Args)]
pub struct Args {
    /// For a snapshot: the empty or new folder that becomes a Gateway's data folder
    #[arg(long, value_name = "FOLDER")]
    to: Option<PathBuf>,

    /// Answer yes to any question
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    job: JobArgs,
}

pub fn short_help(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "paths" => argument.required(true).help(
            "A folder or bucket prefix, for its newest complete backup; a manifest, for that one; or files",
        ),
        "to" | "region" | "endpoint" | "failures" => argument,
        _ => for_records(argument),
    }
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    if let Some(input) = snapshot::named(&args.job, args.to.is_some()).await? {
        flags.check_snapshot()?;
        return snapshot::restore(&*input, args.to.as_deref(), args.job.writing.dry_run, console).await;
    }
    import::run_job(&args.job, None, Some(Kind::Records), flags, console).await
}
