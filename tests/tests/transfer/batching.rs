//! Batches are cut, timed and paced so that every message reaches the model.

use memferry_core::monitor::Event;
use memferry_core::ports::Clock;
use memferry_core::stores::memory_core::batch_sizes;
use memferry_core::stores::{LargeSession, UnextractedCause};
use memferry_core::{ErrorCode, conversation::Conversation};

use crate::world::{World, part, saying, shaped, texts, turns};

fn sizes(conversation: &Conversation) -> Vec<usize> {
    batch_sizes(&conversation.messages)
}

#[test]
fn the_remainder_goes_first_unless_it_holds_no_question() {
    assert_eq!(sizes(&turns("a", 11)), [2, 10, 10]);
    assert_eq!(sizes(&shaped("a", &format!("A{}", "UA".repeat(5)))), [2, 9]);
}

/// In a session that the pipeline ignores, only the limits of a request cut the batches.
async fn sizes_written_unextracted(conversation: &Conversation) -> Vec<usize> {
    let world = World::new();
    world.import(&[&Conversation { session_id: "temp:a".into(), ..conversation.clone() }]).await;
    let size = |event: &Event| if let Event::Batch(batch) = event { Some(batch.messages) } else { None };
    world.events.borrow().iter().filter_map(size).collect()
}

#[tokio::test(start_paused = true)]
async fn a_session_that_is_never_extracted_goes_in_the_fullest_batches() {
    assert_eq!(sizes_written_unextracted(&turns("a", 111)).await, [100, 100, 22]);
}

#[tokio::test(start_paused = true)]
async fn every_shape_is_extracted_whole_and_nearly_all_by_batching_alone() {
    let repeated = |times| ["UA", "UAA", "UAAAA", "UUA", "U"].map(|turn| turn.repeat(times));
    let shapes = (1..=24).flat_map(repeated).flat_map(|shape| [format!("A{shape}"), shape]);
    let conversations: Vec<_> = shapes.map(|shape| shaped(&shape, &shape)).collect();
    for service_id in ["default", "another"] {
        let mut world = World::new();
        world.connection.service_id = service_id.into();
        let report = world.import(&conversations.iter().collect::<Vec<_>>()).await;
        world.clock.sleep(crate::world::PAST_THE_IDLE_TIMER_MS).await;
        assert_eq!(world.unextracted(), 0);
        assert!(
            report.extraction.sessions_nudged < conversations.len() as u64 / 5,
            "{}",
            report.extraction.sessions_nudged
        );
        assert_eq!(world.gateway.rows().len() as u64, report.messages.imported_messages);
    }
}

#[tokio::test(start_paused = true)]
async fn many_long_sessions_need_pacing_and_get_it() {
    let conversations: Vec<_> = (0..100).map(|index| turns(&index.to_string(), 6 + index % 20)).collect();
    let conversations: Vec<_> = conversations.iter().collect();
    let paced = World::new();
    let report = paced.import(&conversations).await;
    assert_eq!(
        (paced.unextracted(), paced.gateway.model_calls() as u64),
        (0, report.extraction.cost.extraction_calls)
    );

    let mut unpaced = World::new();
    (unpaced.options.wait_every, unpaced.options.final_wait) = (0, false);
    unpaced.import(&conversations).await;
    assert!(unpaced.calls_to("/status") == 0 && unpaced.warned("not paced"));
}

#[tokio::test(start_paused = true)]
async fn what_the_pipeline_never_reads_is_reported() {
    let world = World::new();
    let conversations = [turns("subagent", 1), saying("slash", &["/new", "Done"])];
    let report = world.import(&conversations.each_ref()).await;
    let causes: Vec<_> =
        report.extraction.unextracted.iter().map(|each| (each.cause, each.messages)).collect();
    use UnextractedCause::{Command, IgnoredSession};
    assert_eq!(causes, [(IgnoredSession, 2), (Command, 1)]);
    assert_eq!(world.unextracted(), 3);
}

