//! Looks through a source without writing to any store.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::source::{RecordSource, write_lines};
use crate::backup::{
    Entry, EntrySink, Failures, Filter, Item, LineHash, Origin, Record, STRATEGY_TYPES, SavedMessage,
    SavedProfile, short_id, within_limits,
};
use crate::conversation::Options;
use crate::extract::{self, Dialect};
use crate::json::Json;
use crate::monitor::Monitor;
use crate::ports::Output;
use crate::{Result, Text, text};

const SAMPLE_RECORDS: usize = 200;
/// Keeps a file in which every record has a name of its own from filling the memory.
const MOST_NAMES: usize = 10_000;
const MOST_AGENTS_EACH: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordPreview {
    pub memories: u64,
    /// Of saved conversations.
    pub messages: u64,
    pub filtered_out: u64,
    pub failures: Failures,
    /// How many memories there are of each type.
    pub strategy_types: BTreeMap<String, u64>,
    /// How many memories and messages each `actor_id` has, for the first 10,000 found.
    pub people: BTreeMap<String, u64>,
    /// Those of them with a record that has no `assistant_id`.
    #[serde(skip)]
    pub with_no_agent: BTreeSet<String>,
    /// The `assistant_id`s in each one's records. Records with no `actor_id` are under the empty name.
    #[serde(skip)]
    pub agents: BTreeMap<String, BTreeSet<String>>,
    /// How many have no `actor_id`, and are not shared summaries.
    pub unowned: u64,
    /// The first memories.
    pub sample: Vec<Record<'static>>,
    /// By agent.
    #[serde(skip)]
    pub profiles: BTreeMap<String, SavedProfile>,
    #[serde(skip)]
    pub distilled: Distilled,
    /// The paths of those that the files were checked against.
    pub manifests: Vec<String>,
    /// Causes for concern.
    pub notes: Vec<Text>,
    /// What is only good to know, such as which backup this is.
    pub remarks: Vec<Text>,
    /// Tells the same files again, whatever their names and line endings.
    pub digest: String,
}

/// Whose conversations come with the memories that were made of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Distilled {
    everyone: bool,
    people: BTreeSet<String>,
}

impl Distilled {
    pub(crate) fn includes(&self, person: Option<&str>) -> bool {
        self.everyone || person.is_some_and(|person| self.people.contains(&*short_id(person)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.everyone && self.people.is_empty()
    }
}

impl RecordPreview {
    /// All that passed the filter, good or bad.
    pub fn records(&self) -> u64 {
        self.memories + self.messages + self.failures.count
    }
}

/// Reads all of `source`, and checks it against its manifest and the limits. An import starts from this.
pub async fn preview(source: &RecordSource, filter: &Filter, monitor: &Monitor) -> Result<RecordPreview> {
    let mut counter = Counter { hash: Some(LineHash::default()), ..Counter::default() };
    counter.run(source, filter, monitor).await
}

/// Writes the good records to `output`, mended where that was needed, and returns its path too. It takes one
/// pass, since an output that is not finished leaves nothing behind.
pub async fn clean(
    source: &RecordSource,
    filter: &Filter,
    cleaning: &Options,
    mut output: Box<dyn Output>,
    monitor: &Monitor,
) -> Result<(RecordPreview, String)> {
    let preview = Counter { output: Some((&mut *output, cleaning)), ..Counter::default() }
        .run(source, filter, monitor)
        .await?;
    Ok((preview, output.finish().await?))
}

#[derive(Default)]
struct Counter<'a> {
    preview: RecordPreview,
    strategy_types: HashMap<String, u64>,
    people: HashMap<String, u64>,
    /// How many dates could not be read, and the first one's line and reason.
    bad_dates: Option<(u64, u64, Text)>,
    hash: Option<LineHash>,
    output: Option<(&'a mut dyn Output, &'a Options)>,
}

impl Counter<'_> {
    async fn run(
        &mut self,
        source: &RecordSource,
        filter: &Filter,
        monitor: &Monitor,
    ) -> Result<RecordPreview> {
        let coverage = source.read(filter, monitor, self).await?;
        let mut preview = RecordPreview {
            filtered_out: coverage.filtered_out,
            strategy_types: self.strategy_types.drain().collect(),
            people: self.people.drain().collect(),
            manifests: coverage.manifests,
            notes: coverage.notes,
            remarks: coverage.remarks,
            digest: self.hash.take().map(LineHash::hex).unwrap_or_default(),
            ..std::mem::take(&mut self.preview)
        };
        preview.distilled.everyone = coverage.has_all_memories && filter.strategy_types.is_empty();
        let unknown =
            preview.strategy_types.keys().map(String::as_str).filter(|name| !STRATEGY_TYPES.contains(name));
        let names =
            unknown.take(5).map(|name| &name[..name.floor_char_boundary(64)]).collect::<Vec<_>>().join(", ");
        if !names.is_empty() {
            preview.notes.push(text!(
                "AgentArts is not known to have the strategy type {names}; it is kept as it is.",
                "AgentArts 的已知策略类型中没有 {names}；已按原样保留。"
            ));
        }
        if let Some((count, line, Text { en, zh })) = &self.bad_dates {
            preview.notes.push(text!(
                "created_at cannot be read in {count} of the records and is kept as it is, first on line {line}: {en}",
                "有 {count} 条记录的 created_at 无法识别，已按原样保留，首次出现在第 {line} 行：{zh}"
            ));
        }
        Ok(preview)
    }

