//! What a job has open: its source, its stores and its checkpoint.

use std::collections::BTreeSet;
use std::rc::Rc;

use async_once_cell::OnceCell;

use super::contents::Kind;
use super::ports::{Access, OpenCheckpoint, Ports};
use super::spec::{JobSpec, SourceSpec, StoreSpec};
use super::{checks, files};
use crate::checkpoint::Checkpoint;
use crate::monitor::Monitor;
use crate::sources::langfuse::Langfuse;
use crate::sources::opik::Opik;
use crate::sources::records::{RecordSource, StoreSource, UserSearch};
use crate::sources::{Files, Source};
use crate::stores::{Context, Profile, Stores, WriteOptions};
use crate::sync::Engine;
use crate::{Error, Result, error};

/// It opens the source and the checkpoint when they are first needed, and holds them until it is dropped.
pub(super) struct Resources {
    pub spec: JobSpec,
    pub ports: Rc<dyn Ports>,
    pub monitor: Monitor,
    source: OnceCell<OpenSource>,
    checkpoint: OnceCell<OpenCheckpoint>,
}

pub(super) enum OpenSource {
    Traces(Rc<dyn Source>),
    Records(RecordSource),
}

impl Resources {
    pub fn new(spec: JobSpec, ports: Rc<dyn Ports>, monitor: Monitor) -> Self {
        Self { spec, ports, monitor, source: OnceCell::new(), checkpoint: OnceCell::new() }
    }

    pub async fn kind(&self) -> Result<Kind> {
        Ok(match &self.spec.source {
            SourceSpec::Sample | SourceSpec::Opik(_) | SourceSpec::Langfuse(_) => Kind::Traces,
            SourceSpec::Files(files) if files.are_traces => Kind::Traces,
            SourceSpec::Files(_) if matches!(self.source().await?, OpenSource::Traces(_)) => Kind::Traces,
            SourceSpec::Files(_) | SourceSpec::Store(_) => Kind::Records,
        })
    }

    pub async fn access(&self) -> Result<Access> {
        let is_real = !self.spec.writing.dry_run;
        let mut access = Access { records: is_real && self.spec.target.is_some(), ..Access::default() };
        if let Some(store) = self.spec.destination().filter(|_| is_real) {
            access.writes = Some(self.ports.store(store).await?.conversations.destination());
        }
        if let SourceSpec::Store(source) = &self.spec.source {
            access.reads = Some(self.source_stores(source).await?.conversations.destination());
        }
        Ok(access)
    }

    pub async fn check(&self) -> Result<()> {
        let kind = self.kind().await?;
        checks::settings_fit(&self.spec, kind).and_then(|()| checks::target_fits(&self.spec, kind))
    }

    pub async fn source(&self) -> Result<&OpenSource> {
        self.source.get_or_try_init(self.monitor.unless_cancelled(self.open_source())).await
    }

    async fn open_source(&self) -> Result<OpenSource> {
        Ok(match &self.spec.source {
            SourceSpec::Sample => OpenSource::Traces(Rc::new(Files::sample())),
            SourceSpec::Opik(opik) => {
                OpenSource::Traces(Rc::new(Opik::new(self.ports.opik(opik).await?, opik.query.clone())))
            }
            SourceSpec::Langfuse(spec) => {
                OpenSource::Traces(Rc::new(Langfuse::new(self.ports.langfuse(spec).await?, spec.page_size)))
            }
            SourceSpec::Files(spec) => {
                let inputs = self.ports.files(&spec.paths).await?;
                if !spec.are_traces
                    && let Some(files) =
                        files::record_files(&inputs, &spec.paths, &*self.ports, &self.monitor).await?
                {
                    return Ok(OpenSource::Records(RecordSource::Files(files)));
                }
                OpenSource::Traces(Rc::new(Files(inputs)))
            }
            SourceSpec::Store(spec) => {
                let stores = self.source_stores(spec).await?;
                let (checkpoint, store) =
                    (self.context().await?.checkpoint, stores.conversations.destination());
                let known_scopes = checkpoint.scopes(&store);
                let earlier = checkpoint.ledger().earlier_assignments(&store, &spec.scope.normalized());
                let own_agents = match earlier.profile {
                    Profile::AgentPerPerson { .. } => {
                        earlier.scopes.into_values().map(|own| own.agent_id).collect()
                    }
                    _ => BTreeSet::new(),
                };
                let StoreSpec { scope, with_conversations, .. } = spec.clone();
                OpenSource::Records(RecordSource::Store(Box::new(StoreSource {
                    stores,
                    scope,
                    known_scopes,
                    own_agents,
                    with_conversations,
                    search: Some(Rc::new(UserSearch::new(self.spec.scope.clone(), self.ports.clock().now()))),
                })))
            }
        })
    }

    async fn source_stores(&self, source: &StoreSpec) -> Result<Stores> {
        match self.spec.destination() {
            Some(_) => self.ports.store_to_copy(&source.store).await,
            None => self.ports.store(&source.store).await,
        }
    }

    pub async fn store_source(&self) -> Result<&StoreSource> {
        self.check().await?;
        let OpenSource::Records(RecordSource::Store(source)) = self.source().await? else {
            return Err(no_such_target());
        };
        Ok(source)
    }

    pub fn checkpoint_if_open(&self) -> Option<&Checkpoint> {
        self.checkpoint.get().map(|open| &open.checkpoint)
    }

    pub async fn context(&self) -> Result<Context> {
        let open = async { self.ports.checkpoint(&self.access().await?, &self.monitor).await };
        let checkpoint = self.checkpoint.get_or_try_init(open).await?.checkpoint.clone();
        let JobSpec { writing, reading, .. } = &self.spec;
        let options = WriteOptions { stitch: writing.stitch && !reading.no_stitch, ..writing.clone() };
        Ok(Context { checkpoint, clock: self.ports.clock(), monitor: self.monitor.clone(), options })
    }

    pub async fn engine(&self) -> Result<Engine> {
        let stores = self.ports.store(self.spec.destination().ok_or_else(no_such_target)?).await?;
        Ok(Engine { stores, context: self.context().await? })
    }
}

pub(super) fn no_such_target() -> Error {
    error!(
        Usage,
        "This job has no source or target for that step; an import needs a store to write to, and an export one to read.",
        "此作业缺少该步骤所需的数据源或目标；导入需要目标存储，导出需要源存储。"
    )
}
