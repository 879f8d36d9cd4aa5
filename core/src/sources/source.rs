//! What every source implements.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::intake::Intake;
use crate::Result;
use crate::source::Place;

/// How far a source has been read. Only that source knows what the text means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor(pub String);

#[async_trait(?Send)]
pub trait Source {
    /// In words for the task list.
    fn label(&self) -> String;

    /// Starts the ids of its sessions, and has no colon.
    fn namespace(&self) -> &str;

    /// What tells its cursors from another source's; `None` if it can only be read whole.
    fn cursor_key(&self) -> Option<Vec<String>>;

    /// Yields traces or ready transcripts into the intake, from the cursor on, and gives the cursor that replaces it.
    async fn read(&self, since: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>>;

    /// The raw record at a place, as JSON text, if it is still there.
    async fn reread(&self, place: Place, trace_id: &str) -> Result<Option<String>>;
}
