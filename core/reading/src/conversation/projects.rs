//! The ids and names of the projects that records belong to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Options;
use super::records::{Context, Name};

/// The project of records that name none.
pub const NO_PROJECT: &str = "file";

/// Whether this id only stands in for that of a project which the input did not give.
pub fn is_stand_in_project(id: &str) -> bool {
    id.strip_prefix(NO_PROJECT).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub id: String,
    pub name: String,
}

/// Names by id.
#[derive(Default)]
pub struct Projects(BTreeMap<Name, Name>);

impl Projects {
    /// Of two names the lesser is kept, so that the order of the records does not matter.
    pub fn add(&mut self, id: Name, name: Name) {
        let known = self.0.entry(id).or_insert_with(|| name.clone());
        *known = name.min(known.clone());
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(id, name)| self.add(id, name));
    }

    pub fn list(&self) -> Vec<Project> {
        self.0.iter().map(|(id, name)| Project { id: id.to_string(), name: name.to_string() }).collect()
    }

    pub fn name_of(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(|name| &**name)
    }

    /// With no id to go by, one is made from the name, so that session ids are the same on every run.
    pub fn id_of(&self, context: &Context, options: &Options) -> Name {
        let given = || options.project_id.as_deref().map(Name::from);
        context.project_id.clone().or_else(given).unwrap_or_else(|| {
            let Some(name) = &context.project_name else { return NO_PROJECT.into() };
            let known = self.0.iter().find(|(_, known)| *known == name);
            let made = || format!("{NO_PROJECT}-{}", hex::encode(&Sha256::digest(name.as_bytes())[..4]));
            known.map_or_else(|| made().into(), |(id, _)| id.clone())
        })
    }
}
