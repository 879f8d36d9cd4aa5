//! The relay's guards, against servers that each test starts.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use memferry_tests::langfuse::{self, Langfuse};
use reqwest::{Method, RequestBuilder};
use tokio::net::TcpListener;

use crate::support::{MARKER_KEY as KEY, Sandbox};

const COUNT: &str = "/v3/conversation/count";

struct Relay {
    process: Child,
    origin: String,
    token: String,
}

impl Relay {
    fn start(environment: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("index.html", "<title>memferry</title>");
        let mut command = sandbox.command(&["serve", "--port", "0", "--no-open"]);
        command.env("MEMFERRY_PAGE_DIR", sandbox.path(".")).envs(environment.iter().copied());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let link = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (origin, token) = link.split_once("/#token=").unwrap();
        Self { process, origin: origin.to_owned(), token: token.to_owned() }
    }

    fn bare(&self, method: Method, path: &str) -> RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        client
            .tls_built_in_root_certs(false)
            .build()
            .unwrap()
            .request(method, format!("{}{path}", self.origin))
    }

    fn call(&self, method: Method, target: &str) -> RequestBuilder {
        self.bare(method, "/relay")
            .header("x-memferry-token", &self.token)
            .header("x-memferry-target", target)
    }

    fn count(&self, upstream: &Upstream) -> RequestBuilder {
        self.call(Method::POST, &format!("{}{COUNT}", upstream.url))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// A service that remembers the headers of each request.
struct Upstream {
    url: String,
    seen: Arc<Mutex<Vec<HeaderMap>>>,
}

impl Upstream {
    async fn start(reply: impl Fn(Request) -> Response + Clone + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let upstream =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let seen = upstream.seen.clone();
        let router = Router::new().fallback(async move |request: Request| {
            seen.lock().unwrap().push(request.headers().clone());
            reply(request)
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        upstream
    }

    async fn echo() -> Self {
        Self::start(|request| request.into_body().into_response()).await
    }

    fn saw(&self, header: &str) -> Vec<Option<String>> {
        let seen = self.seen.lock().unwrap();
        seen.iter().map(|headers| Some(headers.get(header)?.to_str().unwrap().to_owned())).collect()
    }
}

async fn assert_refused(request: RequestBuilder, upstream: &Upstream) {
    let reply = request.send().await.unwrap();
    assert_eq!(reply.status(), 403, "{reply:?}");
    assert!(reply.headers().contains_key("x-memferry-relay-error"));
    assert_eq!(upstream.saw("host"), []);
}

#[tokio::test]
async fn forwards_a_call_from_its_own_page() {
    let (relay, upstream) = (Relay::start(&[]), Upstream::echo().await);
    let request = relay.count(&upstream).header("origin", &relay.origin).header("x-tdai-service-id", "s");
    assert_eq!(request.body("你好").send().await.unwrap().text().await.unwrap(), "你好");
    assert_eq!(upstream.saw("x-tdai-service-id"), [Some("s".into())]);
    assert_eq!(upstream.saw("x-memferry-token"), [None]);
}

#[tokio::test]
async fn listens_on_loopback_with_a_new_token_each_time() {
    let (first, second) = (Relay::start(&[]), Relay::start(&[]));
    assert!(first.origin.starts_with("http://127.0.0.1:"));
    assert_ne!(first.token, second.token);
    let page = first.bare(Method::GET, "/").send().await.unwrap().text().await.unwrap();
    assert_eq!(page, "<title>memferry</title>");
}

#[tokio::test]
async fn refuses_a_missing_or_wrong_token() {
    let (relay, upstream) = (Relay::start(&[]), Upstream::echo().await);
    let unsigned =
        || relay.bare(Method::POST, "/relay").header("x-memferry-target", format!("{}{COUNT}", upstream.url));
    assert_refused(unsigned(), &upstream).await;
    assert_refused(unsigned().header("x-memferry-token", &relay.token[1..]), &upstream).await;
    assert_refused(relay.bare(Method::GET, "/relay/config"), &upstream).await;
}

#[tokio::test]
async fn refuses_another_host_or_origin() {
    let (relay, upstream) = (Relay::start(&[]), Upstream::echo().await);
    assert_refused(relay.count(&upstream).header("host", "elsewhere.invalid"), &upstream).await;
    assert_refused(relay.bare(Method::GET, "/").header("host", "127.0.0.1.elsewhere.invalid"), &upstream)
        .await;
    for origin in ["https://elsewhere.invalid", "null", &upstream.url] {
        assert_refused(relay.count(&upstream).header("origin", origin), &upstream).await;
    }
}

#[tokio::test]
async fn forwards_only_the_calls_that_memferry_makes() {
    let (relay, upstream) = (Relay::start(&[]), Upstream::echo().await);
    for (method, path) in [
        (Method::GET, "/"),
        (Method::GET, COUNT),
        (Method::POST, "/v3/atomic/update"),
        (Method::POST, "/v3/internal/meta/user/init-admin"),
        (Method::POST, "/api/v1/private/traces"),
        (Method::POST, "/api/v1/private/traces/delete"),
        (Method::DELETE, "/api/v1/private/projects/1"),
        (Method::GET, "/api/v1/private/projects/1"),
        (Method::GET, "/api/v1/private/spans/1"),
        (Method::POST, "/api/v1/private/projects/retrieve"),
        (Method::GET, "/api/is-alive/ver"),
        (Method::POST, "/admin?/v3/conversation/count"),
        (Method::POST, "/admin;/v3/conversation/count"),
        (Method::POST, "/v3/conversation/count/../../atomic/update"),
        (Method::GET, "/api/v1/private/traces/..%2f..%2fadmin"),
    ] {
        assert_refused(relay.call(method, &format!("{}{path}", upstream.url)), &upstream).await;
    }
}

#[tokio::test]
async fn follows_no_redirect() {
    let (relay, elsewhere) = (Relay::start(&[]), Upstream::echo().await);
    let location = format!("{}{COUNT}", elsewhere.url);
    let upstream =
        Upstream::start(move |_| axum::response::Redirect::temporary(&location).into_response()).await;
    let reply = relay.count(&upstream).send().await.unwrap();
    assert_eq!(reply.status(), 307);
    assert!(!reply.headers().contains_key("location"), "the browser would follow it");
    assert_eq!(elsewhere.saw("host"), []);
}

#[tokio::test]
async fn passes_no_cookies_either_way() {
    let relay = Relay::start(&[]);
    let upstream = Upstream::start(|_| [("set-cookie", "sessionToken=a")].into_response()).await;
    let reply = relay.count(&upstream).header("cookie", "sessionToken=b").send().await.unwrap();
    assert!(!reply.headers().contains_key("set-cookie"));
    assert_eq!(upstream.saw("cookie"), [None]);
}

#[tokio::test]
async fn adds_a_key_only_for_its_own_service_and_origin() {
    let (configured, other) = (Upstream::echo().await, Upstream::echo().await);
    let relay = Relay::start(&[("MEMORY_CORE_URL", &configured.url), ("MEMORY_CORE_API_KEY", KEY)]);
    relay.count(&configured).send().await.unwrap();
    relay.count(&configured).header("authorization", "Bearer typed").send().await.unwrap();
    relay.call(Method::GET, &format!("{}/api/v1/private/projects", configured.url)).send().await.unwrap();
    relay.count(&other).send().await.unwrap();
    assert_eq!(
        configured.saw("authorization"),
        [Some(format!("Bearer {KEY}")), Some("Bearer typed".into()), None]
    );
    assert_eq!(other.saw("authorization"), [None]);
}

#[tokio::test]
async fn keeps_the_key_from_the_page() {
    let quoting = |request: Request| {
        (StatusCode::UNAUTHORIZED, request.headers()["authorization"].as_bytes().to_vec()).into_response()
    };
    let upstream = Upstream::start(quoting).await;
    let relay = Relay::start(&[("MEMORY_CORE_URL", &upstream.url), ("MEMORY_CORE_API_KEY", KEY)]);
    assert_eq!(relay.count(&upstream).send().await.unwrap().text().await.unwrap(), "Bearer [key]");

    let config = relay.bare(Method::GET, "/relay/config").header("x-memferry-token", &relay.token);
    let config = config.send().await.unwrap().text().await.unwrap();
    assert!(config.contains(r#""memory_key":true"#) && !config.contains(KEY), "{config}");
}

#[tokio::test]
async fn streams_a_reply_before_it_ends() {
    let endless = |_| {
        let first = futures::stream::iter([std::io::Result::Ok(Bytes::from("first line\r\n"))]);
        Body::from_stream(first.chain(futures::stream::pending())).into_response()
    };
    let (relay, upstream) = (Relay::start(&[]), Upstream::start(endless).await);
    let search = relay.call(Method::POST, &format!("{}/api/v1/private/traces/search", upstream.url));
    assert_eq!(search.send().await.unwrap().chunk().await.unwrap().unwrap(), "first line\r\n");
}

#[cfg(unix)]
#[tokio::test]
async fn the_page_is_told_of_a_certificate_or_a_proxy_that_fails() {
    use crate::connecting::remote;
    use crate::intermediaries::{CERTIFICATE, refusing, tls};

    let relay = Relay::start(&[("HTTP_PROXY", &refusing(407))]);
    for (origin, code, next_step) in [
        (format!("https://{}", tls(CERTIFICATE)), "tls", "SSL_CERT_FILE"),
        (format!("http://{}", remote(&refusing(500))), "proxy", "NO_PROXY"),
    ] {
        let reply = relay.call(Method::POST, &format!("{origin}{COUNT}")).send().await.unwrap();
        assert!(reply.headers().contains_key("x-memferry-relay-error"));
        let error: serde_json::Value = serde_json::from_str(&reply.text().await.unwrap()).unwrap();
        assert_eq!(error["code"], code);
        assert!(error["message"]["zh"].as_str().unwrap().contains(next_step), "{error}");
    }
}

#[tokio::test]
async fn langfuses_keys_go_only_to_its_own_read_routes() {
    let (own, other) = (Langfuse::default().serve(), Langfuse::default().serve());
    let relay = Relay::start(&[
        ("LANGFUSE_HOST", &own.url),
        ("LANGFUSE_PUBLIC_KEY", langfuse::PUBLIC_KEY),
        ("LANGFUSE_SECRET_KEY", langfuse::SECRET_KEY),
    ]);
    for (method, server, route, status) in [
        (Method::GET, &own, "v2/observations", 200),
        (Method::GET, &other, "v2/observations", 401),
        (Method::DELETE, &own, "traces/1", 403),
        (Method::GET, &own, "llm-connections", 403),
    ] {
        let reply = relay.call(method, &format!("{}/api/public/{route}", server.url)).send().await.unwrap();
        assert_eq!(reply.status().as_u16(), status, "{route}");
    }
}
