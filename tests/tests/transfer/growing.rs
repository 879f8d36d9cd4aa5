//! A store that already holds some of a conversation gets only the rest, with or without a checkpoint.

use memferry_core::conversation::{Conversation, Role, split};
use memferry_core::monitor::HoldReason;

use crate::world::{LAST_WEEK, World, part, resent, saying, shaped, texts, threadless, turns};

fn repetitive() -> Conversation {
    saying("a", &["yes", "ok", "no", "fine", "yes", "ok", "yes", "ok"])
}

/// Imports each in turn, then each again, in a scope that is small enough to read whole and in one that is not.
async fn assert_nights_give(nights: &[Conversation], expected: &Conversation) {
    for (keeps_checkpoint, crowd) in [(true, 0), (false, 0), (true, 300), (false, 300)] {
        let world = World::new();
        let others: Vec<_> =
            (0..crowd).map(|index| world.insert("other", Role::User, "yes", LAST_WEEK + index)).collect();
        for (index, night) in nights.iter().chain(nights).enumerate() {
            let report = world.import(&[night]).await;
            assert!(
                index < nights.len() || report.messages.writes == 0,
                "night {index}, checkpoint {keeps_checkpoint}"
            );
            if !keeps_checkpoint {
                world.lose_checkpoint();
            }
        }
        others.iter().for_each(|id| world.gateway.remove(id));
        world.assert_holds(expected).await;
        assert_eq!(world.sessions(), [nights[0].session_id.clone()]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_repeated_turn_is_new_however_much_history_comes_with_it() {
    let whole = repetitive();
    for last_night in [whole.clone(), part(&whole, 6..8), resent(&whole, 0, 6), resent(&whole, 4, 6)] {
        assert_nights_give(&[part(&whole, 0..6), last_night], &whole).await;
    }
}

#[tokio::test(start_paused = true)]
async fn history_that_came_first_is_not_written_again_when_its_own_traces_come() {
    let whole = repetitive();
    assert_nights_give(&[resent(&whole, 0, 4), whole.clone(), part(&whole, 0..2)], &whole).await;
    assert_nights_give(&[part(&whole, 0..2), resent(&whole, 0, 6)], &whole).await;
}

#[tokio::test(start_paused = true)]
async fn older_traces_that_come_later_take_their_place() {
    let whole = repetitive();
    let world = World::new();
    world.import(&[&part(&whole, 4..8)]).await;
    world.import(&[&part(&whole, 0..4)]).await;
    world.assert_holds(&whole).await;
}

#[tokio::test(start_paused = true)]
async fn a_question_that_failed_one_night_and_was_retried_the_next_is_there_once() {
    let retried = saying("a", &["hi", "hello", "why?", "because"]);
    let mut failed = part(&retried, 0..3);
    failed.messages[2].timestamp -= 500;
    let world = World::new();
    for night in [&failed, &part(&retried, 2..4), &part(&retried, 2..4)] {
        world.import(&[night]).await;
    }
    world.assert_holds(&retried).await;
}

#[tokio::test(start_paused = true)]
async fn a_question_with_no_reply_that_is_asked_again_on_another_day_is_there_twice() {
    let mut again = shaped("a", "UUA");
    again.messages[1].content = again.messages[0].content.clone();
    again.messages[0].timestamp -= 2 * 86_400_000;
    assert_nights_give(&[part(&again, 0..1), part(&again, 1..3)], &again).await;
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_comes_late_is_extracted_and_undone_without_its_question() {
    let (world, conversation) = (World::new(), turns("a", 2));
    world.import(&[&part(&conversation, 0..3)]).await;
    let second = world.import(&[&conversation]).await;
    assert_eq!(second.messages.imported_messages, 1);
    world.assert_holds(&conversation).await;
    world.undo(&second.task_id).await;
    assert_eq!(world.texts(), texts(&part(&conversation, 0..3)));
}

#[tokio::test(start_paused = true)]
async fn a_threadless_conversation_stays_in_the_session_where_it_began() {
    let whole = threadless(turns("a", 4));
    let start = Conversation { trace_ids: whole.trace_ids[..2].to_vec(), ..part(&whole, 0..4) };
    assert_nights_give(
        &[start.clone(), threadless(resent(&whole, 2, 4)), threadless(resent(&whole, 4, 6))],
        &whole,
    )
    .await;
    assert_nights_give(&[start, threadless(resent(&whole, 0, 6))], &whole).await;
    assert_nights_give(&[whole.clone(), threadless(resent(&whole, 0, 4))], &whole).await;
    assert_nights_give(&[threadless(resent(&whole, 0, 4)), whole.clone()], &whole).await;
}

#[tokio::test(start_paused = true)]
async fn equal_words_at_equal_times_in_two_traces_are_two_conversations_if_they_come_together() {
    let world = World::new();
    let [one, other] = ["one", "other"].map(|trace| threadless(saying(trace, &["hi", "hello"])));
    for _ in 0..2 {
        world.import(&[&one, &other]).await;
        world.lose_checkpoint();
    }
    assert_eq!(world.texts().len(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_session_that_the_original_began_gets_only_the_turns_that_it_lacks() {
    let (world, conversation) = (World::new(), repetitive());
    world.import_as_the_original(&conversation, 3);
    let report = world.import(&[&conversation]).await;
    assert_eq!(
        (report.messages.already_there, report.messages.imported_messages, world.texts().len()),
        (6, 2, 14)
    );
    assert_eq!(world.import(&[&conversation]).await.messages.writes, 0);
    assert_eq!((world.undo(&report.task_id).await.rows, world.texts().len()), (2, 12));
}

#[tokio::test(start_paused = true)]
async fn a_row_that_the_original_left_uncleaned_counts_as_its_turn() {
    let key = format!("my key is sk-proj-{}", "aB3dE5gH7jK9mN1p".repeat(3));
    let raw =
        saying("a", &[&key, "<think>hm</think>Noted.", "Current task: Which tent?\nBe brief.", "This one."]);
    let clean = saying("a", &["my key is [REDACTED]", "Noted.", "Which tent?", "This one.", "ok", "Bye."]);
    let world = World::new();
    world.import_as_the_original(&raw, 2);
    world.insert(&raw.session_id, Role::User, "it took a while", clean.messages[4].timestamp);
    assert_eq!(world.import(&[&clean]).await.messages.imported_messages, 2);
    assert_eq!(world.verify(&[&clean]).await.counts.same, 6);
}

#[tokio::test(start_paused = true)]
async fn a_row_that_the_gateway_cut_at_a_nul_gets_its_whole_text_beside_it_once() {
    let (world, whole) = (World::new(), saying("a", &["Read this: the rest", "Read."]));
    world.import_as_the_original(&saying("a", &["Read this:", "Read."]), 1);
    assert_eq!(world.import(&[&whole]).await.messages.imported_messages, 1);
    assert_eq!(world.import(&[&whole]).await.messages.writes, 0);
    assert_eq!(world.texts(), ["Read this:", "Read this: the rest", "Read."]);
}

#[tokio::test(start_paused = true)]
async fn the_originals_pieces_that_were_cut_elsewhere_count_too() {
    let (world, reply) =
        (World::new(), (0..2500).map(|word| format!("w{word}")).collect::<Vec<_>>().join(" "));
    let mut clean = shaped("a", "UAA");
    clean.messages[2].timestamp = clean.messages[1].timestamp + 1;
    clean.messages[1..]
        .iter_mut()
        .zip(split(&reply))
        .for_each(|(message, piece)| message.content = piece.into());
    for (piece, time) in split(&format!("<think>{}</think>{reply}", "hm ".repeat(3000))).zip(0..) {
        world.insert(&clean.session_id, Role::Assistant, piece, clean.messages[1].timestamp + time);
    }
    assert_eq!(world.import(&[&clean]).await.messages.already_there, 2);
}

#[tokio::test(start_paused = true)]
async fn and_its_repeats_that_share_a_millisecond() {
    let (world, mut quick) = (World::new(), saying("a", &["yes", "ok", "yes", "ok"]));
    for (message, position) in quick.messages.iter_mut().zip(0..) {
        message.timestamp = LAST_WEEK + position;
        world.insert(&quick.session_id, message.role, &message.content, LAST_WEEK + position % 2);
    }
    assert_eq!(world.import(&[&quick]).await.messages.writes, 0);
}

#[tokio::test(start_paused = true)]
async fn the_same_words_in_a_later_turn_of_someone_elses_are_not_ours() {
    let (world, conversation) = (World::new(), saying("a", &["yes", "ok"]));
    world.insert(&conversation.session_id, Role::User, "yes", LAST_WEEK + 60_000);
    world.insert(&conversation.session_id, Role::Assistant, "ok", LAST_WEEK + 60_001);
    assert_eq!(world.import(&[&conversation]).await.messages.imported_messages, 2);
}

#[tokio::test(start_paused = true)]
async fn a_session_that_was_captured_live_is_left_out() {
    let world = World::new();
    let proxied = |id: &str| Conversation { live_session_id: Some(id.into()), ..turns(id, 1) };
    world.insert("captured", Role::User, "with its wrappers", LAST_WEEK);
    let report = world.import(&[&proxied("captured"), &proxied("missed")]).await;
    assert_eq!(
        (report.messages.imported_messages, report.held_back[0].reason),
        (2, HoldReason::CapturedLive)
    );
}

#[tokio::test(start_paused = true)]
async fn rows_that_someone_deleted_are_written_again_past_the_cursor() {
    let (world, conversation) = (World::new(), turns("a", 6));
    world.import(&[&conversation]).await;
    world.gateway.rows().iter().for_each(|row| world.gateway.remove(&row.id));
    world.import(&[&conversation]).await;
    world.assert_holds(&conversation).await;
    assert_eq!(world.sessions(), [conversation.session_id]);
}
