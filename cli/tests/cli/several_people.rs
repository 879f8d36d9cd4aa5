//! One person's words must not become another's memory by default.

use crate::support::{Harbour, said_by, trace};

fn owners(harbour: &Harbour) -> Vec<(String, String)> {
    let questions = harbour.gateway.rows().into_iter().filter(|row| row.content != "Hello");
    questions.map(|row| (row.user_id, row.content)).collect()
}

fn pairs<const N: usize>(pairs: [(&str, &str); N]) -> [(String, String); N] {
    pairs.map(|(owner, text)| (owner.to_owned(), text.to_owned()))
}

#[test]
fn stops_until_told_that_they_are_one_user() {
    let harbour = Harbour::new(&[said_by(0, "ann"), said_by(1, "bo")]);
    harbour.run(&["import"]).failed(1, "--user-from");
    assert!(harbour.stored().is_empty());
    harbour.run(&["import", "--one-user"]).succeeded();
    assert_eq!(owners(&harbour), pairs([("owner", "I am ann"), ("owner", "I am bo")]));
}

#[test]
fn a_nightly_run_cannot_mix_them_one_at_a_time() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.run(&["import"]).succeeded();
    harbour.sandbox.write_lines("later.jsonl", &[said_by(1, "bo")]);
    harbour.run(&["import", "later.jsonl"]).failed(1, "earlier imports");
    assert_eq!(owners(&harbour), pairs([("owner", "I am ann")]));
}

#[test]
fn gives_each_their_own_scope_and_lists_those_with_no_user() {
    let harbour =
        Harbour::new(&[said_by(0, "ann"), said_by(1, "bo"), trace(2, "nameless", "Who am I?", "Hello")]);
    harbour.sandbox.write("ids.csv", "\u{feff}opik_id;memory_id\r\nann;u-1\r\nbo;u-2\r\n");
    let run =
        harbour.run(&["import", "--user-from", "metadata.user_id", "--user-map", "ids.csv"]).succeeded();
    assert_eq!(owners(&harbour), pairs([("u-1", "I am ann"), ("u-2", "I am bo")]));
    assert!(
        run.stderr.lines().any(|line| line.starts_with("[skip]") && line.contains(":nameless:")),
        "{run:#?}"
    );
}
