//! `memferry copy`: the job of `import`, with a help that shows only what a copy between stores needs.

use clap::Arg;
use memferry_core::Result;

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
    let of_source = |argument: Arg| argument.help_heading("Source");
    match argument.get_id().as_str() {
        "source_url" => of_source(argument)
            .required(true)
            .help("The Gateway to read. Its key is MEMORY_CORE_SOURCE_API_KEY"),
        "with_conversations" => of_source(argument),
        id if id.starts_with("source_") => of_source(argument),
        _ => for_records(argument),
    }
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    import::run_job(&args.job, None, None, flags, console).await
}
