//! Erasing one person, and keeping them out.

use std::io::Write;
use std::process::Stdio;

use memferry_tests::gateway::Row;
use serde_json::json;

use crate::support::{Harbour, Run, said_by};

/// Ann and Bo, imported with these flags. Each of the agents has a scenario file and a profile.
fn lived_in(flags: &str, agents: &[&str]) -> Harbour {
    let harbour = Harbour::new(&[said_by(1, "ann"), said_by(2, "bo")]);
    harbour.sandbox.write("map.csv", "ann,u1\nbo,u2\n");
    harbour.run_line(&format!("import --user-from auto {flags}")).succeeded();
    for agent in agents {
        harbour.gateway.set_scenario("team", agent, "trips.md", "Trips");
        harbour.gateway.set_profile("team", agent, "Profile");
    }
    harbour
}

fn say_live(harbour: &Harbour, team: &str, agent: &str, user: &str) {
    harbour.gateway.insert(Row {
        service_id: "store".into(),
        team_id: team.into(),
        agent_id: agent.into(),
        user_id: user.into(),
        task_id: "ticket".into(),
        session_id: "live".into(),
        role: "user".into(),
        content: "Live".into(),
        timestamp: 1_789_000_000_000,
        recorded_at: 1_789_000_000_000,
        ..Row::default()
    });
    harbour.gateway.add_memory(json!({
        "service_id": "store", "team_id": team, "agent_id": agent, "user_id": user, "content": "Live", "session_id": "live",
    }));
}

