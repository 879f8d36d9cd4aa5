//! What a restore into Memory Core keeps, and what it keeps the model from.

use memferry_core::backup::Filter;
use memferry_tests::gateway::{Fault, Row};
use serde_json::{Value, json};

use crate::support::*;

fn said(world: &World, session: usize, turn: usize) {
    let time = 1_780_000_000_000 + turn as i64 * 1_000;
    world.gateway.insert(Row {
        service_id: "default".into(),
        team_id: "t".into(),
        agent_id: "a".into(),
        user_id: "ann".into(),
        session_id: format!("chat-{session}"),
        role: ["user", "assistant"][turn % 2].into(),
        content: format!("Turn {turn} of chat {session}"),
        timestamp: time,
        recorded_at: time,
        ..Row::default()
    });
}

fn remember(world: &World, content: &str, more: Value) {
    let mut item = json!({
        "team_id": "t", "agent_id": "a", "user_id": "ann", "content": content, "session_id": "chat-0",
        "created_at": "2026-05-01T00:00:00.000Z",
    });
    item.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    world.gateway.add_memory(item);
}

async fn restore(from: &Disk, into: &World) {
    run(&into.import(&all_of(from), into.memory_core(""), Options::default())).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn memories_of_one_moment_keep_their_dates_and_task_through_two_restores() {
    let mut world = World::new().await;
    for at in 0..23 {
        let created_at = format!("2026-05-01T00:00:00.00{}Z", [0, 0, 0, 1, 3, 3, 9][at % 7]);
        remember(
            &world,
            &format!("Fact {}", at % 20),
            json!({ "created_at": created_at, "task_id": (["", "trip"][at / 20]) }),
        );
    }
    let essence = |disk: &Disk| {
        let fields = [
            "/content",
            "/strategy_type",
            "/actor_id",
            "/created_at",
            "/updated_at",
            "/extraction_meta/task_id",
        ];
        sorted(
            disk.records("b.jsonl")
                .iter()
                .map(|record| json!(fields.map(|at| record.pointer(at))).to_string()),
        )
    };
    let first = world.backup(world.memory_core("")).await;
    let mut last = first.clone();
    for address in ["http://second.test", "http://the-third.test"] {
        world = World::at(address).await;
        restore(&last, &world).await;
        restore(&first, &world).await;
        world.lose_checkpoint().await;
        last = world.backup(world.memory_core("")).await;
        assert_eq!((essence(&last), world.rows().len()), (essence(&first), 23));
    }
}

#[tokio::test(start_paused = true)]
async fn history_that_is_extracted_all_the_same_leaves_no_memory() {
    let (first, second) = (World::new().await, World::at("http://second.test").await);
    (0..3).for_each(|session| (0..10).for_each(|turn| said(&first, session, turn)));
    remember(&first, "Likes tea.", json!({}));
    // The markers are too few to start an extraction, so the history does.
    second.gateway.configure(|settings| (settings.no_warmup, settings.threshold) = (true, Some(8)));
    restore(&first.backup(first.memory_core("")).await, &second).await;

    let rows = second.gateway.rows();
    assert!(rows.len() == 31 && rows.iter().any(|row| row.extracted && row.session_id == "chat-2"));
    let memories = second.gateway.memories();
    assert!(memories.iter().all(|item| item["content"] == "The user said: Likes tea."), "{memories:?}");
}

#[tokio::test(start_paused = true)]
async fn no_history_is_written_where_its_marker_is_refused() {
    let (first, second) = (World::new().await, World::at("http://second.test").await);
    (0..2).for_each(|turn| said(&first, 0, turn));
    remember(&first, "Likes tea.", json!({}));
    let backup = first.backup(first.memory_core("")).await;
    second.gateway.script([Fault::Status(400)]);
    let refused = run(&second.import(&all_of(&backup), second.memory_core(""), Options::default())).await;
    assert!(refused.unwrap_err().message.en.contains("temporary rows") && second.rows().is_empty());
    restore(&backup, &second).await;
    assert_eq!((second.rows().len(), second.gateway.memories().len()), (3, 1));
}

#[tokio::test(start_paused = true)]
async fn conversations_that_come_without_their_memories_are_extracted() {
    let first = World::new().await;
    (0..2).for_each(|turn| said(&first, 0, turn));
    remember(&first, "Likes tea.", json!({}));
    let backup = first.backup(first.memory_core("")).await;
    let alone = Source::Files(backup.inputs().into_iter().filter(|file| file.name() != "b.jsonl").collect());
    let Source::Files(others) = file(jsonl(&[fact("ann", "From elsewhere.")])) else { unreachable!() };
    let with_others = Source::Files([backup.inputs().remove(0)].into_iter().chain(others).collect());

    for source in [alone, with_others] {
        let second = World::at("http://second.test").await;
        run(&second.import(&source, second.memory_core(""), Options::default())).await.unwrap();
        assert!(second.gateway.rows().iter().all(|row| row.extracted));
    }
}

#[tokio::test(start_paused = true)]
async fn what_was_distilled_is_exported_once_its_row_is_gone() {
    let (world, disk) = (World::new().await, Disk::default());
    run(&world.import(&file(jsonl(&[fact("ann", "Tea")])), world.memory_core(""), Options::default()))
        .await
        .unwrap();
    for content in ["Tea", "The user said: Tea"] {
        world.export(world.memory_core(""), Filter::default(), &disk).await.unwrap();
        assert_eq!(
            Vec::from_iter(disk.records("b.jsonl").iter().map(|record| &record["content"])),
            [content]
        );
        world.gateway.rows().iter().for_each(|row| world.gateway.remove(&row.id));
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_profile_is_put_together_again() {
    let (first, second, profile) =
        (World::new().await, World::at("http://second.test").await, "画像😀\n".repeat(5_000));
    remember(&first, "Likes tea.", json!({}));
    first.gateway.set_profile("t", "a", &profile);
    restore(&first.backup(first.memory_core("")).await, &second).await;
    assert_eq!(second.gateway.profile("t", "a").as_deref(), Some(profile.trim()));
}
