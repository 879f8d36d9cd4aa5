use memferry_core::ErrorCode;
use memferry_core::ports::Folder;

use crate::strict::{Cloud, Fault, refusal};
use crate::{MIB, noise, upload};

#[tokio::test(start_paused = true)]
async fn files_on_either_side_of_a_part_boundary_arrive_whole() {
    for (length, requests) in [(0, 1), (1, 1), (8 * MIB, 1), (8 * MIB + 1, 4), (16 * MIB, 4)] {
        let (cloud, content) = (Cloud::new(), noise(length));
        assert_eq!(upload(&cloud.bucket("night"), "a", &content).await.unwrap(), "obs://backups/night/a");
        assert!(cloud.get("night/a") == Some(content), "{length} bytes");
        assert_eq!(cloud.log.borrow().len(), requests);
    }
}

#[tokio::test(start_paused = true)]
async fn parts_go_four_at_a_time_and_outlast_passing_faults() {
    let (cloud, content) = (Cloud::new(), noise(41 * MIB));
    cloud.fault("POST uploads", 1, refusal(503, "SlowDown"));
    cloud.fault("PUT partNumber=1&", 1, Fault::Hang);
    cloud.fault("PUT partNumber=2&", 1, Fault::FlipABit);
    cloud.fault("PUT partNumber=3&", 1, Fault::LoseReply);
    cloud.fault("PUT partNumber=6&", 2, Fault::Fail(ErrorCode::Blocked));
    cloud.fault("POST uploadId", 1, refusal(200, "InternalError"));

    upload(&cloud.bucket(""), "a", &content).await.unwrap();
    assert!(cloud.get("a") == Some(content));
    assert_eq!(cloud.most_in_flight.get(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_lost_answer_to_the_last_request_is_no_failure() {
    let cloud = Cloud::new();
    cloud.fault("POST uploadId", 1, Fault::LoseReply);
    assert_eq!(upload(&cloud.bucket(""), "a", &noise(9 * MIB)).await.unwrap(), "obs://backups/a");
}

#[tokio::test(start_paused = true)]
async fn a_failed_upload_is_aborted_and_the_older_file_stays() {
    for (request, fault) in [
        ("PUT partNumber=2&", refusal(400, "ExpiredToken")),
        ("POST uploadId", refusal(200, "InternalError")),
        ("POST uploadId", Fault::Answer(200, "   ".into())),
    ] {
        let cloud = Cloud::new();
        cloud.put("a", noise(5));
        cloud.fault(request, 5, fault);
        upload(&cloud.bucket(""), "a", &noise(9 * MIB)).await.unwrap_err();
        assert_eq!(cloud.get("a"), Some(noise(5)));
        assert!(cloud.uploads.borrow().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_failed_cannot_be_finished() {
    let cloud = Cloud::new();
    cloud.fault("POST uploads", 1, refusal(403, "AccessDenied"));
    let mut output = cloud.bucket("").create("a").await.unwrap();
    let error = output.write(noise(9 * MIB)).await.unwrap_err();
    assert_eq!(output.finish().await, Err(error));
    assert_eq!(cloud.get("a"), None);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_upload_leaves_neither_a_file_nor_parts() {
    let cloud = Cloud::new();
    let folder = cloud.bucket("");
    folder.create("a").await.unwrap().write(noise(9 * MIB)).await.unwrap();
    assert_eq!(cloud.uploads.borrow().len(), 1);

    folder.discard_unfinished().await;
    assert!(cloud.uploads.borrow().is_empty() && cloud.get("a").is_none());
}

#[tokio::test(start_paused = true)]
async fn a_path_that_agentarts_cannot_import_is_refused_before_any_request() {
    let cloud = Cloud::new();
    for (name, cause) in
        [("记忆.jsonl", "\"记\""), ("a b", "\" \""), ("a..b", "\"..\""), (&"a".repeat(1024), "1024")]
    {
        let error = upload(&cloud.bucket(""), name, &noise(1)).await.unwrap_err();
        assert!(error.to_string().contains("AgentArts") && error.to_string().contains(cause), "{error}");
    }
    assert!(cloud.log.borrow().is_empty());
    upload(&cloud.bucket("/A-z_0/"), "(it's)*!.jsonl", &noise(1)).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_multi_az_bucket_gets_a_warning() {
    let cloud = Cloud::new();
    assert_eq!(cloud.bucket("").warning().await, None);
    cloud.is_multi_az.set(true);
    assert!(cloud.bucket("").warning().await.unwrap().en.contains("multi-AZ"));
}
