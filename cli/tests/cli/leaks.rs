//! Keys stay out of everything that memferry says or saves, and users' text stays text.

use std::fs;
use std::rc::Rc;

use async_trait::async_trait;
use futures::StreamExt;
use memferry_core::ports::{Http, Request, Response};
use memferry_tests::gateway::Fault;
use memferry_tests::serve::Server;

use crate::support::{Harbour, MARKER_KEY, trace, turns};

/// Refuses everything, and quotes the request's headers as some proxies do.
struct Quoting;

#[async_trait(?Send)]
impl Http for Quoting {
    async fn send(&self, request: Request) -> memferry_core::Result<Response> {
        assert!(!request.url.contains(MARKER_KEY));
        let body =
            serde_json::json!({ "code": 400, "message": format!("{:?}", request.headers) }).to_string();
        Ok(Response {
            status: 400,
            headers: Vec::new(),
            body: futures::stream::iter([Ok(body.into())]).boxed_local(),
        })
    }
}

#[test]
fn no_key_reaches_the_output_or_a_file() {
    let harbour = Harbour::new(&turns(3, 1).0);
    let quoting = Server::start(|| Rc::new(Quoting));
    let with_credentials = harbour.opik_server.url.replace("://", &format!("://me:{MARKER_KEY}@"));
    harbour.gateway.script([Fault::Status(503)]);
    let mut said = String::new();
    for arguments in [
        &["import", "--poll-ms", "20"][..],
        &["import", "--help"],
        &["import", "--memory-url", &quoting.url, "traces.jsonl"],
        &["import", "--memory-url", &with_credentials, "traces.jsonl"],
        &["preview", "--opik-url", &quoting.url],
        &["preview", "--opik-url", &with_credentials],
        &["verify", "--report", "report.json", "--json"],
        &["export", "--to", ".", "--with-conversations"],
        &["tasks", "--json"],
        &["undo", "--yes", "--json"],
    ] {
        let run = harbour.run(arguments);
        said += &(run.stdout + &run.stderr);
    }
    let files: Vec<_> =
        fs::read_dir(harbour.sandbox.path(".")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(
        said.contains("[done]") && files.iter().any(|file| file.to_string_lossy().contains("memories_")),
        "{said}"
    );
    said.extend(files.iter().map(|file| fs::read_to_string(file).unwrap()));
    said.extend(harbour.opik.take_calls().iter().map(|call| call.parameters.to_string()));
    assert!(!said.contains(MARKER_KEY), "{said}");
}

#[test]
fn terminal_escapes_are_shown_and_stored_as_text() {
    let text = "\u{1b}]0;title\u{7}\u{9b}2J\rhidden\u{202e}\n[done] forged";
    let mut noisy = trace(0, text, text, "fine");
    noisy["metadata"] = serde_json::json!({ "user_id": text });
    let harbour = Harbour::new(&[noisy]);
    for arguments in [&["preview"][..], &["import", "--user-from", "auto"], &["undo", "--yes"]] {
        let run = harbour.run(arguments).succeeded();
        let shown = run.stdout + &run.stderr;
        assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "{shown:?}");
        assert!(!shown.lines().any(|line| line.starts_with("[done] forged")), "{shown}");
    }
    assert_eq!(harbour.run(&["preview", "--json"]).json()[0]["messages"][0]["content"], text);
}
