//! Turns what the page asks for into a job.

use std::rc::Rc;

use memferry_core::Result;
use memferry_core::bucket::Settings;
use memferry_core::job::{
    Contents, Job, JobSpec, LangfuseSpec, MemorySettings, OpikSpec, SourceSpec, StoreSpec, Target,
};
use memferry_core::monitor::Monitor;
use memferry_core::stores::Scope;
use memferry_web_protocol::{Export, Import};

use super::input::Input;
use crate::ports::BrowserPorts;
use crate::preview::{Loaded, Shown};

/// A job that may become a task. Its fields are those of the [`TaskRecord`](super::TaskRecord).
#[derive(Clone)]
pub struct Submission {
    pub spec: JobSpec,
    pub bucket: Settings,
    pub has_cursor: bool,
    /// None for an export.
    pub input: Option<Input>,
}

impl Submission {
    /// The import of what is loaded, and what it would write.
    pub fn of_preview(loaded: &Loaded, import: Import) -> Result<(Self, Contents)> {
        let Import { store, scope, people, merge_people, profile, .. } = import;
        let Loaded { spec, ports, shown, .. } = loaded;
        let target = Some(Target::Store(store));
        let mut spec =
            JobSpec { target, scope, people, merge_people, profile, allow_blank_ids: true, ..spec.clone() };
        (spec.writing.new_sessions, spec.writing.include_undone) =
            (import.new_sessions, import.include_undone);
        (spec.writing.pack, spec.writing.max_model_calls) = (import.pack, import.max_model_calls);
        if let SourceSpec::Opik(OpikSpec { url, .. }) | SourceSpec::Langfuse(LangfuseSpec { url, .. }) =
            &mut spec.source
        {
            // A pasted link may carry anything after its path, a key included.
            url.truncate(url.find(['?', '#']).unwrap_or(url.len()));
        }
        let (contents, has_cursor) = match shown {
            Shown::Traces(view) => {
                spec.filter.exclude = view.exclusions()?;
                (Contents::Traces(Rc::new(view.picked()?)), view.all()?.loaded.cursor.is_some())
            }
            Shown::Records(records) => {
                let Import { skip_existing, again, one_agent, replace_profile, extract_history, .. } = import;
                spec.memories = MemorySettings {
                    skip_existing,
                    again,
                    one_agent,
                    replace_profile,
                    extract_history,
                    ..spec.memories
                };
                (Contents::Records(records.clone()), false)
            }
        };
        let input = Some(Input { contents: contents.clone(), blobs: ports.blobs.clone() });
        Ok((Self { spec, bucket: ports.bucket.clone(), has_cursor, input }, contents))
    }

    pub(super) fn of_export(export: Export) -> Self {
        let Export { store, scope, filter, with_conversations, type_map, only_agent, bucket } = export;
        let bucket = bucket.unwrap_or_default();
        let agent_id = if only_agent { scope.agent_id.clone() } else { String::new() };
        let read = Scope { agent_id, user_id: String::new(), ..scope.clone() };
        let spec = JobSpec {
            source: SourceSpec::Store(StoreSpec { store, scope: read, with_conversations }),
            scope,
            memories: MemorySettings { type_map, ..MemorySettings::default() },
            target: Some(Target::backup_at(bucket.url.trim())),
            allow_blank_ids: true,
            ..JobSpec::default()
        };
        Self {
            spec: spec.with_record_filter(filter),
            bucket: bucket.settings,
            has_cursor: false,
            input: None,
        }
    }

    pub fn job(&self, ports: &BrowserPorts, monitor: &Monitor) -> Job {
        BrowserPorts { bucket: self.bucket.clone(), ..ports.clone() }.job(&self.spec, monitor)
    }
}
