//! The scenario files (L2), which all the users of a team and agent share.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::scope::Scope;
use crate::stores::memory_core::client::Client;

/// A profile has the same form, with no path.
#[derive(Deserialize)]
pub(super) struct File {
    pub path: Option<String>,
    pub content: Option<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Serialize)]
struct FileRequest<'a> {
    #[serde(flatten)]
    scope: &'a Scope,
    path: &'a Option<String>,
}

/// Without their text, and without folders.
pub(super) async fn list(client: &Client, scope: &Scope) -> Result<Vec<File>> {
    #[derive(Deserialize)]
    struct Listing {
        entries: Vec<File>,
    }
    let Listing { mut entries } = client.call("/v3/scenario/ls", scope).await?;
    entries.retain(|entry| entry.path.as_ref().is_some_and(|path| !path.ends_with('/')));
    Ok(entries)
}

/// A listed file, with its text.
pub(super) async fn read(client: &Client, scope: &Scope, listed: File) -> Result<File> {
    let file: File = client.call("/v3/scenario/read", &FileRequest { scope, path: &listed.path }).await?;
    Ok(File { content: file.content, ..listed })
}

pub(super) async fn remove(client: &Client, scope: &Scope, listed: &File) -> Result<()> {
    client.call::<IgnoredAny>("/v3/scenario/rm", &FileRequest { scope, path: &listed.path }).await.map(drop)
}
