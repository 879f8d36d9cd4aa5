//! What the environment gave the server: addresses and ids for the page, and keys that stay here.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use memferry_core::sources::langfuse::{Link, basic_token};
use memferry_core::{Result, Secret, error};
use serde::{Serialize, Serializer};
use url::{Origin, Url};

use super::Shared;
use super::routes::Service;
use crate::environment::{DEFAULT_MEMORY_URL, key, langfuse_url_name, variable};

#[derive(Serialize)]
pub struct Settings {
    opik_url: Option<String>,
    workspace: Option<String>,
    #[serde(serialize_with = "is_set")]
    opik_key: Option<Key>,
    langfuse_url: Option<String>,
    #[serde(serialize_with = "is_set")]
    langfuse_key: Option<Key>,
    memory_url: String,
    #[serde(serialize_with = "is_set")]
    memory_key: Option<Key>,
    service_id: Option<String>,
    team_id: Option<String>,
    agent_id: Option<String>,
    user_id: Option<String>,
    task_id: Option<String>,
}

pub struct Key {
    origin: Origin,
    scheme: Option<String>,
    pub secret: Secret,
}

impl Key {
    pub fn header(&self) -> String {
        self.scheme.as_deref().into_iter().chain([self.secret.expose()]).collect::<Vec<_>>().join(" ")
    }
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let opik_url = variable("OPIK_URL");
        let memory_url = variable("MEMORY_CORE_URL").unwrap_or_else(|| DEFAULT_MEMORY_URL.to_owned());
        let opik_origin = opik_url.as_deref().map(|url| origin_of("OPIK_URL", url)).transpose()?;
        let memory_origin = origin_of("MEMORY_CORE_URL", &memory_url)?;
        // Other programs read this variable too, so a value that is no address does not stop the server.
        let langfuse_url = variable(langfuse_url_name()).filter(|url| Link::parse(url).is_ok());
        let langfuse_origin = langfuse_url.as_deref().and_then(|url| Url::parse(&Link::origin_of(url)?).ok());
        let langfuse_keys = key("LANGFUSE_PUBLIC_KEY").zip(key("LANGFUSE_SECRET_KEY"));
        Ok(Self {
            opik_url,
            workspace: variable("OPIK_WORKSPACE"),
            opik_key: opik_origin.zip(key("OPIK_API_KEY")).map(|(origin, secret)| Key {
                origin,
                scheme: variable("OPIK_AUTH_SCHEME"),
                secret,
            }),
            langfuse_url,
            langfuse_key: langfuse_origin.zip(langfuse_keys).map(|(url, (public, secret))| Key {
                origin: url.origin(),
                scheme: Some("Basic".to_owned()),
                secret: basic_token(&public, &secret),
            }),
            memory_url,
            memory_key: key("MEMORY_CORE_API_KEY").map(|secret| Key {
                origin: memory_origin,
                scheme: Some("Bearer".to_owned()),
                secret,
            }),
            service_id: variable("MEMORY_CORE_SERVICE_ID"),
            team_id: variable("MEMORY_CORE_TEAM_ID"),
            agent_id: variable("MEMORY_CORE_AGENT_ID"),
            user_id: variable("MEMORY_CORE_USER_ID"),
            task_id: variable("MEMORY_CORE_TASK_ID"),
        })
    }

    /// A key goes only to the service and origin that were configured with it.
    pub(super) fn key_for(&self, service: Service, url: &Url) -> Option<&Key> {
        let key = match service {
            Service::Opik => &self.opik_key,
            Service::Langfuse => &self.langfuse_key,
            Service::MemoryCore => &self.memory_key,
            Service::Embeddings => &None,
        };
        key.as_ref().filter(|key| key.origin == url.origin())
    }
}

pub(super) async fn show(State(shared): State<Arc<Shared>>) -> Response {
    ([("cache-control", "no-store")], Json(&shared.settings)).into_response()
}

fn origin_of(name: &str, address: &str) -> Result<Origin> {
    let url = Url::parse(address).ok().filter(|url| url.username().is_empty() && url.password().is_none());
    url.map(|url| url.origin()).filter(Origin::is_tuple).ok_or_else(|| {
        error!(
            Usage,
            "{name} must start with http:// or https:// and hold no credentials; correct or unset it.",
            "{name} 必须以 http:// 或 https:// 开头，且不能包含凭据；请修改或取消设置。"
        )
    })
}

fn is_set<S: Serializer>(key: &Option<Key>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(key.is_some())
}
