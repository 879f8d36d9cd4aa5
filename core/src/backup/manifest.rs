//! The file beside a backup that says what it holds, and the names that tie the two together.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::filter::Filter;
use crate::ports::Input;
use crate::source::Decoded;
use crate::{Result, Text, error};

pub(crate) const VERSION: u32 = 1;
/// Only while [`Manifest::staged`] is set, so that an older memferry refuses the backup rather than misread it.
pub(crate) const STAGED_VERSION: u32 = 2;
const MOST_BYTES: usize = 16 << 20;
const ENDING: &str = ".manifest.json";
const STAGED_ENDING: &str = ".staged";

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
    /// What the backup does and does not hold.
    pub notes: Vec<Text>,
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

pub fn is_manifest(name: &str) -> bool {
    name.ends_with(ENDING)
}

pub fn is_staged(name: &str) -> bool {
    name.ends_with(STAGED_ENDING)
}

pub(crate) fn staged_name(name: &str, tag: &str) -> String {
    format!("{name}.{tag}{STAGED_ENDING}")
}

/// The last part of a path or URL, as a manifest would list it.
pub(crate) fn listed_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let original = name.strip_suffix(STAGED_ENDING).and_then(|tagged| Some(tagged.rsplit_once('.')?.0));
    original.or(name.strip_suffix(".gz")).unwrap_or(name)
}

/// The name of the manifest that would lie beside any file of a backup.
pub fn manifest_name(path: &str) -> String {
    let stem = stem(listed_name(path));
    let stem = match stem.rsplit_once(".part") {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => stem,
    };
    format!("{}{ENDING}", stem.strip_suffix(".conversations").unwrap_or(stem))
}

pub(crate) fn conversations_name(name: &str) -> String {
    format!("{}.conversations.jsonl", stem(name))
}

/// Counted from 1. The first file has no number.
pub(crate) fn part_name(name: &str, number: usize) -> String {
    if number == 1 { name.to_owned() } else { format!("{}.part{number}.jsonl", stem(name)) }
}

fn stem(name: &str) -> &str {
    name.strip_suffix(".jsonl").unwrap_or(name)
}
