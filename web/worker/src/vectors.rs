//! The task that gives this browser's memories their vectors, and the vector of a search.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

use futures::future::{Either, select};
use memferry_core::monitor::{self, Monitor};
use memferry_core::ports::Clock;
use memferry_core::search::{EmbeddingService, Model, Vector};
use memferry_core::stores::local::{self, Coverage};
use memferry_core::{Error, ErrorCode, Result, error};
use memferry_web_ports::Timers;
use memferry_web_protocol::{Event, Service, VectorState, VectorTask};
use wasm_bindgen_futures::spawn_local;

use crate::app::App;
use crate::outbox::{Throttle, emit};
use crate::storage::{Embeddings, Storage, TabLock};

/// How soon it notices that another tab has paused it, changed it or turned it off.
const MILLIS_BETWEEN_LOOKS: u64 = 500;

#[derive(Default)]
pub struct Vectors {
    run: RefCell<Option<Rc<Monitor>>>,
    /// It stays until the user tries again, so that a broken service is not called over and over.
    failure: RefCell<Option<Error>>,
    /// Paging asks for the same search again.
    last_search: RefCell<Option<(String, Model, Vector)>>,
}

impl Vectors {
    pub fn stop(&self) {
        self.run.take().iter().for_each(|monitor| monitor.cancel());
        self.failure.take();
        self.last_search.take();
    }
}

/// Also starts the work, if there is some and nothing holds it.
pub async fn describe(app: &Rc<App>) -> Result<Option<VectorTask>> {
    let storage = app.storage()?;
    let Some(embeddings) = storage.embeddings().await? else { return Ok(None) };
    let coverage = local::coverage(&*storage.blocks, &embeddings.model).await?;
    let state = match app.vectors.failure.borrow().clone() {
        _ if lacks_key(app, &embeddings) => VectorState::NeedsKey,
        Some(error) => VectorState::Failed(error),
        None if coverage.done == coverage.total => VectorState::Complete,
        None if embeddings.paused => VectorState::Paused,
        None => VectorState::Running,
    };
    let task = VectorTask { service: embeddings.service.clone(), coverage, state };
    if task.state == VectorState::Running && app.vectors.run.borrow().is_none() {
        launch(app.clone(), embeddings, task.clone());
    }
    Ok(Some(task))
}

/// Tells the page how things stand. If storage has failed, it has been told that.
pub async fn announce(app: &Rc<App>) {
    if let Ok(task) = describe(app).await {
        emit(Event::Vectors(task));
    }
}

/// Nothing is stored until the service has answered, so neither is a key that was pasted into the wrong field.
pub async fn make(app: &Rc<App>, service: EmbeddingService) -> Result<()> {
    let (storage, services) = (app.storage()?, &app.ports.services);
    let known = storage.embeddings().await?.map(|embeddings| embeddings.model);
    let model = services.embedder(&service)?.identify(known).await?;
    let keyed = services.has_key(&Service::Embeddings(service.clone()));
    change(app, Some(Embeddings { service, model, keyed, paused: false })).await
}

pub async fn pause(app: &Rc<App>) -> Result<()> {
    let embeddings = app.storage()?.embeddings().await?;
    change(app, embeddings.map(|embeddings| Embeddings { paused: true, ..embeddings })).await
}

pub async fn remove(app: &Rc<App>) -> Result<()> {
    change(app, None).await?;
    // Whichever tab was making them has stopped saving once it gives this up.
    let _alone = TabLock::for_vectors().await?;
    local::remove_vectors(&*app.storage()?.blocks).await
}

/// `None` until an address has been given.
pub async fn embed_search(app: &Rc<App>, typed: &str) -> Result<Option<(Model, Vector)>> {
    let Some(embeddings) = app.storage()?.embeddings().await? else { return Ok(None) };
    if let Some((last, model, vector)) = app.vectors.last_search.borrow().clone()
        && (last.as_str(), &model) == (typed, &embeddings.model)
    {
        return Ok(Some((model, vector)));
    }
    if lacks_key(app, &embeddings) {
        return Err(error!(
            Auth,
            "Keys are never stored; enter the embeddings service's key again.",
            "密钥不会被保存；请重新输入向量服务的密钥。"
        ));
    }
    let Embeddings { service, model, .. } = embeddings;
    match app.ports.services.embedder(&service)?.embed_search(&model, typed).await {
        Ok(vector) => {
            app.vectors.last_search.replace(Some((typed.to_owned(), model.clone(), vector.clone())));
            Ok(Some((model, vector)))
        }
        Err(error) => {
            if error.code == ErrorCode::Mismatch {
                app.vectors.failure.replace(Some(error.clone()));
                announce(app).await;
            }
            Err(error)
        }
    }
}

async fn change(app: &Rc<App>, embeddings: Option<Embeddings>) -> Result<()> {
    app.storage()?.set_embeddings(embeddings.as_ref()).await?;
    app.vectors.stop();
    announce(app).await;
    Ok(())
}

fn lacks_key(app: &App, embeddings: &Embeddings) -> bool {
    embeddings.keyed && !app.ports.services.was_asked(&Service::Embeddings(embeddings.service.clone()))
}

fn launch(app: Rc<App>, embeddings: Embeddings, shown: VectorTask) {
    let throttle = Throttle::default();
    let monitor = Rc::new(Monitor::new(move |event| match event {
        monitor::Event::Progress(progress) if throttle.lets_through(progress) => {
            let coverage = Coverage { done: progress.done, total: progress.total.unwrap_or_default() };
            emit(Event::Vectors(Some(VectorTask { coverage, ..shown.clone() })));
        }
        _ => {}
    }));
    app.vectors.run.replace(Some(monitor.clone()));
    spawn_local(async move {
        let outcome = run(&app, &embeddings, &monitor).await;
        if app.vectors.run.borrow_mut().take_if(|latest| Rc::ptr_eq(latest, &monitor)).is_some() {
            app.vectors.failure.replace(outcome.err().filter(|error| error.code != ErrorCode::Cancelled));
        }
        announce(&app).await;
    });
}

async fn run(app: &App, embeddings: &Embeddings, monitor: &Monitor) -> Result<()> {
    let (storage, embedder) = (app.storage()?, app.ports.services.embedder(&embeddings.service)?);
    // Two tabs would pay for the same vectors twice.
    let _alone = monitor.unless_cancelled(TabLock::for_vectors()).await?;
    if has_changed(storage, embeddings).await {
        return Ok(());
    }
    let making = pin!(local::make_vectors(&*storage.blocks, &embedder, &embeddings.model, &Timers, monitor));
    let watching = pin!(async {
        while !has_changed(storage, embeddings).await {
            Timers.sleep(MILLIS_BETWEEN_LOOKS).await;
        }
        monitor.cancel();
    });
    match select(making, watching).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(((), stopping)) => stopping.await,
    }
}

async fn has_changed(storage: &Storage, embeddings: &Embeddings) -> bool {
    storage.embeddings().await.is_ok_and(|stored| stored.as_ref() != Some(embeddings))
}
