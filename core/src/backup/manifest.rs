//! The file beside a backup that says what it holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::coverage::StoreCoverage;
use super::filter::Filter;
use super::names::{
    file_name, folder_of, is_staged, listed_name, renamed_like, split_copy_mark, staged_name,
};
use crate::ports::Input;
use crate::source::Decoded;
use crate::{Result, Text, error};

pub(crate) const VERSION: u32 = 1;
/// Only while [`Manifest::staged`] is set, so that an older memferry refuses the backup rather than misread it.
pub(crate) const STAGED_VERSION: u32 = 2;
const MOST_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Manifest {
    pub version: u32,
    pub task: String,
    pub created_at: String,
    /// The store that was read.
    pub source: String,
    pub filter: Filter,
    /// The users that were read, where the store cannot be asked for all of its users.
    pub users: Option<Vec<String>>,
    /// Likewise.
    pub coverage: Option<StoreCoverage>,
    /// The strategy types that were written under another name.
    pub type_map: BTreeMap<String, String>,
    /// What the backup does and does not hold.
    pub notes: Vec<Text>,
    /// Why it may hold less, or more, than was meant.
    pub warnings: Vec<Text>,
    pub memories: u64,
    pub messages: u64,
    /// Records of the store that could not be written.
    pub failed: u64,
    pub files: Vec<FileInfo>,
    /// While an older backup is being replaced, the tag of the copies that are to be read in place of `files`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staged: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FileInfo {
    pub name: String,
    pub records: u64,
    pub bytes: u64,
    pub sha256: String,
}

impl Manifest {
    /// The name of the copy, in the same folder, that stands in for this file of the backup.
    pub fn staged_copy(&self, path: &str) -> Option<String> {
        let (name, tag) = (listed_name(path), self.staged.as_ref()?);
        let is_plain = tag.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (is_plain && self.lists(name)).then(|| staged_name(name, tag))
    }

    pub(crate) fn lists(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.name == listed_name(path))
    }

    /// Which of `paths` is this file of the manifest at `own_path`. It may be gzipped, staged or renamed.
    /// Of several, it is the one that was renamed as the manifest was.
    pub(crate) fn find<'p>(&self, own_path: &str, file: &FileInfo, paths: &[&'p str]) -> Option<&'p str> {
        let (own_mark, copy) = (split_copy_mark(file_name(own_path)).1, self.staged_copy(&file.name));
        let renamed = renamed_like(own_path, &file.name);
        let rank = |path: &str| match split_copy_mark(listed_name(path)) {
            _ if folder_of(path) != folder_of(own_path) => None,
            _ if is_staged(path) => (copy.as_deref() == Some(file_name(path))).then_some(0),
            _ if renamed.as_deref() == Some(listed_name(path)) => Some(1),
            (name, mark) if name == file.name && mark == own_mark => Some(2),
            _ if listed_name(path) == file.name => Some(3),
            (name, _) => (name == file.name).then_some(4),
        };
        paths.iter().filter_map(|path| Some((rank(path)?, *path))).min().map(|(_, path)| path)
    }

    /// Whether `path` may be one of the files of the manifest at `own_path`.
    pub(crate) fn may_have(&self, own_path: &str, path: &str) -> bool {
        self.files.iter().any(|file| self.find(own_path, file, &[path]).is_some())
    }

    /// Whether the two differ only in when they were made, as far as they say.
    pub(crate) fn covers_the_same_as(&self, other: &Self) -> bool {
        let part = |manifest: &Self| manifest.coverage.clone().map(|it| (it.team_id, it.only_agent));
        (&self.source, &self.filter) == (&other.source, &other.filter)
            && part(self).zip(part(other)).is_none_or(|(own, others)| own == others)
    }

    pub async fn read(input: &dyn Input) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let name = input.name();
        let json = Decoded::open(input).await?.peek(MOST_BYTES).await?;
        if serde_json::from_slice(&json).is_ok_and(|Versioned { version }| version > STAGED_VERSION) {
            return Err(error!(
                BadInput,
                "{name} was written by a newer memferry; update memferry to read this backup.",
                "{name} 由更新版本的 memferry 生成；请升级后再读取此备份。"
            ));
        }
        serde_json::from_slice(&json).ok().filter(|manifest: &Self| !manifest.files.is_empty()).ok_or_else(
            || {
                error!(
                    BadInput,
                    "{name} is damaged; copy it again, or remove it to read the backup unchecked.",
                    "{name} 已损坏；请重新复制，或删除它以跳过校验。"
                )
            },
        )
    }
}

/// The SHA-256 of lines as a backup has them, each ending in LF. Taking it over lines rather than bytes
/// lets a file that was gzipped, or saved again with a BOM or CRLF, still match.
#[derive(Default)]
pub(crate) struct LineHash(Sha256);

impl LineHash {
    pub fn add(&mut self, line: &[u8]) {
        self.0.update(line);
        self.0.update(b"\n");
    }

    pub fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
