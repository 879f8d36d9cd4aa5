//! Files as people save them, bad lines, filters and limits.

use std::rc::Rc;

use async_trait::async_trait;
use memferry_core::backup::{Filter, manifest_name};
use memferry_core::conversation::Options;
use memferry_core::job::JobSpec;
use memferry_core::monitor::Monitor;
use memferry_core::ports::{ByteStream, Input};
use memferry_core::sources::records::{self, RecordPreview, RecordSource};
use memferry_core::{ErrorCode, Result, time};
use serde_json::json;

use crate::support::*;

async fn cleaned(source: &Source, filter: Filter) -> (RecordPreview, String) {
    let Source::Files(files) = source else { unreachable!() };
    let disk = Disk::default();
    let (preview, path) = records::clean(
        &RecordSource::Files(files.clone()),
        &filter,
        &Options::default(),
        disk.output("out"),
        &Monitor::silent(),
    )
    .await
    .unwrap();
    (preview, disk.text(&path))
}

#[tokio::test]
async fn a_file_saved_another_way_reads_the_same() {
    let mut record = fact("张伟", "不吃香菜");
    record["created_at"] = "2026-09-18T18:30:00.000Z".into();
    let plain = jsonl(&[record, fact("ann", "Likes tea.")]);
    let windows = format!("\u{feff}\r\n{}", plain.replace('\n', "\r\n  \r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let dated = |spelling| file(plain.replace("\"2026-09-18T18:30:00.000Z\"", spelling));

    for source in [file(windows), file(utf16), dated("\"2026/9/18 18:30\""), dated("1789756200")] {
        assert_eq!(cleaned(&source, Filter::default()).await.1, plain);
    }
}

#[tokio::test]
async fn bad_lines_never_stop_the_rest_and_can_all_be_saved() {
    let (good, bad) = (jsonl(&facts(1)), "{\"content\":\"no type\"}\n");
    let source = file(format!("{good}\n{}{good}", bad.repeat(150)));

    let (preview, out) = cleaned(&source, Filter::default()).await;
    assert_eq!(out, good.repeat(2));
    assert_eq!(
        (preview.failures.count, preview.failures.first.len(), preview.failures.first[0].line),
        (150, 100, 3)
    );

    let disk = Disk::default();
    let world = World::new().await;
    let job = world.job(&source, JobSpec::default(), world.ports());
    job.save_failures(&job.read(None).await.unwrap(), disk.output("bad")).await.unwrap();
    assert_eq!(disk.text("bad"), bad.repeat(150));
}

#[tokio::test]
async fn each_filter_chooses_its_records() {
    let session = "c7f4e5c4-4c95-7e2a-9877-9a0508b2cd06";
    let source = file(jsonl(&[
        json!({ "content": "A", "strategy_type": "event", "actor_id": "ann", "created_at": "2026-01-02T08:00:00+08:00" }),
        json!({ "content": "B", "strategy_type": "summary", "session_id": session, "created_at": "2026-01-03T00:00:00Z" }),
        json!({ "content": "C", "strategy_type": "episodic", "actor_id": "bo" }),
    ]));
    let all = Filter::default;
    for (filter, wanted) in [
        (all(), "ABC"),
        (Filter { user_ids: vec!["ann".into(), "bo".into()], ..all() }, "AC"),
        (Filter { session_ids: vec![session.to_uppercase()], ..all() }, "B"),
        (Filter { strategy_types: vec!["Episodic".into()], ..all() }, "AC"),
        (Filter { until: time::parse("2026-01-02T00:00:00Z"), ..all() }, "A"),
        (Filter { from: time::parse("2026-01-03"), ..all() }, "B"),
    ] {
        let (preview, _) = cleaned(&source, filter).await;
        assert_eq!(preview.sample.iter().map(|record| &*record.content).collect::<String>(), wanted);
        assert_eq!(preview.filtered_out as usize, 3 - wanted.len());
    }
}

#[tokio::test]
async fn an_ambiguous_date_is_kept_with_a_note_and_fails_only_a_date_filter() {
    let source =
        file(jsonl(&[json!({ "content": "A", "strategy_type": "summary", "created_at": "01/02/2026" })]));
    let (preview, out) = cleaned(&source, Filter::default()).await;
    assert!(out.contains("01/02/2026") && preview.notes[0].en.contains("day or its month"));

    let (preview, _) = cleaned(&source, Filter { from: Some(0), ..Filter::default() }).await;
    assert!(preview.failures.first[0].reason.en.contains("day or its month"));
}

#[tokio::test]
async fn a_file_over_the_size_limit_is_refused_unread() {
    struct Huge;
    #[async_trait(?Send)]
    impl Input for Huge {
        fn name(&self) -> &str {
            "huge.jsonl"
        }
        fn size(&self) -> Option<u64> {
            Some((1024 << 20) + 1)
        }
        async fn read_from(&self, _: u64) -> Result<ByteStream> {
            panic!("it was read")
        }
    }
    let refused =
        records::preview(&RecordSource::Files(vec![Rc::new(Huge)]), &Filter::default(), &Monitor::silent())
            .await;
    assert_eq!(refused.unwrap_err().code, ErrorCode::TooLarge);
}

#[test]
fn every_file_of_a_backup_leads_to_its_manifest() {
    for name in ["b.jsonl", "dir/b.jsonl.gz", "b.part2.jsonl", "obs://x/b.conversations.part12.jsonl"] {
        assert_eq!(manifest_name(name), "b.manifest.json");
    }
}
