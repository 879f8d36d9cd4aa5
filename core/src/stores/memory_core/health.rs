//! What a Gateway tells of itself: how long it has run, how busy its workers are, and whether it is too old.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::client::{Client, unless_absent};
use super::generations::GenerationLog;
use crate::{ErrorCode, Result, error};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Health {
    /// In whole seconds.
    pub uptime: Option<u64>,
    stores: Stores,
    services: Services,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stores {
    /// Told from 2.0.3 on.
    fts_available: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Services {
    pipeline_worker: Option<Workers>,
}

/// The pipeline's tasks of every layer and team, counted since the Gateway started.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Workers {
    pub tasks_consumed: u64,
    tasks_completed: u64,
    tasks_failed: u64,
}

impl Workers {
    /// Those that a worker has taken and not finished. That includes the ones which wait for a lock, and which the
    /// status route leaves out. One that gave up waiting is counted for good, so it can be too high.
    pub fn held(self) -> u64 {
        self.tasks_consumed.saturating_sub(self.tasks_completed + self.tasks_failed)
    }
}

impl Health {
    /// It tells nothing if the route does not answer as it should, as behind some proxies.
    pub async fn of(client: &Client) -> Self {
        client.get_bare("/health").await.unwrap_or_default()
    }

    pub fn workers(&self) -> Option<Workers> {
        self.services.pipeline_worker
    }
}

/// Fails for 2.0.0, which dates every row now and cannot delete one by its id. No route tells the version, so it
/// goes by the routes that later ones added.
pub(super) async fn expect_recent_version(client: &Client) -> Result<()> {
    match unless_absent(GenerationLog::new(client.clone()).newest().await) {
        Ok(None) => {}
        Err(error) if error.code == ErrorCode::Unreachable => return Err(error),
        // A route that fails is there all the same.
        _ => return Ok(()),
    }
    let has_analytics = async || client.get::<IgnoredAny>("/v3/analytics/config", &[]).await.is_ok();
    if Health::of(client).await.stores.fts_available.is_some() || has_analytics().await {
        return Ok(());
    }
    Err(error!(
        Service,
        "This Gateway has no generation log, so it is Memory Core 2.0.0, where an import could be neither kept from doubling nor undone; upgrade it to 2.0.1 or later. If it is newer, let your proxy pass /v3/memory-generation-log/. Nothing was written, and exporting from it works.",
        "该网关没有生成日志，应为 Memory Core 2.0.0；在此版本上导入既无法避免重复，也无法撤销。请升级到 2.0.1 或更高版本；如果版本已经更新，请让代理放行 /v3/memory-generation-log/。本次未写入任何内容，导出不受影响。"
    ))
}
