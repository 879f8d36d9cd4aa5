//! Sorts a stream of entries into the files of a backup.

use async_trait::async_trait;

use super::commit::Commit;
use super::entry::{Entry, EntrySink, Item};
use super::failures::Failures;
use super::manifest::{Manifest, VERSION, conversations_name, is_manifest, is_staged, manifest_name};
use super::parts::{Parts, Unfinished};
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
}

impl<'a> BackupWriter<'a> {
    pub async fn create(
        folder: &'a dyn Folder,
        name: &str,
        with_conversations: bool,
        commit: &Commit<'_>,
    ) -> Result<Self> {
        let memories = Parts::create(folder, name.to_owned(), commit.tag.clone()).await?;
        let messages = match with_conversations {
            true => Some(Parts::create(folder, conversations_name(name), commit.tag.clone()).await?),
            false => None,
        };
        Ok(Self { memories, messages, failures: Failures::default(), records: 0, any_owned: false })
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
        manifest.files = parts.iter().map(|part| part.info.clone()).collect();
        commit.finish(parts, manifest).await
    }
}

#[async_trait(?Send)]
impl EntrySink for BackupWriter<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        for entry in entries {
            let parts = match &entry.item {
                Ok(Item::Memory(_)) => Some(&mut self.memories),
                Ok(Item::Message(_)) => self.messages.as_mut(),
                Err(reason) => {
                    self.failures.add(entry, reason);
                    None
                }
            };
            if let Some(parts) = parts {
                parts.push(entry.clean_line()).await?;
                self.records += 1;
                self.any_owned |= entry.actor_id().is_some();
            }
        }
        Ok(())
    }
}
