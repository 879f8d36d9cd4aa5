use memferry_core::Result;
use memferry_core::conversation::Filter;
use memferry_core::source::read_date;
use memferry_core::time::Millis;

use super::values::listed;

const DAY: Millis = 86_400_000;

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
            ..Filter::default()
        }
    }
}

/// A date with no time of day includes the whole of that day.
pub fn read_last_date(text: &str) -> Result<Millis> {
    let start = read_date(text)?;
    Ok(if text.contains(':') || start % DAY != 0 { start } else { start + DAY - 1 })
}
