//! `memferry restore`: the job of `import`, with a help that shows only what a backup needs.

use clap::Arg;
use memferry_core::Result;
use memferry_core::job::Kind;

use super::import;
use crate::args::{Flags, JobArgs, for_records};
use crate::console::Console;

#[derive(clap::Args)]
pub struct Args {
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
        "region" | "endpoint" | "failures" => argument,
        _ => for_records(argument),
    }
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    import::run_job(&args.job, None, Some(Kind::Records), flags, console).await
}
