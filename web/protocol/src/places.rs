//! The services that the page calls. Nothing here holds a key, so all of it can be stored.

use memferry_core::bucket::{Location, Settings};
use memferry_core::job::{LangfuseSpec, OpikSpec};
use memferry_core::origin_of;
use memferry_core::search::EmbeddingService;
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::Link;
use memferry_core::stores::Destination;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BucketAddress {
    /// Such as `obs://bucket/path`.
    pub url: String,
    pub settings: Settings,
}

/// Something that takes a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Service {
    Opik(OpikSpec),
    Langfuse(LangfuseSpec),
    MemoryCore(Destination),
    Bucket(BucketAddress),
    Embeddings(EmbeddingService),
}

impl Service {
    /// Where its key would go. None if the address cannot be read.
    pub fn origin(&self) -> Option<String> {
        match self {
            Self::Opik(opik) => Link::parse(&opik.url).ok().map(|link| link.origin),
            Self::Langfuse(spec) => langfuse::Link::origin_of(&spec.url),
            Self::MemoryCore(gateway) => origin_of(&gateway.address),
            Self::Bucket(bucket) => Location::parse(&bucket.url, &bucket.settings).ok()?.origin(),
            Self::Embeddings(service) => origin_of(&service.url),
        }
    }
}
