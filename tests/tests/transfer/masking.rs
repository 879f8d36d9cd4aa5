//! A turn is the same turn however it was cleaned or masked, and a secret that is stored can be masked later.

use memferry_core::conversation::{Conversation, Role};

use crate::world::{File, World, contents, days_later, renamed, resent, saying, texts};

const REPLY: &str = "Thank you, I have put that in your file for next time.";
/// As it was stored, and as it is read now.
const FORMS: [(&str, &str); 4] = [
    ("use sk-proj-abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGH now", "use [REDACTED] now"),
    ("write to ann@example.com please", "write to [REDACTED] please"),
    ("the code is [REDACTED]&tail", "the code is [REDACTED]"),
    ("Context: the shop opens at nine. Question: when do you open?", "when do you open?"),
];

fn asking(question: &str) -> Conversation {
    saying("a", &[question, REPLY, "next", "done"])
}

#[tokio::test(start_paused = true)]
async fn a_turn_that_was_stored_in_another_form_is_not_written_again_under_any_name() {
    let reversed = FORMS[..2].iter().map(|&(raw, masked)| (masked, raw));
    for (stored, read) in FORMS.into_iter().chain(reversed) {
        let (stored, read) = (asking(stored), asking(read));
        for (again, crowd) in [read.clone(), renamed(&read, "p", "ticket"), resent(&read, 0, 2)]
            .iter()
            .flat_map(|one| [(one, 0), (one, 150)])
        {
            let world = World::new();
            (0..crowd).for_each(|time| drop(world.insert("crowd", Role::User, "long ago", time * 1000)));
            world.import(&[&stored]).await;
            assert_eq!(world.import(&[again]).await.outcomes.written, 0, "{:?}", texts(again));
            assert_eq!(world.import(&[&days_later(&renamed(&read, "p", "b"), 1)]).await.outcomes.written, 4);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_row_that_shows_a_secret_is_reported_and_replaced_by_itself() {
    for ((stored, read), unmasked) in FORMS.into_iter().zip([1, 1, 1, 0]) {
        for read in [asking(read), renamed(&asking(read), "p", "ticket")] {
            let world = World::new();
            world.import(&[&asking(stored)]).await;
            let found = world.verify(&[&read]).await;
            assert_eq!(
                (found.counts.same, found.counts.doubled, found.unmasked),
                (4, 0, unmasked),
                "{stored}"
            );

            let job = world.job(&world.open().await.unwrap(), world.monitor());
            let mended = job
                .mend(&contents("traces", &[&read]).await, async |_| Ok(Some(Box::new(File::default()) as _)))
                .await;
            let mended = mended.unwrap();
            assert!(mended.verification.is_exact());
            assert_eq!(mended.replacement.map_or(0, |replacement| replacement.removed), unmasked);
            assert_eq!(world.texts(), if unmasked > 0 { texts(&read) } else { texts(&asking(stored)) });
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_replacement_removes_the_memories_that_repeat_a_secret_and_no_others() {
    let (world, (raw, masked)) = (World::new(), FORMS[0]);
    world.import(&[&asking(raw)]).await;
    world.import(&[&days_later(&saying("b", &["I like tea", "Noted"]), 1)]).await;
    let holding =
        |words: &str| world.gateway.memories().iter().filter(|it| it.to_string().contains(words)).count();
    assert_eq!((holding("sk-proj"), holding("I like tea")), (1, 1));

    let job = world.job(&world.open().await.unwrap(), world.monitor());
    let contents = contents("traces", &[&asking(masked)]).await;
    let mended = job.mend(&contents, async |_| Ok(Some(Box::new(File::default()) as _))).await.unwrap();
    assert_eq!(mended.replacement.unwrap().removed_memories, 1);
    assert_eq!((holding("sk-proj"), holding(masked), holding("I like tea")), (0, 1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_stock_reply_does_not_make_one_question_a_form_of_another() {
    let world = World::new();
    world.import(&[&saying("a", &["the red one please", REPLY, "the blue one", REPLY])]).await;
    let another = days_later(&resent(&saying("b", &["the red one", REPLY, "next", "done"]), 0, 2), 1);
    assert_eq!(world.import(&[&another]).await.outcomes.written, 4);
}

#[tokio::test(start_paused = true)]
async fn a_row_that_hides_more_than_its_message_is_not_reported() {
    let (world, (raw, masked)) = (World::new(), FORMS[0]);
    world.import(&[&asking(masked)]).await;
    assert!(world.verify(&[&asking(raw)]).await.is_exact());
}
