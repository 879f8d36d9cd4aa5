//! Turns what a bucket or a browser refuses into a sentence with the cause and the next step.

use super::location::Location;
use crate::{Error, error};

pub(super) struct Failure {
    pub error: Error,
    /// The service's own name for it, such as `NoSuchKey`, or empty.
    pub code: String,
    /// Whether the same call may work in a moment.
    pub is_temporary: bool,
}

impl Failure {
    pub fn new(error: Error, is_temporary: bool) -> Self {
        Self { error, code: String::new(), is_temporary }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error, false)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

/// An error reply, with any keys taken out of it.
pub(super) struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
    /// Where the service says that the bucket is.
    pub region: Option<String>,
}

impl Refusal {
    pub fn explain(self, method: &str, target: &Location) -> Failure {
        let is_temporary = matches!(self.status, 408 | 429 | 500 | 502..=599)
            || matches!(
                self.code.as_str(),
                "InternalError" | "SlowDown" | "RequestTimeout" | "BadDigest" | "IncompleteBody"
            );
        Failure { error: self.sentence(method, target), code: self.code, is_temporary }
    }

    fn sentence(&self, method: &str, target: &Location) -> Error {
        let Self { status, code, message, .. } = self;
        let (bucket, region) = (&target.bucket, target.region());
        if let Some(right) = self.region.as_deref().filter(|right| *right != region && *status < 403) {
            return error!(
                WrongAddress,
                "The bucket {bucket} is in {right}, not {region}; set {BucketRegion} to {right}.",
                "存储桶 {bucket} 位于 {right}，而不是 {region}；请把 {BucketRegion:#} 改为 {right}。"
            );
        }
        match (code.as_str(), status) {
            ("NoSuchBucket", _) => error!(
                NotFound,
                "There is no bucket named {bucket} in {region}; check its name and region.",
                "{region} 中没有名为 {bucket} 的存储桶；请检查桶名和区域。"
            ),
            ("NoSuchKey", _) => error!(
                NotFound,
                "{target} does not exist; check the path, which is case-sensitive.",
                "{target} 不存在；请检查路径（区分大小写）。"
            ),
            ("InvalidAccessKeyId" | "SignatureDoesNotMatch", _) => error!(
                Auth,
                "The bucket {bucket} does not accept these keys ({code}); check both, and give temporary ones with their session token.",
                "存储桶 {bucket} 不接受这组密钥（{code}）；请核对两个密钥，临时密钥还需提供会话令牌。"
            ),
            ("ExpiredToken" | "InvalidToken" | "TokenRefreshRequired" | "InvalidSecurityToken", _) => error!(
                Auth,
                "The temporary keys for {bucket} have expired or are not valid; get new ones and run it again.",
                "存储桶 {bucket} 的临时密钥已过期或无效；请重新获取后再运行。"
            ),
            ("RequestTimeTooSkewed", _) => error!(
                Auth,
                "The bucket {bucket} refuses requests because this computer's clock is wrong; set the clock and try again.",
                "本机时间不准，存储桶 {bucket} 拒绝了请求；请校准时间后重试。"
            ),
            ("InvalidObjectState", _) => error!(
                Service,
                "{target} is archived; restore it in the cloud's console first.",
                "{target} 已归档；请先在云控制台中将其恢复。"
            ),
            ("AuthorizationHeaderMalformed", _) | (_, 300..=399) => error!(
                WrongAddress,
                "The bucket {bucket} is not served in {region} at this address; check its region or endpoint.",
                "此地址在 {region} 不提供存储桶 {bucket}；请检查它的区域或终端节点。"
            ),
            (_, 401 | 403) if method == "GET" => error!(
                Auth,
                "{target} does not exist, or these keys may not read it; check the path, and allow GetObject on it.",
                "{target} 不存在，或这组密钥无权读取；请检查路径，并授予 GetObject 权限。"
            ),
            (_, 401 | 403) => error!(
                Auth,
                "These keys may not write {target}; allow PutObject on it.",
                "这组密钥无权写入 {target}；请授予 PutObject 权限。"
            ),
            (_, 412) => changed(target),
            ("SlowDown", _) | (_, 429) => error!(
                RateLimited,
                "The bucket {bucket} keeps asking for fewer requests; try again later.",
                "存储桶 {bucket} 持续限流；请稍后重试。"
            ),
            ("", 400..=499) => not_a_bucket(target),
            _ => {
                let reason = format!("HTTP {status} {code} {message}");
                let reason = reason.trim_end_matches([' ', '.']);
                error!(
                    Service,
                    "The bucket failed on {target} ({reason}); try again, or look that up in the cloud's documentation.",
                    "存储桶处理 {target} 时出错（{reason}）；请重试，或在云厂商文档中查找该错误。"
                )
            }
        }
    }
}

pub(super) fn changed(file: &Location) -> Error {
    error!(
        Mismatch,
        "{file} changed while it was being read; run it again once nothing is writing to it.",
        "{file} 在读取过程中发生了变化；请等它不再被写入后重新运行。"
    )
}

pub(super) fn not_a_bucket(location: &Location) -> Error {
    let address = &location.endpoint.bucket_url;
    error!(
        WrongAddress,
        "{address} does not answer as object storage does; check the endpoint.",
        "{address} 的响应不像对象存储；请检查终端节点。"
    )
}

pub(super) fn blocked(location: &Location, origin: &str) -> Error {
    let (bucket, rule) = (&location.bucket, cors_rule(origin));
    error!(
        Blocked,
        "The browser will not let this page use the bucket {bucket}; check its name and region, add this CORS rule to it and allow two minutes: {rule}",
        "浏览器不允许此页面访问存储桶 {bucket}；请核对桶名和区域，为它添加这条 CORS 规则，约两分钟后生效：{rule}"
    )
}

/// The rule that lets a page at `origin` use a bucket, as the JSON that S3's console takes.
pub fn cors_rule(origin: &str) -> String {
    // A page opened from a file has no origin to name.
    let origin =
        serde_json::to_string(if origin.starts_with("http") { origin } else { "*" }).unwrap_or_default();
    format!(
        r#"[{{"AllowedOrigins": [{origin}], "AllowedMethods": ["GET", "HEAD", "PUT", "POST", "DELETE"], "AllowedHeaders": ["*"], "ExposeHeaders": ["ETag", "Content-Range", "x-amz-az-redundancy", "x-obs-az-redundancy"], "MaxAgeSeconds": 600}}]"#
    )
}
