//! From a saved job to a [`JobSpec`], and back.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use super::SavedJob;
use super::sections::{self, Date, Mode, SavedDestination, SavedNetwork, SavedSource};
use crate::conversation::{Filter, Mapping, Options};
use crate::job::{FileSpec, JobSpec, LangfuseSpec, MemorySettings, OpikSpec, SourceSpec, Target};
use crate::net::Patience;
use crate::sources::langfuse;
use crate::sources::opik::{Link, Query};
use crate::stores::{Destination, Profile, Scope, WriteOptions};
use crate::sync::{IdMap, IdTable, People};
use crate::time::{self, Millis};
use crate::{Result, bucket, error};

impl SavedJob {
    /// With no source in the file, that of the job is a list of no files. An id or address that the file lacks is blank.
    pub fn spec(&self) -> JobSpec {
        let Self {
            source, destination, people, cleaning, filter, memories, writing, network, exclude, ..
        } = self.clone();
        let sections::Memories { session_ids, strategy_types, skip_existing, one_agent, extract_history } =
            memories;
        let date = |date: Option<Date>, read: fn(&str) -> Result<Millis>| read(&date?.0).ok();
        let (usual, names_people) = (WriteOptions::default(), people.names_people());
        let has_store = destination != SavedDestination::default();
        JobSpec {
            reading: Options {
                include_system: cleaning.include_system,
                keep_secrets: cleaning.keep_secrets,
                mask: cleaning.mask,
                no_stitch: cleaning.no_stitch,
                keep: cleaning.keep,
                mapping: Mapping {
                    question: cleaning.question_from,
                    answer: cleaning.answer_from,
                    thread: cleaning.thread_from,
                    user: people.user_from,
                },
                project_id: cleaning.project_id,
                // Opik applies the limit itself.
                max_traces: if source.opik_url.is_some() { 0 } else { source.max_traces },
                ..Options::default()
            },
            source: source.spec(),
            filter: Filter {
                search: filter.search,
                people: filter.people,
                tags: filter.tags,
                from: date(filter.from, time::read_date),
                until: date(filter.until, time::read_last_date),
                needs_a_look: filter.needs_a_look,
                exclude,
                ..Filter::default()
            },
            memories: MemorySettings {
                session_ids,
                strategy_types,
                skip_existing,
                one_agent,
                extract_history,
                ..MemorySettings::default()
            },
            target: has_store.then(|| {
                Target::Store(Destination {
                    address: destination.memory_url.unwrap_or_default(),
                    service_id: destination.service_id.unwrap_or_default(),
                })
            }),
            scope: Scope {
                team_id: destination.team_id.unwrap_or_default(),
                agent_id: destination.agent_id.unwrap_or_default(),
                user_id: destination.user_id.unwrap_or_default(),
                task_id: destination.task_id,
            },
            people: match people.mode {
                Some(Mode::OneUser) => People::OneUser,
                None if !names_people => People::Unsaid,
                _ => People::EachTheirOwn { ids: (!people.ids.is_empty()).then_some(IdMap(people.ids)) },
            },
            merge_people: people.merge_people,
            profile: match people.profile {
                Some(sections::Profile::AgentPerPerson) => {
                    Profile::AgentPerPerson { template: people.agent_template, agents: people.agents.clone() }
                }
                Some(sections::Profile::Shared) => Profile::Shared,
                None => Profile::Unsaid,
            },
            mapped_agents: people.agents,
            writing: WriteOptions {
                pack: writing.pack,
                max_model_calls: writing.max_model_calls.map(NonZeroU64::get),
                new_sessions: writing.new_sessions,
                max_session_messages: writing.max_session_messages.unwrap_or(usual.max_session_messages),
                large_session: writing.large_session,
                wait_every: writing.wait_every.unwrap_or(usual.wait_every),
                final_wait: !writing.no_final_wait,
                poll_ms: writing.poll_ms.map_or(usual.poll_ms, NonZeroU64::get),
                patience: Patience {
                    timeout_ms: network.timeout_ms.map_or(usual.patience.timeout_ms, NonZeroU64::get),
                    retries: network.retries.unwrap_or(usual.patience.retries),
                    max_wait_ms: network.max_wait_ms.map_or(usual.patience.max_wait_ms, NonZeroU64::get),
                },
                ..usual
            },
            ..JobSpec::default()
        }
    }

