//! Importing memories into Memory Core: once each, and for the right person.

use std::time::Duration;

use memferry_core::ErrorCode;
use memferry_core::sync::{IdMap, People};
use memferry_tests::gateway::Fault;
use serde_json::json;

use crate::support::*;

fn skipping() -> Options {
    Options { skip_existing: true, ..Options::default() }
}

#[tokio::test(start_paused = true)]
async fn each_record_is_a_user_message_of_its_own_user_and_agent_and_is_extracted() {
    let (world, mut records) = (World::new().await, facts(95));
    records[1]["assistant_id"] = "other".into();
    records[1]["created_at"] = "2026-03-01T00:00:00Z".into();
    let import = world.import(&file(jsonl(&records)), world.memory_core("someone-else"), Options::default());

    assert_eq!(run(&import).await.unwrap().counts.written, 95);
    assert_eq!((world.rows(), verify(&import).await), (as_rows(&records), same(95)));
    let rows = world.gateway.rows();
    assert!(rows.iter().all(|row| row.role == "user" && row.extracted));
    assert_eq!((rows[0].agent_id.as_str(), rows[0].timestamp), ("other", 1_772_323_200_000));
    assert!(rows[1..].iter().all(|row| row.agent_id == "a"));
}

#[tokio::test(start_paused = true)]
async fn a_record_with_no_actor_goes_only_to_a_user_who_is_the_only_one() {
    let nobodys = json!({ "content": "Whose?", "strategy_type": "semantic" });
    for (named, user, owner) in [
        (&[][..], "ann", Some("ann")),
        (&["ann"], "ann", Some("ann")),
        (&["ann"], "bo", None),
        (&["ann", "bo"], "ann", None),
    ] {
        let world = World::new().await;
        let records: Vec<_> = named.iter().map(|name| fact(name, "Mine.")).chain([nobodys.clone()]).collect();
        let import = world.import(&file(jsonl(&records)), world.memory_core(user), Options::default());
        let task = run(&import).await.unwrap().task;

        let given_to = world.rows().into_iter().find(|row| row.1 == "Whose?").map(|row| row.0);
        assert_eq!((given_to.as_deref(), task.failed), (owner, u64::from(owner.is_none())));
        let (disk, contents) = (Disk::default(), import.job.read(None).await.unwrap());
        import.job.save_failures(&contents, disk.output("held")).await.unwrap();
        assert_eq!(disk.records("held").len() as u64, task.failed);
    }

    let world = World::new().await;
    let refused =
        run(&world.import(&file(jsonl(&[nobodys])), world.memory_core(""), Options::default())).await;
    assert_eq!((refused.unwrap_err().code, world.checkpoint.tasks().len()), (ErrorCode::Usage, 0));
}

#[tokio::test(start_paused = true)]
async fn people_can_be_merged_or_mapped_on_request() {
    let source = file(jsonl(&[fact("ann", "A"), fact("bo", "B")]));
    let world = World::new().await;
    run(&world.import(
        &source,
        world.memory_core("me"),
        Options { people: People::OneUser, ..Options::default() },
    ))
    .await
    .unwrap();
    assert_eq!(world.rows(), as_rows(&[fact("me", "A"), fact("me", "B")]));

    let (world, ids) = (World::new().await, Some(IdMap([("ann".into(), "u-1".into())].into())));
    let imported = run(&world.import(
        &source,
        world.memory_core(""),
        Options { people: People::EachTheirOwn { ids }, ..Options::default() },
    ))
    .await;
    assert_eq!((world.rows(), imported.unwrap().task.failed), (as_rows(&[fact("u-1", "A")]), 1));
}

