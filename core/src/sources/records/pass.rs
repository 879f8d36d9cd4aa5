//! One reading of a source: its lines are checked, filtered and handed on.

use std::collections::BTreeSet;

use async_trait::async_trait;

use crate::backup::{Entry, EntrySink, Item, Matcher, StoreCoverage, entries, short_id};
use crate::monitor::{Monitor, Stage};
use crate::source::Line;
use crate::stores::LineSink;
use crate::{Result, Text};

/// What a pass found, besides its entries.
#[derive(Default)]
pub(crate) struct Coverage {
    pub filtered_out: u64,
    /// The users that were read, where the store cannot be asked for all.
    pub users: Option<Vec<String>>,
    pub of_store: Option<StoreCoverage>,
    /// The paths of those that the files were checked against.
    pub manifests: Vec<String>,
    /// The source is a store that makes memories of its conversations, or its backup, and has all that it made.
    pub has_all_memories: bool,
    /// Causes for concern.
    pub notes: Vec<Text>,
    /// What is only good to know.
    pub remarks: Vec<Text>,
}

pub(super) struct Pass<'a> {
    pub matcher: Matcher,
    /// Messages have no strategy type, so choosing one leaves them out, unless they were asked for as well.
    pub takes_messages: bool,
    pub monitor: &'a Monitor,
    pub sink: &'a mut dyn EntrySink,
    pub coverage: Coverage,
    /// Those that the filter names, and of whom no record has come yet.
    pub unseen_users: BTreeSet<String>,
    pub lines: u64,
    /// How many lines a store will give, if it can say.
    pub total: Option<u64>,
}

impl Pass<'_> {
    pub fn progress(&self, done: u64, total: Option<u64>) {
        if !self.sink.reports_progress() {
            self.monitor.progress(Stage::Reading, done, total);
        }
    }

    pub async fn feed(&mut self, file: Option<&str>, lines: &[Line]) -> Result<()> {
        self.monitor.proceed().await?;
        let mut entries = entries(file, lines, &self.matcher);
        entries.retain(|entry| self.takes_messages || !matches!(entry.item, Ok(Item::Message(_))));
        for user in entries.iter().filter_map(Entry::actor_id) {
            self.unseen_users.remove(&*short_id(user));
        }
        self.lines += lines.len() as u64;
        self.coverage.filtered_out += (lines.len() - entries.len()) as u64;
        self.sink.take(&entries).await
    }
}

#[async_trait(?Send)]
impl LineSink for Pass<'_> {
    /// A store's lines are numbered as they come.
    async fn take(&mut self, lines: Vec<String>) -> Result<()> {
        let numbered = (self.lines + 1..).zip(lines).map(|(number, text)| Line {
            number,
            text: text.into(),
            too_long: false,
        });
        self.feed(None, &numbered.collect::<Vec<_>>()).await?;
        self.progress(self.lines, self.total);
        Ok(())
    }
}
