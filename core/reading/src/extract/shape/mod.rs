//! Finds the messages in an input or an output, whatever wrote it.
//!
//! Each `read_` function takes one kind of JSON node, and adds what it finds to a [`Reader`].

mod answer;
mod content;
mod find;
mod guess;
mod message;
mod pieces;
mod pointed;
mod prose;
mod question;
mod reader;
pub(super) mod repr;
mod script;
mod stream;
mod unfold;
pub(crate) mod vocabulary;

pub(super) use answer::read_output;
pub(super) use content::take_prefill;
pub(super) use guess::longest_unread;
pub(crate) use pieces::{ends_sentence, runs_on};
pub(super) use pointed::read_pointed;
pub(crate) use prose::is_prose;
pub(super) use question::read_input;
pub(super) use reader::Reader;
pub(crate) use reader::Utterance;
pub(super) use unfold::events;
