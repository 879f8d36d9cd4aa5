//! The profile (L3), which all the users of a team and agent share.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::scope::Scope;
use crate::stores::memory_core::client::{Client, unless_absent};

/// Starts the list of scenario files that the Gateway appends to a profile, and drops from one that it is given.
const SCENE_INDEX: &str = "---\n## 🗺️ Scene Navigation (Scene Index)";

/// As much of a profile as can be written back.
pub(super) fn without_index(profile: &str) -> &str {
    profile.split(SCENE_INDEX).next().unwrap_or_default().trim()
}

/// Empty if there is none, and `None` if the Gateway lacks the route.
pub(super) async fn read(client: &Client, scope: &Scope) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct File {
        content: Option<String>,
    }
    let file: Option<File> = unless_absent(client.call("/v3/core/read", scope).await)?;
    Ok(file.map(|file| without_index(file.content.as_deref().unwrap_or_default()).to_owned()))
}

pub(super) async fn write(client: &Client, scope: &Scope, text: &str) -> Result<()> {
    #[derive(Serialize)]
    struct Body<'a> {
        #[serde(flatten)]
        scope: &'a Scope,
        content: &'a str,
    }
    let body = Body { scope, content: without_index(text) };
    client.call::<IgnoredAny>("/v3/core/write", &body).await.map(drop)
}
