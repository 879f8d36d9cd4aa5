//! `memferry search`

use clap::value_parser;
use memferry_core::job::{self, SearchSpec};
use memferry_core::stores::Recalled;
use memferry_core::{Result, text, time};

use crate::args::{DestinationArgs, PatienceArgs};
use crate::console::{Console, one_line};
use crate::ports::{PortSettings, SystemPorts};

#[derive(clap::Args)]
pub struct Args {
    /// What someone might say to the agent
    #[arg(required = true)]
    words: Vec<String>,

    /// The most memories to show
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u8).range(1..=100))]
    limit: u8,

    #[command(flatten)]
    destination: DestinationArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub async fn run(args: Args, console: &Console) -> Result<()> {
    let spec = SearchSpec {
        store: args.destination.store.destination(),
        scope: args.destination.scope(),
        words: args.words.join(" "),
        limit: args.limit.into(),
    };
    let ports =
        SystemPorts::new(PortSettings { patience: args.network.patience(), ..PortSettings::default() });
    let found = job::search(&ports, &spec).await?;
    if found.is_empty() {
        console.tell(&text!(
            "The agent would recall nothing of this user for these words.",
            "对于这些词语，Agent 不会想起该用户的任何记忆。"
        ));
    }
    for Recalled { kind, content, created_at, .. } in &found {
        let day = created_at.map(time::format).unwrap_or_default();
        let content = content.split_whitespace().collect::<Vec<_>>().join(" ");
        console.line(&one_line(&format!("{day:10.10}  {kind:11}  {content}")));
    }
    console.results(found)
}