    fn note_shared(&mut self, record: &Record<'_>, line: u64) {
        if let [_, Some(agent)] = Origin::user_and_agent(record)
            && Origin::is_profile(record)
            && self.preview.profiles.len() < MOST_NAMES
        {
            self.preview.profiles.entry(agent.into_owned()).or_default().add(record, line);
        }
    }

    fn count(&mut self, line: u64, item: &Item<'_>) {
        let [actor_id, agent] = match item {
            Item::Memory(record) => {
                self.preview.memories += 1;
                tally(&mut self.strategy_types, &record.strategy_type);
                if self.preview.sample.len() < SAMPLE_RECORDS {
                    self.preview.sample.push(record.clone().into_owned());
                }
                if let Some(problem) = &record.date_problem {
                    self.bad_dates.get_or_insert_with(|| (0, line, Text::clone(problem))).0 += 1;
                }
                if record.actor_id.is_none() && Origin::is_shared(record) {
                    return self.note_shared(record, line);
                }
                let distilled = &mut self.preview.distilled.people;
                if let Some(person) = record.actor_id.as_deref().filter(|_| distilled.len() < MOST_NAMES)
                    && !distilled.contains(person)
                    && Origin::is_our_export(record)
                {
                    distilled.insert(person.to_owned());
                }
                Origin::user_and_agent(record)
            }
            Item::Message(message) => {
                self.preview.messages += 1;
                [&message.actor_id, &message.assistant_id].map(|id| id.as_deref().map(Cow::Borrowed))
            }
        };
        if let Some(agent) = &agent {
            note_agent(&mut self.preview.agents, actor_id.as_deref().unwrap_or_default(), agent);
        }
        match &actor_id {
            Some(person) => {
                tally(&mut self.people, person);
                let lacking = &mut self.preview.with_no_agent;
                if agent.is_none() && lacking.len() < MOST_NAMES && !lacking.contains(&**person) {
                    lacking.insert(person.to_string());
                }
            }
            None => self.preview.unowned += 1,
        }
    }
}

fn note_agent(agents: &mut BTreeMap<String, BTreeSet<String>>, person: &str, agent: &str) {
    let is_new = match agents.get(person) {
        Some(known) => known.len() < MOST_AGENTS_EACH && !known.contains(agent),
        None => agents.len() < MOST_NAMES,
    };
    if is_new {
        agents.entry(person.to_owned()).or_default().insert(agent.to_owned());
    }
}

/// A message that is not from a backup of ours is cleaned and masked, as an import would.
fn line_to_save<'e>(entry: &'e Entry<'_>, cleaning: &Options) -> Cow<'e, [u8]> {
    let cleaned = || {
        let Ok(Item::Message(message @ SavedMessage { is_ours: false, .. })) = &entry.item else {
            return None;
        };
        let text = extract::clean(&message.content, message.role, Dialect::Plain, cleaning).text;
        let mut line = Json::parse(str::from_utf8(entry.raw).ok()?).ok()?;
        // One in which nothing was said stays as it is, for the import to count.
        line.set(
            "content",
            Some(text).filter(|text| !text.is_empty() && *text != message.content)?.into_owned().into(),
        );
        serde_json::to_vec(&line).ok()
    };
    cleaned().map_or(Cow::Borrowed(entry.clean_line()), Cow::Owned)
}

fn tally(counts: &mut HashMap<String, u64>, name: &str) {
    if let Some(count) = counts.get_mut(name) {
        *count += 1;
    } else if counts.len() < MOST_NAMES {
        counts.insert(name.to_owned(), 1);
    }
}

#[async_trait(?Send)]
impl EntrySink for Counter<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        let mut good = Vec::with_capacity(entries.len());
        for entry in entries {
            match &entry.item {
                Ok(item) => {
                    self.count(entry.line, item);
                    good.push(entry.clean_line());
                }
                Err(reason) => self.preview.failures.add(entry, reason),
            }
        }
        within_limits(self.preview.records(), 0)?;
        if let Some(hash) = &mut self.hash {
            good.iter().for_each(|line| hash.add(line));
        }
        match &mut self.output {
            Some((output, cleaning)) => {
                let good = entries.iter().filter(|entry| entry.item.is_ok());
                let lines: Vec<_> = good.map(|entry| line_to_save(entry, cleaning)).collect();
                write_lines(&mut **output, lines.iter().map(|line| &**line).collect()).await
            }
            None => Ok(()),
        }
    }
}