fn answering(harbour: &Harbour, line: &str, answers: &str) -> Run {
    let mut command = harbour.sandbox.command(&line.split(' ').collect::<Vec<_>>());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

fn profile(harbour: &Harbour, agent: &str) -> String {
    harbour.gateway.profile("team", agent).unwrap_or_default()
}

#[test]
fn a_person_goes_from_every_scope_whoever_wrote_them_and_nobody_else_does() {
    let harbour = lived_in("--agent-per-person", &["agent-ann", "agent-bo"]);
    say_live(&harbour, "team", "coach", "ann");
    say_live(&harbour, "sales", "closer", "ann");
    let (rows, state) = (harbour.stored(), harbour.sandbox.read(".opik-memory-import-state.json"));

    let shown = harbour.run_line("forget ann --dry-run").succeeded().stdout;
    assert!(
        shown.contains("team=team agent=agent-ann user=ann messages=2 memories=1 own_summaries=2"),
        "{shown}"
    );
    answering(&harbour, "forget ann", "n\n").failed(1, "Nothing was changed");
    assert_eq!((harbour.stored(), &harbour.sandbox.read(".opik-memory-import-state.json")), (rows, &state));

    let run = harbour.run_line("forget ann --yes").succeeded();
    assert!(
        run.last_line().ends_with("removed_messages=4 removed_memories=3 removed_summaries=2"),
        "{run:#?}"
    );
    assert!(run.stderr.contains("conversations/*.jsonl") && !run.stderr.contains("[warn]"), "{run:#?}");
    assert_eq!(harbour.whose(), ["agent-bo/bo: I am bo"]);
    assert!(harbour.gateway.memories().iter().all(|memory| memory["user_id"] == "bo"));
    assert_eq!([profile(&harbour, "agent-ann"), profile(&harbour, "agent-bo")], ["", "Profile"]);
    assert!(harbour.run_line("forget ann --yes").succeeded().stderr.contains("Nothing of ann was found"));
    assert_eq!(harbour.run_line("forget --list --json").succeeded().json().len(), 1);
}

#[test]
fn shared_summaries_take_a_consent_of_their_own() {
    let harbour = lived_in("--shared-profile", &["agent"]);
    let run = answering(&harbour, "forget ann --yes --json", "y\ny\n").succeeded();
    assert_eq!(run.json()[0]["erased"]["summaries_kept"], 2);
    answering(&harbour, "forget ann", "y\nn\n").succeeded();
    assert_eq!(profile(&harbour, "agent"), "Profile");
    assert!(
        answering(&harbour, "forget ann", "y\ny\n").succeeded().last_line().ends_with("removed_summaries=2")
    );

    harbour.gateway.set_profile("team", "agent", "Again");
    harbour.run_line("forget ann --yes --erase-shared").succeeded();
    assert_eq!(
        (profile(&harbour, "agent"), harbour.whose()),
        (String::new(), vec!["agent/bo: I am bo".to_owned()])
    );
}

#[test]
fn an_own_agent_that_someone_else_has_used_is_shared() {
    let harbour = lived_in("--agent-per-person", &["agent-ann"]);
    say_live(&harbour, "team", "agent-ann", "cy");
    assert!(harbour.run_line("forget ann --yes").succeeded().stderr.contains("--erase-shared"));
    assert_eq!(profile(&harbour, "agent-ann"), "Profile");
}

#[test]
fn they_stay_out_of_imports_repairs_and_restores_until_that_is_lifted() {
    let harbour = lived_in("--agent-per-person --user-map map.csv", &["agent-u1", "agent-u2"]);
    harbour.run_line("export --to old/ --with-conversations").succeeded();
    harbour.run_line("forget ann --yes").succeeded();
    harbour.opik.add(said_by(3, "ann"));

    let imported = harbour.run_line("import --include-undone --json").succeeded();
    assert_eq!(imported.outcomes(), [0, 2, 4, 0, 0]);
    assert_eq!(harbour.run_line("import traces.jsonl --one-user --json").succeeded().outcomes()[2], 2);
    harbour.run_line("undo --yes").succeeded();
    harbour.run_line("verify --repair").succeeded();
    assert!(harbour.run_line("restore old/").succeeded().stderr.contains("forgotten people"));
    harbour.run_line("verify old/").succeeded();
    assert_eq!(
        (harbour.whose(), profile(&harbour, "agent-u1")),
        (vec!["agent-u2/u2: I am bo".to_owned()], String::new())
    );

    // Also in another store, as after a lost disk.
    harbour.run_line("restore old/ --service-id new").succeeded();
    assert!(harbour.gateway.rows().iter().all(|row| row.user_id == "u2"));

    harbour.run_line("forget bo --lift").failed(1, "not among the forgotten");
    harbour.run_line("forget u1 --lift --service-id test").failed(2, "--service-id would be ignored");
    harbour.run_line("forget u1 --lift").succeeded();
    assert_eq!(harbour.run_line("import --json").succeeded().outcomes()[0], 4);
    assert_eq!(harbour.gateway.memories().iter().filter(|memory| memory["user_id"] == "u1").count(), 2);
}

#[test]
fn the_record_holds_no_id_and_needs_no_earlier_import() {
    let harbour = lived_in("--agent-per-person", &["agent-ann"]);
    let run = harbour.run_line("forget ann --yes --state-file fresh.json --json").succeeded();
    assert_eq!(run.json()[0]["erased"]["summaries"], 2);
    assert!(!harbour.sandbox.read("fresh.json").contains("ann"));

    let record = run.json()[0]["erased"]["record"].as_str().unwrap().to_owned();
    assert!(
        harbour.run_line("forget ann --list --state-file fresh.json").succeeded().stdout.contains(&record)
    );
    harbour.run_line(&format!("forget {record} --lift --state-file fresh.json")).succeeded();
    assert_eq!(harbour.run_line("forget --list --state-file fresh.json").succeeded().stdout, "");
}

#[test]
fn it_is_refused_in_a_folder_whose_state_file_would_not_keep_them_out() {
    let harbour = lived_in("--agent-per-person --state-file nightly.json", &[]);
    harbour.run_line("forget ann --yes").failed(2, "the next import would bring them back");
    assert!(
        harbour.run_line("forget ann --dry-run").succeeded().stderr.contains("were imported with another")
    );
    assert_eq!(harbour.stored().len(), 4);

    say_live(&harbour, "team", "coach", "cy");
    for line in ["forget cy --yes", "forget ann --yes --state-file nightly.json"] {
        assert!(!harbour.run_line(line).succeeded().stderr.contains("were imported with another"));
    }
    assert_eq!(harbour.whose(), ["agent-bo/bo: I am bo"]);
}

#[test]
fn flags_narrow_it_and_what_stays_is_named() {
    let harbour = lived_in("--agent-per-person", &[]);
    say_live(&harbour, "team", "coach", "ann");
    let run = harbour.run_line("forget ann --yes --agent-id agent").succeeded();
    assert!(run.stderr.contains("team/coach"), "{run:#?}");
    assert_eq!(harbour.whose(), ["agent-bo/bo: I am bo", "coach/ann: Live"]);
    harbour.run(&["forget", " ", "--yes"]).failed(2, "Nobody was named");

    let pooled = Harbour::new(&[said_by(1, "ann"), said_by(2, "bo")]);
    pooled.run_line("import --one-user").succeeded();
    assert!(pooled.run_line("forget ann --yes").succeeded().stderr.contains("under user(s) owner"));
    assert_eq!(pooled.stored().len(), 4);
}
