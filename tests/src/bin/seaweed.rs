//! Starts SeaweedFS for the browser tests and the benchmark, and prints its address.
//!
//! `seaweed [ORIGIN]`: the bucket `memories` has the CORS rule for ORIGIN (by default, for any), and the
//! bucket `no-cors` has none. It runs until it is told to stop.

use memferry_tests::seaweed::Seaweed;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let server = Seaweed::start("memories").await;
    server.allow_origin("memories", &std::env::args().nth(1).unwrap_or_default()).await;
    server.create_bucket("no-cors").await;
    println!("{}", server.endpoint);
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(())
}
