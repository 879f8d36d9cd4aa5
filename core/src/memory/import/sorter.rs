//! Decides what becomes of each entry. Writing, verifying and saving the failures all go by it.

use super::Counts;
use super::holdings::{Holdings, Standing};
use super::owners::{Owner, Owners};
use crate::Result;
use crate::memory::Failures;
use crate::memory::Record;
use crate::memory::message::SavedMessage;
use crate::memory::read::{Entry, Item};
use crate::store::Scope;
use crate::task::Monitor;

/// What the destination is not known to hold.
pub(super) enum Wanted<'e> {
    Kept(&'e Record<'e>),
    Carried(Scope, &'e Record<'e>),
    Message(Scope, &'e SavedMessage<'e>),
}

pub(super) struct Sorter<'a> {
    pub owners: Owners<'a>,
    pub holdings: Option<Holdings<'a>>,
    pub monitor: &'a Monitor,
    pub counts: Counts,
    pub failures: Failures,
}

impl Sorter<'_> {
    pub async fn sort<'e>(&mut self, entry: &'e Entry<'e>) -> Result<Option<Wanted<'e>>> {
        let (item, owner) = match self.owners.of(entry) {
            Ok(owned) => owned,
            Err(reason) => {
                self.failures.add(entry, &reason);
                return Ok(None);
            }
        };
        let (record, scope) = match (item, owner) {
            (Item::Message(message), Owner::Scope(scope)) => {
                return Ok(Some(Wanted::Message(scope, message)));
            }
            (Item::Memory(record), Owner::Scope(scope)) => (record, Some(scope)),
            (Item::Memory(record), Owner::AsGiven) => (record, None),
            _ => {
                self.counts.shared += 1;
                return Ok(None);
            }
        };
        let standing = match &mut self.holdings {
            Some(holdings) => holdings.claim(record, scope.as_ref(), self.monitor).await?,
            None => Standing::Missing,
        };
        match standing {
            Standing::Missing => {
                return Ok(Some(scope.map_or(Wanted::Kept(record), |scope| Wanted::Carried(scope, record))));
            }
            Standing::Written => self.counts.already_there += 1,
            Standing::Existing => self.counts.skipped_existing += 1,
        }
        Ok(None)
    }
}
