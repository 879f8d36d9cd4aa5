//! Sessions that their own messages would leave unextracted are nudged, and no nudge stays.

use memferry_core::conversation::Conversation;
use memferry_core::ports::Clock;
use memferry_tests::gateway::Fault;

use crate::world::{PAST_THE_IDLE_TIMER_MS, World, part, shaped, texts, turns};

fn monologue() -> Conversation {
    shaped("a", &format!("U{}", "A".repeat(14)))
}

/// Fails once so many writes are stored: two of messages, and then two nudges.
async fn interrupted_after(writes: usize) -> World {
    let mut world = World::new();
    world.options.patience.retries = 0;
    world.gateway.script(vec![Fault::None; writes].into_iter().chain([Fault::Status(500)]));
    world.try_import(&[&monologue()]).await.unwrap_err();
    world
}

#[tokio::test(start_paused = true)]
async fn replies_with_too_few_questions_reach_the_model_and_nothing_else_does() {
    for conversation in [monologue(), shaped("a", "A"), shaped("a", &"A".repeat(137))] {
        let world = World::new();
        let report = world.import(&[&conversation]).await;
        assert_eq!(
            (report.extraction.sessions_nudged, report.messages.imported_messages),
            (1, conversation.messages.len() as u64)
        );
        assert!(world.warned("temporary rows") && world.unextracted() == 0);
        world.assert_holds(&conversation).await;
        assert!(world.gateway.memories().iter().all(|memory| memory["user_id"] == "default"));
        assert_eq!(world.import(&[&conversation]).await.extraction.sessions_nudged, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn ordinary_turns_need_no_nudge_on_the_first_night_or_a_later_one() {
    let (world, conversation) = (World::new(), turns("a", 40));
    for end in [4, 6, 12, 14, 28, 30, 80] {
        assert_eq!(
            world.import(&[&part(&conversation, 0..end)]).await.extraction.sessions_nudged,
            0,
            "{end}"
        );
        world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
    }
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_says_so_and_sends_none() {
    let mut world = World::new();
    world.options.dry_run = true;
    assert_eq!(world.import(&[&monologue()]).await.extraction.sessions_nudged, 1);
    assert!(world.warned("temporary rows") && world.calls_to("/add") == 0);
}

#[tokio::test(start_paused = true)]
async fn a_nudge_that_is_owed_outlives_the_process_and_its_checkpoint() {
    for (writes, loses_checkpoint) in [(0, false), (1, true), (2, false), (2, true), (3, false), (3, true)] {
        let world = interrupted_after(writes).await;
        assert!(world.texts().iter().all(|text| texts(&monologue()).contains(text)));
        if loses_checkpoint {
            world.lose_checkpoint();
        }
        world.import(&[&monologue()]).await;
        world.assert_holds(&monologue()).await;
    }
}

#[tokio::test(start_paused = true)]
async fn undo_removes_the_nudges_of_an_interrupted_import() {
    let (world, conversation) = (World::new(), monologue());
    let has_nudge = async {
        while world.texts().len() <= 15 {
            world.clock.sleep(1).await;
        }
    };
    tokio::select! {
        () = has_nudge => {}
        _ = async { world.import(&[&conversation]).await } => unreachable!("it is killed first"),
    }
    world.undo(&world.open().await.unwrap().checkpoint.tasks()[0].id).await;
    assert_eq!(world.texts(), [""; 0]);
    assert_eq!(world.import(&[&turns("b", 1)]).await.extraction.sessions_nudged, 0);
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_refuses_nudges_still_gets_every_message() {
    let (world, refused) = (World::new(), Fault::Status(403));
    world.gateway.script([Fault::None, Fault::None, refused]);
    world.import(&[&monologue()]).await;
    assert!(world.texts() == texts(&monologue()) && world.warned("may stay unextracted"));
    assert_eq!(world.import(&[]).await.extraction.sessions_nudged, 1);
    world.assert_holds(&monologue()).await;
}

#[tokio::test(start_paused = true)]
async fn many_threads_that_grow_by_a_turn_do_not_lose_it_to_each_others_timers() {
    let conversations: Vec<_> = (0..300).map(|index| turns(&index.to_string(), 6)).collect();
    let starts: Vec<_> = conversations.iter().map(|each| part(each, 0..10)).collect();
    let world = World::new();
    world.gateway.configure(|settings| settings.model_ms = 40);
    world.import(&starts.iter().collect::<Vec<_>>()).await;
    world.import(&conversations.iter().collect::<Vec<_>>()).await;
    world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
    assert_eq!((world.gateway.rows().len(), world.unextracted()), (3600, 0));
}
