//! Starts the doubles on free ports for a test in another language: `doubles [FILE or FOLDER of traces]...`.
//!
//! Prints their addresses as one line of JSON, and exits when its standard input closes.

use std::io;

use memferry_tests::gateway::Gateway;
use memferry_tests::langfuse::Langfuse;
use memferry_tests::opik::Opik;
use serde_json::json;

fn main() -> io::Result<()> {
    let opik = Opik::default();
    std::env::args_os().skip(1).for_each(|path| opik.add_path(path.as_ref()));
    let opik = opik.serve();
    let gateway = Gateway::default().serve();
    let langfuse = Langfuse::default().serve();
    println!("{}", json!({ "opik": opik.url, "langfuse": langfuse.url, "gateway": gateway.url }));
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
