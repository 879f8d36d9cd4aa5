//! What AgentArts asks of a file that it is to import. OBS itself takes more, so the upload would succeed
//! and the import fail later.

use super::client::{Call, Client};
use super::location::Location;
use crate::{Result, Text, error, text};

/// Counted with the leading slash that the console wants.
const LONGEST_PATH: usize = 1024;
const PUNCTUATION: &str = "!_-.*'()/";

pub(super) fn check_path(file: &Location) -> Result<()> {
    let path = format!("/{}", file.key);
    let stray = path.matches(|c: char| !c.is_ascii_alphanumeric() && !PUNCTUATION.contains(c)).next();
    if let Some(stray) = stray.or_else(|| path.matches("..").next()) {
        return Err(error!(
            Usage,
            "AgentArts cannot import {file} because of the \"{stray}\" in its path; use only ASCII letters, digits and {PUNCTUATION}, with no two dots in a row.",
            "AgentArts 无法导入 {file}，因为路径中含有“{stray}”；请只使用英文字母、数字和 {PUNCTUATION}，且不要连用两个点。"
        ));
    }
    if path.len() > LONGEST_PATH {
        return Err(error!(
            Usage,
            "AgentArts cannot import a path of over {LONGEST_PATH} characters; choose a shorter one.",
            "AgentArts 无法导入超过 {LONGEST_PATH} 个字符的路径；请换一个较短的路径。"
        ));
    }
    Ok(())
}

/// Asks once. Keys that may only write objects cannot ask, and that is no reason to stop.
pub(super) async fn multi_az_warning(client: &Client) -> Option<Text> {
    let top = client.location.with_key(String::new());
    let response = client.send(&Call::new("HEAD", &top)).await.ok()?;
    let redundancy = response.header("x-obs-az-redundancy").or(response.header("x-amz-az-redundancy"))?;
    let bucket = &top.bucket;
    redundancy.eq_ignore_ascii_case("3az").then(|| {
        text!(
            "The bucket {bucket} is multi-AZ, which AgentArts cannot import from; use a single-AZ bucket if the file is meant for it.",
            "存储桶 {bucket} 是多 AZ 桶，AgentArts 无法从中导入；如果文件要导入 AgentArts，请改用单 AZ 桶。"
        )
    })
}
