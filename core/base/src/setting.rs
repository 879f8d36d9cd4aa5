//! The settings that a message may tell someone to change.
//!
//! The core names a setting, and the host says what its users know it as: a flag, a form field or an option. In
//! [`text!`](crate::text!) and [`error!`](crate::error!), write `{UserId}` in English and `{UserId:#}` in Chinese,
//! with a space between it and any Chinese character, since a name may be Latin.

use std::fmt;
use std::sync::OnceLock;

use crate::{Language, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    OpikKey,
    /// The public key and the secret key.
    LangfuseKeys,
    Workspace,
    Projects,
    PageSize,
    MaxTraces,
    QuestionField,
    AnswerField,
    ThreadField,
    IncludeSystem,
    KeepSecrets,
    Mask,
    NoStitch,
    Keep,
    Search,
    /// The filter by end user.
    Person,
    Tags,
    NeedsALook,
    Exclusions,
    SessionIds,
    StrategyTypes,
    BucketRegion,
    BucketEndpoint,
    StoreKey,
    ServiceId,
    TeamId,
    AgentId,
    UserId,
    /// Gives each end user a scope of their own.
    EachPerson,
    /// Puts everyone's words under one user id.
    OneUser,
    MergePeople,
    AgentPerPerson,
    SharedProfile,
    IncludeUndone,
    /// Writes memories that an earlier import has written.
    Again,
    OneAgent,
    SkipExisting,
    ReplaceProfile,
    ExtractHistory,
    /// Writes one strategy type under the name of another.
    TypeMap,
    MaxSessionMessages,
    LargeSession,
    WaitEvery,
    MaxModelCalls,
    Pack,
    Timeout,
    Retries,
    MaxWait,
    /// Where the checkpoint is kept.
    CheckpointFile,
}

type Names = fn(Setting, Language) -> &'static str;

static NAMES: OnceLock<Names> = OnceLock::new();

impl Setting {
    /// A host calls this once, as it starts. Until then a setting goes by its name in this list. An empty name
    /// says that the host lacks the setting.
    pub fn set_names(names: Names) {
        NAMES.get_or_init(|| names);
    }

    /// The clause of a message that says to change this setting, or nothing if the host lacks it.
    pub fn advice(self, clause: Text) -> Text {
        let is_lacking = NAMES.get().is_some_and(|name_of| name_of(self, Language::En).is_empty());
        if is_lacking { Text::default() } else { clause }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = if f.alternate() { Language::Zh } else { Language::En };
        match NAMES.get() {
            Some(name_of) => f.write_str(name_of(*self, language)),
            None => write!(f, "{self:?}"),
        }
    }
}
