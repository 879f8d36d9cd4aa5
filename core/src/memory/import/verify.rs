//! Sets the source against what the destination holds, and writes nothing.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::parcels::{Packed, Parcels, slices};
use super::sorter::{Sorter, Wanted};
use super::{Import, Preview};
use crate::memory::Failures;
use crate::memory::read::{Entry, Sink};
use crate::task::Stage;
use crate::transfer::{Counts, SessionCheck, Transfer};
use crate::{Result, text};

const MOST_SESSIONS_SHOWN: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verified {
    /// Of memories and saved messages together.
    pub counts: Counts,
    /// The memories that are missing, by their line.
    pub missing: Failures,
    /// The first saved conversations in which something is missing or doubled.
    pub sessions: Vec<SessionCheck>,
    /// Records that an import would skip, which are not looked for.
    pub failed: u64,
}

impl Import {
    /// Looks at what the last such import wrote or, if the checkpoint knows of none, at what any wrote.
    pub async fn verify(&self, preview: &Preview) -> Result<Verified> {
        let last = self.last_task(preview).unwrap_or_else(|| self.task(preview));
        let is_known = self.checkpoint.task(&last.id).is_ok();
        let mark = (is_known || self.options.skip_existing).then(|| self.mark(&last));
        let mut checker = Checker {
            sorter: self.sorter(preview, Some(self.holdings(mark)))?,
            parcels: Parcels::new("", last.created_at, 0),
            transfer: Transfer { monitor: self.monitor.reporting_to(drop), ..self.transfer() },
            verified: Verified::default(),
            read: 0,
            total: preview.records(),
        };
        self.source.read(&self.options.filter, &self.monitor, &mut checker).await?;
        let rest = checker.parcels.rest();
        checker.check(&rest).await?;

        let Checker { sorter, mut verified, .. } = checker;
        let (doubled, not_ours) = sorter.holdings.map(|held| held.doubled_and_surplus()).unwrap_or_default();
        let same = sorter.counts.already_there + sorter.counts.skipped_existing;
        verified.counts.add(Counts { same, missing: verified.missing.count, doubled, not_ours });
        Ok(Verified { failed: sorter.failures.count, ..verified })
    }
}

struct Checker<'a> {
    sorter: Sorter<'a>,
    parcels: Parcels,
    transfer: Transfer,
    verified: Verified,
    read: u64,
    total: u64,
}

impl Checker<'_> {
    async fn check(&mut self, packed: &[Packed]) -> Result<()> {
        for slice in slices(packed) {
            let found = self.transfer.verify(&slice.iter().map(Packed::parcel).collect::<Vec<_>>()).await?;
            self.verified.counts.add(found.counts);
            let room = MOST_SESSIONS_SHOWN - self.verified.sessions.len();
            self.verified
                .sessions
                .extend(found.sessions.into_iter().filter(|one| !one.counts.is_exact()).take(room));
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Sink for Checker<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        let absent = text!("The store does not hold this memory.", "存储中没有这条记忆。");
        for entry in entries {
            match self.sorter.sort(entry).await? {
                Some(Wanted::Message(scope, message)) => self.parcels.push_message(scope, message),
                Some(_) => self.verified.missing.add(entry, &absent),
                None => {}
            }
        }
        let overflow = self.parcels.overflow();
        self.check(&overflow).await?;
        self.read += entries.len() as u64;
        self.sorter.monitor.progress(Stage::Verifying, self.read.min(self.total), Some(self.total));
        Ok(())
    }

    fn reports_progress(&self) -> bool {
        true
    }
}
