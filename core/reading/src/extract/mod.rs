//! Finds what was said in one trace or span, and cleans it.
//!
//! [`shape`] finds messages by the structure of the data and a vocabulary of field names, [`clean`] takes out
//! of their text what nobody said, [`mask`] hides what must not be remembered, and [`integrations`] holds the little that only one SDK needs.

mod clean;
mod clues;
mod dialogue;
mod facts;
mod handed_on;
mod integrations;
mod mask;
mod options;
pub(crate) mod path;
mod reason;
mod role;
mod shape;
mod texts;

pub use clean::{Dialect, clean};
pub(crate) use clean::{LabelKind, is_instruction, label};
pub(crate) use clean::{closing_bracket, openclaw_preamble};
pub(crate) use clues::{Certainty, Clues};
pub(crate) use dialogue::Dialogue;
pub use facts::end_user;
pub(crate) use facts::{Facts, Person, environment, tags};
pub(crate) use facts::{id as id_of, id_at};
pub(crate) use handed_on::{task_hash, tasks_in};
pub(crate) use integrations::{Ending, Integration, openclaw};
pub use mask::{MASK, Mask};
pub use options::{Mapping, Options};
pub use reason::Reasons;
pub use reason::{Reason, Tally};
pub use role::Role;
pub(crate) use shape::vocabulary::{Speaker, Word, aside, rank, speaker};
pub(crate) use shape::{Utterance, ends_sentence, is_prose, runs_on};
pub use texts::TextId;
pub(crate) use texts::Texts;

/// JavaScript's `trim`, so that ids and texts match the original importer's. Rust's differs in two characters.
pub(crate) fn trim(text: &str) -> &str {
    if let [b'!'..=b'~', .., b'!'..=b'~'] = text.as_bytes() {
        return text;
    }
    text.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'))
}
