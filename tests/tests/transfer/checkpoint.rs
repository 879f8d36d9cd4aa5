//! The checkpoint survives what happens to files, and grows no faster than the job.

use memferry_core::ErrorCode;
use memferry_core::conversation::Conversation;

use crate::world::{World, turns};

fn holding(text: &str) -> World {
    let world = World::new();
    world.journal.lines.replace(text.lines().map(str::to_owned).collect());
    world
}

#[tokio::test(start_paused = true)]
async fn one_that_is_cut_short_anywhere_doubles_nothing() {
    let (world, conversation) = (World::new(), turns("a", 6));
    world.import(&[&conversation]).await;
    let text = world.journal.lines.borrow().join("\n");
    assert!(!text.contains("marker-key") && !text.contains(&*conversation.messages[0].content));
    for length in (0..text.len()).step_by(13) {
        let world = World { journal: holding(&text[..length]).journal, ..world.clone() };
        assert_eq!(world.import(&[&conversation]).await.messages.writes, 0);
        assert!(!world.open().await.unwrap().checkpoint.tasks().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn the_originals_state_is_accepted_and_other_files_are_left_alone() {
    let conversation = turns("a", 1);
    let world = holding(
        "{\n  \"version\": 1,\n  \"completed\": {\n    \"p:a-0:0123:0\": { \"accepted\": 2 }\n  }\n}",
    );
    assert_eq!(world.import(&[&conversation]).await.messages.imported_messages, 2);
    assert_eq!(world.open().await.unwrap().checkpoint.tasks().len(), 1);

    for text in [
        "my notes",
        "{\"id\":\"a trace\"}",
        "{\"version\":2,\"completed\":{}}",
        "{\"memferry\":2,\"entry\":{}}",
    ] {
        let world = holding(text);
        assert_eq!(world.try_import(&[&conversation]).await.unwrap_err().code, ErrorCode::BadInput);
        assert_eq!(*world.journal.lines.borrow(), [text]);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_written_that_a_full_disk_would_keep_undo_from_finding() {
    let conversation = turns("a", 16);
    for room in (400..2400).step_by(97) {
        let world = World::new();
        world.journal.room.set(Some(room));
        assert_eq!(world.try_import(&[&conversation]).await.unwrap_err().code, ErrorCode::Storage);
        world.journal.room.set(None);
        if let Some(task) = world.open().await.unwrap().checkpoint.last_import() {
            world.undo(&task.id).await;
        }
        assert_eq!(world.texts(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_deleted_task_leaves_the_list_and_its_rows_stay() {
    let (world, conversation) = (World::new(), turns("a", 1));
    let ids = [world.import(&[&conversation]).await.task_id, world.import(&[&conversation]).await.task_id];
    let listed = async || {
        world.open().await.unwrap().checkpoint.tasks().into_iter().map(|task| task.id).collect::<Vec<_>>()
    };
    assert_eq!(listed().await, [&*ids[1], &*ids[0]]);
    world.open().await.unwrap().checkpoint.delete(&ids[0]).await.unwrap();
    assert_eq!(listed().await, [&*ids[1]]);
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn the_checkpoint_and_the_requests_grow_in_step_with_the_batches() {
    let cost = async |sessions: usize| {
        let world = World::new();
        let verbatim = |index: usize| Conversation {
            trace_ids: Vec::new(),
            session_id: format!("chat:{index}"),
            ..turns("a", 1)
        };
        let conversations: Vec<_> = (0..sessions).map(verbatim).collect();
        let report = world.import(&conversations.iter().collect::<Vec<_>>()).await;
        assert_eq!(report.messages.imported_messages as usize, 2 * sessions);
        (world.journal.lines.take().concat().len(), world.calls_to("/query"))
    };
    let (small, large) = (cost(100).await, cost(1000).await);
    assert!(large.0 <= 11 * small.0 && large.1 <= 4 * 1000, "{small:?} {large:?}");
}

/// Saves the first task again and again, as a long watch does.
async fn add_waste(world: &World) {
    let checkpoint = world.open().await.unwrap().checkpoint;
    let task = checkpoint.tasks().pop().unwrap();
    for _ in 0..200 {
        checkpoint.save(&task).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn compaction_keeps_all_but_what_was_replaced() {
    let (world, [first, second]) =
        (holding("{\"version\":1,\"completed\":{}}"), [turns("a", 3), turns("b", 2)]);
    let task = world.import(&[&first]).await.task_id;
    let strangers =
        ["{\"memferry\":1,\"entry\":{\"of_a_later_version\":1}}", "{\"memferry\":1,\"entry\":{\"ta"];
    world.journal.lines.borrow_mut().extend(strangers.map(str::to_owned));
    add_waste(&world).await;
    let others = || {
        let lines = world.journal.lines.borrow().clone();
        Vec::from_iter(lines.into_iter().filter(|line| !line.contains("\"entry\":{\"task\":")))
    };
    let before = others();

    world.import(&[&second]).await;
    assert!(others().starts_with(&before));
    assert_eq!(world.journal.lines.borrow().len(), others().len() + 2);
    assert!(world.verify(&[&first, &second]).await.is_exact());
    assert_eq!(world.undo(&task).await.rows, 6);
    world.assert_holds(&second).await;
}

#[tokio::test(start_paused = true)]
async fn an_import_succeeds_although_there_is_no_room_to_compact() {
    let (world, conversation) = (World::new(), turns("a", 3));
    world.import(&[&conversation]).await;
    add_waste(&world).await;
    world.journal.room.set(Some(2000));
    world.import(&[&conversation]).await;
    assert!(world.warned("could not be made smaller") && world.journal.lines.borrow().len() > 200);
}