    /// The same with the id map in it, in place of that file's name. What the job itself lists comes first.
    pub fn with_id_table(mut self, IdTable { ids: IdMap(mut ids), mut agents }: IdTable) -> Self {
        ids.extend(self.people.ids);
        agents.extend(self.people.agents);
        self.people = sections::People { id_map: None, ids, agents, ..self.people };
        self
    }

    /// This job as a later version of `opened`, with what a host that has no disk and no variables cannot know: the
    /// paths, and a destination that it did not use.
    pub fn in_place_of(mut self, opened: Self) -> Self {
        let is_on_disk = |paths: &[String]| paths.iter().any(|path| !bucket::is_url(path));
        if is_on_disk(&self.source.paths) && is_on_disk(&opened.source.paths) {
            self.source.paths = opened.source.paths;
        }
        if self.destination == SavedDestination::default() {
            self.destination = opened.destination;
        }
        Self { state_file: opened.state_file, ..self }
    }

    pub fn bucket(&self) -> bucket::Settings {
        bucket::Settings { region: self.source.region.clone(), endpoint: self.source.endpoint.clone() }
    }

    /// What is meant for one run is not saved: a dry run, writing again, bringing back what was undone, and replacing a
    /// profile. Nor are the sample and the host's own store, which no other host has.
    pub fn of(spec: &JobSpec, bucket: &bucket::Settings) -> Result<Self> {
        let store = spec.destination().filter(|store| !store.is_local());
        let destination = store.map(|store| SavedDestination::of(store, spec)).unwrap_or_default();
        let JobSpec { source, reading, filter, memories, people, profile, writing, .. } = spec.clone();
        let MemorySettings { session_ids, strategy_types, skip_existing, one_agent, extract_history, .. } =
            memories;
        let (mode, ids) = match people {
            People::Unsaid => (None, None),
            People::OneUser => (Some(Mode::OneUser), None),
            People::EachTheirOwn { ids } => (Some(Mode::EachTheirOwn), ids),
        };
        let (profile, agent_template, mut agents) = match profile {
            Profile::Unsaid => (None, None, BTreeMap::new()),
            Profile::Shared => (Some(sections::Profile::Shared), None, BTreeMap::new()),
            Profile::AgentPerPerson { template, agents } => {
                (Some(sections::Profile::AgentPerPerson), template, agents)
            }
        };
        agents.extend(spec.mapped_agents.clone());
        let date = |at: Option<Millis>| at.map(|at| Date(time::format(at)));
        let (usual, patience) = (WriteOptions::default(), writing.patience);
        let unless = |value: u64, usual: u64| NonZeroU64::new(value).filter(|_| value != usual);
        let mut source = SavedSource::of(source, reading.max_traces, bucket)?;
        source.projects.extend(filter.projects);
        Ok(Self {
            state_file: None,
            source,
            destination,
            people: sections::People {
                mode,
                user_from: reading.mapping.user,
                id_map: None,
                merge_people: spec.merge_people,
                profile,
                agent_template,
                ids: ids.unwrap_or_default().0,
                agents,
            },
            cleaning: sections::Cleaning {
                include_system: reading.include_system,
                keep_secrets: reading.keep_secrets,
                mask: reading.mask,
                no_stitch: reading.no_stitch,
                keep: reading.keep,
                question_from: reading.mapping.question,
                answer_from: reading.mapping.answer,
                thread_from: reading.mapping.thread,
                project_id: reading.project_id,
            },
            filter: sections::Filter {
                search: filter.search,
                people: filter.people,
                tags: filter.tags,
                from: date(filter.from),
                until: date(filter.until),
                needs_a_look: filter.needs_a_look,
            },
            memories: sections::Memories {
                session_ids,
                strategy_types,
                skip_existing,
                one_agent,
                extract_history,
            },
            writing: sections::Writing {
                pack: writing.pack,
                max_model_calls: writing.max_model_calls.and_then(NonZeroU64::new),
                new_sessions: writing.new_sessions,
                max_session_messages: Some(writing.max_session_messages)
                    .filter(|it| *it != usual.max_session_messages),
                large_session: writing.large_session,
                wait_every: Some(writing.wait_every).filter(|it| *it != usual.wait_every),
                no_final_wait: !writing.final_wait,
                poll_ms: unless(writing.poll_ms, usual.poll_ms),
            },
            network: SavedNetwork {
                timeout_ms: unless(patience.timeout_ms, usual.patience.timeout_ms),
                retries: Some(patience.retries).filter(|it| *it != usual.patience.retries),
                max_wait_ms: unless(patience.max_wait_ms, usual.patience.max_wait_ms),
            },
            exclude: filter.exclude,
        })
    }
}

