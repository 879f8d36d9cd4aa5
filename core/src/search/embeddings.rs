//! A client for any service that speaks OpenAI's embeddings API.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::excerpt::shorten;
use super::vectors::Vector;
use crate::net::{Patience, Retry, read_body, retry, within};
use crate::ports::{Host, Request};
use crate::{Error, ErrorCode, Result, Secret, address, digest, error};

/// Goes with every request. One name can come to mean another model, and then its vector for this is another.
const PROBE: &str = "A ferry crosses the river every morning. 渡船每天早晨过河。";
/// One model's answers differ a little with the hardware and with what else is in the request.
const LEAST_COSINE_OF_ONE_MODEL: f32 = 0.99;
/// With the probe it makes 32, which several servers take at most.
const MOST_TEXTS: usize = 31;
const MOST_CHARACTERS: usize = 2_000;
const FEWEST_CHARACTERS: usize = 125;
const MOST_DIMENSIONS: usize = 16_384;
const LONGEST_REPLY: usize = 32 << 20;
/// A model on a CPU is slow, and may first have to be loaded.
const BULK: Patience = Patience { timeout_ms: 180_000, retries: 4, max_wait_ms: 600_000 };
const WHILE_SOMEONE_WAITS: Patience = Patience { timeout_ms: 30_000, retries: 0, max_wait_ms: 0 };

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EmbeddingService {
    /// Such as `http://localhost:11434/v1`. `/embeddings` may follow, and an address with no path means `/v1`.
    pub url: String,
    pub model: String,
}

/// A model, known by what it answers and not by its name or address. Vectors of two models do not compare.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Model {
    pub id: String,
    probe: Vector,
}

impl Model {
    fn gave(&self, probe: &Vector) -> bool {
        self.probe.bytes().len() == probe.bytes().len()
            && self.probe.cosine(probe.bytes()) >= LEAST_COSINE_OF_ONE_MODEL
    }
}

pub struct Embedder {
    host: Host,
    url: String,
    origin: String,
    model_name: String,
    key: Secret,
    /// Falls when the service refuses so many at once.
    most_texts: Cell<usize>,
}

struct Failure {
    error: Error,
    retry: Retry,
    /// The service may take fewer or shorter texts.
    may_be_too_large: bool,
}

impl Embedder {
    pub fn new(host: Host, service: &EmbeddingService, key: Secret) -> Result<Self> {
        let Some(mut url) = address::parse(service.url.trim()).filter(address::is_plain) else {
            return Err(error!(
                Usage,
                "The embeddings address must be a plain URL, with no key in it; write it like http://localhost:11434/v1.",
                "向量服务地址必须是不含密钥的普通 URL；请写成 http://localhost:11434/v1 的形式。"
            ));
        };
        let path = match url.path().trim_end_matches('/') {
            "" => "/v1/embeddings".to_owned(),
            path => format!("{}/embeddings", path.trim_end_matches("/embeddings")),
        };
        url.set_path(&path);
        let (origin, model_name) = (url.origin().ascii_serialization(), service.model.trim().to_owned());
        Ok(Self { host, url: url.into(), origin, model_name, key, most_texts: Cell::new(MOST_TEXTS) })
    }

    /// Asks which model answers, and sends none of the user's text. Gives `known` if it is still that one.
    pub async fn identify(&self, known: Option<Model>) -> Result<Model> {
        let (probe, _) = self.ask(&[], 0, WHILE_SOMEONE_WAITS).await.map_err(|failure| failure.error)?;
        let id = format!("{:016x}", digest::of_id(&hex::encode(probe.bytes())));
        Ok(known.filter(|known| known.gave(&probe)).unwrap_or(Model { id, probe }))
    }

    /// The vector of a search. Fails with [`ErrorCode::Mismatch`] if another model answers.
    pub async fn embed_search(&self, model: &Model, typed: &str) -> Result<Vector> {
        let answer = self.ask(&[typed], MOST_CHARACTERS, WHILE_SOMEONE_WAITS).await;
        Ok(self.checked(model, answer.map_err(|failure| failure.error)?)?.remove(0))
    }

    /// The vectors of the first of these texts, as many as go into one request. It fails in the same way.
    pub(crate) async fn embed_some(&self, model: &Model, texts: &[&str]) -> Result<Vec<Vector>> {
        let (mut count, mut characters) = (texts.len().min(self.most_texts.get()), MOST_CHARACTERS);
        loop {
            match self.ask(&texts[..count], characters, BULK).await {
                Ok(answer) => {
                    // After one text that was too long, the next requests can be full again.
                    self.most_texts.set(match count < texts.len().min(self.most_texts.get()) {
                        true => count,
                        false => (self.most_texts.get() + 1).min(MOST_TEXTS),
                    });
                    return self.checked(model, answer);
                }
                Err(failure) if failure.may_be_too_large && count > 1 => count /= 2,
                Err(failure) if failure.may_be_too_large && characters > FEWEST_CHARACTERS => characters /= 2,
                Err(failure) => return Err(failure.error),
            }
        }
    }

    fn checked(&self, model: &Model, (probe, vectors): (Vector, Vec<Vector>)) -> Result<Vec<Vector>> {
        let origin = &self.origin;
        model.gave(&probe).then_some(vectors).ok_or_else(|| {
            error!(
                Mismatch,
                "The model at {origin} is no longer the one that made the vectors; make them again, or put that model back.",
                "{origin} 上的模型已不是生成这些向量的那个；请重新生成向量，或换回原来的模型。"
            )
        })
    }

