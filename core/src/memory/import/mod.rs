//! Brings memories, and saved conversations, from files or another store into a store.

mod holdings;
mod owners;
mod parcels;
mod sorter;
mod verify;
mod write;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use self::holdings::Holdings;
use self::owners::Owners;
use self::sorter::Sorter;
pub use self::verify::Verified;
use super::failures::save_lines;
use super::{Failures, Filter, Preview, Site, Source};
use crate::ports::{Clock, Output};
use crate::task::{Checkpoint, Monitor, Task, TaskKind, TaskState};
use crate::transfer::{self, IdMap, Transfer};
use crate::{Result, Text, digest, text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The one that the preview was made with.
    pub filter: Filter,
    /// Leaves out a memory if the same user and agent have its text already.
    pub skip_existing: bool,
    /// Gives everything to the destination's user, whatever its `actor_id`.
    pub one_user: bool,
    /// Gives everything to the destination's agent, whatever its `assistant_id`.
    pub one_agent: bool,
    /// From `actor_id` to the destination's user ids.
    pub user_map: Option<IdMap>,
}

/// Every step takes the [`Preview`] of the same source and filter, so nothing is written before the manifest,
/// the limits and the people have been checked.
#[derive(Clone)]
pub struct Import {
    pub source: Source,
    pub destination: Site,
    pub options: Options,
    /// Pacing, and whether it is a dry run.
    pub writing: transfer::Options,
    pub checkpoint: Checkpoint,
    pub clock: Rc<dyn Clock>,
    pub monitor: Monitor,
}

/// What became of the memories and saved messages that did not fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// In a dry run, those that would be.
    pub written: u64,
    /// An earlier run of the same import had written them.
    pub already_there: u64,
    pub skipped_existing: u64,
    /// L2 and L3 texts that belong to no one user, and that Memory Core builds again by itself.
    pub shared: u64,
}

impl Counts {
    fn all(&self) -> u64 {
        self.written + self.already_there + self.skipped_existing + self.shared
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    pub task: Task,
    pub counts: Counts,
    /// An estimate.
    pub model_calls: u64,
}

impl Import {
    /// What to tell the user before it starts. It fails if the import would be refused.
    pub fn notes(&self, preview: &Preview) -> Result<Vec<Text>> {
        let mut notes = Owners::new(self, preview)?.notes(preview);
        if self.destination.is_memory_core() && preview.memories > 0 {
            notes.push(Preview::memory_core_note());
        }
        let earlier = self.last_task(preview).filter(|task| task.state == TaskState::Succeeded);
        if let Some(Task { id, .. }) = earlier.filter(|_| preview.memories > 0 && !self.options.skip_existing)
        {
            notes.push(text!(
                "Task {id} has imported these memories already, and an import does not remove duplicates; --skip-existing leaves out those that are there.",
                "任务 {id} 已导入过这些记忆，而导入不会去重；使用 --skip-existing 可跳过已有的记忆。"
            ));
        }
        Ok(notes)
    }

    /// Whether the destination names a user, and the records go to others.
    pub fn passes_over_user(&self, preview: &Preview) -> Result<bool> {
        Ok(Owners::new(self, preview)?.passes_over_user())
    }

    /// The last task of this same import if it is unfinished, so that running it carries on. Otherwise a new,
    /// waiting one, whose memories are a further copy.
    pub fn task(&self, preview: &Preview) -> Task {
        let job = self.fingerprint(preview);
        let earlier = self.tasks_of(&job);
        if let Some(last) = earlier.first().filter(|task| task.state != TaskState::Succeeded && !task.undone)
        {
            return last.clone();
        }
        let copies = earlier.iter().filter_map(|task| task.job.strip_prefix(&job)?.parse::<u32>().ok());
        Task {
            source: self.source.label(),
            destination: self.destination.destination(),
            scope: self.destination.scope.clone(),
            job: format!("{job}{}", copies.max().unwrap_or(0).saturating_add(1)),
            total: Some(preview.records()),
            ..Task::new(TaskKind::ImportMemories, &*self.clock)
        }
    }

