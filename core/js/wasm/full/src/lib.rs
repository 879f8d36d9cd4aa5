//! The binding, and the calls that need the network. It is loaded only when one of those is made.

use std::rc::Rc;

use memferry_core::sources::load;
use memferry_core::sources::opik::{self, Opik, Query};
use memferry_core::stores::{Connection, MemoryCore, Scope};
use memferry_core::task::Checkpoint;
use memferry_core::transfer::{self, People, Transfer};
use memferry_js::job::Job;
use memferry_js::json::{self, Thrown};
use memferry_js::ports::Log;
use memferry_web_ports::host;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
struct Writing {
    memory: Connection,
    scope: Scope,
    people: People,
    options: transfer::Options,
}

/// As `Job::read`, from a running Opik.
#[wasm_bindgen]
pub async fn read_opik(job: &Job, opik: &str, options: &str, filter: &str) -> Result<String, Thrown> {
    let (settings, query): (opik::Settings, Query) = json::read(opik)?;
    let (options, filter, monitor) = (json::read(options)?, json::read(filter)?, job.monitor());
    let client = monitor.unless_cancelled(opik::Client::connect(host(), settings)).await?;
    Ok(job.keep(load(&Opik::new(client, query), &options, None, monitor, None).await?, &filter))
}

/// Finds what is wrong with a request to `write`, before a stream is used up on it.
#[wasm_bindgen]
pub fn check(request: &str) -> Result<(), Thrown> {
    let Writing { memory, options, .. } = json::read(request)?;
    Ok(MemoryCore::new(host(), &memory, options.patience).map(drop)?)
}

/// Imports what the job has read, and gives the report.
#[wasm_bindgen]
pub async fn write(job: &Job, source: &str, request: &str, journal: Log) -> Result<String, Thrown> {
    let Writing { memory, scope, people, options } = json::read(request)?;
    let transfer = Transfer {
        store: Rc::new(MemoryCore::new(host(), &memory, options.patience)?),
        checkpoint: Checkpoint::open(Rc::new(journal)).await?,
        clock: host().clock,
        monitor: job.monitor().clone(),
        options,
    };
    let conversations = job.take_conversations();
    let conversations: Vec<_> = conversations.as_slice().iter().collect();
    Ok(json::write(&transfer.import(source, &conversations, &scope, &people).await?))
}
