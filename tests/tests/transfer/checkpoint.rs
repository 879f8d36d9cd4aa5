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
