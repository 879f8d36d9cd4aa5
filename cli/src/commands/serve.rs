//! `memferry serve`

use memferry_core::{Result, text};

use crate::console::Console;
use crate::serve::{Page, Server, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 picks a free one. The browser keeps a separate store for each port
    #[arg(long, value_name = "N", default_value_t = 8430)]
    port: u16,

    /// Print the link without opening a browser
    #[arg(long)]
    no_open: bool,
}

pub async fn run(args: Args, console: &Console) -> Result<()> {
    let server = Server::bind(args.port, Page::load()?, Settings::from_environment()?).await?;
    let link = server.link();
    console.line(&link);
    console.results([serde_json::json!({ "url": link })])?;
    console.tell(&text!(
        "memferry is serving the page at this link. Press Ctrl-C to stop.",
        "memferry 已在此链接提供页面。按 Ctrl-C 停止。"
    ));
    if !args.no_open && open::that_detached(&link).is_err() {
        console.warn(&text!(
            "No browser could be opened; paste the link into one.",
            "无法打开浏览器；请手动粘贴链接。"
        ));
    }
    server.run().await
}