    /// Gives the probe's vector, and one for each text.
    async fn ask(
        &self,
        texts: &[&str],
        most_characters: usize,
        patience: Patience,
    ) -> Result<(Vector, Vec<Vector>), Failure> {
        let cut = texts.iter().map(|text| shorten(text, most_characters));
        let input: Vec<String> = [PROBE.to_owned()].into_iter().chain(cut).collect();
        let mut headers = vec![("content-type", "application/json".to_owned())];
        headers.extend(
            (!self.key.is_empty()).then(|| ("authorization", format!("Bearer {}", self.key.expose()))),
        );
        let body = json!({ "model": self.model_name, "input": input }).to_string().into();
        let request = Request { method: "POST", url: self.url.clone(), headers, body };
        let attempt = async || self.send(request.clone(), patience).await;
        let reply = retry(&*self.host.clock, patience, attempt, |failure| failure.retry).await?;
        let mut vectors = read_vectors(&reply, input.len()).ok_or_else(|| {
            let url = &self.url;
            let error = error!(
                WrongAddress,
                "{url} did not answer with one embedding for each text; give the address of an OpenAI-compatible API, which usually ends in /v1.",
                "{url} 没有为每段文本返回一个向量；请填写兼容 OpenAI 的 API 地址，通常以 /v1 结尾。"
            );
            Failure { error, retry: Retry::Never, may_be_too_large: false }
        })?;
        Ok((vectors.remove(0), vectors))
    }

    async fn send(&self, request: Request, patience: Patience) -> Result<Vec<u8>, Failure> {
        let exchange = async {
            let response = self.host.http.send(request).await?;
            let wait_seconds = response.header("retry-after").and_then(|seconds| seconds.parse::<u64>().ok());
            Ok((response.status, wait_seconds, read_body(response.body, LONGEST_REPLY, &self.origin).await?))
        };
        let (status, wait_seconds, body) =
            within(&*self.host.clock, patience.timeout_ms, &self.origin, exchange).await.map_err(
                |error| {
                    let may_pass = matches!(error.code, ErrorCode::Unreachable | ErrorCode::Timeout);
                    let retry = if may_pass { Retry::AfterBackOff } else { Retry::Never };
                    Failure { error, retry, may_be_too_large: false }
                },
            )?;
        let retry = match status {
            200..300 => return Ok(body),
            429 => Retry::AfterRateLimit(wait_seconds.map(|seconds| seconds.max(1).saturating_mul(1_000))),
            408 | 500.. => Retry::AfterBackOff,
            _ => Retry::Never,
        };
        Err(Failure {
            error: self.refusal(status, &body),
            retry,
            may_be_too_large: matches!(status, 400 | 413 | 422),
        })
    }

    fn refusal(&self, status: u16, body: &[u8]) -> Error {
        let Self { url, origin, model_name, .. } = self;
        let reply: Value = serde_json::from_slice(body).unwrap_or_default();
        let places = ["/error/message", "/error", "/message", "/detail"];
        let said = places.iter().find_map(|place| reply.pointer(place)?.as_str());
        let said = said.map(|said| format!(": {}", shorten(&self.key.redact(said), 200))).unwrap_or_default();
        match status {
            401 | 403 => error!(
                Auth,
                "{origin} refused the key (HTTP {status}); enter a key that may make embeddings.",
                "{origin} 拒绝了该密钥（HTTP {status}）；请输入有权生成向量的密钥。"
            ),
            300..=399 | 404 | 405 => error!(
                NotFound,
                "{url} has no embedding model named \"{model_name}\" (HTTP {status}{said}); check the address and the model's name.",
                "{url} 没有名为“{model_name}”的向量模型（HTTP {status}{said}）；请检查地址和模型名称。"
            ),
            429 => error!(
                RateLimited,
                "{origin} is limiting requests (HTTP {status}{said}); check its quota, and try again later.",
                "{origin} 正在限制请求（HTTP {status}{said}）；请检查配额，稍后重试。"
            ),
            _ => error!(
                Service,
                "{origin} made no embeddings (HTTP {status}{said}); check the model's name and the service's log.",
                "{origin} 未能生成向量（HTTP {status}{said}）；请检查模型名称和该服务的日志。"
            ),
        }
    }
}

/// `None` unless there is one for each text, all of one size.
fn read_vectors(body: &[u8], texts: usize) -> Option<Vec<Vector>> {
    #[derive(Deserialize)]
    struct Reply {
        data: Vec<Item>,
    }
    #[derive(Deserialize)]
    struct Item {
        #[serde(default)]
        index: usize,
        embedding: Vec<f32>,
    }
    let Reply { mut data } = serde_json::from_slice(body).ok()?;
    data.sort_by_key(|item| item.index);
    let dimensions = data.first()?.embedding.len();
    let is_whole = data.len() == texts
        && dimensions <= MOST_DIMENSIONS
        && data[0].embedding.iter().any(|value| *value != 0.0)
        && data.iter().all(|item| item.embedding.len() == dimensions);
    is_whole.then(|| data.iter().map(|item| Vector::new(&item.embedding)).collect())
}
