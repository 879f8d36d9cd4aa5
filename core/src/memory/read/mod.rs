//! Reads files and stores into one stream of checked entries.

mod carried;
mod cutter;
mod files;
mod layers;
mod paging;
mod rows;
mod store;
mod written;

use std::rc::Rc;

use async_trait::async_trait;

pub(super) use self::carried::CarriedScan;
pub(super) use self::rows::atoms;
use super::filter::Matcher;
use super::message::SavedMessage;
use super::{Filter, Record, Site, is_manifest};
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

pub(super) enum Item<'a> {
    Memory(Record<'a>),
    Message(SavedMessage<'a>),
}

pub(super) struct Entry<'a> {
    /// The file's name, where there are several.
    pub file: Option<&'a str>,
    pub line: u64,
    pub raw: &'a [u8],
    pub item: Result<Item<'a>, Text>,
}

impl Entry<'_> {
    /// The line as it should be written.
    pub fn clean_line(&self) -> &[u8] {
        match &self.item {
            Ok(Item::Memory(record)) => record.json.as_bytes(),
            _ => self.raw,
        }
    }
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
            monitor,
            sink,
            coverage: Coverage::default(),
            lines: 0,
            total: None,
        };
        match self {
            Self::Files(inputs) => files::read(inputs, &mut pass).await?,
            Self::Store { site, with_conversations } => {
                store::read(site, &filter.user_ids, *with_conversations, &mut pass).await?;
            }
        }
        Ok(pass.coverage)
    }
}

struct Pass<'a> {
    matcher: Matcher,
    monitor: &'a Monitor,
    sink: &'a mut dyn Sink,
    coverage: Coverage,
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
        let entries = lines.iter().filter_map(|line| {
            let item = parse(line).and_then(|item| Ok(self.takes(&item)?.then_some(item)));
            Some(Entry { file, line: line.number, raw: &line.text, item: item.transpose()? })
        });
        let entries: Vec<_> = entries.collect();
        self.lines += lines.len() as u64;
        self.coverage.filtered_out += (lines.len() - entries.len()) as u64;
        self.sink.take(&entries).await
    }

    /// A record whose date cannot be read fails when the filter needs it, rather than vanish.
    fn takes(&self, item: &Item<'_>) -> Result<bool, Text> {
        match item {
            Item::Memory(record) => match &record.date_problem {
                Some(problem) if self.matcher.has_dates() => Err(Text::clone(problem)),
                _ => Ok(self.matcher.takes(record)),
            },
            Item::Message(message) => Ok(self.matcher.takes_message(message)),
        }
    }
}

fn parse(line: &Line) -> Result<Item<'_>, Text> {
    if line.too_long {
        let megabytes = LONGEST_LINE_BYTES >> 20;
        return Err(text!(
            "The line is longer than {megabytes} MB; write one record a line.",
            "该行超过 {megabytes} MB；请每行写一条记录。"
        ));
    }
    let json = simdutf8::basic::from_utf8(&line.text).map_err(|_| {
        text!("The line is not UTF-8; save the file as UTF-8.", "该行不是 UTF-8 编码；请把文件另存为 UTF-8。")
    })?;
    Record::parse(json)
        .map(Item::Memory)
        .or_else(|reason| SavedMessage::parse(json).unwrap_or(Err(reason)).map(Item::Message))
}
