//! Sorts a stream of entries into the files of a backup.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::commit::Commit;
use super::entry::{Entry, EntrySink, Item};
use super::failures::Failures;
use super::filter::strategy_key;
use super::manifest::{Manifest, VERSION};
use super::names::{conversations_name, is_manifest, is_staged, manifest_name};
use super::parts::{Parts, Unfinished};
use super::record::{GUESSED_STRATEGY, known_strategy};
use crate::ports::Folder;
use crate::{Result, error};

pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.ends_with(".gz")
        || manifest_name(name) != manifest_name(&conversations_name(name))
        || is_manifest(name)
        || is_staged(name)
    {
        return Err(error!(
            Usage,
            "{name} would be taken for another kind of file; choose a plain name such as memories.jsonl.",
            "{name} 会被误认为其他类型的文件；请使用 memories.jsonl 这样的普通文件名。"
        ));
    }
    Ok(())
}

pub(crate) struct BackupWriter<'a> {
    memories: Parts<'a>,
    messages: Option<Parts<'a>>,
    pub failures: Failures,
    /// How many it has taken, and whether any of them names its user.
    pub records: u64,
    pub any_owned: bool,
    /// How many memories it has written under the type whose spelling is a guess.
    pub guessed: u64,
    type_map: BTreeMap<String, String>,
}

/// Spells both sides as AgentArts does, and refuses a blank one.
pub(crate) fn checked_type_map(given: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    let spelt = |name: &str| known_strategy(name).unwrap_or(name.trim()).to_owned();
    let map = given.iter().map(|(from, to)| (strategy_key(&spelt(from)).to_owned(), spelt(to)));
    let map: BTreeMap<_, _> = map.collect();
    if map.iter().any(|(from, to)| from.is_empty() || to.is_empty()) {
        return Err(error!(
            Usage,
            "{TypeMap} has a blank type; name both the type and what to write in its place.",
            "{TypeMap:#} 中有空白的类型；请同时填写原类型和要写成的类型。"
        ));
    }
    Ok(map)
}

impl<'a> BackupWriter<'a> {
    pub async fn create(
        folder: &'a dyn Folder,
        name: &str,
        with_conversations: bool,
        type_map: BTreeMap<String, String>,
        commit: &Commit<'_>,
    ) -> Result<Self> {
        let memories = Parts::create(folder, name.to_owned(), commit.tag.clone()).await?;
        let messages = match with_conversations {
            true => Some(Parts::create(folder, conversations_name(name), commit.tag.clone()).await?),
            false => None,
        };
        let failures = Failures::default();
        Ok(Self { memories, messages, failures, records: 0, any_owned: false, guessed: 0, type_map })
    }

    /// Fills in the manifest's counts and files, and gives the files their names. Returns their paths.
    pub async fn finish(self, manifest: &mut Manifest, commit: &mut Commit<'_>) -> Result<Vec<String>> {
        let mut parts = self.memories.close().await?;
        let memories = parts.iter().map(|part: &Unfinished| part.info.records).sum();
        if let Some(messages) = self.messages {
            parts.extend(messages.close().await?);
        }
        (manifest.version, manifest.failed) = (VERSION, self.failures.count);
        (manifest.memories, manifest.messages) = (memories, self.records - memories);
        manifest.type_map = self.type_map;
        manifest.files = parts.iter().map(|part| part.info.clone()).collect();
        commit.finish(parts, manifest).await
    }
}

#[async_trait(?Send)]
impl EntrySink for BackupWriter<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        for entry in entries {
            let mut retyped = None;
            let parts = match &entry.item {
                Ok(Item::Memory(record)) => {
                    let mapped = self.type_map.get(strategy_key(&record.strategy_type));
                    self.guessed += u64::from(mapped.is_none() && record.strategy_type == GUESSED_STRATEGY);
                    retyped = mapped.map(|strategy_type| record.json_with_type(strategy_type));
                    Some(&mut self.memories)
                }
                Ok(Item::Message(_)) => self.messages.as_mut(),
                Err(reason) => {
                    self.failures.add(entry, reason);
                    None
                }
            };
            if let Some(parts) = parts {
                parts.push(retyped.as_ref().map_or(entry.clean_line(), String::as_bytes)).await?;
                self.records += 1;
                self.any_owned |= entry.actor_id().is_some();
            }
        }
        Ok(())
    }
}
