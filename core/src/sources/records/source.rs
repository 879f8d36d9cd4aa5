//! Reads files and stores into one stream of checked entries.

use std::rc::Rc;

use async_trait::async_trait;
use itertools::Itertools;

use super::files;
use super::pass::{Coverage, Pass};
use super::store::StoreSource;
use crate::backup::{Entry, EntrySink, Filter, is_manifest, short_id};
use crate::monitor::Monitor;
use crate::ports::{Input, Output};
use crate::{Result, text};

#[derive(Clone)]
pub enum RecordSource {
    /// Files of memories or of saved conversations. A manifest among them is used to check the others.
    Files(Vec<Rc<dyn Input>>),
    Store(Box<StoreSource>),
}

impl RecordSource {
    /// In words for the task list.
    pub fn label(&self) -> String {
        match self {
            Self::Files(inputs) => {
                inputs.iter().map(|input| input.name()).filter(|name| !is_manifest(name)).join(", ")
            }
            Self::Store(store) => store.stores.conversations.destination().to_string(),
        }
    }

    /// Gives `sink` all that passes the filter, and every bad line. Only at the end is it known that the files
    /// match their manifest and the limits, so a first pass must not write anything that stays.
    pub(crate) async fn read(
        &self,
        filter: &Filter,
        monitor: &Monitor,
        sink: &mut dyn EntrySink,
    ) -> Result<Coverage> {
        filter.check()?;
        let mut pass = Pass {
            matcher: filter.matcher(),
            takes_messages: matches!(self, Self::Store(_)) || filter.strategy_types.is_empty(),
            monitor,
            sink,
            coverage: Coverage::default(),
            unseen_users: filter.user_ids.iter().map(|id| short_id(id).into_owned()).collect(),
            lines: 0,
            total: None,
        };
        match self {
            Self::Files(inputs) => files::read(inputs, &mut pass).await?,
            Self::Store(store) => store.read(&filter.user_ids, &mut pass).await?,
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

    /// Writes the chosen lines as they were, and returns the path.
    pub(crate) async fn save_lines(
        &self,
        filter: &Filter,
        chosen: &dyn Fn(&Entry<'_>) -> bool,
        output: Box<dyn Output>,
        monitor: &Monitor,
    ) -> Result<String> {
        let mut saver = Saver { chosen, output };
        self.read(filter, monitor, &mut saver).await?;
        saver.output.finish().await
    }
}

struct Saver<'a> {
    chosen: &'a dyn Fn(&Entry<'_>) -> bool,
    output: Box<dyn Output>,
}

#[async_trait(?Send)]
impl EntrySink for Saver<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        let lines = entries.iter().filter(|entry| (self.chosen)(entry)).map(|entry| entry.raw);
        write_lines(&mut *self.output, lines.collect()).await
    }
}

pub(super) async fn write_lines(output: &mut dyn Output, mut lines: Vec<&[u8]>) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    lines.push(b"");
    output.write(lines.join(&b'\n').into()).await
}
