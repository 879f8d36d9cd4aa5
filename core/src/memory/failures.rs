//! The records that were skipped.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::preview::write_lines;
use super::read::{Entry, Sink};
use super::{Filter, Source};
use crate::ports::Output;
use crate::task::{Failure, Monitor};
use crate::{Result, Text, text};

const MOST_SHOWN: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failures {
    pub count: u64,
    /// The first hundred.
    pub first: Vec<Failure>,
}

impl Failures {
    pub(super) fn add(&mut self, entry: &Entry<'_>, reason: &Text) {
        self.count += 1;
        if self.first.len() < MOST_SHOWN {
            let Text { en, zh } = reason;
            let reason =
                entry.file.map_or_else(|| reason.clone(), |file| text!("{en} ({file})", "{zh}（{file}）"));
            self.first.push(Failure { line: entry.line, reason });
        }
    }
}

/// Writes every bad line as it was, for the user to mend and import again, and returns the path.
pub async fn save_failures(
    source: &Source,
    filter: &Filter,
    output: Box<dyn Output>,
    monitor: &Monitor,
) -> Result<String> {
    save_lines(source, filter, &|entry| entry.item.is_err(), output, monitor).await
}

pub(super) async fn save_lines(
    source: &Source,
    filter: &Filter,
    chosen: &dyn Fn(&Entry<'_>) -> bool,
    output: Box<dyn Output>,
    monitor: &Monitor,
) -> Result<String> {
    let mut saver = Saver { chosen, output };
    source.read(filter, monitor, &mut saver).await?;
    saver.output.finish().await
}

struct Saver<'a> {
    chosen: &'a dyn Fn(&Entry<'_>) -> bool,
    output: Box<dyn Output>,
}

#[async_trait(?Send)]
impl Sink for Saver<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        let lines = entries.iter().filter(|entry| (self.chosen)(entry)).map(|entry| entry.raw);
        write_lines(&mut *self.output, lines.collect()).await
    }
}
