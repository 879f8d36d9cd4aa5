//! What a pasted Opik link says: where the API may be, and which workspace, project and trace it shows.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Result, address, error};

/// The pages that follow a workspace's name in the address.
pub(in crate::sources) const PAGES: &[&str] = &[
    "projects",
    "redirect",
    "home",
    "get-started",
    "quickstart",
    "configuration",
    "dashboards",
    "experiments",
    "datasets",
    "prompts",
    "playground",
    "optimizations",
    "annotation-queues",
    "online-evaluation",
    "alerts",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// Scheme, host and port.
    pub origin: String,
    /// Where the API may be, the likeliest first. Only asking tells which is right.
    pub candidates: Vec<Candidate>,
    /// A name or a UUID.
    pub project: Option<String>,
    /// The link that the SDKs print names its project only by one of its traces.
    pub project_of_trace: Option<String>,
    pub trace: Option<String>,
    pub thread: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    /// What comes before `/v1/private`.
    pub base: String,
    pub workspace: Option<String>,
}

impl Link {
    /// No error repeats the link, which may hold a password.
    pub fn parse(pasted: &str) -> Result<Self> {
        let url = web_address(pasted)?;
        let origin = url.origin().ascii_serialization();
        let path: Vec<&str> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let parameter = |wanted: &str| {
            url.query_pairs()
                .find(|(name, value)| name == wanted && !value.is_empty())
                .map(|pair| pair.1.into())
        };
        let after = |page: &str| {
            path.windows(2).find(|pair| pair[0] == page && is_uuid(pair[1])).map(|pair| pair[1].to_owned())
        };
        let redirected = || {
            let redirects = path.ends_with(&["redirect", "projects"]);
            redirects.then(|| parameter("id").or_else(|| parameter("name"))).flatten()
        };
        Ok(Self {
            candidates: candidates(&origin, &path),
            project: after("projects")
                .or_else(redirected)
                .or_else(|| parameter("project_id").or_else(|| parameter("project_name"))),
            project_of_trace: parameter("trace_id"),
            trace: parameter("trace").or_else(|| after("traces")),
            thread: parameter("thread"),
            origin,
        })
    }

    /// The link with only the parameters that [`Self::parse`] reads, since the others may hold anything.
    pub fn without_extras(pasted: &str) -> Result<String> {
        let mut url = web_address(pasted)?;
        let is_read = |name: &str| {
            ["id", "name", "project_id", "project_name", "trace_id", "trace", "thread"].contains(&name)
        };
        let kept = url.query_pairs().filter(|(name, value)| is_read(name) && !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish();
        url.set_query(Some(&*query).filter(|query| !query.is_empty()));
        url.set_fragment(None);
        Ok(url.into())
    }
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.parse::<uuid::fmt::Hyphenated>().is_ok()
}

fn web_address(pasted: &str) -> Result<Url> {
    let url = address::pasted(pasted).ok_or_else(|| {
        error!(
            Usage,
            "That is not an Opik link; paste the address of any Opik page, such as http://localhost:5173/default/projects.",
            "这不是 Opik 链接；请粘贴任意 Opik 页面的地址，例如 http://localhost:5173/default/projects。"
        )
    })?;
    if address::holds_a_key(&url) {
        return Err(error!(
            Usage,
            "The Opik link holds credentials; take them out, and give the key as {OpikKey}.",
            "Opik 链接中含有凭据；请将其删除，并通过 {OpikKey:#} 提供密钥。"
        ));
    }
    Ok(url)
}

fn candidates(origin: &str, path: &[&str]) -> Vec<Candidate> {
    let at = |root: &[&str], api: &str, workspace: Option<&str>| Candidate {
        base: root.iter().fold(origin.to_owned(), |base, segment| base + "/" + segment) + api,
        workspace: workspace
            .map(|name| percent_encoding::percent_decode_str(name).decode_utf8_lossy().into()),
    };
    let in_api = |pair: &[&str]| matches!(pair, ["v1", "private" | "session"] | ["is-alive", _]);
    if let Some(end) = path.windows(2).position(in_api) {
        return vec![at(&path[..end], "", None)];
    }
    let path = path.strip_suffix(&["v1"]).filter(|rest| rest.ends_with(&["api"])).unwrap_or(path);
    // The UI may sit under any prefix, and a workspace may be called anything, even "home".
    let mut found: Vec<Candidate> = (1..path.len())
        .filter(|&page| PAGES.contains(&path[page]))
        .map(|page| at(&path[..page - 1], "/api", Some(path[page - 1])))
        .collect();
    if found.is_empty() {
        found = match path.last() {
            Some(&"api") => vec![at(path, "", None)],
            _ => vec![at(path, "/api", None), at(path, "", None)],
        };
        let roots = (0..path.len().min(4)).rev();
        found.extend(roots.map(|root| at(&path[..root], "/api", Some(path[root]))));
        if path.is_empty() {
            found.push(at(&["opik"], "/api", None));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    const ID: &str = "01a05a43-fc00-7148-9e9c-5a7a44d19e56";

    #[test]
    fn every_form_offers_its_base_and_workspace() {
        for (pasted, base, workspace) in [
            ("localhost:5173", "http://localhost:5173/api", None),
            ("http://h:8080/", "http://h:8080", None),
            ("http://h:5173/api/v1/private/", "http://h:5173/api", None),
            ("http://h/default", "http://h/api", Some("default")),
            ("www.comet.com/opik/acme", "https://www.comet.com/opik/api", Some("acme")),
            ("https://www.comet.com/opik/api", "https://www.comet.com/opik/api", None),
            ("https://h/a/b/acme/experiments/1/compare", "https://h/a/b/api", Some("acme")),
            ("https://h/opik/home/projects?size=25", "https://h/opik/api", Some("home")),
        ] {
            let wanted = Candidate { base: base.into(), workspace: workspace.map(Into::into) };
            assert!(Link::parse(pasted).unwrap().candidates.contains(&wanted), "{pasted}");
        }
    }

    #[test]
    fn the_selection_is_kept() {
        let link = Link::parse(&format!("http://h/w/projects/{ID}/logs?trace=&thread=support%2F42")).unwrap();
        assert_eq!(
            (link.project.as_deref(), link.trace, link.thread),
            (Some(ID), None, Some("support/42".into()))
        );
        let link = Link::parse("http://h/w/redirect/projects?name=Support+Bot").unwrap();
        assert_eq!(link.project.as_deref(), Some("Support Bot"));
        let link =
            Link::parse(&format!("http://h/api/v1/session/redirect/projects/?trace_id={ID}&path=aA=="));
        assert_eq!(link.unwrap().project_of_trace.as_deref(), Some(ID));
    }

    #[test]
    fn credentials_are_refused_and_not_repeated() {
        for pasted in ["http://me:hunter2@h/", "me:hunter2@h", "http://h/?apiKey=hunter2", "ftp://hunter2/"] {
            let error = Link::parse(pasted).unwrap_err();
            assert_eq!(error.code, ErrorCode::Usage);
            assert!(!error.message.en.contains("hunter2"));
        }
    }
}
