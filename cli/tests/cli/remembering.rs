//! An import is done when it is remembered.

use serde_json::json;

use crate::support::{Harbour, trace, turns};

#[test]
fn a_dead_model_fails_the_import_and_verify_until_a_redo() {
    let harbour = Harbour::new(&turns(2, 2).0);
    harbour.gateway.configure(|settings| settings.model_down = true);
    harbour.run_line("import").failed(1, "makes no memories");
    harbour.run_line("verify").failed(1, "--redo");

    harbour.gateway.configure(|settings| settings.model_down = false);
    let run = harbour.run_line("verify --redo").succeeded();
    assert!(run.stderr.contains("2 memories from 2 of 2 conversations."), "{run:#?}");
    assert_eq!((harbour.stored().len(), harbour.gateway.memories().len()), (4, 2));
}

#[test]
fn search_shows_what_the_agent_would_recall_of_that_user() {
    let harbour =
        Harbour::new(&[trace(0, "a", "I like\ngreen tea", "Noted"), trace(1, "b", "I ski", "Nice")]);
    let result = &harbour.run_line("import --json").succeeded().json()[0];
    assert_eq!((&result["remembered"]["memories"], &result["extraction_calls"]), (&json!(2), &json!(2)));

    let found = harbour.run_line("search green tea").succeeded().stdout;
    assert!(found.lines().count() == 1 && found.ends_with("The user said: I like green tea\n"), "{found}");
    assert_eq!(harbour.run_line("search tea --user-id another --json").succeeded().stdout, "");
}

#[test]
fn a_limit_of_model_calls_is_no_failure_and_the_next_run_reads_on() {
    let harbour = Harbour::new(&turns(4, 4).0);
    let run = harbour.run_line("import --max-model-calls 8").succeeded();
    assert!(run.stderr.contains("4 message(s) are left") && harbour.stored().len() == 4, "{run:#?}");
    harbour.run_line("import --max-model-calls 8").succeeded();
    assert_eq!(harbour.stored().len(), 8);
    assert!(!harbour.run_line("import").succeeded().stderr.contains("model call"));
}
