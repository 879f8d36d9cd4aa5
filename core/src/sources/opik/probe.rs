//! Finds the API behind a link, and tests the key.

use std::rc::Rc;

use super::Client;
use crate::json::Json;
use crate::net::Patience;
use crate::{Error, ErrorCode, Result, error};

const FIRST_PROJECT: &str = "v1/private/projects?page=1&size=1";

impl Client {
    pub(super) async fn find_api(&mut self, workspace: Option<String>) -> Result<()> {
        let mut likeliest: Option<Error> = None;
        // A proxy may pass only the private API, so that is the second thing to ask for.
        for (path, mark) in [("is-alive/ping", None), (FIRST_PROJECT, Some("total"))] {
            for candidate in &Rc::clone(&self.link).candidates {
                let access = Rc::make_mut(&mut self.access);
                access.base.clone_from(&candidate.base);
                access.workspace = workspace.clone().or_else(|| candidate.workspace.clone());
                self.check_headers()?;
                let error = match self.probe(path).await {
                    Ok(body) if is_object(&body, mark) => return Ok(()),
                    Ok(body) => self.not_opik(&body),
                    Err(error) => error,
                };
                match error.code {
                    ErrorCode::NotFound | ErrorCode::BadInput => {}
                    ErrorCode::Auth | ErrorCode::Blocked if likeliest.as_ref().is_none_or(is_vague) => {
                        likeliest = Some(error);
                    }
                    ErrorCode::WrongAddress | ErrorCode::Auth | ErrorCode::Blocked => {
                        likeliest.get_or_insert(error);
                    }
                    _ => return Err(error),
                }
            }
        }
        Err(likeliest.unwrap_or_else(|| self.not_opik(b"")))
    }

    /// A server that is not there at the start is a mistake to report soon, not an outage to sit through.
    async fn probe(&self, path: &str) -> Result<Vec<u8>> {
        let patience = Patience { retries: self.patience.retries.min(1), ..self.patience };
        let request = self.request(path, None);
        match (Self { patience, ..self.clone() }).call(request.clone()).await {
            Err(error) if matches!(error.code, ErrorCode::Service | ErrorCode::RateLimited) => {
                self.call(request).await
            }
            other => other,
        }
    }

    pub(super) async fn test_key(&mut self) -> Result<()> {
        let Err(error) = self.call(self.request("v1/private/auth", Some("{}".into()))).await else {
            return Ok(());
        };
        match error.code {
            ErrorCode::Auth if self.access.key.is_empty() => self.anonymous = Some(error),
            // An older server has no such route. A wrong workspace shows in the first real call.
            ErrorCode::NotFound | ErrorCode::BadInput | ErrorCode::Service => {
                self.call(self.request(FIRST_PROJECT, None)).await?;
            }
            _ => return Err(error),
        }
        Ok(())
    }

    fn check_headers(&self) -> Result<()> {
        let values = [self.workspace(), self.access.key.expose(), &self.access.scheme];
        if values.iter().all(|value| value.bytes().all(|byte| (b' '..=b'~').contains(&byte))) {
            return Ok(());
        }
        Err(error!(
            Usage,
            "The Opik workspace or API key holds a character that neither can have; copy them again.",
            "Opik 工作区名称或 API 密钥中含有不允许的字符；请重新复制。"
        ))
    }
}

fn is_vague(error: &Error) -> bool {
    error.code == ErrorCode::WrongAddress
}

/// nginx answers any unknown path with 200 and the UI's HTML, so only JSON counts.
fn is_object(body: &[u8], key: Option<&str>) -> bool {
    let json = str::from_utf8(body).ok().and_then(|text| Json::parse(text).ok());
    matches!(&json, Some(object @ Json::Object(_)) if key.is_none_or(|key| object.get(key).is_some()))
}
