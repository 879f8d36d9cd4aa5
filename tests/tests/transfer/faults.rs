//! Whatever goes wrong with a write, each message ends up there once.

use std::time::Duration;

use memferry_core::ErrorCode;
use memferry_core::checkpoint::TaskState;
use memferry_core::ports::Clock;
use memferry_tests::gateway::{Fault, ReadFault};

use crate::world::{PAST_THE_IDLE_TIMER_MS, World, import_with, part, turns};

#[tokio::test(start_paused = true)]
async fn any_fault_in_any_batch_is_mended_within_the_run_and_undone_with_it() {
    use Fault::*;
    let faults = [
        Unreachable,
        LoseReply,
        Hang,
        Status(500),
        Status(504),
        RateLimit(Some(2)),
        RateLimit(Option::None),
        Slow(4000),
        Late(33_000),
    ];
    let partial = (0..10).flat_map(|rows| [FailAfter(rows), AcceptOnly(rows), DropRow(rows)]);
    let conversation = turns("a", 16);
    for fault in faults.into_iter().chain(partial) {
        for batch in 0..4 {
            println!("{fault:?} in batch {batch}");
            let world = World::new();
            world.gateway.script(std::iter::repeat_n(None, batch).chain([fault]));
            let report = world.import(&[&conversation]).await;
            assert_eq!(report.messages.imported_messages, 32);
            world.assert_holds(&conversation).await;
            assert_eq!(world.undo(&report.task_id).await.rows, 32);
            assert_eq!(world.texts(), [""; 0]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_lands_after_it_was_sent_again_is_removed() {
    let (world, conversation) = (World::new(), turns("a", 2));
    world.gateway.script([Fault::Late(300_000)]);
    world.import(&[&conversation]).await;
    world.clock.sleep(300_000).await;
    assert_eq!(world.verify(&[&conversation]).await.counts.doubled, 4);
    assert_eq!(world.import(&[&conversation]).await.messages.doubles_removed, 4);
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_is_not_sent_again_while_it_may_still_land_whatever_the_time_out() {
    for timeout_ms in [500, 30_000] {
        let (mut world, conversation) = (World::new(), turns("a", 2));
        world.options.patience.timeout_ms = timeout_ms;
        world.gateway.script([Fault::Late(timeout_ms + 9000)]);
        world.import(&[&conversation]).await;
        assert_eq!(world.calls_to("/add"), 1);
        world.assert_holds(&conversation).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_outlives_its_process_and_its_checkpoint_is_waited_for() {
    let conversation = turns("a", 6);
    // On another machine only the rows that are already there give it away.
    let (late, slow) = (Fault::Late(4000), Fault::Slow(900));
    for (faults, same_machine) in
        [([late, Fault::None], true), ([Fault::None, late], false), ([Fault::None, slow], false)]
    {
        let mut world = World::new();
        world.gateway.script(faults);
        let killed = tokio::time::timeout(Duration::from_millis(1500), world.import(&[&conversation])).await;
        world.lose_checkpoint();
        if !same_machine {
            world.marker = Default::default();
        }
        assert!(killed.is_err() && world.import(&[&conversation]).await.messages.doubles_removed == 0);
        world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
        assert_eq!(world.texts().len(), 12);
    }
}

#[tokio::test(start_paused = true)]
async fn retries_run_out_and_the_next_run_carries_on_the_same_task() {
    let (mut world, conversation) = (World::new(), turns("a", 11));
    world.options.patience.retries = 2;
    for (fault, code) in
        [(Fault::Status(500), ErrorCode::Service), (Fault::RateLimit(None), ErrorCode::RateLimited)]
    {
        world.gateway.script([Fault::None].into_iter().chain([fault; 9]));
        assert_eq!(world.try_import(&[&conversation]).await.unwrap_err().code, code);
        assert_eq!(world.calls_to("/add"), 4);
    }
    world.gateway.script([Fault::RateLimit(Some(60)); 5]);
    assert_eq!(world.import(&[&conversation]).await.messages.imported_messages, 10);
    let tasks = world.open().await.unwrap().checkpoint.tasks();
    assert_eq!(
        tasks.iter().map(|task| (task.state, task.done)).collect::<Vec<_>>(),
        [(TaskState::Succeeded, 22)]
    );
}

#[tokio::test(start_paused = true)]
async fn a_quota_of_rows_is_named_and_not_waited_for() {
    let world = World::new();
    world.gateway.script([Fault::Quota]);
    let error = world.try_import(&[&turns("a", 1)]).await.unwrap_err();
    assert!(error.message.en.contains("quota of stored rows") && world.calls_to("/add") == 1, "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_store_that_keeps_losing_a_row_is_never_called_done() {
    let world = World::new();
    world.gateway.script([Fault::DropRow(0); 100]);
    assert_eq!(world.try_import(&[&turns("a", 1)]).await.unwrap_err().code, ErrorCode::Mismatch);
}

#[tokio::test(start_paused = true)]
async fn a_read_that_wrongly_finds_nothing_doubles_nothing() {
    let conversation = turns("a", 60);
    for position in 0..4 {
        let world = World::new();
        world.import(&[&conversation]).await;
        world.lose_checkpoint();
        world.gateway.script_reads(std::iter::repeat_n(ReadFault::None, position).chain([ReadFault::Empty]));
        assert_eq!(world.import(&[&conversation]).await.messages.writes, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn two_tasks_of_one_process_do_not_both_write() {
    let (world, conversation) = (World::new(), turns("a", 11));
    let (ports, conversations) = (world.open().await.unwrap(), [&conversation]);
    let import =
        async |source| import_with(&world.job(&ports, world.monitor()), source, &conversations).await;
    let (one, other) = futures::try_join!(import("one"), import("other")).unwrap();
    assert_eq!(one.messages.imported_messages + other.messages.imported_messages, 22);
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn two_machines_that_import_at_once_end_with_one_copy() {
    let conversations = [turns("a", 16), turns("b", 7), turns("c", 1)];
    for head_start in (0..1500).step_by(13) {
        let (one, all) = (World::new(), conversations.each_ref());
        let other = World { journal: Default::default(), marker: Default::default(), ..one.clone() };
        let later = async {
            other.clock.sleep(head_start).await;
            other.import(&all).await
        };
        futures::join!(one.import(&all), later);
        one.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
        let (counts, rows) = (one.verify(&all).await.counts, one.gateway.rows());
        assert_eq!((counts.same, rows.len()), (48, 48), "{head_start} ms apart");
        assert!(rows.iter().all(|row| one.gateway.reached_the_model(row)), "{head_start} ms apart");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pause_stops_the_writes_and_a_cancel_keeps_what_was_written() {
    let (world, conversation) = (World::new(), turns("a", 51));
    let (ports, conversations) = (world.open().await.unwrap(), [&conversation]);
    let monitor = world.monitor();
    let job = world.job(&ports, monitor.clone());
    let user = async {
        world.clock.sleep(1500).await;
        monitor.set_paused(true);
        world.clock.sleep(2000).await;
        let written = world.texts().len();
        world.clock.sleep(60_000).await;
        monitor.cancel();
        written
    };
    let (result, written) = futures::join!(import_with(&job, "traces", &conversations), user);
    assert!(result.unwrap_err().code == ErrorCode::Cancelled && (1..102).contains(&written));
    world.assert_holds(&part(&conversation, 0..written)).await;
}
