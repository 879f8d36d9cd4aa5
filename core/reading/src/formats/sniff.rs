//! Tells a file of traces from a file of memories.

use memferry_base::ports::Input;
use memferry_base::{ErrorCode, Result};
use serde::{Deserialize, Serialize};

use super::format::Claim;
use super::{Reader, Unpacker};

/// Enough to get past a bad start, or through the largest trace.
const MOST_BATCHES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contents {
    /// Traces, spans, projects or transcripts.
    Traces,
    /// AgentArts memories, or the conversations of a backup.
    Memories,
    /// Loading it as traces gives the sentence that says why.
    Unknown,
}

/// Reads only the start of the file.
pub async fn sniff(input: &dyn Input) -> Result<Contents> {
    match look(input).await {
        Err(error) if error.code == ErrorCode::BadInput => Ok(Contents::Unknown),
        other => Ok(other?.0),
    }
}

pub(super) async fn look(input: &dyn Input) -> Result<(Contents, Claim)> {
    let mut reader = Reader::open(input, 0).await?;
    let mut unpacker = Unpacker::default();
    for _ in 0..MOST_BATCHES {
        let Some(batch) = reader.next().await? else { break };
        unpacker.unpack(&batch, &mut |_| {});
        let file = unpacker.findings.file(0);
        if let Claim::By(_) = file.claim {
            return Ok((Contents::Traces, file.claim));
        }
        if file.memories && file.foreign >= file.records {
            return Ok((Contents::Memories, file.claim));
        }
        if file.records + file.projects > 0 {
            return Ok((Contents::Traces, file.claim));
        }
    }
    Ok((Contents::Unknown, Claim::Open))
}
