//! What an import reads: in memory when it starts, and from IndexedDB after a reload.

use std::rc::Rc;

use memferry_core::checkpoint::TaskKind;
use memferry_core::conversation::{Excluded, Filter, Options};
use memferry_core::job::{Contents, read_traces};
use memferry_core::monitor::Monitor;
use memferry_core::source::Problems;
use memferry_core::sources::Transcripts;
use memferry_core::{Error, ErrorCode, Result};
use memferry_web_ports::BlobInput;
use web_sys::Blob;

use super::record::TaskRecord;
use crate::files::json_lines;
use crate::ports::{BrowserPorts, not_kept};
use crate::storage::Storage;

#[derive(Clone)]
pub struct Input {
    pub contents: Contents,
    /// The user's files.
    pub blobs: Vec<Blob>,
}

impl Input {
    /// Of traces, only the chosen conversations are kept.
    pub async fn save(&self, storage: &Storage, task: &str) -> Result<()> {
        let files = match &self.contents {
            Contents::Traces(traces) => vec![json_lines(traces.conversations().iter()).await],
            Contents::Records(_) => self.blobs.clone(),
        };
        storage.jobs.save_inputs(task, &files).await
    }

    /// What could not be read of the traces, and so is in no conversation.
    pub fn unreadable(&self) -> Problems {
        match &self.contents {
            Contents::Traces(traces) => traces.loaded.problems.clone(),
            Contents::Records(_) => Problems::default(),
        }
    }

    pub fn excluded(&self) -> Excluded {
        match &self.contents {
            Contents::Traces(traces) => traces.loaded.preview.excluded.clone(),
            Contents::Records(_) => Excluded::new(),
        }
    }

    pub async fn read(record: &TaskRecord, ports: &BrowserPorts, monitor: &Monitor) -> Result<Self> {
        let mut blobs = ports.storage()?.jobs.inputs(&record.task.id).await?;
        if record.task.kind != TaskKind::ImportTraces {
            let ports = BrowserPorts { blobs: blobs.clone(), bucket: record.bucket.clone(), ..ports.clone() };
            return Ok(Self { contents: ports.job(&record.spec, monitor).read(None).await?, blobs });
        }
        let file = BlobInput::new(blobs.pop().ok_or_else(not_kept)?, &record.task.source);
        let source = Rc::new(Transcripts(Rc::new(file)));
        let mut traces = read_traces(source, &Options::default(), &Filter::default(), monitor, None).await?;
        if let Some(problem) = traces.loaded.problems.listed.first() {
            return Err(Error::new(ErrorCode::Storage, problem.message.clone()));
        }
        traces.loaded.problems = record.unreadable.clone();
        traces.loaded.preview.excluded.clone_from(&record.excluded);
        Ok(Self { contents: Contents::Traces(Rc::new(traces)), blobs })
    }
}
