//! A running task's events as lines, in the original importer's form where it has one.

use memferry_core::conversation::Project;
use memferry_core::monitor::{BatchReport, Event, HeldBack, Monitor};
use memferry_core::{Text, text};

use super::{Console, one_line};
use crate::signals;

impl Console {
    /// Shows a task's events, and cancels it on Ctrl-C, SIGTERM or SIGHUP.
    pub fn monitor(&self) -> Monitor {
        let console = self.clone();
        let monitor = Monitor::new(move |event| console.show(event));
        let running = monitor.clone();
        signals::listen();
        tokio::task::spawn_local(async move {
            signals::stopping().await;
            running.cancel();
        });
        monitor
    }

    pub fn learn_projects(&self, projects: &[Project]) {
        self.projects
            .borrow_mut()
            .extend(projects.iter().map(|project| (project.id.clone(), project.name.clone())));
    }

    /// `what` is a field such as `trace=…`.
    pub fn skipped(&self, project_id: &str, what: &str, reason: &Text) {
        self.aside(&one_line(&format!(
            "[skip] project={} {what} {}",
            self.project(project_id),
            self.words(reason)
        )));
    }

    pub fn held_back(&self, held: &HeldBack) {
        let trace = held.trace_ids.first().map(|id| format!("trace={id} ")).unwrap_or_default();
        let people: String = held.people.iter().map(|person| format!(" person={person}")).collect();
        let what = format!("{trace}session={}{people} messages={}", held.session_id, held.messages);
        self.skipped(&held.project_id, &what, &held.reason.label());
    }

    fn project(&self, id: &str) -> String {
        self.projects.borrow().get(id).map_or(id, String::as_str).to_owned()
    }

    fn show(&self, event: Event) {
        match event {
            Event::Progress(progress) => self.bar.show(progress, self.language),
            Event::Pipeline(_) => {}
            Event::Estimate(cost) => {
                let Text { en, zh } = cost.describe();
                self.tell(&text!("Planned          {en}", "本次计划         {zh}"));
            }
            Event::TimeLeft { seconds } => self.bar.show_time_left(seconds, self.language),
            Event::Warning { message, .. } => self.warn(&message),
            Event::Batch(batch) => self.line(&one_line(&self.batch_line(&batch))),
            Event::HeldBack(held) => self.held_back(&held),
        }
    }

    fn batch_line(&self, batch: &BatchReport) -> String {
        let BatchReport { session_id, number, of, messages, .. } = batch;
        // Memories and saved conversations have no project, and each has its own user.
        let origin = match batch.trace_id {
            Some(_) => format!("project={}", self.project(&batch.project_id)),
            None => format!("user={}", batch.user_id),
        };
        let trace = batch.trace_id.as_ref().map(|id| format!(" trace={id}")).unwrap_or_default();
        let (tag, count) = if batch.dry_run { ("dry-run", "messages") } else { ("import", "accepted") };
        format!("[{tag}] {origin}{trace} session={session_id} batch={number}/{of} {count}={messages}")
    }
}
