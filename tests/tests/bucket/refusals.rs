use memferry_core::ErrorCode::{
    Auth, Blocked, NotFound, RateLimited, Service, Timeout, Unreachable, WrongAddress,
};
use memferry_core::bucket::cors_rule;

use crate::strict::{Cloud, Fault, KEYS, refusal};
use crate::{MIB, noise, upload};

#[tokio::test(start_paused = true)]
async fn each_refusal_names_its_cause_and_is_retried_only_if_that_can_help() {
    let elsewhere = "<Error><Code>AuthorizationHeaderMalformed</Code><Region>cn-north-4</Region></Error>";
    for (fault, code, cause, tries) in [
        (refusal(404, "NoSuchBucket"), NotFound, "no bucket named backups", 1),
        (refusal(404, "NoSuchKey"), NotFound, "obs://backups/a does not exist", 1),
        (refusal(403, "SignatureDoesNotMatch"), Auth, "does not accept these keys", 1),
        (refusal(403, "AccessDenied"), Auth, "GetObject", 1),
        (refusal(400, "ExpiredToken"), Auth, "expired", 1),
        (refusal(403, "RequestTimeTooSkewed"), Auth, "clock", 1),
        (refusal(403, "InvalidObjectState"), Service, "archived", 1),
        (Fault::Answer(400, elsewhere.into()), WrongAddress, "is in cn-north-4", 1),
        (Fault::Answer(404, "<html>Not here".into()), WrongAddress, "endpoint", 1),
        (Fault::Answer(200, "<html>Welcome".into()), WrongAddress, "endpoint", 1),
        (refusal(503, "SlowDown"), RateLimited, "fewer requests", 5),
        (Fault::Answer(502, "<html>".into()), Service, "HTTP 502", 5),
        (Fault::Fail(Unreachable), Unreachable, "region or endpoint", 5),
        (Fault::Hang, Timeout, "did not answer", 5),
    ] {
        let cloud = Cloud::new();
        cloud.fault("GET", 9, fault);
        let error = cloud.bucket("a").open().await.err().unwrap();
        assert!(error.to_string().contains(cause), "{cause}: {error}");
        assert_eq!((error.code, cloud.log.borrow().len()), (code, tries), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_web_server_that_says_yes_to_everything_is_not_taken_for_a_bucket() {
    for length in [1, 9 * MIB] {
        let cloud = Cloud::new();
        cloud.fault("P", 1, Fault::Answer(200, "<html>Welcome</html>".into()));
        assert_eq!(upload(&cloud.bucket(""), "a", &noise(length)).await.unwrap_err().code, WrongAddress);
    }
}

#[tokio::test(start_paused = true)]
async fn a_folder_is_neither_read_nor_written_as_a_file() {
    let cloud = Cloud::new();
    for folder in [cloud.bucket(""), cloud.bucket("night/")] {
        for error in [folder.open().await.err(), upload(&folder, "", &noise(1)).await.err()] {
            assert!(error.unwrap().to_string().contains("is a folder"));
        }
    }
    assert!(cloud.log.borrow().is_empty());
}

#[tokio::test(start_paused = true)]
async fn keys_that_a_server_repeats_stay_out_of_the_message() {
    let cloud = Cloud::new();
    let echo = format!("<Error><Code>Odd</Code><Message>Saw\n{}</Message></Error>", KEYS.join(" "));
    cloud.fault("GET", 1, Fault::Answer(400, echo));
    let error = cloud.bucket("a").open().await.err().unwrap();
    assert!(error.to_string().contains("Odd Saw[key] [key] [key]"), "{error}");
    assert!(!format!("{error:?}").contains("MARKER"));
}

#[tokio::test(start_paused = true)]
async fn a_missing_or_partial_cors_rule_gets_the_rule_to_paste() {
    let origin = "https://tools.example";
    assert!(cors_rule(origin).contains(r#""AllowedOrigins": ["https://tools.example"]"#));
    assert!(cors_rule("null").contains(r#""AllowedOrigins": ["*"]"#));
    for fault in [Fault::Fail(Blocked), Fault::Ignore("etag")] {
        let cloud = Cloud::new();
        cloud.put("a", noise(1));
        cloud.fault("", 2, fault);
        let bucket = cloud.bucket("a").called_from(origin);
        for error in [bucket.open().await.err(), upload(&bucket, "b", &noise(1)).await.err()] {
            let error = error.unwrap();
            assert_eq!(error.code, Blocked);
            assert!(error.message.zh.ends_with(&cors_rule(origin)), "{error}");
        }
    }
}
