//! Real sockets and the real clock, for tests that run the core against a server on loopback.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use memferry_core::ports::{Clock, Host, Http, Request, Response};
use memferry_core::time::Millis;
use memferry_core::{Error, Result, error};
use reqwest::{Client, redirect};

pub fn host() -> Host {
    Host { http: Rc::new(Network(client())), clock: Rc::new(SystemClock) }
}

pub fn client() -> Client {
    let builder = Client::builder().no_proxy().tls_built_in_root_certs(false);
    builder.redirect(redirect::Policy::none()).build().expect("an HTTP client")
}

struct Network(Client);

#[async_trait(?Send)]
impl Http for Network {
    async fn send(&self, request: Request) -> Result<Response> {
        let mut builder = self.0.request(request.method.parse().expect("an HTTP method"), request.url);
        for (name, value) in request.headers {
            builder = builder.header(name, value);
        }
        let reply = builder.body(request.body).send().await.map_err(unreachable)?;
        let headers = reply.headers().iter();
        let headers =
            headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        Ok(Response {
            status: reply.status().as_u16(),
            headers: headers.collect(),
            body: reply.bytes_stream().map_err(unreachable).boxed_local(),
        })
    }
}

fn unreachable(cause: reqwest::Error) -> Error {
    error!(Unreachable, "The connection failed: {cause}.", "连接失败：{cause}。")
}

struct SystemClock;

#[async_trait(?Send)]
impl Clock for SystemClock {
    fn now(&self) -> Millis {
        jiff::Timestamp::now().as_millisecond()
    }

    async fn sleep(&self, millis: u64) {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    fn random(&self) -> u64 {
        fastrand::Rng::with_seed(self.now().unsigned_abs()).u64(..)
    }
}
