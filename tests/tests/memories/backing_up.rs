//! Exporting Memory Core, and restoring the backup.

use memferry_core::ErrorCode;
use memferry_core::backup::{Filter, Record};
use memferry_core::sync::People;
use memferry_tests::gateway::{ReadFault, Row};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn remember(world: &World, user: &str, kind: &str, content: &str, session: &str) {
    world.gateway.add_memory(json!({
        "team_id": "t", "agent_id": "a", "user_id": user, "type": kind, "content": content, "session_id": session,
        "created_at": "2026-05-01T00:00:00.000Z",
    }));
}

fn converse(world: &World, user: &str, session: &str, messages: i64) {
    for at in 0..messages {
        let time = 1_780_000_000_000 + at * 1_000;
        world.gateway.insert(Row {
            service_id: "default".into(),
            team_id: "t".into(),
            agent_id: "a".into(),
            user_id: user.into(),
            task_id: "trip".into(),
            session_id: session.into(),
            role: ["user", "assistant"][at as usize % 2].into(),
            content: format!("Turn {}", at % 6),
            timestamp: time,
            recorded_at: time,
            ..Row::default()
        });
    }
}

fn users(names: &[&str]) -> Filter {
    Filter { user_ids: names.iter().map(|name| name.to_string()).collect(), ..Filter::default() }
}

fn field(records: &[Value], name: &str) -> Vec<String> {
    sorted(records.iter().map(|record| record[name].as_str().unwrap_or("none").to_owned()))
}

#[tokio::test]
async fn every_layer_and_page_is_written_by_agentarts_rules() {
    let (world, disk) = (World::new().await, Disk::default());
    let (long_user, long_text) = ("u".repeat(80), "场景😀\n".repeat(4_500));
    (0..250).for_each(|at| remember(&world, "ann", "work_fact", &format!("Fact {at}"), "opik:p:t:1"));
    remember(&world, &long_user, "persona", "Likes tea.", "s2");
    world.gateway.set_scenario("t", "a", "trips.md", &long_text);
    world.gateway.set_profile("t", "a", "A traveller.");

    let exported = world.export(world.memory_core(""), users(&["ann", &long_user]), &disk).await.unwrap();

    let (text, records) = (disk.text("b.jsonl"), disk.records("b.jsonl"));
    assert!(text.lines().all(|line| Record::parse(line).unwrap().json == line));
    let layer =
        |name: &str| records.iter().filter(|one| one["extraction_meta"]["layer"] == name).collect::<Vec<_>>();
    assert_eq!([layer("l1").len(), layer("l2").len(), layer("l3").len()], [251, 3, 1]);
    assert_eq!(layer("l2").iter().map(|one| one["content"].as_str().unwrap()).collect::<String>(), long_text);
    let tea = layer("l1")[250];
    assert_eq!(tea["strategy_type"], "user_preference");
    assert_eq!(
        [&tea["extraction_meta"]["user_id"], &tea["extraction_meta"]["session_id"]],
        [&long_user, "s2"]
    );

    let sha256: String = Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(
        (exported.manifest.clone().unwrap().memories, &exported.manifest.clone().unwrap().files[0].sha256),
        (255, &sha256)
    );
    assert_eq!(exported.paths, ["b.jsonl", "b.conversations.jsonl", "b.manifest.json"]);

    let second = World::at("http://second.test").await;
    let counts =
        run(&second.import(&all_of(&disk), second.memory_core(""), Options::default())).await.unwrap().counts;
    assert_eq!((counts.written, counts.shared), (252, 3));
    assert!(second.rows().contains(&(long_user, "Likes tea.".into())));
}

#[tokio::test(start_paused = true)]
async fn with_no_users_named_it_reads_those_it_can_find_and_says_so() {
    let (world, disk) = (World::new().await, Disk::default());
    run(&world.import(&file(jsonl(&[fact("ann", "A")])), world.memory_core(""), Options::default()))
        .await
        .unwrap();
    remember(&world, "bo", "persona", "B", "s");
    remember(&world, "stranger", "persona", "C", "s");

    let manifest =
        world.export(world.memory_core("bo"), Filter::default(), &disk).await.unwrap().manifest.unwrap();
    assert_eq!(manifest.users.unwrap(), ["ann", "bo", "stranger"]);
    assert!(manifest.notes[0].en.contains("ann, bo, stranger") && manifest.warnings.is_empty());
}

