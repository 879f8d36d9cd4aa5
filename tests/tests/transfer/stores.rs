//! The double is held to the real Gateway's recorded replies, and both to the conformance suite.

use futures::TryStreamExt;
use memferry_core::net::Patience;
use memferry_core::ports::{Http, Request};
use memferry_core::stores::conformance;
use memferry_core::stores::memory_core::{Connection, MemoryCore};
use memferry_tests::native;
use serde_json::{Value, json};

use crate::world::World;

#[tokio::test(start_paused = true)]
async fn the_double_conforms() {
    conformance::run(&World::new().client().unwrap(), "conformance").await.unwrap();
}

#[tokio::test]
#[ignore = "writes to the Gateway at MEMORY_CORE_URL, with MEMORY_CORE_API_KEY"]
async fn a_real_gateway_conforms() {
    let variable = |name| std::env::var(name).expect(name);
    let (url, key) = (variable("MEMORY_CORE_URL"), variable("MEMORY_CORE_API_KEY").into());
    let (host, connection) =
        (native::host(), Connection { url, service_id: "memferry-conformance".into(), key });
    let user = format!("conformance-{}", host.clock.now());
    conformance::run(&MemoryCore::new(host, &connection, Patience::default()).unwrap(), &user).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn the_double_answers_as_the_real_gateway_did() {
    let world = World::new();
    world.gateway.configure(|settings| settings.model_ms = 0);
    for line in include_str!("../../fixtures/memory-core-exchanges.jsonl").lines() {
        let exchange: Value = serde_json::from_str(line).unwrap();
        let refusal = exchange["response"]["message"].as_str().unwrap_or_default();
        let key = if refusal.contains("token") { "wrong" } else { world.connection.key.expose() };
        let service = if refusal.contains("service-id") { "" } else { "default" };
        let request = Request {
            method: "POST",
            url: format!("{}{}", world.connection.url, exchange["path"].as_str().unwrap()),
            headers: vec![("authorization", format!("Bearer {key}")), ("x-tdai-service-id", service.into())],
            body: exchange["request"].to_string().into(),
        };
        let response = world.gateway.send(request).await.unwrap();
        let body = response.body.map_ok(Vec::from).try_concat().await.unwrap();
        assert_eq!(
            (json!(response.status), masked(serde_json::from_slice(&body).unwrap())),
            (exchange["status"].clone(), masked(exchange["response"].clone())),
            "{}",
            exchange["note"]
        );
    }
}

/// Blanks what differs from run to run: ids, the time of day and the model's words.
fn masked(mut reply: Value) -> Value {
    let mut blank =
        |pointer: String| reply.pointer_mut(&pointer).into_iter().for_each(|value| *value = json!("…"));
    blank("/request_id".into());
    for index in 0..2 {
        blank(format!("/data/accepted_ids/{index}"));
        blank(format!("/data/messages/{index}/id"));
    }
    for field in ["id", "content", "background", "created_at", "updated_at"] {
        blank(format!("/data/items/0/{field}"));
    }
    reply
}
