//! What an undo removes, what it says stays, and what stays out afterwards.

use jiff::Timestamp;
use memferry_core::time;
use memferry_tests::gateway::Fault;
use serde_json::json;

use crate::support::{Harbour, memory, said_by, turns};

fn two_people_imported() -> Harbour {
    let harbour = Harbour::new(&[said_by(0, "ann"), said_by(1, "bo")]);
    harbour.run_line("import --user-from auto --shared-profile").succeeded();
    assert_eq!(harbour.gateway.memories().len(), 2);
    harbour
}

#[test]
fn a_dry_run_gives_the_totals_and_an_undo_removes_the_memories_too() {
    let harbour = two_people_imported();
    let dry_run = harbour.run_line("undo --dry-run").succeeded();
    let totals = "removed_messages=0 removed_memories=0 would_remove_messages=4 would_remove_memories=2";
    assert!(dry_run.last_line().ends_with(totals), "{dry_run:#?}");
    let planned = |flags| harbour.run_line(flags).succeeded().json()[0]["planned"].clone();
    assert_eq!(planned("undo --dry-run --json --keep-memories"), json!({ "rows": 4, "memories": 0 }));
    assert_eq!(harbour.stored().len(), 4);

    let undo = harbour.run_line("undo --yes").succeeded();
    assert!(undo.last_line().ends_with("removed_messages=4 removed_memories=2"), "{undo:#?}");
    assert!(harbour.stored().is_empty() && harbour.gateway.memories().is_empty());
}

#[test]
fn memories_that_were_kept_are_listed_and_can_be_removed_later() {
    for (selection, kept) in [("", 2), (" --user-id ann", 1)] {
        let harbour = two_people_imported();
        let task = harbour.last_task_id();
        let run = harbour.run_line(&format!("undo --yes --keep-memories{selection}")).succeeded();
        assert_eq!((run.stdout.matches("[stays] ").count(), harbour.gateway.memories().len()), (kept, 2));
        assert!(run.stderr.contains(&format!("naming task {task}")), "{run:#?}");

        harbour.run_line(&format!("undo {task} --yes{selection}")).succeeded();
        assert_eq!(harbour.gateway.memories().len(), 2 - kept);
    }
}

#[test]
fn so_can_one_whose_sources_the_gateway_cannot_tell() {
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.gateway.configure(|settings| settings.forgetful = true);
    harbour.run_line("import").succeeded();
    for (content, created_at) in [
        ("Older", json!("2026-01-01T00:00:00.000Z")),
        ("Of unknown origin", json!(time::format(Timestamp::now().as_millisecond()))),
    ] {
        harbour.gateway.add_memory(json!({
            "content": content, "created_at": created_at,
            "service_id": "store", "team_id": "team", "agent_id": "agent", "user_id": "owner",
        }));
    }
    let run = harbour.run_line("undo --yes").succeeded();
    let stays = Vec::from_iter(run.stdout.lines().filter(|line| line.starts_with("[stays]")));
    assert!(
        stays == ["[stays] id=m_3 Of unknown origin"] && run.stderr.contains("--all-memories"),
        "{run:#?}"
    );

    harbour.run_line(&format!("undo {} --yes --all-memories", harbour.last_task_id())).succeeded();
    assert_eq!(Vec::from_iter(harbour.gateway.memories().iter().map(|one| &one["content"])), ["Older"]);
}

#[test]
fn what_was_undone_by_choice_stays_out_until_it_is_asked_for() {
    let harbour = two_people_imported();
    harbour.run_line("undo --yes --user-id ann").succeeded();
    for line in ["import", "import --no-resume", "import traces.jsonl", "verify", "verify --repair"] {
        let run = harbour.run_line(&format!("{line} --user-from auto")).succeeded();
        assert!(run.stderr.contains("person=ann messages=2 Left out: it was taken back"), "{line}: {run:#?}");
        assert_eq!(harbour.whose(), ["agent/bo: I am bo"], "{line}");
    }
    assert_eq!(harbour.run_line("import traces.jsonl --user-from auto --json").outcomes(), [0, 2, 2, 0, 0]);
    harbour.run_line("import --user-from auto --include-undone").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo"]);
}

#[test]
fn so_do_a_persons_memories() {
    let harbour = Harbour::new(&[]);
    harbour.sandbox.write_lines("m.jsonl", &[memory("ann", "Tea"), memory("bo", "Coffee")]);
    harbour.run_line("import m.jsonl").succeeded();
    harbour.run_line("undo --yes --user-id ann").succeeded();
    let again = harbour.run_line("import m.jsonl").succeeded();
    assert_eq!(again.last_line(), "[done] records=2 imported=0 already_there=1 skipped=1 failed=0");
    harbour.run_line("import m.jsonl --include-undone").succeeded();
    assert_eq!(harbour.stored().len(), 2);
}

#[test]
fn a_repair_credits_no_other_task_that_failed() {
    let (traces, _) = turns(4, 2);
    let harbour = Harbour::new(&traces[..2]);
    harbour.run_line("import traces.jsonl").succeeded();
    let first = harbour.last_task_id();
    harbour.gateway.remove(&harbour.gateway.rows()[1].id);
    harbour.sandbox.write_lines("later.jsonl", &traces[2..]);
    harbour.gateway.script([Fault::Status(400); 2]);
    harbour.run_line("import later.jsonl").failed(1, "[fatal]");
    harbour.gateway.script([]);

    harbour.run_line("verify traces.jsonl --repair").succeeded();
    assert_eq!(harbour.stored().len(), 4);
    harbour.run_line(&format!("undo {first} --yes")).succeeded();
    assert_eq!(harbour.stored(), [""; 0]);
}

#[test]
fn its_cost_follows_the_task_and_not_the_users_other_memories() {
    let harbour = Harbour::new(&turns(1, 1).0);
    for at in 0..500 {
        harbour.gateway.add_memory(json!({
            "content": format!("Old {at}"), "session_id": format!("old-{at}"), "created_at": "2026-01-01T00:00:00.000Z",
            "service_id": "store", "team_id": "team", "agent_id": "agent", "user_id": "owner",
        }));
    }
    harbour.run_line("import").succeeded();
    harbour.gateway.take_calls();
    harbour.run_line("undo --yes").succeeded();
    let calls = harbour.gateway.take_calls();
    assert!(calls.len() < 60 && harbour.gateway.memories().len() == 500, "{calls:?}");
}
