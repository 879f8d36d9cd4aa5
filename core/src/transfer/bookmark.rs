//! Lets a repeated import from Opik fetch only what is new.

use serde_json::json;

use super::{People, Report, Transfer};
use crate::conversation::Filter;
use crate::sources::{Cursor, Loaded, Source};
use crate::store::Scope;
use crate::{Result, digest};

pub struct Bookmark {
    job: String,
    /// Where the last run ended.
    pub since: Option<Cursor>,
}

impl Bookmark {
    /// There is no bookmark for files, or for part of a project.
    pub async fn resume(
        source: &dyn Source,
        filter: &Filter,
        people: &People,
        scope: &Scope,
        transfer: &Transfer,
    ) -> Result<Option<Self>> {
        let Some(key) = source.cursor_key() else { return Ok(None) };
        if *filter != Filter::default() {
            return Ok(None);
        }
        // With any of these changed, old conversations may have somewhere new to go.
        let options = &transfer.options;
        let mut job: Vec<_> = key.into_iter().map(serde_json::Value::from).collect();
        job.extend([json!(people), json!(options.new_sessions), json!(options.large_session)]);
        let job = format!("{:016x}", digest::of_id(&json!(job).to_string()));
        let saved = transfer.watermark(scope, &job).await?;
        Ok(Some(Self { job, since: saved.filter(|_| options.resume).map(Cursor) }))
    }

    /// Moves on to where this run's reading ended, if all that it read is now in the store.
    pub async fn advance(
        self,
        loaded: &Loaded,
        report: &Report,
        scope: &Scope,
        transfer: &Transfer,
    ) -> Result<()> {
        if !report.is_complete() || !loaded.problems.is_empty() {
            return Ok(());
        }
        let Some(Cursor(next)) = &loaded.cursor else { return Ok(()) };
        transfer.set_watermark(scope, &self.job, next).await
    }
}
