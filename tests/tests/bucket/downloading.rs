use futures::{StreamExt, TryStreamExt};
use memferry_core::ErrorCode;
use memferry_core::ports::Input;

use crate::strict::{Cloud, Fault, refusal};
use crate::{noise, read_from};

#[tokio::test(start_paused = true)]
async fn a_broken_download_carries_on_from_the_same_byte() {
    let (cloud, content) = (Cloud::new(), noise(100_000));
    cloud.put("a", content.clone());
    let object = cloud.bucket("a").open().await.unwrap();
    cloud.fault("GET", 8, Fault::CutAfter(5_000));
    cloud.fault("GET", 1, Fault::StallAfter(7));
    cloud.fault("GET", 1, refusal(503, "SlowDown"));
    cloud.fault("GET", 1, Fault::Hang);

    assert_eq!(read_from(&object, 10).await.unwrap(), content.slice(10..));
    assert_eq!(cloud.log.borrow().last().unwrap(), "GET bytes=40017-");
}

#[tokio::test(start_paused = true)]
async fn a_large_object_comes_in_parts_at_once_and_stops_at_one_that_fails() {
    let (cloud, content) = (Cloud::new(), noise((24 << 20) + 5));
    cloud.put("a", content.clone());
    let object = cloud.bucket("a").open().await.unwrap();
    cloud.fault("GET bytes=8388611-", 1, Fault::CutAfter(5_000));
    assert!(read_from(&object, 3).await.unwrap() == content.slice(3..));
    assert_eq!(cloud.most_in_flight.get(), 3);

    cloud.fault("GET bytes=8388608-", 1, refusal(403, "AccessDenied"));
    let chunks: Vec<_> = object.read_from(0).await.unwrap().collect().await;
    assert!(chunks.last().unwrap().is_err());
}

#[tokio::test(start_paused = true)]
async fn a_download_that_gets_nowhere_fails_rather_than_ending_short() {
    let cloud = Cloud::new();
    cloud.put("a", noise(100));
    let object = cloud.bucket("a").open().await.unwrap();
    cloud.fault("GET", 1, Fault::CutAfter(60));
    cloud.fault("GET", 9, Fault::CutAfter(0));

    let error = read_from(&object, 0).await.unwrap_err();
    assert!(error.to_string().contains("byte 60 of 100"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn two_versions_are_never_spliced_even_by_a_server_that_ignores_if_match() {
    for ignored in ["x-nothing", "if-match"] {
        let cloud = Cloud::new();
        cloud.put("a", vec![1; 9_000].into());
        let object = cloud.bucket("a").open().await.unwrap();
        cloud.fault("GET", 1, Fault::CutAfter(100));
        cloud.fault("GET", 1, Fault::Ignore(ignored));
        let mut chunks = object.read_from(0).await.unwrap();
        chunks.try_next().await.unwrap();

        cloud.put("a", vec![2; 9_000].into());
        assert_eq!(chunks.try_next().await.unwrap_err().code, ErrorCode::Mismatch);
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_that_ignores_ranges_can_be_read_from_the_start_only() {
    let (cloud, content) = (Cloud::new(), noise(9_000));
    cloud.put("a", content.clone());
    cloud.fault("GET", 3, Fault::Ignore("range"));
    let object = cloud.bucket("a").open().await.unwrap();

    assert_eq!(read_from(&object, 0).await.unwrap(), content);
    assert_eq!(read_from(&object, 5).await.unwrap_err().code, ErrorCode::WrongAddress);
}

#[tokio::test(start_paused = true)]
async fn an_empty_object_is_an_empty_input() {
    let cloud = Cloud::new();
    cloud.put("a", noise(0));
    let object = cloud.bucket("a").open().await.unwrap();
    assert_eq!((object.size(), read_from(&object, 0).await.unwrap().len()), (Some(0), 0));
}

#[tokio::test(start_paused = true)]
async fn a_sibling_may_be_absent_but_a_failure_is_not_taken_for_absence() {
    let cloud = Cloud::new();
    cloud.put("night/b", noise(3));
    let bucket = cloud.bucket("night/a");
    assert_eq!(bucket.open_sibling("b").await.unwrap().unwrap().name(), "obs://backups/night/b");
    assert!(bucket.open_sibling("c").await.unwrap().is_none());

    cloud.fault("GET", 1, refusal(403, "AccessDenied"));
    assert!(bucket.open_sibling("c").await.unwrap().is_none());
    cloud.fault("GET", 5, refusal(500, "InternalError"));
    assert!(bucket.open_sibling("b").await.is_err());
}
