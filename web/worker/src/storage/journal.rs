//! The checkpoint's journal.

use std::cell::Cell;

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::ports::{Clock, EachEntry, Journal};
use memferry_web_ports::Timers;

use super::database::{Change, Database, Key, Keys, Table, to_bytes};
use super::encoding::damaged;

const APPENDS: &str = "append";

/// One record for each append. Only the tab that holds the [`TabLock`](super::TabLock) may append, and only
/// after reading.
pub struct Log {
    database: Database,
    /// The number of the last record that was read or written.
    last: Cell<Option<u64>>,
}

impl Log {
    pub(super) fn new(database: Database) -> Self {
        Self { database, last: Cell::new(None) }
    }

    /// False if another tab has written since.
    pub async fn is_current(&self) -> Result<bool> {
        Ok(self.last_stored().await? == self.last.get())
    }

    async fn last_stored(&self) -> Result<Option<u64>> {
        self.database.last_number(Table::Journal, APPENDS).await
    }

    fn next_record(&self, entries: &[String]) -> Change<'static> {
        // Starting from the time tells a journal that was cleared and begun again from the one before it.
        let number = self.last.get().map_or(Timers.now() as u64 * 1000, |last| last + 1);
        self.last.set(Some(number));
        Change::put_bytes(Table::Journal, Key(APPENDS, number), entries.join("\n").as_bytes())
    }
}

#[async_trait(?Send)]
impl Journal for Log {
    async fn read(&self, each: &mut EachEntry<'_>) -> Result<()> {
        self.last.set(self.last_stored().await?);
        for value in self.database.values(Table::Journal, Keys::Group(APPENDS)).await? {
            let text = String::from_utf8(to_bytes(&value)).map_err(|_| damaged())?;
            text.lines().try_for_each(&mut *each)?;
        }
        Ok(())
    }

    async fn append(&self, entries: &[String]) -> Result<()> {
        self.database.commit(vec![self.next_record(entries)]).await
    }

    fn can_replace(&self) -> bool {
        true
    }

    /// One transaction does both, and the new number tells other tabs to read again.
    async fn replace(&self, entries: &[String]) -> Result<()> {
        let clear = Change::Delete(Table::Journal, Keys::Group(APPENDS));
        self.database.commit(vec![clear, self.next_record(entries)]).await
    }
}
