//! Clients for Opik, Langfuse, Memory Core, buckets and embeddings, and the keys that they need.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use memferry_core::bucket::{Bucket, Credentials, Location};
use memferry_core::job::{LangfuseSpec, OpikSpec};
use memferry_core::net::{Patience, within};
use memferry_core::ports::{Host, Http};
use memferry_core::search::{Embedder, EmbeddingService};
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::{Client, Settings};
use memferry_core::stores::memory_core::{Connection, MemoryCore};
use memferry_core::stores::{Destination, Store};
use memferry_core::{Result, Secret};
use memferry_web_ports::{Relay, RelayConfig, Timers, host};
use memferry_web_protocol::{BucketAddress, Service, SetKey, Start};

use crate::slow;

const RELAY_TIMEOUT_MS: u64 = 10_000;

pub struct Services {
    origin: String,
    /// For buckets, whose requests are signed for their own host.
    direct: Host,
    /// The relay, if the page has one.
    http: Rc<dyn Http>,
    /// Only ever here, in memory.
    keys: RefCell<HashMap<String, Credentials>>,
}

impl Services {
    pub async fn start(start: Start) -> (Self, Result<Option<RelayConfig>>) {
        let Host { http, clock } = host();
        let direct = Host { http: slow::watched(http), clock };
        let mut services = Self {
            origin: start.origin.clone(),
            http: direct.http.clone(),
            direct,
            keys: RefCell::default(),
        };
        let Some(token) = start.token.map(Secret::from).filter(|token| !token.is_empty()) else {
            return (services, Ok(None));
        };
        let relay = Relay::new(start.origin, token);
        let config = within(&Timers, RELAY_TIMEOUT_MS, "memferry serve", relay.config()).await;
        if config.is_ok() {
            services.http = slow::watched(Rc::new(relay));
        }
        (services, config.map(Some))
    }

    pub fn set_key(&self, given: SetKey) {
        let credentials = Credentials {
            access_key: given.access_key.into(),
            secret_key: given.key.into(),
            session_token: given.session_token.into(),
        };
        self.keys.borrow_mut().insert(address(&given.service), credentials);
    }

    /// Whether the user has given a key, as against none or leaving it to the relay.
    pub fn has_key(&self, service: &Service) -> bool {
        !self.credentials(service).secret_key.is_empty()
    }

    /// Whether the user has answered for this service at all, even with an empty key.
    pub fn was_asked(&self, service: &Service) -> bool {
        self.keys.borrow().contains_key(&address(service))
    }

    fn credentials(&self, service: &Service) -> Credentials {
        self.keys.borrow().get(&address(service)).cloned().unwrap_or_default()
    }

    /// For all but buckets.
    pub fn host(&self) -> Host {
        Host { http: self.http.clone(), clock: Rc::new(Timers) }
    }

    pub async fn opik(&self, opik: &OpikSpec, host: Host) -> Result<Client> {
        let settings = Settings {
            url: opik.url.clone(),
            workspace: opik.workspace.clone(),
            api_key: self.credentials(&Service::Opik(opik.clone())).secret_key,
            auth_scheme: opik.auth_scheme.clone(),
            patience: Patience::default(),
        };
        Client::connect(host, settings).await
    }

    pub async fn langfuse(&self, spec: &LangfuseSpec, host: Host) -> Result<langfuse::Client> {
        let Credentials { access_key: public_key, secret_key, .. } =
            self.credentials(&Service::Langfuse(spec.clone()));
        let settings = langfuse::Settings {
            url: spec.url.clone(),
            public_key,
            secret_key,
            patience: Patience::default(),
        };
        langfuse::Client::connect(host, settings).await
    }

    pub fn memory_core(&self, gateway: &Destination) -> Result<MemoryCore> {
        let connection = Connection {
            url: gateway.address.clone(),
            service_id: gateway.service_id.clone(),
            key: self.credentials(&Service::MemoryCore(gateway.clone())).secret_key,
        };
        MemoryCore::new(self.host(), &connection, Patience::default())
    }

    pub fn embedder(&self, service: &EmbeddingService) -> Result<Embedder> {
        Embedder::new(
            self.host(),
            service,
            self.credentials(&Service::Embeddings(service.clone())).secret_key,
        )
    }

    pub fn bucket(&self, bucket: &BucketAddress) -> Result<Bucket> {
        let location = Location::parse(&bucket.url, &bucket.settings)?;
        let credentials = self.credentials(&Service::Bucket(bucket.clone()));
        Ok(Bucket::new(self.direct.clone(), location, credentials, Patience::default())?
            .called_from(&self.origin))
    }
}

/// What a key belongs to, so that it is never sent anywhere else.
fn address(service: &Service) -> String {
    let origin = service.origin().unwrap_or_default();
    match service {
        Service::Opik(_) => format!("opik {origin}"),
        Service::Langfuse(_) => format!("langfuse {origin}"),
        Service::Embeddings(_) => format!("embeddings {origin}"),
        Service::MemoryCore(Destination { address, service_id }) => {
            // A task names its store as the core spells it, which may not be as it was typed.
            let typed =
                Connection { url: address.clone(), service_id: service_id.clone(), key: Secret::default() };
            let store = MemoryCore::new(host(), &typed, Patience::default()).map(|store| store.destination());
            format!("memory {}", store.unwrap_or_default())
        }
        Service::Bucket(BucketAddress { url, .. }) => {
            let scheme_and_bucket: Vec<&str> = url.trim().split('/').take(3).collect();
            format!("bucket {} {origin}", scheme_and_bucket.join("/"))
        }
    }
}
