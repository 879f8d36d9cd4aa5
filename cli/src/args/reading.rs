use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use memferry_core::conversation::{Mapping, Mask, Options, Reason};

use super::values::given;

#[derive(clap::Args)]
#[command(next_help_heading = "What was said")]
pub struct ReadingArgs {
    /// Keep system and developer messages, once each, as user messages with a prefix
    #[arg(long)]
    include_system: bool,

    /// Do not mask keys, passwords, payment cards and national id numbers
    #[arg(long)]
    keep_secrets: bool,

    /// Also mask `email`, `phone` or what a regular expression matches; may be repeated
    #[arg(long, value_name = "WHAT")]
    mask: Vec<Mask>,

    /// Do not join traces that have no thread id by their history
    #[arg(long)]
    no_stitch: bool,

    /// Keep something that is left out by default; repeated or comma-separated
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = switchable_reason())]
    keep: Vec<Reason>,

    /// Where the question is, in a format that memferry does not know: input.turn.text
    #[arg(long, value_name = "FIELD")]
    question_from: Option<String>,

    /// Where the answer is
    #[arg(long, value_name = "FIELD")]
    answer_from: Option<String>,

    /// Where the thread id is
    #[arg(long, value_name = "FIELD")]
    thread_from: Option<String>,

    /// Where the end user's id is (metadata.user_id), or `auto`; an import gives each person their own scope
    #[arg(long, value_name = "FIELD")]
    user_from: Option<String>,
}

impl ReadingArgs {
    pub fn user_from(&self) -> Option<String> {
        given(&self.user_from)
    }

    pub fn options(&self) -> Options {
        Options {
            include_system: self.include_system,
            keep_secrets: self.keep_secrets,
            mask: self.mask.clone(),
            no_stitch: self.no_stitch,
            keep: self.keep.clone(),
            mapping: Mapping {
                question: given(&self.question_from),
                answer: given(&self.answer_from),
                thread: given(&self.thread_from),
                user: self.user_from(),
            },
            ..Options::default()
        }
    }
}

fn switchable_reason() -> impl TypedValueParser<Value = Reason> {
    let names = Reason::SWITCHABLE.map(|reason| PossibleValue::new(reason.name()));
    PossibleValuesParser::new(names)
        .try_map(|name| Reason::SWITCHABLE.into_iter().find(|reason| reason.name() == name).ok_or("unknown"))
}
