//! Keys stay out of everything that memferry says or saves, and users' text stays text.

use std::fs;
use std::rc::Rc;

use async_trait::async_trait;
use futures::StreamExt;
use memferry_core::ports::{Http, Request, Response};
use memferry_tests::gateway::Fault;
use memferry_tests::serve::Server;

use crate::bucket::Bucket;
use crate::support::{Harbour, MARKER_KEY, Run, trace, turns};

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
    // With no addresses in the environment, the keys go wherever a flag says.
    let mut said = String::new();
    for (command, flag, variable) in
        [("import", "--memory-url", "MEMORY_CORE_URL"), ("preview", "--opik-url", "OPIK_URL")]
    {
        for url in [&quoting.url, &with_credentials] {
            let run = Run::from(
                harbour.sandbox.command(&[command, flag, url]).env_remove(variable).output().unwrap(),
            );
            said += &(run.stdout + &run.stderr);
        }
    }
    for arguments in [
        &["import", "--poll-ms", "20"][..],
        &["import", "--help"],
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

#[test]
fn a_key_goes_only_to_the_origin_that_it_was_set_beside() {
    let (harbour, other) = (Harbour::new(&turns(1, 1).0), Harbour::new(&turns(1, 1).0));
    let (home, bucket) = (Bucket::default(), Bucket::default());
    let (_home_server, bucket_server) = (home.serve_to(&harbour.sandbox), bucket.serve_to(&other.sandbox));
    for line in [
        format!("preview --opik-url {}/default/projects", other.opik_server.url),
        format!("import traces.jsonl --memory-url {}", other.gateway_server.url),
        format!("import --dry-run --source-url {0} --memory-url {0}", other.gateway_server.url),
        format!("export --to b.jsonl --memory-url {}", other.gateway_server.url),
        format!("preview s3://backups/b.jsonl --endpoint {}", bucket_server.url),
        format!("preview obs://backups/b.jsonl --endpoint {}", bucket_server.url),
    ] {
        harbour.run_line(&line).failed(2, "belongs to the server in");
    }
    assert!(other.opik.take_calls().is_empty() && other.gateway.take_calls().is_empty());
    assert!(bucket.state().requests.is_empty());
    harbour.run_line(&format!("preview --opik-url {}/default/projects", harbour.opik_server.url)).succeeded();
}

#[test]
fn undo_takes_its_address_from_the_task_unless_the_key_was_set_for_another() {
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.run_line("import").succeeded();
    harbour.gateway.take_calls();
    harbour.sandbox.set("MEMORY_CORE_URL", &harbour.opik_server.url);
    harbour.run_line("undo --yes").failed(2, "another store");
    assert!(harbour.gateway.take_calls().is_empty());

    harbour.sandbox.set("MEMORY_CORE_URL", "");
    harbour.run_line("undo --yes").succeeded();
    assert!(harbour.stored().is_empty());
}
