//! Reads files and stores into one stream of checked entries.

mod carried;
mod cutter;
mod entry;
mod files;
mod layers;
mod paging;
mod rows;
mod store;
mod written;

use std::collections::BTreeSet;
use std::rc::Rc;

use async_trait::async_trait;

pub(super) use self::carried::CarriedScan;
pub(super) use self::entry::{Entry, Item};
pub(super) use self::rows::atoms;
use super::filter::Matcher;
use super::ids::short_id;
use super::{Filter, Site, is_manifest};
use crate::ports::Input;
use crate::source::Line;
use crate::task::{Monitor, Stage};
use crate::{Result, Text, text};

/// Far above any record that AgentArts would take.
const LONGEST_LINE_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub enum Source {
    /// Files of memories or of saved conversations. A manifest among them is used to check the others.
    Files(Vec<Rc<dyn Input>>),
    Store {
        site: Site,
        with_conversations: bool,
    },
}

#[async_trait(?Send)]
pub(super) trait Sink {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()>;

    /// Whether it has something better to show than how far the reading has come.
    fn reports_progress(&self) -> bool {
        false
    }
}

/// What a pass found, besides its entries.
#[derive(Default)]
pub(super) struct Coverage {
    pub filtered_out: u64,
    /// The users that were read, where the store cannot be asked for all.
    pub users: Option<Vec<String>>,
    pub notes: Vec<Text>,
}

impl Source {
    /// In words for the task list.
    pub fn label(&self) -> String {
        match self {
            Self::Files(inputs) => {
                let names = inputs.iter().map(|input| input.name()).filter(|name| !is_manifest(name));
                names.collect::<Vec<_>>().join(", ")
            }
            Self::Store { site, .. } => site.label(),
        }
    }

    pub(super) fn is_store(&self) -> bool {
        matches!(self, Self::Store { .. })
    }

    /// Gives `sink` all that passes the filter, and every bad line. Only at the end is it known that the files
    /// match their manifest and the limits, so a first pass must not write anything that stays.
    pub(super) async fn read(
        &self,
        filter: &Filter,
        monitor: &Monitor,
        sink: &mut dyn Sink,
    ) -> Result<Coverage> {
        filter.check()?;
        let mut pass = Pass {
            matcher: filter.matcher(),
            takes_messages: self.is_store() || filter.strategy_types.is_empty(),
            monitor,
            sink,
            coverage: Coverage::default(),
            unseen_users: filter.user_ids.iter().map(|id| short_id(id).into_owned()).collect(),
            lines: 0,
            total: None,
        };
        match self {
            Self::Files(inputs) => files::read(inputs, &mut pass).await?,
            Self::Store { site, with_conversations } => {
                store::read(site, &filter.user_ids, *with_conversations, &mut pass).await?;
            }
        }
        if !pass.unseen_users.is_empty() {
            let users = Vec::from_iter(pass.unseen_users).join(", ");
            pass.coverage.notes.push(text!(
                "No record was found for user {users}; check the spelling and the other filters.",
                "没有找到用户 {users} 的任何记录；请检查拼写和其他筛选条件。"
            ));
        }
        Ok(pass.coverage)
    }
}

struct Pass<'a> {
    matcher: Matcher,
    /// Messages have no strategy type, so choosing one leaves them out, unless they were asked for as well.
    takes_messages: bool,
    monitor: &'a Monitor,
    sink: &'a mut dyn Sink,
    coverage: Coverage,
    /// Those that the filter names, and of whom no record has come yet.
    unseen_users: BTreeSet<String>,
    lines: u64,
    /// How many lines a store will give, if it can say.
    total: Option<u64>,
}

impl Pass<'_> {
    fn progress(&self, done: u64, total: Option<u64>) {
        if !self.sink.reports_progress() {
            self.monitor.progress(Stage::Reading, done, total);
        }
    }

    /// For lines that were made from a store, and are numbered as they come.
    async fn feed_made(&mut self, lines: Vec<String>) -> Result<()> {
        let numbered = (self.lines + 1..).zip(lines).map(|(number, text)| Line {
            number,
            text: text.into(),
            too_long: false,
        });
        self.feed(None, &numbered.collect::<Vec<_>>()).await?;
        self.progress(self.lines, self.total);
        Ok(())
    }

    async fn feed(&mut self, file: Option<&str>, lines: &[Line]) -> Result<()> {
        self.monitor.proceed().await?;
        let mut entries = entry::entries(file, lines, &self.matcher);
        entries.retain(|entry| self.takes_messages || !matches!(entry.item, Ok(Item::Message(_))));
        for user in entries.iter().filter_map(Entry::actor_id) {
            self.unseen_users.remove(&*short_id(user));
        }
        self.lines += lines.len() as u64;
        self.coverage.filtered_out += (lines.len() - entries.len()) as u64;
        self.sink.take(&entries).await
    }
}