#[tokio::test(start_paused = true)]
async fn long_messages_stay_under_the_size_of_a_request() {
    let mut conversation = shaped("a", &format!("{}U{}", "A".repeat(60), "A".repeat(39)));
    for (message, index) in conversation.messages.iter_mut().zip(100..) {
        message.content = format!("{index}{}", "\u{1}".repeat(8189)).into();
    }
    assert_eq!(sizes_written_unextracted(&conversation).await, [20; 5]);
    let world = World::new();
    world.import(&[&conversation]).await;
    assert!(world.texts() == texts(&conversation) && !world.warned("sent again"));
}

#[tokio::test(start_paused = true)]
async fn times_in_the_future_are_never_written_and_never_cause_a_double() {
    let world = World::new();
    let mut conversation = turns("a", 8);
    conversation.messages.iter_mut().for_each(|message| message.timestamp += 7 * 86_400_000 + 3_600_000);
    world.import(&[&part(&conversation, 0..12)]).await;
    assert!(world.gateway.rows().iter().all(|row| row.recorded_at.max(row.timestamp) <= world.clock.now()));
    let checkpoint = world.journal.lines.take();
    assert_eq!(world.import(&[&part(&conversation, 0..12)]).await.messages.writes, 0);

    world.journal.lines.replace(checkpoint);
    world.clock.sleep(86_400_000).await;
    assert_eq!(world.import(&[&conversation]).await.messages.imported_messages, 4);
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn a_long_thread_continues_in_further_sessions_unless_told_otherwise() {
    let (mut world, conversation) = (World::new(), turns("a", 12));
    world.options.max_session_messages = 9;
    world.import(&[&part(&conversation, 0..10)]).await;
    world.lose_checkpoint();
    assert_eq!(world.import(&[&conversation]).await.messages.imported_messages, 14);
    world.assert_holds(&conversation).await;
    assert_eq!(
        world.sessions(),
        ["", ":p2", ":p3"].map(|suffix| format!("{}{suffix}", conversation.session_id))
    );

    let mut world = World { options: world.options, ..World::new() };
    world.options.large_session = LargeSession::Error;
    assert_eq!(
        world.try_import(&[&turns("b", 1), &conversation]).await.unwrap_err().code,
        ErrorCode::TooLarge
    );
    world.options.large_session = LargeSession::Tail;
    assert_eq!(world.import(&[&conversation]).await.messages.dropped_messages, 15);
    world.assert_holds(&part(&conversation, 15..24)).await;
}

#[tokio::test(start_paused = true)]
async fn a_pipeline_that_cannot_be_asked_or_never_rests_does_not_fail_the_import() {
    let (world, conversation) = (World::new(), turns("a", 11));
    world.gateway.configure(|settings| settings.service_mode = true);
    world.import(&[&conversation]).await;
    world.assert_holds(&conversation).await;

    let world = World::new();
    world.gateway.configure(|settings| settings.always_busy = true);
    world.import(&[&conversation]).await;
    assert!(world.warned("still busy"));
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_tells_what_the_real_run_then_does_and_writes_nothing() {
    let (world, conversation) = (World::new(), turns("a", 14));
    let batches = |world: &World| -> Vec<_> {
        let batch = |event| {
            if let Event::Batch(batch) = event {
                Some((batch.number, batch.of, batch.messages))
            } else {
                None
            }
        };
        world.events.take().into_iter().filter_map(batch).collect()
    };
    world.import(&[&part(&conversation, 0..4)]).await;
    let (checkpoint, _) = (world.journal.lines.borrow().clone(), batches(&world));

    let mut dry = world.clone();
    dry.options.dry_run = true;
    let report = dry.import(&[&conversation]).await;
    let foretold = batches(&dry);
    assert_eq!(
        (report.messages.planned_messages, report.messages.already_there, report.messages.writes),
        (24, 4, 0)
    );
    dry.connection.key = String::new().into();
    assert_eq!(dry.import(&[&conversation]).await.messages.planned_messages, 24);
    assert!(dry.warned("could not ask"));
    assert_eq!(
        (batches(&dry), world.texts().len(), &*world.journal.lines.borrow()),
        (foretold.clone(), 4, &checkpoint)
    );

    world.import(&[&conversation]).await;
    assert_eq!(batches(&world), foretold);
}