#[tokio::test(start_paused = true)]
async fn a_second_import_doubles_only_if_asked_to_and_existing_memories_can_be_skipped() {
    let (world, records) = (World::new().await, facts(30));
    world
        .gateway
        .add_memory(json!({ "content": "Distilled.", "team_id": "t", "agent_id": "a", "user_id": "ann" }));
    let import = world.import(&file(jsonl(&records)), world.memory_core(""), Options::default());
    run(&import).await.unwrap();
    assert_eq!((run(&import).await.unwrap().counts.already_there, world.rows().len()), (30, 30));
    let again = Options { again: true, ..Options::default() };
    let import = world.import(&file(jsonl(&records)), world.memory_core(""), again);
    let second = run(&import).await.unwrap().task;
    assert_eq!((world.rows().len(), verify(&import).await), (60, same(30)));

    world.undo(&second.id).await;
    assert_eq!(world.rows(), as_rows(&records));

    let more = [records, vec![fact("ann", "Distilled."), fact("bo", "Distilled.")]].concat();
    let counts =
        run(&world.import(&file(jsonl(&more)), world.memory_core(""), skipping())).await.unwrap().counts;
    assert_eq!((counts.written, counts.skipped_existing, world.rows().len()), (1, 31, 31));
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_counts_and_changes_nothing() {
    let world = World::new().await;
    let import = world.import(
        &file(jsonl(&facts(30))),
        world.memory_core(""),
        Options { dry_run: true, ..skipping() },
    );
    assert_eq!(run(&import).await.unwrap().counts.written, 30);
    assert!(world.rows().is_empty() && world.checkpoint.tasks().is_empty());
}

#[tokio::test(start_paused = true)]
async fn verify_finds_a_lost_row_and_repair_writes_only_that() {
    for keeps_checkpoint in [true, false] {
        let (mut world, records) = (World::new().await, facts(40));
        let source = file(jsonl(&records));
        run(&world.import(&source, world.memory_core(""), Options::default())).await.unwrap();
        world
            .gateway
            .remove(&world.gateway.rows().iter().find(|row| row.content == "Fact number 7.").unwrap().id);
        if !keeps_checkpoint {
            world.lose_checkpoint().await;
        }
        let import = world.import(&source, world.memory_core(""), Options::default());
        let contents = import.job.read(None).await.unwrap();
        let missing = import.job.verify(&contents).await.unwrap().missing;
        assert_eq!((missing.count, missing.first[0].line), (1, 8));

        assert_eq!(import.job.repair(&contents).await.unwrap().records.unwrap().written, 1);
        assert_eq!((world.rows(), verify(&import).await), (as_rows(&records), same(40)));
    }
}

/// Kills an import at random moments among faulty writes, from a file or a store, and sometimes loses the
/// checkpoint as well.
#[tokio::test(start_paused = true)]
async fn however_it_is_interrupted_each_record_arrives_once() {
    const FAULTS: [Fault; 6] = [
        Fault::None,
        Fault::LoseReply,
        Fault::FailAfter(3),
        Fault::DropRow(2),
        Fault::Status(503),
        Fault::Slow(30),
    ];
    for seed in 0..90 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut world, mut records) = (World::new().await, facts(120));
        let (mut source, mut options) = (file(jsonl(&records)), Options::default());
        if seed % 3 == 1 {
            run(&world.import(&source, world.local(), Options::default())).await.unwrap();
            source = Source::Store { site: world.local(), with_conversations: false };
        } else if seed % 3 == 2 {
            options = skipping();
            records = records
                .into_iter()
                .enumerate()
                .filter(|(at, _)| at % 10 != 0 || *at < 30)
                .map(|(_, one)| one)
                .collect();
        }
        world.gateway.configure(|settings| settings.latency_ms = 20);
        for attempt in 0.. {
            world.gateway.script((0..6).map(|_| FAULTS[random.usize(..FAULTS.len())]));
            let lifetime = Duration::from_millis(random.u64(20..600) << attempt);
            let import = world.import(&source, world.memory_core(""), options.clone());
            if let Ok(Ok(_)) = tokio::time::timeout(lifetime, run(&import)).await {
                break;
            }
            assert!(attempt < 20, "seed {seed} never ends");
            if random.u8(..4) == 0 {
                tokio::time::sleep(Duration::from_secs(5)).await;
                world.lose_checkpoint().await;
            }
        }
        // This host keeps no marker, so nothing tells of a nudge that was cut off before the checkpoint was lost.
        let rows: Vec<_> = world.rows().into_iter().filter(|(user, _)| user != "memferry-nudge").collect();
        assert_eq!(rows, as_rows(&records), "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_run_again_after_a_bad_line_writes_only_the_mended_one() {
    let (world, mut records) = (World::new().await, facts(30));
    let mended = std::mem::replace(&mut records[7], json!({ "content": "", "strategy_type": "semantic" }));
    let import = async |records: &[_]| {
        let imported =
            run(&world.import(&file(jsonl(records)), world.memory_core(""), Options::default())).await;
        imported.unwrap().task.outcomes.map(|told| [told.written, told.already_there, told.failed]).unwrap()
    };
    assert_eq!([import(&records).await, import(&records).await], [[29, 0, 1], [0, 29, 1]]);
    records[7] = mended;
    assert_eq!((import(&records).await, world.rows()), ([1, 29, 0], as_rows(&records)));
}

#[tokio::test(start_paused = true)]
async fn equal_text_with_another_date_is_another_record_also_after_a_repair() {
    let world = World::new().await;
    let on = |day: &u8| json!({ "content": "Ran.", "strategy_type": "episodic", "actor_id": "ann", "created_at": format!("2026-03-0{day}T00:00:00Z") });
    let import = |days: &[u8]| {
        let records: Vec<_> = days.iter().map(on).collect();
        world.import(&file(jsonl(&records)), world.memory_core(""), Options::default())
    };
    let job = import(&[1, 2]).job;
    job.run(async |_| Ok(())).await.unwrap();
    let before = world.gateway.rows();
    for lost in 0..2 {
        world.gateway.rows()[lost..].iter().for_each(|row| world.gateway.remove(&row.id));
        job.repair(&job.read(None).await.unwrap()).await.unwrap();
        assert!(
            world.gateway.rows().iter().map(|row| row.timestamp).eq(before.iter().map(|row| row.timestamp))
        );
    }
    assert_eq!((run(&import(&[3, 2, 1])).await.unwrap().counts.written, world.rows().len()), (1, 3));
}
