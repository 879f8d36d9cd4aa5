//! Lets a repeated import from Opik fetch only what is new.

use memferry_core::Result;
use memferry_core::conversation::Filter;
use memferry_core::preview::{Source, Watermark};
use memferry_core::store::Scope;
use memferry_core::transfer::{People, Transfer};
use sha2::{Digest, Sha256};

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
        let job = hex::encode(&Sha256::digest(serde_json::json!(job).to_string())[..12]);
        let saved = transfer.watermark(scope, &job).await?;
        let known: Vec<Watermark> =
            saved.and_then(|saved| serde_json::from_str(&saved).ok()).unwrap_or_default();
        if options.resume {
            query.since.clone_from(&known);
        }
        Ok(Some(Self { job, known }))
    }

    pub async fn advance(mut self, reached: &[Watermark], scope: &Scope, transfer: &Transfer) -> Result<()> {
        self.known.retain(|old| reached.iter().all(|new| new.project_id != old.project_id));
        self.known.extend_from_slice(reached);
        let saved = serde_json::json!(self.known).to_string();
        transfer.set_watermark(scope, &self.job, &saved).await
    }
}
