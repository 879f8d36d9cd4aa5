//! A connection that fails says why, and never shows the key.

use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use memferry_core::ports::{Host, Http, Request, Response};
use memferry_core::stores::Store;
use memferry_core::stores::memory_core::MemoryCore;
use memferry_core::{Error, ErrorCode, Result, error};

use crate::world::{World, turns};

struct Always(Result<(u16, &'static str)>);

#[async_trait(?Send)]
impl Http for Always {
    async fn send(&self, _: Request) -> Result<Response> {
        let (status, body) = self.0.clone()?;
        Ok(Response { status, headers: Vec::new(), body: stream::iter([Ok(body.into())]).boxed_local() })
    }
}

async fn check_against(answer: Result<(u16, &'static str)>) -> Error {
    let world = World::new();
    let host = Host { http: Rc::new(Always(answer)), clock: world.clock.clone() };
    MemoryCore::new(host, &world.connection, world.options.patience)
        .unwrap()
        .check(&world.scope)
        .await
        .unwrap_err()
}

#[tokio::test(start_paused = true)]
async fn a_wrong_key_is_told_from_a_wrong_address_and_a_blocked_call() {
    let mut world = World::new();
    world.connection.key = "wrong".to_owned().into();
    let error = world.try_import(&[&turns("a", 1)]).await.unwrap_err();
    assert_eq!((error.code, world.gateway.take_calls().len()), (ErrorCode::Auth, 2));
    assert!(error.message.en.contains("req-"), "{error}");

    for answer in
        [(200, "<html>"), (404, r#"{"error":"Not found"}"#), (302, ""), (200, r#"{"code":0,"data":7}"#)]
    {
        assert_eq!(check_against(Ok(answer)).await.code, ErrorCode::WrongAddress, "{answer:?}");
    }
    assert_eq!(check_against(Err(error!(Blocked, "Blocked.", "被拦截。"))).await.code, ErrorCode::Blocked);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_echoes_the_key_or_sends_escapes_is_not_repeated() {
    let error = check_against(Ok((401, r#"{"code":401,"message":"bad marker-key \u001b[2J"}"#))).await;
    assert!(!format!("{error:?}").contains("marker-key") && !error.message.en.contains('\u{1b}'), "{error}");
}

#[tokio::test(start_paused = true)]
async fn an_address_that_cannot_be_right_is_refused_without_being_repeated() {
    let mut world = World::new();
    for url in [
        "",
        "gateway.test:8420",
        "ftp://gateway.test",
        "http://me:hunter2@gateway.test",
        "http://gateway.test?key=hunter2",
    ] {
        world.connection.url = url.into();
        let error = world.client().err().unwrap();
        assert!(error.code == ErrorCode::Usage && !error.message.en.contains("hunter2"), "{url}");
    }
}
