//! One Opik workspace: its projects, its counts and single traces.

use std::rc::Rc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::connection::Connection;
use super::link::{Link, is_uuid};
use super::listing::{Listing, Page, RowRange};
use super::probe;
use crate::json::Json;
use crate::net::Patience;
use crate::ports::Host;
use crate::{Error, ErrorCode, Result, Secret, Text, error, text};

const PROJECTS_A_PAGE: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "OpikSettings"))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Any link to a page or to the API.
    pub url: String,
    /// Overrides the link's.
    pub workspace: Option<String>,
    pub api_key: Secret,
    /// Opik takes none; a proxy in front of it may want `Bearer`.
    pub auth_scheme: Option<String>,
    pub patience: Patience,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub last_updated_trace_at: Option<String>,
}

#[derive(Clone)]
pub struct Client {
    pub(super) connection: Connection,
    link: Link,
    /// With no key, the error to give for a project or trace that cannot be found, since it may be private.
    anonymous: Option<Error>,
}

#[derive(Deserialize)]
struct ProjectPage {
    total: usize,
    #[serde(default)]
    content: Vec<Project>,
}

impl Client {
    pub async fn connect(host: Host, settings: Settings) -> Result<Self> {
        let given =
            |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let link = Link::parse(&settings.url)?;
        let mut connection = Connection {
            host,
            origin: link.origin.clone(),
            base: String::new(),
            workspace: given(settings.workspace),
            key: settings.api_key,
            auth_scheme: given(settings.auth_scheme).unwrap_or_default(),
            patience: settings.patience,
            rate_limit_monitor: Rc::default(),
        };
        probe::find_api(&mut connection, &link.candidates).await?;
        let anonymous = probe::test_key(&connection).await?;
        Ok(Self { connection, link, anonymous })
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    /// What comes before `/v1/private`.
    pub fn base(&self) -> &str {
        &self.connection.base
    }

    pub fn workspace(&self) -> &str {
        self.connection.workspace()
    }

    /// Says so, if only public projects can be seen.
    pub fn only_public(&self) -> Option<Text> {
        self.anonymous.is_some().then(|| {
            text!(
                "With no API key, Opik shows only public projects; give {OpikKey} to read the others.",
                "未提供 API 密钥时 Opik 只显示公开项目；如需读取其他项目，请提供 {OpikKey:#}。"
            )
        })
    }

    /// Newest first.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        let mut projects: Vec<Project> = Vec::new();
        let mut seen = HashSet::default();
        for page in 1.. {
            let path = format!("v1/private/projects?page={page}&size={PROJECTS_A_PAGE}");
            let ProjectPage { total, content } = self.connection.get(&path).await?;
            let before = projects.len();
            projects.extend(content.into_iter().filter(|project| seen.insert(project.id.clone())));
            if projects.len() == before || projects.len() >= total {
                break;
            }
        }
        self.anonymous.clone().filter(|_| projects.is_empty()).map_or(Ok(projects), Err)
    }

    /// Finds each by its UUID or its name, and gives each once.
    pub async fn find_projects(&self, wanted: &[String]) -> Result<Vec<Project>> {
        let all = self.projects().await?;
        let mut found = Vec::new();
        for name in wanted.iter().map(|name| name.trim()) {
            let exact =
                all.iter().find(|project| project.id.eq_ignore_ascii_case(name) || project.name == name);
            let mut alike = all.iter().filter(|project| project.name.eq_ignore_ascii_case(name));
            let project = exact.or_else(|| alike.next().filter(|_| alike.next().is_none()));
            let project = project.ok_or_else(|| self.no_project(name, &all))?;
            if !found.contains(project) {
                found.push(project.clone());
            }
        }
        Ok(found)
    }

    /// The name or UUID of the project that the link points at, if it points at one.
    pub async fn linked_project(&self) -> Result<Option<String>> {
        let trace = self.link.project_of_trace.as_ref().or(self.link.trace.as_ref());
        match (&self.link.project, trace) {
            (None, Some(trace)) => Ok(self.trace(trace).await?.text("project_id").map(str::to_owned)),
            (project, _) => Ok(project.clone()),
        }
    }

    pub async fn count_traces(&self, project_id: &str) -> Result<u64> {
        Ok(self.count_rows(&Listing::traces(project_id)).await?.count)
    }

    pub(super) async fn trace(&self, id: &str) -> Result<Json<'static>> {
        let id: String = form_urlencoded::byte_serialize(id.as_bytes()).collect();
        let missing = error!(
            NotFound,
            "Opik has no trace {id}; check the link and the workspace.",
            "Opik 中没有 trace {id}；请检查链接和工作区。"
        );
        if id.trim_matches('.').is_empty() {
            return Err(missing);
        }
        let request =
            self.connection.request(&format!("v1/private/traces/{id}?strip_attachments=true"), None);
        let body = match self.connection.call(request).await {
            Err(error) if error.code == ErrorCode::NotFound => {
                return Err(self.anonymous.clone().unwrap_or(missing));
            }
            other => other?,
        };
        Json::parse_lenient(&String::from_utf8_lossy(&body))
            .map(Json::into_owned)
            .map_err(|_| self.connection.not_opik(&body))
    }

    /// Counts the listing's rows, and notes the newest.
    pub(super) async fn count_rows(&self, listing: &Listing) -> Result<RowRange> {
        let Page { total, content, .. } = self.row(listing, 1, false).await?;
        Ok(RowRange {
            count: total,
            newest: content.into_iter().next().map(|row| row.id),
            ..RowRange::default()
        })
    }

    /// The one row at a position, counted from 1 and from the newest id, or from the earliest start.
    pub(super) async fn row(&self, listing: &Listing, position: u64, by_start: bool) -> Result<Page> {
        let sorting = ("sorting", r#"[{"field":"start_time","direction":"ASC"}]"#);
        let settings = [("truncate", "true")].into_iter().chain(by_start.then_some(sorting));
        self.connection.get(&listing.page(position, 1, settings)).await
    }

    fn no_project(&self, name: &str, all: &[Project]) -> Error {
        let workspace = self.workspace();
        let names: Vec<&str> = all.iter().take(8).map(|project| project.name.as_str()).collect();
        self.anonymous.clone().unwrap_or_else(|| {
            if is_uuid(name) || names.is_empty() {
                error!(
                    NotFound,
                    "Opik workspace {workspace:?} has no project {name:?}; check the link and the workspace.",
                    "Opik 工作区 {workspace:?} 中没有项目 {name:?}；请检查链接和工作区。"
                )
            } else {
                error!(
                    NotFound,
                    "Opik workspace {workspace:?} has no project {name:?}; choose one that it has, such as {names:?}.",
                    "Opik 工作区 {workspace:?} 中没有项目 {name:?}；请选择已有的项目，例如 {names:?}。"
                )
            }
        })
    }
}
