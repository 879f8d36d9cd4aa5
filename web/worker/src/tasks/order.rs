//! From what the page asks for to a task on the list.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use memferry_core::conversation::{Conversation, Filter};
use memferry_core::store::Scope;
use memferry_core::task::{Monitor, Task, TaskKind, TaskState};
use memferry_core::transfer::{Options, SessionCheck, address, outline};
use memferry_core::{Result, error, memory};
use memferry_web_ports::Timers;
use memferry_web_protocol::{Chosen, Export, Import, ImportPlan, Site, Span};

use super::entry::Entry;
use super::job::{Job, Order, Outcome};
use super::material::Material;
use super::perform::{Doing, export_target, prepare};
use super::run::{Cause, launch};
use super::sync;
use crate::app::App;
use crate::preview::Loaded;

const MOST_LISTED: usize = 100;
const MEMORIES_A_MODEL_CALL: u64 = 10;

/// The import of what is loaded, and the name of its source.
pub fn order_of(app: &App, mut import: Import) -> Result<(Order, Material, String)> {
    // The material holds what the filter chose, and a search need not be stored.
    let filter = std::mem::take::<Filter>(&mut import.filter);
    Ok(match app.desk.get()? {
        Loaded::Traces(view) => {
            let order = Order::Conversations { import, stitch: !view.options.no_stitch };
            (order, Material::of(&view.settled(&filter)?), view.name.clone())
        }
        Loaded::Memories(view) => (
            Order::Memories { import, origin: view.origin.clone(), filter: view.filter.clone() },
            Material::Memories { files: view.files.clone(), preview: view.preview.clone() },
            view.source.label(),
        ),
    })
}

pub fn chosen_counts<'a>(conversations: impl Iterator<Item = &'a Conversation>) -> Chosen {
    let (mut chosen, options) = (Chosen::default(), Options::default());
    for conversation in conversations {
        chosen.conversations += 1;
        chosen.messages += conversation.messages.len() as u64;
        let batches = outline(conversation, &options, true).unwrap_or_default();
        chosen.model_calls += batches.iter().map(|batch| batch.model_calls as u64).sum::<u64>();
    }
    chosen
}

pub async fn plan_import(app: &App, import: Import) -> Result<ImportPlan> {
    let (scope, extracts) = (import.scope.clone(), import.site != Site::Browser);
    let (order, material, _) = order_of(app, import)?;
    let listed = Span::first(MOST_LISTED);
    let mut plan = ImportPlan::default();
    match prepare(app, &order, &material, &Monitor::silent()).await? {
        Doing::Conversations { transfer, conversations, people } => {
            let conversations: Vec<_> = conversations.iter().collect();
            let addressed = address(&conversations, &scope, &people);
            let mut speakers = BTreeMap::<&String, u64>::new();
            conversations
                .iter()
                .flat_map(|one| &one.people)
                .for_each(|id| *speakers.entry(id).or_default() += 1);
            plan.chosen = chosen_counts(addressed.parcels.iter().map(|parcel| parcel.conversation));
            plan.people = listed.of(speakers.into_iter(), |(id, count)| (id.clone(), count));
            plan.held_back =
                listed.of(addressed.held_back.into_iter(), |held| (held.session_id, held.reason.label()));
            plan.refusal = transfer.admit(&conversations, &scope, &people).err();
        }
        Doing::Memories { import, preview } => {
            let messages = preview.memories + preview.messages;
            plan.chosen =
                Chosen { conversations: 0, messages, model_calls: messages.div_ceil(MEMORIES_A_MODEL_CALL) };
            plan.people = listed.of(preview.people.iter(), |(id, count)| (id.clone(), *count));
            match import.notes(&preview) {
                Ok(notes) => plan.notes = notes,
                Err(refusal) => plan.refusal = Some(refusal),
            }
        }
        Doing::Export { .. } => {}
    }
    plan.chosen.model_calls *= u64::from(extracts);
    Ok(plan)
}