    /// The last task of this same import that has not been undone.
    pub fn last_task(&self, preview: &Preview) -> Option<Task> {
        self.tasks_of(&self.fingerprint(preview)).into_iter().find(|task| !task.undone)
    }

    /// Writes what the destination lacks of `task`, and keeps its record in the checkpoint. Running the same
    /// task again never doubles a record.
    pub async fn run(&self, task: Task, preview: &Preview) -> Result<Imported> {
        self.carry_out(task, preview, false).await
    }

    /// Writes what [`Self::verify`] finds missing.
    pub async fn repair(&self, preview: &Preview) -> Result<Imported> {
        match self.last_task(preview) {
            Some(task) => self.run(task, preview).await,
            None => self.carry_out(self.task(preview), preview, !self.options.skip_existing).await,
        }
    }

    async fn carry_out(&self, task: Task, preview: &Preview, adopt_all: bool) -> Result<Imported> {
        Owners::new(self, preview)?;
        let total = Some(preview.records());
        let task = Task { state: TaskState::Running, finished_at: None, error: None, total, ..task };
        let mut outcome = Imported { task, counts: Counts::default(), model_calls: 0 };
        self.save(&outcome.task).await?;
        let written = write::write(self, preview, adopt_all, &mut outcome).await;
        outcome.task.end(written.as_ref().err(), &*self.clock);
        let saved = self.save(&outcome.task).await;
        written.and(saved).map(|()| outcome)
    }

    /// Writes every line that this import skips, for the user to mend and import again.
    pub async fn save_failures(&self, preview: &Preview, output: Box<dyn Output>) -> Result<String> {
        let owners = Owners::new(self, preview)?;
        save_lines(
            &self.source,
            &self.options.filter,
            &|entry| owners.of(entry).is_err(),
            output,
            &self.monitor,
        )
        .await
    }

    async fn save(&self, task: &Task) -> Result<()> {
        if self.writing.dry_run { Ok(()) } else { self.checkpoint.save(task).await }
    }

    /// The same for the same records going to the same people. It ends in a dot, for the copy's number.
    fn fingerprint(&self, preview: &Preview) -> String {
        let source = match &self.source {
            Source::Files(_) => (preview.digest.clone(), None),
            Source::Store { site, with_conversations } => {
                (site.label(), Some((&site.scope, with_conversations)))
            }
        };
        let job = (source, self.destination.destination().service_id, &self.destination.scope, &self.options);
        format!("{:016x}.", digest::of_id(&serde_json::to_string(&job).expect("a job has only text keys")))
    }

    /// Newest first.
    fn tasks_of(&self, fingerprint: &str) -> Vec<Task> {
        let (mut tasks, destination) = (self.checkpoint.tasks(), self.destination.destination());
        tasks.retain(|task| task.job.starts_with(fingerprint) && task.destination == destination);
        tasks
    }

    /// What tells a task's records from others. In Memory Core it must outlive the checkpoint.
    fn mark<'t>(&self, task: &'t Task) -> &'t str {
        if self.destination.is_memory_core() { &task.job } else { &task.id }
    }

    fn holdings<'a>(&'a self, mark: Option<&'a str>) -> Holdings<'a> {
        Holdings::new(&self.destination, mark, self.options.skip_existing)
    }

    fn sorter<'a>(&'a self, preview: &Preview, holdings: Option<Holdings<'a>>) -> Result<Sorter<'a>> {
        let (owners, monitor) = (Owners::new(self, preview)?, &self.monitor);
        Ok(Sorter { owners, holdings, monitor, counts: Counts::default(), failures: Failures::default() })
    }

    fn transfer(&self) -> Transfer {
        Transfer {
            store: self.destination.conversations.clone(),
            checkpoint: self.checkpoint.clone(),
            clock: self.clock.clone(),
            monitor: self.monitor.clone(),
            options: self.writing.clone(),
        }
    }
}
