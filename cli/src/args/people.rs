use std::path::PathBuf;

use memferry_core::Result;
use memferry_core::sync::{IdMap, People};

use super::reading::ReadingArgs;
use crate::ports::open_file;

#[derive(clap::Args)]
#[command(next_help_heading = "Whose it is")]
pub struct PeopleArgs {
    /// Write everyone's words under --user-id, even if several people said them
    #[arg(long, conflicts_with = "user_from")]
    one_user: bool,

    /// With --user-from: a CSV of two columns, the id in the traces and the id in Memory Core
    #[arg(long, value_name = "CSV", requires = "user_from")]
    pub user_map: Option<PathBuf>,
}

impl PeopleArgs {
    pub async fn people(&self, reading: &ReadingArgs) -> Result<People> {
        Ok(match (reading.user_from(), &self.user_map) {
            (Some(_), Some(path)) => {
                People::EachTheirOwn { ids: Some(IdMap::read(&*open_file(path)?).await?) }
            }
            (Some(_), None) => People::EachTheirOwn { ids: None },
            (None, _) if self.one_user => People::OneUser,
            (None, _) => People::Unsaid,
        })
    }
}