impl sections::People {
    /// As `--user-from` does, any of these gives each person their own scope.
    fn names_people(&self) -> bool {
        self.user_from.is_some() || self.id_map.is_some() || !self.ids.is_empty()
    }
}

impl SavedSource {
    fn spec(self) -> SourceSpec {
        let Self { paths, workspace, auth_scheme, projects, whole_projects, max_traces, .. } = self;
        let page_size = self.page_size.map(NonZeroU32::get);
        if let Some(url) = self.langfuse_url {
            return SourceSpec::Langfuse(LangfuseSpec { url, page_size });
        }
        let Some(url) = self.opik_url else {
            return SourceSpec::Files(FileSpec { paths, projects, ..FileSpec::default() });
        };
        let query = Query { projects, whole_projects, max_traces, page_size };
        SourceSpec::Opik(OpikSpec { url, workspace, auth_scheme, query })
    }

    fn of(source: SourceSpec, max_traces: u64, bucket: &bucket::Settings) -> Result<Self> {
        Ok(match source {
            SourceSpec::Sample => Self::default(),
            SourceSpec::Files(FileSpec { paths, projects, .. }) => {
                let [region, endpoint] = [&bucket.region, &bucket.endpoint].map(|it| given(it.as_deref()?));
                Self { paths, projects, max_traces, region, endpoint, ..Self::default() }
            }
            SourceSpec::Opik(OpikSpec { url, workspace, auth_scheme, query }) => Self {
                opik_url: Some(Link::without_extras(&url)?),
                workspace: workspace.as_deref().and_then(given),
                auth_scheme: auth_scheme.as_deref().and_then(given),
                projects: query.projects,
                whole_projects: query.whole_projects,
                max_traces: query.max_traces.max(max_traces),
                page_size: query.page_size.and_then(NonZeroU32::new),
                ..Self::default()
            },
            SourceSpec::Langfuse(LangfuseSpec { url, page_size }) => Self {
                langfuse_url: Some(langfuse::Link::without_extras(&url)?),
                max_traces,
                page_size: page_size.and_then(NonZeroU32::new),
                ..Self::default()
            },
            SourceSpec::Store(_) => {
                return Err(error!(
                    Usage,
                    "A job that copies a store cannot be saved; export the store, and save the job that imports those files.",
                    "复制存储的作业无法保存；请先导出该存储，再保存导入这些文件的作业。"
                ));
            }
        })
    }
}

impl SavedDestination {
    fn of(store: &Destination, spec: &JobSpec) -> Self {
        let scope = if spec.allow_blank_ids { spec.scope.normalized() } else { spec.scope.clone() };
        let has_own_users = matches!(spec.people, People::EachTheirOwn { .. });
        Self {
            memory_url: given(&store.address),
            service_id: given(&store.service_id),
            team_id: given(&scope.team_id),
            agent_id: given(&scope.agent_id),
            user_id: given(if has_own_users { &spec.scope.user_id } else { &scope.user_id }),
            task_id: scope.task_id.as_deref().and_then(given),
        }
    }
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
