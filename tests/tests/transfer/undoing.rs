//! Undo removes what the task wrote, and nothing else.

use std::time::Duration;

use memferry_core::ErrorCode;
use memferry_core::conversation::Role;
use memferry_core::sync::{UndoMemories, UndoSelection};
use memferry_tests::gateway::{Fault, ReadFault};

use crate::world::{World, part, texts, turns};

#[tokio::test(start_paused = true)]
async fn rows_whose_reply_was_lost_go_and_other_peoples_stay() {
    let (mut world, conversation) = (World::new(), turns("a", 6));
    world.options.patience.retries = 0;
    world.gateway.script([Fault::None, Fault::LoseReply]);
    world.gateway.script_reads([ReadFault::None, ReadFault::None, ReadFault::Unreachable]);
    world.try_import(&[&conversation]).await.unwrap_err();
    let [first, last] = [0, 10].map(|index| &conversation.messages[index]);
    let mut theirs = vec![
        world.insert(&conversation.session_id, Role::User, &first.content, first.timestamp),
        world.insert(&conversation.session_id, Role::User, "at the same moment", last.timestamp),
        world.insert(&conversation.session_id, Role::User, &last.content, last.timestamp + 1),
    ];
    let task = world.open().await.unwrap().checkpoint.last_import().unwrap();
    assert_eq!(world.undo(&task.id).await.rows, 12);
    assert_eq!(world.undo(&task.id).await.rows, 0);
    theirs.retain(|id| world.gateway.rows().iter().any(|row| row.id == *id));
    assert_eq!((theirs.len(), world.texts().len()), (3, 3));
}

#[tokio::test(start_paused = true)]
async fn importing_again_after_an_undo_is_extracted_again() {
    let (world, conversation) = (World::new(), turns("a", 6));
    for _ in 0..2 {
        world.undo(&world.import(&[&conversation]).await.task_id).await;
    }
    world.import(&[&conversation]).await;
    world.assert_holds(&conversation).await;
    assert_eq!(world.sessions(), [format!("{}:3", conversation.session_id)]);
}

#[tokio::test(start_paused = true)]
async fn a_later_task_is_undone_without_the_earlier_one() {
    let (world, conversation) = (World::new(), turns("a", 6));
    world.import(&[&part(&conversation, 0..4)]).await;
    let second = world.import(&[&conversation]).await;
    world.import(&[&conversation]).await;
    assert_eq!(world.open().await.unwrap().checkpoint.last_import().unwrap().id, second.task_id);
    world.undo(&second.task_id).await;
    assert_eq!(world.texts(), texts(&part(&conversation, 0..4)));
    world.import(&[&conversation]).await;
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn chosen_conversations_go_with_the_memories_that_came_only_from_them() {
    let (world, [alone, shared, kept]) =
        (World::new(), ["alone", "shared", "kept"].map(|name| turns(name, 1)));
    world.insert(&shared.session_id, Role::User, "someone else's", 1);
    let report = world.import(&[&alone, &shared, &kept]).await;
    let chosen = [alone.session_id, shared.session_id];
    let only = |ids: &[String]| UndoSelection { session_ids: Some(ids.to_vec()), ..UndoSelection::default() };
    let unknown = world.open_undo(&report.task_id, only(&["typo".into()])).await.unwrap().plan().await;
    assert_eq!(unknown.unwrap_err().code, ErrorCode::NotFound);

    let undo = world.open_undo(&report.task_id, only(&chosen)).await.unwrap();
    let plan = undo.plan().await.unwrap();
    assert_eq!((plan.rows, plan.sessions[1].other_rows, plan.memories.len(), plan.notes.len()), (4, 1, 1, 2));
    assert_eq!((world.texts().len(), world.gateway.memories().len()), (7, 3));
    undo.run(&plan, UndoMemories::Remove).await.unwrap();
    assert_eq!((world.texts().len(), world.gateway.memories().len()), (3, 2));
    assert!(!world.open().await.unwrap().checkpoint.task(&report.task_id).unwrap().undone);
}

#[tokio::test(start_paused = true)]
async fn a_task_is_not_undone_on_another_store() {
    let mut world = World::new();
    let report = world.import(&[&turns("a", 1)]).await;
    world.connection.service_id = "other".into();
    assert_eq!(
        world.open_undo(&report.task_id, Default::default()).await.err().unwrap().code,
        ErrorCode::Usage
    );
}

#[tokio::test(start_paused = true)]
async fn a_read_that_wrongly_finds_nothing_leaves_no_row_behind() {
    for position in 0..8 {
        let world = World::new();
        let report = world.import(&[&turns("a", 1)]).await;
        world.gateway.script_reads(std::iter::repeat_n(ReadFault::None, position).chain([ReadFault::Empty]));
        world.undo(&report.task_id).await;
        assert_eq!(world.texts(), [""; 0], "read {position}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_lands_after_its_process_was_killed_is_taken_back_too() {
    let world = World::new();
    world.gateway.script([Fault::Late(8000)]);
    tokio::time::timeout(Duration::from_millis(700), world.import(&[&turns("a", 1)])).await.unwrap_err();
    let undone = world.undo(&world.open().await.unwrap().checkpoint.tasks()[0].id).await;
    assert_eq!((undone.rows, world.texts().len()), (2, 0));
}
