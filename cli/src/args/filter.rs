use memferry_core::conversation::Filter;
use memferry_core::time::{Millis, read_date, read_last_date};

use super::exclude::ExcludeArgs;
use super::values::listed;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only conversations that hold all these words
    #[arg(long, value_name = "WORDS")]
    search: Vec<String>,

    /// Only this end user's; repeated or comma-separated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    person: Vec<String>,

    /// Only conversations with this tag; repeated or comma-separated
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,

    /// Only from this date or time on (UTC unless it has an offset)
    #[arg(long, value_name = "DATE", value_parser = read_date)]
    from: Option<Millis>,

    /// Only up to and including this date or time
    #[arg(long, value_name = "DATE", value_parser = read_last_date)]
    until: Option<Millis>,

    /// Only conversations that memferry is unsure of
    #[arg(long)]
    needs_a_look: bool,

    #[command(flatten)]
    exclude: ExcludeArgs,
}

impl FilterArgs {
    pub fn filter(&self) -> Filter {
        Filter {
            search: self.search.join(" "),
            people: listed(&self.person),
            tags: listed(&self.tag),
            from: self.from,
            until: self.until,
            needs_a_look: self.needs_a_look,
            exclude: self.exclude.exclusions(),
            ..Filter::default()
        }
    }
}
