//! Opens the Gateway's envelope, and sorts failures by what the caller should do next.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::ports::Response;
use crate::time::Millis;
use crate::{Error, ErrorCode, Secret, error, text};

const LONGEST_DETAIL: usize = 300;
/// Unlike the other codes that start with 429, waiting does not clear it.
const ROW_QUOTA: i64 = 4291;
const SHORTEST_RESET_MS: u64 = 250;

pub(super) struct Failure {
    pub error: Error,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    /// It was refused, and would be again.
    None,
    /// It was refused for now, perhaps for a stated time.
    Wait(Option<u64>),
    /// It may have been carried out, in whole or in part.
    Look,
}

impl Failure {
    pub fn in_transit(error: Error) -> Self {
        let stopped_by_host =
            matches!(error.code, ErrorCode::Blocked | ErrorCode::Tls | ErrorCode::Auth | ErrorCode::Usage);
        Self { error, remedy: if stopped_by_host { Remedy::None } else { Remedy::Look } }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope<'a> {
    code: Option<i64>,
    message: Option<String>,
    request_id: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

/// The JSON text of the reply's `data`.
pub(super) fn open(
    address: &str,
    key: &Secret,
    status: u16,
    reset: Option<u64>,
    body: &[u8],
) -> Result<String, Failure> {
    let body = String::from_utf8_lossy(body);
    let envelope: Envelope<'_> = serde_json::from_str(&body).unwrap_or_default();
    let succeeded = (200..300).contains(&status);
    if succeeded && envelope.code == Some(0) {
        return Ok(envelope.data.map_or("null", RawValue::get).to_owned());
    }
    // Codes such as 4291 come with HTTP 200, and refine the status that they begin with.
    let class = match envelope.code {
        Some(code @ 1000..) if succeeded => code / 10_i64.pow(code.ilog10() - 2),
        Some(code) if succeeded => code,
        _ => status.into(),
    };
    let detail = detail(key, status, &envelope);
    let (remedy, error) = match (class, envelope.code) {
        (401 | 403, _) => (
            Remedy::None,
            error!(
                Auth,
                "Memory Core refused the key or service id ({detail}); check {StoreKey} and the service id.",
                "Memory Core 拒绝了密钥或服务 ID（{detail}）；请检查 {StoreKey:#} 和服务 ID。"
            ),
        ),
        (_, Some(ROW_QUOTA)) => (
            Remedy::None,
            error!(
                RateLimited,
                "Memory Core's quota of stored rows is used up ({detail}); raise it or delete some, then run this again.",
                "Memory Core 的记录数配额已用尽（{detail}）；请提高配额或删除部分记录后再次运行。"
            ),
        ),
        (429, _) => (
            Remedy::Wait(reset),
            error!(
                RateLimited,
                "Memory Core's rate limit or quota is used up ({detail}); wait or raise it, then run this again.",
                "Memory Core 的频率限制或配额已用尽（{detail}）；请稍候或提高限额后再次运行。"
            ),
        ),
        (408 | 504, _) => (
            Remedy::Look,
            error!(
                Timeout,
                "Memory Core took too long to answer ({detail}); check its load, then run this again.",
                "Memory Core 响应超时（{detail}）；请检查它的负载后再次运行。"
            ),
        ),
        (400..500, Some(_)) => (
            Remedy::None,
            Error::new(
                if class == 404 { ErrorCode::NotFound } else { ErrorCode::Service },
                text!(
                    "Memory Core refused the request ({detail}); check the team, agent and user ids, and its log.",
                    "Memory Core 拒绝了请求（{detail}）；请检查团队、Agent 和用户 ID，并查看它的日志。"
                ),
            ),
        ),
        (500.., _) | (_, Some(_)) => (
            Remedy::Look,
            error!(
                Service,
                "Memory Core at {address} failed ({detail}); look at its log, then run this again.",
                "位于 {address} 的 Memory Core 出错（{detail}）；请查看它的日志后再次运行。"
            ),
        ),
        // A reply that was cut short or rewritten on its way looks like this too.
        _ if succeeded => (Remedy::Look, not_memory_core(address)),
        _ => (Remedy::None, not_memory_core(&format!("{address} (HTTP {status})"))),
    };
    Err(Failure { error, remedy })
}

pub(super) fn not_memory_core(address: &str) -> Error {
    error!(
        WrongAddress,
        "What answers at {address} is not Memory Core's Gateway; check the address, which usually ends in :8420.",
        "在 {address} 应答的不是 Memory Core 网关；请检查地址，它通常以 :8420 结尾。"
    )
}

/// How long `Retry-After` asks for, in seconds or as a date.
pub(super) fn stated_reset(response: &Response, now: Millis) -> Option<u64> {
    let value = response.header("retry-after")?.trim();
    let millis = match value.parse::<u32>() {
        Ok(seconds) => i64::from(seconds) * 1000,
        Err(_) => crate::source::read_date(value).ok()? - now,
    };
    Some(u64::try_from(millis).unwrap_or(0).max(SHORTEST_RESET_MS))
}

/// The server's own words, made safe to print.
fn detail(key: &Secret, status: u16, envelope: &Envelope<'_>) -> String {
    let clean = |text: &String| -> String {
        key.redact(text).chars().filter(|letter| !letter.is_control()).take(LONGEST_DETAIL).collect()
    };
    let parts = [
        Some(envelope.code.map_or_else(|| format!("HTTP {status}"), |code| format!("code {code}"))),
        envelope.message.as_ref().map(clean),
        envelope.request_id.as_ref().map(|id| format!("request_id {}", clean(id))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
