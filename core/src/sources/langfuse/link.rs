//! What a pasted Langfuse link says: where the API is, and which project and part of it the page shows.

use crate::sources::opik;
use crate::{Result, address, error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// Scheme, host and port.
    pub origin: String,
    /// What comes before `/api/public`.
    pub base: String,
    pub project: Option<String>,
    pub selection: Option<Selection>,
    /// The page's table was narrowed, in a way that is not passed on.
    pub has_filters: bool,
    /// It cannot be Opik's. A self-hosted Langfuse's bare address does not show that.
    pub is_certain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Trace(String),
    Session(String),
    User(String),
}

impl Link {
    /// No error repeats the link, which may hold a password.
    pub fn parse(pasted: &str) -> Result<Self> {
        let url = address::pasted(pasted).ok_or_else(|| {
            error!(
                Usage,
                "That is not a Langfuse link; paste the address of any page of the project, such as https://cloud.langfuse.com/project/ID/traces.",
                "这不是 Langfuse 链接；请粘贴项目内任意页面的地址，例如 https://cloud.langfuse.com/project/ID/traces。"
            )
        })?;
        if address::holds_a_key(&url) {
            return Err(error!(
                Usage,
                "The Langfuse link holds credentials; take them out, and give the keys as {LangfuseKeys}.",
                "Langfuse 链接中含有凭据；请将其删除，并通过 {LangfuseKeys:#} 提供密钥。"
            ));
        }
        let origin = url.origin().ascii_serialization();
        let path: Vec<&str> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let start = path.windows(2).position(|pair| match pair {
            // An Opik workspace may be called "project".
            ["project" | "organization", id] => !opik::PAGES.contains(id),
            other => other == ["api", "public"],
        });
        let (root, page) = path.split_at(start.unwrap_or(path.len()));
        let decoded =
            |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let selection = match page {
            ["project", _, "traces", id, ..] if *id != "setup" => Some(Selection::Trace(decoded(id))),
            ["project", _, "sessions", id, ..] => Some(Selection::Session(decoded(id))),
            ["project", _, "users", id, ..] => Some(Selection::User(decoded(id))),
            _ => None,
        };
        let narrows = |name: &str| ["filter", "search", "peek", "dateRange"].contains(&name);
        Ok(Self {
            base: root.iter().fold(origin.clone(), |base, segment| base + "/" + segment),
            project: if let ["project", id, ..] = page { Some(decoded(id)) } else { None },
            has_filters: selection.is_none()
                && url.query_pairs().any(|(name, value)| narrows(&name) && !value.is_empty()),
            is_certain: start.is_some() || url.host_str().is_some_and(|host| host.contains("langfuse")),
            selection,
            origin,
        })
    }

    /// The link without its query, which may hold anything.
    pub fn without_extras(pasted: &str) -> Result<String> {
        Self::parse(pasted)?;
        Ok(pasted.trim().split(['?', '#']).next().unwrap_or_default().to_owned())
    }

    /// Where the keys would go. None if the link cannot be read.
    pub fn origin_of(pasted: &str) -> Option<String> {
        Self::parse(pasted).ok().map(|link| link.origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_its_base_and_project() {
        for (pasted, base, project, is_certain) in [
            ("us.cloud.langfuse.com", "https://us.cloud.langfuse.com", None, true),
            ("localhost:3000", "http://localhost:3000", None, false),
            ("https://h/lf/project/p1/traces?dateRange=7d", "https://h/lf", Some("p1"), true),
            ("https://h/api/public/v2/observations", "https://h", None, true),
            ("https://h/organization/o1/settings", "https://h", None, true),
        ] {
            let link = Link::parse(pasted).unwrap();
            assert_eq!((&*link.base, link.project.as_deref(), link.is_certain), (base, project, is_certain));
        }
        assert!(!Link::parse("http://h:5173/project/projects").unwrap().is_certain);
    }

    #[test]
    fn the_selection_is_kept() {
        let selection = |page| Link::parse(&format!("https://h/project/p1/{page}")).unwrap().selection;
        assert_eq!(selection("sessions/support%2F42"), Some(Selection::Session("support/42".into())));
        assert_eq!(selection("traces/abc?observation=1"), Some(Selection::Trace("abc".into())));
        assert_eq!(selection("traces"), None);
    }

    #[test]
    fn credentials_are_refused_and_not_repeated() {
        for pasted in ["https://pk:hunter2@h/project/p1", "https://h/?secretKey=hunter2"] {
            assert!(!Link::parse(pasted).unwrap_err().message.en.contains("hunter2"));
        }
    }
}
