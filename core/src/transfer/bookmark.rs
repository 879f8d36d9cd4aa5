//! Lets a repeated import from Opik fetch only what is new.

use super::{People, Report, Transfer};
use crate::conversation::Filter;
use crate::preview::{Loaded, Source, Watermark};
use crate::store::Scope;
use crate::{Result, digest};

pub struct Bookmark {
    job: String,
    known: Vec<Watermark>,
}

impl Bookmark {
    /// Tells `source` where the last run ended. There is no bookmark for files, or for part of a project.
    pub async fn resume(
        source: &mut Source,
        filter: &Filter,
        people: &People,
        scope: &Scope,
        transfer: &Transfer,
    ) -> Result<Option<Self>> {
        let Source::Opik(client, query) = source else { return Ok(None) };
        if *filter != Filter::default() {
            return Ok(None);
        }
        // With any of these changed, old conversations may have somewhere new to go.
        let options = &transfer.options;
        let job = (client.base(), client.workspace(), people, options.new_sessions, options.large_session);
        let job = format!("{:016x}", digest::of_id(&serde_json::json!(job).to_string()));
        let saved = transfer.watermark(scope, &job).await?;
        let known: Vec<Watermark> =
            saved.and_then(|saved| serde_json::from_str(&saved).ok()).unwrap_or_default();
        if options.resume {
            query.since.clone_from(&known);
        }
        Ok(Some(Self { job, known }))
    }

    /// Moves on to where this run's reading ended, if all that it read is now in the store.
    pub async fn advance(
        mut self,
        loaded: &Loaded,
        report: &Report,
        scope: &Scope,
        transfer: &Transfer,
    ) -> Result<()> {
        if !report.is_complete() || !loaded.problems.is_empty() {
            return Ok(());
        }
        self.known.retain(|old| loaded.watermarks.iter().all(|new| new.project_id != old.project_id));
        self.known.extend_from_slice(&loaded.watermarks);
        transfer.set_watermark(scope, &self.job, &serde_json::json!(self.known).to_string()).await
    }
}
