//! Hands a job to the core.

use std::rc::Rc;

use memferry_core::bucket::Bucket;
use memferry_core::conversation::Conversation;
use memferry_core::order::Gather;
use memferry_core::ports::{Clock, Folder};
use memferry_core::task::{Monitor, Task};
use memferry_core::transfer::{self, HeldBack, IdMap, Transfer};
use memferry_core::{Result, Text, memory, text};
use memferry_web_ports::Timers;
use memferry_web_protocol::{BucketAddress, Export, Import, People};

use super::entry::Entry;
use super::job::Order;
use super::material::{Material, not_kept};
use crate::app::App;
use crate::files::{Downloads, Recipient};
use crate::preview::memory_source;

/// An order, in the core's terms.
pub enum Doing {
    Conversations { transfer: Transfer, conversations: Rc<[Conversation]>, people: transfer::People },
    Memories { import: Box<memory::Import>, preview: Rc<memory::Preview> },
    Export { export: Box<memory::Export>, order: Box<Export> },
}

pub async fn prepare(app: &App, order: &Order, material: &Material, monitor: &Monitor) -> Result<Doing> {
    match (order, material) {
        (Order::Conversations { import, stitch }, Material::Conversations(conversations)) => {
            let options = transfer::Options { stitch: *stitch, ..writing(import) };
            let people = match &import.people {
                People::Guard => transfer::People::Unsaid,
                People::OneUser => transfer::People::OneUser,
                People::Each { map } => transfer::People::EachTheirOwn { ids: id_map(map) },
            };
            let transfer = app.transfer(&import.site, options, monitor).await?;
            Ok(Doing::Conversations { transfer, conversations: conversations.clone(), people })
        }
        (Order::Memories { import, origin, filter }, Material::Memories { files, preview }) => {
            let options = memory::Options {
                filter: filter.clone(),
                skip_existing: import.skip_existing,
                one_user: import.people == People::OneUser,
                user_map: if let People::Each { map } = &import.people { id_map(map) } else { None },
                ..memory::Options::default()
            };
            let import = Box::new(memory::Import {
                source: memory_source(app, origin, files).await?,
                destination: app.memory_site(&import.site, &import.scope).await?,
                options,
                writing: writing(import),
                checkpoint: app.storage()?.checkpoint().await?,
                clock: Rc::new(Timers),
                monitor: monitor.clone(),
            });
            Ok(Doing::Memories { import, preview: preview.clone() })
        }
        (Order::Export(order), _) => {
            let export = memory::Export {
                site: app.memory_site(&order.site, &order.scope).await?,
                filter: order.filter.clone(),
                with_conversations: order.with_conversations,
                file_name: None,
            };
            Ok(Doing::Export { export: Box::new(export), order: Box::new(order.clone()) })
        }
        _ => Err(not_kept()),
    }
}

fn writing(import: &Import) -> transfer::Options {
    transfer::Options { new_sessions: import.new_sessions, ..transfer::Options::default() }
}

fn id_map(pairs: &[(String, String)]) -> Option<IdMap> {
    (!pairs.is_empty()).then(|| IdMap(pairs.iter().cloned().gather()))
}

pub async fn perform(app: &App, entry: &Entry, material: &Material, monitor: &Monitor) -> Result<()> {
    let task = entry.task();
    replace(app, entry, monitor).await?;
    let (written, already_there, notes) = match prepare(app, &entry.job().order, material, monitor).await? {
        Doing::Conversations { transfer, conversations, people } => {
            let report = transfer.import_as(task, &conversations.iter().collect::<Vec<_>>(), &people).await?;
            (report.imported_messages, report.already_there, held_back_notes(&report.held_back))
        }
        Doing::Memories { import, preview } => {
            entry.state.borrow_mut().job.outcome.with_messages = preview.messages > 0;
            let counts = import.run(task, &preview).await?.counts;
            (counts.written, counts.already_there + counts.skipped_existing, Vec::new())
        }
        Doing::Export { export, order } => {
            entry.state.borrow_mut().job.outcome.with_messages = order.with_conversations;
            let exported = run_export(app, *export, &order, task, &entry.downloads, monitor).await?;
            (exported.task.done, 0, exported.manifest.notes)
        }
    };
    let mut state = entry.state.borrow_mut();
    (state.job.outcome.written, state.job.outcome.already_there) = (written, already_there);
    for note in notes {
        state.note(note);
    }
    Ok(())
}

/// A bucket address that ends in `.jsonl` names the file; any other is a folder.
pub fn export_target(app: &App, mut address: BucketAddress) -> Result<(Bucket, Option<String>)> {
    let mut file_name = None;
    if let Some((folder, name)) =
        address.url.trim().rsplit_once('/').filter(|(_, name)| name.ends_with(".jsonl"))
    {
        (file_name, address.url) = (Some(name.to_owned()), format!("{folder}/"));
    }
    Ok((app.services.bucket(&address)?, file_name))
}

async fn run_export(
    app: &App,
    mut export: memory::Export,
    order: &Export,
    task: Task,
    downloads: &Downloads,
    monitor: &Monitor,
) -> Result<memory::Exported> {
    let folder: Box<dyn Folder> = match order.bucket.clone() {
        Some(address) => {
            let (bucket, file_name) = export_target(app, address)?;
            export.file_name = file_name;
            Box::new(bucket)
        }
        None => Box::new(downloads.clone()),
    };
    export.run(task, &*folder, &app.storage()?.checkpoint().await?, &Timers, monitor).await
}

/// A download can be declined, so the old rows are also kept with the task before any is deleted.
async fn replace(app: &App, entry: &Entry, monitor: &Monitor) -> Result<()> {
    let job = entry.job();
    if job.replace.is_empty() {
        return Ok(());
    }
    let (jobs, id, number) = (app.storage()?.jobs.clone(), entry.id.clone(), job.backups.len());
    let name = format!("replaced_{id}_{}.jsonl", Timers.now());
    let transfer = app.transfer(job.order.site(), transfer::Options::default(), monitor).await?;
    let mut with_backup = job.clone();
    with_backup.backups.push(name.clone());
    let (keeper, kept) = (jobs.clone(), with_backup.clone());
    let keep: Recipient = Box::new(move |blob| {
        Box::pin(async move {
            keeper.save_backup(&id, number, &blob).await?;
            keeper.save(&id, &kept).await
        })
    });
    let replaced = transfer.replace(&job.replace, crate::files::download(&name, keep)).await;
    if jobs.backups(&entry.id).await?.len() > number {
        entry.state.borrow_mut().job.backups = with_backup.backups;
    }
    replaced?;
    entry.state.borrow_mut().job.replace.clear();
    jobs.save(&entry.id, &entry.job()).await
}

fn held_back_notes(held_back: &[HeldBack]) -> Vec<Text> {
    let mut counts = Vec::new();
    for held in held_back {
        match counts.iter_mut().find(|(reason, _)| *reason == held.reason) {
            Some((_, count)) => *count += 1,
            None => counts.push((held.reason, 1)),
        }
    }
    let note = |(reason, count): (transfer::HoldReason, u64)| {
        let Text { en, zh } = reason.label();
        text!("{en} ({count} in all)", "{zh}（共 {count} 个）")
    };
    counts.into_iter().map(note).collect()
}