#[tokio::test]
async fn a_session_is_chosen_by_its_own_id_or_by_its_uuid() {
    let (world, disk) = (World::new().await, Disk::default());
    remember(&world, "ann", "episodic", "Wanted", "chat-1");
    remember(&world, "ann", "episodic", "Other", "chat-2");
    converse(&world, "ann", "chat-1", 2);
    converse(&world, "ann", "chat-2", 4);
    let mut session = "chat-1".to_owned();
    for _ in 0..2 {
        let filter = Filter { session_ids: vec![session], ..Filter::default() };
        let manifest = world.export(world.memory_core("ann"), filter, &disk).await.unwrap().manifest.unwrap();
        assert_eq!(
            (field(&disk.records("b.jsonl"), "content"), manifest.messages),
            (vec!["Wanted".into()], 2)
        );
        session = field(&disk.records("b.jsonl"), "session_id").remove(0);
    }
}

#[tokio::test(start_paused = true)]
async fn imported_memories_come_out_again_with_their_type_and_date() {
    let records = [
        ("summary", "长".repeat(10_000)),
        ("my: kind", "/start".into()),
        ("procedural", " Ask first.\n".into()),
    ];
    let records = records.map(|(kind, content)| {
        json!({ "content": content, "strategy_type": kind, "actor_id": "ann", "assistant_id": "a", "created_at": "2026-03-01T00:00:00.000Z" })
    });
    let world = World::new().await;
    world.gateway.configure(|settings| settings.forgetful = true);
    run(&world.import(&file(jsonl(&records)), world.memory_core(""), Options::default())).await.unwrap();

    let backup = world.backup(world.memory_core("")).await;
    let mut exported = backup.records("b.jsonl");
    exported.iter_mut().for_each(|record| drop(record.as_object_mut().unwrap().remove("extraction_meta")));
    assert_eq!(sorted(exported.iter().map(Value::to_string)), sorted(records.iter().map(Value::to_string)));
    assert_eq!(backup.text("b.conversations.jsonl"), "");
}

