//! An import of conversations, as one task.

use super::people::expect_no_group;
use super::{Addressed, People, Report, Transfer, address};
use crate::Result;
use crate::conversation::Conversation;
use crate::store::Scope;
use crate::task::{Task, TaskKind, TaskState};

impl Transfer {
    /// A new task for this store, not yet saved.
    pub fn task(&self, kind: TaskKind, source: &str, scope: &Scope) -> Task {
        let (source, destination, scope) = (source.to_owned(), self.store.destination(), scope.normalized());
        Task { source, destination, scope, ..Task::new(kind, &*self.clock) }
    }

    /// Writes what the store lacks of these conversations, as one task, and reads it back. Doing it again is how
    /// an import is resumed, and how it is repaired.
    pub async fn import(
        &self,
        source: &str,
        conversations: &[&Conversation],
        scope: &Scope,
        people: &People,
    ) -> Result<Report> {
        self.import_as(self.task(TaskKind::ImportTraces, source, scope), conversations, people).await
    }

    /// As [`Self::import`], for a host that has made the task itself.
    pub async fn import_as(
        &self,
        task: Task,
        conversations: &[&Conversation],
        people: &People,
    ) -> Result<Report> {
        let Addressed { parcels, held_back } = self.admit(conversations, &task.scope, people)?;
        let resumes = self.checkpoint.unfinished(&task).is_some_and(|task| task.state != TaskState::Waiting);
        let mut task = if self.options.dry_run { task } else { self.checkpoint.begin(task).await? };
        let mut run = self.run(&task.id);
        held_back.into_iter().for_each(|held| run.hold_back(held));
        let fed = run.feed(&parcels).await;
        // A run that was killed never saved its count, but the store shows how far it got.
        let earlier = if resumes { run.report.already_there.max(task.done) } else { 0 };
        task.total = Some(earlier + run.report.planned_messages);
        task.done = earlier + run.report.imported_messages;
        let result = match fed {
            Ok(()) => run.finish().await,
            Err(error) => Err(error),
        };
        if self.options.dry_run {
            return result;
        }
        task.end(result.as_ref().err(), &*self.clock);
        let saved = self.checkpoint.save(&task).await;
        result.and_then(|report| saved.map(|()| report))
    }

    /// Everything that can stop an import before it asks the store: the right person, and the size of sessions.
    pub fn admit<'a>(
        &self,
        conversations: &[&'a Conversation],
        scope: &Scope,
        people: &People,
    ) -> Result<Addressed<'a>> {
        if *people == People::Unsaid {
            self.expect_one_person(
                scope,
                conversations.iter().flat_map(|each| &each.people).map(String::as_str),
            )?;
            expect_no_group(conversations)?;
        }
        let addressed = address(conversations, scope, people);
        addressed.parcels.iter().try_for_each(|parcel| self.options.wanted(parcel.conversation).map(drop))?;
        Ok(addressed)
    }
}