pub async fn import(app: &Rc<App>, import: Import) -> Result<String> {
    let (order, material, source) = order_of(app, import)?;
    submit(app, order, material, &source, None, Vec::new()).await
}

pub async fn plan_export(app: &App, export: Export) -> Result<Vec<String>> {
    match export.bucket.map(|address| export_target(app, address)).transpose()? {
        Some((folder, Some(name))) => memory::files_replaced(&folder, &name, export.with_conversations).await,
        _ => Ok(Vec::new()),
    }
}

pub async fn export(app: &Rc<App>, export: Export) -> Result<String> {
    if let Some(bucket) = &export.bucket {
        app.services.bucket(bucket)?;
    }
    submit(app, Order::Export(export), Material::None, "", None, Vec::new()).await
}

/// Checks what can be checked at once, puts the task on the list and starts it. `again` is a task to run once
/// more. Otherwise the same job's unfinished task is carried on, so that one undo takes back all of it.
pub async fn submit(
    app: &Rc<App>,
    order: Order,
    material: Material,
    source: &str,
    again: Option<Task>,
    replace: Vec<SessionCheck>,
) -> Result<String> {
    let scope = order.scope();
    app.store(order.site()).await?.check(&scope.normalized()).await?;
    let fresh = new_task(prepare(app, &order, &material, &Monitor::silent()).await?, source, scope)?;
    sync(app).await?;

    let _changing = app.tasks.changing.lock().await;
    let same_job = |entry: &&Rc<Entry>| {
        let task = &entry.state.borrow().task;
        let identity =
            |task: &Task| (task.kind, task.job.clone(), task.destination.clone(), task.scope.clone());
        task.kind != TaskKind::Export && identity(task) == identity(&fresh)
    };
    let last = app.tasks.entries.borrow().iter().rfind(same_job).map(|entry| entry.task());
    let task =
        again.or(last.filter(|task| task.state != TaskState::Succeeded && !task.undone)).unwrap_or(fresh);
    let known = app.tasks.find(&task.id);
    if let Some(entry) = known.as_ref().filter(|entry| entry.monitor().is_some()) {
        if !replace.is_empty() {
            return Err(error!(
                Busy,
                "That task has not ended; wait for it.", "该任务尚未结束；请等待它完成。"
            ));
        }
        entry.set_paused(false);
        return Ok(task.id);
    }

    let job = Job {
        task: task.clone(),
        keyed: order.services().into_iter().filter(|service| app.services.has_key(service)).collect(),
        order,
        paused: false,
        replace,
        backups: known.as_ref().map(|entry| entry.job().backups).unwrap_or_default(),
        outcome: Outcome::default(),
    };
    app.storage()?.jobs.save(&task.id, &job).await?;
    let entry = known.unwrap_or_else(|| {
        let entry = Entry::new(job.clone(), task.clone());
        app.tasks.entries.borrow_mut().push(entry.clone());
        entry
    });
    let mut state = entry.state.borrow_mut();
    (state.job, state.material) = (job, Some(material));
    drop(state);
    launch(app, &entry, Cause::Asked);
    Ok(task.id)
}

fn new_task(doing: Doing, source: &str, scope: &Scope) -> Result<Task> {
    Ok(match doing {
        Doing::Conversations { transfer, conversations, people } => {
            let parcels = transfer.admit(&conversations.iter().collect::<Vec<_>>(), scope, &people)?.parcels;
            let mut hasher = DefaultHasher::new();
            parcels
                .iter()
                .for_each(|parcel| (&parcel.conversation.session_id, &parcel.scope).hash(&mut hasher));
            Task {
                job: format!("{:016x}", hasher.finish()),
                ..transfer.task(TaskKind::ImportTraces, source, scope)
            }
        }
        Doing::Memories { import, preview } => import.notes(&preview).map(|_| import.task(&preview))?,
        Doing::Export { export, .. } => export.task(&Timers),
    })
}
