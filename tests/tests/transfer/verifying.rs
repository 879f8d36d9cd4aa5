//! Verify sorts every message, and a replacement cures what it finds doubled.

use memferry_core::conversation::{Conversation, Role};
use memferry_core::sync::{Counts, Verdict};
use memferry_tests::gateway::ReadFault;

use crate::world::{
    File, LAST_WEEK, World, contents, part, renamed, resent, saying, texts, threadless, turns,
};

#[tokio::test(start_paused = true)]
async fn it_tells_same_from_missing_from_doubled_from_not_ours_and_writes_nothing() {
    let (world, conversation) = (World::new(), saying("a", &["yes", "ok", "yes", "ok", "bye", "bye"]));
    world.import(&[&conversation]).await;
    assert_eq!(
        world.verify(&[&part(&conversation, 2..6)]).await.counts,
        Counts { same: 4, not_ours: 2, ..Counts::default() }
    );

    assert!(world.verify(&[&part(&conversation, 0..2)]).await.counts.is_exact());

    let rows = world.gateway.rows();
    world.gateway.remove(&rows[0].id);
    world.gateway.insert(rows[2].clone());
    world.insert(&conversation.session_id, Role::User, "by the way", LAST_WEEK + 1);
    let before = (world.gateway.rows(), world.journal.lines.borrow().clone());
    let verification = world.verify(&[&conversation]).await;
    assert_eq!(verification.counts, Counts { same: 5, missing: 1, doubled: 1, not_ours: 1 });
    let missing = &verification.sessions[0].findings[0];
    assert_eq!((missing.verdict, missing.timestamp), (Verdict::Missing, LAST_WEEK));
    assert_eq!((world.gateway.rows(), world.journal.lines.borrow().clone()), before);

    world.import(&[&conversation]).await;
    assert_eq!(
        world.verify(&[&conversation]).await.counts,
        Counts { same: 6, not_ours: 1, ..Counts::default() }
    );
}

#[tokio::test(start_paused = true)]
async fn the_originals_repeats_are_replaced_only_once_they_are_saved() {
    let (world, conversation) = (World::new(), turns("a", 4));
    world.import_as_the_original(&conversation, 4);
    let verification = world.verify(&[&conversation]).await;
    assert_eq!(verification.counts, Counts { same: 8, doubled: 12, ..Counts::default() });

    let job = world.job(&world.open().await.unwrap(), world.monitor());
    let contents = contents("traces", &[&conversation]).await;
    job.replace(&contents, &verification.sessions, Box::new(File { disk_is_full: true, ..File::default() }))
        .await
        .unwrap_err();
    assert_eq!(world.texts().len(), 20);

    let backup = File::default();
    assert_eq!(
        job.replace(&contents, &verification.sessions, Box::new(backup.clone())).await.unwrap().removed,
        20
    );
    assert_eq!(String::from_utf8(backup.bytes.take()).unwrap().lines().count(), 20);
    world.import(&[&conversation]).await;
    world.assert_holds(&conversation).await;
    assert_eq!(world.sessions(), [format!("{}:2", conversation.session_id)]);
}

#[tokio::test(start_paused = true)]
async fn a_long_listing_is_read_whole_whatever_its_times_and_though_a_read_wrongly_finds_nothing() {
    let conversation = turns("a", 1500);
    for (strangers_time, bad_read) in [(LAST_WEEK, 0), (-5, 20), (1 << 43, 40), (LAST_WEEK, 60)] {
        let world = World::new();
        for message in &conversation.messages {
            world.insert(&conversation.session_id, message.role, &message.content, message.timestamp);
        }
        (0..2100)
            .for_each(|_| drop(world.insert(&conversation.session_id, Role::User, "theirs", strangers_time)));
        world.gateway.script_reads(std::iter::repeat_n(ReadFault::None, bad_read).chain([ReadFault::Empty]));
        let counts = world.verify(&[&conversation]).await.counts;
        assert_eq!((counts.same, counts.missing, counts.not_ours), (3000, 0, 2100));
    }
}

/// Replaces what is doubled, repairs, and gives the number of rows that were doubled.
async fn mend(world: &World, conversation: &Conversation) -> u64 {
    let job = world.job(&world.open().await.unwrap(), world.monitor());
    let contents = contents("traces", &[conversation]).await;
    let verification = job.verify(&contents).await.unwrap();
    let doubled: Vec<_> = verification.sessions_to_replace().cloned().collect();
    job.replace(&contents, &doubled, Box::new(File::default())).await.unwrap();
    job.repair(&contents).await.unwrap();
    assert!(job.verify(&contents).await.unwrap().counts.is_exact());
    verification.counts.doubled
}

#[tokio::test(start_paused = true)]
async fn doubles_across_sessions_are_found_and_mended() {
    let whole = turns("a", 3);
    let live = Conversation { session_id: "a".into(), ..whole.clone() };
    let regrouped = renamed(&whole, "p", "ticket");
    for copy in [renamed(&whole, "file", "a"), regrouped, threadless(resent(&whole, 0, 4)), live] {
        let world = World::new();
        for conversation in [&whole, &copy] {
            world.store_as_it_is(conversation);
        }
        assert_eq!(mend(&world, &whole).await, 6, "{}", copy.session_id);
        let mut held = world.texts();
        held.sort_by_key(|text| text[1..].to_owned());
        assert_eq!(held, texts(&whole));
    }
}

#[tokio::test(start_paused = true)]
async fn mending_one_part_of_a_thread_leaves_its_other_parts() {
    let (world, whole) = (World::new(), saying("a", &["yes", "first", "no", "second", "yes", "third"]));
    for stored in [&whole, &part(&whole, 2..4)] {
        world.store_as_it_is(stored);
    }
    assert_eq!(mend(&world, &part(&whole, 0..4)).await, 2);
    assert_eq!(world.texts(), texts(&whole));
}

#[tokio::test(start_paused = true)]
async fn a_session_that_repeats_itself_is_not_emptied_if_it_holds_another_chats_turns() {
    let (world, chat) = (World::new(), threadless(turns("a", 2)));
    for _ in 0..2 {
        world.store_as_it_is(&chat);
    }
    world.insert(&chat.session_id, Role::User, "from another file", LAST_WEEK + 3000);
    assert_eq!(mend(&world, &chat).await, 4);
    let mut kept = texts(&chat);
    kept.insert(2, "from another file".into());
    assert_eq!((world.texts(), world.sessions()), (kept, vec![chat.session_id]));
}
