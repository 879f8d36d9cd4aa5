//! A turn is there once in whatever form, grouping and order it comes, and equal words alone are no double.

use memferry_core::conversation::{Conversation, Role};
use memferry_core::ports::Clock;
use memferry_tests::gateway::Fault;

use crate::world::{LAST_WEEK, World, days_later, part, renamed, resent, saying, texts, threadless, turns};

/// Imports each in turn, then each again, with a checkpoint and without, in a small scope and in a large one.
async fn assert_holds_after(imports: &[Conversation], mut expected: Vec<String>) {
    expected.sort();
    for (keeps_checkpoint, crowd) in [(true, 0), (false, 0), (false, 150)] {
        let world = World::new();
        (0..crowd).for_each(|time| drop(world.insert("crowd", Role::User, "long ago", time * 1000)));
        for conversation in imports.iter().chain(imports) {
            world.import(&[conversation]).await;
            if !keeps_checkpoint {
                world.lose_checkpoint();
            }
        }
        let mut held = world.texts().split_off(crowd as usize);
        held.sort();
        assert_eq!(held, expected, "checkpoint: {keeps_checkpoint}, crowd: {crowd}");
    }
}

#[tokio::test(start_paused = true)]
async fn another_form_or_grouping_of_the_same_traces_adds_only_what_is_new() {
    let whole = turns("a", 3);
    let begun = part(&whole, 0..4);
    for first in [renamed(&begun, "file", "a"), renamed(&begun, "p", "ticket"), threadless(begun)] {
        assert_holds_after(&[first, whole.clone()], texts(&whole)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn so_does_another_task_id() {
    let (mut world, whole) = (World::new(), turns("a", 3));
    world.import(&[&part(&whole, 0..4)]).await;
    world.scope.task_id = Some("nightly".into());
    assert_eq!(world.import(&[&whole]).await.outcomes.written, 2);
    world.assert_holds(&whole).await;
}

#[tokio::test(start_paused = true)]
async fn daily_files_come_in_any_order_though_they_resend_a_window() {
    let whole = turns("a", 4);
    for window in [2, 4] {
        let day = |turn: usize| resent(&whole, (2 * turn).saturating_sub(window), 2 * turn);
        for order in [[3, 2, 1, 0], [3, 0, 1, 2], [1, 3, 2, 0]] {
            assert_holds_after(&order.map(day), texts(&whole)).await;
            assert_holds_after(&order.map(day).map(threadless), texts(&whole)).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_history_whose_turns_were_undone_goes_back_in_front_of_those_that_stayed() {
    let (world, whole) = (World::new(), turns("a", 3));
    let first = world.import(&[&part(&whole, 0..2)]).await;
    world.import(&[&part(&whole, 2..4)]).await;
    world.undo(&first.task_id).await;
    world.import(&[&resent(&whole, 0, 4)]).await;
    world.assert_holds(&whole).await;
}

#[tokio::test(start_paused = true)]
async fn the_same_words_on_another_day_stay() {
    let lines = ["What is on my calendar for today, and for tomorrow?", "Nothing at all.", "Thanks", "Bye"];
    let (own_traces, one_trace) = (saying("a", &lines), resent(&saying("a", &lines), 0, 2));
    let mut pairs = vec![[own_traces.clone(), days_later(&own_traces, 1)]];
    for first in [own_traces, one_trace] {
        let mut second = renamed(&days_later(&first, 1), "p", "b");
        second.trace_ids.iter_mut().for_each(|id| id.push('b'));
        pairs.push([first, second]);
    }
    for [older, newer] in pairs {
        for imports in [[&older, &newer], [&newer, &older]] {
            let world = World::new();
            for conversation in imports.into_iter().chain(imports) {
                world.import(&[conversation]).await;
            }
            assert_eq!(world.texts(), [lines, lines].concat());
            assert!(world.verify(&[&older]).await.counts.is_exact());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn so_does_a_greeting_that_opens_two_threads() {
    let greeting = ["hi", "Hello! I am your assistant. What can I do for you today?"];
    let older = saying("a", &greeting);
    let newer = days_later(&resent(&saying("b", &[&greeting[..], &["Why?", "So."]].concat()), 0, 2), 1);
    let all = [texts(&older), texts(&newer)].concat();
    assert_holds_after(&[older.clone(), newer.clone()], all.clone()).await;
    assert_holds_after(&[newer, older], all).await;
}

#[tokio::test(start_paused = true)]
async fn a_question_that_is_asked_daily_is_told_apart_by_its_reply_though_the_checkpoint_is_lost() {
    let whole = saying("a", &["yes", "first", "yes", "second", "yes", "third"]);
    assert_holds_after(&[4..6, 2..4, 0..2].map(|day| part(&whole, day)), texts(&whole)).await;
}

#[tokio::test(start_paused = true)]
async fn turns_that_the_bot_wrote_live_are_not_written_again_though_its_clock_is_off() {
    let whole = turns("a", 3);
    for delay in [3000, 300_000] {
        let world = World::new();
        for turn in whole.messages[..4].chunks(2) {
            for (message, time) in turn.iter().zip(turn[1].timestamp + delay..) {
                world.insert("a", message.role, &message.content, time);
            }
        }
        let outcomes = world.import(&[&whole]).await.outcomes;
        assert_eq!((outcomes.already_there, outcomes.written, world.texts().len()), (4, 2, 6));
        assert!(world.verify(&[&whole]).await.counts.is_exact());
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_is_settled_on_a_store_whose_windows_go_by_the_time_of_recording() {
    let (world, whole) = (World::new(), turns("a", 4));
    world.gateway.configure(|settings| settings.windows_by_recorded_at = true);
    world.import(&[&part(&whole, 4..8)]).await;
    world.clock.sleep(86_400_000).await;
    world.gateway.script([Fault::LoseReply]);
    let counts = world.import(&[&part(&whole, 0..4)]).await.messages;
    assert!(world.gateway.rows()[0].recorded_at > LAST_WEEK);
    assert_eq!((counts.writes, counts.doubles_removed), (1, 0));
    world.assert_holds(&whole).await;
}

#[tokio::test(start_paused = true)]
async fn a_short_question_that_was_made_good_from_a_later_history_is_not_written_again() {
    let replies =
        [1, 2, 3, 4].map(|number| format!("This is reply number {number}, and it is like no other."));
    let lines: Vec<_> = ["yes", "why?", "yes", "yes"]
        .into_iter()
        .zip(&replies)
        .flat_map(|(asked, reply)| [asked, reply])
        .collect();
    let (mut world, whole) = (World::new(), saying("a", &lines));
    let day = |turn: usize| threadless(resent(&whole, 2 * turn - 4, 2 * turn));
    world.import(&[&day(2)]).await;
    world.gateway.remove(&world.gateway.rows()[4].id);
    world.scope.task_id = Some("nightly".into());
    world.import(&[&renamed(&day(3), "p", "ticket")]).await;
    assert_eq!(world.import(&[&day(2)]).await.outcomes.written, 0);
    assert_eq!(world.texts(), texts(&whole));
}
