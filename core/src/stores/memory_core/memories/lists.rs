//! The Gateway's lists of things other than memories. Many deployments lack or refuse some of them.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::stores::memory_core::client::Client;
use crate::{ErrorCode, Result};

const PAGE: usize = 100;
/// For a Gateway that ignores the offset.
const MOST_PAGES: usize = 1_000;

/// The ids that a user, agent, skill or prompt setting names.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Item {
    pub team_id: Option<String>,
    #[serde(alias = "owner_agent_id")]
    pub agent_id: Option<String>,
    #[serde(alias = "owner_user_id")]
    pub user_id: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    items: Vec<Item>,
}

pub(super) struct Lists<'a> {
    pub client: &'a Client,
    pub team_id: &'a str,
}

/// `None` if the Gateway will not give it.
type Listed = Result<Option<Vec<Item>>>;

impl Lists<'_> {
    /// Of all teams.
    pub async fn registered_users(&self) -> Listed {
        self.posted("/v3/internal/meta/user/list-by-instance", |page| page).await
    }

    /// It takes a user's key.
    pub async fn team_members(&self) -> Listed {
        self.of_team("/v3/meta/user/list").await
    }

    /// It takes a user's key.
    pub async fn registered_agents(&self) -> Listed {
        self.of_team("/v3/meta/agent/list").await
    }

    /// Of all teams.
    pub async fn skills(&self) -> Listed {
        self.posted("/v3/skill/list", |page| json!({ "pagination": page })).await
    }

    pub async fn knowledge(&self) -> Listed {
        self.posted("/v3/knowledge/list", |page| json!({ "team_id": self.team_id, "pagination": page })).await
    }

    pub async fn prompts(&self) -> Listed {
        self.got("/v3/memory-prompt/get").await
    }

    /// Which teams and agents use a prompt.
    pub async fn prompt_settings(&self) -> Listed {
        self.got("/v3/memory-prompt/setting/list").await
    }

    async fn of_team(&self, route: &str) -> Listed {
        let body = |mut page: Value| {
            page["team_id"] = self.team_id.into();
            page
        };
        self.posted(route, body).await
    }

    /// A feature that is switched off answers as a failing server does, so only other failures are tried again.
    async fn posted(&self, route: &str, body: impl Fn(Value) -> Value) -> Listed {
        all_pages(async |offset| {
            let body = body(json!({ "limit": PAGE, "offset": offset }));
            match self.client.post_once(route, &body).await {
                Ok(data) => self.client.decode(&data),
                Err(failure) if is_refusal(failure.error.code) => Err(failure.error),
                Err(_) => self.client.call(route, &body).await,
            }
        })
        .await
    }

    async fn got(&self, route: &str) -> Listed {
        let limit = PAGE.to_string();
        all_pages(async |offset| {
            self.client.get(route, &[("limit", &limit), ("offset", &offset.to_string())]).await
        })
        .await
    }
}

pub(super) fn is_refusal(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::Auth | ErrorCode::NotFound | ErrorCode::WrongAddress | ErrorCode::Service)
}

async fn all_pages(page: impl AsyncFn(usize) -> Result<Page>) -> Listed {
    let mut all = Vec::new();
    for _ in 0..MOST_PAGES {
        let items = match page(all.len()).await {
            Err(error) if is_refusal(error.code) => return Ok(None),
            page => page?.items,
        };
        let is_last = items.len() < PAGE;
        all.extend(items);
        if is_last {
            break;
        }
    }
    Ok(Some(all))
}
