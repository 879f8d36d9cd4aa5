//! Which host serves a bucket, and whether its name goes in the host or in the path.

use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::provider::Provider;
use crate::{Result, address, error};

/// What servers with no regions of their own expect in a signature.
const DEFAULT_REGION: &str = "us-east-1";

/// What a bucket URL leaves unsaid. Blank counts as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// OBS and COS need it, unless the endpoint names it.
    pub region: Option<String>,
    /// In place of the cloud's own. `{bucket}` in it marks where the bucket's name goes.
    pub endpoint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Endpoint {
    /// With no trailing slash.
    pub bucket_url: String,
    pub region: String,
}

impl Endpoint {
    pub fn resolve(provider: Provider, bucket: &str, settings: &Settings) -> Result<Self> {
        let example = provider.example_region();
        let region = given(&settings.region).map(str::to_ascii_lowercase);
        if region.as_deref().is_some_and(|region| !is_label(region)) {
            return Err(error!(
                Usage,
                "The region is not a region id; write it like {example}.",
                "区域不是有效的区域 ID；请写成 {example} 这样的形式。"
            ));
        }
        let address = match (given(&settings.endpoint), &region) {
            (Some(address), _) => address.to_owned(),
            (None, Some(region)) => provider.host(region),
            (None, None) if provider == Provider::S3 => provider.host(DEFAULT_REGION),
            (None, None) => {
                return Err(error!(
                    Usage,
                    "The URL does not say where the bucket {bucket} is; give {BucketRegion}, such as {example}, or {BucketEndpoint}.",
                    "地址中没有存储桶 {bucket} 的位置；请提供 {BucketRegion:#}（如 {example}）或 {BucketEndpoint:#}。"
                ));
            }
        };
        let url = parse(&address.replace("{bucket}", bucket))?;
        let host = url.host_str().unwrap_or_default();
        let cloud = Provider::of_host(host);
        let (scheme, rest) = url.as_str().trim_end_matches('/').split_once("://").unwrap_or_default();

        // The consoles show an endpoint both with and without the bucket in front.
        let after_bucket = host.strip_prefix(&format!("{bucket}.")).and_then(|rest| rest.split('.').next());
        let is_named = address.contains("{bucket}")
            || cloud.zip(after_bucket).is_some_and(|(cloud, label)| cloud.is_service_label(label));
        let goes_in_host = match cloud {
            // Amazon's certificate covers one label only. OBS and COS refuse the name in the path.
            Some(cloud) => cloud != Provider::S3 || !bucket.contains('.'),
            None => provider != Provider::S3 && host.contains('.') && host.parse::<Ipv4Addr>().is_err(),
        };
        let bucket_url = match (is_named, goes_in_host) {
            (true, _) => format!("{scheme}://{rest}"),
            (false, true) => format!("{scheme}://{bucket}.{rest}"),
            (false, false) => format!("{scheme}://{rest}/{bucket}"),
        };
        let region = cloud.and_then(|cloud| region_in(host, cloud)).or(region.as_deref());
        Ok(Self { bucket_url, region: region.unwrap_or(DEFAULT_REGION).to_owned() })
    }
}

pub(super) fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn parse(address: &str) -> Result<Url> {
    let scheme = if address.contains("://") { "" } else { "https://" };
    address::parse(&format!("{scheme}{address}")).filter(address::is_plain).ok_or_else(|| {
        error!(
            Usage,
            "The bucket's endpoint must be a plain address such as https://s3.example.com, with no keys or query in it.",
            "存储桶的终端节点须为 https://s3.example.com 这样的普通地址，不能带密钥或查询参数。"
        )
    })
}

/// Finds the region in a host such as `obs.cn-east-4.myhuaweicloud.com`.
fn region_in(host: &str, cloud: Provider) -> Option<&str> {
    let labels: Vec<_> = host.split('.').collect();
    let service = labels.iter().rposition(|label| cloud.is_service_label(label))?;
    labels[service + 1..].iter().copied().find(|label| label.contains('-'))
}

/// Whether `text` can stand between two dots of a host name.
pub(super) fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
