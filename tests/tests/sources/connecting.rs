//! From a pasted link and a key to a client, or to the sentence that says what is wrong.

use memferry_core::ErrorCode;
use memferry_core::sources::opik::{Client, Query, Settings};
use memferry_tests::native;
use memferry_tests::opik::{self, Opik};

use crate::support::*;

const KEY: &str = "marker-key";

fn cloud() -> Opik {
    let (api_key, workspace) = (Some(KEY.into()), Some("acme".into()));
    let opik = Opik::new(opik::Settings { prefix: "/opik".into(), api_key, workspace, ..Default::default() });
    opik.add(trace(1));
    opik
}

fn keyed(path: &str, key: &str) -> Settings {
    Settings { api_key: key.to_owned().into(), ..link(path) }
}

#[tokio::test]
async fn every_kind_of_link_finds_the_api() {
    for path in ["", "default", "api", "api/v1/private/", "default/projects?size=25", "default/new-page/x"] {
        assert_eq!(
            connect(&opik_with(1), link(path)).await.unwrap().base(),
            "http://opik.test:5173/api",
            "{path}"
        );
    }
    for path in ["opik/acme", "opik/acme/home", "opik/acme/experiments/1"] {
        let client = connect(&cloud(), keyed(path, KEY)).await.unwrap();
        assert_eq!((client.workspace(), client.count_traces(PROJECT).await), ("acme", Ok(1)), "{path}");
    }
    let bare = Opik::new(opik::Settings { bare_backend: true, ..Default::default() });
    assert_eq!(connect(&bare, link("")).await.unwrap().base(), "http://opik.test:5173");
}

#[tokio::test]
async fn each_mistake_has_its_own_sentence() {
    let named = |name: &str| Query { projects: vec![name.into()], ..Query::default() };
    for (opik, settings, query, code, cause) in [
        (
            cloud(),
            keyed("opik/acme/home", "wrong-marker-key"),
            Query::default(),
            ErrorCode::Auth,
            "refused the API key",
        ),
        (cloud(), link("opik/acme/home"), Query::default(), ErrorCode::Auth, "needs an API key"),
        (cloud(), keyed("opik/api", KEY), Query::default(), ErrorCode::Auth, "needs a workspace"),
        (cloud(), keyed("opik/acme", "marker-key\u{200b}"), Query::default(), ErrorCode::Usage, "character"),
        (cloud(), keyed("elsewhere/acme/home", KEY), Query::default(), ErrorCode::WrongAddress, "web page"),
        (
            opik_with(1),
            link("acme/home"),
            Query::default(),
            ErrorCode::NotFound,
            "no workspace named \"acme\"",
        ),
        (opik_with(1), link(""), named("Suport Bot"), ErrorCode::NotFound, "Support Bot"),
    ] {
        let outcome = async { read(&OpikSource::new(connect(&opik, settings).await?, query)).await };
        let error = outcome.await.unwrap_err();
        assert!(error.code == code && error.message.en.contains(cause), "{error}");
        assert!(!format!("{error:?}").contains(KEY));
    }
}

#[tokio::test]
async fn a_real_connection_reads_what_the_files_hold_until_the_server_stops() {
    let opik = Opik::default();
    opik.add_path(&export("api"));
    let server = opik.serve();
    let settings = Settings { url: format!("{}/default/projects", server.url), ..Settings::default() };
    let client = Client::connect(native::host(), settings.clone()).await.unwrap();
    opik.script([opik::Fault::DisconnectAfter(3)]);
    assert_eq!(transcript(&read(&OpikSource::new(client, Query::default())).await.unwrap()), expected());

    drop(server);
    assert_eq!(Client::connect(native::host(), settings).await.err().unwrap().code, ErrorCode::Unreachable);
}
