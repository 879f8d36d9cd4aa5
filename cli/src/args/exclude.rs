use memferry_core::conversation::{Exclusions, ScoreRule};

use super::values::listed;

#[derive(clap::Args)]
#[command(next_help_heading = "Exclusions")]
pub struct ExcludeArgs {
    /// Leave out conversations with this tag; repeated or comma-separated
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    exclude_tag: Vec<String>,

    /// Leave out conversations in which this end user speaks; repeated or comma-separated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    exclude_person: Vec<String>,

    /// Leave out conversations from this environment; repeated or comma-separated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    exclude_environment: Vec<String>,

    /// Leave out answers with such a feedback score, as in "correctness<0.5"; may be repeated
    #[arg(long, value_name = "RULE")]
    exclude_score: Vec<ScoreRule>,

    /// Leave out the conversation with this thread, session or trace id; repeated or comma-separated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    exclude_session: Vec<String>,

    /// Leave out the turn with this trace id; repeated or comma-separated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    exclude_turn: Vec<String>,
}

impl ExcludeArgs {
    pub fn exclusions(&self) -> Exclusions {
        Exclusions {
            tags: listed(&self.exclude_tag),
            people: listed(&self.exclude_person),
            environments: listed(&self.exclude_environment),
            scores: self.exclude_score.clone(),
            sessions: listed(&self.exclude_session),
            turns: listed(&self.exclude_turn),
        }
    }
}