#[tokio::test(start_paused = true)]
async fn conversations_are_restored_with_their_times_and_sessions_by_file_or_directly() {
    let (world, disk) = (World::new().await, Disk::default());
    converse(&world, "ann", "long", 230);
    converse(&world, "bo", "short", 4);
    world.gateway.script_reads([ReadFault::Empty, ReadFault::None, ReadFault::Empty]);
    world.export(world.memory_core(""), users(&["ann", "bo"]), &disk).await.unwrap();
    let said = |world: &World| {
        let rows = world.gateway.rows().into_iter();
        sorted(
            rows.map(|row| (row.user_id, row.task_id, row.session_id, row.timestamp, row.role, row.content)),
        )
    };

    for source in [all_of(&disk), Source::Store { site: world.memory_core(""), with_conversations: true }] {
        let second = World::at("http://second.test").await;
        let options = Options { filter: users(&["ann", "bo"]), ..Options::default() };
        let restore = second.import(&source, second.memory_core(""), options);
        run(&restore).await.unwrap();
        assert_eq!(run(&restore).await.unwrap().counts.written, 0);
        assert_eq!((said(&second), verify(&restore).await), (said(&world), same(234)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_export_leaves_no_memories_file() {
    let world = World::new().await;
    converse(&world, "ann", "s", 150);
    for broken in ["b.conversations.jsonl", "b.manifest.json"] {
        let disk = Disk { broken: Some(broken), ..Disk::default() };
        world.export(world.memory_core("ann"), Filter::default(), &disk).await.unwrap_err();
        assert!(!disk.files.borrow().contains_key("b.jsonl"));
    }

    let disk = Disk::default();
    // The store goes blank after the first page. The counts before it look for users.
    world.gateway.take_calls();
    world.backup(world.memory_core("ann")).await;
    let counts = world.gateway.take_calls().iter().filter(|path| *path == "/v3/conversation/count").count();
    world.gateway.script_reads([vec![ReadFault::None; counts + 1], vec![ReadFault::Empty; 2]].concat());
    let error = world.export(world.memory_core("ann"), Filter::default(), &disk).await.unwrap_err();
    assert!(disk.files.borrow().is_empty());
    assert_eq!(world.checkpoint.tasks()[0].error, Some(error));
}

#[tokio::test(start_paused = true)]
async fn a_backup_that_does_not_match_its_manifest_writes_nothing() {
    type Edit = fn(String) -> String;
    let world = World::new().await;
    (0..3).for_each(|at| remember(&world, "ann", "persona", &format!("Fact {at}"), "s"));
    let cases: [(&str, Edit, _); 4] = [
        ("b.jsonl", |text| text.replace("Fact 1", "Fact 9"), Some(ErrorCode::Mismatch)),
        ("b.jsonl", |text| text.lines().take(2).collect::<Vec<_>>().join("\n"), Some(ErrorCode::Mismatch)),
        (
            "b.manifest.json",
            |text| text.replace("\"version\": 1", "\"version\": 3"),
            Some(ErrorCode::BadInput),
        ),
        ("b.jsonl", |text| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")), None),
    ];
    for (name, edit, refusal) in cases {
        let (disk, second) =
            (world.backup(world.memory_core("ann")).await, World::at("http://second.test").await);
        disk.edit(name, edit);
        let result = run(&second.import(&all_of(&disk), second.memory_core(""), Options::default())).await;
        assert_eq!(result.err().map(|error| error.code), refusal);
        assert_eq!(second.rows().is_empty(), refusal.is_some());
    }
}

#[tokio::test]
async fn a_gateway_with_no_l2_or_l3_gives_the_rest_and_says_so() {
    let (world, disk) = (World::new().await, Disk::default());
    remember(&world, "ann", "persona", "A", "s");
    world.gateway.configure(|settings| settings.no_summaries = true);
    let manifest =
        world.export(world.memory_core("ann"), Filter::default(), &disk).await.unwrap().manifest.unwrap();
    assert_eq!(manifest.memories, 1);
    assert!(manifest.warnings.iter().any(|note| note.en.contains("does not serve L2")));
}

#[tokio::test(start_paused = true)]
async fn the_profile_is_exported_only_with_all_known_users_and_is_never_one_persons() {
    let (world, disk) = (World::new().await, Disk::default());
    let records = [fact("ann", "Ann's."), fact("bo", "Bo's.")];
    run(&world.import(&file(jsonl(&records)), world.memory_core(""), Options::default())).await.unwrap();
    world.gateway.set_profile("t", "a", "Bo is ill.");
    for (names, holds_profile, note) in
        [(&["ann"][..], false, "are left out"), (&["ann", "bo"], true, "are included")]
    {
        let manifest =
            world.export(world.memory_core(""), users(names), &disk).await.unwrap().manifest.unwrap();
        assert_eq!(disk.text("b.jsonl").contains("Bo is ill."), holds_profile);
        assert!(manifest.notes.iter().any(|told| told.en.contains(note)));
    }
    let second = World::at("http://second.test").await;
    let all_to_ann = Options { people: People::OneUser, ..Options::default() };
    let counts =
        run(&second.import(&all_of(&disk), second.memory_core("ann"), all_to_ann)).await.unwrap().counts;
    assert!(counts.shared == 1 && second.rows().iter().all(|row| row.1 != "Bo is ill."));
}

#[tokio::test(start_paused = true)]
async fn a_store_is_not_copied_into_itself() {
    let world = World::new().await;
    converse(&world, "ann", "chat", 2);
    for site in [world.memory_core("ann"), world.local()] {
        run(&world.import(&file(jsonl(&[fact("ann", "A")])), site.clone(), Options::default()))
            .await
            .unwrap();
        let itself = Source::Store { site: site.clone(), with_conversations: true };
        let refused = run(&world.import(&itself, site, Options::default())).await.unwrap_err();
        assert!(refused.message.en.contains("into itself"));
    }
    assert_eq!(world.rows().len(), 3);
}
