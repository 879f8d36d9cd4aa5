//! Importing into a store that keeps records whole, as "this browser" does.

use memferry_core::checkpoint::TaskState;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn export_import_export_gives_the_same_bytes() {
    let mut records = facts(1_500);
    records.push(
        json!({ "content": "茶", "strategy_type": "custom", "extraction_meta": { "a": [1] }, "mine": true }),
    );
    let (one, two) = (World::new().await, World::at("http://second.test").await);
    run(&one.import(&file(jsonl(&records)), one.local(), Options::default())).await.unwrap();
    let backup = one.backup(one.local()).await;
    assert_eq!(backup.text("b.jsonl"), jsonl(&records));

    let restore = two.import(&all_of(&backup), two.local(), Options::default());
    run(&restore).await.unwrap();
    assert_eq!(verify(&restore).await, same(1_501));
    assert_eq!(two.backup(two.local()).await.text("b.jsonl"), jsonl(&records));
}

#[tokio::test]
async fn an_import_that_ran_out_of_room_resumes_without_doubling() {
    let (world, text) = (World::new().await, jsonl(&facts(3_000)));
    let import = world.import(&file(text.clone()), world.local(), Options::default());
    world.blocks.room.set(Some(1));
    run(&import).await.unwrap_err();
    let failed = world.checkpoint.tasks().remove(0);
    assert_eq!((failed.state, failed.done, verify(&import).await.missing), (TaskState::Failed, 1_024, 1_976));

    world.blocks.room.set(None);
    let resumed = run(&import).await.unwrap();
    assert_eq!((resumed.task.id, resumed.counts.already_there, resumed.task.done), (failed.id, 1_024, 3_000));
    assert_eq!(world.backup(world.local()).await.text("b.jsonl"), text);
}

#[tokio::test]
async fn a_second_import_doubles_only_if_asked_to_and_undo_takes_back_only_that_one() {
    let (world, records) = (World::new().await, facts(20));
    let import = world.import(&file(jsonl(&records)), world.local(), Options::default());
    run(&import).await.unwrap();
    assert_eq!(run(&import).await.unwrap().counts.already_there, 20);
    let again = Options { again: true, ..Options::default() };
    let second = run(&world.import(&file(jsonl(&records)), world.local(), again)).await.unwrap().task;
    assert_eq!(world.backup(world.local()).await.records("b.jsonl").len(), 40);

    let (plan, undone) = world.undo(&second.id).await;
    assert_eq!((plan.rows, undone.rows), (20, 20));
    assert_eq!(world.backup(world.local()).await.records("b.jsonl"), records);
    assert_eq!(verify(&import).await, same(20));
}

#[tokio::test]
async fn skip_existing_goes_by_person_and_text() {
    let world = World::new().await;
    run(&world.import(&file(jsonl(&[fact("ann", "Tea.")])), world.local(), Options::default()))
        .await
        .unwrap();
    let more = file(jsonl(&[fact("ann", "Tea."), fact("bo", "Tea."), fact("bo", "Tea.")]));
    let import = world.import(&more, world.local(), Options { skip_existing: true, ..Options::default() });

    let counts = run(&import).await.unwrap().counts;
    assert_eq!((counts.written, counts.skipped_existing), (1, 2));
    assert_eq!(verify(&import).await, same(3));
}

#[tokio::test(start_paused = true)]
async fn a_local_store_is_copied_into_memory_core() {
    let (world, records) = (World::new().await, facts(50));
    run(&world.import(&file(jsonl(&records)), world.local(), Options::default())).await.unwrap();

    let source = Source::Store { site: world.local(), with_conversations: false };
    let copy = world.import(&source, world.memory_core(""), Options::default());
    run(&copy).await.unwrap();
    assert_eq!((world.rows(), verify(&copy).await), (as_rows(&records), same(50)));
}
