//! `obs://bucket/key` and its kin.

use derive_more::Display;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::endpoint::{Endpoint, Settings, is_label};
use super::provider::Provider;
use crate::{Result, error};

/// All that a signature wants escaped in a query value.
pub(super) const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED.remove(b'/');

const LONGEST_KEY: usize = 1024;

/// An object, or a prefix for objects. It displays as the URL that a person would write.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
#[display("{}://{bucket}/{key}", provider.scheme())]
pub struct Location {
    pub(super) provider: Provider,
    pub(super) bucket: String,
    pub(super) key: String,
    pub(super) endpoint: Endpoint,
}

/// Whether `text` is meant as a bucket URL rather than a path.
pub fn is_url(text: &str) -> bool {
    Provider::of_url(text).is_some()
}

impl Location {
    /// The key is taken literally, as the consoles show it: `%`, `?` and `#` mean nothing special.
    pub fn parse(url: &str, settings: &Settings) -> Result<Self> {
        // Neither message repeats the URL, which may have a key pasted into it.
        let (provider, rest) = Provider::of_url(url).ok_or_else(|| {
            error!(
                Usage,
                "That is not a bucket URL; write obs://bucket/path, cos://bucket/path or s3://bucket/path.",
                "这不是存储桶地址；请写成 obs://桶名/路径、cos://桶名/路径 或 s3://桶名/路径。"
            )
        })?;
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        if !is_bucket_name(bucket) {
            return Err(error!(
                Usage,
                "The bucket's name must be 3 to 63 lower-case letters, digits, dots or hyphens; give any keys, region or endpoint apart from the URL.",
                "桶名须为 3 到 63 个小写字母、数字、点或连字符；密钥、区域和终端节点请另行填写，不要写进地址。"
            ));
        }
        let endpoint = Endpoint::resolve(provider, bucket, settings)?;
        // The AgentArts console writes paths with a leading slash that is no part of the key.
        let key = if provider == Provider::Obs { key.trim_start_matches('/') } else { key };
        Self { provider, bucket: bucket.to_owned(), key: key.to_owned(), endpoint }.checked()
    }

    /// The folder that holds this object, and its name there. The name is empty if this is a folder.
    pub fn split_file(&self) -> (Self, &str) {
        let (folder, name) = self.key.split_at(self.key.rfind('/').map_or(0, |slash| slash + 1));
        (self.with_key(folder.to_owned()), name)
    }

    /// The object `name` under this prefix.
    pub(super) fn join(&self, name: &str) -> Result<Self> {
        let slash = if self.key.is_empty() || self.key.ends_with('/') { "" } else { "/" };
        self.with_key(format!("{}{slash}{name}", self.key)).checked()
    }

    /// A request with no name in it would be one about the bucket itself.
    pub(super) fn into_file(self) -> Result<Self> {
        if self.split_file().1.is_empty() {
            return Err(error!(
                Usage,
                "{self} is a folder; add the name of a file.", "{self} 是一个目录；请补上文件名。"
            ));
        }
        Ok(self)
    }

    pub(super) fn with_key(&self, key: String) -> Self {
        Self { key, ..self.clone() }
    }

    /// The address that requests go to.
    pub fn http_url(&self) -> String {
        format!("{}/{}", self.endpoint.bucket_url, utf8_percent_encode(&self.key, ESCAPED_IN_PATH))
    }

    pub fn origin(&self) -> Option<String> {
        crate::origin_of(&self.endpoint.bucket_url)
    }

    pub fn region(&self) -> &str {
        &self.endpoint.region
    }

    fn checked(self) -> Result<Self> {
        // HTTP clients resolve dot segments, so the request would reach another object than the one named.
        if self.key.split('/').any(|part| matches!(part, "." | "..")) || self.key.contains(char::is_control) {
            return Err(error!(
                Usage,
                "A path in a bucket cannot hold . or .. as a folder, or a control character; write it out from the top of the bucket.",
                "存储桶内的路径不能以 . 或 .. 作为目录，也不能含控制字符；请从桶的根目录写出完整路径。"
            ));
        }
        if self.key.len() > LONGEST_KEY {
            return Err(error!(
                Usage,
                "A path in a bucket holds at most {LONGEST_KEY} bytes; choose a shorter one.",
                "存储桶内的路径最长 {LONGEST_KEY} 字节；请换一个较短的路径。"
            ));
        }
        Ok(self)
    }
}

fn is_bucket_name(name: &str) -> bool {
    (3..=63).contains(&name.len()) && name.split('.').all(is_label)
}
