//! A job as a TOML file that people read and edit. Nothing in it can hold a key.

mod convert;
mod faults;
mod sections;

use serde::{Deserialize, Serialize};

use self::sections::is_default;
pub use self::sections::{SavedDestination, SavedNetwork, SavedSource};
use crate::conversation::Exclusions;
use crate::ports::Input;
use crate::source::Decoded;
use crate::{Result, error};

/// Enough to untick every turn of the largest job.
const MOST_BYTES: usize = 64 << 20;
const HEADER: &str = "\
# A memferry job: memferry import --config memferry.toml
# It holds no key. Those come from MEMORY_CORE_API_KEY and OPIK_API_KEY.
# Relative paths start from this file's folder, where the state file is kept too.
";

/// Whatever is left out has its default.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedJob {
    /// For a host that keeps its checkpoint in a file.
    pub state_file: Option<String>,
    pub source: SavedSource,
    pub destination: SavedDestination,
    people: sections::People,
    cleaning: sections::Cleaning,
    filter: sections::Filter,
    memories: sections::Memories,
    writing: sections::Writing,
    pub network: SavedNetwork,
    /// Last, since it can be long.
    exclude: Exclusions,
}

impl SavedJob {
    pub const FILE_NAME: &str = "memferry.toml";

    pub async fn read(input: &dyn Input) -> Result<Self> {
        let name = input.name().escape_debug().to_string();
        let bytes = Decoded::open(input).await?.whole(MOST_BYTES).await?.ok_or_else(|| {
            error!(
                TooLarge,
                "{name} is over 64 MB, so it is no saved job; give the job's .toml file.",
                "{name} 超过 64 MB，不是已保存的作业；请指定作业的 .toml 文件。"
            )
        })?;
        let text = String::from_utf8(bytes).map_err(|_| {
            error!(
                Usage,
                "{name} is not UTF-8; save it as UTF-8.", "{name} 不是 UTF-8 编码；请另存为 UTF-8。"
            )
        })?;
        Self::parse(&text, &name)
    }

    /// An error gives `name` and the line.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let job: Self =
            toml::from_str(text).map_err(|error| faults::Fault::of(&error).in_file(text, name))?;
        faults::first(&job).map_or(Ok(job), |fault| Err(fault.in_file(text, name)))
    }

    pub fn to_toml(&self) -> Result<String> {
        if let Some(fault) = faults::first(self) {
            return Err(fault.into_error());
        }
        let body = toml::to_string_pretty(self).expect("a job has only text keys");
        Ok(format!("{HEADER}\n{body}"))
    }

    /// The CSV file that holds the id map. The host reads it, and gives it to [`Self::with_id_table`].
    pub fn id_map_file(&self) -> Option<&str> {
        self.people.id_map.as_deref()
    }
}
