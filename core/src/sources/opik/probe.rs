//! Finds the API behind a link, and tests the key.

use super::connection::Connection;
use super::link::Candidate;
use crate::json::Json;
use crate::{Error, ErrorCode, Result, error};

const FIRST_PROJECT: &str = "v1/private/projects?page=1&size=1";

/// Points the connection at the first candidate that answers as Opik does. A workspace that it already has wins.
pub async fn find_api(connection: &mut Connection, candidates: &[Candidate]) -> Result<()> {
    let workspace = connection.workspace.take();
    let mut likeliest: Option<Error> = None;
    // A proxy may pass only the private API, so that is the second thing to ask for.
    for (path, expected_key) in [("is-alive/ping", None), (FIRST_PROJECT, Some("total"))] {
        for candidate in candidates {
            connection.base.clone_from(&candidate.base);
            connection.workspace = workspace.clone().or_else(|| candidate.workspace.clone());
            check_headers(connection)?;
            let error = match connection.caller().probe(connection.request(path, None)).await {
                Ok(body) if is_object(&body, expected_key) => return Ok(()),
                Ok(body) => connection.not_opik(&body),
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
    Err(likeliest.unwrap_or_else(|| connection.not_opik(b"")))
}

/// With no key, Opik shows the public projects and no error. This then gives the error for asking for others.
pub async fn test_key(connection: &Connection) -> Result<Option<Error>> {
    let Err(error) = connection.call(connection.request("v1/private/auth", Some("{}".into()))).await else {
        return Ok(None);
    };
    match error.code {
        ErrorCode::Auth if connection.key.is_empty() => Ok(Some(error)),
        // An older server has no such route. A wrong workspace shows in the first real call.
        ErrorCode::NotFound | ErrorCode::BadInput | ErrorCode::Service => {
            connection.call(connection.request(FIRST_PROJECT, None)).await?;
            Ok(None)
        }
        _ => Err(error),
    }
}

fn check_headers(connection: &Connection) -> Result<()> {
    let values = [connection.workspace(), connection.key.expose(), &connection.auth_scheme];
    if values.iter().all(|value| value.bytes().all(|byte| (b' '..=b'~').contains(&byte))) {
        return Ok(());
    }
    Err(error!(
        Usage,
        "The Opik workspace or API key holds a character that neither can have; copy them again.",
        "Opik 工作区名称或 API 密钥中含有不允许的字符；请重新复制。"
    ))
}

fn is_vague(error: &Error) -> bool {
    error.code == ErrorCode::WrongAddress
}

/// nginx answers any unknown path with 200 and the UI's HTML, so only JSON counts.
fn is_object(body: &[u8], key: Option<&str>) -> bool {
    let json = str::from_utf8(body).ok().and_then(|text| Json::parse(text).ok());
    matches!(&json, Some(object @ Json::Object(_)) if key.is_none_or(|key| object.get(key).is_some()))
}
