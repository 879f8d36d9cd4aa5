//! The CSV of `--user-map` is read rightly, or refused with the cause.

use crate::support::{Harbour, Run, said_by};

fn three_people() -> Harbour {
    Harbour::new(&[said_by(0, "u1"), said_by(1, "u2"), said_by(2, "u3")])
}

fn import(harbour: &Harbour, map: &str, flags: &str) -> Run {
    harbour.sandbox.write("ids.csv", map);
    harbour.run_line(format!("import traces.jsonl --user-from auto --user-map ids.csv {flags}").trim())
}

#[test]
fn it_reads_the_same_however_it_was_typed_or_saved() {
    for map in [
        "u1;ann;Smith, Ann\nu2;bo;Li, Bo\n",
        "u1,ann,tea; milk\nu2,bo,coffee; black\n",
        "u1\tann\tSmith, Ann; sales\nu2\tbo\tLi, Bo; support",
        "u1, \"ann\"\n\"u2\" ,  \"bo\" , \"Li, Bo\"\n",
        "\u{feff}Our users, by id\r\n\r\nopik_id;memory_id\r\nu1;ann\r\n;\r\nu2;bo\r\nu3;\r\n",
        "u1 | ann\nu2 | bo\n",
    ] {
        let harbour = three_people();
        let run = import(&harbour, map, "--shared-profile").succeeded();
        assert_eq!(harbour.whose(), ["agent/ann: I am u1", "agent/bo: I am u2"], "{map}");
        assert!(
            run.stderr.contains("person=u3 messages=2 Held back: its end user is not in the id map"),
            "{run:#?}"
        );
    }
}

#[test]
fn one_that_cannot_be_right_is_refused() {
    let harbour = three_people();
    for (map, cause) in [
        ("ann,u1\nbo,u2\n", "swap the columns"),
        ("ann,u1\nbo,u2\nu3,u3\n", "swap the columns"),
        ("U1,ann\nU2,bo\n", "matches nobody"),
        ("u1,ann\nu2,“bo”\n", "Line 2 of ids.csv has an id with a quote"),
        ("u1,\"ann\nu2,bo\n", "Line 1 of ids.csv has an id with a quote"),
        ("u1,ann\nu1,bo\n", "a second, different id"),
        ("u1 ann\n", "no row of two ids"),
    ] {
        import(&harbour, map, "--shared-profile").failed(1, cause);
    }
    assert!(harbour.stored().is_empty());
}

#[test]
fn a_night_on_which_only_a_stranger_speaks_is_no_fault_of_the_map() {
    let harbour = three_people();
    import(&harbour, "u1,ann\n", "").succeeded();
    assert_eq!(import(&harbour, "u1,ann\n", "--person u2 --json").succeeded().outcomes(), [0, 0, 0, 2, 0]);
}

#[test]
fn two_people_get_one_id_only_when_a_merge_is_asked_for() {
    let (harbour, map) = (three_people(), "u1,ann\nu2,ann\nu3,#N/A\n");
    let run = import(&harbour, map, "").succeeded();
    assert!(harbour.stored().is_empty() && run.stderr.contains("--merge-people"), "{run:#?}");
    import(&harbour, map, "--merge-people").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am u1", "agent/ann: I am u2"]);
}

#[test]
fn nor_through_the_maps_of_two_days() {
    let harbour = three_people();
    import(&harbour, "u1,ann\n", "").succeeded();
    assert!(import(&harbour, "u2,ann\n", "").stderr.contains("--merge-people"));
    assert_eq!(harbour.whose(), ["agent/ann: I am u1"]);
}

#[test]
fn a_column_gives_agents_only_under_a_header_that_names_it() {
    for (map, agents) in [
        ("id,user,name,Agent ID\nu1,ann,Ann,helper-1\nu2,bo,Bo,\n", ["helper-1", "agent-bo"]),
        ("id;agent;user\nu1;helper-1;ann\nu2;helper-2;bo\n", ["helper-1", "helper-2"]),
        ("id,user,name\nu1,ann,Ann\nu2,bo,Bo\n", ["agent-ann", "agent-bo"]),
        ("u1,ann,helper-1\nu2,bo,agent\n", ["agent-ann", "agent-bo"]),
    ] {
        let harbour = three_people();
        import(&harbour, map, "").failed(1, "--agent-per-person");
        import(&harbour, map, "--agent-per-person").succeeded();
        assert_eq!(
            harbour.whose(),
            [format!("{}/ann: I am u1", agents[0]), format!("{}/bo: I am u2", agents[1])]
        );
    }
}

#[test]
fn people_keep_their_ids_where_the_only_other_column_is_that_of_agents() {
    let harbour = three_people();
    import(&harbour, "user_id,agent_id\nu1,first\nu2,second\n", "--agent-per-person").succeeded();
    assert_eq!(harbour.whose(), ["first/u1: I am u1", "second/u2: I am u2"]);
}

#[test]
fn the_column_counts_on_later_nights_and_may_not_give_two_people_one_agent() {
    let (harbour, map) = (three_people(), "id,user,agent\nu1,ann,first\n");
    import(&harbour, map, "--agent-per-person").succeeded();
    import(&harbour, &format!("{map}u2,bo,first\n"), "")
        .failed(1, "Agent first would be given to several users");
    import(&harbour, &format!("{map}u2,bo,second\n"), "").succeeded();
    assert_eq!(harbour.whose(), ["first/ann: I am u1", "second/bo: I am u2"]);
}
