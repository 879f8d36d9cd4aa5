//! What the user can change about how traces are read.

use memferry_json::Json;
use serde::{Deserialize, Serialize};

use super::{Mask, Reason, path};
use crate::conversation::Patterns;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "ReadingOptions"))]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Keeps system and developer messages, once each, as user messages prefixed `[system] ` or `[developer] `.
    pub include_system: bool,
    /// Leaves credentials, payment cards and national id numbers in the text.
    pub keep_secrets: bool,
    /// What else to mask: `email`, `phone`, or a regular expression.
    #[cfg_attr(feature = "typescript", ts(as = "Vec<String>"))]
    pub mask: Vec<Mask>,
    /// Gives every trace with no thread id a conversation of its own.
    pub no_stitch: bool,
    /// Cleaning rules to switch off and kinds of trace to include: any of [`Reason::SWITCHABLE`].
    pub keep: Vec<Reason>,
    pub mapping: Mapping,
    /// For records that name no project.
    pub project_id: Option<String>,
    /// Reads only so many of the oldest traces. 0 is no limit.
    pub max_traces: u64,
    /// What earlier runs found, so that one with too few traces to find it again agrees with them.
    #[serde(skip)]
    pub known: Patterns,
}

impl Options {
    /// Whether what would be left out for this reason stays in.
    pub fn keeps(&self, reason: Reason) -> bool {
        match reason {
            Reason::SystemPrompt if self.include_system => true,
            Reason::Secret if self.keep_secrets => true,
            _ => self.keep.contains(&reason),
        }
    }
}

/// Where things are in a format that no rule knows, as dotted paths from the trace: `input.turns.0.text`.
///
/// A negative index counts from the end, and a path may lead into a string that holds JSON. Where a trace has
/// nothing at the path of its question, answer or thread, the usual rules apply; where it has nothing at the path
/// of its user, it has no user.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    pub question: Option<String>,
    pub answer: Option<String>,
    pub thread: Option<String>,
    /// `auto` is the same as none: the user is looked for where each integration puts it.
    pub user: Option<String>,
}

impl Mapping {
    /// Those of the question, the answer, the thread and the user.
    pub fn paths(&self) -> [Option<&str>; 4] {
        let user = self.user.as_deref().filter(|&path| path != "auto");
        [self.question.as_deref(), self.answer.as_deref(), self.thread.as_deref(), user]
    }

    /// For each of those, whether this trace has something there.
    pub(crate) fn found_in(&self, trace: &Json<'_>) -> [bool; 4] {
        self.paths().map(|path| path.and_then(|path| path::read_at(trace, path, |_| ())).is_some())
    }
}
